"""Turn a matrix of ratings into agreement coefficients, each with its interval or the reason that it has none."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from judge.insight.audit.results import Agreement, Kappa, as_count
from judge.insight.audit.scales import Groups
from judge.stats import agreement as stats
from judge.stats.distributions import Floats, Ints

_CORE: dict[str, stats.Coefficient] = {"accuracy": stats.accuracy, "kappa": stats.cohen_kappa}
_UNORDERED = _CORE | {"alpha": stats.krippendorff_alpha, "ac1": stats.gwet_ac, "fleiss_kappa": stats.fleiss_kappa}
_ORDERED = _UNORDERED | {
    "weighted_kappa": partial(stats.cohen_kappa, distance=stats.quadratic),
    "alpha": partial(stats.krippendorff_alpha, distance=stats.ordinal),
    "ac2": partial(stats.gwet_ac, distance=stats.quadratic),
}


class Ratings(NamedTuple):
    """Levels by number, with a row for each run and a column for each rater, the reference first.

    A run whose raters tie has a row for each of their labels, and the weights of those rows add up to 1.
    """

    levels: Ints
    tasks: Ints
    weights: Floats

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], tasks: Sequence[str], weights: Sequence[float]) -> "Ratings":
        """Build the matrix from its rows, with the name of each row's task."""
        levels = np.array(rows, dtype=int) if rows else np.zeros((0, 2), dtype=int)
        return cls(levels, np.unique(np.array(tasks, dtype=object), return_inverse=True)[1], np.array(weights, float))


def kappa_of(ratings: Ratings, levels: int) -> Kappa:
    """Compute only the accuracy and Cohen's kappa of ratings on this many levels."""
    return Kappa(**_measured(ratings, levels, _CORE))


def agreement_of(ratings: Ratings, groups: Groups) -> Agreement:
    """Compute every agreement coefficient of the ratings, and their confusion matrix."""
    coefficients = _ORDERED if groups.ordered else _UNORDERED
    fields = _measured(ratings, len(groups.members), coefficients)
    fields["undefined"] |= {name: "the levels have no order" for name in _ORDERED if name not in coefficients}
    confusion = np.zeros((len(groups.members),) * 2)
    for first, second in combinations(ratings.levels.T, 2):
        both = (first != stats.MISSING) & (second != stats.MISSING)
        np.add.at(confusion, (first[both], second[both]), ratings.weights[both])
    return Agreement(**fields, levels=groups.names, confusion=tuple(tuple(map(as_count, row)) for row in confusion))


def _measured(ratings: Ratings, levels: int, coefficients: Mapping[str, stats.Coefficient]) -> dict[str, Any]:
    undefined: dict[str, str] = {}
    runs = round(ratings.weights.sum())
    fields: dict[str, Any] = {"n": runs, "tasks": len(np.unique(ratings.tasks)), "undefined": undefined}
    if not runs:
        undefined |= dict.fromkeys(coefficients, "no run was given a level by both sides")
        return fields
    counts = stats.tally(ratings.levels, levels, ratings.weights)
    intervals = stats.agreement_intervals(ratings.levels, ratings.tasks, levels, coefficients, ratings.weights)
    fields["agreed"] = as_count(counts.table.trace())
    fields["baseline"] = counts.table.sum(axis=1).max() / counts.table.sum()
    for name, coefficient in coefficients.items():
        value = float(coefficient(counts))
        if math.isnan(value):
            undefined[name] = "every rating is the same level, so there is no agreement beyond chance to measure"
        elif name not in intervals:
            fields[name], undefined[f"{name}_ci"] = value, "an interval needs two tasks or more"
        elif intervals[name][0] == intervals[name][1]:
            fields[name], undefined[f"{name}_ci"] = value, "a scale of one level gives no interval"
        else:
            fields |= {name: value, f"{name}_ci": intervals[name]}
    return fields
