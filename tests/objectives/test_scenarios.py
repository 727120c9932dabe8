"""Rows with stated moments, against scipy's polar decomposition."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import polar

from mofin.objectives.scenarios import with_moments

ASSETS = 30
TICKERS = pd.Index([f"S{asset:02}" for asset in range(ASSETS)])


@pytest.mark.parametrize("bars", [ASSETS + 1, 200])
@pytest.mark.parametrize("apart", [1, 1e-3, 1e-7])
def test_the_nearest_rows_are_found_however_alike_two_assets_are(bars, apart):
    rng = np.random.default_rng(0)
    rows = rng.standard_t(4, (bars, ASSETS)) + rng.normal(size=(bars, 1))
    rows[:, 1] = rows[:, 0] + apart * rows[:, 1]
    correlation = np.full((ASSETS, ASSETS), 0.4) + 0.6 * np.eye(ASSETS)

    found = with_moments(rows, np.zeros(ASSETS), 1e-4 * correlation, TICKERS)

    root = np.linalg.cholesky(correlation)
    standard = (rows - rows.mean(axis=0)) / rows.std(axis=0, ddof=1)
    nearest = 0.01 * np.sqrt(bars - 1) * polar(standard @ root)[0] @ root.T
    np.testing.assert_allclose(found, nearest, atol=1e-7)
    np.testing.assert_allclose(np.cov(found.T), 1e-4 * correlation, rtol=1e-5)
