"""The levels that a rubric's labels are on: the rubric's own, or else those that a label file shows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from judge.records import Rubric

MAX_LEVELS = 30
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def spelling(text: str) -> str:
    """Normalise a name for matching, ignoring case, spacing, a final full stop and the format of a number."""
    text = unicodedata.normalize("NFKC", text).strip().casefold().replace("−", "-").removesuffix(".")
    if _NUMBER.fullmatch(number := text.replace(",", ".")):
        return str(float(number) + 0.0)
    return re.sub(r"[\s_-]+", "_", text)


@dataclass(frozen=True)
class Scale:
    """A rubric's levels, with their order, their good end and those that count as a problem."""

    levels: tuple[str, ...]
    ordered: bool
    good: Literal["first", "last"] | None = None
    flagged: tuple[str, ...] = ()

    @classmethod
    def of(cls, rubric: Rubric) -> "Scale":
        """Return the scale that a rubric defines."""
        return cls(rubric.level_names, rubric.good is not None, rubric.good, rubric.problem_levels)

    @classmethod
    def seen_in(cls, names: Iterable[str]) -> "Scale":
        """Build a scale from the names in a label file. It is ordered if every name begins with a number."""
        spelt: dict[str, str] = {}
        for name in sorted(names, key=lambda name: (len(name), name)):
            spelt.setdefault(spelling(name), name.strip())
        numbers = {name: float(found[0]) for key, name in spelt.items() if (found := _NUMBER.match(key))}
        ordered = len(numbers) == len(spelt)
        return cls(tuple(sorted(spelt.values(), key=lambda name: (numbers[name] if ordered else 0, name))), ordered)

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {spelling(level): level for level in self.levels}

    def level(self, typed: str) -> str | None:
        """Return the level that this typed text names, or None if it names none."""
        return self._by_spelling.get(spelling(typed))

    def extends(self, other: "Scale") -> bool:
        """Return whether this scale has all of the other's levels, and more."""
        return set(self.levels) > set(other.levels)

    def joined(self, other: "Scale") -> "Scale":
        """Return a scale with the levels of both. It has no order unless one scale contains the other."""
        for wider, narrower in ((self, other), (other, self)):
            if set(narrower.levels) <= set(wider.levels):
                return wider
        return Scale(tuple(dict.fromkeys(self.levels + other.levels)), ordered=False)

    def grouped(self, labels: Iterable[str]) -> "Groups":
        """Merge the levels of each coarse label that is commoner than the labels which tell those levels apart.

        So a set of coarse labels is audited on its own scale, while a stray one changes nothing for the others.
        """
        counts = Counter(frozenset(label.split("|")) for label in labels)
        group_of = {level: frozenset([level]) for level in self.levels}
        for coarse in sorted(counts, key=len):
            finer = sum(count for other, count in counts.items() if other & coarse and not other >= coarse)
            if counts[coarse] > finer and len(coarse) < len(self.levels):
                group_of |= dict.fromkeys(coarse, coarse)
        groups = dict.fromkeys(tuple(level for level in self.levels if level in group) for group in group_of.values())
        in_order = tuple(level for group in groups for level in group) == self.levels
        return Groups(tuple(groups), self.ordered and in_order)


@dataclass(frozen=True)
class Groups:
    """A scale's levels, merged into groups wherever a label such as `a|b` does not tell them apart."""

    members: tuple[tuple[str, ...], ...]
    ordered: bool

    @property
    def names(self) -> tuple[str, ...]:
        return tuple("|".join(group) for group in self.members)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {level: number for number, group in enumerate(self.members) for level in group}

    def fits(self, label: str) -> bool:
        """Return whether the label lies within one group."""
        return len({self._numbers[level] for level in label.split("|")}) == 1

    def number(self, label: str) -> int:
        """Return the index of the group that holds this label."""
        return self._numbers[label.partition("|")[0]]
