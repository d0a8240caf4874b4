"""How often the 95% interval of a mean holds the true mean, in seeded samples of a study's own runs.

    python benchmarks/mean_coverage.py STUDY

Each system's values of each figure stand for a whole population. Student's plain t interval is shown beside ours.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from judge.insight.metrics import FIGURE_METRICS
from judge.insight.run_table import load_runs
from judge.stats.distributions import Floats, t_critical
from judge.stats.intervals import mean_interval, standard_error, varies
from judge.study import Study, choose_judge

TRIALS, FEWEST_VALUES = 1000, 40


def populations(path: Path) -> Iterator[Floats]:
    """Each system's values, by task, of each figure that has a mean's interval."""
    with Study(path) as study:
        runs = load_runs(study, choose_judge(study), (), (), None)
    for system in sorted(set(runs.systems)):
        own = runs.of_system(system)
        for metric in FIGURE_METRICS.values():
            values = own.by_task(metric).means()
            if metric.unit not in ("rate", "ratio") and len(values) >= FEWEST_VALUES and varies(values):
                yield values


def coverage(population: Floats, tasks: int) -> tuple[float, float]:
    """The share of samples, among those that get an interval, in which ours holds the mean, and the plain one."""
    truth, held = population.mean(), []
    for sample in np.random.default_rng(0).choice(population, (TRIALS, tasks)):
        if interval := mean_interval(sample):
            plain = abs(sample.mean() - truth) <= t_critical(tasks - 1) * standard_error(sample)
            held.append((interval[0] <= truth <= interval[1], plain))
    return tuple(np.mean(held, axis=0))


def main() -> None:
    every = list(populations(Path(sys.argv[1])))
    print(f"{len(every)} populations\ntasks  median  tenth percentile  least  median of plain t")
    for tasks in (6, 20, 50, 200):
        ours, plain = np.array([coverage(population, tasks) for population in every]).T
        median, tenth, least = np.quantile(ours, (0.5, 0.1, 0))
        print(f"{tasks:5}  {median:6.1%}  {tenth:16.1%}  {least:5.1%}  {np.median(plain):17.1%}")


if __name__ == "__main__":
    main()
