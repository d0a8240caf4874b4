"""Each system's profile, on the tasks that the systems share."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from pydantic import Field

from judge.insight.answer import Answer, answer
from judge.insight.differences import SystemRuns, tested_metrics
from judge.insight.estimates import Estimate, cost_per_resolved, estimate
from judge.insight.groups import Group, attempted_tasks, comparable_groups, enough_shared
from judge.insight.metrics import (
    COST_PER_RESOLVED,
    RESOLVED,
    RESOLVED_UNCHECKED,
    Metric,
    flagged_metric,
    level_metric,
    pass_metrics,
    root_cause_found,
    run_metrics,
)
from judge.insight.run_table import (
    NOT_APPLICABLE,
    NOT_ASKED,
    RUN_SLICE_FIELDS,
    UNDETERMINED,
    UNSCORED,
    Mask,
    RunTable,
    load_runs,
    selection_caveat,
)
from judge.insight.traits import Trait, contrast_pairs, find_traits
from judge.records import Record, Rubric
from judge.stats.attempts import is_mixed
from judge.study import Study, choose_judge, require_system
from judge.study.selection import narrowed


class Distribution(Record):
    """How one system's runs fall on a rubric. The shares are of the `rated` runs, unless any is `undetermined`."""

    levels: dict[str, Estimate]
    rated: int
    undetermined: int
    unscored: int
    not_asked: int
    not_applicable: int


class FlippingTask(Record):
    """A task that some of a system's attempts resolved and others did not."""

    task_id: str
    resolved: int
    # Those with a known outcome.
    attempts: int


class SystemProfile(Record):
    """One system's part of a profile: its estimates, its rubric levels and what sets it apart."""

    system: str
    runs: int
    tasks: int
    # Its tasks that were left out because another system has no run of them.
    dropped_tasks: int
    # By the name of each of the profile's `metrics`, and pass@K and pass^K for each K up to its fewest attempts.
    estimates: dict[str, Estimate]
    distributions: dict[str, Distribution]
    traits: tuple[Trait, ...]
    flipping: tuple[FlippingTask, ...]
    # On the tasks that every system failed or, in an unpaired profile, that this one did.
    root_cause_found: Estimate | None


class Overlap(Record):
    """The number of tasks that two systems both attempted."""

    a: str
    b: str
    tasks: int


class Profile(Answer):
    """Several systems' figures side by side, on the tasks that they share if there are enough of those."""

    judge: str | None
    # The judge whose verdicts are shown, by rubric.
    judges: dict[str, str]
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
    overlap: tuple[Overlap, ...]
    # If it is not paired: the groups of systems that do share enough tasks. A slice has none.
    groups: tuple[Group, ...] = ()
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
    runs = load_runs(study, choose_judge(study, judge), systems, where, by)
    names = list(dict.fromkeys(systems)) or sorted(set(runs.systems))
    attempted = attempted_tasks(runs, names)
    paired = enough_shared(attempted)
    whole = _profile(runs, names, paired, tuple(where), 1, study)
    if by is None:
        return whole
    parts = dict(runs.slices())
    if by in RUN_SLICE_FIELDS:
        # Systems that share their tasks may still have run them in different weeks.
        is_paired = {value: enough_shared(attempted_tasks(part, names)) for value, part in parts.items()}
    else:
        parts = {
            value: part for value, part in parts.items() if not paired or attempted_tasks(part, names).all(axis=0).any()
        }
        is_paired = dict.fromkeys(parts, paired)
    slices = {
        value: _profile(part, names, is_paired[value], narrowed(where, f"{by}={value}"), len(parts))
        for value, part in parts.items()
    }
    return whole.model_copy(update={"by": by, "slices": slices})


def _profile(
    runs: RunTable,
    systems: Sequence[str],
    paired: bool,
    where: tuple[str, ...],
    slices: int,
    study: Study | None = None,
) -> Profile:
    """Build the profile of the whole study, which opens with the answer, or without `study` that of one slice."""
    attempted = attempted_tasks(runs, systems)
    shared = np.logical_and.reduce(attempted)
    shown = runs.on_tasks(shared) if paired else runs
    sides = [SystemRuns(system, shown) for system in systems]
    repeated = [attempts for side in sides if (attempts := side.runs.fewest_attempts()) > 1]
    metrics = _profiled_metrics(runs, min(repeated, default=1))
    contrasts = contrast_pairs(sides, tested_metrics(runs), slices)
    traits = find_traits(sides, contrasts)
    opening = answer(study, runs, shown, sides, contrasts, where, paired=paired) if study else Answer()
    failed_by_all = shown.tasks_where_all(shown.figures["resolved"] == 0) if paired else None
    return Profile(
        **dict(opening),
        judge=runs.judge.name,
        judges=runs.judge.by_rubric,
        rubric_versions=runs.judge.versions,
        rubrics=runs.judge.rubrics,
        proxies=tuple(sorted(runs.judge.proxies)),
        where=where,
        caveat=selection_caveat(where),
        paired=paired,
        shared_tasks=int(shared.sum()),
        overlap=tuple(
            Overlap(a=a, b=b, tasks=int((of_a & of_b).sum()))
            for (a, of_a), (b, of_b) in combinations(zip(systems, attempted, strict=True), 2)
        ),
        groups=comparable_groups(runs, systems, where) if study and not paired else (),
        metrics=metrics,
        systems=tuple(
            _system(side, int(own.sum()), metrics, traits[side.system], failed_by_all, where)
            for side, own in zip(sides, attempted, strict=True)
        ),
    )


def _profiled_metrics(runs: RunTable, attempts: int) -> tuple[Metric, ...]:
    figures = run_metrics(runs.judge, attempts, RESOLVED_UNCHECKED)
    rubrics = runs.judge.rubrics.values()
    return *figures, *(flagged_metric(rubric, runs.judge.proxies) for rubric in rubrics if rubric.good)


def _system(
    side: SystemRuns,
    all_tasks: int,
    metrics: Sequence[Metric],
    traits: tuple[Trait, ...],
    failed_by_all: Mask | None,
    where: tuple[str, ...],
) -> SystemProfile:
    where = narrowed(where, f"system={side.system}")
    runs, tasks = side.runs, int(np.count_nonzero(side.runs.attempts))
    passes = [metric for k in range(1, runs.fewest_attempts() + 1) for metric in pass_metrics(k)]
    return SystemProfile(
        system=side.system,
        runs=len(runs),
        tasks=tasks,
        dropped_tasks=all_tasks - tasks,
        estimates={
            metric.name: cost_per_resolved(runs, where)
            if metric is COST_PER_RESOLVED
            else estimate(runs, metric, where)
            for metric in (*metrics, *passes)
        },
        distributions={name: _distribution(runs, rubric, where) for name, rubric in runs.judge.rubrics.items()},
        traits=traits,
        flipping=_flipping(side),
        root_cause_found=_root_cause_found(runs, failed_by_all, where),
    )


def _flipping(side: SystemRuns) -> tuple[FlippingTask, ...]:
    outcomes = side.runs.by_task(RESOLVED)
    return tuple(
        FlippingTask(
            task_id=side.runs.task_ids[task], resolved=int(outcomes.total[task]), attempts=outcomes.known[task]
        )
        for task in np.flatnonzero(is_mixed(outcomes))
    )


def _root_cause_found(runs: RunTable, failed_by_all: Mask | None, where: tuple[str, ...]) -> Estimate | None:
    metric = root_cause_found(runs.judge)
    failed = runs.tasks_where_all(runs.figures["resolved"] == 0) if failed_by_all is None else failed_by_all
    return estimate(runs.take(failed[runs.tasks]), metric, narrowed(where, "resolved=false")) if metric else None


def _distribution(runs: RunTable, rubric: Rubric, where: tuple[str, ...]) -> Distribution:
    column = runs.levels[rubric.name]
    return Distribution(
        levels={
            name: estimate(runs, level_metric(rubric, name, runs.judge.proxies), where) for name in rubric.level_names
        },
        rated=int((column >= 0).sum()),
        undetermined=int((column == UNDETERMINED).sum()),
        unscored=int((column == UNSCORED).sum()),
        not_asked=int((column == NOT_ASKED).sum()),
        not_applicable=int((column == NOT_APPLICABLE).sum()),
    )
