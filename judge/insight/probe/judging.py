"""Put a probe's trials to a judge, live or through a batch file."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from judge.insight.probe.trials import Result, Trial
from judge.judging.model.batch_files import Exported, Imported, export_requests, import_answers
from judge.judging.model.judge import ModelJudge
from judge.judging.model.survey import CaseAndRubric
from judge.judging.protocol import Judge, Spend, plan_and_rate
from judge.records import Case, Rubric, Unscored, Verdict


async def judge_trials(judge: Judge, trials: Sequence[Trial], *, cached_only: bool = False) -> list[Result]:
    """Rate each trial's original run, and then its edited copy if the first level could show the edit's effect."""
    rate = partial(_rate_from_cache if cached_only else plan_and_rate, judge)
    # Each original is asked about once, so that all its trials start from one verdict, even a failed one.
    originals = {(id(trial.original), trial.rubric): trial.original for trial in trials}
    verdicts = await asyncio.gather(*(rate(case, rubric) for (_, rubric), case in originals.items()))
    befores = dict(zip(originals, verdicts, strict=True))

    async def finish(trial: Trial) -> Result:
        before = befores[id(trial.original), trial.rubric]
        after = await rate(trial.edited, trial.rubric) if trial.needs_second_rating(before) else None
        return Result(trial, before, after)

    return await asyncio.gather(*map(finish, trials))


async def estimate(judge: Judge, trials: Sequence[Trial]) -> Spend:
    """Return the most that rating the trials could cost."""
    total = Spend()
    for case, rubric in await _still_needed(judge, trials):
        if isinstance(planned := judge.planner.plan(case, rubric), tuple):
            total += judge.estimate(case, rubric, planned)
    return total


async def export_batch(judge: ModelJudge, trials: Sequence[Trial], out: Path) -> Exported:
    """Write the requests that have no cached answer as Batch input."""
    return export_requests(judge, await _still_needed(judge, trials), out)


def import_batch(judge: ModelJudge, trials: Sequence[Trial], files: Sequence[Path]) -> Imported:
    """Check the answers in these Batch output files, and cache those that pass."""
    asks = _distinct((case, trial.rubric) for trial in trials for case in (trial.original, trial.edited))
    return import_answers(judge, asks, files)


async def _rate_from_cache(judge: Judge, case: Case, rubric: Rubric) -> Verdict:
    planned = judge.planner.plan(case, rubric)
    if not isinstance(planned, tuple):
        return planned
    if not judge.is_cached(case, rubric, planned):
        return Unscored(judge=judge.identity.name, rubric_version=rubric.version, error="no accepted answer")
    return await judge.rate(case, rubric, planned)


async def _still_needed(judge: Judge, trials: Sequence[Trial]) -> list[CaseAndRubric]:
    """List every original run, and every edited run except those that a cached verdict makes pointless to rate."""
    known = await judge_trials(judge, trials, cached_only=True)
    open_trials = [result.trial for result in known if result.after or isinstance(result.before, Unscored)]
    originals = [(trial.original, trial.rubric) for trial in trials]
    return _distinct([*originals, *((trial.edited, trial.rubric) for trial in open_trials)])


def _distinct(asks: Iterable[CaseAndRubric]) -> list[CaseAndRubric]:
    return list({(id(case), rubric): (case, rubric) for case, rubric in asks}.values())
