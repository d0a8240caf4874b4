"""The file changes that editing tools are asked to make."""

import re
from collections.abc import Iterator

from judge.fileio import Object
from judge.fileio.values import first, integer, objects, string
from judge.records import FileEdit

# The path of an edit until `Window` knows which file was open.
OPEN_FILE = ""
_OLD = ("old_str", "old_string", "oldString", "old_text", "oldText", "search")
_NEW = ("new_str", "new_string", "newString", "new_text", "newText", "replace", "insert_text")
_CONTENT = ("file_text", "content", "contents", "text")


def argument_edits(path: str, arguments: Object) -> tuple[FileEdit, ...]:
    """Return the edits that an editing tool's arguments ask for."""
    return tuple(_edit(path, part) for part in objects(arguments.get("edits")) or [arguments])


def _edit(path: str, arguments: Object) -> FileEdit:
    command = arguments.get("command")
    old, new, content = (string(first(arguments, *keys)) for keys in (_OLD, _NEW, _CONTENT))
    line = integer(arguments.get("insert_line"))
    if command == "undo_edit":
        return FileEdit(path=path, kind="undo")
    if command == "insert":
        return FileEdit(path=path, kind="insert", new=new, lines=None if line is None else (line, line))
    if old and command != "create":
        return FileEdit(path=path, kind="replace", old=old, new=new or "")
    if command in (None, "create") and (content is not None or old == ""):
        return FileEdit(path=path, kind="write", new=new if content is None else content)
    return FileEdit(path=path, kind="change")


def patch_edits(patch: str) -> tuple[FileEdit, ...]:
    """Return the edits of an `apply_patch` call, one for each hunk."""
    parts = re.split(r"^\*\*\* (Add|Update|Delete) File: (.+)$", patch, flags=re.MULTILINE)
    sections = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    return tuple(edit for action, path, body in sections for edit in _section_edits(action, path.strip(), body))


def _section_edits(action: str, path: str, body: str) -> Iterator[FileEdit]:
    if action == "Delete":
        yield FileEdit(path=path, kind="delete")
    elif action == "Add":
        yield FileEdit(path=path, kind="write", new=_hunk_text(body, "+") + "\n")
    else:
        for hunk in re.split(r"^@@.*", body, flags=re.MULTILINE):
            old, new = _hunk_text(hunk, " -"), _hunk_text(hunk, " +")
            if old != new:
                yield FileEdit(path=path, kind="replace" if old else "insert", old=old or None, new=new)
        if moved := re.search(r"^\*\*\* Move to: (.+)", body, re.MULTILINE):
            yield FileEdit(path=path, kind="delete")
            yield FileEdit(path=moved[1].strip(), kind="change")


def _hunk_text(hunk: str, prefixes: str) -> str:
    """Join the hunk's lines that start with one of these characters, without that character."""
    return "\n".join(line[1:] for line in hunk.strip("\n").split("\n") if line[:1] in prefixes)
