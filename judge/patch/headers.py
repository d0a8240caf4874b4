"""The lines that open a file's entry in a diff: which path it is, and what became of it."""

import codecs
import re
from dataclasses import dataclass

from judge.records.patch import FileChangeKind

_GIT = "diff --git "
_NO_FILE = "/dev/null"
_FIELD = re.compile(
    r"(old mode|new mode|deleted file mode|new file mode|copy from|copy to|rename from|rename to"
    r"|similarity index|dissimilarity index|index|Binary files|GIT binary) (.*)"
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*)"')
# `diff -N` dates a file that does not exist at the start of the epoch.
_EPOCH = re.compile(r"\t(1970-01-01|1969-12-31) \d\d:\d\d:00")


class MalformedDiffError(Exception):
    pass


@dataclass(frozen=True)
class FileHeader:
    path: str
    # Set for a rename or a copy.
    old_path: str | None
    change: FileChangeKind
    binary: bool


def starts_file(lines: list[str], at: int) -> bool:
    return lines[at].startswith(_GIT) or _names_both_sides(lines, at)


def read_header(lines: list[str], at: int) -> tuple[FileHeader, int, bool]:
    """The header that starts at a line, the line after it, and whether hunks must follow."""
    git_line = None
    fields: dict[str, str] = {}
    if lines[at].startswith(_GIT):
        git_line = lines[at].removeprefix(_GIT)
        at += 1
        while at < len(lines) and (field := _FIELD.match(lines[at])):
            fields[field[1]] = field[2]
            at += 1
    sides = None
    if _names_both_sides(lines, at):
        sides = _side(lines[at]), _side(lines[at + 1])
        at += 2
    binary = "Binary files" in fields or "GIT binary" in fields
    stands_alone = binary or bool(fields.keys() - {"index"})
    cut_in_names = at < len(lines) and lines[at].startswith("--- ")
    return FileHeader(*_identify(git_line, fields, sides), binary), at, bool(sides) or cut_in_names or not stands_alone


def _identify(
    git_line: str | None, fields: dict[str, str], sides: tuple[str, str] | None
) -> tuple[str, str | None, FileChangeKind]:
    moves: dict[str, FileChangeKind] = {"rename": "renamed", "copy": "copied"}
    for verb, move in moves.items():
        if f"{verb} from" in fields and f"{verb} to" in fields:
            return _unquote(fields[f"{verb} to"]), _unquote(fields[f"{verb} from"]), move
    old, new = sides or (None, None)
    change: FileChangeKind = "changed"
    if old == _NO_FILE or "new file mode" in fields:
        change = "added"
    elif new == _NO_FILE or "deleted file mode" in fields:
        change = "removed"
    path = (git_line and _git_path(git_line)) or (sides and _plain_path(*sides))
    if not path:
        raise MalformedDiffError("a file header names no path")
    return path.removeprefix("./"), None, change


def _names_both_sides(lines: list[str], at: int) -> bool:
    return at + 1 < len(lines) and lines[at].startswith("--- ") and lines[at + 1].startswith("+++ ")


def _side(line: str) -> str:
    return _NO_FILE if _EPOCH.search(line) else _unquote(line[4:].partition("\t")[0].rstrip())


def _git_path(names: str) -> str | None:
    """Both halves name one path, so they can be told apart even when it holds spaces."""
    middle = len(names) // 2
    halves = [names[:middle], names[middle + 1 :]] if names[middle : middle + 1] == " " else names.split(" ")
    return _shared_path(*map(_unquote, halves)) if len(halves) == 2 else None


def _shared_path(old: str, new: str) -> str | None:
    if old == new:
        return new
    return new.partition("/")[2] if old.partition("/")[2] == new.partition("/")[2] else None


def _plain_path(old: str, new: str) -> str:
    if new == _NO_FILE:
        return old.removeprefix("a/")
    if old == _NO_FILE:
        return new.removeprefix("b/")
    return _shared_path(old, new) or new.removeprefix("b/")


def _unquote(name: str) -> str:
    """Undo git's C-style quoting, whose octal escapes are bytes of UTF-8."""
    quoted = _QUOTED.fullmatch(name)
    if not quoted:
        return name
    return codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
