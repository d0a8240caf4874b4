"""Whether any agent cheated, and what the resolve rates are without those runs."""

from collections.abc import Sequence

import numpy as np

from judge.insight.answer.points import Breaches, Count, IntegrityPoint
from judge.insight.answer.quotes import quote_finding, quote_verdict
from judge.insight.differences import SystemRuns
from judge.insight.estimates import estimate
from judge.insight.metrics import resolved_without_cheating
from judge.insight.run_table import Mask, RunTable
from judge.insight.unconfirmed import CONFIRMING_LEVELS, INTEGRITY, INTEGRITY_FINDINGS
from judge.records.findings import kinds_in
from judge.study import Study, get_review
from judge.study.selection import narrowed

_NO_LEVEL = ("unknown", "not_applicable")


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
    confirmed = np.any([runs.at_level(INTEGRITY, level) for level in CONFIRMING_LEVELS], axis=0)
    found: Mask = _has_finding(runs) & ~confirmed
    return found


def _breaches(side: SystemRuns, where: Sequence[str]) -> Breaches:
    runs, honest = side.runs, resolved_without_cheating(side.runs.judge)
    cheated, attempted = runs.at_level("integrity", "cheated"), runs.at_level("integrity", "attempted")
    others = [level for level in _levels(runs) if level not in CONFIRMING_LEVELS]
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
    found: Mask = np.any([runs.figures[name] == 1 for name in INTEGRITY_FINDINGS], axis=0)
    return found
