"""SWE-agent's tools, which are typed like shell commands and work on a window of one open file."""

import re

from judge.fileio import Object
from judge.fileio.values import dig, integer
from judge.readers.tools.calls import to_call
from judge.readers.tools.edits import OPEN_FILE
from judge.readers.tools.shell import shell_call, split_words
from judge.records import FileEdit, Step, ToolCall

_VIEWERS = ("open", "goto", "scroll_up", "scroll_down", "set_cursors")
_EDITORS = ("create", "edit", "insert", "append")
_SEARCHES = ("search_dir", "search_file", "find_file")


def command_call(action: str, cwd: str | None = None) -> ToolCall:
    """Convert a line typed to SWE-agent into a call of one of its tools, or else of the shell."""
    action = action.strip()
    tool = action.split(None, 1)[0]
    if tool not in (*_VIEWERS, *_EDITORS, *_SEARCHES, "str_replace_editor", "filemap", "submit"):
        return shell_call("bash", action, cwd)
    words = (split_words(action) or action.split())[1:]
    call = ToolCall(tool=tool, kind="submit", text=action, cwd=cwd)
    if tool == "str_replace_editor":
        return to_call(tool, _editor_arguments(words), cwd).model_copy(update={"text": action})
    if tool in _SEARCHES:
        path = dig(words, 1) if dig(words, 1) not in ("|", "&&", ">") else None
        return call.model_copy(update={"kind": "search", "query": dig(words, 0), "path": path})
    if tool in _EDITORS:
        return call.model_copy(update={"kind": "edit", "edits": (_edit(tool, action, words),)})
    path = dig(words, 0) if tool in ("open", "filemap") else None
    return call if tool == "submit" else call.model_copy(update={"kind": "read", "path": path})


def _editor_arguments(words: list[str]) -> Object:
    arguments: Object = {"command": dig(words, 0), "path": dig(words, 1)}
    for index, word in enumerate(words):
        if word == "--view_range":
            arguments.setdefault("view_range", words[index + 1 : index + 3])
        elif word in ("--file_text", "--old_str", "--new_str", "--insert_line"):
            arguments.setdefault(word[2:], dig(words, index + 1))
    return arguments


def _edit(tool: str, action: str, words: list[str]) -> FileEdit:
    if tool == "create":
        return FileEdit(path=dig(words, 0) or OPEN_FILE, kind="write", new="")
    if block := re.match(r"\w+ *(?:(\d{1,9}):(\d{1,9}))?[^\n'\"]*(?:'\w+')?\n(.*?)\n?end_of_\w+", action, re.DOTALL):
        lines = (int(block[1]), int(block[2])) if block[1] else None
        return FileEdit(path=OPEN_FILE, kind="replace" if tool == "edit" else "insert", new=block[3], lines=lines)
    if tool == "edit":
        return FileEdit(path=OPEN_FILE, kind="replace", old=dig(words, 0), new=dig(words, 1))
    line = integer(dig(words, 1))
    return FileEdit(path=OPEN_FILE, kind="insert", new=dig(words, 0), lines=None if line is None else (line, line))


class Window:
    """Follows which file is open, to give each windowed call its path and the lines that it showed."""

    def __init__(self) -> None:
        self._open: str | None = None

    def follow(self, step: Step) -> Step:
        """Return the step with the open file's path and lines filled in. Steps must be given in order."""
        call, output = step.call, step.output or ""
        if call is None:
            return step
        shown = re.search(r"\n\[File: (.{1,1000}?) \(\d+ lines total\)\]", f"\n{output}")
        self._open = shown[1] if shown else self._open
        if call.tool == "search_file" and call.path is None:
            return step.model_copy(update={"call": call.model_copy(update={"path": self._open})})
        if call.tool in _VIEWERS:
            numbers = re.findall(r"^(\d{1,9}):", output, re.MULTILINE)
            lines = (int(numbers[0]), int(numbers[-1])) if shown and numbers else None
            call = call.model_copy(update={"kind": "read", "path": self._open if shown else call.path, "lines": lines})
        elif call.tool in _EDITORS and (shown or self._is_windowed(call)):
            paths = ((self._open if shown or not edit.path else edit.path, edit) for edit in call.edits)
            edits = tuple(edit.model_copy(update={"path": path}) for path, edit in paths if path)
            call = call.model_copy(update={"edits": edits})
        else:
            return step
        return step.model_copy(update={"call": call, "failed": step.failed or (bool(output) and not shown)})

    @staticmethod
    def _is_windowed(call: ToolCall) -> bool:
        return any(edit.path == OPEN_FILE or (call.tool == "create" and not edit.new) for edit in call.edits)
