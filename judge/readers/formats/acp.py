"""A tool call in the Agent Client Protocol, by which a harness drives another maker's agent."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, first, integer, objects, string, text_of
from judge.readers.tools import to_call
from judge.readers.tools.results import result_text
from judge.readers.transcript import Transcript
from judge.records import FileEdit

# The protocol gives a call's kind, and a title for people in place of the tool's name.
_TOOLS = {
    "execute": "terminal",
    "read": "read",
    "search": "grep",
    "edit": "edit",
    "delete": "delete",
    "fetch": "fetch",
    "think": "think",
    "switch_mode": "switch_mode",
}


def add_acp_call(log: Transcript, event: Object) -> None:
    """Add the call, and its result if it has ended."""
    title, arguments = text_of(event.get("title")), as_object(event.get("raw_input"))
    tool = _TOOLS.get(str(event.get("tool_kind")), title.partition(" ")[0] or "unknown")
    blocks = objects(event.get("content"))
    if first(arguments, "command", "cmd") and tool in ("read", "grep") and "path" not in arguments:
        # Codex reads and searches by running commands.
        tool = "terminal"
    elif "subagent_type" in arguments:
        tool = "task"
    elif tool == "terminal" and not first(arguments, "command", "cmd"):
        arguments = {"command": title.strip("`").partition(" [current working directory")[0]}
    draft = log.call(tool, arguments or {"title": title})
    if draft.call and tool in ("edit", "delete"):
        edits = tuple(_edit(block) for block in blocks if block.get("type") == "diff")
        asked = to_call(tool, arguments).edits
        # The arguments are exact where they are understood. Otherwise the diff that the agent showed is.
        edits = asked if asked and all(edit.path and edit.kind != "change" for edit in asked) else edits or asked
        draft.call = draft.call.model_copy(update={"kind": "edit" if edits else "unknown", "edits": edits})
    if event.get("status") in ("completed", "failed") or event.get("is_error"):
        raw = event.get("raw_output")
        shown = text_of([block.get("content") for block in blocks if block.get("type") == "content"])
        failed = event.get("status") == "failed" or bool(event.get("is_error"))
        log.answer(_output(raw) or shown, exit_code=integer(first(raw, "exit_code", "exitCode")), failed=failed)


def _edit(diff: Object) -> FileEdit:
    old, new = string(first(diff, "old_text", "oldText")), string(first(diff, "new_text", "newText"))
    return FileEdit(path=str(diff.get("path")), kind="replace" if old else "write", old=old or None, new=new)


def _output(raw: Json) -> str:
    printed = first(raw, "aggregated_output", "formatted_output", "output")
    if printed is None and dig(raw, "stdout") is not None:
        printed = [raw["stdout"], raw.get("stderr")]
    return result_text(raw if printed is None else printed)
