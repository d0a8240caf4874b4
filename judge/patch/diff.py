"""Unified diffs as typed values, parsed by unidiff once `diff_repair` has made that safe."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from unidiff.patch import PatchSet

from judge.patch.diff_repair import DiffRepair, FileHeader, MalformedDiffError, RepairedFile
from judge.records import PatchStatus


class DiffLine(NamedTuple):
    """A line without its sign and line ending, and its number in the old and in the new file."""

    sign: Literal[" ", "+", "-"]
    text: str
    old: int | None
    new: int | None


@dataclass(frozen=True)
class Hunk:
    """One `@@` section of a file's diff."""

    # The whole `@@ ... @@ heading` line.
    header: str
    heading: str
    # The first line of the old file that the hunk covers; if it covers none, the line after it.
    old_start: int
    lines: tuple[DiffLine, ...]

    @property
    def before(self) -> list[str]:
        return [line.text for line in self.lines if line.sign != "+"]

    @property
    def after(self) -> list[str]:
        return [line.text for line in self.lines if line.sign != "-"]


@dataclass(frozen=True)
class FileDiff(FileHeader):
    """All that a diff changes in one file."""

    hunks: tuple[Hunk, ...] = ()

    @property
    def added(self) -> int:
        return len(self.texts("+"))

    @property
    def removed(self) -> int:
        return len(self.texts("-"))

    @property
    def base_path(self) -> str:
        """The file's path before the patch."""
        return self.old_path or self.path

    def texts(self, sign: str) -> list[str]:
        """Return the text of the lines with this sign: "+", "-" or " "."""
        return [line.text for hunk in self.hunks for line in hunk.lines if line.sign == sign]


@dataclass(frozen=True)
class Diff:
    """A parsed patch. Only one whose status is `ok` has files, and it lists each path once."""

    status: PatchStatus
    files: tuple[FileDiff, ...] = ()
    warnings: tuple[str, ...] = ()


# Each stage that looks at a run asks for its patch and its gold patch.
@lru_cache(maxsize=4)
def parse_diff(text: str | None) -> Diff:
    """Parse a unified diff. A missing, empty or malformed one is reported in the status, not raised."""
    if text is None:
        return Diff("missing")
    text = text.removeprefix("\ufeff")
    if not text.strip():
        return Diff("empty")
    repair = DiffRepair(text)
    try:
        files = _once_each(map(_parse_file, repair.files()))
    except MalformedDiffError as error:
        return Diff("malformed", warnings=(f"is malformed: {error}",))
    if not files:
        return Diff("malformed", warnings=("is malformed: it is not a unified diff",))
    return Diff("ok", files, tuple(dict.fromkeys(repair.warnings)))


def _parse_file(repaired: RepairedFile) -> FileDiff:
    (parsed,) = PatchSet(line + "\n" for line in repaired.lines)
    hunks = []
    for written, hunk in zip(repaired.hunk_headers, parsed, strict=True):
        lines = (DiffLine(it.line_type, it.value[:-1], it.source_line_no, it.target_line_no) for it in hunk)  # type: ignore[arg-type]
        hunks.append(Hunk(written, hunk.section_header, hunk.source_start, tuple(lines)))
    return FileDiff(**vars(repaired.header), hunks=tuple(hunks))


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
