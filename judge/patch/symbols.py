"""The symbols that a file's hunks add, change and remove, and whether two changes lie in the same symbol."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from judge.patch.base_file import Base
from judge.patch.diff import Hunk
from judge.patch.languages import Language
from judge.patch.outline.client import ParserError, outline
from judge.patch.outline.messages import FILE_END, Place, Version

# Two methods of one name whose classes were not seen are taken for the same only this close together.
_NEAR = 100
MAX_SOURCE_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class ChangedSymbol:
    """A changed symbol, or a changed block whose symbol is unknown. Line numbers are the base file's."""

    place: Place
    change: Literal["added", "changed", "removed"]
    # Removed lines, and the lines before which something was inserted.
    lines: frozenset[int]
    hunks: frozenset[int]

    @property
    def name(self) -> str:
        return ".".join(self.place.names)


def same_symbol(one: ChangedSymbol, other: ChangedSymbol) -> bool | None:
    """Return whether two changes to one base file lie in the same symbol, or None if that cannot be told."""
    if one.place.known and other.place.known:
        return _same_by_name(one, other)
    if "added" in (one.change, other.change):
        return False
    if not one.lines.isdisjoint(other.lines):
        return True
    if not one.place.known and not other.place.known:
        return one.place.line == other.place.line or None
    symbol, block = (one, other) if one.place.known else (other, one)
    first, last = symbol.place.reach
    return None if any(first <= line <= last + 1 for line in block.lines) else False


def _same_by_name(one: ChangedSymbol, other: ChangedSymbol) -> bool | None:
    short, long = sorted((one.place, other.place), key=lambda place: len(place.names))
    if long.names[-len(short.names) :] != short.names:
        # Headings of different kinds may name a function and one inside it, for the very same lines.
        return short.line is None and long.line is None and not one.lines.isdisjoint(other.lines)
    if short.qualified and long.qualified:
        return short.names == long.names
    if short.line and short.line == long.line:
        return True
    are_new = [part.change == "added" for part in (one, other)]
    if not all(are_new) and (any(are_new) or short.reach[0] > long.reach[1] or long.reach[0] > short.reach[1]):
        return False
    distance = max(min(one.lines) - max(other.lines), min(other.lines) - max(one.lines))
    return distance <= _NEAR or None


@dataclass(frozen=True)
class Placement:
    """Where one file's changes lie, and how much complexity they add."""

    parts: tuple[ChangedSymbol, ...] = ()
    complexity_delta: int = 0

    @property
    def symbols(self) -> list[ChangedSymbol]:
        return [part for part in self.parts if part.place.known]

    @property
    def unplaced_hunks(self) -> set[int]:
        """The indexes of the hunks that change a block whose symbol is unknown."""
        return {hunk for part in self.parts if not part.place.known for hunk in part.hunks}


class _Row(NamedTuple):
    hunk: int
    sign: str
    text: str
    # An added line has the base line that it stands before, and a removed one the new line after it.
    old: int
    new: int


@dataclass
class _SymbolRows:
    place: Place
    rows: list[_Row] = field(default_factory=list)


def place_hunks(language: Language, base: Base, hunks: Sequence[Hunk]) -> Placement:
    """Find the symbols that the hunks change in the base file. Raises ParserError."""
    size = sum(map(len, base.lines.values())) + sum(len(line) for hunk in hunks for line in hunk.after)
    if size > MAX_SOURCE_CHARACTERS:
        raise ParserError(f"it has more than {MAX_SOURCE_CHARACTERS:,} characters")
    all_rows = list(_rows(hunks))
    old_rows, new_rows = ([row for row in all_rows if row.sign != other and row.text.strip()] for other in "+-")
    old_text, new_text = base.stretches(hunks)
    old_version = Version(old_text, [row.old for row in old_rows], base.whole)
    new_version = Version(new_text, [row.new for row in new_rows], base.whole)
    old, new = outline(language, [old_version, new_version])
    starts = [stretch.start for stretch in old_text]
    before = _by_place(((row, old.places[row.old]) for row in old_rows), starts)
    moved = {place: _in_base(place, all_rows) for place in set(new.places.values())}
    if language.blocks == "braces":
        moved |= _misindented(all_rows, old.places, new.places)
    after = _by_place(((row, moved[new.places[row.new]]) for row in new_rows), starts)
    parts = (_changed_symbol(before.get(key), after.get(key)) for key in before | after)
    ordered = sorted(filter(None, parts), key=lambda part: min(part.lines))
    return Placement(_joined(ordered), new.complexity - old.complexity)


def _rows(hunks: Sequence[Hunk]) -> Iterator[_Row]:
    shift = 0
    for index, hunk in enumerate(hunks):
        old, new = hunk.old_start, hunk.old_start + shift
        for line in hunk.lines:
            yield _Row(index, line.sign, line.text, old, new)
            old += line.sign != "+"
            new += line.sign != "-"
        shift = new - old


def _in_base(place: Place, rows: list[_Row]) -> Place:
    def moved(line: int) -> int:
        at = bisect_right(rows, line, key=lambda row: row.new)
        if not at or line == FILE_END:
            return line
        row = rows[at - 1]
        next_old, next_new = row.old + (row.sign != "+"), row.new + (row.sign != "-")
        return row.old if line < next_new else next_old + line - next_new

    return place._replace(line=place.line and moved(place.line), reach=(moved(place.reach[0]), moved(place.reach[1])))


def _misindented(rows: list[_Row], old: dict[int, Place], new: dict[int, Place]) -> dict[Place, Place]:
    """Map each method that was rewritten without indentation to its old place. It only seems to leave its class."""
    signatures = [(row, (row.hunk, row.text.partition("(")[0].strip())) for row in rows if "(" in row.text]
    was = {key: old[row.old] for row, key in signatures if row.sign == "-" and old[row.old].line == row.old}
    pairs = ((new[row.new], was[key]) for row, key in signatures if row.sign == "+" and key in was)
    return {now: then for now, then in pairs if len(then.names) > 1 and now.names == then.names[-1:]}


def _by_place(placed: Iterator[tuple[_Row, Place]], starts: list[int]) -> dict[object, _SymbolRows]:
    """Group rows by their symbol. Methods of one name whose classes were not seen are kept apart by stretch."""
    groups: dict[object, _SymbolRows] = {}
    for row, place in placed:
        if place.names or not place.known:
            stretch = None if place.qualified else bisect_right(starts, row.old)
            key = place.names or place.line, stretch
            groups.setdefault(key, _SymbolRows(place)).rows.append(row)
    return groups


def _changed_symbol(before: _SymbolRows | None, after: _SymbolRows | None) -> ChangedSymbol | None:
    """Return how a symbol changed, or None if it did not.

    Its own lines are compared, since a diff may give a shared `}` or decorator to its neighbour.
    """
    old, new = (side.rows if side else [] for side in (before, after))
    side = before or after
    changed = [row for row in old + new if row.sign != " "]
    if not side or [row.text for row in old] == [row.text for row in new]:
        return None
    if not changed and not (old and new and side.place.known):
        return None
    holds_name = side.place.known and any(row.old == side.place.line for row in changed)
    change: Literal["added", "changed", "removed"] = "changed"
    if holds_name and not (old and new):
        change = "removed" if old else "added"
    rows = changed or old
    return ChangedSymbol(side.place, change, frozenset(row.old for row in rows), frozenset(row.hunk for row in rows))


def _joined(parts: list[ChangedSymbol]) -> tuple[ChangedSymbol, ...]:
    """Merge each symbol known only from a hunk heading into the one before it, if they are the same."""
    joined: list[ChangedSymbol] = []
    for part in parts:
        if joined and part.place.line is None and joined[-1].place.known and same_symbol(joined[-1], part):
            last = joined.pop()
            part = replace(last, lines=last.lines | part.lines, hunks=last.hunks | part.hunks)
        joined.append(part)
    return tuple(joined)
