import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.pairs import Sizing, Trader
from tests.pairs.markets import frame, walks
from tests.pairs.scripted import WINDOWS


def test_capital_is_split_over_the_baskets(market):
    result = mofin.backtest(market, Trader("distance", leverage=1.5, **WINDOWS), delay=0)
    first = result.round_trips.iloc[0]
    assert first["capital"] == pytest.approx(1e6 * 1.5 / 3)


def entries(result):
    """Each entry's legs, in money at the close that decided it."""
    fills = result.fills[result.fills["reason"] == "entry"]
    return fills.assign(value=fills["shares"] * fills["price"]).groupby(["tag", "date"], sort=False)


def four_pairs(volatilities):
    rng = np.random.default_rng(0)
    gaps = np.tile([1.0, -1.0], 51)[:101, None] * volatilities
    gaps[-1] *= 3
    common = 4 + rng.normal(0, 0.01, (101, 1)).cumsum(axis=0)
    prices = frame(np.column_stack([common + gaps, common - gaps]))
    prices.loc[prices.index[-1] + pd.offsets.BDay()] = prices.iloc[-1]
    return prices, [{f"T00{i}": 1, f"T00{i + 4}": -1} for i in range(4)]


class ByTicker(Sizing):
    def size(self, basket):
        return {"T000": 0, "T001": 1, "T002": 1, "T003": 2}[basket.tickers[0]]


@pytest.mark.parametrize(
    ("sizing", "relative"),
    [("equal", [1, 1, 1, 1]), ("volatility", [9, 4, 2, 1]), (ByTicker(), [1, 1, 2])],
    ids=["equal", "volatility", "a user's"],
)
def test_sizes_by_hand(sizing, relative):
    # By volatility they would be 20, 4, 2 and 1, and the first is cut to three times the median.
    prices, baskets = four_pairs(np.array([0.002, 0.01, 0.02, 0.04]))
    trader = Trader(baskets=baskets, formation=100, sizing=sizing)
    result = mofin.backtest(prices, trader, delay=0, costs=mofin.Costs.none())
    np.testing.assert_allclose(
        result.round_trips["capital"], 1e6 * np.divide(relative, sum(relative))
    )


@pytest.mark.parametrize("method", ["nsga2", "factors", "cointegration", "distance", "disjoint"])
def test_every_method_can_be_neutral_in_dollars(market, method):
    result = mofin.backtest(market, Trader(method, dollar_neutral=True, **WINDOWS), delay=0)
    assert len(entries(result)) > 3
    np.testing.assert_allclose(entries(result)["value"].sum(), 0, atol=1e-6)


@pytest.mark.parametrize("method", ["nsga2", "distance"])
@pytest.mark.parametrize("benchmark", [None, "T000"])
def test_beta_neutral_entries_have_no_beta(method, benchmark):
    market = mofin.load(walks(1, 340, 8), benchmark=benchmark)
    trader = Trader(method, sizing="equal:beta", formation=300, overlap=1, entry=1, min_gain=0)
    returns = np.log(market.close[:300]).diff().dropna()
    index = returns[benchmark] if benchmark else returns.mean(axis=1)
    betas = returns.apply(index.cov) / index.var()
    found = entries(mofin.backtest(market, trader, delay=0))
    assert len(found) > 2
    for _, legs in found:
        assert legs["value"] @ betas[legs["ticker"]].to_numpy() == pytest.approx(0, abs=1e-6)
        assert abs(legs["value"].sum()) > 1
