"""pass@k and pass^k against their definitions."""

from itertools import combinations, product

import numpy as np
import pytest

from judge.stats.attempts import chance_of_passing
from judge.stats.intervals import ByTask, rate_interval


def by_task(*tasks):
    numbers = np.array([number for number, outcomes in enumerate(tasks) for _ in outcomes])
    return ByTask.of(np.array([outcome for outcomes in tasks for outcome in outcomes], float), numbers, len(tasks))


@pytest.mark.parametrize("seed", range(20))
def test_it_is_the_share_of_all_ways_to_pick_k_attempts(seed):
    rng = np.random.default_rng(seed)
    tasks = [rng.random(rng.integers(4, 9)) < rng.random() for _ in range(5)]
    for k, (every, passes) in product(range(1, 5), ((False, any), (True, all))):
        expected = [np.mean([passes(picked) for picked in combinations(outcomes, k)]) for outcomes in tasks]
        assert chance_of_passing(by_task(*tasks), k, every=every) == pytest.approx(expected)


@pytest.mark.parametrize(("chance", "k"), [(0.2, 2), (0.5, 3), (0.9, 5)])
def test_it_is_unbiased(chance, k):
    tasks = list(product((0, 1), repeat=5))
    likelihoods = np.array([chance ** sum(each) * (1 - chance) ** (5 - sum(each)) for each in tasks])
    assert likelihoods @ chance_of_passing(by_task(*tasks), k, every=False) == pytest.approx(1 - (1 - chance) ** k)
    assert likelihoods @ chance_of_passing(by_task(*tasks), k, every=True) == pytest.approx(chance**k)


def test_it_is_unknown_with_too_few_attempts_or_where_an_unknown_outcome_could_change_it():
    tasks = by_task([1], [0, np.nan], [1, np.nan])
    np.testing.assert_equal(chance_of_passing(tasks, 2, every=False), [np.nan, np.nan, 1])
    np.testing.assert_equal(chance_of_passing(tasks, 2, every=True), [np.nan, 0, np.nan])


@pytest.mark.parametrize("every", [False, True])
def test_the_interval_covers_the_true_value(every):
    rng, tasks, covered = np.random.default_rng(0), 30, 0
    # With each task's chance uniform from 0 to 1, pass^3 is 1/4 and pass@3 is 3/4.
    truth = 0.25 if every else 0.75
    for _ in range(300):
        outcomes = rng.random((tasks, 5)) < rng.random((tasks, 1))
        chances = chance_of_passing(by_task(*outcomes), 3, every=every)
        low, high = rate_interval(ByTask.of(chances, np.arange(tasks), tasks))
        covered += low <= truth <= high
    assert covered >= 0.94 * 300
