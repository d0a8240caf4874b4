"""The work that needs no model, done in worker processes: read, measure, apply the rules or write the questions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from judge.judging.questions import Question, QuestionTooLarge, build_questions
from judge.judging.rubrics import why_not_applicable
from judge.judging.rules import rate_by_rules
from judge.measure import measure
from judge.readers import Source, load
from judge.records import Case, NotApplicable, Rubric, Run, Unreadable, Unscored, Verdict
from judge.study import PackedRun, pack

T = TypeVar("T")

_COMMIT_HASH = re.compile(r"[0-9a-fA-F]{7,64}")


@dataclass(frozen=True)
class Plan:
    """What to do with each run."""

    rubrics: tuple[Rubric, ...]
    repos: Path | None = None
    # The name of the judge model, or None for the rules.
    model: str | None = None
    max_chars: int | None = None


@dataclass(frozen=True)
class Prepared:
    packed: PackedRun
    # The verdicts that needed no model, and the questions for the rest, by rubric.
    verdicts: dict[str, Verdict]
    questions: dict[str, tuple[Question, ...]] = field(default_factory=dict)
    # Sent back only with questions, whose answers are checked against it.
    case: Case | None = None
    # False where the same files may give other facts later: a clone can gain a commit, and its HEAD can move.
    settled: bool = True


def prepare_source(source: Source, plan: Plan) -> list[Prepared | Unreadable]:
    return _each_run(source, lambda run: _prepare(run, plan))


def prepare_run(run: Run, plan: Plan) -> Prepared | Unreadable:
    return _guarded(run, lambda run: _prepare(run, plan))


def measure_source(source: Source, repos: Path | None) -> list[Case | Unreadable]:
    return _each_run(source, lambda run: measure(run, repos))


def _each_run(source: Source, work: Callable[[Run], T]) -> list[T | Unreadable]:
    return [run if isinstance(run, Unreadable) else _guarded(run, work) for run in load(source)]


def _guarded(run: Run, work: Callable[[Run], T]) -> T | Unreadable:
    try:
        return work(run)
    except Exception as error:  # A fault of ours on one odd run must not cost the batch.
        return Unreadable(place=run.origin, cause=f"{run.run_id} could not be measured: {error!r:.300}")


def _prepare(run: Run, plan: Plan) -> Prepared:
    case = measure(run, plan.repos)
    verdicts: dict[str, Verdict] = {}
    questions: dict[str, tuple[Question, ...]] = {}
    for rubric in plan.rubrics:
        if plan.model is None:
            verdicts[rubric.name] = rate_by_rules(case, rubric)
        elif reason := why_not_applicable(case, rubric):
            verdicts[rubric.name] = NotApplicable(judge=plan.model, rubric_version=rubric.version, reason=reason)
        else:
            try:
                questions[rubric.name] = build_questions(case, rubric, plan.max_chars)
            except QuestionTooLarge as error:
                verdicts[rubric.name] = Unscored(judge=plan.model, rubric_version=rubric.version, error=str(error))
    is_pinned = bool(_COMMIT_HASH.fullmatch(run.task.base_commit or ""))
    settled = plan.repos is None or (is_pinned and case.facts.patch.source == "repo")
    return Prepared(pack(case), verdicts, questions, case if questions else None, settled)
