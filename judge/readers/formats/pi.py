"""pi: session files, and the output of `--mode json`."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, has, moment, objects, string, text_of
from judge.readers.formats.messages import thinking_of
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

_STOPS: dict[str, EndedBy] = {"stop": "submitted", "length": "limit", "aborted": "interrupted", "error": "error"}

TRAITS = ReaderTraits(fresh_shell=True, attended=True, always_ends=True)


def recognises(data: Json) -> bool:
    """Return whether the first row opens a pi session."""
    return has(dig(data, 0), "id", "cwd") and data[0].get("type") == "session"


def read(data: Json) -> Transcript:
    """Read a pi session into a transcript. Branches that the user left were still run, so they stay."""
    header = data[0]
    log = Transcript("pi", root=string(header["cwd"]))
    # A fork starts with its parent's entries, under their own times.
    forked_at = moment(header.get("timestamp")) if header.get("parentSession") or header.get("branchedFrom") else None
    for row in objects(data):
        message = as_object(row.get("message")) if row.get("type") in ("message", "message_end") else {}
        if forked_at and (moment(row.get("timestamp")) or forked_at) < forked_at:
            continue
        log.meter.clock(row.get("timestamp") or message.get("timestamp"))
        if message.get("role") == "assistant":
            _add_reply(log, message)
        elif message.get("role") == "toolResult":
            failed = bool(message.get("isError"))
            log.answer(text_of(message.get("content")), message.get("toolCallId"), None if failed else 0, failed)
        elif message.get("role") == "user" and log.hear(text_of(message.get("content"))):
            log.set_ending(None)
        elif row.get("type") in ("usage", "compaction", "branch_summary") and row.get("usage"):
            _bill(log, row)
    return log


def _add_reply(log: Transcript, message: Object) -> None:
    log.end_turn()
    log.set_ending(_STOPS.get(str(message.get("stopReason"))))
    if message.get("content") or dig(message, "usage", "input"):
        log.model = string(message.get("model")) or log.model
        _bill(log, message)
    log.say(text_of(message.get("content")), thinking_of(message))
    calls = [part for part in objects(message.get("content")) if part.get("type") == "toolCall"]
    # No call of a reply that broke off is run.
    if calls and log.ended_by in ("interrupted", "error"):
        log.reject(string(message.get("errorMessage")))
        return
    for call in calls:
        log.call(call.get("name"), call.get("arguments"), call.get("id"), log.root)


def _bill(log: Transcript, entry: Object) -> None:
    usage, keys = entry.get("usage"), ("input", "cacheRead", "output", "cacheWrite")
    tokens = Tokens.from_keys(usage, keys, string(entry.get("model")) or log.model).with_cache_added()
    log.meter.bill(tokens._replace(hour_writes=count(dig(usage, "cacheWrite1h"))))
    log.meter.charge(dig(usage, "cost", "total"))
