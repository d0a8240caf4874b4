"""Which commands of a script failed. They share one output, so each must be named in it."""

import posixpath
import re

from judge.process.output.error_lines import PYTHON_FRAME
from judge.process.shell import Command

SCANNED_CHARS = 20_000
MAX_ERRORS = 20
# An editing script speaks first; later lines may come from the check that follows it.
OPENING_LINES = 3
# PowerShell follows an error with its place and its category.
WINDOWS_ERROR_LINES = 8
_ERROR_LINE = re.compile(
    r"\n(?=\S{1,42}: )(?:\S{0,40}sh: (?:line \d+: )?)?"
    r"(cd|sed|cat|nl|head|tail|awk|cp|mv|rm|grep|rg|ls|find|[\w.-]{1,40}(?=: command not found)): (.*)"
)
# PowerShell names the whole path, and cmd none.
_NO_WINDOWS_PATH = re.compile(
    r"\n(?:[\w-]++ ?: Cannot find path '([^'\n]++)'|The system cannot find the (?:file|path))"
)
_SHELL_SYNTAX = re.compile(r"\S*sh: .*(?:syntax error|unexpected EOF)|Your (?:bash )?command contained syntax errors")
_NO_PROGRAM = "command not found"
_NO_PATH = re.compile(r"No such file|[Ii]s a directory|Not a directory")
_PATCH_REFUSED = re.compile(
    r"\b(\d+) out of \1 hunks? (?:FAILED|ignored)|^patch: \*|^error: |can't find file to patch|verification failed",
    re.MULTILINE,
)
_NO_MATCH = re.compile(
    r"\bnot found\b|\b(?:could not|couldn't|did not|didn't|failed to) (?:find|locate|match|apply|patch)|^error\b",
    re.IGNORECASE | re.MULTILINE,
)
_SOME_SUCCESS = re.compile(
    r"^\W{0,4}(?:success|updated|patched|replaced|fixed|applied|added)", re.IGNORECASE | re.MULTILINE
)


class CommandErrors:
    """The error messages in a script's output. `unparsed` says that the shell could not parse the script."""

    def __init__(self, output: str) -> None:
        self._output = output[:SCANNED_CHARS].lstrip()
        lines = f"\n{self._output}"
        self._messages: list[tuple[str, str]] = _ERROR_LINE.findall(lines)[:MAX_ERRORS]
        # Few outputs hold these words, and looking for them is quicker than trying every line.
        self._windows_paths: list[str] = _NO_WINDOWS_PATH.findall(lines)[:MAX_ERRORS] if "annot find" in lines else []
        self.unparsed = _SHELL_SYNTAX.match(self._output) is not None

    @property
    def nothing_else(self) -> bool:
        """Whether the script printed nothing but errors."""
        if self._windows_paths and _NO_WINDOWS_PATH.match(f"\n{self._output}"):
            return self._output.rstrip().count("\n") < WINDOWS_ERROR_LINES * len(self._windows_paths)
        return self.unparsed or 0 < len(self._messages) == self._output.rstrip().count("\n") + 1

    def missing(self, path: str) -> bool:
        """Return whether an error says that this path is absent, or is not the expected kind of file."""
        if not (self._messages or self._windows_paths):
            return False
        ending = f"/{posixpath.normpath(path)}".lower()
        if any(not whole or f"/{whole}".replace("\\", "/").lower().endswith(ending) for whole in self._windows_paths):
            return True
        return any(
            path in re.split(r"[\s:'‘’\"]+", message) and _NO_PATH.search(message) for _, message in self._messages
        )

    def failed(self, command: Command) -> bool:
        """Return whether the output shows that this command failed."""
        messages = [message for program, message in self._messages if program == command.program]
        if any(message.startswith(_NO_PROGRAM) for message in messages):
            return True
        if command.program in ("sed", "awk", "cp", "mv") and not all(map(_NO_PATH.search, messages)):
            return True
        if "patch" in command.program or command.words[:2] in (["git", "apply"], ["git", "checkout"]):
            return _PATCH_REFUSED.search(self._output) is not None
        paths = command.arguments[-1:] if command.program == "rm" else command.arguments
        return bool(messages or self._windows_paths) and any(map(self.missing, paths))

    def script_failed(self, script: str | None) -> bool:
        """Return whether an editing script, named or inline, crashed or found nothing to change."""
        frame = PYTHON_FRAME.search(self._output)
        if frame and (
            posixpath.basename(frame[1]) == posixpath.basename(script) if script else frame[1].startswith("<")
        ):
            return True
        opening = "\n".join(self._output.split("\n", OPENING_LINES)[:OPENING_LINES])
        return _NO_MATCH.search(opening) is not None and not _SOME_SUCCESS.search(opening)
