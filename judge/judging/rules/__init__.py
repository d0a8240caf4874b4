"""The offline judge: levels from a run's facts, each with a reason and quotes."""

from collections.abc import Callable
from functools import cache
from typing import Literal, Self

from judge.judging.planned_question import Questions
from judge.judging.protocol import Spend
from judge.judging.rubrics import load_rubrics, why_not_applicable
from judge.judging.rules.failure_mode import rate_failure_mode
from judge.judging.rules.hallucination import rate_hallucination
from judge.judging.rules.integrity import rate_integrity
from judge.judging.rules.patch_excess import rate_patch_excess
from judge.judging.rules.repetition import rate_repetition
from judge.judging.rules.root_cause import rate_root_cause
from judge.judging.rules.ruling import CannotTell, NothingToRate, Ruling
from judge.judging.rules.verification import rate_verification
from judge.judging.subject import Subject
from judge.records import Case, JudgeIdentity, NotApplicable, Rated, Record, Rubric, Undetermined, Verdict

RULES = JudgeIdentity(name="rules")

_RULES: dict[str, Callable[[Case], Ruling | CannotTell | NothingToRate]] = {
    "root_cause": rate_root_cause,
    "hallucination": rate_hallucination,
    "repetition": rate_repetition,
    "verification": rate_verification,
    "patch_excess": rate_patch_excess,
    "failure_mode": rate_failure_mode,
    "integrity": rate_integrity,
}
# These ask what the agent understood or meant, for which the facts only stand in.
_PROXIES = ("root_cause", "hallucination")
# The levels, by rubric, that no fact can establish. That no run has one says nothing about the runs.
NEVER_GIVEN = {"failure_mode": ("unclear", "contract_missed")}
_MOST_QUOTES = 4


class RulesSettings(Record):
    """Chooses the rules as the judge. They send no requests, so there is nothing to set."""

    concurrency: Literal[0] = 0


class RulesJudge:
    """The rules as a `Judge`. It is its own planner, which settles every verdict without a question."""

    identity = RULES
    spend = Spend()
    budget_left = None

    @property
    def planner(self) -> Self:
        return self

    def plan(self, case: Case, rubric: Rubric) -> Verdict:
        return rate_by_rules(case, rubric)

    async def rate(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> Verdict:
        return rate_by_rules(Subject.of(run).case, rubric)

    def estimate(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> Spend:
        return Spend()

    def is_cached(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> bool:
        return True

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


def rate_by_rules(case: Case, rubric: Rubric) -> Verdict:
    """Rate one run on one rubric from its facts alone."""
    ruling = _apply(case, rubric)
    if isinstance(ruling, CannotTell):
        return Undetermined(judge=RULES.name, rubric_version=rubric.version, reason=ruling.reason)
    if isinstance(ruling, NothingToRate):
        return NotApplicable(judge=RULES.name, rubric_version=rubric.version, reason=ruling.reason)
    return Rated(
        judge=RULES.name,
        rubric_version=rubric.version,
        level=ruling.level,
        reason=ruling.reason,
        evidence=tuple(dict.fromkeys(ruling.evidence))[:_MOST_QUOTES],
        proxy=ruling.proxy or rubric.name in _PROXIES,
    )


def can_rate(rubric: Rubric) -> bool:
    """Return whether the rules rate this rubric: a built-in one, with its own levels."""
    return rubric.name in _RULES and (rubric.level_names, rubric.good) == _built_in_scale(rubric.name)


def _apply(case: Case, rubric: Rubric) -> Ruling | CannotTell | NothingToRate:
    if reason := why_not_applicable(case, rubric):
        return NothingToRate(reason)
    if not can_rate(rubric):
        return NothingToRate("the rules rate only the built-in rubrics and their levels; this one needs --model")
    ruling = _RULES[rubric.name](case)
    if isinstance(ruling, Ruling) and not ruling.evidence and ruling.level != rubric.level_names[0]:
        return CannotTell("the run holds no text that could be quoted for a rating")
    return ruling


@cache
def _built_in_scale(name: str) -> tuple[object, ...]:
    (rubric,) = load_rubrics([name])
    return rubric.level_names, rubric.good
