"""What is known of a file as it was before any patch, and the file that a patch makes of it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from judge.patch.diff import Hunk
from judge.patch.outline.messages import Stretch
from judge.records import SourceKind

_FURTHEST_SHIFT = 500


def plain(line: str) -> str:
    """Return the line without what viewers and editors change: tabs, line ends and the byte order mark."""
    return line.removeprefix("\ufeff").expandtabs().rstrip()


@dataclass
class Base:
    """The known lines of a file before any patch, by number. `whole` says that every line is known."""

    lines: dict[int, str] = field(default_factory=dict)
    whole: bool = False
    # The lines that the agent saw.
    viewed: set[int] = field(default_factory=set)
    # The heading of each hunk, by the hunk's first line.
    headings: list[tuple[int, str]] = field(default_factory=list)

    def agreement(self, start: int, lines: Sequence[str]) -> int | None:
        """Count the non-blank lines that match the known text from `start` on. Return None if any conflicts."""
        agreed = 0
        for number, line in enumerate(lines, start):
            known = self.lines.get(number)
            if known is None:
                if self.whole or number < 1:
                    return None
            elif known == line or plain(known) == plain(line):
                agreed += bool(line.strip())
            else:
                return None
        return agreed

    def fit(self, hunks: Sequence[Hunk]) -> tuple[Hunk, ...] | None:
        """Move the hunks to where their context matches, and record their lines. Return None if they do not fit."""
        fitted, shift = [], 0
        for hunk in hunks:
            start = self._find(hunk.before, hunk.old_start + shift)
            if start is None:
                return None
            shift = start - hunk.old_start
            fitted.append(replace(hunk, old_start=start))
        if any(_end(above) > below.old_start for above, below in pairwise(fitted)):
            return None
        for hunk in fitted:
            self.lines.update(enumerate(hunk.before, hunk.old_start))
            self.headings.append((hunk.old_start, hunk.heading))
        return tuple(fitted)

    def _find(self, lines: list[str], start: int) -> int | None:
        if self.agreement(start, lines) is not None:
            return start
        nearby = (start + sign * distance for distance in range(1, _FURTHEST_SHIFT) for sign in (1, -1))
        enough = max(1, sum(bool(line.strip()) for line in lines) // 2)
        return next((at for at in nearby if at in self.lines and (self.agreement(at, lines) or 0) >= enough), None)

    def source_of(self, hunks: Sequence[Hunk]) -> SourceKind:
        """Return "trajectory" if the agent saw the place of every hunk, and "hunks" otherwise."""
        near = (range(hunk.old_start - 1, _end(hunk) + 1) for hunk in hunks)
        return "hunks" if any(map(self.viewed.isdisjoint, near)) else "trajectory"

    def stretches(self, hunks: Sequence[Hunk]) -> tuple[list[Stretch], list[Stretch]]:
        """Return the known text before and after applying hunks that `fit` has placed."""
        before, after, shift = [], [], 0
        waiting = list(reversed(hunks))
        headings = sorted(self.headings)
        numbers = self.lines.keys()
        following = {number + 1 for number in numbers}
        known = zip(sorted(numbers - following), sorted(following - numbers), strict=True)
        for start, end in _merged([*known, *((hunk.old_start, _end(hunk)) for hunk in hunks)]):
            old = [self.lines[number] for number in range(start, end)]
            new, at = [], start
            while waiting and waiting[-1].old_start <= end:
                hunk = waiting.pop()
                new += old[at - start : hunk.old_start - start] + hunk.after
                at = _end(hunk)
            new += old[at - start :]
            inside = headings[bisect_left(headings, (start, "")) : bisect_left(headings, (end + 1, ""))]
            above = _above(inside, start, old) if inside and start > 1 else ()
            if old:
                before.append(Stretch(start, "\n".join(old), above))
            if new:
                after.append(Stretch(start + shift, "\n".join(new), above))
            shift += len(new) - len(old)
        return before, after


def _end(hunk: Hunk) -> int:
    return hunk.old_start + len(hunk.before)


def _merged(spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    ordered = sorted(spans)
    start, end = ordered[0]
    for first, last in ordered:
        if first > end:
            yield start, end
            start = first
        end = max(end, last)
    yield start, end


def _above(headings: list[tuple[int, str]], start: int, lines: list[str]) -> tuple[str, ...]:
    """Return the hunk headings that name a line above the stretch.

    Only their starts are compared, since git cuts a heading at 80 bytes.
    """
    earlier = list(enumerate(lines[: headings[-1][0] - start], start))
    first_seen = {line.strip()[:60].rstrip(): number for number, line in reversed(earlier)}
    above = (text for at, text in headings if text and first_seen.get(text.strip()[:60].rstrip(), at) >= at)
    return tuple(dict.fromkeys(above))
