"""The file changes that editing tools are asked to make."""

import re
from collections.abc import Iterator

from judge.fileio import Object
from judge.fileio.values import decoded, first, integer, objects, string
from judge.records import FileEdit

# The path of an edit until `Window` knows which file was open.
OPEN_FILE = ""
_OLD = ("old_str", "old_string", "oldString", "old_text", "oldText", "search", "old")
_NEW = ("new_str", "new_string", "newString", "new_text", "newText", "replace", "insert_text", "new")
_CONTENT = ("file_text", "content", "contents", "text", "fileText")


def argument_edits(path: str, arguments: Object) -> tuple[FileEdit, ...]:
    """Return the edits that an editing tool's arguments ask for."""
    if blocks := _search_and_replace(path, string(arguments.get("diff")) or ""):
        return blocks
    return tuple(
        _edit(string(part.get("path")) or path, part)
        for part in objects(decoded(first(arguments, "edits", "operations"))) or [arguments]
    )


def _edit(path: str, arguments: Object) -> FileEdit:
    command = arguments.get("command")
    # This tool's own export names each edit's kind.
    if arguments.get("kind") in ("delete", "undo", "change", "insert"):
        return FileEdit(path=path, kind=arguments["kind"], new=string(arguments.get("new")))
    old, new, content = (string(first(arguments, *keys)) for keys in (_OLD, _NEW, _CONTENT))
    line = integer(first(arguments, "insert_line", "line"))
    if command == "undo_edit":
        return FileEdit(path=path, kind="undo")
    if command == "insert" or (command is None and line is not None and not old):
        return FileEdit(path=path, kind="insert", new=new or content, lines=None if line is None else (line, line))
    if old and command != "create":
        return FileEdit(path=path, kind="replace", old=old, new=new or "")
    if command in (None, "create") and (content is not None or old == "" or (old is None and new is not None)):
        return FileEdit(path=path, kind="write", new=new if content is None else content)
    return FileEdit(path=path, kind="change")


def _search_and_replace(path: str, diff: str) -> tuple[FileEdit, ...]:
    """Return the edits of the SEARCH and REPLACE blocks that Cline and Roo Code write."""
    edits = []
    for block in re.split(r"^[-<]{3,} SEARCH>?\n", diff, flags=re.MULTILINE)[1:]:
        # Roo Code says where to look, above a line of dashes.
        block = re.sub(r"\A(?::\w+:\d+\n)+(?:-{7}\n)?|\A-{7}\n", "", block)
        old, *rest = re.split(r"^={3,}\n", block, maxsplit=1, flags=re.MULTILINE)
        new = re.split(r"^[+>]{3,} REPLACE", "".join(rest), maxsplit=1, flags=re.MULTILINE)[0]
        if old:
            edits.append(FileEdit(path=path, kind="replace", old=old.removesuffix("\n"), new=new.removesuffix("\n")))
        else:
            edits.append(FileEdit(path=path, kind="write", new=new))
    return tuple(edits)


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
