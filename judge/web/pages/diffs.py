"""A patch as rows to show, with its changed symbols and the lines that are quoted."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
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
    # Set where the row, or the file from this row on, is too long to show. The whole patch has the same anchor.
    cut: str | None = None
    # The number of characters that are left out at the end of the row.
    omitted: int = 0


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
    # The anchor of the first row that is left out.
    cut: str | None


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
    all_rows = [_rows(file) for file in diff.files]
    _mark_changed_lines(name, [row for rows in all_rows for row in rows], marks)
    files, rows_left = {}, _PATCH_ROWS
    for file, rows in zip(diff.files, all_rows, strict=True):
        _mark_the_rest(name, file, rows, marks)
        limit = max(1, min(rows_left, _FILE_ROWS))
        short, cut = _shortened(rows, limit, marks)
        rows_left -= len(short)
        shown = rows if marks.whole else short
        change = facts.get(file.path)
        symbols = [Symbol(each, f"{file.path}::{each.name}" in matched) for each in (change and change.symbols) or ()]
        role, unplaced = (change.role, bool(change.unplaced_hunks)) if change else (None, False)
        files[file.path] = FileView(file, role, symbols, unplaced, shown, len(rows) - len(shown), cut)
    return DiffView(diff.status, files, marks.text(name, text) if diff.status == "malformed" else None)


def changed_lines(patch: str | None) -> set[str]:
    """Return the lines that a patch adds or removes, without their indentation."""
    return {line[1:].strip() for line in (patch or "").split("\n") if line.startswith(("+", "-"))}


def _rows(file: FileDiff) -> list[DiffRow]:
    rows = [DiffRow("@", file.path)]
    for hunk in file.hunks:
        rows.append(DiffRow("@", hunk.header))
        rows += [DiffRow(line.sign, line.text, line.new or line.old) for line in hunk.lines]
    return rows


def _mark_changed_lines(name: str, rows: Sequence[DiffRow], marks: Marks) -> None:
    """Mark the quotes that lie within a changed line, since an old line often holds the words of its replacement.

    A quote goes to an added line that it equals, else to a removed line that it equals, else to an added line.
    """
    added, removed = ([row for row in rows if row.sign == sign] for sign in "+-")
    quotes = marks.unplaced(0)
    equal = [row for row in (*added, *removed) if row.text.strip() in quotes]
    for row in equal:
        _mark(row, marks.claim(name, row.text, leave=quotes - {row.text.strip()}))
    for row in added:
        _mark(row, marks.claim(name, row.text))


def _mark(row: DiffRow, spans: Iterable[tuple[int, int, str]]) -> None:
    for *_, anchor in spans:
        row.anchors.append(anchor)
        row.quoted = True


def _mark_the_rest(name: str, file: FileDiff, rows: Sequence[DiffRow], marks: Marks) -> None:
    """Mark the other quotes of a file's diff, which may span lines and hold their signs."""
    old = file.old_path or file.path
    lines = [f"diff --git a/{old} b/{file.path}\n--- a/{old}\n+++ b/{file.path}"]
    lines += [row.text if row.sign == "@" else row.sign + row.text for row in rows[1:]]
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    for start, end, anchor in marks.claim(name, "\n".join(lines)):
        first = bisect_right(starts, start) - 1
        rows[first].anchors.append(anchor)
        for row in rows[first : bisect_left(starts, end)]:
            row.quoted = True


def _shortened(rows: Sequence[DiffRow], limit: int, marks: Marks) -> tuple[list[DiffRow], str | None]:
    """Return the rows that a shortened file shows, and the anchor of the first that it leaves out.

    Each row that is cut gets its anchor here.
    """
    short, first_cut = [], None
    for at, row in enumerate(rows):
        if row.quoted or (at < limit and len(row.text) <= _ROW_CHARS):
            short.append(row)
        elif at < limit:
            row.cut = marks.new_cut()
            short.append(replace(row, text=row.text[:_ROW_CHARS], omitted=len(row.text) - _ROW_CHARS))
        elif first_cut is None:
            row.cut = first_cut = marks.new_cut()
    return short, first_cut
