"""Putting trials to a judge: the rules, a live model, or a model through a batch file."""

import asyncio
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from judge.errors import JudgeError
from judge.insight.probe.trials import Result, Trial
from judge.judging.batch.files import Imported, export_requests, import_answers
from judge.judging.model.money import Spend
from judge.judging.model_judge import ModelJudge
from judge.judging.questions import Question, build_questions
from judge.judging.rubrics import why_not_applicable
from judge.judging.rules import rate_by_rules
from judge.records import Case, NotApplicable, Rubric, Unscored, Verdict

_Asks = dict[Rubric, list[Case]]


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
    costs = (judge.estimate(case, rubric, _questions(judge, case, rubric)) for rubric in asks for case in asks[rubric])
    return sum(costs, Spend())


async def export_batch(judge: ModelJudge, trials: Sequence[Trial], out: Path) -> int:
    """Write the requests that have no cached answer as one Batch input file, and return their number."""
    if judge.settings.max_cost is not None:
        raise JudgeError("--max-cost cannot cap an exported probe: see its price with --dry-run, and lower --limit")
    lines: list[bytes] = []
    with tempfile.TemporaryDirectory() as folder:
        for rubric, cases in (await _still_needed(judge, trials)).items():
            for file in export_requests(judge, cases, [rubric], Path(folder, "requests.jsonl")).files:
                lines += file.read_bytes().splitlines(keepends=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(b"".join(lines))
    return len(lines)


def import_batch(judge: ModelJudge, trials: Sequence[Trial], files: Sequence[Path]) -> Imported:
    """Check the answers in these Batch output files, and cache those that pass."""
    asks = _by_rubric((trial.rubric, case) for trial in trials for case in (trial.original, trial.edited))
    reports = [import_answers(judge, cases, [rubric], files) for rubric, cases in asks.items()]
    return Imported(
        stored=sum(report.stored for report in reports),
        unmatched=set.intersection(*(report.unmatched for report in reports)),
        problems=[problem for report in reports for problem in report.problems],
    )


async def _still_needed(judge: ModelJudge, trials: Sequence[Trial]) -> _Asks:
    """Every original, and every edited run but those that a cached verdict shows to have no room to move."""
    known = await judge_by_model(judge, trials, cached_only=True)
    open_trials = [result.trial for result in known if result.after or isinstance(result.before, Unscored)]
    originals = [(trial.rubric, trial.original) for trial in trials]
    return _by_rubric([*originals, *((trial.rubric, trial.edited) for trial in open_trials)])


def _by_rubric(asks: Iterable[tuple[Rubric, Case]]) -> _Asks:
    grouped: dict[Rubric, dict[int, Case]] = {}
    for rubric, case in asks:
        if not why_not_applicable(case, rubric):
            grouped.setdefault(rubric, {})[id(case)] = case
    return {rubric: list(cases.values()) for rubric, cases in grouped.items()}
