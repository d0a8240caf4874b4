import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from judge.stats.agreement import (
    MISSING,
    accuracy,
    agreement_intervals,
    cohen_kappa,
    fleiss_kappa,
    gwet_ac,
    krippendorff_alpha,
    ordinal,
    quadratic,
    tally,
)

LEVEL = st.integers(0, 3)


def kappa_interval(ratings, tasks=None):
    tasks = np.arange(len(ratings)) if tasks is None else tasks
    return agreement_intervals(np.array(ratings), tasks, np.max(ratings) + 1, {"kappa": cohen_kappa}).get("kappa")


@given(st.lists(st.tuples(LEVEL, LEVEL), min_size=2, max_size=40))
def test_kappas_match_scikit_learn(pairs):
    ratings = np.array(pairs)
    assume(len(np.unique(ratings)) > 1)
    counts = tally(ratings, 4)
    assert cohen_kappa(counts) == pytest.approx(cohen_kappa_score(*ratings.T), abs=1e-9)
    weighted = cohen_kappa_score(*ratings.T, labels=range(4), weights="quadratic")
    assert cohen_kappa(counts, quadratic) == pytest.approx(weighted, abs=1e-9)


@given(st.lists(st.tuples(LEVEL, LEVEL, LEVEL), min_size=2, max_size=30))
def test_fleiss_kappa_matches_statsmodels(rows):
    assume(len(np.unique(rows)) > 1)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(rows)[0])
    assert fleiss_kappa(tally(np.array(rows), 4)) == pytest.approx(expected, abs=1e-9)


def test_alpha_and_ac1_on_a_table_worked_out_on_paper():
    counts = tally(np.array([(0, 0)] * 6 + [(1, 1)] * 2 + [(0, 1)] * 2), 2)
    assert accuracy(counts) == pytest.approx(0.8)
    assert krippendorff_alpha(counts) == pytest.approx(1 - 19 * 2 / (14 * 6))
    assert gwet_ac(counts) == pytest.approx((0.8 - 0.42) / (1 - 0.42))


@given(st.lists(LEVEL, min_size=2, max_size=40), LEVEL)
def test_a_judge_that_always_gives_one_level_gets_kappa_zero(labels, level):
    assume(set(labels) != {level})
    counts = tally(np.array([(label, level) for label in labels]), 4)
    assert str(float(cohen_kappa(counts))) == str(float(cohen_kappa(counts, quadratic))) == "0.0"


def test_one_level_throughout_leaves_kappa_undefined():
    assert np.isnan(cohen_kappa(tally(np.ones((5, 2), dtype=int), 3)))


def test_a_few_agreeing_labels_leave_room_for_doubt():
    low, high = kappa_interval([(0, 0), (1, 1)] * 3)
    assert low < 0.5 and high == 1


def test_intervals_are_clustered_by_task():
    ratings = [(0, 0)] * 12 + [(1, 1)] * 10 + [(0, 1), (1, 0)] * 4
    copies, tasks = np.repeat(ratings, 9, axis=0), np.repeat(np.arange(30), 9)
    assert np.ptp(kappa_interval(copies, tasks)) > 2.5 * np.ptp(kappa_interval(copies))
    assert kappa_interval(copies, np.zeros(270, dtype=int)) is None


def test_kappa_intervals_cover():
    cells = np.random.default_rng(0).choice(4, size=(200, 60), p=[0.75, 0.05, 0.05, 0.15])
    intervals = [kappa_interval(np.column_stack(np.divmod(draw, 2))) for draw in cells]
    assert np.mean([low <= 0.6875 <= high for low, high in intervals]) >= 0.93


def ratio_distance(counts):
    values = np.arange(1.0, counts.usage.shape[-1] + 1)
    return (np.subtract.outer(values, values) / np.add.outer(values, values)) ** 2


PUBLISHED = {
    "alpha_nominal": krippendorff_alpha,
    "alpha_ordinal": lambda counts: krippendorff_alpha(counts, ordinal),
    "alpha_interval": lambda counts: krippendorff_alpha(counts, quadratic),
    "alpha_quadratic": lambda counts: krippendorff_alpha(counts, quadratic),
    "alpha_ratio": lambda counts: krippendorff_alpha(counts, ratio_distance),
    "fleiss_kappa": fleiss_kappa,
    "ac1": gwet_ac,
    "ac2_quadratic": lambda counts: gwet_ac(counts, quadratic),
    "cohen_kappa": cohen_kappa,
    "cohen_kappa_quadratic": lambda counts: cohen_kappa(counts, quadratic),
}
LAYOUTS = {
    "raters x units": lambda data: np.nan_to_num(np.array(data, dtype=float).T - 1, nan=MISSING).astype(int),
    "units x ratings": lambda data: np.array(data) - 1,
    "units x category counts": lambda data: np.array([np.repeat(range(len(row)), row) for row in data]),
    "2-rater contingency table": lambda data: np.array([at for at, n in np.ndenumerate(data) for _ in range(n)]),
}


@pytest.mark.corpus
def test_textbook_values(corpus):
    checked = 0
    for case in json.loads((corpus / "expected/agreement.json").read_text()).values():
        ratings = LAYOUTS[case["layout"]](case["data"])
        for name in case["expected"].keys() & PUBLISHED.keys():
            expected = case["expected"][name]
            found = float(PUBLISHED[name](tally(ratings, ratings.max() + 1)))
            assert round(found, len(str(expected)) - 2) == expected, name
            checked += 1
    assert checked == 16
