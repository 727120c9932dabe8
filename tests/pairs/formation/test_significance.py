import numpy as np
import pytest
from statsmodels.tsa.adfvalues import mackinnonp

from mofin.pairs.formation.significance import (
    WeightedTests,
    benjamini_hochberg,
    calibrated_q_values,
    engle_granger_p_values,
    sign_flip_test,
)


def test_p_values_follow_the_table_to_its_ends():
    statistics = np.array([-np.inf, -30, -5, -2.7, -2.5, 0, 0.9, 5])
    expected = [mackinnonp(x, "c", 2) for x in statistics]
    np.testing.assert_allclose(engle_granger_p_values(statistics), expected, rtol=1e-12)


def test_q_values_by_hand():
    nulls = [np.array([-3.5, 0, 0]), np.array([-2.5, -1, 0]), np.zeros(3)]
    observed = WeightedTests(np.array([-3.0, -5.0, -0.5]), np.ones(3))
    found = calibrated_q_values(observed, [WeightedTests(null, np.ones(3)) for null in nulls])
    assert found == pytest.approx([1 / 4, 1 / 4, 4 / 4 / 3])


def test_a_null_statistic_counts_as_often_as_its_weight_says_and_so_does_a_tie():
    observed = WeightedTests(np.array([-3.0, -5.0, -0.5]), np.ones(3))
    nulls = [WeightedTests(np.array([-0.5, 1.0]), np.array([3.0, 9.0]))]
    assert calibrated_q_values(observed, nulls) == pytest.approx([1 / 4, 1 / 4, 4 / 2 / 3])


def test_a_discovery_that_a_null_sample_would_often_miss_claims_less():
    nulls = [WeightedTests(np.zeros(1), np.ones(1))] * 19
    for weight, expected in ((1.0, 0.05), (4.0, 0.2)):
        observed = WeightedTests(np.array([-6.0]), np.array([weight]))
        assert calibrated_q_values(observed, nulls) == pytest.approx([expected])


def test_many_spreads_get_valid_p_values_and_the_stationary_ones_pass():
    rng = np.random.default_rng(0)
    spreads = rng.standard_t(4, (1500, 80))
    spreads[10:] = spreads[10:].cumsum(axis=1)
    spreads[-1] = 0
    p_values = sign_flip_test(spreads, rng).p_values
    assert (benjamini_hochberg(p_values)[:10] <= 0.05).all()
    assert p_values[-1] == 1
    for level in (0.01, 0.05, 0.25, 0.5):
        assert (p_values[10:] <= level).mean() == pytest.approx(
            level, abs=3 * np.sqrt(level / 1490)
        )

    in_full = sign_flip_test(spreads[10:50], rng).p_values
    assert np.abs(np.log(p_values[10:50] / in_full)).mean() < 0.3
