"""The output of Gemini CLI's `--output-format stream-json`.

A tool's result is logged as the terminal shows it, and not as the model got it. For a command that is its output,
with no exit code. For a read or a search it is at most a summary, such as "Found 3 matches", so those have no reply.
"""

import re
from itertools import groupby

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, has, objects, string, text_of
from judge.readers.tools import ToolReply
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

# By the type of a result's error, or the message of an error that a successful result follows.
_STOPS: dict[str, EndedBy] = {
    "FatalTurnLimitedError": "limit",
    "Maximum session turns": "limit",
    "Loop detected": "limit",
    "FatalCancellationError": "interrupted",
}
# What stands for the output of a command that fails and prints nothing.
_SILENT_FAILURE = r"Command exited with code: (\d{1,9})|Command (?:terminated by signal|failed): .*"

TRAITS = ReaderTraits(fresh_shell=True, attended=True, always_ends=True)


def recognises(data: Json) -> bool:
    """Return whether the first row opens a stream."""
    return has(dig(data, 0), "session_id", "model", "timestamp") and data[0].get("type") == "init"


def read(data: Json) -> Transcript:
    """Read the events into a transcript. The stream of a resumed session may follow the first."""
    log = Transcript("gemini-cli", model=string(dig(data, 0, "model")))
    for is_reply, rows in groupby(objects(data), key=_is_from_model):
        if is_reply:
            _add_reply(log, list(rows))
        else:
            for row in rows:
                _add_event(log, row)
    # `auto` lets the harness choose among its models.
    if (log.model or "").startswith("auto") and log.meter.totals:
        log.model = max(log.meter.totals, key=lambda used: used.input or 0).model or log.model
    return log


def _is_from_model(row: Object) -> bool:
    return row.get("type") == "tool_use" or row.get("role") == "assistant"


def _add_reply(log: Transcript, rows: list[Object]) -> None:
    """Add one reply of the model, whose words come in pieces."""
    log.end_turn()
    log.meter.bill(Tokens(model=log.model))
    log.ended_by = None
    words: list[str] = []
    for row in rows:
        log.meter.clock(row.get("timestamp"))
        if row.get("type") == "tool_use":
            log.say("".join(words))
            log.call(row.get("tool_name"), row.get("parameters"), row.get("tool_id"))
            words = []
        else:
            words.append(text_of(row.get("content")))
    log.say("".join(words))


def _add_event(log: Transcript, row: Object) -> None:
    log.meter.clock(row.get("timestamp"))
    if row.get("type") == "init":
        log.ended_by = None
    elif row.get("role") == "user":
        log.hear(text_of(row.get("content")))
    elif row.get("type") == "tool_result":
        _add_result(log, row)
    elif row.get("type") == "error":
        log.ended_by = _stop(row.get("message"))
    elif row.get("type") == "result":
        usual: EndedBy = "submitted" if row.get("status") == "success" else "error"
        log.ended_by = _stop(dig(row, "error", "type")) or log.ended_by or usual
        stats = as_object(row.get("stats"))
        by_model = as_object(stats.get("models"))
        log.meter.totals += [_tokens(used, model) for model, used in by_model.items()] or [_tokens(stats, None)]


def _add_result(log: Transcript, row: Object) -> None:
    call_id, output = row.get("tool_id"), string(row.get("output"))
    if not ((draft := log.pending(call_id)) and draft.call):
        return
    if row.get("status") == "error":
        log.answer(string(dig(row, "error", "message")) or output or "", call_id, failed=True)
    elif draft.call.kind in ("edit", "note", "submit"):
        log.answer(output or "", call_id)
    elif output is None or draft.call.kind not in ("shell", "unknown"):
        return
    elif draft.call.kind == "unknown":
        log.answer(output, call_id)
    elif failure := re.fullmatch(_SILENT_FAILURE, output):
        code = int(failure[1]) if failure[1] else None
        log.answer("" if code else output, call_id, code, failed=not code)
    elif output.startswith("Output: ") and "\nProcess Group PGID: " not in output:
        # The command's own words. In a session's log they would open the harness's wrapping, and imply success.
        draft.replies.append(ToolReply(output))
    else:
        log.answer(output, call_id, None if output else 0)


def _stop(cause: Json) -> EndedBy | None:
    return next((ended_by for words, ended_by in _STOPS.items() if words in text_of(cause)), None)


def _tokens(stats: Json, model: str | None) -> Tokens:
    used = Tokens.from_keys(stats, ("input_tokens", "cached", "output_tokens"), model)
    return used.with_total(count(dig(stats, "total_tokens")))
