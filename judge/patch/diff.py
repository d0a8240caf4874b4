"""Unified diffs as typed values. unidiff reads the hunks; paths and line counts are checked here, as git would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from unidiff.constants import RE_HUNK_HEADER
from unidiff.patch import PatchSet

from judge.patch.headers import FileHeader, MalformedDiffError, read_header, starts_file
from judge.records import PatchStatus

_GIT_CONTEXT = 3
_STRAY_HUNK = re.compile(r"@@+( |$)|diff --(cc|combined) ")


class DiffLine(NamedTuple):
    """A line without its sign and line ending, and its number in the old and in the new file."""

    sign: Literal[" ", "+", "-"]
    text: str
    old: int | None
    new: int | None


@dataclass(frozen=True)
class Hunk:
    # The whole `@@ ... @@ heading` line.
    header: str
    heading: str
    # The first line that the hunk covers; on a side where it covers none, the line after it.
    old_start: int
    new_start: int
    lines: tuple[DiffLine, ...]

    @property
    def before(self) -> list[str]:
        return [line.text for line in self.lines if line.sign != "+"]

    @property
    def after(self) -> list[str]:
        return [line.text for line in self.lines if line.sign != "-"]


@dataclass(frozen=True)
class FileDiff(FileHeader):
    hunks: tuple[Hunk, ...] = ()

    @property
    def added(self) -> int:
        return len(self.texts("+"))

    @property
    def removed(self) -> int:
        return len(self.texts("-"))

    @property
    def base_path(self) -> str:
        return self.old_path or self.path

    def texts(self, sign: str) -> list[str]:
        return [line.text for hunk in self.hunks for line in hunk.lines if line.sign == sign]


@dataclass(frozen=True)
class Diff:
    """Only an `ok` diff has files, each path once."""

    status: PatchStatus
    files: tuple[FileDiff, ...] = ()
    warnings: tuple[str, ...] = ()


# Each stage that looks at a run asks for its patch and its gold patch.
@lru_cache(maxsize=4)
def parse_diff(text: str | None) -> Diff:
    if text is None:
        return Diff("missing")
    text = text.removeprefix("\ufeff")
    if not text.strip():
        return Diff("empty")
    reader = _Reader(text)
    try:
        files = _once_each(reader.files())
    except MalformedDiffError as error:
        return Diff("malformed", warnings=(f"is malformed: {error}",))
    if not files:
        return Diff("malformed", warnings=("is malformed: it is not a unified diff",))
    return Diff("ok", files, tuple(dict.fromkeys(reader.warnings)))


def _once_each(files: Iterator[FileDiff]) -> tuple[FileDiff, ...]:
    """Join the entries of one path, as in a series of commits or a file that became a link."""
    entries: dict[str, list[FileDiff]] = {}
    for file in files:
        entries.setdefault(file.path, []).append(file)
    return tuple(_joined(same) for same in entries.values())


def _joined(entries: list[FileDiff]) -> FileDiff:
    first, last = entries[0], entries[-1]
    change = "removed" if last.change == "removed" else "changed" if first.change == "removed" else first.change
    hunks = tuple(hunk for entry in entries for hunk in entry.hunks)
    return replace(first, change=change, hunks=hunks, binary=any(entry.binary for entry in entries))


class _Reader:
    def __init__(self, text: str) -> None:
        self.ends_in_newline = text.endswith("\n")
        self.lines = [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")]
        self.at = 0
        self.warnings: list[str] = []

    def files(self) -> Iterator[FileDiff]:
        while self.at < len(self.lines):
            if starts_file(self.lines, self.at):
                yield self._file()
            elif _STRAY_HUNK.match(self.lines[self.at]):
                raise MalformedDiffError(f"line {self.at + 1} starts no hunk that git could apply")
            else:
                self.at += 1

    def _file(self) -> FileDiff:
        header, self.at, needs_hunks = read_header(self.lines, self.at)
        hunks = []
        while self.at < len(self.lines) and (numbers := RE_HUNK_HEADER.match(self.lines[self.at])):
            hunks.append(self._hunk(header.path, numbers))
        if needs_hunks and not hunks:
            raise MalformedDiffError(f"{header.path} has a header and no readable hunk")
        return FileDiff(**vars(header), hunks=tuple(hunks))

    def _hunk(self, path: str, numbers: re.Match[str]) -> Hunk:
        if any(len(number or "") > 12 for number in numbers.groups()[:4]):
            raise MalformedDiffError(f"line {self.at + 1} has impossible line numbers")
        old_start, old_count, new_start, new_count = (int(number or 1) for number in numbers.groups()[:4])
        self.at += 1
        body = self._body(path, old_count, new_count)
        old_start, new_start = max(1, old_start + (not old_count)), max(1, new_start + (not new_count))
        signs = [line[0] for line in body]
        old_count, new_count = len(body) - signs.count("+"), len(body) - signs.count("-")
        recounted = ["--- a", "+++ b", f"@@ -{old_start},{old_count} +{new_start},{new_count} @@", *body]
        lines = PatchSet(line + "\n" for line in recounted)[0][0]
        parsed = (DiffLine(it.line_type, it.value[:-1], it.source_line_no, it.target_line_no) for it in lines)  # type: ignore[arg-type]
        return Hunk(numbers[0], numbers[5], old_start, new_start, tuple(parsed))

    def _body(self, path: str, old_left: int, new_left: int) -> list[str]:
        """The lines that the hunk really holds, whatever its header counts."""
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
        """How many blank context lines a harness may have stripped off the end. With more missing, the text was cut."""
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
