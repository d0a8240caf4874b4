"""The difference between two systems on the same tasks."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judge.stats.distributions import ALPHA, Floats, Interval, normal_critical, sign_test, t_critical, t_tails
from judge.stats.intervals import ByTask, standard_error, varies

# `reversible`: the known values differ, but the unknown ones could undo that.
Conclusion = Literal["higher", "lower", "reversible", "unclear"]


@dataclass(frozen=True)
class Paired:
    """The result of comparing B with A. The means and p-value cover the tasks where both have a known value."""

    tasks: int
    a: float
    b: float
    p_value: float
    # For a rate with unknown values: the least and the most that B - A can be.
    bounds: Interval | None
    # Of B - A, whatever the unknown values of a rate are. It spans zero unless the conclusion is a direction.
    interval: Interval | None
    conclusion: Conclusion


def paired_p_value(differences: Floats, least_error: float = 0.0) -> float:
    """Return the two-sided p-value for per-task differences having a mean of zero.

    The test is exact when all nonzero differences are of one size, as with one attempt at a yes or no. `least_error` is
    a lower limit on the standard error.
    """
    moved = differences[np.abs(differences) > 1e-12]
    mean, freedom = float(differences.mean()), max(len(differences) - 1, 1)
    floor = t_tails(mean / least_error, freedom) if least_error else 0.0
    if not varies(np.abs(moved)):
        return max(floor, sign_test(int((moved > 0).sum()), int((moved < 0).sum())))
    # However alike a few differences are, chance gives them all one sign this often.
    return max(floor, t_tails(mean / standard_error(differences), freedom), sign_test(len(moved), 0))


def paired(
    a: ByTask,
    b: ByTask,
    *,
    rate: bool,
    fraction: bool = False,
    family: int = 1,
    tested: tuple[ByTask, ByTask] | None = None,
) -> Paired | None:
    """Compare B with A task by task, or return None if no task has a known value for both.

    A `rate` is of yes-or-no values, and a `fraction` of any from 0 to 1. `family` is the number of comparisons that
    share the 5% level. `tested` gives the means and the p-value in place of A and B, which then only bound the
    difference.
    """
    alpha = ALPHA / family
    tested_a, tested_b = tested or (a, b)
    known = np.flatnonzero((tested_a.known > 0) & (tested_b.known > 0))
    if not len(known):
        return None
    tested_a, tested_b = tested_a.take(known), tested_b.take(known)
    means_a, means_b = tested_a.means(), tested_b.means()
    least = most = differences = means_b - means_a
    noise = _attempt_noise(tested_a, tested_b)
    shared = np.flatnonzero((a.runs > 0) & (b.runs > 0))
    a, b = a.take(shared), b.take(shared)
    bounded = rate and bool(a.unknown.any() or b.unknown.any())
    if bounded:
        least, most = b.filled(0) - a.filled(1), b.filled(1) - a.filled(0)
    low, high = (_interval(each, noise, rate or fraction, alpha) for each in (least, most))
    p_value = paired_p_value(differences, noise)
    conclusion: Conclusion = "reversible" if bounded and p_value < alpha else "unclear"
    if least.mean() > 0 and paired_p_value(least, noise) < alpha:
        conclusion = "higher"
    elif most.mean() < 0 and paired_p_value(most, noise) < alpha:
        conclusion = "lower"
    return Paired(
        tasks=len(known),
        a=float(means_a.mean()),
        b=float(means_b.mean()),
        p_value=p_value,
        bounds=(float(least.mean()), float(most.mean())) if bounded else None,
        interval=_matching(low[0], high[1], conclusion) if low and high else None,
        conclusion=conclusion,
    )


def _attempt_noise(a: ByTask, b: ByTask) -> float:
    """Return the error of the mean difference due to spread within tasks, or 0 if attempts are equal in number.

    The side with fewer attempts often misses a rare event on every task. The differences then agree with each other,
    and would pass for a real one.
    """
    if (a.known == b.known).all():
        return 0.0
    scatter = a.squares - a.total**2 / a.known + b.squares - b.total**2 / b.known
    variances = scatter.clip(min=0) / (a.known + b.known - 2).clip(min=1) * (1 / a.known + 1 / b.known)
    return math.sqrt(variances.sum()) / len(variances)


def _matching(low: float, high: float, conclusion: Conclusion) -> Interval:
    """Make the interval agree with the test by moving an end to zero, since the interval is only approximate."""
    ends = {"higher": (max(low, 0.0), high), "lower": (low, min(high, 0.0))}
    return ends.get(conclusion, (min(low, 0.0), max(high, 0.0)))


def _interval(differences: Floats, least_error: float, of_shares: bool, alpha: float) -> Interval | None:
    mean = float(differences.mean())
    if of_shares:
        # Bonett and Price: one more task won by each side keeps the coverage up where few tasks differ.
        padded = np.append(differences, (1, -1))
        error = max(least_error, float(padded.std()) / math.sqrt(len(padded)))
        centre, half = float(padded.mean()), normal_critical(alpha) * error
        return max(-1.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
    if not varies(differences):
        return None
    half = t_critical(len(differences) - 1, alpha) * max(least_error, standard_error(differences))
    return mean - half, mean + half
