"""Break down where and how a judge disagrees with its reference."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from judge.insight.audit.coefficients import kappa_of
from judge.insight.audit.results import Agreement, Cut, Disagreement, Kappa, Lean, LevelScore
from judge.insight.audit.scales import Groups, Scale
from judge.stats.agreement import cohen_kappa, tally
from judge.stats.distributions import ALPHA, Ints
from judge.stats.paired import paired_p_value
from judge.wording import counted, p_text

_DISAGREEMENTS = 200
# By a scale's good end: what to call a judge whose levels are earlier than the reference's, and later.
_LEANS: dict[str | None, tuple[tuple[Literal["harsh", "lenient", "high", "low"], str], ...]] = {
    "first": (("lenient", "kinder"), ("harsh", "harsher")),
    "last": (("harsh", "harsher"), ("lenient", "kinder")),
    None: (("low", "lower"), ("high", "higher")),
}


class Subject(NamedTuple):
    """The task, system and outcome of a rated run, as far as they are known."""

    task: str
    system: str | None
    outcome: str | None


class Pair(NamedTuple):
    """One run with the reference's label and the judge's level."""

    run_id: str
    subject: Subject
    label: str
    level: str


def confusion_runs(pairs: Sequence[Pair], groups: Groups) -> tuple[tuple[tuple[str, ...], ...], ...]:
    """Return the run ids in each cell of the confusion matrix, with a row for each of the reference's levels."""
    cells, numbers = defaultdict(list), range(len(groups.members))
    for pair in pairs:
        cells[groups.number(pair.label), groups.number(pair.level)].append(pair.run_id)
    return tuple(tuple(tuple(cells[row, column]) for column in numbers) for row in numbers)


def by_level(agreement: Agreement) -> tuple[LevelScore, ...]:
    """Return the judge's precision and recall for each level."""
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


def lean(ratings: Ints, tasks: Ints, scale: Scale) -> Lean:
    """Test whether the judge tends to rate higher or lower on the scale than the reference."""
    signs = np.sign(ratings[:, 1] - ratings[:, 0])
    p_value = paired_p_value(np.bincount(tasks, signs).astype(float))
    lower, higher = int((signs < 0).sum()), int((signs > 0).sum())
    (down, when_lower), (up, when_higher) = _LEANS[scale.good]
    direction = (up if higher > lower else down) if p_value < ALPHA else None
    summary = (
        f"{f'The judge runs {direction}' if direction else 'No lean is shown'}: it is {when_higher} than the reference "
        f"on {counted(higher, 'run')} and {when_lower} on {lower:,} ({p_text(p_value)})."
    )
    return Lean(higher=higher, lower=lower, p_value=p_value, direction=direction, summary=summary)


def is_flagged(label: str, flagged: Sequence[str]) -> bool | None:
    """Return whether a label is flagged, or None if it names both flagged and unflagged levels."""
    sides = {level in flagged for level in label.split("|")}
    return sides.pop() if len(sides) == 1 else None


def cuts(pairs: Sequence[Pair], scale: Scale) -> tuple[Cut, ...]:
    """Score each threshold at which the judge's levels could be flagged, against the runs that the reference flags."""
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


def split(names: Sequence[str | None], ratings: Ints, tasks: Ints, groups: Groups) -> dict[str, Kappa]:
    """Compute the accuracy and kappa separately for each name, such as each system. `names` has one for each row."""
    rows = defaultdict(list)
    for row, name in enumerate(names):
        if name is not None:
            rows[name].append(row)
    return {name: kappa_of(ratings[rows[name]], tasks[rows[name]], groups) for name in sorted(rows)}


def disagreements(pairs: Sequence[Pair], ratings: Ints, groups: Groups) -> tuple[Disagreement, ...]:
    """List the runs on which judge and reference differ, furthest apart first, up to a limit."""
    gaps = np.abs(ratings[:, 1] - ratings[:, 0]).clip(max=None if groups.ordered else 1)
    furthest = (pairs[row] for row in np.argsort(-gaps, kind="stable")[:_DISAGREEMENTS] if gaps[row])
    return tuple(Disagreement(run_id=pair.run_id, label=pair.label, level=pair.level) for pair in furthest)
