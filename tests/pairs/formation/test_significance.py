import numpy as np
import pytest
from statsmodels.tsa.adfvalues import mackinnonp

from mofin.pairs.formation.significance import calibrated_q_values, engle_granger_p_values


def test_p_values_follow_the_table_to_its_ends():
    statistics = np.array([-np.inf, -30, -5, -2.7, -2.5, 0, 0.9, 5])
    expected = [mackinnonp(x, "c", 2) for x in statistics]
    np.testing.assert_allclose(engle_granger_p_values(statistics), expected, rtol=1e-12)


def test_q_values_by_hand():
    nulls = [np.array([-3.5, 0, 0]), np.array([-2.5, -1, 0]), np.zeros(3)]
    found = calibrated_q_values(np.array([-3.0, -5.0, -0.5]), nulls)
    assert found == pytest.approx([1 / 4, 1 / 4, 4 / 4 / 3])
