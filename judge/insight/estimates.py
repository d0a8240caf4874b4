"""One system's value of a metric, with its denominator and its interval."""

from collections.abc import Sequence

import numpy as np

from judge.insight.metrics import Metric
from judge.insight.run_table import Mask, RunTable
from judge.records import Record
from judge.stats.intervals import mean_interval, rate_interval, ratio_interval, share_interval
from judge.study.selection import narrowed


class Estimate(Record):
    """One system's value of a metric, with its interval and the runs behind it.

    Each task weighs the same in `value`, so with uneven attempts a rate is not quite `count / runs`.
    """

    value: float | None
    # 95%, clustered by task. A rate's holds whatever its unknown values are. None where nothing shows the spread.
    interval: tuple[float, float] | None = None
    # For a rate with unknown values: what it is if none of them counts, and if all do.
    bounds: tuple[float, float] | None = None
    # Of the tasks, for what is not a rate. One huge run can carry a mean far from it.
    median: float | None = None
    # The runs that a rate counts; for the cost per resolved task, those that resolved.
    count: int | None = None
    # The runs with a known value, and those without.
    runs: int
    unknown: int
    # Of `unknown`, those that were looked at and could not be told. If there are any, `value` is a lower bound: the
    # share of all the runs, known or not, that are shown to count.
    undetermined: int = 0
    # Of `runs`, those whose cost was worked out from tokens.
    estimated: int = 0
    # The `--where` clauses that list the runs behind the value.
    where: tuple[str, ...] = ()


def estimate(runs: RunTable, metric: Metric, where: Sequence[str] = ()) -> Estimate:
    """Estimate a metric over these runs. `where` is the filter that selected them."""
    by_task = runs.by_task(metric)
    means, unknown, rate = by_task.means(), int(by_task.unknown.sum()), metric.unit == "rate"
    interval_of = share_interval if metric.unit == "ratio" else mean_interval
    undetermined = int(runs.undetermined(metric).sum())
    return Estimate(
        value=float((by_task.filled(0) if undetermined else means).mean()) if len(means) else None,
        interval=(rate_interval(by_task) if rate else interval_of(means)) if len(means) else None,
        bounds=(float(by_task.filled(0).mean()), float(by_task.filled(1).mean())) if rate and unknown else None,
        median=float(np.median(means)) if len(means) and not rate else None,
        count=round(by_task.total.sum()) if rate and not metric.attempts else None,
        runs=int(by_task.known.sum()),
        unknown=unknown,
        undetermined=undetermined,
        estimated=int(estimated_costs(runs).sum()) if metric.field == "cost" else 0,
        where=where_clauses(runs, metric, where, counts_any=bool(by_task.total.any())),
    )


def where_clauses(runs: RunTable, metric: Metric, where: Sequence[str], *, counts_any: bool) -> tuple[str, ...]:
    """Return the `--where` clauses that list the runs behind a metric's value.

    The metric's clauses replace a filter on the same field, so they must admit no run that the filter left out.
    """
    clauses = narrowed(where, *metric.where)
    if len(clauses) == len(where) + len(metric.where):
        return clauses
    if not counts_any:
        return narrowed(where, "run_id=")
    present = tuple(level for level in metric.levels if runs.has_level(metric.field, level))
    return narrowed(where, *metric.model_copy(update={"levels": present}).where)


def cost_per_resolved(runs: RunTable, where: Sequence[str]) -> Estimate:
    """Estimate the total cost, failures included, per resolved task, over the runs where both are known."""
    spent, won = (totals.means() for totals in runs.spent_and_resolved())
    known = ~np.isnan(runs.figures["cost"] + runs.figures["resolved"])
    return Estimate(
        value=float(spent.sum() / won.sum()) if won.any() else None,
        interval=ratio_interval(spent, won),
        count=int(runs.figures["resolved"][known].sum()),
        runs=int(known.sum()),
        unknown=int((~known).sum()),
        estimated=int(estimated_costs(runs)[known].sum()),
        where=tuple(where),
    )


def estimated_costs(runs: RunTable) -> Mask:
    """Return a mask of the runs whose cost was estimated from tokens because the log gave none."""
    return np.isnan(runs.figures["cost_usd"]) & ~np.isnan(runs.figures["cost"])
