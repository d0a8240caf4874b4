"""Choose the at most ten points that open a profile or a comparison."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from judge.insight.answer.changes import MOST_READ, Change, rank_changes
from judge.insight.answer.integrity import integrity_point
from judge.insight.answer.points import (
    ChangePoint,
    CostPoint,
    Count,
    DifferencesPoint,
    DoubtsPoint,
    Point,
    ResolvePoint,
    SettingsPoint,
    WorkPoint,
)
from judge.insight.answer.recurring_errors import SharedError, shared_errors
from judge.insight.answer.settings import Settings, compare_settings
from judge.insight.answer.suspect_tasks import SuspectTask, suspect_tasks
from judge.insight.differences import Contrast, SystemRuns
from judge.insight.estimates import cost_per_resolved, estimate, estimated_costs
from judge.insight.metrics import COST_PER_RESOLVED, FIGURE_METRICS, RESOLVED
from judge.insight.run_table import UNDETERMINED, RunTable, selection_caveat
from judge.insight.traits import is_serious, main_contrasts
from judge.records import Record
from judge.records.figures import FINDING_PREFIX, OBSTACLES
from judge.records.findings import kinds_in
from judge.stats.attempts import is_mixed
from judge.stats.distributions import Floats
from judge.study import Study, system_names
from judge.study.samples import sample_process_facts
from judge.study.selection import narrowed

_MOST_POINTS, _CHANGES_A_SYSTEM, _MOST_DIFFERENCES = 10, 3, 3
# The lines on outcome, cost and cheating give these.
_ALREADY_GIVEN = {"resolved", "cost", "integrity", *(FINDING_PREFIX + kind for kind in kinds_in("integrity"))}


class Answer(Record):
    """What a reader came to learn, and the lists behind it. A slice leaves these empty."""

    opening: tuple[Point, ...] = ()
    # System by system, the weightiest first.
    changes: tuple[Change, ...] = ()
    recurring_errors: tuple[SharedError, ...] = ()
    suspect_tasks: tuple[SuspectTask, ...] = ()
    # For two systems on shared tasks.
    settings: Settings | None = None


def answer(
    study: Study,
    loaded: RunTable,
    shown: RunTable,
    sides: Sequence[SystemRuns],
    contrasts: Sequence[Contrast],
    where: Sequence[str],
    *,
    paired: bool,
) -> Answer:
    """Work out the answer for these systems.

    `loaded` has all their runs that match `where`. `shown` has those that the figures are of, which `sides` splits by
    system. `contrasts` are the tested differences between them.
    """
    sides = [side for side in sides if len(side.runs)]
    names = [side.system for side in sides]
    everyone = tuple(where) if len(names) == len(system_names(study)) else narrowed(where, f"system={'|'.join(names)}")
    has_outcomes = not np.isnan(shown.figures["resolved"]).all()
    facts = {side.system: sample_process_facts(study, side.runs.run_ids.tolist(), MOST_READ) for side in sides}
    if has_outcomes or paired:
        ranked = [rank_changes(study, it.runs, it.system, facts[it.system], _own(where, it)) for it in sides]
    else:
        # Everyday sessions are one person's or team's work, whichever model did each.
        pooled = {run_id: process for sample in facts.values() for run_id, process in sample.items()}
        ranked = [rank_changes(study, shown, None, pooled, everyone)]
    suspects = suspect_tasks(study, loaded, names)
    settings = compare_settings(study, loaded, *sides) if paired and len(sides) == 2 else None
    first = _resolve(sides, contrasts, where, paired) if has_outcomes else _work(shown, everyone)
    needed: list[Point | None] = [first, _cost(sides, contrasts, where) if has_outcomes or len(sides) > 1 else None]
    needed += [integrity_point(study, shown, sides, everyone), _doubts(shown, sides, suspects, everyone)]
    optional = [_differences(contrasts, len(sides)), _settings_point(settings)]
    return Answer(
        opening=_fit(list(filter(None, needed)), list(filter(None, optional)), ranked),
        changes=tuple(change for changes in ranked for change in changes),
        recurring_errors=tuple(
            error for it in sides for error in shared_errors(it.system, facts[it.system], len(it.runs))
        ),
        suspect_tasks=suspects,
        settings=settings,
    )


def _fit(needed: list[Point], optional: list[Point], ranked: Sequence[Sequence[Change]]) -> tuple[Point, ...]:
    """Fill the opening: the needed points, each system's first change, the optional points, then further changes."""
    changes = [
        ChangePoint(rank=rank, change=change)
        for own in ranked
        for rank, change in enumerate(own[:_CHANGES_A_SYSTEM], 1)
    ]
    by_claim = sorted(changes, key=lambda point: (point.rank > 1, -point.change.weight / point.change.of_runs))
    room = _MOST_POINTS - len(needed)
    firsts = sum(point.rank == 1 for point in changes)
    optional = optional[: max(1, room - firsts)]
    kept = by_claim[: room - len(optional)]
    return *needed, *optional, *(point for point in changes if point in kept)


def _own(where: Sequence[str], side: SystemRuns) -> tuple[str, ...]:
    return narrowed(where, f"system={side.system}")


def _resolve(
    sides: Sequence[SystemRuns], contrasts: Sequence[Contrast], where: Sequence[str], paired: bool
) -> ResolvePoint:
    rates = {side.system: estimate(side.runs, RESOLVED, _own(where, side)) for side in sides}
    tested = [each for each in contrasts if each.difference.metric == RESOLVED.name]
    shown = [each for each in tested if each.difference.supported or len(sides) == 2]
    return ResolvePoint(
        rates={system: rate for system, rate in rates.items() if rate.runs},
        paired=paired,
        contrasts=tuple(sorted(shown, key=lambda each: each.difference.p_value)),
        caveat=selection_caveat(where),
    )


def _work(runs: RunTable, where: tuple[str, ...]) -> WorkPoint:
    costs, requests = runs.figures["cost"], _total(runs.figures["user_turns"])
    costliest = None if np.isnan(costs).all() else int(np.nanargmax(costs))
    return WorkPoint(
        runs=Count(runs=len(runs), where=where),
        requests=None if requests is None else int(requests),
        active_seconds=_total(runs.figures["active_seconds"]),
        cost=_total(costs),
        runs_with_cost=int((~np.isnan(costs)).sum()),
        cost_is_estimated=bool(estimated_costs(runs).any()),
        costliest=None if costliest is None else runs.run_ids[costliest],
        highest_cost=None if costliest is None else costs[costliest],
    )


def _total(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nansum(values))


def _cost(sides: Sequence[SystemRuns], contrasts: Sequence[Contrast], where: Sequence[str]) -> CostPoint | None:
    metric = COST_PER_RESOLVED
    costs = {side.system: cost_per_resolved(side.runs, _own(where, side)) for side in sides}
    if all(cost.value is None for cost in costs.values()):
        metric = FIGURE_METRICS["cost"]
        costs = {side.system: estimate(side.runs, metric, _own(where, side)) for side in sides}
    if all(cost.value is None for cost in costs.values()):
        return None
    tested = (each for each in contrasts if each.difference.metric == metric.name and len(sides) == 2)
    return CostPoint(metric=metric.name, costs=costs, contrast=next(tested, None))


def _doubts(
    runs: RunTable, sides: Sequence[SystemRuns], suspects: Sequence[SuspectTask], where: Sequence[str]
) -> DoubtsPoint | None:
    is_unknown, shown = np.isnan(runs.figures["resolved"]), set(runs.task_ids)
    unknown = 0 if is_unknown.all() else int(is_unknown.sum())
    suspected = sum(task.task_id in shown for task in suspects)
    undetermined = tuple(rubric for rubric in runs.judge.rubrics if UNDETERMINED in runs.levels[rubric])
    flipping = int(np.any([is_mixed(side.runs.by_task(RESOLVED)) for side in sides], axis=0).sum())
    hindered = runs.figures["wasted_steps"] > 0
    if not (unknown or suspected or flipping or undetermined or hindered.any()):
        return None
    outcomes = Count(runs=unknown, where=narrowed(where, "resolved=unknown"))
    met = Counter({kind: int(np.nansum(runs.figures[FINDING_PREFIX + kind][hindered])) for kind in OBSTACLES})
    return DoubtsPoint(
        unknown_outcomes=outcomes,
        suspect_tasks=suspected,
        unshared_suspect_tasks=len(suspects) - suspected,
        flipping_tasks=flipping,
        undetermined=undetermined,
        hindered=Count(runs=int(hindered.sum()), where=narrowed(where, "wasted_steps>0")),
        obstacles=tuple(kind for kind, count in met.most_common() if count),
    )


def _differences(contrasts: Sequence[Contrast], systems: int) -> DifferencesPoint | None:
    """Take the pair of systems with the most telling difference that the earlier lines have not given.

    Among many systems some pair always differs in something, so only a serious difference is worth a line.
    """
    fields = [(each, each.difference.definition) for each in contrasts]
    main = main_contrasts([each for each, it in fields if not (it.field in _ALREADY_GIVEN or it.requires)])
    main = [each for each in main if systems == 2 or is_serious(each.difference)]
    of_pair = [each for each in main if (each.a, each.b) == (main[0].a, main[0].b)]
    return DifferencesPoint(contrasts=tuple(of_pair[:_MOST_DIFFERENCES])) if main else None


def _settings_point(settings: Settings | None) -> SettingsPoint | None:
    return SettingsPoint(settings=settings) if settings and any(value for _, value in settings) else None
