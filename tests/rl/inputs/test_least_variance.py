"""The walk-forward portfolio of least variance, against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from mofin.rl.inputs.least_variance import least_variance_weights


def weights_of(returns):
    tradable = returns.notna().to_numpy()
    weights = least_variance_weights(returns.to_numpy(), tradable, returns.index, 252)
    return pd.DataFrame(weights, returns.index, returns.columns)


def scipy_weights(window):
    """On second moments with a half-life of 250 bars, and 3% more on their diagonal."""
    decay = 0.5 ** (np.arange(len(window))[::-1] / 250)
    moments = 1e4 * window.T @ (window * decay[:, None]) / decay.sum()
    moments += 0.03 * np.diag(moments.diagonal())
    assets = len(moments)
    return minimize(
        lambda weights: weights @ moments @ weights,
        np.full(assets, 1 / assets),
        bounds=[(0, 1)] * assets,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    ).x


@pytest.mark.parametrize("date", ["2018-06-01", "2020-04-01", "2022-11-01"])
def test_a_month_holds_what_scipy_finds_at_its_first_bar(stocks, date):
    returns = stocks.returns
    expected = scipy_weights(returns.loc[:date].to_numpy()[-756:])
    month = weights_of(returns).loc[date[:7]]
    np.testing.assert_allclose(month, np.tile(expected, (len(month), 1)), atol=1e-3)
    assert 1 < (expected > 1e-3).sum() < len(expected)


def test_it_is_equal_weight_until_there_are_enough_returns(stocks):
    np.testing.assert_allclose(weights_of(stocks.returns).iloc[:59], 1 / 20)


def test_an_asset_is_held_only_between_enough_history_and_its_end(stocks):
    returns = stocks.returns[["AAPL", "JPM", "XOM"]].copy()
    calm = 0.2 * stocks.returns["KO"]
    returns["CALM"] = calm.loc["2018-09":"2022-06-14"]
    weights = weights_of(returns)
    assert not weights.loc[:"2018-11", "CALM"].any()
    assert weights.loc["2021":"2022-06-14", "CALM"].min() > 0.9
    assert not weights.loc["2022-06-15":, "CALM"].any()
    np.testing.assert_allclose(weights.sum(axis=1), 1)
