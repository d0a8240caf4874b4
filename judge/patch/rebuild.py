"""Rebuild a base file from excerpts. An excerpt counts only where it agrees with what is already known."""

from collections import Counter

from judge.patch.base import Base, plain
from judge.patch.excerpts import Excerpt

_ROUNDS = 3
_SHORTEST_ANCHOR = 8
_ANCHORS_TRIED = 30
# How far the agent's own edits are taken to move a line.
_FURTHEST_DRIFT = 150


def rebuild(base: Base, excerpts: list[Excerpt], first_change: float) -> list[Excerpt]:
    """Add the excerpts that can be placed, and return the others. Lines above `first_change` were never moved."""
    # The first to be placed wins a conflict, and a long view of the untouched file is the surest.
    surest_first = sorted(excerpts, key=lambda excerpt: (excerpt.after_edit, -len(excerpt.lines)))
    waiting = [excerpt for excerpt in surest_first if not _place_by_number(base, excerpt, first_change)]
    for _ in range(_ROUNDS):
        if not any(map(_can_be_aligned, waiting)):
            break
        anchors = _anchors(base)
        left = [excerpt for excerpt in waiting if not _place_by_content(base, excerpt, anchors)]
        if len(left) == len(waiting):
            break
        waiting = left
    return waiting


def _place_by_number(base: Base, excerpt: Excerpt, first_change: float) -> bool:
    if excerpt.start is None or (agreed := base.agreement(excerpt.start, excerpt.lines)) is None:
        return False
    unmoved = not excerpt.after_edit or excerpt.start + len(excerpt.lines) <= first_change
    if not (excerpt.certain and unmoved) and agreed < 3:
        return False
    _learn(base, excerpt.start, excerpt.lines)
    return True


def _learn(base: Base, start: int, lines: list[str]) -> None:
    for number, line in enumerate(lines, start):
        base.lines.setdefault(number, line)
    base.viewed.update(range(start, start + len(lines)))


def _anchors(base: Base) -> dict[str, int | None]:
    """The number of each known line, or None if it occurs more than once."""
    anchors: dict[str, int | None] = {}
    for number, line in base.lines.items():
        text = plain(line)
        anchors[text] = None if text in anchors else number
    return anchors


def _can_be_aligned(excerpt: Excerpt) -> bool:
    return excerpt.certain and len(excerpt.lines) > 1


def _place_by_content(base: Base, excerpt: Excerpt, anchors: dict[str, int | None]) -> bool:
    if not _can_be_aligned(excerpt):
        return False
    lines = [plain(line) for line in excerpt.lines]
    counts = Counter(lines)
    placed, tries, walked = False, 0, (0, -1)
    for index, line in enumerate(lines):
        anchor = anchors.get(line)
        if anchor is None or counts[line] > 1 or len(line.lstrip()) < _SHORTEST_ANCHOR or tries == _ANCHORS_TRIED:
            continue
        start = anchor - index
        if (start == walked[0] and index <= walked[1]) or abs(start - (excerpt.start or start)) > _FURTHEST_DRIFT:
            continue
        low, high = _limits(excerpt, start, index)
        first, agreed_above = _extend(base, lines, start, range(index, low - 1, -1))
        last, agreed_below = _extend(base, lines, start, range(index, high + 1))
        tries, walked = tries + 1, (start, last)
        # Only an edit explains why an excerpt should agree in part.
        is_enough = excerpt.after_edit or (first, last) == (low, high)
        if is_enough and low <= index <= high and agreed_above + agreed_below > 2:
            _learn(base, start + first, excerpt.lines[first : last + 1])
            placed = True
    return placed


def _limits(excerpt: Excerpt, start: int, index: int) -> tuple[int, int]:
    """The first and last index of the lines that can be the file's, given the one that was recognised."""
    low, high = max(0, 1 - start), len(excerpt.lines) - 1
    for region in excerpt.within:
        first, last = (region.first or 1) - start, high if region.last is None else region.last - start
        if first <= index <= last:
            return max(low, first), min(high, last)
    return (0, -1) if excerpt.within else (low, high)


def _extend(base: Base, lines: list[str], start: int, indexes: range) -> tuple[int, int]:
    """How far the lines can be trusted in one direction, and how many of them were known."""
    reached = confirmed = indexes.start
    agreed = 0
    for index in indexes:
        known = base.lines.get(start + index)
        if known is not None and plain(known) != lines[index]:
            # Something was inserted or removed since the last line that agreed.
            return confirmed, agreed
        reached = index
        if known and lines[index]:
            confirmed, agreed = index, agreed + 1
    return reached, agreed
