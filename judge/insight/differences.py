"""How system B differs from system A on each metric, paired by task."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from judge.insight.estimates import estimated_costs
from judge.insight.metrics import FIGURE_METRICS, Metric, rubric_metrics
from judge.insight.runs import Runs
from judge.insight.wording import amount
from judge.records import Record
from judge.stats.intervals import ByTask
from judge.stats.paired import Conclusion, paired

# Logs whose median amounts of reasoning differ by this factor give a judge different things to go on.
_VISIBILITY_FACTOR = 2


class Difference(Record):
    metric: str
    title: str
    definition: Metric
    # The tasks on which both systems have a known value: `a`, `b`, `difference` and the p-values are of these.
    tasks: int
    a: float
    b: float
    # B - A.
    difference: float
    # Corrected for the number of differences. A rate's holds whatever its unknown values are.
    interval: tuple[float, float] | None
    # For a rate with unknown values: the least and the most that the difference can be.
    bounds: tuple[float, float] | None
    p_value: float
    corrected_p_value: float
    # B is `higher` or `lower`; or the difference is `reversible` by unknown values; or it is `unclear`.
    conclusion: Conclusion
    # Which system a supported difference favours, if one direction is better.
    favours: Literal["a", "b"] | None
    caveats: tuple[str, ...]

    @property
    def supported(self) -> bool:
        return self.conclusion in ("higher", "lower")


class Side:
    """One system's runs, with what is worked out from them once however many peers it is compared with."""

    def __init__(self, system: str, runs: Runs) -> None:
        self.system, self.runs = system, runs.of_system(system)
        self._by_task: dict[str, ByTask] = {}

    def by_task(self, metric: Metric) -> ByTask:
        if metric.name not in self._by_task:
            self._by_task[metric.name] = self.runs.by_task(metric)
        return self._by_task[metric.name]

    @cached_property
    def reasoning_chars(self) -> float | None:
        """The median amount of reasoning that its logs show."""
        shown = self.runs.figures["reasoning_chars"]
        return None if np.isnan(shown).all() else float(np.nanmedian(shown))

    @cached_property
    def estimated_costs(self) -> int:
        return int(estimated_costs(self.runs).sum())


def tested_metrics(runs: Runs) -> list[Metric]:
    """Every metric on which two systems are compared."""
    shares = (metric for rubric in runs.judge.rubrics.values() for metric in rubric_metrics(rubric, runs.proxies))
    return [*FIGURE_METRICS.values(), *shares]


def comparable(a: Side, b: Side, metrics: Sequence[Metric]) -> list[Metric]:
    """The metrics that are known for both systems on some task."""
    return [metric for metric in metrics if (a.by_task(metric).known * b.by_task(metric).known).any()]


def difference(a: Side, b: Side, metric: Metric, family: int) -> Difference | None:
    """One of `family` differences that share a 5% chance of any false claim (Bonferroni)."""
    found = paired(a.by_task(metric), b.by_task(metric), rate=metric.unit == "rate", family=family)
    if found is None:
        return None
    favours: Literal["a", "b"] | None = None
    if metric.better and found.conclusion in ("higher", "lower"):
        favours = "b" if found.conclusion == metric.better else "a"
    return Difference(
        **vars(found),
        metric=metric.name,
        title=metric.title,
        definition=metric,
        difference=found.b - found.a,
        corrected_p_value=min(1.0, found.p_value * family),
        favours=favours,
        caveats=tuple(caveat for caveat in (_cost_caveat(a, b, metric), _visibility_caveat(a, b, metric)) if caveat),
    )


def _cost_caveat(a: Side, b: Side, metric: Metric) -> str | None:
    estimated = {side.system: side.estimated_costs for side in (a, b) if side.estimated_costs}
    if metric.field != "cost" or not estimated:
        return None
    runs = " and ".join(f"{count:,} of the runs of {system}" for system, count in estimated.items())
    return f"Cost is estimated from tokens, not logged, for {runs}."


def _visibility_caveat(a: Side, b: Side, metric: Metric) -> str | None:
    if not metric.levels or "reasoning" not in a.runs.judge.rubrics[metric.field].views:
        return None
    shown_a, shown_b = a.reasoning_chars, b.reasoning_chars
    if shown_a is None or shown_b is None or max(shown_a, shown_b) <= _VISIBILITY_FACTOR * min(shown_a, shown_b):
        return None
    return (
        f"Reasoning visibility differs: the median log shows {amount(shown_a)} characters of reasoning for "
        f"{a.system} and {amount(shown_b)} for {b.system}, which can sway a rating that reads it."
    )
