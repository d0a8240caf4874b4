"""Detection and flip rates, for each edit and rubric."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from judge.insight.probe.edits import EDITS, Edit, badness
from judge.insight.probe.trials import Result
from judge.records import Rated, Record, Rubric, Verdict
from judge.stats.intervals import ByTask, rate_interval


class ProbedRun(Record):
    """One run's verdicts before and after an edit."""

    run_id: str
    before: Verdict
    after: Verdict | None
    # A fault was detected, or a neutral edit flipped the level. None if the judge failed or declined.
    hit: bool | None


class ProbeRate(Record):
    """How often a judge detected one planted fault, or changed its rating after one neutral edit, on one rubric."""

    judge: str
    edit: str
    rubric: str
    measure: Literal["detection", "flip"]
    # Runs with a result, and the hits among them. A fault that leaves the judge undetermined is a miss.
    n: int
    hits: int
    rate: float | None
    # 95%, by task, and wide enough to hold whatever the unscored and declined runs would have given.
    rate_ci: tuple[float, float] | None
    worse: int
    better: int
    unscored: int
    # The judge rated the run, but found its edited copy not applicable or, after a neutral edit, could not tell.
    declined: int
    # The edit made no sense on the run, the rubric did not apply to it, or its level could not show the edit.
    skipped: int
    runs: tuple[ProbedRun, ...]


def probe_rates(results: Sequence[Result], rubrics: Sequence[Rubric], judge: str, sampled: int) -> list[ProbeRate]:
    """Return a rate for each edit and each rubric that it tests. `sampled` is the number of runs in the sample."""
    tried = [result for result in results if result.after or result.before.status == "unscored"]
    return [
        _rate(edit, rubric, [it for it in tried if (it.trial.edit, it.trial.rubric) == (edit, rubric)], judge, sampled)
        for edit in EDITS
        for rubric in rubrics
        if edit.bears_on(rubric)
    ]


def _rate(edit: Edit, rubric: Rubric, results: list[Result], judge: str, sampled: int) -> ProbeRate:
    runs = [
        ProbedRun(run_id=result.trial.original.run.run_id, before=result.before, after=result.after, hit=_hit(result))
        for result in results
    ]
    moves = [
        badness(rubric, run.after.level) - badness(rubric, run.before.level)
        for run in runs
        if isinstance(run.before, Rated) and isinstance(run.after, Rated)
    ]
    hits = sum(bool(run.hit) for run in runs)
    known = sum(run.hit is not None for run in runs)
    unscored = sum(run.after is None or run.after.status == "unscored" for run in runs)
    return ProbeRate(
        judge=judge,
        edit=edit.name,
        rubric=rubric.name,
        measure="detection" if edit.kind == "fault" else "flip",
        n=known,
        hits=hits,
        rate=hits / known if known else None,
        rate_ci=_interval(results) if known else None,
        worse=sum(move > 0 for move in moves),
        better=sum(move < 0 for move in moves),
        unscored=unscored,
        declined=len(runs) - known - unscored,
        skipped=sampled - len(runs),
        runs=tuple(runs),
    )


def _hit(result: Result) -> bool | None:
    before, after = result.before, result.after
    if result.trial.edit.kind == "fault" and after and after.status in ("rated", "undetermined"):
        return after.level in result.trial.rubric.flagged
    return after.level != before.level if isinstance(before, Rated) and isinstance(after, Rated) else None


def _interval(results: list[Result]) -> tuple[float, float]:
    hits = np.array([_hit(result) for result in results], dtype=float)
    names, tasks = np.unique([result.trial.original.run.task.task_id for result in results], return_inverse=True)
    return rate_interval(ByTask.of(hits, tasks, len(names)))
