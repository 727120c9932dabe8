"""Total losses, stale prices, splits and a cash fund, as each job meets them."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import BuyAndHold, DataSettings, EqualWeight, InverseVolatility
from mofin.core import NoteKind, kind_of
from mofin.market import complete_prices
from mofin.portfolio import Rebalance
from tests.helpers import random_prices

FREE = mofin.Costs(0, 0)
pytestmark = pytest.mark.filterwarnings("error::mofin.DataWarning")


@pytest.fixture
def prices():
    return random_prices(bars=400, assets=3, tickers=["A", "B", "C"])


def exclusions(notes):
    return [note for note in notes if kind_of(note) is NoteKind.EXCLUSION]


@pytest.mark.parametrize("weight", [0.5, -0.5])
def test_a_total_loss_in_a_backtest(prices, weight):
    prices["B"] = [50.0] * 200 + [0.0] * 201
    result = mofin.backtest(prices, BuyAndHold({"B": weight}), costs=FREE)
    short_fee = max(-weight, 0) * FREE.short_fee * 199 / 252
    assert result.equity.iloc[-1] / result.equity.iloc[0] == pytest.approx(1 - weight - short_fee)


def test_a_worthless_asset_is_not_ordered(prices):
    prices.iloc[-3:, 1] = 0
    orders = mofin.orders(prices, EqualWeight("day"), holdings={"B": 100}, cash=10_000)
    assert sorted(orders.index) == ["A", "C"]


@pytest.mark.parametrize("missing", ["error", "drop", "trim"])
@pytest.mark.parametrize("start", [None, "2021-03"])
def test_a_frontier_leaves_out_a_worthless_asset(prices, missing, start):
    prices.iloc[200:, 1] = 0
    expected = 252 * prices.loc[start:, ["A", "C"]].pct_change().mean()
    for market in (mofin.load(prices, start=start), mofin.load(prices).between(start)):
        front = mofin.frontier(market.replace(missing=missing))
        np.testing.assert_allclose(front.components["return"], expected)
        assert exclusions(front.notes) == ["Left out as worthless: B."]


def test_a_holdout_bears_a_total_loss(prices):
    prices.iloc[350:, 1] = 0
    front = mofin.frontier(prices, holdout=0.25)
    later = prices.iloc[300:].pct_change()[1:].fillna(0)
    expected = later.to_numpy() @ front.solutions.to_numpy().T
    np.testing.assert_allclose(front.holdout_returns.iloc[:, : len(front)], expected, atol=1e-12)


def freeze(prices):
    prices.iloc[200:, 1] = prices.iloc[199, 1]


def thin(prices):
    prices["B"] = prices["B"].iloc[::4].reindex(prices.index).ffill()


@pytest.mark.parametrize("spoil", [freeze, thin])
def test_a_stale_price_is_left_out_and_named(prices, spoil):
    spoil(prices)
    for market in (mofin.load(prices, start="2021-03"), mofin.load(prices).between("2021-03")):
        front = mofin.frontier(market)
        assert front.components.index.tolist() == ["A", "C"]
        assert exclusions(front.notes)[0].endswith(": B.")
    assert complete_prices(prices)[0].columns.tolist() == ["A", "C"]


@pytest.mark.parametrize("strategy", [InverseVolatility(100), Rebalance(lookback=100)])
def test_each_fit_judges_from_the_past_alone(prices, strategy):
    sound = mofin.backtest(prices, strategy)
    freeze(prices)
    result = mofin.backtest(prices, strategy)
    pd.testing.assert_frame_equal(result.weights[:95], sound.weights[:95])
    assert (result.weights["B"].iloc[-150:] == 0).all()
    (note,) = exclusions(result.notes)
    assert "frozen" in note
    assert ": B (" in note


def test_no_look_ahead_through_stale_prices_and_total_losses(prices):
    freeze(prices)
    prices.iloc[300:, 2] = 0
    assert mofin.check_lookahead(prices, InverseVolatility(60))


def test_given_weights_are_honoured(prices):
    freeze(prices)
    result = mofin.backtest(prices, {"A": 0.5, "B": 0.5})
    assert result.weights["B"].iloc[-1] == pytest.approx(0.5, abs=0.05)
    assert not exclusions(result.notes)


def test_cash_short_rests_and_coarse_ticks_are_not_stale(prices):
    prices.iloc[-8:, 1] = prices.iloc[-9, 1]
    prices["CASH"] = 1.0
    prices["BILLS"] = (91.5 * 1.000_01 ** np.arange(401)).round(2)
    assert mofin.load(prices).unfit().tickers == ()
    steps = np.random.default_rng(0).choice([-0.01, 0, 0.01], (3000, 2), p=[0.1, 0.8, 0.1])
    hours = pd.date_range("2020", periods=3000, freq="h")
    assert mofin.load(pd.DataFrame(3 + steps.cumsum(axis=0), hours)).unfit().tickers == ()


def test_a_split_is_noted_in_every_result_and_warns_no_more(prices):
    prices.iloc[200:, 1] /= 2
    with pytest.warns(mofin.DataWarning):
        market = mofin.load(prices)
    (note,) = market.notes
    assert note in mofin.frontier(market, holdout=0.2).notes
    assert note in mofin.backtest(market, EqualWeight()).notes
    assert note in mofin.orders(market, EqualWeight(), cash=1000).attrs["notes"]
    assert mofin.check_lookahead(market, EqualWeight(), cuts=1)


@pytest.mark.parametrize("fund_days", [slice(None), slice(None, None, 2)])
def test_cash_earns_what_the_fund_made_on_any_calendar(fund_days):
    prices = random_prices(bars=728, assets=1, tickers=["BTC"], freq="D")
    weekdays = prices.index[prices.index.day_of_week < 5][fund_days]
    prices["BIL"] = pd.Series(90 * 1.0002 ** np.arange(len(weekdays)), weekdays)
    made = prices["BIL"].ffill().iloc[-1] / 90
    market = mofin.load(prices, risk_free="BIL")
    for part in (market, market.select("BTC"), market.select("BIL").replace(periods_per_year=99)):
        equity = mofin.backtest(part, {part.tickers[0]: 0.0}).equity
        assert equity.iloc[-1] / equity.iloc[0] == pytest.approx(made, rel=1e-9)
    assert mofin.check_lookahead(market, EqualWeight(), cuts=1)
    saved = DataSettings.of(market).apply_to(mofin.load(prices[["BTC"]]))
    equity = mofin.backtest(saved, {"BTC": 0.0}).equity
    assert equity.iloc[-1] / equity.iloc[0] == pytest.approx(made, rel=1e-9)
