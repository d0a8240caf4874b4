"""Junie CLI's `events.jsonl`, which records what its interface showed."""

import re
from collections import Counter

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, dig, first, integer, name, objects, string, text_of
from judge.readers.transcript import Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy, FileEdit, ToolCall

_KINDS = ("SessionA2uxEvent", "UserPromptEvent", "TaskStartedEvent")
_ENDINGS: dict[str, EndedBy] = {"COMPLETED": "submitted", "FAILED": "error", "CANCELED": "interrupted"}
_WORDS = ("AgentThoughtBlockUpdatedEvent", "ResultBlockUpdatedEvent", "MarkdownBlockUpdatedEvent")


def recognises(data: Json) -> bool:
    """Return whether the rows are Junie events."""
    return isinstance(data, list) and any(dig(row, "kind") in _KINDS for row in data[:20])


def read(data: Json) -> Transcript:
    """Read Junie's events into a transcript."""
    log = Transcript("junie")
    # A block is written again whenever it changes, and keeps the place where it first appeared.
    events: dict[object, Object] = {}
    for index, row in enumerate(objects(data)):
        event = (as_object(dig(row, "event", "agentEvent")) or row) | {"timestampMs": row.get("timestampMs")}
        key = (str(event.get("kind")), name(event.get("stepId")) or index)
        events[key] = events.get(key, {}) | event
        log.meter.clock((amount(row.get("timestampMs")) or 0) / 1000)
    for event in events.values():
        log.meter.clock((amount(event["timestampMs"]) or 0) / 1000)
        _add_event(log, event)
    # Small models do chores beside the one that does the task.
    written: Counter[str | None] = Counter()
    for tokens in log.meter.calls.values():
        written[tokens.model] += tokens.output or 0
    log.model = written.most_common(1)[0][0] if written else None
    return log


def _add_event(log: Transcript, event: Object) -> None:
    kind = str(event.get("kind"))
    for usage in objects(event.get("modelUsage")):
        keys = ("inputTokens", "cacheInputTokens", "outputTokens", "cacheCreateTokens")
        log.meter.bill(Tokens.from_keys(usage, keys, string(usage.get("model"))).with_cache_added())
        log.meter.charge(usage.get("cost"))
    if kind == "UserPromptEvent":
        log.hear(text_of(event.get("prompt")))
    elif kind == "TaskState":
        log.ended_by = _ENDINGS.get(str(event.get("state")))
    elif kind == "CurrentDirectoryUpdatedEvent":
        log.root = log.root or string(first(event, "currentDirectory", "directory"))
    elif kind in _WORDS:
        log.say(text_of(first(event, "text", "result")))
    elif kind.endswith("BlockUpdatedEvent"):
        _add_calls(log, event, kind.removesuffix("BlockUpdatedEvent"))
        if event.get("status") != "IN_PROGRESS" and ("output" in event or kind[:4] != "View"):
            failed = event.get("status") in ("FAILED", "CANCELED")
            log.answer(text_of(first(event, "output", "details")), None, integer(event.get("exitCode")), failed)


def _add_calls(log: Transcript, block: Object, kind: str) -> None:
    text = text_of(first(block, "text", "name"))
    if kind == "Terminal":
        log.call("terminal", {"command": block.get("command")})
    elif kind == "ViewFiles":
        for file in objects(block.get("files")):
            lines = {"start_line": file.get("lineFrom"), "end_line": file.get("lineTo")}
            log.call("view_file", {"path": file.get("relativePath"), **lines})
    elif kind == "FileChanges":
        edits = tuple(map(_edit, objects(block.get("changes"))))
        log.add(ToolCall(tool="edit", kind="edit", text=" ".join(["edit", *(e.path for e in edits)]), edits=edits))
    elif block.get("toolType") == "Search" or re.match(r"(?:Search|Found)\w* ", text):
        log.call("search_files", {"query": text})
    else:
        log.call(str(block.get("toolName") or kind).rpartition("/")[2], block.get("input") or text)


def _edit(change: Object) -> FileEdit:
    path = text_of(first(change, "afterRelativePath", "beforeRelativePath", "relativePath"))
    old, new = (string(dig(change, side, "text")) for side in ("beforeContent", "afterContent"))
    if new is None:
        return FileEdit(path=path, kind="change" if old is None else "delete")
    return FileEdit(path=path, kind="replace" if old else "write", old=old or None, new=new)
