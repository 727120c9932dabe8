import math

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Backtest, Costs, DataError, Market, Order
from mofin.backtesting import capacity
from tests.backtesting.strategies import Momentum, Scripted
from tests.helpers import random_prices, with_volumes

ONLY_IMPACT = Costs(0, 0, 0, 0, impact=1)


def riser(gain=0.1, benchmark_gain=None):
    """A year in which an asset gains steadily, and 100 million of it trades a bar."""
    dates = pd.bdate_range("2021-01-04", periods=253)
    years = np.arange(253) / 252
    close = pd.DataFrame({"A": 100 * (1 + gain) ** years}, dates)
    benchmark = None
    if benchmark_gain is not None:
        benchmark = pd.Series((1 + benchmark_gain) ** years, dates, name="index")
    return Market(
        close, volume=1e8 / close, risk_free=0.0, benchmark=benchmark, periods_per_year=252
    )


def held(market, **keywords):
    strategy = mofin.portfolio.BuyAndHold({"A": 1.0})
    return capacity(market, strategy, costs=ONLY_IMPACT, delay=0, **keywords)


@pytest.mark.parametrize(("against", "hurdle"), [("cash", 1.0), (None, 1.04)])
def test_the_limit_is_where_the_cost_of_entry_takes_the_gain(against, hurdle):
    # At the first bar σ is the usual 2%. C buys q = C / (1 + 0.02·√(q / V)), which grows by 10%.
    rate = 1.1 / hurdle - 1
    limit = 1e8 * (rate / 0.02) ** 2 * (1 + rate)
    found = held(riser(benchmark_gain=0.04), against=against).capacity
    assert found.limit == pytest.approx(limit, rel=0.005)
    assert found.against == (against or "index")
    assert found.table["excess_return"].is_monotonic_decreasing
    assert found.table.loc[1e6, "largest_trade"] == pytest.approx(0.01 / 1.002, rel=1e-4)
    assert (found.table["excess_return"] <= 0).sum() == 1


def test_the_benchmark_has_no_start_on_a_delayed_strategy():
    strategy = mofin.portfolio.BuyAndHold({"A": 1.0})
    market = riser(benchmark_gain=0.1)
    found = capacity(market, strategy, costs=ONLY_IMPACT, delay=5, capitals=[1.0]).capacity
    assert found.table["excess_return"].item() == pytest.approx(0, abs=1e-5)


def test_there_may_be_no_excess_or_no_end_to_it():
    assert held(riser(-0.1)).capacity.limit == 0
    assert held(riser(), capitals=[1e3, 1e6]).capacity.limit == math.inf


class Counting(mofin.Strategy):
    """Its fit returns itself, and it buys on its first three decisions."""

    every = "never"
    lookback = 5

    def fit(self, past):
        self.left = 3
        return self

    def decide(self, past, book):
        self.left -= 1
        shares = book.equity / 4 / past.close.iloc[-1, 0]
        return Order({past.tickers[0]: shares}) if self.left >= 0 else None


@pytest.mark.parametrize("kind", ["weights", "policy", "rebalance", "table"])
def test_each_row_is_the_backtest_of_that_capital(kind):
    market = with_volumes(random_prices(1, 150, 4))
    strategy = {
        "weights": Momentum(),
        "policy": Counting(),
        "rebalance": mofin.portfolio.Rebalance(lookback=60),
        "table": pd.DataFrame(0.25, market.dates[::9], market.tickers),
    }[kind]
    result = capacity(market, strategy, capitals=[1e7, 1e9])
    for capital, row in result.capacity.table.iterrows():
        alone = mofin.backtest(market, strategy, costs=Costs(impact=1), capital=capital)
        assert row["cagr"] == pytest.approx(alone.summary()["cagr"])
        assert row["turnover"] == pytest.approx(alone.turnover)
    alone = mofin.backtest(market, strategy, costs=Costs(impact=1))
    pd.testing.assert_series_equal(result.equity, alone.equity)
    assert alone.capacity is None


@pytest.mark.parametrize("capitals", [None, [1e3]])
def test_it_is_saved_and_shown(tmp_path, capitals):
    result = held(riser(), capitals=capitals)
    result.save(tmp_path)
    loaded = Backtest.load(tmp_path)
    assert loaded.capacity.limit == result.capacity.limit
    pd.testing.assert_frame_equal(loaded.capacity.table, result.capacity.table)
    assert result.capacity.describe() in loaded.report(tmp_path / "page.html").read_text()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="Without impact"):
        capacity(riser(), Scripted(), costs=Costs())
    with pytest.raises(DataError, match="needs volumes"):
        capacity(riser().close, Scripted())
    with pytest.raises(DataError, match="no benchmark"):
        held(riser(), against="benchmark")
    with pytest.raises(ValueError, match="capitals"):
        held(riser(), capitals=[0])
