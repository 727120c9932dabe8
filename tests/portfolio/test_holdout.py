"""A holdout scores portfolios as their holder stands, and a fit keeps every asset that trades."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.portfolio import Rebalance
from tests.helpers import random_prices


def halted(first, last):
    def damage(prices):
        prices.iloc[last:, 0] *= 0.05
        prices.iloc[first:last, 0] = np.nan

    return damage


def delisted(first):
    def damage(prices):
        prices.iloc[first:, 0] = np.nan

    return damage


def bankrupt(prices):
    prices.iloc[220, 0] = 0
    prices.iloc[221:, 0] = np.nan


def frozen(prices):
    prices.iloc[205:, 0] = prices.iloc[205, 0]


@pytest.mark.parametrize(
    "damage",
    [
        halted(210, 240),
        halted(210, 218),
        halted(199, 230),
        delisted(201),
        delisted(220),
        delisted(246),
        bankrupt,
        frozen,
    ],
)
def test_the_holdout_has_every_move(damage):
    prices = random_prices(assets=3)
    split = prices.index[201]
    damage(prices)
    front = mofin.frontier(prices, holdout=split, points=5)
    held = prices.ffill().pct_change().fillna(0).loc[split:]
    np.testing.assert_allclose(front.holdout_returns.iloc[:, :-1], held @ front.solutions.T)
    np.testing.assert_allclose(front.holdout_returns["equal weight"], held.mean(axis=1))


def test_a_total_loss_is_scored_over_a_horizon():
    prices = random_prices(assets=3)
    bankrupt(prices)
    front = mofin.frontier(prices, "return,cvar", holdout=0.2, horizon=5, points=5)
    assert front.holdout_baselines["cvar"].item() == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize("missing", ["error", "drop"])
@pytest.mark.parametrize("start", ["2022-01-01", "2022-01-15", "2022-01-17"])
def test_data_that_starts_on_a_closed_day_keeps_every_asset(start, missing):
    prices = random_prices(bars=18, assets=3)
    prices.index = pd.date_range(start, periods=len(prices))
    is_shut = (prices.index.day_of_week > 4) | (prices.index == "2022-01-17")
    prices.loc[is_shut, ["S0", "S1"]] = np.nan
    front = mofin.frontier(prices, missing=missing, points=3)
    assert front.solutions.columns.tolist() == ["S0", "S1", "S2"]
    spread = Rebalance(constraints=mofin.Constraints(min_weight=0.1), lookback=10)
    assert (mofin.backtest(prices, spread).weights.iloc[-1] > 0.05).all()
