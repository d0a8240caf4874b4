"""One judge against a reference, on one rubric."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from judge.insight.audit.coefficients import agreement_of, kappa_of
from judge.insight.audit.results import PEOPLE, Agreement, Cut, Disagreement, JudgeAudit, Kappa, Lean, LevelScore
from judge.insight.audit.scales import Groups, Scale
from judge.records import digest
from judge.stats.agreement import MISSING, cohen_kappa, tally
from judge.stats.distributions import ALPHA, Ints
from judge.stats.paired import paired_p_value
from judge.study import Rating

_DISAGREEMENTS = 200
# For each run, each rater's label.
Given = Mapping[str, Mapping[str, str]]


class Subject(NamedTuple):
    """What is known of a rated run."""

    task: str
    system: str | None
    outcome: str | None


@dataclass(frozen=True)
class Answers:
    """One judge's ratings on one rubric, by run."""

    judge: str
    scale: Scale
    ratings: Mapping[str, Rating]


class _Pair(NamedTuple):
    run_id: str
    subject: Subject
    label: str
    level: str


def agreed_label(run_id: str, labels: Mapping[str, str], groups: Groups) -> tuple[str, bool]:
    """The majority's label, and whether it took a lot to choose it. To drop ties would leave only the easy runs."""
    if len(labels) == 1:
        return next(iter(labels.values())), False
    votes = Counter(groups.number(label) for label in labels.values())
    leading = {group for group, count in votes.items() if count == max(votes.values())}
    rater = min((r for r in labels if groups.number(labels[r]) in leading), key=lambda name: digest([run_id, name]))
    return labels[rater], len(leading) > 1


def among_raters(given: Given, scale: Scale, subject: Callable[[str], Subject]) -> Agreement | None:
    """How well the raters agree on the runs that several of them rated."""
    shared = {run_id: labels for run_id, labels in sorted(given.items()) if len(labels) > 1}
    if not shared:
        return None
    groups = scale.grouped(label for labels in given.values() for label in labels.values())
    raters = sorted({rater for labels in shared.values() for rater in labels})
    ratings = [[groups.number(labels[r]) if r in labels else MISSING for r in raters] for labels in shared.values()]
    return agreement_of(np.array(ratings), _numbered([subject(run_id).task for run_id in shared]), groups)


def people_line(rubric: str, ceiling: Agreement) -> JudgeAudit:
    return JudgeAudit(**dict(ceiling), rubric=rubric, judge=PEOPLE, reference=PEOPLE)


def judge_line(
    rubric: str, reference: str, given: Given, scale: Scale, answers: Answers, subject: Callable[[str], Subject]
) -> JudgeAudit:
    scale = scale.joined(answers.scale)
    levels = {run_id: rating.level for run_id, rating in answers.ratings.items() if rating.level and run_id in given}
    groups = scale.grouped([*levels.values(), *(label for labels in given.values() for label in labels.values())])
    agreed = {run_id: agreed_label(run_id, given[run_id], groups) for run_id in sorted(levels)}
    pairs = [_Pair(run_id, subject(run_id), label, levels[run_id]) for run_id, (label, _) in agreed.items()]
    ratings = np.array([(groups.number(p.label), groups.number(p.level)) for p in pairs], dtype=int).reshape(-1, 2)
    tasks = _numbered([pair.subject.task for pair in pairs])
    agreement = agreement_of(ratings, tasks, groups)
    statuses = Counter(answers.ratings[run].status if run in answers.ratings else "not_asked" for run in given)
    right, unscored = int(np.trace(agreement.confusion)), statuses["unscored"]
    asked = len(pairs) + unscored
    return JudgeAudit(
        **dict(agreement),
        rubric=rubric,
        judge=answers.judge,
        reference=reference,
        unscored=unscored,
        not_asked=statuses["not_asked"],
        not_applicable=statuses["not_applicable"],
        ties=sum(tie for _, tie in agreed.values()),
        accuracy_bounds=(right / asked, (right + unscored) / asked) if unscored else None,
        confusion_runs=_confusion_runs(pairs, groups),
        by_level=_by_level(agreement),
        lean=_lean(ratings, tasks, scale) if groups.ordered and pairs else None,
        cuts=_cuts(pairs, scale),
        by_system=_split([pair.subject.system for pair in pairs], ratings, tasks, groups),
        by_outcome=_split([pair.subject.outcome for pair in pairs], ratings, tasks, groups),
        disagreements=_disagreements(pairs, ratings, groups),
    )


def _numbered(names: Sequence[str]) -> Ints:
    return np.unique(np.array(names, dtype=object), return_inverse=True)[1]


def _confusion_runs(pairs: Sequence[_Pair], groups: Groups) -> tuple[tuple[tuple[str, ...], ...], ...]:
    cells, numbers = defaultdict(list), range(len(groups.members))
    for pair in pairs:
        cells[groups.number(pair.label), groups.number(pair.level)].append(pair.run_id)
    return tuple(tuple(tuple(cells[row, column]) for column in numbers) for row in numbers)


def _by_level(agreement: Agreement) -> tuple[LevelScore, ...]:
    table = np.array(agreement.confusion)
    return tuple(
        LevelScore(
            level=level,
            labelled=labelled,
            judged=judged,
            precision=right / judged if judged else None,
            recall=right / labelled if labelled else None,
        )
        for level, right, labelled, judged in zip(
            agreement.levels, table.diagonal(), table.sum(axis=1), table.sum(axis=0), strict=True
        )
    )


def _lean(ratings: Ints, tasks: Ints, scale: Scale) -> Lean:
    signs = np.sign(ratings[:, 1] - ratings[:, 0])
    p_value = paired_p_value(np.bincount(tasks, signs).astype(float))
    words: dict[str | None, tuple[Literal["harsh", "lenient", "high", "low"], ...]] = {
        "first": ("lenient", "harsh"),
        "last": ("harsh", "lenient"),
        None: ("low", "high"),
    }
    direction = words[scale.good][int(signs.sum() > 0)] if p_value < ALPHA else None
    return Lean(higher=int((signs > 0).sum()), lower=int((signs < 0).sum()), p_value=p_value, direction=direction)


def is_flagged(label: str, flagged: Sequence[str]) -> bool | None:
    """None where a coarse label lies on both sides of the cut."""
    sides = {level in flagged for level in label.split("|")}
    return sides.pop() if len(sides) == 1 else None


def _cuts(pairs: Sequence[_Pair], scale: Scale) -> tuple[Cut, ...]:
    """Each place at which the judge's scale could be cut, against the reference cut where the rubric says."""
    sided = [(is_flagged(pair.label, scale.flagged), pair.level) for pair in pairs]
    if scale.good is None or not sided or any(side is None or "|" in level for side, level in sided):
        return ()
    kappas = {}
    for place in range(1, len(scale.levels)):
        flagged = scale.levels[place:] if scale.good == "first" else scale.levels[:place]
        kappa = float(cohen_kappa(tally(np.array([(side, level in flagged) for side, level in sided], dtype=int), 2)))
        kappas[flagged] = None if np.isnan(kappa) else kappa
    best = max(kappas, key=lambda flagged: (kappas[flagged] or 0, flagged == scale.flagged))
    return tuple(
        Cut(flagged=flagged, kappa=kappa, current=flagged == scale.flagged, best=flagged == best and (kappa or 0) > 0)
        for flagged, kappa in kappas.items()
    )


def _split(names: Sequence[str | None], ratings: Ints, tasks: Ints, groups: Groups) -> dict[str, Kappa]:
    rows = defaultdict(list)
    for row, name in enumerate(names):
        if name is not None:
            rows[name].append(row)
    return {name: kappa_of(ratings[rows[name]], tasks[rows[name]], groups) for name in sorted(rows)}


def _disagreements(pairs: Sequence[_Pair], ratings: Ints, groups: Groups) -> tuple[Disagreement, ...]:
    gaps = np.abs(ratings[:, 1] - ratings[:, 0]).clip(max=None if groups.ordered else 1)
    furthest = (pairs[row] for row in np.argsort(-gaps, kind="stable")[:_DISAGREEMENTS] if gaps[row])
    return tuple(Disagreement(run_id=pair.run_id, label=pair.label, level=pair.level) for pair in furthest)
