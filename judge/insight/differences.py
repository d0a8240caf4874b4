"""How system B differs from system A on each metric, paired by task."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from judge.insight.circumstances import Circumstance, Explanation, could_explain, uneven_circumstances
from judge.insight.estimates import estimated_costs
from judge.insight.metrics import COST_PER_RESOLVED, RESOLVED, Metric, rubric_metrics, run_metrics
from judge.insight.run_table import RunTable
from judge.records import Record
from judge.stats.intervals import ByTask, ratio_terms
from judge.stats.paired import Conclusion, paired
from judge.wording import amount, bare, listed, marked_estimate, quantity

# Logs whose median amounts of reasoning differ by this factor give a judge different things to go on.
_VISIBILITY_FACTOR = 2
# With fewer tasks resolved than this, the cost of each is too unsteady to compare.
_FEWEST_RESOLVED = 5
_MOST_OF = 0.75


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
    # Whether A's value, and B's, is a lower bound, because some runs are undetermined and count as a no.
    at_least: tuple[bool, bool] = (False, False)
    # For a difference that is not `unclear`: the circumstances that could account for it.
    explained_by: tuple[Explanation, ...] = ()

    @property
    def supported(self) -> bool:
        """Whether the difference is significant, whatever the unknown values of a rate are."""
        return self.conclusion in ("higher", "lower")


class Contrast(Record):
    """A difference together with the names of its two systems."""

    a: str
    b: str
    difference: Difference
    # For a rubric: those of the metric's levels that a run of either system has.
    levels: tuple[str, ...]
    # Where A's rate, or B's, is a lower bound: the most that it can be.
    ceilings: tuple[float | None, float | None]

    @classmethod
    def of(cls, a: "SystemRuns", b: "SystemRuns", found: Difference) -> "Contrast":
        rubric, counted = found.definition.field, found.definition.levels
        levels = [level for level in counted if a.runs.has_level(rubric, level) or b.runs.has_level(rubric, level)]
        ceilings = _ceiling(a, b, found.definition), _ceiling(b, a, found.definition)
        return cls(a=a.system, b=b.system, difference=found, levels=tuple(levels), ceilings=ceilings)

    def value_text(self, system: str) -> str:
        """Format one system's value for a sentence. A rate with undetermined runs is a range."""
        side, found = int(system == self.b), self.difference
        value, ceiling, unit = (found.a, found.b)[side], self.ceilings[side], found.definition.unit
        if ceiling is not None:
            return f"{bare(value, unit)}–{quantity(ceiling, unit)}"
        return marked_estimate(quantity(value, unit), found.estimated[side])


class SystemRuns:
    """One system's runs. Derived values are cached, since a system may be compared with many others."""

    def __init__(self, system: str, runs: RunTable) -> None:
        self.system, self.runs = system, runs.of_system(system)
        self._circumstances: dict[str, list[tuple[Circumstance, Explanation]]] = {}

    def has_undetermined(self, metric: Metric) -> bool:
        """Return whether the metric is undetermined for any run."""
        return bool(self.runs.undetermined(metric).any())

    def circumstances_against(self, other: "SystemRuns") -> list[tuple[Circumstance, Explanation]]:
        """Return the circumstances that either system met far more often than the other."""
        if other.system not in self._circumstances:
            self._circumstances[other.system] = list(uneven_circumstances(self.runs, other.runs))
        return self._circumstances[other.system]

    @cached_property
    def reasoning_chars(self) -> float | None:
        """The median number of characters of reasoning in the system's logs, if any is known."""
        shown = self.runs.figures["reasoning_chars"]
        return None if np.isnan(shown).all() else float(np.nanmedian(shown))

    def is_estimated(self, metric: Metric) -> bool:
        """Return whether the metric rests on any cost that was estimated from tokens."""
        return metric.field == "cost" and bool(estimated_costs(self.runs).any())


def _ceiling(side: SystemRuns, other: SystemRuns, metric: Metric) -> float | None:
    """Return a rate on the compared tasks if all its unknown runs count, or None if no run is undetermined."""
    if not side.has_undetermined(metric):
        return None
    own, theirs = _values(side, other, metric, at_least=True)
    compared = side.runs.by_task(metric).take(np.flatnonzero((own.known > 0) & (theirs.known > 0)))
    return float(compared.filled(1).mean()) if compared.unknown.any() else None


def tested_metrics(runs: RunTable, attempts: int = 1) -> list[Metric]:
    """Return every metric on which two systems are compared. `attempts` is the fewest that either has at a task."""
    shares = (metric for rubric in runs.judge.rubrics.values() for metric in rubric_metrics(rubric, runs.judge.proxies))
    return [*run_metrics(runs.judge, attempts), *shares]


def comparable(a: SystemRuns, b: SystemRuns, metrics: Sequence[Metric]) -> list[Metric]:
    """Return the metrics that are known for both systems on at least one task.

    An undetermined run will do for one of the two, so that a fault which only one system shows is not passed over.
    """

    def can_compare(metric: Metric) -> bool:
        of_a, of_b = _values(a, b, metric)
        least_a, least_b = _values(a, b, metric, at_least=True)
        return bool(((least_a.known > 0) & (least_b.known > 0) & (of_a.known + of_b.known > 0)).any())

    return list(filter(can_compare, metrics))


class Families(NamedTuple):
    """How many tests share each 5% chance of a false claim.

    The resolve rate is the planned comparison. Findings and circumstances have a family of their own, so that they
    cost the other metrics no power. One that no run has cannot give a false claim, and is not counted.
    """

    resolved: int
    findings: int
    others: int

    @classmethod
    def of(cls, tests: Sequence[tuple[SystemRuns, SystemRuns, Metric]], slices: int) -> "Families":
        """Count the tests of each family, which are made once for each slice."""
        resolved = sum(metric is RESOLVED for *_, metric in tests)
        occurs = [
            bool(a.runs.by_task(metric).total.any() or b.runs.by_task(metric).total.any())
            for a, b, metric in tests
            if metric.is_rare_event
        ]
        return cls(slices * resolved, slices * max(1, sum(occurs)), slices * (len(tests) - resolved - len(occurs)))

    def size_for(self, metric: Metric) -> int:
        """Return the size of the family that the metric is in."""
        if metric is RESOLVED:
            return self.resolved
        return self.findings if metric.is_rare_event else self.others


def _values(a: SystemRuns, b: SystemRuns, metric: Metric, *, at_least: bool = False) -> tuple[ByTask, ByTask]:
    if metric is not COST_PER_RESOLVED:
        return a.runs.by_task(metric, at_least=at_least), b.runs.by_task(metric, at_least=at_least)
    totals = [[each.all_means() for each in side.runs.spent_and_resolved()] for side in (a, b)]
    tasks = np.flatnonzero(~np.isnan(totals).any(axis=(0, 1)))
    steady = all(np.count_nonzero(won[tasks]) >= _FEWEST_RESOLVED for _, won in totals)
    terms = [ratio_terms(spent[tasks], won[tasks]) if steady else np.full(len(tasks), np.nan) for spent, won in totals]
    return ByTask.of(terms[0], tasks, len(a.runs.task_ids)), ByTask.of(terms[1], tasks, len(a.runs.task_ids))


def difference(a: SystemRuns, b: SystemRuns, metric: Metric, family: int) -> Difference | None:
    """Test B against A on one metric, or return None if no task has a value for both.

    `family` is the number of differences that share a 5% chance of any false claim (Bonferroni).
    """
    tested = _values(a, b, metric, at_least=True)
    rate, fraction = metric.unit == "rate", metric.unit == "ratio"
    found = paired(*_values(a, b, metric), rate=rate, fraction=fraction, family=family, tested=tested)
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
        at_least=(a.has_undetermined(metric), b.has_undetermined(metric)),
        explained_by=() if found.conclusion == "unclear" else _explanations(a, b, metric, found.b - found.a),
    )


def _explanations(a: SystemRuns, b: SystemRuns, metric: Metric, change: float) -> tuple[Explanation, ...]:
    """Return the circumstances that could account for most of B - A."""
    # A circumstance can move a rate by no more than the extra share of runs that met it.
    needed = _MOST_OF * abs(change) if metric.unit == "rate" else 0
    return tuple(
        found
        for circumstance, found in a.circumstances_against(b)
        if could_explain(circumstance, metric, is_higher=(change > 0) == (found.system == b.system))
        and found.share - found.other_share >= needed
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
