"""Repair a diff so that unidiff reads it as git would.

unidiff keeps the quotes around paths, strips real top folders, and silently drops lines when a hunk miscounts them.
So paths and file statuses are taken from git's headers here, and each hunk is recounted.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from judge.records.patch import FileChangeKind

_GIT = "diff --git "
_GIT_CONTEXT = 3
_HUNK_WITHOUT_FILE = re.compile(r"@@+( |$)|diff --(cc|combined) ")
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_NO_FILE = "/dev/null"
_FIELD = re.compile(
    r"(old mode|new mode|deleted file mode|new file mode|copy from|copy to|rename from|rename to"
    r"|similarity index|dissimilarity index|index|Binary files|GIT binary) (.*)"
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*)"')
# `diff -N` dates a file that does not exist at the start of the epoch.
_EPOCH = re.compile(r"\t(1970-01-01|1969-12-31) \d\d:\d\d:00")


class MalformedDiffError(Exception):
    """The text cannot be read as a diff, even after repair."""


@dataclass(frozen=True)
class FileHeader:
    """What a diff's header says about one file."""

    path: str
    # Set for a rename or a copy.
    old_path: str | None
    change: FileChangeKind
    binary: bool


class RepairedFile(NamedTuple):
    """One file's entry: its header as git means it, its `@@` lines as they were written, and the text to parse."""

    header: FileHeader
    hunk_headers: list[str]
    lines: list[str]


class DiffRepair:
    """Walks a diff once, and yields each file's entry in a form that is safe to parse. Raises MalformedDiffError."""

    def __init__(self, text: str) -> None:
        self.ends_in_newline = text.endswith("\n")
        self.lines = [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")]
        self.at = 0
        self.warnings: list[str] = []

    def files(self) -> Iterator[RepairedFile]:
        """Yield each file's repaired entry, skipping any text between entries."""
        while self.at < len(self.lines):
            if starts_file(self.lines, self.at):
                yield self._file()
            elif _HUNK_WITHOUT_FILE.match(self.lines[self.at]):
                raise MalformedDiffError(f"line {self.at + 1} starts no hunk that git could apply")
            else:
                self.at += 1

    def _file(self) -> RepairedFile:
        header, self.at, needs_hunks = read_header(self.lines, self.at)
        # unidiff would misread some paths, so it is not given the real one.
        repaired = RepairedFile(header, [], ["--- a/file", "+++ b/file"])
        while self.at < len(self.lines) and (numbers := _HUNK_HEADER.match(self.lines[self.at])):
            repaired.hunk_headers.append(numbers[0])
            repaired.lines.extend(self._recounted_hunk(header.path, numbers))
        if needs_hunks and not repaired.hunk_headers:
            raise MalformedDiffError(f"{header.path} has a header and no readable hunk")
        return repaired

    def _recounted_hunk(self, path: str, numbers: re.Match[str]) -> list[str]:
        if any(len(number or "") > 12 for number in numbers.groups()[:4]):
            raise MalformedDiffError(f"line {self.at + 1} has impossible line numbers")
        old_start, old_count, new_start, new_count = (int(number or 1) for number in numbers.groups()[:4])
        self.at += 1
        body = self._body(path, old_count, new_count)
        old_start, new_start = max(1, old_start + (not old_count)), max(1, new_start + (not new_count))
        signs = [line[0] for line in body]
        old_count, new_count = len(body) - signs.count("+"), len(body) - signs.count("-")
        return [f"@@ -{old_start},{old_count} +{new_start},{new_count} @@ {numbers[5]}", *body]

    def _body(self, path: str, old_left: int, new_left: int) -> list[str]:
        """Read the lines that the hunk really holds, whatever its header counts."""
        body: list[str] = []
        while (old_left > 0 or new_left > 0) and self._in_body(could_be_last=(old_left, new_left) == (1, 1)):
            line = self.lines[self.at] or " "
            self.at += 1
            if line[0] != "\\":
                body.append(line)
                old_left -= line[0] != "+"
                new_left -= line[0] != "-"
        at_end = self.at == len(self.lines)
        is_repairable = old_left == new_left <= self._strippable() if at_end else self._at_header()
        if (old_left > 0 or new_left > 0) and not (body and is_repairable):
            raise MalformedDiffError(f"a hunk of {path} is cut short")
        if at_end and (old_left or not self.ends_in_newline):
            self.warnings.append("was stripped or cut at its end, and was read as far as it goes")
        surplus = self._surplus()
        if surplus or ((old_left or new_left) and not at_end):
            self.warnings.append(f"miscounts the lines of a hunk of {path}; they were recounted")
        return body + surplus

    def _strippable(self) -> int:
        """Return how many blank context lines a harness may have stripped off the end.

        If more are missing, the text was cut.
        """
        if self.ends_in_newline:
            return _GIT_CONTEXT
        return 2 if self.lines[-1][1:2].isspace() else 1

    def _surplus(self) -> list[str]:
        start = self.at
        while self._in_body() and self.lines[self.at] != "-- ":  # the signature of a mailed patch
            self.at += 1
        lines = [line for line in self.lines[start : self.at] if not line.startswith("\\")]
        while lines and not lines[-1].strip():
            lines.pop()
        is_prose = bool(lines) and not lines[0] and not self._at_header()
        return [] if is_prose else [line or " " for line in lines]

    def _in_body(self, could_be_last: bool = False) -> bool:
        if self.at == len(self.lines) or self.lines[self.at][:1] not in " +-\\":
            return False
        # Removing `-- x` and adding `++ y` looks like a file header; the counts tell them apart.
        hunk_follows = self.at + 2 < len(self.lines) and self.lines[self.at + 2].startswith("@@")
        return could_be_last or not (hunk_follows and starts_file(self.lines, self.at))

    def _at_header(self) -> bool:
        return self.at < len(self.lines) and (self.lines[self.at].startswith("@@") or starts_file(self.lines, self.at))


def starts_file(lines: list[str], at: int) -> bool:
    """Return whether a file's header begins at this line."""
    return lines[at].startswith(_GIT) or _names_both_sides(lines, at)


def read_header(lines: list[str], at: int) -> tuple[FileHeader, int, bool]:
    """Parse the header at this line. Return it, the index of the next line, and whether hunks must follow."""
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
    stands_alone = bool(fields.keys() - {"index"})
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
    """Return the path in a `diff --git` line. Both halves name it, so it can be found even if it has spaces."""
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
