import numpy as np
import pytest

from benchmarks.corrected_coverage import simulate
from judge.stats.correction import corrected_rate


@pytest.mark.parametrize("rate", [0.065, 0.15, 0.37])
@pytest.mark.parametrize("labels", [50, 100, 300])
def test_intervals_cover_under_a_biased_judge(labels, rate):
    assert simulate("harsh", labels, rate, trials=400)[0] >= 0.93


def test_a_good_judge_narrows_the_interval_and_a_useless_one_does_no_harm():
    _, width, alone = simulate("good", 50, 0.065, trials=100)
    assert width < 0.8 * alone
    _, width, alone = simulate("useless", 50, 0.15, trials=100)
    assert width == pytest.approx(alone, rel=0.02)


def test_a_judge_that_never_varies_leaves_the_labels_rate():
    found = corrected_rate(np.array([1.0] * 5 + [0] * 15), np.zeros(20), np.zeros(200), 200)
    assert found.rate == found.labels_rate == 0.25


def test_labels_on_every_run_need_no_judge():
    labels, judged = np.array([1.0] * 5 + [0] * 15), np.array([1.0] * 10 + [0] * 10)
    found = corrected_rate(labels, judged, judged, 20)
    assert found.rate == 0.25
    assert found.interval == pytest.approx(found.labels_interval)


def test_skipping_the_flagged_runs_does_not_hide_them():
    truth = np.tile([1.0, 0, 0, 0, 0], 200)
    found = corrected_rate(np.where(truth[:200] == 1, np.nan, 0), truth[:200], truth, 1000)
    assert found.interval[0] <= 0.2 <= found.interval[1]
