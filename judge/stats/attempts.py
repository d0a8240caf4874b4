"""pass@k and pass^k: unbiased estimates, for each task, from all of its attempts."""

import numpy as np
from numpy.typing import NDArray

from judge.stats.distributions import Floats
from judge.stats.intervals import ByTask


def chance_of_passing(outcomes: ByTask, k: int, *, every: bool) -> Floats:
    """Return each task's chance that any of k attempts passes or, with `every`, that all of them do.

    It is the share of all ways to pick k of the task's attempts in which that happens. It is NaN for a task with fewer
    than k attempts, and for one whose unknown outcomes could change it.
    """
    runs = outcomes.runs.astype(float)
    least, most = (
        _all_among(passes, runs, k) if every else 1 - _all_among(runs - passes, runs, k)
        for passes in (outcomes.total, outcomes.total + outcomes.unknown)
    )
    return np.where((runs >= k) & (least == most), least, np.nan)


def is_mixed(outcomes: ByTask) -> NDArray[np.bool_]:
    """Return whether each task has both an attempt that passed and one that failed."""
    return (outcomes.total > 0) & (outcomes.total < outcomes.known)


def _all_among(wanted: Floats, runs: Floats, k: int) -> Floats:
    """Return the chance that k attempts, drawn without replacement, are all among the wanted ones."""
    chance = np.ones(len(runs))
    for drawn in range(k):
        chance *= (wanted - drawn).clip(min=0) / (runs - drawn).clip(min=1)
    return chance
