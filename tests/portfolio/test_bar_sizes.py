"""Defaults that are counted in bars fit the size of a bar, and stated numbers stay as they are."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import from_saved
from mofin.portfolio import Rebalance
from tests.helpers import random_prices


def prices_every(frequency, bars):
    prices = random_prices(bars=bars, assets=3)
    return prices.set_axis(pd.date_range("1990-01-01", periods=len(prices), freq=frequency))


@pytest.mark.parametrize(
    ("year", "lookback", "half_life", "step"),
    [(12, 60, 12, 1), (52, 156, 12, 4), (252, 756, 60, 21), (252 * 400, 15120, 1200, 420)],
)
def test_defaults(year, lookback, half_life, step):
    weighted = Rebalance(estimates=mofin.Estimates(covariance="ewma")).for_run(year)
    assert (weighted.lookback, weighted.estimates.half_life) == (lookback, half_life)
    planning = Rebalance(forecast=mofin.Forecast()).for_run(year)
    assert planning.every == planning.forecast.step == step
    assert planning.lookback == max(lookback, 12 * step + 60)


def test_stated_numbers_are_kept():
    estimates = mofin.Estimates(covariance="ewma", half_life=60)
    weighted = Rebalance(estimates=estimates, lookback=756).for_run(12)
    assert (weighted.lookback, weighted.estimates.half_life) == (756, 60)
    assert Rebalance(forecast=mofin.Forecast(step=21)).for_run(12).forecast.step == 21
    assert Rebalance(min_history=1000).for_run(12).lookback == 1000
    assert Rebalance(forecast=mofin.Forecast(), lookback=100).for_run(12).lookback == 100


def test_a_monthly_backtest_starts_after_five_years_and_is_stored_so():
    prices = prices_every("ME", 100)
    result = mofin.backtest(prices, Rebalance(every="year", points=5))
    assert result.equity.index[0] == prices.index[60]
    assert from_saved(result.saved_strategy).for_run(252).lookback == 60


def test_a_weekly_frontier_forgets_in_twelve_weeks():
    prices = prices_every("W", 150)
    front = mofin.frontier(prices, estimates=mofin.Estimates(covariance="ewma"), points=2)
    weekly = prices.pct_change().dropna().ewm(halflife=12).std().iloc[-1]
    np.testing.assert_allclose(front.components["volatility"], weekly * 52**0.5, rtol=2e-3)
