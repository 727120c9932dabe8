import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mofin
from mofin import Close, Costs, Order
from tests.backtesting.strategies import Scripted
from tests.helpers import random_prices


class DearSecondAsset(Costs):
    """1% on the second asset, and the flat rate on the others."""

    def rates(self, tickers):
        return np.where(np.arange(len(tickers)) == 1, 0.01, self.rate)


def flat_prices():
    return pd.DataFrame({"A": 10.0, "B": 20.0}, pd.bdate_range("2021-01-04", periods=3))


def test_each_asset_pays_its_own_rate():
    costs = DearSecondAsset(10, 0, 0, 0)
    result = mofin.backtest(flat_prices(), {"A": 0.5, "B": 0.5}, costs=costs, delay=0, capital=100)
    # E = 100 − (0.1% + 1%)·E/2
    equity = 100 / 1.0055
    assert result.equity.iloc[-1] == pytest.approx(equity)
    assert result.paid.iloc[0].tolist() == pytest.approx([0.001 * equity / 2, 0.01 * equity / 2])
    assert result.trades["cost"].tolist() == result.paid.iloc[0].tolist()
    kinds = result.summary()[["commission", "slippage"]].tolist()
    assert kinds == pytest.approx([0.001 * equity, 0.009 * equity / 2])


def test_orders_set_aside_each_assets_own_cost():
    costs = DearSecondAsset(0, 0, 0, 0)
    trades = mofin.orders(flat_prices(), {"B": 1.0}, cash=2_000, costs=costs)
    assert trades["shares"].to_dict() == {"B": 99}
    assert trades.attrs["cash"] == pytest.approx(2_000 - 99 * 20 * 1.01)


def test_legs_that_net_out_cost_the_account_nothing():
    script = Scripted(bar0=[Order({"B": 3}, "one"), Order({"B": -2}, "other")])
    result = mofin.backtest(flat_prices(), script, costs=DearSecondAsset(0, 0, 0, 0), capital=100)
    assert result.fills["cost"].tolist() == pytest.approx([0.6, 0.4])
    assert result.paid.to_numpy().sum() == pytest.approx(0.2)


@given(st.integers(0, 10_000), st.integers(0, 2))
def test_what_is_recorded_is_each_rate_times_the_net_trade(seed, delay):
    rng = np.random.default_rng(seed)
    prices = random_prices(seed, 40, 3)
    prices = prices.mask(rng.random(prices.shape) < 0.2).dropna(how="all")

    def decision():
        amounts = pd.Series(rng.normal(size=3), prices.columns)
        return [amounts, Order(amounts / 10, "tag"), Close("tag"), None][rng.integers(4)]

    script = Scripted(**{f"bar{bar}": decision() for bar in range(40)})
    result = mofin.backtest(
        prices, script, costs=DearSecondAsset(5, 15), delay=delay, capital=100, delist_after=2
    )
    traded = np.diff(result.shares, axis=0, prepend=0) * prices.ffill().fillna(0)
    np.testing.assert_allclose(result.paid, traded.abs() * [0.002, 0.01, 0.002], atol=1e-12)
