"""How system B differs from system A on each metric, paired by task."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from judge.insight.estimates import estimated_costs
from judge.insight.metrics import COST_PER_RESOLVED, Metric, figure_metrics, rubric_metrics
from judge.insight.run_table import RunTable
from judge.records import Record
from judge.stats.intervals import ByTask, ratio_terms
from judge.stats.paired import Conclusion, paired
from judge.wording import amount, listed

# Logs whose median amounts of reasoning differ by this factor give a judge different things to go on.
_VISIBILITY_FACTOR = 2
# With fewer tasks resolved than this, the cost of each is too unsteady to compare.
_FEWEST_RESOLVED = 5


class Difference(Record):
    """How system B differs from system A on one metric, and whether the statistics support it."""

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
    # Whether A's value, and B's, rests on costs that were worked out from tokens.
    estimated: tuple[bool, bool]
    caveats: tuple[str, ...]

    @property
    def supported(self) -> bool:
        """Whether the difference is significant, whatever the unknown values of a rate are."""
        return self.conclusion in ("higher", "lower")


class SystemRuns:
    """One system's runs. Derived values are cached, since a system may be compared with many others."""

    def __init__(self, system: str, runs: RunTable) -> None:
        self.system, self.runs = system, runs.of_system(system)
        self._by_task: dict[str, ByTask] = {}

    def by_task(self, metric: Metric) -> ByTask:
        """Return the metric's values grouped by task."""
        if metric.name not in self._by_task:
            self._by_task[metric.name] = self.runs.by_task(metric)
        return self._by_task[metric.name]

    @cached_property
    def reasoning_chars(self) -> float | None:
        """The median number of characters of reasoning in the system's logs, if any is known."""
        shown = self.runs.figures["reasoning_chars"]
        return None if np.isnan(shown).all() else float(np.nanmedian(shown))

    def is_estimated(self, metric: Metric) -> bool:
        """Return whether the metric rests on any cost that was estimated from tokens."""
        return metric.field == "cost" and bool(estimated_costs(self.runs).any())


def tested_metrics(runs: RunTable) -> list[Metric]:
    """Return every metric on which two systems are compared."""
    shares = (metric for rubric in runs.judge.rubrics.values() for metric in rubric_metrics(rubric, runs.judge.proxies))
    return [*figure_metrics(COST_PER_RESOLVED), *shares]


def comparable(a: SystemRuns, b: SystemRuns, metrics: Sequence[Metric]) -> list[Metric]:
    """Return the metrics that are known for both systems on at least one task."""
    return [metric for metric in metrics if np.logical_and(*(side.known for side in _values(a, b, metric))).any()]


def _values(a: SystemRuns, b: SystemRuns, metric: Metric) -> tuple[ByTask, ByTask]:
    if metric is not COST_PER_RESOLVED:
        return a.by_task(metric), b.by_task(metric)
    totals = [[each.all_means() for each in side.runs.spent_and_resolved()] for side in (a, b)]
    tasks = np.flatnonzero(~np.isnan(totals).any(axis=(0, 1)))
    steady = all(np.count_nonzero(won[tasks]) >= _FEWEST_RESOLVED for _, won in totals)
    terms = [ratio_terms(spent[tasks], won[tasks]) if steady else np.full(len(tasks), np.nan) for spent, won in totals]
    return ByTask.of(terms[0], tasks, len(a.runs.task_ids)), ByTask.of(terms[1], tasks, len(a.runs.task_ids))


def difference(a: SystemRuns, b: SystemRuns, metric: Metric, family: int) -> Difference | None:
    """Test B against A on one metric, or return None if no task has a value for both.

    `family` is the number of differences that share a 5% chance of any false claim (Bonferroni).
    """
    found = paired(*_values(a, b, metric), rate=metric.unit == "rate", family=family)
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
        estimated=(a.is_estimated(metric), b.is_estimated(metric)),
        caveats=tuple(caveat for caveat in (_cost_caveat(a, b, metric), _visibility_caveat(a, b, metric)) if caveat),
    )


def _cost_caveat(a: SystemRuns, b: SystemRuns, metric: Metric) -> str | None:
    systems = [side.system for side in (a, b) if side.is_estimated(metric)]
    return f"The cost of {listed(systems)} includes estimates from tokens, where logs give none." if systems else None


def _visibility_caveat(a: SystemRuns, b: SystemRuns, metric: Metric) -> str | None:
    if not metric.levels or "reasoning" not in a.runs.judge.rubrics[metric.field].views:
        return None
    shown_a, shown_b = a.reasoning_chars, b.reasoning_chars
    if shown_a is None or shown_b is None or max(shown_a, shown_b) <= _VISIBILITY_FACTOR * min(shown_a, shown_b):
        return None
    return (
        f"Reasoning visibility differs: the median log shows {amount(shown_a)} characters of reasoning for "
        f"{a.system} and {amount(shown_b)} for {b.system}, which can sway a rating that reads it."
    )
