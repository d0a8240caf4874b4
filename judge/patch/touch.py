"""A part of a file that a patch changes, and whether two of them are the same."""

from dataclasses import dataclass
from typing import Literal

from judge.patch.outline.messages import Place

# Two methods of one name whose classes were not seen are taken for the same only this close together.
_NEAR = 100


@dataclass(frozen=True)
class Touch:
    """A symbol or an unknown block. All its line numbers are those of the base file."""

    place: Place
    change: Literal["added", "changed", "removed"]
    # Removed lines, and the lines before which something was inserted.
    lines: frozenset[int]
    hunks: frozenset[int]

    @property
    def name(self) -> str:
        return ".".join(self.place.names)


def same_symbol(one: Touch, other: Touch) -> bool | None:
    """Whether two changes to one base file lie in the same symbol. None if that cannot be told."""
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


def _same_by_name(one: Touch, other: Touch) -> bool | None:
    short, long = sorted((one.place, other.place), key=lambda place: len(place.names))
    if long.names[-len(short.names) :] != short.names:
        # Headings of different kinds may name a function and one inside it, for the very same lines.
        return short.line is None and long.line is None and not one.lines.isdisjoint(other.lines)
    if short.qualified and long.qualified:
        return short.names == long.names
    if short.line and short.line == long.line:
        return True
    are_new = [touch.change == "added" for touch in (one, other)]
    if not all(are_new) and (any(are_new) or short.reach[0] > long.reach[1] or long.reach[0] > short.reach[1]):
        return False
    distance = max(min(one.lines) - max(other.lines), min(other.lines) - max(one.lines))
    return distance <= _NEAR or None
