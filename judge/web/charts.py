"""Geometry for the inline SVG charts. Positions are percentages, so a chart fills any width with its text unscaled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from judge.insight.estimates import Estimate
from judge.present.profile import interval_text
from judge.records import Rubric
from judge.records.figures import Unit

_TICKS = 5


@dataclass(frozen=True)
class Axis:
    """The range and ticks of a chart's axis."""

    low: float = 0.0
    high: float = 1.0
    ticks: tuple[float, ...] = (0, 0.25, 0.5, 0.75, 1)

    def at(self, value: float) -> str:
        """Return a value's position from the left, as a percentage."""
        return f"{100 * self._share(value):.2f}%"

    def down(self, value: float) -> str:
        """Return a value's position from the top, as a percentage. SVG counts a vertical axis downwards."""
        return f"{100 - 100 * self._share(value):.2f}%"

    def _share(self, value: float) -> float:
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))


def shown_interval(found: Estimate, unit: Unit) -> tuple[float, float] | None:
    """Return the interval to draw. That of a mean is left out if it says nothing, since it would flatten the axis."""
    return found.interval if unit in ("rate", "ratio") or interval_text(found, unit) else None


def scale_of(estimates: Iterable[Estimate], unit: Unit) -> Axis:
    """Return an axis that covers zero and every value and interval, and ends on round numbers."""
    if unit in ("rate", "ratio"):
        return Axis()
    ends = [end for each in estimates for end in (each.value, *(shown_interval(each, unit) or ())) if end is not None]
    low, high = min([0.0, *ends]), max([0.0, *ends])
    if low == high:
        return Axis()
    power = 10 ** math.floor(math.log10((high - low) / _TICKS))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * _TICKS >= high - low)
    ticks = tuple(step * number for number in range(math.floor(low / step), math.ceil(high / step) + 1))
    return Axis(ticks[0], ticks[-1], ticks)


def around_zero(value: float, interval: tuple[float, float] | None) -> Axis:
    """Return an axis centred on zero that covers a difference and its interval."""
    reach = 1.1 * max(map(abs, (value, *(interval or ())))) or 1
    return Axis(-reach, reach)


def tone(rubric: Rubric, level: str) -> str:
    """Return the CSS class that colours a level. The colour is strongest at the two ends of the scale."""
    names = rubric.level_names
    if rubric.good is None or level not in names:
        return "plain"
    best_first = names if rubric.good == "first" else names[::-1]
    flagged = [name for name in best_first if name in rubric.problem_levels]
    if level in flagged:
        return "worst" if level == flagged[-1] else "bad"
    return ("best", "good", "fair")[min(best_first.index(level), 2)]
