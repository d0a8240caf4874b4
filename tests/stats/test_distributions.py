import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from judge.stats.distributions import sign_test, t_critical, t_tails


@given(st.floats(-50, 50), st.integers(1, 200_000))
def test_t_tails_match_scipy(t, freedom):
    assert t_tails(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-4, abs=1e-200)


@given(st.integers(1, 200_000), st.sampled_from([0.05, 1e-3, 1e-6]))
def test_t_critical_values_match_scipy(freedom, alpha):
    assert t_critical(freedom, alpha) == pytest.approx(stats.t.isf(alpha / 2, freedom), rel=1e-6)


@given(st.integers(0, 60) | st.integers(49_000, 50_000), st.integers(0, 60) | st.integers(49_000, 50_000))
def test_the_sign_test_is_mcnemars_exact_test(plus, minus):
    expected = mcnemar([[0, plus], [minus, 0]], exact=True).pvalue
    assert sign_test(plus, minus) == pytest.approx(expected, rel=1e-6, abs=1e-200)
