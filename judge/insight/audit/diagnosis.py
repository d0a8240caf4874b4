"""Break down where and how a judge disagrees with its reference."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from judge.insight.audit.coefficients import Ratings, kappa_of
from judge.insight.audit.results import Agreement, Disagreement, Kappa, Lean, LevelScore, as_count
from judge.insight.audit.scales import Groups, Scale
from judge.stats.distributions import ALPHA
from judge.stats.paired import paired_p_value
from judge.wording import count_text, counted, p_text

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
    """One run with the reference's label and the judge's level. A run whose raters tie has a pair for each label."""

    run_id: str
    subject: Subject
    label: str
    level: str
    # The part of the run that this pair stands for.
    weight: float


def ratings_of(pairs: Sequence[Pair], groups: Groups) -> Ratings:
    """Return the pairs as a matrix of ratings."""
    rows = [(groups.number(pair.label), groups.number(pair.level)) for pair in pairs]
    return Ratings.of(rows, [pair.subject.task for pair in pairs], [pair.weight for pair in pairs])


def confusion_runs(pairs: Sequence[Pair], groups: Groups) -> tuple[tuple[tuple[str, ...], ...], ...]:
    """Return the run ids in each cell of the confusion matrix, with a row for each of the reference's levels."""
    cells, numbers = defaultdict(list), range(len(groups.members))
    for pair in pairs:
        cells[groups.number(pair.label), groups.number(pair.level)].append(pair.run_id)
    return tuple(tuple(tuple(cells[row, column]) for column in numbers) for row in numbers)


def by_level(agreement: Agreement, undetermined: Mapping[int, float]) -> tuple[LevelScore, ...]:
    """Return the judge's precision and recall for each level. `undetermined` counts runs by their label's number."""
    table, scores = np.array(agreement.confusion), []
    for number, level in enumerate(agreement.levels):
        right, labelled, judged = table[number, number], table[number].sum(), table[:, number].sum()
        to_find = labelled + undetermined.get(number, 0)
        scores.append(
            LevelScore(
                level=level,
                labelled=as_count(labelled),
                judged=as_count(judged),
                undetermined=as_count(to_find - labelled),
                precision=right / judged if judged else None,
                recall=right / to_find if to_find else None,
            )
        )
    return tuple(scores)


def lean(ratings: Ratings, scale: Scale) -> Lean:
    """Test whether the judge tends to rate higher or lower on the scale than the reference."""
    signs = np.sign(ratings.levels[:, 1] - ratings.levels[:, 0])
    p_value = paired_p_value(np.bincount(ratings.tasks, signs * ratings.weights).astype(float))
    lower, higher = as_count(ratings.weights[signs < 0].sum()), as_count(ratings.weights[signs > 0].sum())
    (down, when_lower), (up, when_higher) = _LEANS[scale.good]
    direction = (up if higher > lower else down) if p_value < ALPHA else None
    summary = (
        f"{f'The judge runs {direction}' if direction else 'No lean is shown'}: it is {when_higher} than the reference "
        f"on {counted(higher, 'run')} and {when_lower} on {count_text(lower)} ({p_text(p_value)})."
    )
    return Lean(higher=higher, lower=lower, p_value=p_value, direction=direction, summary=summary)


def split(
    pairs: Sequence[Pair], undetermined: Sequence[Subject], groups: Groups, part: Callable[[Subject], str | None]
) -> dict[str, Kappa]:
    """Compute the accuracy and kappa separately for each part of the runs, such as each system."""
    rows = defaultdict(list)
    for pair in pairs:
        rows[part(pair.subject)].append(pair)
    untold, parts = Counter(map(part, undetermined)), {}
    for name in sorted(name for name in {*rows, *untold} if name is not None):
        found = kappa_of(ratings_of(rows[name], groups), len(groups.members))
        parts[name] = found.model_copy(update={"undetermined": untold[name]})
    return parts


def disagreements(pairs: Sequence[Pair], groups: Groups) -> list[Disagreement]:
    """List the runs on which judge and reference differ, furthest apart first."""

    def gap(pair: Pair) -> int:
        levels_apart = abs(groups.number(pair.level) - groups.number(pair.label))
        return levels_apart if groups.ordered else min(levels_apart, 1)

    furthest: dict[str, Pair] = {}
    for pair in sorted(filter(gap, pairs), key=gap, reverse=True):
        furthest.setdefault(pair.run_id, pair)
    return [
        Disagreement(run_id=pair.run_id, label=pair.label, level=pair.level, tied=pair.weight < 1)
        for pair in furthest.values()
    ]
