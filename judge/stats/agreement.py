"""Agreement between raters beyond chance.

Ratings are a matrix with a row for each thing rated and a column for each rater. Levels count from 0; MISSING marks a
gap. Every coefficient is a function of an AgreementCounts, and is NaN where it is undefined.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from judge.stats.distributions import ALPHA, Floats, Interval, Ints

MISSING = -1
_DRAWS = 2000


@dataclass(frozen=True)
class AgreementCounts:
    """The sums over rated items from which every coefficient is computed. Any leading axes hold resamples."""

    # Level by level, earlier rater by later rater, with each thing weighing 1. For two raters, the confusion matrix.
    table: Floats
    # The same pairs both ways round, with each rating weighing 1.
    coincidences: Floats
    # How much each level was used, with each thing weighing 1.
    usage: Floats


def tally(ratings: Ints, levels: int, weights: Floats | None = None) -> AgreementCounts:
    """Sum a matrix of ratings into the counts that the coefficients need. By default each row weighs 1."""
    kinds, kind = np.unique(ratings, axis=0, return_inverse=True)
    return _unpack(np.bincount(kind.ravel(), weights) @ _contributions(kinds, levels), levels)


def _contributions(ratings: Ints, levels: int) -> Floats:
    """Return what each row of ratings adds to the counts, as one flat row each."""
    rows = np.zeros((len(ratings), levels * (2 * levels + 1)))
    for row, rated in zip(rows, ratings, strict=True):
        given, part = rated[rated != MISSING], _unpack(row, levels)
        np.add.at(part.usage, given, 1 / max(len(given), 1))
        for first, second in combinations(given, 2):
            part.table[first, second] += 2 / (len(given) * (len(given) - 1))
        part.coincidences[:] = (part.table + part.table.T) * len(given) / 2
    return rows


def _unpack(flat: Floats, levels: int) -> AgreementCounts:
    table, coincidences, usage = np.split(flat, [levels**2, 2 * levels**2], axis=-1)
    square = (*flat.shape[:-1], levels, levels)
    return AgreementCounts(table.reshape(square), coincidences.reshape(square), usage)


def nominal(counts: AgreementCounts) -> Floats:
    """Return the distances between unordered levels: 0 for the same level, otherwise 1."""
    return 1 - np.eye(counts.usage.shape[-1])


def quadratic(counts: AgreementCounts) -> Floats:
    """Return the squared distances between evenly spaced levels."""
    return _squared_gaps(np.linspace(0, 1, counts.usage.shape[-1]))


def ordinal(counts: AgreementCounts) -> Floats:
    """Return Krippendorff's ordinal distances, which grow with the number of ratings between two levels."""
    used = counts.coincidences.sum(axis=-1)
    return _squared_gaps(used.cumsum(axis=-1) - used / 2)


def _squared_gaps(places: Floats) -> Floats:
    return (places[..., :, None] - places[..., None, :]) ** 2


Distance = Callable[[AgreementCounts], Floats]
Coefficient = Callable[[AgreementCounts], Floats]


def accuracy(counts: AgreementCounts) -> Floats:
    """Return the share of pairs of ratings that agree exactly."""
    return 1 - _average(nominal(counts), counts.table)


def cohen_kappa(counts: AgreementCounts, distance: Distance = nominal) -> Floats:
    """Return Cohen's kappa, or weighted kappa if the distance is not nominal."""
    chance = _outer(counts.table.sum(axis=-1), counts.table.sum(axis=-2))
    return _beyond_chance(_average(distance(counts), counts.table), _average(distance(counts), chance))


def fleiss_kappa(counts: AgreementCounts) -> Floats:
    """Return Fleiss' kappa, which takes chance agreement from all raters' pooled use of the levels."""
    chance = _outer(counts.usage, counts.usage)
    return _beyond_chance(_average(nominal(counts), counts.table), _average(nominal(counts), chance))


def krippendorff_alpha(counts: AgreementCounts, distance: Distance = nominal) -> Floats:
    """Return Krippendorff's alpha under this distance between levels."""
    used = counts.coincidences.sum(axis=-1)
    chance = _outer(used, used) - used[..., None] * np.eye(used.shape[-1])
    return _beyond_chance(_average(distance(counts), counts.coincidences), _average(distance(counts), chance))


def gwet_ac(counts: AgreementCounts, distance: Distance = nominal) -> Floats:
    """Return Gwet's AC1, or AC2 if the distance is an ordered one."""
    levels = counts.usage.shape[-1]
    spread = _average(nominal(counts), _outer(counts.usage, counts.usage))
    chance = _divide((1 - distance(counts)).sum() * spread, np.array(levels * (levels - 1.0)))
    return _beyond_chance(_average(distance(counts), counts.table), 1 - chance)


def _outer(rows: Floats, columns: Floats) -> Floats:
    return rows[..., :, None] * columns[..., None, :]


def _average(distances: Floats, weights: Floats) -> Floats:
    return _divide((distances * weights).sum(axis=(-2, -1)), weights.sum(axis=(-2, -1)))


def _beyond_chance(observed: Floats, expected: Floats) -> Floats:
    # Rounded so that agreement at chance is exactly 0; adding 0 turns -0.0 into it.
    return np.round(1 - _divide(observed, expected), 12) + 0.0


def _divide(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)


def agreement_intervals(
    ratings: Ints, tasks: Ints, levels: int, coefficients: Mapping[str, Coefficient], weights: Floats | None = None
) -> dict[str, Interval]:
    """Return a 95% interval for each defined coefficient, from a seeded Bayesian bootstrap over tasks.

    The interval is the wider, at each end, of the plain one and one with two imaginary tasks rated at random. So a few
    agreeing labels give a wide interval, where the plain bootstrap gives a point.
    """
    kinds, kind = np.unique(ratings, axis=0, return_inverse=True)
    names, task = np.unique(tasks, return_inverse=True)
    if len(names) < 2:
        return {}
    by_task = np.zeros((len(names), len(kinds)))
    np.add.at(by_task, (task, kind.ravel()), 1 if weights is None else weights)
    # Tasks that were rated alike share one weight, so the work does not grow with their number.
    patterns, alike = np.unique(by_task, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    sums = np.concatenate(
        [random.gamma(alike, size=(_DRAWS // 20, len(alike))) @ patterns for _ in range(20)]
    ) @ _contributions(kinds, levels)
    every_pair = np.indices((levels, levels)).reshape(2, -1).T
    imagined = random.gamma(2 / levels**2, size=(_DRAWS, levels**2)) @ _contributions(every_pair, levels)
    observed, draws = tally(ratings, levels, weights), np.stack([sums, sums + imagined])
    # Alpha depends on the number of ratings, and is undefined for less than two. So each resample keeps that number.
    sizes = _unpack(draws, levels).usage.sum(axis=-1, keepdims=True)
    resampled = _unpack(draws * observed.usage.sum() / sizes, levels)
    intervals = {}
    for name, coefficient in coefficients.items():
        if not np.isnan(value := float(coefficient(observed))):
            ends = np.append(np.quantile(coefficient(resampled), (ALPHA / 2, 1 - ALPHA / 2), axis=-1), value)
            intervals[name] = (float(np.nanmin(ends)), float(np.nanmax(ends)))
    return intervals
