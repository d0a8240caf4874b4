"""Turn a matrix of ratings into agreement coefficients, each with its interval or the reason that it has none."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from judge.insight.audit.results import Agreement, Kappa
from judge.insight.audit.scales import Groups
from judge.stats import agreement as stats
from judge.stats.distributions import Ints

_CORE: dict[str, stats.Coefficient] = {"accuracy": stats.accuracy, "kappa": stats.cohen_kappa}
_UNORDERED = _CORE | {"alpha": stats.krippendorff_alpha, "ac1": stats.gwet_ac, "fleiss_kappa": stats.fleiss_kappa}
_ORDERED = _UNORDERED | {
    "weighted_kappa": partial(stats.cohen_kappa, distance=stats.quadratic),
    "alpha": partial(stats.krippendorff_alpha, distance=stats.ordinal),
    "ac2": partial(stats.gwet_ac, distance=stats.quadratic),
}


def kappa_of(ratings: Ints, tasks: Ints, groups: Groups) -> Kappa:
    """Compute only the accuracy and Cohen's kappa of a matrix of ratings."""
    return Kappa(**_measured(ratings, tasks, groups, _CORE))


def agreement_of(ratings: Ints, tasks: Ints, groups: Groups) -> Agreement:
    """Compute every agreement coefficient, and the confusion matrix, of a matrix of ratings.

    `ratings` has a row for each run and a column for each rater, the reference first.
    """
    coefficients = _ORDERED if groups.ordered else _UNORDERED
    fields = _measured(ratings, tasks, groups, coefficients)
    fields["undefined"] |= {name: "the levels have no order" for name in _ORDERED if name not in coefficients}
    confusion = np.zeros((len(groups.members),) * 2, dtype=int)
    for first, second in combinations(ratings.T, 2):
        both = (first != stats.MISSING) & (second != stats.MISSING)
        np.add.at(confusion, (first[both], second[both]), 1)
    return Agreement(**fields, levels=groups.names, confusion=confusion.tolist())


def _measured(
    ratings: Ints, tasks: Ints, groups: Groups, coefficients: Mapping[str, stats.Coefficient]
) -> dict[str, Any]:
    levels = len(groups.members)
    undefined: dict[str, str] = {}
    fields: dict[str, Any] = {"n": len(ratings), "tasks": len(np.unique(tasks)), "undefined": undefined}
    if not len(ratings) or levels == 1 < len(groups.members[0]):
        joined = "the coarse labels overlap, which joins all the levels into one"
        undefined |= dict.fromkeys(coefficients, joined if len(ratings) else "no run was rated by both sides")
        return fields
    counts, intervals = stats.tally(ratings, levels), stats.agreement_intervals(ratings, tasks, levels, coefficients)
    fields["baseline"] = counts.table.sum(axis=1).max() / counts.table.sum()
    for name, coefficient in coefficients.items():
        value = float(coefficient(counts))
        if math.isnan(value):
            undefined[name] = "every rating is the same level, so there is no agreement beyond chance to measure"
        elif name in intervals:
            fields |= {name: value, f"{name}_ci": intervals[name]}
        else:
            fields[name], undefined[f"{name}_ci"] = value, "an interval needs two tasks or more"
    return fields
