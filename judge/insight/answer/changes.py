"""What to change first: the faults of a system, ranked by the failed runs and wasted steps that they touch."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np
from pydantic import Field

from judge.insight.answer.quotes import Example, quote_ending, quote_finding, quote_verdict
from judge.insight.estimates import where_clauses
from judge.insight.metrics import FIGURE_METRICS, Metric, flagged_metric, level_metric
from judge.insight.run_table import Mask, RunTable
from judge.records import EndedBy, ProcessFacts, Record, Review
from judge.records.figures import FINDING_PREFIX, OBSTACLES
from judge.records.findings import wasted_steps_of
from judge.stats.distributions import Floats
from judge.study import Selection, Study, get_case, get_review, select_ids
from judge.study.samples import sample_process_facts
from judge.study.selection import narrowed

_MOST_CHANGES, _MOST_NAMES = 5, 4
# What only findings and errors hold is read from at most this many runs of each system.
MOST_READ = 500
# A fault that only a proxy shows is less sure, so its runs count for this much in the ranking.
_PROXY_WEIGHT = 0.5


class Obstacle(Record):
    """One thing that was wrong with the environment, such as a missing program."""

    kind: str
    name: str | None


class Change(Record):
    """A fault worth removing, with the runs that it touches. That a run is touched does not mean that it would pass."""

    # None where the runs of all the systems are taken together.
    system: str | None
    # The metric that counts the fault, and its rubric's own advice if it has any.
    metric: str
    advice: str | None
    # The fault is known only from a rating that is a proxy.
    proxy: bool
    runs: int
    of_runs: int
    # The runs that have the fault too, but are not counted, since a ban or their environment accounts for it.
    excused: int
    # Among the runs that are known to have failed.
    failed: int
    of_failed: int
    wasted_steps: int | None
    # What the ranking goes by: the touched runs that did not resolve, plus the wasted steps in runs of mean length.
    weight: float
    # For trouble with the environment: what cost most.
    obstacles: tuple[Obstacle, ...]
    # For runs that were cut off: how many ended in each way, the commonest first.
    endings: dict[EndedBy, int] = Field(default_factory=dict)
    example: Example
    # The `--where` clauses that list its runs.
    where: tuple[str, ...]


class _Fault(NamedTuple):
    """Something that a change could remove."""

    metric: Metric
    # Faults of one theme call for the same change, so only the weightiest is given.
    theme: str
    advice: str | None = None
    # The figure that counts the steps which it wastes.
    wastes: str | None = None
    # Runs in these circumstances do not count, since the agent could hardly have done otherwise.
    excused_by: tuple[str, ...] = ()


_COULD_NOT_RUN = ("execution_banned", "environment_trouble")
_FIGURE_FAULTS = (
    _Fault(FIGURE_METRICS["environment_trouble"], "environment", wastes="wasted_steps"),
    _Fault(FIGURE_METRICS["execution_banned"], "ban"),
    _Fault(FIGURE_METRICS["finding.foreign_change"], "unclean tree"),
    _Fault(FIGURE_METRICS["cut_off"], "stopped_early", excused_by=("environment_trouble",)),
    _Fault(FIGURE_METRICS["unchecked_edit"], "verification", excused_by=_COULD_NOT_RUN),
    _Fault(FIGURE_METRICS["finding.false_success_claim"], "hallucination"),
    _Fault(FIGURE_METRICS["finding.unchecked_success_claim"], "hallucination"),
)
# The rubric whose verdict holds the quote for a figure.
_QUOTED_RUBRICS = {"unchecked_edit": "verification"}


def rank_changes(
    study: Study, runs: RunTable, system: str | None, facts: Mapping[str, ProcessFacts], where: Sequence[str]
) -> list[Change]:
    """Return the changes that touch most of these runs' failures and wasted steps, the weightiest first.

    `facts` holds the runs or a sample of them, and `where` is the filter that selected them.
    """
    weighed = []
    for fault in _faults(runs):
        touched = _has_fault(runs, fault)
        for circumstance in fault.excused_by:
            touched &= runs.figures[circumstance] != 1
        if touched.any():
            wasted = _wasted_steps(study, runs.take(touched), fault)
            weighed.append((_weight(runs, fault, touched, wasted.sum()), fault, touched, wasted))
    changes: dict[str, Change] = {}
    for weight, fault, touched, wasted in sorted(weighed, key=lambda each: (-each[0], -each[2].sum())):
        if fault.theme not in changes and len(changes) < _MOST_CHANGES:
            obstacles = (
                _obstacles(facts, set(runs.run_ids[touched])) if fault.metric.name == "environment_trouble" else ()
            )
            failed = runs.figures["resolved"] == 0
            clauses = where_clauses(runs, fault.metric, where, counts_any=True)
            excuses = [f"{figure}=false|unknown" for figure in fault.excused_by if 1 in runs.figures[figure]]
            endings = _endings(study, runs.take(touched), clauses) if fault.metric.name == "cut_off" else {}
            changes[fault.theme] = Change(
                system=system,
                metric=fault.metric.name,
                advice=fault.advice,
                proxy=fault.metric.proxy,
                runs=int(touched.sum()),
                of_runs=len(runs),
                excused=int((_has_fault(runs, fault) & ~touched).sum()),
                failed=int((touched & failed).sum()),
                of_failed=int(failed.sum()),
                wasted_steps=int(wasted.sum()) if fault.wastes else None,
                weight=weight,
                obstacles=obstacles,
                endings={ending: len(run_ids) for ending, run_ids in endings.items()},
                example=_example(study, runs.take(touched), wasted, fault, facts, obstacles, endings),
                where=narrowed(clauses, *excuses),
            )
    return list(changes.values())


def _faults(runs: RunTable) -> Iterator[_Fault]:
    """Yield the faults that figures show, then each rubric's problem levels, or its levels that come with advice."""
    yield from _FIGURE_FAULTS
    for rubric in runs.judge.rubrics.values():
        advised = [level for level in rubric.levels if level.advice and level.name != "unclear"]
        for level in advised:
            yield _Fault(level_metric(rubric, level.name, runs.judge.proxies), level.name, level.advice)
        # `failure_mode` says in more detail how the root cause was missed.
        is_covered = rubric.name == "root_cause" and "failure_mode" in runs.judge.rubrics
        if rubric.good and not advised and not is_covered:
            yield _Fault(
                flagged_metric(rubric, runs.judge.proxies),
                rubric.name,
                wastes="repeats" if rubric.name == "repetition" else None,
                excused_by=_COULD_NOT_RUN if rubric.name == "verification" else (),
            )


def _has_fault(runs: RunTable, fault: _Fault) -> Mask:
    values, applies = runs.values(fault.metric)
    found: Mask = applies & (values == 1)
    return found


def _weight(runs: RunTable, fault: _Fault, touched: Mask, wasted: float) -> float:
    # Cheating spoils a run all the more if it resolved.
    spoiled = touched if fault.theme == "integrity" else touched & (runs.figures["resolved"] != 1)
    steps = float(np.nansum(runs.figures["steps"]))
    in_runs = wasted * len(runs) / steps if steps else 0.0
    return (int(spoiled.sum()) + in_runs) * (_PROXY_WEIGHT if fault.metric.proxy else 1)


def _wasted_steps(study: Study, touched: RunTable, fault: _Fault) -> Floats:
    """Return the least number of steps that the fault cost each of these runs."""
    wasted = np.nan_to_num(touched.figures[fault.wastes]) if fault.wastes else np.zeros(len(touched))
    if fault.theme != "repetition":
        return wasted
    # The figure counts only calls that were made again. The steps of a loop are in its finding.
    facts = sample_process_facts(study, touched.run_ids.tolist(), MOST_READ)
    return np.maximum(wasted, [_looping_steps(facts[run_id]) if run_id in facts else 0 for run_id in touched.run_ids])


def _looping_steps(process: ProcessFacts) -> int:
    """Count the steps that went to loops, repeats and edits that were taken back, each step once."""
    return len({step for finding in process.findings for step in wasted_steps_of(finding)})


def _obstacles(facts: Mapping[str, ProcessFacts], touched: Collection[str]) -> tuple[Obstacle, ...]:
    """Name what cost the touched runs most steps, leaving out what is rare beside the first."""
    steps: Counter[tuple[str, str | None]] = Counter()
    for run_id, process in facts.items():
        for finding in process.findings:
            if finding.kind in OBSTACLES and run_id in touched:
                # The names of failing tests and slow commands differ from task to task.
                name = finding.name if finding.kind.startswith("missing_") else None
                steps[finding.kind, name] += finding.wasted_steps or 1
    costliest = steps.most_common(_MOST_NAMES)
    return tuple(Obstacle(kind=kind, name=name) for (kind, name), cost in costliest if 10 * cost >= costliest[0][1])


def _endings(study: Study, cut_off: RunTable, where: Sequence[str]) -> dict[EndedBy, set[str]]:
    """Group these runs, all of which match `where`, by how they ended, the commonest way first."""
    run_ids = set(cut_off.run_ids)
    groups = {
        ending: run_ids.intersection(select_ids(study, cut_off.judge, Selection(narrowed(where, f"ended_by={ending}"))))
        for ending in get_args(EndedBy)
    }
    return {ending: groups[ending] for ending in sorted(groups, key=lambda it: -len(groups[it])) if groups[ending]}


def _example(
    study: Study,
    touched: RunTable,
    wasted: Floats,
    fault: _Fault,
    facts: Mapping[str, ProcessFacts],
    obstacles: Sequence[Obstacle],
    endings: Mapping[EndedBy, Collection[str]],
) -> Example:
    """Quote one of the touched runs: one that met the chief obstacle or ending, did not resolve and wasted most."""
    run_ids = touched.run_ids[np.lexsort((-wasted, touched.figures["resolved"] == 1))]
    if commonest := next(iter(endings.values()), None):
        return quote_ending(get_case(study, next(run_id for run_id in run_ids if run_id in commonest)).run)
    if not obstacles:
        return _quote(get_review(study, run_ids[0], touched.judge), fault.metric)
    kind, name = obstacles[0].kind, obstacles[0].name
    met = {
        run_id
        for run_id, it in facts.items()
        if any(each.kind == kind and name in (None, each.name) for each in it.findings)
    }
    run_id = next((run_id for run_id in run_ids if run_id in met), run_ids[0])
    return quote_finding(get_review(study, run_id, touched.judge), [kind], name)


def _quote(review: Review, metric: Metric) -> Example:
    if metric.name == "execution_banned":
        return Example(run_id=review.run_id, quote=review.process.execution_ban)
    if metric.is_finding:
        return quote_finding(review, [metric.name.removeprefix(FINDING_PREFIX)])
    if metric.name == "environment_trouble":
        return quote_finding(review, OBSTACLES)
    return quote_verdict(review, _QUOTED_RUBRICS.get(metric.name, metric.field))
