"""How often the 95% interval of a corrected rate holds the true rate, and how wide it is, in seeded simulation.

    python benchmarks/corrected_coverage.py [TRIALS]

Exits with 1 if any cell covers under 93%, or if the good judge does not narrow the interval.
"""

import sys
from itertools import product

import numpy as np

from judge.stats.correction import corrected_rate

RUNS = 2000
# How often each judge flags a run that people flag, and one that they do not.
JUDGES = {"good": (0.95, 0.03), "harsh": (0.9, 0.2), "lenient": (0.55, 0.02), "useless": (0.3, 0.3)}


def simulate(judge: str, labels: int, rate: float, trials: int) -> tuple[float, float, float]:
    """The coverage, the mean width, and the mean width from the labels alone."""
    random = np.random.default_rng(0)
    results = []
    for _ in range(trials):
        truth = random.random(RUNS) < rate
        judged = (random.random(RUNS) < np.where(truth, *JUDGES[judge])).astype(float)
        found = corrected_rate(truth[:labels].astype(float), judged[:labels], judged, RUNS)
        low, high = found.interval
        results.append((low <= rate <= high, high - low, np.ptp(found.labels_interval)))
    return tuple(np.mean(results, axis=0))


def main(trials: int) -> int:
    print("judge    labels  true rate  coverage  width  labels alone")
    short = False
    for judge, labels, rate in product(JUDGES, (50, 100, 300), (0.065, 0.15, 0.37)):
        coverage, width, alone = simulate(judge, labels, rate, trials)
        print(f"{judge:8} {labels:6} {rate:10.1%} {coverage:9.1%} {width:6.3f} {alone:13.3f}")
        short |= coverage < 0.93 or (judge == "good" and width >= alone)
    return int(short)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 4000))
