"""A run as a row of OpenAI-style chat messages, and the same steps back from such a row.

The messages use the same few tools whichever harness made the run. What they have no place for is under `steps`.
"""

import json
import re

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, objects, string, text_of
from judge.readers.tools import ToolReply
from judge.readers.transcript import Draft, Transcript
from judge.records import Run, Step, ToolCall

_SHELL_TOOLS = {"posix": "bash", "powershell": "powershell", "cmd": "cmd"}
_FILE_TOOLS = {"read": "read_file", "search": "search_files", "edit": "edit_file"}


def chat_row(run: Run) -> Object:
    """Return the run as `run_id`, `task_id` and `messages`, with what it takes to read the same steps back."""
    request = run.prompt or run.task.issue
    messages = [{"role": "user", "content": request}] if request else []
    return {
        "run_id": run.run_id,
        "task_id": run.task.task_id,
        "messages": messages + [message for step in run.steps for message in _messages(step)],
        "model": run.model,
        "resolved": run.outcome.resolved,
        "model_patch": None if run.patch_rebuilt else run.patch,
        "sandbox": {"root": run.root, "fresh_shell": run.fresh_shell, "incomplete": run.incomplete},
        "steps": [_details(step) for step in run.steps],
    }


def is_exported(row: Json, messages: list[Object]) -> bool:
    """Return whether `chat_row` wrote this row, and it still has a message of the model for each step."""
    replies = sum(message.get("role") == "assistant" for message in messages)
    return "sandbox" in as_object(row) and len(objects(row.get("steps"))) == replies


def add_exported(log: Transcript, row: Object, messages: list[Object]) -> None:
    """Add the steps of a row that `chat_row` wrote."""
    log.root, log.fresh_shell = string(dig(row, "sandbox", "root")), bool(dig(row, "sandbox", "fresh_shell"))
    if dig(row, "sandbox", "incomplete"):
        log.lacks_ending()
    remaining = iter(objects(row["steps"]))
    said: list[str] = []
    details: Object = {}
    for message in messages:
        text = text_of(message.get("content"))
        if message.get("role") == "assistant":
            details = dict(next(remaining))
            user = said.pop() if details.get("follows_user") and said else ""
            log.prompt = log.prompt or next(iter(said), None)
            thinking, call = text_of(message.get("reasoning_content")), _call(message, details)
            log.drafts.append(Draft(text, thinking, call, user, rejected=bool(details.get("rejected"))))
            log.drafts[-1].subagent = count(details.get("subagent"))
            said = []
        elif details.pop("answered", False):
            code = details.get("exit_code")
            log.drafts[-1].replies.append(
                ToolReply(text.removeprefix(_status(code)), code, bool(details.get("failed")))
            )
        elif message.get("role") == "user":
            said.append(text)
    log.prompt = log.prompt or (None if log.drafts else next(iter(said), None))


def _status(exit_code: int | None) -> str:
    return f"Exit code {exit_code}\n" if exit_code else ""


def _messages(step: Step) -> list[Object]:
    reply: Object = {"role": "assistant", "content": step.text}
    if step.thinking:
        reply["reasoning_content"] = step.thinking
    messages = [{"role": "user", "content": step.user}, reply] if step.user else [reply]
    if step.call:
        tool, arguments = _function(step.call)
        function = {"name": tool, "arguments": json.dumps(arguments, ensure_ascii=False)}
        reply["tool_calls"] = [{"id": f"call_{step.number}", "type": "function", "function": function}]
        # The API wants a reply to every call, also to one whose reply the log lacks.
        output = _status(step.exit_code) + (step.output or "")
        messages.append({"role": "tool", "tool_call_id": f"call_{step.number}", "content": output})
    elif step.output is not None:
        messages.append({"role": "user", "content": step.output})
    return messages


def _function(call: ToolCall) -> tuple[str, Object]:
    arguments: Object
    if call.kind == "shell":
        tool, arguments = _SHELL_TOOLS[call.shell], {"command": call.text, "cwd": call.cwd}
    elif call.path or call.query or call.edits:
        start, end = call.lines or (None, None)
        edits = [edit.model_dump(mode="json", exclude_none=True) for edit in call.edits]
        tool = _FILE_TOOLS.get(call.kind, "edit_file")
        arguments = {
            "path": call.path,
            "start_line": start,
            "end_line": end,
            "query": call.query,
            "edits": edits or None,
        }
    else:
        tool = re.sub(r"[^A-Za-z0-9_-]", "_", call.tool)[:64] or "tool"
        arguments = {"input": call.text.removeprefix(call.tool).strip()}
    return tool, {key: value for key, value in arguments.items() if value is not None}


def _details(step: Step) -> Object:
    """Return what the step's messages do not show."""
    details = step.model_dump(include={"subagent", "exit_code", "failed", "rejected"}, exclude_defaults=True)
    details |= {"answered": step.output is not None, "follows_user": bool(step.user)}
    if call := step.call:
        shown = {"edits", "path", "query", *(("text", "cwd") if call.kind == "shell" else ())}
        details["call"] = call.model_dump(mode="json", exclude=shown, exclude_defaults=True)
    return details


def _call(message: Object, details: Object) -> ToolCall | None:
    if "call" not in details:
        return None
    arguments = as_object(dig(message, "tool_calls", 0, "function", "arguments"))
    shown = {key: arguments[key] for key in ("cwd", "path", "query", "edits") if key in arguments}
    return ToolCall.model_validate({"text": arguments.get("command")} | shown | details["call"])
