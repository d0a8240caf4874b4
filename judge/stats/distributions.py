"""The few tail probabilities and quantiles that the tests and intervals need."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Interval = tuple[float, float]


def normal_critical(alpha: float = ALPHA) -> float:
    """Return the value that a standard normal exceeds, in either direction, with probability `alpha`."""
    return -NormalDist().inv_cdf(alpha / 2)


def t_tails(t: float, freedom: int) -> float:
    """Return the probability that Student's t lies further from zero than `t`."""
    return _beta_cdf(freedom / (freedom + t * t), freedom / 2, 0.5)


@lru_cache(maxsize=4096)
def t_critical(freedom: int, alpha: float = ALPHA) -> float:
    """Return the value that Student's t exceeds, in either direction, with probability `alpha`."""
    low, high = 1e-3, 1e12
    for _ in range(40):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if t_tails(middle, freedom) > alpha else (low, middle)
    return high


def sign_test(plus: int, minus: int) -> float:
    """Return the exact two-sided p-value of a split this uneven. On discordant pairs it is McNemar's test."""
    fewer, more = sorted((plus, minus))
    return 1.0 if more - fewer <= 1 else 2 * _beta_cdf(0.5, more, fewer + 1)


def _beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, from its continued fraction by Lentz's method."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_cdf(1 - x, b, a)
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    fraction = d
    for m in range(1, 10_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            c, d = 1 + term / c, 1 / (1 + term * d)
            fraction *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    log_front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    return math.exp(log_front) * fraction / a
