import numpy as np
import pytest

from mofin.pareto import preference_grid


@pytest.mark.parametrize(("objectives", "count"), [(2, 5), (3, 3), (4, 30)])
def test_preferences_are_distinct_shares_with_the_corners(objectives, count):
    shares = preference_grid(objectives, count)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert len(np.unique(shares, axis=0)) == count
    assert (shares.max(axis=0) == 1).all()
