"""`--fail-if`: conditions under which B counts as a regression from A."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from judge.errors import JudgeError
from judge.insight.compare import Comparison
from judge.insight.differences import Difference
from judge.insight.wording import quantity

ANY_METRIC = "worse"
_CONDITION = re.compile(r"([^<>\s]+)\s*(?:([<>])\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*(%?))?")


class _Limit(NamedTuple):
    above: bool
    size: float
    percent: bool


def regressions(comparison: Comparison, conditions: Sequence[str]) -> list[str]:
    """A sentence for each condition that holds, in the whole or in a slice. One that cannot be checked is an error."""
    found = []
    for condition in conditions:
        name, limit = _parse(condition, comparison)
        for value, part in {"": comparison, **comparison.slices}.items():
            place = f" where {comparison.by}={value}" if value else ""
            found += [
                f"{condition}: {_describe(difference, comparison)}{place}"
                for difference in part.differences
                if name in (ANY_METRIC, difference.metric)
                and (_crosses(difference, limit) if limit else _is_worse(difference))
            ]
    return found


def _parse(condition: str, comparison: Comparison) -> tuple[str, _Limit | None]:
    parts = _CONDITION.fullmatch(condition.strip())
    if parts is None or (parts[1] == ANY_METRIC and parts[2]):
        raise JudgeError(f"--fail-if {condition}: write {ANY_METRIC}, a metric, or a limit such as 'cost>10%'")
    name, sign, size, percent = parts.groups()
    metrics = {difference.metric: difference.definition for difference in comparison.differences}
    if name != ANY_METRIC and name not in metrics:
        raise JudgeError(f"--fail-if {condition}: the metrics known for both systems are {', '.join(metrics)}")
    if not sign:
        if name != ANY_METRIC and metrics[name].better is None:
            raise JudgeError(f"--fail-if {condition}: neither direction is worse, so give a limit such as '{name}>10%'")
        return name, None
    limit = _Limit(sign == ">", float(size), bool(percent))
    if limit.size and (limit.size > 0) != limit.above:
        raise JudgeError(f"--fail-if {condition}: a limit is on the change B − A, such as 'resolved<-5%' or 'cost>10%'")
    if metrics[name].unit in ("rate", "ratio") and limit.size and not percent:
        raise JudgeError(f"--fail-if {condition}: give the limit of a rate in percentage points, ending in %")
    return name, limit


def _is_worse(difference: Difference) -> bool:
    """A regression that only unknown values could undo counts too: a gate errs towards a second look."""
    better = difference.definition.better
    shown = difference.conclusion != "unclear"
    return shown and better is not None and (difference.difference > 0) != (better == "higher")


def _crosses(difference: Difference, limit: _Limit) -> bool:
    least, most = difference.bounds or (difference.difference, difference.difference)
    whole = 1 if difference.definition.unit in ("rate", "ratio") else abs(difference.a)
    size = limit.size * whole / 100 if limit.percent else limit.size
    return round(most - size, 9) > 0 if limit.above else round(least - size, 9) < 0


def _describe(difference: Difference, comparison: Comparison) -> str:
    a, b = (quantity(value, difference.definition.unit, 1) for value in (difference.a, difference.b))
    unknown = " (some values are unknown, and count against it)" if difference.bounds else ""
    return f"{difference.title} is {b} for {comparison.b}{unknown}, against {a} for {comparison.a}"
