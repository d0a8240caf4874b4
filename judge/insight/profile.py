"""Each system's profile, on the tasks that the systems share."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from pydantic import Field

from judge.insight.differences import SystemRuns, tested_metrics
from judge.insight.estimates import Estimate, cost_per_resolved, estimate
from judge.insight.metrics import (
    COST_PER_RESOLVED,
    RESOLVED_UNCHECKED,
    Metric,
    figure_metrics,
    flagged_metric,
    level_metric,
)
from judge.insight.run_table import NOT_APPLICABLE, NOT_ASKED, UNSCORED, Mask, RunTable, load_runs, selection_caveat
from judge.insight.traits import Trait, find_traits
from judge.records import Record, Rubric
from judge.study import Study, choose_judge, require_system, system_names
from judge.study.selection import narrowed

_ENOUGH_TASKS = 20


class Distribution(Record):
    """How one system's runs fall on a rubric. The shares are of the `rated` runs."""

    levels: dict[str, Estimate]
    rated: int
    unscored: int
    not_asked: int
    not_applicable: int


class SystemProfile(Record):
    """One system's part of a profile: its estimates, its rubric levels and what sets it apart."""

    system: str
    runs: int
    tasks: int
    # Its tasks that were left out because another system has no run of them.
    dropped_tasks: int
    # By the name of each of the profile's `metrics`.
    estimates: dict[str, Estimate]
    distributions: dict[str, Distribution]
    traits: tuple[Trait, ...]


class Overlap(Record):
    """The number of tasks that two systems both attempted."""

    a: str
    b: str
    tasks: int


class Profile(Record):
    """Several systems' figures side by side, on the tasks that they share if there are enough of those."""

    judge: str | None
    rubric_versions: dict[str, str]
    # The definitions, with each level's anchor and advice.
    rubrics: dict[str, Rubric] = Field(exclude=True)
    proxies: tuple[str, ...]
    where: tuple[str, ...]
    # A warning, where that picks runs by how they went.
    caveat: str | None = None
    # If so, every figure is of the shared tasks. If not, few are shared and each system is shown on its own tasks.
    paired: bool
    shared_tasks: int
    # The tasks that the figures are of. An estimate's `where` lists its runs among these.
    task_ids: tuple[str, ...] = Field(exclude=True, repr=False)
    overlap: tuple[Overlap, ...]
    metrics: tuple[Metric, ...]
    systems: tuple[SystemProfile, ...]
    # With `by`: a profile for each value of that field.
    by: str | None = None
    slices: dict[str, "Profile"] = Field(default_factory=dict)


def profile(
    study: Study,
    systems: Sequence[str] = (),
    *,
    judge: str | None = None,
    where: Sequence[str] = (),
    by: str | None = None,
) -> Profile:
    """Profile the named systems or, if none is named, every system with a run that matches `where`."""
    for system in systems:
        require_system(study, system)
    runs = load_runs(study, choose_judge(study, judge), set(systems or system_names(study)), where, by)
    names = list(dict.fromkeys(systems)) or sorted(set(runs.systems))
    attempted = _attempted(runs, names)
    paired = _enough_shared(attempted)
    whole = _profile(runs, names, paired, tuple(where), 1)
    if by is None:
        return whole
    parts = {value: part for value, part in runs.slices() if not paired or _attempted(part, names).all(axis=0).any()}
    slices = {
        value: _profile(part, names, paired, narrowed(where, f"{by}={value}"), len(parts))
        for value, part in parts.items()
    }
    return whole.model_copy(update={"by": by, "slices": slices})


def _attempted(runs: RunTable, systems: Sequence[str]) -> Mask:
    """Return a matrix, systems by tasks, that says whether each system has a run of each task."""
    attempts = [np.bincount(runs.tasks[runs.systems == name], minlength=len(runs.task_ids)) for name in systems]
    return np.array(attempts) > 0


def _enough_shared(attempted: Mask) -> bool:
    """Return whether the systems share enough tasks to be shown on those alone.

    They must share half of every system's tasks, or at least `_ENOUGH_TASKS` and a quarter of the smallest system's.
    """
    shared, sizes = attempted.all(axis=0).sum(), attempted.sum(axis=1)
    return bool(2 * shared >= sizes.max() or (shared >= _ENOUGH_TASKS and 4 * shared >= sizes.min()))


def _profile(runs: RunTable, systems: Sequence[str], paired: bool, where: tuple[str, ...], slices: int) -> Profile:
    attempted = _attempted(runs, systems)
    shared = np.logical_and.reduce(attempted)
    shown = runs.on_tasks(shared) if paired else runs
    sides = [SystemRuns(system, shown) for system in systems]
    metrics, traits = _profiled_metrics(runs), find_traits(sides, tested_metrics(runs), slices)
    return Profile(
        judge=runs.judge.name,
        rubric_versions=runs.judge.versions,
        rubrics=runs.judge.rubrics,
        proxies=tuple(sorted(runs.judge.proxies)),
        where=where,
        caveat=selection_caveat(where),
        paired=paired,
        shared_tasks=int(shared.sum()),
        task_ids=tuple(shown.task_ids),
        overlap=tuple(
            Overlap(a=a, b=b, tasks=int((of_a & of_b).sum()))
            for (a, of_a), (b, of_b) in combinations(zip(systems, attempted, strict=True), 2)
        ),
        metrics=metrics,
        systems=tuple(
            _system(side, int(own.sum()), metrics, traits[side.system], narrowed(where, f"system={side.system}"))
            for side, own in zip(sides, attempted, strict=True)
        ),
    )


def _profiled_metrics(runs: RunTable) -> tuple[Metric, ...]:
    figures = figure_metrics(COST_PER_RESOLVED, RESOLVED_UNCHECKED)
    rubrics = runs.judge.rubrics.values()
    return *figures, *(flagged_metric(rubric, runs.judge.proxies) for rubric in rubrics if rubric.good)


def _system(
    side: SystemRuns, all_tasks: int, metrics: Sequence[Metric], traits: tuple[Trait, ...], where: tuple[str, ...]
) -> SystemProfile:
    runs, tasks = side.runs, int(np.count_nonzero(side.runs.attempts))
    return SystemProfile(
        system=side.system,
        runs=len(runs),
        tasks=tasks,
        dropped_tasks=all_tasks - tasks,
        estimates={
            metric.name: cost_per_resolved(runs, where)
            if metric is COST_PER_RESOLVED
            else estimate(runs, metric, where)
            for metric in metrics
        },
        distributions={name: _distribution(runs, rubric, where) for name, rubric in runs.judge.rubrics.items()},
        traits=traits,
    )


def _distribution(runs: RunTable, rubric: Rubric, where: tuple[str, ...]) -> Distribution:
    column = runs.levels[rubric.name]
    return Distribution(
        levels={
            name: estimate(runs, level_metric(rubric, name, runs.judge.proxies), where) for name in rubric.level_names
        },
        rated=int((column >= 0).sum()),
        unscored=int((column == UNSCORED).sum()),
        not_asked=int((column == NOT_ASKED).sum()),
        not_applicable=int((column == NOT_APPLICABLE).sum()),
    )
