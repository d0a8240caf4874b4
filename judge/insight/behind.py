"""The runs and tasks behind a figure, where no `--where` clause can name them."""

from collections.abc import Sequence

import numpy as np

from judge.errors import JudgeError
from judge.insight.metrics import (
    COST_PER_RESOLVED,
    RESOLVED_UNCHECKED,
    Metric,
    flagged_metric,
    level_metric,
    root_cause_found,
    run_metrics,
)
from judge.insight.run_table import Mask, RunTable
from judge.study import ChosenJudge


def metric_named(judge: ChosenJudge, name: str) -> Metric:
    """Return the metric of runs that has this name. Raises JudgeError if there is none."""
    metrics = [*run_metrics(judge, 1, RESOLVED_UNCHECKED), root_cause_found(judge)]
    for rubric in judge.rubrics.values():
        metrics += [level_metric(rubric, level, judge.proxies) for level in rubric.level_names]
        metrics += [flagged_metric(rubric, judge.proxies)] if rubric.good else []
    found = next((metric for metric in metrics if metric and metric.name == name), None)
    if found is None:
        raise JudgeError(f"there is no metric {name}")
    return found


def unknown_runs(runs: RunTable, metric: Metric) -> list[str]:
    """Return the ids of the runs that the metric applies to, but whose value is unknown."""
    is_known, applies = _known(runs, metric)
    return list(runs.run_ids[applies & ~is_known])


def runs_of_other_tasks(runs: RunTable, system: str) -> list[str]:
    """Return the ids of the runs on tasks that this system did not attempt."""
    return list(runs.run_ids[~np.isin(runs.tasks, runs.tasks[runs.systems == system])])


def compared_runs(runs: RunTable, systems: Sequence[str], metric: Metric, all_resolved: bool | None) -> list[str]:
    """Return the ids of the runs that a difference rests on: those with a value, on tasks where each system has one.

    `all_resolved` keeps only the tasks that every attempt of these systems resolved, or that none did.
    """
    runs = runs.take(np.isin(runs.systems, systems))
    is_known, applies = _known(runs, metric)
    counts = applies & (is_known | runs.undetermined(metric))
    tasks = np.all([runs.take(counts).of_system(system).attempts > 0 for system in systems], axis=0)
    if all_resolved is not None:
        tasks &= runs.tasks_where_all(runs.figures["resolved"] == all_resolved)
    return list(runs.run_ids[counts & tasks[runs.tasks]])


def _known(runs: RunTable, metric: Metric) -> tuple[Mask, Mask]:
    """Return masks of the runs whose value is known, and of those that the metric applies to."""
    values, applies = runs.values(metric)
    if metric is COST_PER_RESOLVED:
        values = values + runs.figures["resolved"]
    return ~np.isnan(values), applies
