"""A tool's name and arguments, as a harness-neutral call."""

import json
import re
from typing import get_args

from judge.fileio import Json, Object
from judge.fileio.values import as_object, decoded, dig, first, integer, name, string
from judge.readers.tools.edits import OPEN_FILE, argument_edits, patch_edits
from judge.readers.tools.shell import shell_call
from judge.records import CallKind, ToolCall

# Tool names without case or underscores, by what the tool does.
_TOOLS = {
    "shell": "bash shell sh powershell pwsh terminal executebash execcommand runshellcommand shellcommand "
    "localshell container.exec bashcommand bashsession runcommand executecommand runterminalcmd run",
    "python": "python executeipythoncell runipython ipython",
    "editor": "strreplaceeditor strreplacebasededittool fileeditor texteditor edittool",
    "read": "read readfile view viewfile openfile readtextfile notebookread",
    "search": "grep glob ls list listdir listdirectory listfiles searchfilecontent grepsearch globsearch searchfiles "
    "grepfiles codebasesearch readmanyfiles ckg findfile searchdir searchfile",
    "edit": "create insert edit multiedit write writefile createfile editfile replace strreplace notebookedit "
    "jsonedittool",
    "patch": "applypatch",
    "note": "think todowrite todoread writetodos updateplan tasktracker tasktracking sequentialthinking taskcreate "
    "taskupdate tasklist taskget enterplanmode savememory updatetopic todolist",
    "submit": "submit finish taskdone marktaskcomplete attemptcompletion completetask",
    "poll": "writestdin bashoutput taskoutput",
    "question": "askuserquestion askuser requestuserinput question askfollowupquestion exitplanmode",
    "delegate": "task agent spawnagent delegate invokeagent",
    # Tools that neither change files nor run code.
    "other": "webfetch websearch googlewebsearch fetch browse browseinteractive browser toolsearch skill activateskill "
    "killshell killbash taskstop viewimage waitagent closeagent sendinput sendmessage reportintent",
}
_FAMILIES = {tool: family for family, tools in _TOOLS.items() for tool in tools.split()}
_KINDS: dict[str, CallKind] = {kind: kind for kind in get_args(CallKind) if kind != "shell"} | {"question": "note"}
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
)
_COMMAND = ("command", "cmd", "keystrokes", "script", "input")
_QUERY = ("pattern", "query", "search_term", "file_name", "regex", "identifier")


def to_call(tool: str, logged: Json, cwd: str | None = None) -> ToolCall:
    """Convert a logged tool name and its arguments into a `ToolCall`."""
    arguments = as_object(logged) or ({"input": logged} if isinstance(logged, str) and logged.strip("{} ") else {})
    family = _family(tool)
    command = first(arguments, *_COMMAND)
    if family == "shell" and dig(command, 0) == "apply_patch":
        family, command = "patch", dig(command, 1)
    if family == "shell" and command and polled_job(tool, arguments) is None:
        folder = string(first(arguments, "workdir", "cwd", "dir_path", "directory", "working_directory"))
        is_absolute = not (folder and cwd) or folder.startswith("/")
        return shell_call(tool, command, (folder or cwd) if is_absolute else f"{cwd}/{folder}")
    if family == "python" and (code := string(first(arguments, "code", "input"))):
        return ToolCall(tool=tool, kind="shell", text=_cell_script(code), cwd=cwd)
    if family == "patch":
        patch = string(command or first(arguments, "patch", "patchText")) or ""
        return ToolCall(tool=tool, kind="edit", text=f"{tool}\n{patch}", cwd=cwd, edits=patch_edits(patch))
    if family == "editor":
        family = "read" if command == "view" else "edit"
    return _file_call(tool, family, arguments, cwd)


def polled_job(tool: str, logged: Json) -> str | None:
    """Return the id of the running command that this call waits for or types into, or None for other calls.

    The id is "" where a harness runs only one command at a time.
    """
    family = _family(tool)
    if family == "poll":
        return name(first(as_object(logged), "session_id", "bash_id", "task_id"))
    if family == "shell" and (arguments := as_object(logged)):
        return "" if arguments.get("is_input") in (True, "true") or first(arguments, *_COMMAND) == "" else None
    return None


def asks_user(tool: str) -> bool:
    """Return whether a tool's reply is the user's answer, so that its time is a wait."""
    return _family(tool) == "question"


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


def _family(tool: str) -> str:
    bare = tool.rpartition("__")[2].removeprefix("functions.")
    return _FAMILIES.get(bare.lower().replace("_", "").replace("-", ""), "unknown")


def _file_call(tool: str, family: str, arguments: Object, cwd: str | None) -> ToolCall:
    kind = _KINDS.get(family, "other")
    path = string(first(arguments, *_PATH))
    has_edits = kind == "edit" and (path or tool in ("edit", "insert"))
    return ToolCall(
        tool=tool,
        kind=kind,
        text=describe(tool, arguments),
        cwd=cwd,
        path=path if kind in ("read", "search") else None,
        lines=_lines(tool, arguments) if kind == "read" else None,
        query=string(first(arguments, *_QUERY)) if kind == "search" else None,
        edits=argument_edits(path or OPEN_FILE, arguments) if has_edits else (),
    )


def _lines(tool: str, arguments: Object) -> tuple[int, int | None] | None:
    """Return the first and last line that a read asks for, or None if it gives no range."""
    span = decoded(arguments.get("view_range")) or [arguments.get("start_line"), arguments.get("end_line")]
    start, end = integer(dig(span, 0)), integer(dig(span, 1))
    offset, limit = integer(arguments.get("offset")), integer(arguments.get("limit"))
    if offset is not None or limit:
        # Claude Code's offset is the first line; the others give the number of lines to skip.
        start = max(1, (offset or 0) + (0 if tool == "Read" else 1))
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
