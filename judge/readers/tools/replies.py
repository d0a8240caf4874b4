"""What a tool answered, without the wrapping that its harness adds."""

import re
from functools import cache

from judge.fileio.values import integer
from judge.readers.tools.file_views import with_plain_numbers
from judge.readers.tools.results import ToolReply, unpack
from judge.records import ToolCall

_EDGE = 600
# A terminal's colours, cursor moves and window titles.
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B]|[=>78])"
_CODE = r"(?P<code>-?\d{1,9})"
# Wrapping at the start and at the end of any reply, and of a shell's.
_OPENINGS = (
    r"OBSERVATION:\s?\n?",
    r"EXECUTION RESULT of \[\w+\]:\n",
    r"<tool_use_error>",
    r"<untrusted_context[^>\n]*>\n",
)
_CLOSINGS = (
    r"</tool_use_error>",
    r"\n</untrusted_context>",
    r"\s?\(Open file: .*\)\n\(Current directory: .*\)\nbash-\$\s*",
)
_SHELL_OPENINGS = (
    rf"(?:Chunk ID: \w+\n)?Wall time: .*\n(?:Process exited with code {_CODE}\n|Process running .*\n)?"
    r"(?:Original token count: \d+\n)?Output:\n?",
    rf"Exit code:? {_CODE}(?:\nWall time: .*\n(?:Total output lines: \d+\n)?Output:)?(?:\n|$)",
    rf"(?s:<retrieval_status>.*?(?:<exit_code>{_CODE}</exit_code>\s*)?<output>\n)",
    r"\(Bash completed with no output\)$|Your command ran successfully and did not produce any output\.",
    r"New Terminal Output:\n",
    r"Script (?:completed|running with cell ID \S+)\nWall time.*\nOutput:\n*",
    r"Command executed in (?:terminal +within working directory )?'.*'\. (?:Command execution was not successful.*\n)?"
    rf"Exit code: (?:{_CODE}|<.*>)\n(?:Output:\n?)?",
    rf"Command (?:executed|(?:executed successfully \(|failed with )exit code {_CODE}\)?)\.(?:\nOutput:\n?|$)",
    rf"\[Command exited with code {_CODE}\]\n*",
)
_SHELL_CLOSINGS = (
    rf"\n?\[Command finished with exit code {_CODE}\]\s*",
    r"\n?[\w-]{1,40}@[\w.-]{1,80}:\S* ?[#$] ?",
    r"\n?\[Python [Ii]nterpreter: .*\]\s*",
    r"\n?\[(?:Current|Jupyter current) working directory: .*\]\s*",
    rf"\n?\[The command completed with exit code {_CODE}\.\]\s*",
    rf"\n?<(?:exited|shellId: \S+ completed) with exit code {_CODE}>\s*",
    rf"(?:\A|\n\n)Command exited with code {_CODE}",
)
_LAST_CHARACTERS = tuple("]>$#0123456789")
_NOT_RUN = (
    r"The user denied this operation|The tool execution failed|Tool \[\w+\] was not executed|Skipping tool "
    r"|Missing value for required parameter|aborted by user|exec command rejected"
)
_NO_SUCH_TOOL = (
    r"(?i)no such tool|unknown tool|unavailable tool|unsupported (?:custom tool )?call"
    r"|tool \S+ (?:is )?(?:not found|does not exist|not registered)"
)
_REFUSAL = (
    r"\s*(?:ERROR:|Error:|<error>|Error executing tool|No replacement was performed|Invalid `|Parameter `|Ran into "
    r"|Usage: |usage: str_replace_editor"
    r"|The path \S+ (?:does not exist|is not an absolute|is a directory)|File already exists"
    r"|Your proposed edit has introduced|Your edit was not applied|No edit history|No file open|Directory \S+ not found"
    r"|apply_patch verification failed|patch rejected|Failed to edit|Unable to apply diff|No sufficiently similar match"
    r"|<error_details>|File does not exist at path|(?:<files>\n)?<file><path>[^<]*</path><error>"
    r"|Access to .{1,400} is blocked by|This tool cannot be used in PLAN MODE"
    rf"|{_NOT_RUN})"
)
_SHELL_REFUSAL = (
    r"(?:exec_command|write_stdin) failed|The command '.*' was cancelled because it took|Command: .* timed out\. Sent"
    r"|Your (?:bash )?command (?:contained syntax errors|is NOT executed)|BASH_TOOL_TIMEOUT"
    rf"|Command was (?:automatically )?cancelled|The command was (?:terminated after|cancelled by)|{_NOT_RUN}"
)
_SHELL_FAILURES = (
    "EXECUTION TIMED OUT",
    "\nCommand timed out after",
    "\ncommand timed out after",
    "[The command timed out after",
    "was NOT executed.",
    "tool terminated command after exceeding timeout",
)
# The lines that Gemini CLI and Qwen Code put after a command's output.
_TRAILER = ("Exit Code: ", "Process Group PGID: ", "Background PIDs: ", "Signal: ", "Error: (none)")
# How a reply names a command that goes on running, and whether it does so at its end.
_JOBS = (
    (re.compile(r" running with (?:session|cell) ID ([\w-]+)"), False),
    (re.compile(r"background with (?:ID|shellId): ([\w-]+)"), False),
    (re.compile(r'\A\{.{0,200}"session_id": ?(\d+)'), False),
    (re.compile(r"<command with shellId: ([\w-]+)"), True),
)


def unwrap(call: ToolCall, reply: ToolReply) -> ToolReply:
    """Strip the harness's wrapping from a reply, and read the exit code and any failure from it."""
    text, _ = _trim(_without_escapes(reply.output).replace("\r\n", "\n"), _OPENINGS, _CLOSINGS)
    if packed := unpack(call, text):
        code = reply.exit_code if packed.exit_code is None else packed.exit_code
        text, reply = _without_escapes(packed.output), ToolReply(reply.output, code, reply.failed or packed.failed)
    code = reply.exit_code
    if call.kind == "read":
        text = with_plain_numbers(call.tool, text)
    if call.kind in ("read", "search", "note"):
        return ToolReply(_without_reminder(text), None, reply.failed or bool(re.match(_REFUSAL, text)))
    text, stated = _trim(text, _SHELL_OPENINGS, _SHELL_CLOSINGS)
    if call.tool == "run_shell_command":
        text, stated = _without_trailer(text)
    if stated is not None and not code:
        code = stated
    if code is not None and started_job(reply.output):
        code = None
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
    for pattern, is_at_end in _JOBS:
        if job := pattern.search(output[-_EDGE:] if is_at_end else output[:_EDGE]):
            return job[1]
    return ""


def says_no_such_tool(output: str) -> bool:
    """Return whether the harness answered that it has no tool of the name that the model called."""
    return bool(re.search(_NO_SUCH_TOOL, output[:200]))


def _without_trailer(text: str) -> tuple[str, int | None]:
    """Split a reply of Gemini CLI's shell into its output and exit code. The code may be left out when it is 0."""
    start = re.match(r"Output: |Command: (?s:.*?)\nDirectory: .*\nOutput: ", text)
    if not start:
        return text, None
    lines, code = text[start.end() :].split("\n"), 0
    while len(lines) > 1 and lines[-1].startswith(_TRAILER):
        if stated := re.fullmatch(r"Exit Code: (\d{1,9})|Signal: [^(0].*", lines.pop()):
            code = int(stated[1] or -1)
    return "" if lines == ["(empty)"] else "\n".join(lines), code


def _trim(text: str, openings: tuple[str, ...], closings: tuple[str, ...]) -> tuple[str, int | None]:
    """Remove the openings and closings that match, and return the text with any exit code that they state."""
    code = None
    for pattern in _compiled(openings, ""):
        if found := pattern.match(text, 0, _EDGE):
            text, code = text[found.end() :], found.groupdict().get("code") or code
    for pattern in _compiled(closings, r"\Z") if text[-_EDGE:].rstrip().endswith(_LAST_CHARACTERS) else ():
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
