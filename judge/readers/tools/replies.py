"""What a tool answered, without the wrapping that its harness adds."""

import re
from functools import cache
from typing import NamedTuple

from judge.fileio.values import as_object, dig, has, integer
from judge.records import ToolCall

_EDGE = 600
# A terminal's colours, cursor moves and window titles.
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B]|[=>78])"
_CODE = r"(?P<code>-?\d{1,9})"
# Wrapping at the start and at the end of any reply, and of a shell's.
_OPENINGS = (r"OBSERVATION:\s?\n?", r"EXECUTION RESULT of \[\w+\]:\n", r"<tool_use_error>")
_CLOSINGS = (r"</tool_use_error>", r"\s?\(Open file: .*\)\n\(Current directory: .*\)\nbash-\$\s*")
_SHELL_OPENINGS = (
    rf"(?:Chunk ID: \w+\n)?Wall time: .*\n(?:Process exited with code {_CODE}\n|Process running .*\n)?"
    r"(?:Original token count: \d+\n)?Output:\n?",
    rf"Exit code:? {_CODE}(?:\nWall time: .*\n(?:Total output lines: \d+\n)?Output:)?(?:\n|$)",
    rf"(?s:<retrieval_status>.*?(?:<exit_code>{_CODE}</exit_code>\s*)?<output>\n)",
    r"\(Bash completed with no output\)$|Your command ran successfully and did not produce any output\.",
    r"New Terminal Output:\n",
)
_SHELL_CLOSINGS = (
    rf"\n?\[Command finished with exit code {_CODE}\]\s*",
    r"\n?[\w-]{1,40}@[\w.-]{1,80}:\S* ?[#$] ?",
    r"\n?\[Python [Ii]nterpreter: .*\]\s*",
    r"\n?\[(?:Current|Jupyter current) working directory: .*\]\s*",
    rf"\n?\[The command completed with exit code {_CODE}\.\]\s*",
)
_REFUSAL = (
    r"\s*(?:ERROR:|Error:|<error>|Error executing tool|No replacement was performed|Invalid `|Parameter `|Ran into "
    r"|Usage: |usage: str_replace_editor"
    r"|The path \S+ (?:does not exist|is not an absolute|is a directory)|File already exists"
    r"|Your proposed edit has introduced|Your edit was not applied|No edit history|No file open|Directory \S+ not found"
    r"|apply_patch verification failed|patch rejected|Failed to edit)"
)
_SHELL_REFUSAL = (
    r"(?:exec_command|write_stdin) failed|The command '.*' was cancelled because it took|Command: .* timed out\. Sent"
    r"|Your (?:bash )?command (?:contained syntax errors|is NOT executed)|BASH_TOOL_TIMEOUT"
)
_SHELL_FAILURES = (
    "EXECUTION TIMED OUT",
    "\nCommand timed out after",
    "\ncommand timed out after",
    "[The command timed out after",
    "was NOT executed.",
)


class ToolReply(NamedTuple):
    """A tool's output, its exit code if known, and whether the tool itself failed."""

    output: str
    exit_code: int | None = None
    failed: bool = False


def unwrap(call: ToolCall, reply: ToolReply) -> ToolReply:
    """Strip the harness's wrapping from a reply, and read the exit code and any failure from it."""
    text, _ = _trim(_without_escapes(reply.output).replace("\r\n", "\n"), _OPENINGS, _CLOSINGS)
    code = reply.exit_code
    if text.startswith('{"output"') and has(packed := as_object(text), "metadata"):
        text, code = _without_escapes(str(packed["output"])), integer(dig(packed, "metadata", "exit_code"))
    if call.kind in ("read", "search", "note"):
        return ToolReply(_without_reminder(text), None, reply.failed or bool(re.match(_REFUSAL, text)))
    text, stated = _trim(text, _SHELL_OPENINGS, _SHELL_CLOSINGS)
    code = None if started_job(reply.output) else code if stated is None or code else stated
    if call.kind == "edit":
        return ToolReply(text, None, reply.failed or bool(code) or bool(re.match(_REFUSAL, text)))
    # A terminal echoes the command, which would otherwise read as its output.
    if "\r\n" in reply.output[: len(call.text) * 2 + _EDGE] or text == call.text:
        text = "" if text == call.text else text.removeprefix(call.text + "\n")
    edges = f"\n{text[:_EDGE]}\n{text[-_EDGE:]}"
    broke = bool(re.match(_SHELL_REFUSAL, text[: _EDGE * 2])) or any(mark in edges for mark in _SHELL_FAILURES)
    # Some harnesses flag every non-zero exit as an error, but the tool did its work. -1 stands for no exit.
    return ToolReply(text, None if code == -1 else code, broke or (reply.failed and code in (None, -1)))


def started_job(output: str) -> str:
    """Return the id under which a command goes on running, or "" if the output names none."""
    start = output[:_EDGE]
    found = " ID" in start and re.search(r"(?:Process running with session ID|background with ID:) (\w+)", start)
    return found[1] if found else ""


def _trim(text: str, openings: tuple[str, ...], closings: tuple[str, ...]) -> tuple[str, int | None]:
    """Remove the openings and closings that match, and return the text with any exit code that they state."""
    code = None
    for pattern in _compiled(openings, ""):
        if found := pattern.match(text, 0, _EDGE):
            text, code = text[found.end() :], found.groupdict().get("code") or code
    for pattern in _compiled(closings, r"\Z") if text[-_EDGE:].rstrip().endswith(("]", ">", "$", "#")) else ():
        if found := pattern.search(text[-_EDGE:]):
            text, code = text[: len(text) - len(found[0])], found.groupdict().get("code") or code
    return text, integer(code)


@cache
def _compiled(patterns: tuple[str, ...], ending: str) -> list[re.Pattern[str]]:
    return [re.compile(f"(?:{pattern}){ending}") for pattern in patterns]


def _without_escapes(text: str) -> str:
    return re.sub(_ESCAPES, "", text) if "\x1b" in text else text


def _without_reminder(text: str) -> str:
    before, found, _ = text.rpartition("\n<system-reminder>")
    return before if found and text.rstrip().endswith("</system-reminder>") else text
