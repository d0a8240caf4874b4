import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from judge.stats.intervals import ByTask, mean_interval, rate_interval, ratio_interval, share_interval


def by_task(values, attempts=1):
    values = np.asarray(values, dtype=float).ravel()
    return ByTask.of(values, np.arange(len(values)) // attempts, len(values) // attempts)


@given(st.lists(st.booleans(), min_size=1, max_size=80))
def test_one_attempt_at_each_task_gives_wilsons_interval(outcomes):
    expected = proportion_confint(sum(outcomes), len(outcomes), method="wilson")
    assert rate_interval(by_task(outcomes)) == pytest.approx(expected, abs=1e-9)


def test_copies_of_an_attempt_add_no_certainty():
    outcomes = [1] * 12 + [0] * 8
    assert rate_interval(by_task(np.repeat(outcomes, 10), 10)) == pytest.approx(rate_interval(by_task(outcomes)))


def test_unknown_values_widen_the_interval_both_ways():
    low, high = rate_interval(by_task([1] * 5 + [0] * 5 + [np.nan] * 10))
    assert (low, high) == (rate_interval(by_task([1] * 5 + [0] * 15))[0], rate_interval(by_task([1] * 15 + [0] * 5))[1])


@pytest.mark.parametrize("tasks", [8, 40])
def test_rate_intervals_cover_under_repeated_attempts(tasks):
    random = np.random.default_rng(0)
    draws = random.random((600, tasks, 6)) < random.beta(0.6, 1.4, (600, tasks, 1))
    assert np.mean([low <= 0.3 <= high for low, high in (rate_interval(by_task(draw, 6)) for draw in draws)]) > 0.93


def test_a_symmetric_sample_gets_the_t_interval():
    values = np.array([-1.0, 0, 1, 2, 3])
    assert mean_interval(values) == pytest.approx(stats.t.interval(0.95, 4, 1, stats.sem(values)))


def test_mean_intervals_nearly_cover_skewed_costs():
    draws = np.random.default_rng(0).lognormal(size=(1500, 30))
    assert np.mean([low <= np.exp(0.5) <= high for low, high in map(mean_interval, draws)]) > 0.92


@pytest.mark.parametrize("values", [[3.0], [0.0, 0.0, 0.0], [0.3, 0.1 + 0.2]])
def test_no_spread_gives_no_interval(values):
    assert mean_interval(np.array(values)) is None


def test_ratio_intervals_cover():
    random = np.random.default_rng(0)
    intervals = [ratio_interval(random.gamma(2, size=60), 1.0 * (random.random(60) < 0.4)) for _ in range(1000)]
    assert np.mean([low <= 5 <= high for low, high in intervals]) > 0.93


@pytest.mark.parametrize(("spent", "won"), [([1, 2], [0, 0]), ([1], [1]), ([0, 0], [1, 0])])
def test_a_ratio_with_nothing_to_go_on_has_no_interval(spent, won):
    assert ratio_interval(np.array(spent, dtype=float), np.array(won, dtype=float)) is None


def test_one_large_value_leaves_a_mean_above_zero_and_of_its_own_size():
    low, high = mean_interval(np.array([0.0] * 35 + [1] * 6 + [2]))
    assert 0.05 < low < 8 / 42 < high < 0.5


@pytest.mark.parametrize(("tasks", "widest"), [(6, 0.55), (40, 0.21)])
def test_shares_get_a_narrow_interval_that_covers(tasks, widest):
    draws = np.random.default_rng(0).choice([0, 0.5, 1], (1000, tasks), p=[0.08, 0.17, 0.75])
    low, high = np.array([share_interval(draw) for draw in draws]).T
    assert np.mean((low <= 0.835) & (high >= 0.835)) > 0.93
    assert np.mean(high - low) < widest
