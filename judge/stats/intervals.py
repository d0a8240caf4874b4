"""One system's rates and means. Each task weighs the same, however often it was attempted."""

import math
from dataclasses import dataclass

import numpy as np

from judge.stats.distributions import Floats, Interval, Ints, normal_critical, t_critical


@dataclass(frozen=True)
class ByTask:
    """Values grouped by task: the sums of the known ones and their squares, and the known and unknown counts."""

    total: Floats
    squares: Floats
    known: Ints
    unknown: Ints

    @classmethod
    def of(cls, values: Floats, tasks: Ints, size: int) -> "ByTask":
        """Gather runs' values under their task numbers, which lie below `size`."""
        is_unknown = np.isnan(values)
        unknown = np.bincount(tasks[is_unknown], minlength=size)
        if is_unknown.any():
            values, tasks = values[~is_unknown], tasks[~is_unknown]
        totals, squares = (np.bincount(tasks, each, size).astype(float, copy=False) for each in (values, values**2))
        return cls(totals, squares, np.bincount(tasks, minlength=size), unknown)

    def take(self, tasks: Ints) -> "ByTask":
        """Return the entries of these tasks only, which are distinct and in order."""
        if len(tasks) == len(self.total):
            return self
        return ByTask(self.total[tasks], self.squares[tasks], self.known[tasks], self.unknown[tasks])

    @property
    def runs(self) -> Ints:
        return self.known + self.unknown

    def all_means(self) -> Floats:
        """Return the mean of every task, with NaN where it has no known value."""
        return self.total / np.where(self.known, self.known, np.nan)

    def means(self) -> Floats:
        """Return the means of the tasks that have a known value."""
        return self.all_means()[self.known > 0]

    def filled(self, value: float) -> Floats:
        """Return the means of the tasks that have a run, with this value in place of every unknown."""
        return (self.total + value * self.unknown)[self.runs > 0] / self.runs[self.runs > 0]


def wilson(rate: float, size: float) -> Interval:
    """Return Wilson's 95% score interval. The size may be an effective one, and so a fraction."""
    weight = normal_critical() ** 2 / size
    centre = (rate + weight / 2) / (1 + weight)
    half = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return (centre - half if rate > 0 else 0.0), (centre + half if rate < 1 else 1.0)


def rate_interval(rates: ByTask) -> Interval:
    """Return the 95% interval of a rate, wide enough to hold whatever the unknown values are."""
    runs = int(rates.runs.sum())
    return _clustered_wilson(rates.filled(0), runs)[0], _clustered_wilson(rates.filled(1), runs)[1]


def share_interval(shares: Floats) -> Interval:
    """Return the 95% interval of a mean of values from 0 to 1.

    Fractions vary less than yes-or-no values do, so each may count for up to two observations.
    """
    return _clustered_wilson(shares, 2 * len(shares))


def _clustered_wilson(shares: Floats, runs: int) -> Interval:
    """Return Wilson's interval for the mean of these per-task shares.

    Repeated attempts count for more than one run only as far as the spread between tasks shows that they do.
    """
    tasks, rate, spread = len(shares), float(shares.mean()), float(shares.var())
    if runs == tasks or tasks == 1 or not 0 < rate < 1:
        return wilson(rate, tasks)
    effective = min(runs, (tasks - 1) * rate * (1 - rate) / spread) if spread else runs
    return wilson(rate, max(tasks, effective * (normal_critical() / t_critical(tasks - 1)) ** 2))


def varies(values: Floats) -> bool:
    """Return whether the values differ by more than rounding error."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-9 * np.abs(values).max())


def standard_error(values: Floats) -> float:
    """Return the standard error of the mean of two or more values."""
    return float(values.std(ddof=1)) / math.sqrt(len(values))


def mean_interval(values: Floats) -> Interval | None:
    """Return the 95% t interval of a mean, or None if the values show no spread.

    Costs and tokens have a long tail, so the interval is stretched towards it by Cornish and Fisher's term.
    """
    if not varies(values):
        return None
    mean, error, critical = float(values.mean()), standard_error(values), t_critical(len(values) - 1)
    scores = (values - mean) / values.std()
    skew = float((scores**2 * scores).mean())
    stretch = skew * (2 * critical**2 + 1) / (3 * math.sqrt(len(values)))
    below, above = (critical + max(-stretch, 0)) * error, (critical + max(stretch, 0)) * error
    # The mean of what is never negative lies above zero, so its lower end is worked out on the logarithm.
    return mean * math.exp(-below / mean) if values.min() >= 0 else mean - below, mean + above


def ratio_terms(above: Floats, below: Floats) -> Floats:
    """Turn a ratio of two totals into one value for each task, by the delta method.

    The values' mean is the ratio, and their standard error is the ratio's.
    """
    ratio = float(above.sum() / below.sum())
    return ratio + (above - ratio * below) / float(below.mean())


def ratio_interval(above: Floats, below: Floats) -> Interval | None:
    """Return the 95% interval of one positive total over another, computed on its logarithm."""
    if not below.any() or not varies(terms := ratio_terms(above, below)):
        return None
    ratio = float(terms.mean())
    factor = math.exp(t_critical(len(terms) - 1) * standard_error(terms) / ratio)
    return ratio / factor, ratio * factor
