"""The offline judge: levels from a run's facts, each with a reason and quotes."""

from collections.abc import Callable
from functools import cache

from judge.judging.rubrics import load_rubrics, why_not_applicable
from judge.judging.rules.failure_mode import rate_failure_mode
from judge.judging.rules.hallucination import rate_hallucination
from judge.judging.rules.patch_excess import rate_patch_excess
from judge.judging.rules.repetition import rate_repetition
from judge.judging.rules.root_cause import rate_root_cause
from judge.judging.rules.ruling import CannotTell, Ruling
from judge.judging.rules.verification import rate_verification
from judge.records import Case, JudgeIdentity, NotApplicable, Rated, Rubric, Verdict

__all__ = ["RULES", "rate_by_rules"]

RULES = JudgeIdentity(name="rules")

_RULES: dict[str, Callable[[Case], Ruling | CannotTell]] = {
    "root_cause": rate_root_cause,
    "hallucination": rate_hallucination,
    "repetition": rate_repetition,
    "verification": rate_verification,
    "patch_excess": rate_patch_excess,
    "failure_mode": rate_failure_mode,
}
# These ask what the agent understood or meant, for which the facts only stand in.
_PROXIES = ("root_cause", "hallucination")
_MOST_QUOTES = 4


def rate_by_rules(case: Case, rubric: Rubric) -> Verdict:
    ruling = _apply(case, rubric)
    if isinstance(ruling, CannotTell):
        return NotApplicable(judge=RULES.name, rubric_version=rubric.version, reason=ruling.reason)
    return Rated(
        judge=RULES.name,
        rubric_version=rubric.version,
        level=ruling.level,
        reason=ruling.reason,
        evidence=tuple(dict.fromkeys(ruling.evidence))[:_MOST_QUOTES],
        proxy=rubric.name in _PROXIES,
    )


def _apply(case: Case, rubric: Rubric) -> Ruling | CannotTell:
    if reason := why_not_applicable(case, rubric):
        return CannotTell(reason)
    if rubric.name not in _RULES or _scale(rubric) != _built_in_scale(rubric.name):
        return CannotTell("the rules rate only the built-in rubrics and their levels; this one needs --model")
    ruling = _RULES[rubric.name](case)
    if isinstance(ruling, Ruling) and not ruling.evidence and ruling.level != rubric.level_names[0]:
        return CannotTell("the run holds no text that could be quoted for a rating")
    return ruling


def _scale(rubric: Rubric) -> tuple[object, ...]:
    return rubric.level_names, rubric.good


@cache
def _built_in_scale(name: str) -> tuple[object, ...]:
    return _scale(load_rubrics([name])[0])
