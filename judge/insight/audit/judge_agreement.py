"""Measure agreement on one rubric, between a judge and a reference or among raters."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judge.insight.audit import diagnosis
from judge.insight.audit.coefficients import agreement_of
from judge.insight.audit.diagnosis import Pair, Subject
from judge.insight.audit.results import Agreement, JudgeAudit
from judge.insight.audit.scales import Groups, Scale
from judge.records import digest
from judge.stats.agreement import MISSING
from judge.stats.distributions import Ints
from judge.study import Rating

# For each run, each rater's label.
LabelsByRun = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class JudgeRatings:
    """One judge's ratings on one rubric, by run."""

    judge: str
    scale: Scale
    ratings: Mapping[str, Rating]


def agreed_label(run_id: str, labels: Mapping[str, str], groups: Groups) -> tuple[str, bool]:
    """Return the majority's label, and whether a tie had to be broken to choose it.

    Ties are broken by a hash, because dropping them would leave only the easy runs.
    """
    if len(labels) == 1:
        return next(iter(labels.values())), False
    votes = Counter(groups.number(label) for label in labels.values())
    leading = {group for group, count in votes.items() if count == max(votes.values())}
    rater = min((r for r in labels if groups.number(labels[r]) in leading), key=lambda name: digest([run_id, name]))
    return labels[rater], len(leading) > 1


def among_raters(given: LabelsByRun, scale: Scale, subject: Callable[[str], Subject]) -> Agreement | None:
    """Measure how well raters agree on the runs that several of them rated. Return None if there are none."""
    shared = {run_id: labels for run_id, labels in sorted(given.items()) if len(labels) > 1}
    if not shared:
        return None
    groups = scale.grouped(label for labels in given.values() for label in labels.values())
    raters = sorted({rater for labels in shared.values() for rater in labels})
    ratings = [[groups.number(labels[r]) if r in labels else MISSING for r in raters] for labels in shared.values()]
    return agreement_of(np.array(ratings), _numbered([subject(run_id).task for run_id in shared]), groups)


def judge_line(
    rubric: str,
    reference: str,
    given: LabelsByRun,
    scale: Scale,
    answers: JudgeRatings,
    subject: Callable[[str], Subject],
) -> JudgeAudit:
    """Audit one judge's ratings on one rubric against the reference's labels."""
    scale = scale.joined(answers.scale)
    levels = {run_id: rating.level for run_id, rating in answers.ratings.items() if rating.level and run_id in given}
    groups = scale.grouped([*levels.values(), *(label for labels in given.values() for label in labels.values())])
    agreed = {run_id: agreed_label(run_id, given[run_id], groups) for run_id in sorted(levels)}
    pairs = [Pair(run_id, subject(run_id), label, levels[run_id]) for run_id, (label, _) in agreed.items()]
    ratings = np.array([(groups.number(p.label), groups.number(p.level)) for p in pairs], dtype=int).reshape(-1, 2)
    tasks = _numbered([pair.subject.task for pair in pairs])
    agreement = agreement_of(ratings, tasks, groups)
    statuses = Counter(answers.ratings[run].status if run in answers.ratings else "not_asked" for run in given)
    right, unscored = int(np.trace(agreement.confusion)), statuses["unscored"]
    asked, told_apart = len(pairs) + unscored, len(groups.members) > 1
    return JudgeAudit(
        **dict(agreement),
        rubric=rubric,
        judge=answers.judge,
        reference=reference,
        unscored=unscored,
        not_asked=statuses["not_asked"],
        not_applicable=statuses["not_applicable"],
        ties=sum(tie for _, tie in agreed.values()),
        accuracy_bounds=(right / asked, (right + unscored) / asked) if unscored and told_apart else None,
        confusion_runs=diagnosis.confusion_runs(pairs, groups),
        by_level=diagnosis.by_level(agreement) if told_apart else (),
        lean=diagnosis.lean(ratings, tasks, scale) if groups.ordered and pairs and told_apart else None,
        cuts=diagnosis.cuts(pairs, scale),
        by_system=diagnosis.split([pair.subject.system for pair in pairs], ratings, tasks, groups),
        by_outcome=diagnosis.split([pair.subject.outcome for pair in pairs], ratings, tasks, groups),
        disagreements=diagnosis.disagreements(pairs, ratings, groups),
    )


def _numbered(names: Sequence[str]) -> Ints:
    return np.unique(np.array(names, dtype=object), return_inverse=True)[1]
