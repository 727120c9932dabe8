"""A price that stops: halts, delistings and total losses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mofin
from mofin import Close, Costs, Order
from mofin.portfolio import BuyAndHold, EqualWeight
from tests.backtesting.strategies import Momentum, Scripted, TrailingStop
from tests.helpers import random_prices

FREE = Costs.none()
NEVER = 10_000


def halted(reopens=1.23, silent=30):
    """A closes at 54.92, has no price for a while, and reopens."""
    a = [54.92] * 10 + [np.nan] * silent + [reopens] * 10
    return pd.DataFrame({"A": a, "B": 10.0}, pd.bdate_range("2021-01-04", periods=len(a)))


def test_a_halt_does_not_erase_a_loss():
    result = mofin.backtest(halted(), BuyAndHold({"A": 1.0}))
    assert result.equity.iloc[-1] == pytest.approx(1e6 / 1.0005 * 1.23 / 54.92)
    assert result.trades["reason"].tolist() == ["rebalance"]
    assert result.events["kind"].tolist() == ["halt"]
    assert "-97.8%" in result.events["reason"].item()


def test_a_hole_of_eleven_days_sells_nothing(stocks):
    close = stocks.close.iloc[:200, :4].copy()
    whole = mofin.backtest(mofin.load(close, risk_free=0.03), BuyAndHold())
    close.iloc[50:61, 0] = np.nan
    holed = mofin.backtest(mofin.load(close, risk_free=0.03), BuyAndHold())
    np.testing.assert_allclose(holed.equity.iloc[61:], whole.equity.iloc[61:], rtol=1e-12)


def test_a_rebalancer_never_spends_what_it_could_not_sell():
    prices = halted()
    prices.iloc[30:, 1] = 5.0  # B halves, after the February rebalance has dropped A
    result = mofin.backtest(prices, EqualWeight(), costs=FREE, capital=100)
    assert result.equity.iloc[-1] == pytest.approx(50 * 1.23 / 54.92 + 25)
    assert result.accounts["cash"].min() > -1e-12


def test_while_it_lasts_a_halt_is_taken_for_a_delisting():
    result = mofin.backtest(halted().iloc[:35], BuyAndHold({"A": 1.0}), costs=FREE)
    assert result.equity.iloc[-1] == pytest.approx(1e6)
    assert result.events[["date", "kind"]].to_numpy().tolist() == [[halted().index[19], "delisted"]]
    assert any("closed at that one, 54.92" in note for note in result.notes)


def test_a_basket_loses_on_the_leg_that_it_could_not_close():
    script = Scripted(bar0=Order({"A": 1, "B": -5}, "pair"))
    result = mofin.backtest(halted(), script, costs=FREE, capital=100)
    assert result.equity.iloc[-1] == pytest.approx(100 - 54.92 + 1.23)
    exits = result.fills.iloc[2:][["ticker", "shares", "price"]].to_numpy().tolist()
    assert exits == [["B", 5, 10], ["A", -1, 1.23]]


@pytest.mark.parametrize(("closes", "held"), [(False, 1), (True, 0)])
def test_a_tagged_holding_comes_back_unless_it_was_closed_meanwhile(closes, held):
    script = Scripted(bar0=Order({"A": 1}, "own"), bar30=Close("own") if closes else None)
    result = mofin.backtest(halted(), script, costs=FREE, capital=100)
    assert result.equity.iloc[-1] == pytest.approx(100 - 54.92 + 1.23)
    assert result.shares["A"].iloc[-1] == held


def with_halts(seed):
    rng = np.random.default_rng(seed)
    prices = random_prices(seed, 120, 4)
    for _ in range(5):  # they overlap, and all resume
        start, asset = rng.integers(3, 90), rng.integers(1, 4)
        prices.iloc[start : start + rng.integers(2, 25), asset] = np.nan
    return mofin.load(prices, risk_free=0.03), rng


@given(st.integers(0, 10_000), st.integers(0, 2))
def test_the_account_ends_as_one_that_never_sold(seed, delay):
    market, rng = with_halts(seed)
    # Every asset is bought at the start, so that each halt is of one that is held.
    bars = [0, *np.sort(rng.choice(np.arange(5, 120), 8, replace=False))]
    targets = pd.DataFrame(rng.normal(0.2, 0.3, (9, 4)), market.dates[bars], market.tickers)
    result = mofin.backtest(market, targets, delay=delay, delist_after=3)
    holder = mofin.backtest(market, targets, delay=delay, delist_after=NEVER)
    pd.testing.assert_frame_equal(result.accounts, holder.accounts)
    pd.testing.assert_frame_equal(result.trades, holder.trades)


@pytest.mark.slow
@pytest.mark.parametrize(
    "strategy",
    [EqualWeight("week"), Momentum(lookback=20, every="week"), TrailingStop()],
    ids=lambda strategy: type(strategy).__name__,
)
@pytest.mark.parametrize("seed", [0, 1])
def test_no_decision_knows_whether_a_price_will_resume(strategy, seed):
    assert mofin.check_lookahead(with_halts(seed)[0], strategy, cuts=8)


def test_nor_does_one_that_reads_the_account():
    class ByCash(mofin.Strategy):
        def decide(self, past, book):
            if not book.shares.any() and not book.pending:
                return {"A": 0.5}
            return Order({"B": book.cash / 1000})

    assert mofin.check_lookahead(halted(), ByCash(), cuts=20)


def filled_forward(reopens):
    """A wobbles, stands at 50 from 14 January, and moves again on the date given."""
    dates = pd.bdate_range("2021-01-04", "2021-05-28")
    wobble = np.resize([50.0, 48.0], len(dates))
    a = np.where(dates < reopens, 50.0, wobble / 10)
    return pd.DataFrame({"A": np.where(dates < "2021-01-14", wobble, a), "B": 10.0}, dates)


@pytest.mark.filterwarnings("ignore::mofin.DataWarning")
@pytest.mark.parametrize("reopens", ["2021-03-05", "2021-04-20"])
@pytest.mark.parametrize("delay", [0, 1])
def test_a_halt_that_was_filled_forward_does_not_erase_a_loss(reopens, delay):
    close = filled_forward(reopens)
    result = mofin.backtest(close, EqualWeight(), costs=FREE, delay=delay)
    # Half of the account buys A in January. Later fits leave it out, and cannot sell it.
    shares = 500_000 / close["A"].iloc[delay]
    assert result.equity[reopens] == pytest.approx(500_000 + shares * close.loc[reopens, "A"])
    assert mofin.check_lookahead(close, EqualWeight())


@pytest.mark.filterwarnings("ignore::mofin.DataWarning")
def test_what_becomes_of_a_frozen_price_is_an_event():
    resumed = mofin.backtest(filled_forward("2021-04-20"), EqualWeight()).events
    assert resumed["kind"].tolist() == ["halt"]
    assert "no new price between 2021-01-14 and 2021-04-20" in resumed["reason"].item()
    dead = mofin.backtest(filled_forward("2022"), EqualWeight())
    assert dead.events["kind"].tolist() == ["delisted"]
    assert "A had stood at 50 since 2021-01-14" in dead.events["reason"].item()
    assert dead.weights["A"].iloc[-1] == 0
