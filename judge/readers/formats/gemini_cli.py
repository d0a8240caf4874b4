"""Gemini CLI sessions, as JSON Lines or as the older single object."""

import re
from pathlib import PurePath

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, entries, first, has, objects, string, text_of
from judge.readers.transcript import ReaderTraits, Session, Transcript
from judge.readers.usage import Tokens, total

_TRAILER = ("Exit Code: ", "Process Group PGID: ", "Background PIDs: ", "Signal: ", "Error: (none)")

TRAITS = ReaderTraits(fresh_shell=True, attended=True)


def recognises(data: Json) -> bool:
    """Return whether the data is a Gemini CLI session."""
    return has(dig(data, 0), "sessionId", "projectHash") or has(data, "sessionId", "projectHash", "messages")


def session(data: Json, path: str) -> Session:
    """Return the session's id. A subagent's file lies in a folder that is named after its parent."""
    header = dig(data, 0) or data
    return Session(str(header["sessionId"]), PurePath(path).parent.name if header.get("kind") == "subagent" else None)


def read(data: Json) -> Transcript:
    """Read a Gemini CLI session into a transcript."""
    log = Transcript("gemini-cli")
    # A message is written again as it grows. What a rewind takes back was still run and paid for, so it stays.
    messages: dict[str, Object] = {}
    for row in objects(data) or [data]:
        for message in entries(row.get("$set") or row, "messages") or [row]:
            messages[str(message.get("id"))] = messages.get(str(message.get("id")), {}) | message
    for message in messages.values():
        text = text_of(message.get("content"))
        log.meter.clock(message.get("timestamp"))
        if message.get("type") == "gemini":
            _add_reply(log, message, text)
        elif text.startswith("<session_context>"):
            folder = re.search(r"Workspace Directories:\S*\s+- (/.*)", text)
            log.root = folder[1] if folder else log.root
        elif message.get("type") == "user" and text:
            log.hear(text)
    return log


def _add_reply(log: Transcript, message: Object, text: str) -> None:
    log.end_turn()
    log.model = string(message.get("model")) or log.model
    used = {key: count(value) for key, value in as_object(message.get("tokens")).items()}
    sent, output = total(map(used.get, ("input", "tool"))), total(map(used.get, ("output", "thoughts")))
    log.meter.bill(Tokens(sent, used.get("cached"), output, model=log.model))
    thoughts = [[thought.get("subject"), thought.get("description")] for thought in objects(message.get("thoughts"))]
    log.say(text, text_of(thoughts))
    calls = objects(message.get("toolCalls"))
    log.ended_by = None if calls else "submitted"
    for call in calls:
        log.call(call.get("name"), call.get("args"), cwd=log.root)
        if response := dig(call, "result", 0, "functionResponse", "response"):
            output_text, failed = text_of(first(response, "output", "error")), call.get("status") != "success"
            is_shell = call.get("name") == "run_shell_command" and not failed
            output_text, code = _shell_result(output_text) if is_shell else (output_text, None)
            log.answer(output_text, exit_code=code, failed=failed)


def _shell_result(text: str) -> tuple[str, int | None]:
    """Split a shell reply into its output and exit code. Gemini CLI states the code only when it is not 0."""
    _, found, body = text.partition("Output: ")
    if not found:
        return text, None
    lines, code = body.split("\n"), 0
    while len(lines) > 1 and lines[-1].startswith(_TRAILER):
        if stated := re.fullmatch(r"Exit Code: (\d{1,9})|Signal: [^(].*", lines.pop()):
            code = int(stated[1] or -1)
    return "" if lines == ["(empty)"] else "\n".join(lines), code
