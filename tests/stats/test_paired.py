import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from judge.stats.paired import paired
from tests.stats.test_intervals import by_task

OUTCOMES = st.sampled_from([0, 1, np.nan])


def test_means_get_the_paired_t_test():
    a, b = np.random.default_rng(0).normal([[0], [0.4]], size=(2, 40))
    found, expected = paired(by_task(a), by_task(b), rate=False, family=5), stats.ttest_rel(b, a)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(expected.confidence_interval(0.99))


@pytest.mark.parametrize(("tasks", "conclusion"), [(1, "unclear"), (5, "unclear"), (6, "higher")])
def test_a_steady_difference_needs_enough_tasks(tasks, conclusion):
    a = np.arange(tasks)
    assert paired(by_task(a), by_task(a + 2), rate=False).conclusion == conclusion
    assert paired(by_task(a), by_task(a * 1.001 + 2), rate=False).conclusion == conclusion


def test_equal_systems_do_not_differ():
    found = paired(by_task([1, 2, 3]), by_task([1, 2, 3]), rate=False)
    assert (found.p_value, found.conclusion, found.interval) == (1, "unclear", None)


def test_nothing_known_on_both_sides_gives_nothing():
    assert paired(by_task([1, np.nan]), by_task([np.nan, 0]), rate=True) is None


def test_a_difference_that_unknown_values_could_undo_is_not_claimed():
    found = paired(by_task([1] * 10 + [0] * 30), by_task([0] * 25 + [np.nan] * 15), rate=True)
    assert (found.conclusion, found.bounds) == ("reversible", (-0.25, 0.125))
    assert found.p_value < 0.01


@given(st.lists(st.tuples(OUTCOMES, OUTCOMES), max_size=25), st.integers(1, 25), st.randoms())
def test_a_claim_stands_however_the_unknown_values_turn_out(pairs, wins, random):
    a, b = np.array([*pairs, *[(0, 1)] * wins], dtype=float).T
    found, mirrored = paired(by_task(a), by_task(b), rate=True), paired(by_task(b), by_task(a), rate=True)
    assert mirrored.interval == pytest.approx((-found.interval[1], -found.interval[0]))
    assert (found.conclusion == "higher") == (mirrored.conclusion == "lower")
    assert found.interval[0] >= 0 if found.conclusion == "higher" else found.interval[0] <= 0
    if found.conclusion == "higher":
        filled = ([random.random() < 0.5 if np.isnan(value) else value for value in side] for side in (a, b))
        assert paired(*map(by_task, filled), rate=True).conclusion == "higher"


def test_repeated_attempts_do_not_make_false_claims():
    # Each system has its own luck with each task, which its attempts share.
    random = np.random.default_rng(0)
    draws = random.random((800, 2, 25, 8)) < random.beta(0.3, 0.3, (800, 2, 25, 1))
    claims = [paired(by_task(a, 8), by_task(b, 8), rate=True).conclusion != "unclear" for a, b in draws]
    assert np.mean(claims) < 0.06


@pytest.mark.parametrize("rate", [True, False])
def test_unequal_attempts_at_a_rare_event_make_no_false_claims(rate):
    draws = np.random.default_rng(0).random((400, 20, 11)) < 0.06
    p_values = [paired(by_task(draw[:, 0]), by_task(draw[:, 1:], 10), rate=rate).p_value for draw in draws]
    assert np.mean(np.array(p_values) < 0.05) < 0.05


def test_unequal_attempts_still_show_a_real_difference():
    draw = np.random.default_rng(0).random((40, 6))
    assert paired(by_task(draw[:, 0] < 0.2), by_task(draw[:, 1:] < 0.6, 5), rate=True).conclusion == "higher"


def test_the_conclusion_agrees_with_the_p_value():
    found = paired(by_task(([1] * 5 + [0] * 5) * 20, 10), by_task(([1] * 6 + [0] * 4) * 20, 10), rate=True)
    assert (found.p_value < 0.001, found.conclusion, found.interval[0]) == (True, "higher", 0)


@pytest.mark.parametrize("tasks", [3, 6, 20, 100])
def test_a_difference_in_fractions_stays_within_the_whole_and_covers(tasks):
    random = np.random.default_rng(0)
    a, b = (random.choice([0, 0.5, 1], (300, tasks), p=odds) for odds in ([0.02, 0.08, 0.9], [0.1, 0.1, 0.8]))
    found = [paired(by_task(x), by_task(y), rate=False, fraction=True) for x, y in zip(a, b, strict=True)]
    low, high = np.array([each.interval for each in found]).T
    assert low.min() >= -1 and high.max() <= 1
    assert np.mean((low <= -0.09) & (high >= -0.09)) > 0.94
