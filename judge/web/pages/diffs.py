"""A patch as rows to show, with its changed symbols and the lines that are quoted."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from judge.patch.diff import FileDiff, parse_diff
from judge.records import FileChange, PatchStatus, SymbolChange
from judge.web.pages.marks import Marks, Text

# Of one file and of a whole patch, quoted rows aside; and of one row, in characters.
_FILE_ROWS, _PATCH_ROWS, _ROW_CHARS = 400, 1500, 1000


@dataclass
class DiffRow:
    """One displayed line of a diff."""

    # A space, + or -; or @ for the head of a hunk.
    sign: str
    text: str
    number: int | None = None
    quoted: bool = False
    anchors: list[str] = field(default_factory=list)


class Symbol(NamedTuple):
    """A changed symbol, with whether it matches the gold patch."""

    change: SymbolChange
    # Whether the patch and gold both change it.
    matched: bool


@dataclass(frozen=True)
class FileView:
    """One file of a diff, ready to show. `omitted` counts the rows that are left out."""

    diff: FileDiff
    role: str | None
    symbols: list[Symbol]
    # Whether it changes lines whose symbol is not known.
    unplaced: bool
    # The first row stands for the file's header.
    rows: list[DiffRow]
    omitted: int


@dataclass(frozen=True)
class DiffView:
    """A whole patch, ready to show."""

    status: PatchStatus
    files: dict[str, FileView]
    # What cannot be parsed is shown as it is.
    raw: Text | None


def diff_view(
    name: str, text: str | None, changes: Sequence[FileChange], matched: Collection[str], marks: Marks
) -> DiffView:
    """Turn a patch into rows to show. A long patch is cut short, but quoted rows are always kept."""
    diff, facts = parse_diff(text), {change.path: change for change in changes}
    files, rows_left = {}, _PATCH_ROWS
    for file in diff.files:
        rows = _rows(name, file, marks)
        limit = max(1, min(rows_left, _FILE_ROWS))
        shown = rows if marks.whole else [_clipped(row) for at, row in enumerate(rows) if at < limit or row.quoted]
        rows_left -= len(shown)
        change = facts.get(file.path)
        symbols = [Symbol(each, f"{file.path}::{each.name}" in matched) for each in (change and change.symbols) or ()]
        role, unplaced = (change.role, bool(change.unplaced_hunks)) if change else (None, False)
        files[file.path] = FileView(file, role, symbols, unplaced, shown, len(rows) - len(shown))
    return DiffView(diff.status, files, marks.text(name, text) if diff.status == "malformed" else None)


def _rows(name: str, file: FileDiff, marks: Marks) -> list[DiffRow]:
    old = file.old_path or file.path
    rows, lines = [DiffRow("@", file.path)], [f"diff --git a/{old} b/{file.path}\n--- a/{old}\n+++ b/{file.path}"]
    for hunk in file.hunks:
        rows.append(DiffRow("@", hunk.header))
        rows += [DiffRow(line.sign, line.text, line.new or line.old) for line in hunk.lines]
        lines += [hunk.header, *(line.sign + line.text for line in hunk.lines)]
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    for start, end, anchor in marks.claim(name, "\n".join(lines)):
        first = bisect_right(starts, start) - 1
        rows[first].anchors.append(anchor)
        for row in rows[first : bisect_left(starts, end)]:
            row.quoted = True
    return rows


def _clipped(row: DiffRow) -> DiffRow:
    if len(row.text) <= _ROW_CHARS or row.quoted:
        return row
    return DiffRow(row.sign, f"{row.text[:_ROW_CHARS]} … [{len(row.text) - _ROW_CHARS:,} more characters]", row.number)
