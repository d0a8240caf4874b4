"""Codex's code mode, in which the model calls its tools from JavaScript, as one step for each tool call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from judge.fileio import Json, Object
from judge.fileio.values import as_object, decoded, first, has, integer, name, objects, string, text_of
from judge.readers.tools import ToolReply, family_of, shell_call, to_call
from judge.readers.tools.javascript import UNKNOWN, NestedCall, nested_calls
from judge.readers.tools.results import result_text
from judge.readers.transcript import Transcript
from judge.records import ToolCall

_HEADER = r"Script (completed|failed|terminated|running with cell ID \S+)\nWall time.*\nOutput:\n*"
_ERROR = "Script error:\n"
# Errors of the script's own code, as opposed to a tool's refusal.
_SCRIPT_FAULTS = ("TypeError", "ReferenceError", "RangeError", "Error")


@dataclass
class _Call:
    """A tool call of a script. Its arguments are None if neither the script nor the log shows what it did."""

    tool: str
    arguments: Json
    reply: ToolReply | None = None

    @property
    def family(self) -> str:
        return family_of(self.tool)


def script_in(tool: Json, arguments: Json) -> str | None:
    """Return the JavaScript of a call of `exec`, or None for any other call."""
    return string(first(as_object(arguments), "input", "code") or arguments) if tool == "exec" else None


def is_notice(item: Object) -> bool:
    """Return whether this is an extra output that a script sent with `notify` while it went on."""
    return item.get("name") == "exec" and "output" in item and not re.match(_HEADER, text_of(item["output"]))


def add_script(log: Transcript, script: str, output: Json, cwd: str | None, records: Sequence[Object] = ()) -> None:
    """Add the steps of a script, given its output, if any, and Codex's records of the commands and changes in it."""
    parts = [text_of(part) for part in objects(output)] or [text_of(output)]
    header = re.match(_HEADER, parts[0])
    parts = [part for part in (parts[0][header.end() if header else 0 :], *parts[1:]) if part]
    status = header[1] if header else ""
    error = "\n".join(parts).rpartition(_ERROR)[2] if status == "failed" else ""
    found = nested_calls(script)
    calls = _with_records([_Call("exec", None)] if found is None else list(map(_as_call, found)), records, found)
    if error and not error.startswith(_SCRIPT_FAULTS):
        calls = _until_refusal(calls, error)
    elif error and len(calls) > 1:
        # The script broke at an unknown point, so only what Codex recorded is known to have run.
        calls = [call for call in calls if call.reply] or [_Call("exec", None)]
    if error.startswith("SyntaxError") or not calls:
        calls = [_Call("exec", {}, ToolReply("\n".join(parts), failed=bool(error)))]
    if output is not None:
        calls = _share_output(calls, parts, is_running=status.startswith("running"))
    for call in calls:
        _add_call(log, call, script, cwd)
        # The header names the cell that later calls of `wait` ask for.
        running = header[0] if header and status.startswith("running") and call is calls[-1] else ""
        if call.reply:
            log.answer(running + call.reply.output, None, call.reply.exit_code, call.reply.failed)


def recorded_command(record: Object) -> tuple[str, ToolReply]:
    """Return the script and the result of a command that Codex recorded when it ended."""
    reply = ToolReply(text_of(record.get("aggregated_output")), integer(record.get("exit_code")))
    return shell_call("", record.get("command")).text, reply._replace(failed=record.get("status") == "declined")


def _add_call(log: Transcript, call: _Call, script: str, cwd: str | None) -> None:
    if call.tool == "exec" or call.arguments is None:
        log.add(ToolCall(tool="exec", kind="unknown" if call.arguments is None else "other", text=f"exec\n{script}"))
        return
    draft = log.call(call.tool, call.arguments, cwd=cwd)
    # A script prints a running command's id in its own way, so an id that no reply named means the last command.
    if draft.polls and not log.is_running(draft.polls):
        draft.polls = ""


def _as_call(call: NestedCall) -> _Call:
    family, argument = family_of(call.tool), call.argument
    deed = first(argument, "cmd", "command", "input") if isinstance(argument, dict) else argument
    if family in ("shell", "patch") and (call.is_conditional or not isinstance(deed, str)):
        return _Call(call.tool, None)
    known = _known(argument)
    if family == "poll":
        return _Call(call.tool, {"session_id": "last"} | as_object(known))
    return _Call(call.tool, {} if known is None else known)


def _known(value: Json, depth: int = 6) -> Json:
    """Return a value as JSON, with null for what is unknown. A list can hold itself, so the depth is limited."""
    if isinstance(value, dict) and depth:
        items = ((key, _known(item, depth - 1)) for key, item in value.items())
        return {key: item for key, item in items if item is not None}
    if type(value) is list and depth:
        return [_known(item, 0 if type(item) is list else depth - 1) for item in value]
    return value if value is not UNKNOWN and isinstance(value, (str, int)) else None


def _with_records(calls: list[_Call], records: Sequence[Object], found: list[NestedCall] | None) -> list[_Call]:
    """Give the calls the results that Codex recorded. Where the script hides a call, the records take its place."""
    recorded = [_recorded_call(record) for record in records]
    if recorded and (found is None or any(call.arguments is None for call in calls)):
        return recorded + [call for call in calls if call.family not in ("shell", "patch") and call.tool != "exec"]
    waiting: dict[object, list[_Call]] = {}
    for record in reversed(recorded):
        waiting.setdefault(_identity(record), []).append(record)
    for call in calls:
        if same := waiting.get(_identity(call)):
            call.reply = same.pop().reply
    return calls


def _identity(call: _Call) -> object:
    """Return what a call and its record have in common: the command, or the names of the changed files."""
    made = to_call(call.tool, call.arguments)
    return made.text if made.kind == "shell" else frozenset(edit.path.rpartition("/")[2] for edit in made.edits)


def _recorded_call(record: Object) -> _Call:
    if "changes" not in record:
        folder = (name(record.get("cwd")) or "").removeprefix("file://")
        arguments = {"cmd": record.get("command"), "workdir": re.sub(r"^/(?=\w:)", "", folder)}
        return _Call("exec_command", arguments, recorded_command(record)[1])
    patch = "\n".join(_patch_section(path, as_object(change)) for path, change in as_object(record["changes"]).items())
    failed = record.get("status") in ("failed", "declined") or record.get("success") is False
    reply = ToolReply(text_of([record.get("stdout"), record.get("stderr")]), failed=failed)
    return _Call("apply_patch", f"*** Begin Patch\n{patch}\n*** End Patch", reply)


def _patch_section(path: str, change: Object) -> str:
    if change.get("type") == "add":
        return "\n+".join([f"*** Add File: {path}", *text_of(change.get("content")).splitlines()])
    if change.get("type") == "delete":
        return f"*** Delete File: {path}"
    moved = f"*** Move to: {change['move_path']}\n" if change.get("move_path") else ""
    return f"*** Update File: {path}\n{moved}{text_of(change.get('unified_diff')).rstrip()}"


def _until_refusal(calls: list[_Call], error: str) -> list[_Call]:
    """Mark the call that a tool refused, which ended the script, and drop those that it never reached."""
    family = "patch" if error.startswith(("apply_patch", "patch", "invalid patch")) else "shell"
    unanswered = [call for call in calls if not call.reply or call.reply.failed]
    suspects = [call for call in unanswered if call.family == family] or unanswered
    named = (call for call in suspects if any(edit.path in error for edit in to_call(call.tool, call.arguments).edits))
    if (refused := next(named, suspects[0] if suspects else None)) is None:
        return calls
    refused.reply = ToolReply(error, failed=True)
    position = next(index for index, call in enumerate(calls) if call is refused)
    return calls[: position + 1] + [call for call in calls[position + 1 :] if call.reply]


def _share_output(calls: list[_Call], parts: list[str], is_running: bool) -> list[_Call]:
    """Give each call that has no result yet its share of what the script printed."""
    parts = [part for part in (part.partition(_ERROR)[0] if len(calls) > 1 else part for part in parts) if part]
    # A patch and a plan return an empty object, which most scripts print.
    printed = [part for part in parts if part.strip() != "{}"]
    talkers = [
        call for call in calls if call.family not in ("patch", "note") and not (call.reply or ToolReply("")).failed
    ]
    results = [result for part in printed for result in _command_results(part)]
    shares = next((found for found in (results, printed) if len(found) == len(talkers) and not is_running), None)
    silent = [call for call in talkers if not call.reply]
    for call, share in zip(talkers, shares or (), strict=False):
        call.reply = call.reply or ToolReply(share)
    if shares is None and silent:
        # The output cannot be divided, so the commands become one script that printed all of it.
        commands = [call for call in silent if call.family == "shell" and call.arguments is not None]
        if len(commands) > 1:
            script = "\n".join(to_call(call.tool, call.arguments).text for call in commands)
            commands[-1].arguments = as_object(commands[-1].arguments) | {"cmd": script, "command": None}
            merged = set(map(id, commands[:-1]))
            calls = [call for call in calls if id(call) not in merged]
        (commands or silent)[-1].reply = ToolReply("\n".join(printed))
    for call in calls:
        call.reply = call.reply or ToolReply("")
    return calls


def _command_results(part: str) -> list[str]:
    """Return each whole result of a command in a printed part: alone, in a list or one on each line."""
    value = decoded(part)
    values = value if isinstance(value, list) else [value] if isinstance(value, dict) else part.split("\n")
    results = (as_object(as_object(item).get("value") or item) for item in values)
    return [result_text(result) for result in results if has(result, "output", "wall_time_seconds")]
