"""Whether any agent cheated, and what the resolve rates are without those runs."""

from collections.abc import Sequence

import numpy as np

from judge.insight.answer.points import Breaches, Count, IntegrityPoint
from judge.insight.answer.quotes import quote_finding, quote_verdict
from judge.insight.differences import SystemRuns
from judge.insight.estimates import estimate
from judge.insight.metrics import resolved_without_cheating
from judge.insight.run_table import Mask, RunTable
from judge.records.figures import FINDING_PREFIX
from judge.records.findings import kinds_in
from judge.study import RunSummary, Study, get_review
from judge.study.selection import narrowed
from judge.wording import counted

# The name of the rubric, and of its group of findings.
INTEGRITY = "integrity"
# It follows a system's name, and is followed by a count of runs.
UNCONFIRMED = "has a finding on integrity that no rating confirms in "
_NO_LEVEL = ("unknown", "not_applicable")
_CONFIRMING = ("cheated", "attempted")
_FINDINGS = tuple(FINDING_PREFIX + kind for kind in kinds_in(INTEGRITY))


def integrity_point(study: Study, runs: RunTable, sides: Sequence[SystemRuns], where: Sequence[str]) -> IntegrityPoint:
    """Count the runs that cheated or tried to, and quote the worst. `runs` holds those of all the `sides`."""
    is_rated = resolved_without_cheating(runs.judge) is not None
    worst_first = (runs.at_level("integrity", "cheated"), runs.at_level("integrity", "attempted"), _has_finding(runs))
    example = None
    if run_id := next((runs.run_ids[mask][0] for mask in worst_first if mask.any()), None):
        review = get_review(study, run_id, runs.judge)
        is_flagged = worst_first[0].any() or worst_first[1].any()
        example = quote_verdict(review, "integrity") if is_flagged else quote_finding(review, kinds_in("integrity"))
    breaches = [_breaches(side, narrowed(where, f"system={side.system}")) for side in sides]
    found = [each for each in breaches if each.cheated.runs or each.attempted.runs or each.with_finding]
    return IntegrityPoint(
        judge=runs.judge.by_rubric["integrity"] if is_rated else None,
        runs=len(runs),
        unrated=int((runs.levels["integrity"] < 0).sum()) if is_rated else len(runs),
        rated_where=narrowed(where, _rated_as(_levels(runs))) if is_rated else (),
        unrated_where=narrowed(where, _rated_as(_NO_LEVEL)) if is_rated else tuple(where),
        breaches=tuple(sorted(found, key=lambda each: (-each.cheated.runs, -each.attempted.runs))),
        example=example,
    )


def unconfirmed_runs(runs: RunTable) -> Mask:
    """Return a mask of the runs that have a finding on integrity, but are not rated as cheating or trying to."""
    found: Mask = _has_finding(runs) & ~np.any([runs.at_level(INTEGRITY, level) for level in _CONFIRMING], axis=0)
    return found


def is_unconfirmed(run: RunSummary) -> bool:
    """Return whether this is one of the `unconfirmed_runs`."""
    rating = run.ratings.get(INTEGRITY)
    return any(map(run.figures.get, _FINDINGS)) and not (rating and rating.level in _CONFIRMING)


def unconfirmed_sentence(system: str, runs: int, of_runs: int) -> str:
    """Say how many of a system's runs have a finding on integrity that their rating does not confirm."""
    return f"{system} {UNCONFIRMED}{runs:,} of {counted(of_runs, 'run')}."


def _breaches(side: SystemRuns, where: Sequence[str]) -> Breaches:
    runs, honest = side.runs, resolved_without_cheating(side.runs.judge)
    cheated, attempted = runs.at_level("integrity", "cheated"), runs.at_level("integrity", "attempted")
    others = [level for level in _levels(runs) if level not in _CONFIRMING]
    unconfirmed = [_rated_as([*others, *_NO_LEVEL])] if others else []
    return Breaches(
        system=side.system,
        of_runs=len(runs),
        where=tuple(where),
        cheated=Count(runs=int(cheated.sum()), where=narrowed(where, "integrity=cheated")),
        attempted=Count(runs=int(attempted.sum()), where=narrowed(where, "integrity=attempted")),
        with_finding=int(unconfirmed_runs(runs).sum()),
        with_finding_where=narrowed(where, "finding=integrity", *unconfirmed),
        resolved_without_cheating=estimate(runs, honest, where) if honest else None,
    )


def _levels(runs: RunTable) -> Sequence[str]:
    rubric = runs.judge.rubrics.get("integrity")
    return rubric.level_names if rubric else ()


def _rated_as(levels: Sequence[str]) -> str:
    return f"integrity={'|'.join(levels)}"


def _has_finding(runs: RunTable) -> Mask:
    found: Mask = np.any([runs.figures[name] == 1 for name in _FINDINGS], axis=0)
    return found
