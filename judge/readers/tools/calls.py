"""A tool's name and arguments, as a harness-neutral call."""

import json
import re
from pathlib import PureWindowsPath

from judge.fileio import Json, Object
from judge.fileio.values import as_object, decoded, dig, first, integer, name, string, text_of
from judge.readers.tools.edits import OPEN_FILE, argument_edits, patch_edits
from judge.readers.tools.names import family_of
from judge.readers.tools.shell import shell_call, shell_named
from judge.records import CallKind, FileEdit, ToolCall
from judge.records.run import Shell

# The kind of each family of tools. The rest are `other`.
_KINDS: dict[str, CallKind] = {
    "read": "read",
    "search": "search",
    "edit": "edit",
    "note": "note",
    "question": "note",
    "submit": "submit",
    "unknown": "unknown",
    "delete": "unknown",
}
_PATH = (
    "path",
    "file_path",
    "filePath",
    "absolute_path",
    "notebook_path",
    "dir_path",
    "file",
    "dir",
    "target_file",
    "filename",
    "target_directory",
    "targetDirectory",
    "target_notebook",
)
_FOLDER = ("workdir", "cwd", "dir_path", "directory", "working_directory", "workingDirectory")
_COMMAND = ("command", "cmd", "keystrokes", "script", "input")
_QUERY = ("pattern", "query", "search_term", "file_name", "regex", "identifier", "glob_pattern", "globPattern")


def to_call(tool: str, logged: Json, cwd: str | None = None, shell: Shell | None = None) -> ToolCall:
    """Convert a logged tool name and its arguments into a `ToolCall`. `shell` is the session's, if the log names it."""
    arguments = as_object(logged) or ({"input": logged} if isinstance(logged, str) and logged.strip("{} ") else {})
    family = family_of(tool)
    command = first(arguments, *_COMMAND) or text_of(arguments.get("commands"))
    if tool == "exec" and arguments.get("command"):
        family = "shell"
    if family == "shell" and dig(command, 0) == "apply_patch":
        family, command = "patch", dig(command, 1)
    if family == "shell" and command and polled_job(tool, arguments) is None:
        folder = string(first(arguments, *_FOLDER))
        if folder and cwd and not PureWindowsPath(folder).root:
            folder = f"{cwd}/{folder}"
        return shell_call(tool, command, folder or cwd, shell_named(text_of(arguments.get("shell"))) or shell)
    if family == "python" and (code := string(first(arguments, "code", "input"))):
        return ToolCall(tool=tool, kind="shell", text=_cell_script(code), cwd=cwd)
    if family == "patch":
        patch = string(command or first(arguments, "patch", "patchText")) or ""
        # A patch in another notation still changes the file that is named beside it.
        path = string(first(arguments, *_PATH))
        edits = patch_edits(patch) or ((FileEdit(path=path, kind="change"),) if path else ())
        return ToolCall(tool=tool, kind="edit", text=f"{tool}\n{patch}", cwd=cwd, edits=edits)
    if family == "delete" and (path := string(first(arguments, *_PATH))):
        edits = (FileEdit(path=path, kind="delete"),)
        return ToolCall(tool=tool, kind="edit", text=describe(tool, arguments), cwd=cwd, edits=edits)
    if family == "editor":
        family = "read" if command == "view" else "edit"
    return _file_call(tool, family, arguments, cwd)


def polled_job(tool: str, logged: Json) -> str | None:
    """Return the id of the running command that this call waits for or types into, or None for other calls.

    The id is "" where a harness runs only one command at a time.
    """
    family = family_of(tool)
    if family == "poll":
        return name(first(as_object(logged), "session_id", "bash_id", "task_id", "shellId", "shell_id", "cell_id"))
    if family == "shell" and (arguments := as_object(logged)):
        return "" if arguments.get("is_input") in (True, "true") or first(arguments, *_COMMAND) == "" else None
    return None


def describe(tool: str, arguments: Object) -> str:
    """Write a call as text: the tool, then `key=value` pairs, then the arguments of several lines."""
    values = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        for key, value in arguments.items()
        if value is not None and key not in ("security_risk", "kind")
    }
    inline = [f"{key}={value}" for key, value in values.items() if "\n" not in value]
    blocks = [f"{key}:\n{value}" for key, value in values.items() if "\n" in value]
    return "\n".join([" ".join([tool, *inline]), *blocks])


def _file_call(tool: str, family: str, arguments: Object, cwd: str | None) -> ToolCall:
    kind = _KINDS.get(family, "other")
    # Of several files, the first stands for all.
    listed = dig(first(arguments, "files", "paths", "file_paths"), 0) or arguments.get("paths")
    path = string(first(arguments, *_PATH) or dig(listed, "path") or listed)
    has_edits = kind == "edit" and (path or dig(arguments, "edits", 0, "path") or tool in ("edit", "insert"))
    return ToolCall(
        tool=tool,
        kind=kind,
        text=describe(tool, arguments),
        cwd=cwd,
        path=path if kind in ("read", "search") else None,
        lines=_lines(tool, arguments) if kind == "read" else None,
        query=string(first(arguments, *_QUERY) or dig(arguments, "queries", 0)) if kind == "search" else None,
        edits=argument_edits(path or OPEN_FILE, arguments) if has_edits else (),
    )


def _lines(tool: str, arguments: Object) -> tuple[int, int | None] | None:
    """Return the first and last line that a read asks for, or None if it gives no range."""
    span = decoded(arguments.get("view_range")) or [arguments.get("start_line"), arguments.get("end_line")]
    start, end = integer(dig(span, 0)), integer(dig(span, 1))
    offset, limit = integer(arguments.get("offset")), integer(arguments.get("limit"))
    if offset is not None or limit:
        # Gemini CLI and Qwen Code give the number of lines to skip; the others, the first line.
        start = max(1, (offset or 0) + (1 if tool == "read_file" else 0))
        end = start + limit - 1 if limit else None
    if start is None and end is None:
        return None
    return max(1, start or 1), end if end and end > 0 else None


def _cell_script(code: str) -> str:
    """Return the shell script that does what a notebook cell does."""
    lines = code.strip().split("\n")
    if re.match(r"%%(ba)?sh\b", lines[0]):
        return "\n".join(lines[1:])
    if all(line.startswith(("!", "%pip ", "%cd ")) for line in lines if line.strip()):
        return "\n".join(line[1:] for line in lines)
    return f"python <<'END_OF_CELL'\n{code}\nEND_OF_CELL"
