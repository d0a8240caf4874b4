"""How often an audit gives each verdict on a judge whose true kappa is known.

Usage: python benchmarks/audit_verdicts.py [TRIALS]
"""

import sys
from collections import Counter
from itertools import product

import numpy as np

from judge.insight.audit.results import Kappa
from judge.insight.audit.scales import Scale
from judge.insight.audit.trust import Flagging, flags_of, trust_in

SCALE = Scale(("fine", "flagged"), ordered=True, good="first", flagged=("flagged",))
ANSWERS = ("yes", "probably", "partly", "no", "unknown")
RATE = 0.25


def simulate(kappa: float, labels: int, trials: int) -> Counter[str]:
    """Count the verdicts on a judge that gives the true answer with probability `kappa`, and otherwise guesses."""
    random, answers = np.random.default_rng(0), Counter[str]()
    for _ in range(trials):
        truth = random.random(labels) < RATE
        judged = np.where(random.random(labels) < kappa, truth, random.random(labels) < RATE)
        runs = [Flagging(str(run), float(truth[run]), SCALE.levels[int(judged[run])]) for run in range(labels)]
        answers[trust_in(Kappa(n=labels, tasks=labels, undefined={}), flags_of(runs, SCALE), 0).answer] += 1
    return answers


def main() -> None:
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("true kappa  labels" + "".join(f"{answer:>9}" for answer in ANSWERS))
    for kappa, labels in product((0.2, 0.5, 0.8), (25, 50, 100, 200)):
        answers = simulate(kappa, labels, trials)
        print(f"{kappa:10} {labels:7}" + "".join(f"{answers[answer] / trials:9.0%}" for answer in ANSWERS))


if __name__ == "__main__":
    main()
