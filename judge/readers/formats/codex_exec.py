"""The output of `codex exec --json`."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, first, integer, objects, string, text_of
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import FileEdit, ToolCall

_OPENINGS = ("thread.started", "turn.started", "item.started", "item.completed")

TRAITS = ReaderTraits(fresh_shell=True, always_ends=True)


def recognises(data: Json) -> bool:
    """Return whether the rows are events of `codex exec --json`."""
    return isinstance(data, list) and any(dig(row, "type") in _OPENINGS for row in data[:20])


def read(data: Json) -> Transcript:
    """Read the events of `codex exec --json` into a transcript."""
    log = Transcript("codex-exec")
    for row in objects(data):
        if row.get("type") == "item.completed":
            _add_item(log, as_object(row.get("item")))
        elif row.get("type") == "turn.completed":
            log.end_turn()
            # The usage is the thread's running total.
            log.meter.totals, log.ended_by = [Tokens.of(row.get("usage"))], "submitted"
        elif row.get("type") in ("turn.started", "turn.failed"):
            log.ended_by = "error" if row["type"] == "turn.failed" else None
            log.error = string(dig(row, "error", "message"))
    return log


def _add_item(log: Transcript, item: Object) -> None:
    kind, failed = first(item, "type", "item_type"), item.get("status") in ("failed", "declined")
    if kind in ("agent_message", "assistant_message"):
        log.say(text_of(item.get("text")))
    elif kind == "reasoning":
        log.say(thinking=text_of(item.get("text")))
    elif kind == "command_execution":
        log.call("shell", {"command": item.get("command")})
        log.answer(text_of(item.get("aggregated_output")), exit_code=integer(item.get("exit_code")), failed=failed)
    elif kind == "file_change":
        log.add(_file_change(objects(item.get("changes"))))
        log.answer("", failed=failed)
    elif kind == "mcp_tool_call":
        log.call(item.get("tool"), item.get("arguments"))
        log.answer(text_of(dig(item, "result", "content") or dig(item, "error", "message")), failed=failed)
    elif kind == "collab_tool_call":
        # The stream holds none of a subagent's own steps.
        log.call("wait_agent" if item.get("tool") == "wait" else item.get("tool"), {"message": item.get("prompt")})
        log.answer(
            text_of([dig(state, "message") for state in as_object(item.get("agents_states")).values()]), failed=failed
        )
    elif kind != "error":
        log.call(kind, {key: value for key, value in item.items() if key not in ("id", "type")})


def _file_change(changes: list[Object]) -> ToolCall:
    edits = tuple(
        FileEdit(path=str(change.get("path")), kind="delete" if change.get("kind") == "delete" else "change")
        for change in changes
    )
    listing = [f"{change.get('kind')} {change.get('path')}" for change in changes]
    return ToolCall(tool="apply_patch", kind="edit", text="\n".join(["apply_patch", *listing]), edits=edits)
