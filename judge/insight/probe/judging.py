"""Putting trials to a judge: the rules, a live model, or a model through a batch file."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from judge.insight.probe.trials import Result, Trial
from judge.judging.batch.files import Exported, Imported, export_requests, import_answers
from judge.judging.model.money import Spend
from judge.judging.model_judge import ModelJudge
from judge.judging.questions import Question, build_questions
from judge.judging.rubrics import why_not_applicable
from judge.judging.rules import rate_by_rules
from judge.judging.survey import Ask
from judge.records import Case, NotApplicable, Rubric, Unscored, Verdict


def judge_by_rules(trials: Iterable[Trial]) -> list[Result]:
    results = []
    for trial in trials:
        before = rate_by_rules(trial.original, trial.rubric)
        after = rate_by_rules(trial.edited, trial.rubric) if trial.goes_on_from(before) else None
        results.append(Result(trial, before, after))
    return results


async def judge_by_model(judge: ModelJudge, trials: Sequence[Trial], *, cached_only: bool = False) -> list[Result]:
    # Each original is asked about once, so that all its trials start from one verdict, even a failed one.
    originals = {(id(trial.original), trial.rubric): trial.original for trial in trials}
    verdicts = await asyncio.gather(
        *(_rate(judge, case, rubric, cached_only) for (_, rubric), case in originals.items())
    )
    befores = dict(zip(originals, verdicts, strict=True))

    async def finish(trial: Trial) -> Result:
        before = befores[id(trial.original), trial.rubric]
        after = await _rate(judge, trial.edited, trial.rubric, cached_only) if trial.goes_on_from(before) else None
        return Result(trial, before, after)

    return await asyncio.gather(*map(finish, trials))


async def _rate(judge: ModelJudge, case: Case, rubric: Rubric, cached_only: bool) -> Verdict:
    if reason := why_not_applicable(case, rubric):
        return NotApplicable(judge=judge.identity.name, rubric_version=rubric.version, reason=reason)
    questions = _questions(judge, case, rubric)
    if cached_only and not all(map(judge.answers.lookup, judge.requests(case, rubric, questions))):
        return Unscored(judge=judge.identity.name, rubric_version=rubric.version, error="no accepted answer")
    return await judge.rate(case, rubric, questions)


def _questions(judge: ModelJudge, case: Case, rubric: Rubric) -> tuple[Question, ...]:
    return build_questions(case, rubric, judge.max_chars)


async def estimate(judge: ModelJudge, trials: Sequence[Trial]) -> Spend:
    """The most that the trials could ask."""
    asks = await _still_needed(judge, trials)
    return sum((judge.estimate(case, rubric, _questions(judge, case, rubric)) for case, rubric in asks), Spend())


async def export_batch(judge: ModelJudge, trials: Sequence[Trial], out: Path) -> Exported:
    """Write the requests that have no cached answer as Batch input."""
    return export_requests(judge, await _still_needed(judge, trials), out)


def import_batch(judge: ModelJudge, trials: Sequence[Trial], files: Sequence[Path]) -> Imported:
    """Check the answers in these Batch output files, and cache those that pass."""
    asks = _distinct((case, trial.rubric) for trial in trials for case in (trial.original, trial.edited))
    return import_answers(judge, asks, files)


async def _still_needed(judge: ModelJudge, trials: Sequence[Trial]) -> list[Ask]:
    """Every original, and every edited run but those that a cached verdict shows to have no room to move."""
    known = await judge_by_model(judge, trials, cached_only=True)
    open_trials = [result.trial for result in known if result.after or isinstance(result.before, Unscored)]
    originals = [(trial.original, trial.rubric) for trial in trials]
    return _distinct([*originals, *((trial.edited, trial.rubric) for trial in open_trials)])


def _distinct(asks: Iterable[Ask]) -> list[Ask]:
    once = {(id(case), rubric): (case, rubric) for case, rubric in asks}
    return [ask for ask in once.values() if not why_not_applicable(*ask)]
