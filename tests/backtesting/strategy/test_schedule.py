import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import DailyBars
from mofin.portfolio import BuyAndHold, EqualWeight, InverseVolatility, Rebalance
from tests.backtesting.strategies import Trend
from tests.helpers import prices_from, random_prices

TICKERS = ["SPY", "TLT", "GLD", "BTC"]


def funds_and_bitcoin(start, bars=200, holidays=()):
    returns = np.random.default_rng(0).normal(0, [0.01, 0.008, 0.009, 0.04], (bars, 4))
    prices = prices_from(returns, TICKERS, start, freq="D")
    is_shut = (prices.index.day_of_week > 4) | prices.index.isin(pd.DatetimeIndex(holidays))
    prices.loc[is_shut, TICKERS[:3]] = np.nan
    return prices


@pytest.mark.parametrize("strategy", [EqualWeight(), BuyAndHold()], ids=["monthly", "once"])
@pytest.mark.parametrize("start", ["2022-01-01", "2021-01-01", "2024-01-01"])
def test_an_exchange_that_is_shut_on_the_first_bar_is_not_left_out(strategy, start):
    prices = funds_and_bitcoin(start, holidays=[start])
    result = mofin.backtest(prices, strategy)
    first_trade = result.trades["date"].iloc[0]
    assert first_trade - prices.index[0] <= pd.Timedelta(days=4)
    assert result.weights.loc[first_trade].tolist() == pytest.approx([0.25] * 4)
    assert not any("no price" in note for note in result.notes)
    assert mofin.check_lookahead(prices, strategy)


def test_the_baseline_waits_for_it_too():
    prices = funds_and_bitcoin("2022-01-01")
    baseline = mofin.backtest(prices, {"BTC": 1.0}, costs=mofin.Costs.none()).baselines
    growth = (prices.loc["2022-01-28"] / prices.loc["2022-01-04"]).mean()
    assert baseline["equal weight"]["2022-01-28"] == pytest.approx(1e6 * growth)


@pytest.mark.parametrize(
    "strategy",
    [InverseVolatility(60), Rebalance(choose="volatility", lookback=60)],
    ids=["inverse volatility", "rebalance"],
)
def test_it_has_the_history_that_the_others_have(strategy):
    prices = funds_and_bitcoin("2022-01-01", bars=66)
    assert mofin.backtest(prices, strategy).weights["BTC"].max() < 0.15
    trades = mofin.orders(prices.iloc[:61], strategy, holdings={"SPY": 10}, cash=1e6)
    assert (trades.loc[TICKERS[:3], "shares"] > 0).all()


def test_a_late_listing_holds_nothing_up():
    prices = random_prices(bars=60, assets=3)
    prices.iloc[:30, 2] = np.nan
    assert mofin.backtest(prices, EqualWeight()).weights.iloc[1].tolist() == pytest.approx(
        [0.5, 0.5, 0]
    )


@pytest.mark.parametrize("every", ["month", "week", 7, "never"])
def test_a_plan_trades_on_its_schedule_as_deciding_would(every):
    class Deciding(mofin.Strategy):
        def decide(self, past, book):
            return Trend().plan(past, past.dates[0]).iloc[-1]

    prices = random_prices()
    planned = mofin.backtest(prices, Trend(every=every), start=prices.index[40])
    decided = mofin.backtest(prices, Deciding(every=every), start=prices.index[40])
    pd.testing.assert_frame_equal(planned.trades, decided.trades)
    assert 0 < planned.trades["date"].nunique() <= 43


def test_a_page_does_not_call_refits_rebalances():
    class Refitted(Trend):
        def fit(self, past):
            return self

    facts = mofin.backtest(random_prices(), Refitted(every="month")).facts
    assert (facts["Fitted"], facts.get("Rebalanced")) == ("every month", None)


@pytest.mark.parametrize(
    ("periods_per_year", "bars"),
    [(252, 756), (365, 756), (52, 156), (12, 60), (252 * 4, 1512), (252 * 400, 15_120)],
)
def test_a_default_window_fits_the_bars(periods_per_year, bars):
    assert DailyBars(756, fewest=60).on_bars_of(periods_per_year) == bars


def test_only_defaults_are_fitted_and_a_saved_run_keeps_what_it_used():
    weekly = random_prices(bars=300, freq="W")
    default = mofin.backtest(weekly, InverseVolatility())
    assert default.equity.index[0] == weekly.index[52]
    assert default.saved_strategy["params"]["lookback"] == 52
    assert mofin.backtest(weekly, InverseVolatility(252)).equity.index[0] == weekly.index[252]
