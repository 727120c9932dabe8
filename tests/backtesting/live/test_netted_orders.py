"""Orders for a book with more baskets open than it has tickers."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Close, Costs, Order
from mofin.backtesting.live.matching import match
from tests.backtesting.broad_book import BroadBook, walks
from tests.backtesting.strategies import Scripted


@pytest.mark.parametrize("whole", [False, True], ids=["fractional", "whole"])
@pytest.mark.parametrize("multiple", [0.1, 1, 7.3])
@pytest.mark.parametrize(("assets", "count"), [(12, 60), (36, 200), (100, 150)])
def test_orders_are_the_backtests_next_fills(assets, count, multiple, whole):
    prices = walks(assets, 40, assets)
    strategy = BroadBook(prices, count, seed=1)
    result = mofin.backtest(prices, strategy)
    for bar in (13, 25, 38):
        ideal = multiple * result.shares.iloc[bar]
        held = ideal.round() if whole else ideal
        cash = multiple * result.equity.iloc[bar] - held @ prices.iloc[bar]
        trades = mofin.orders(prices.iloc[: bar + 1], strategy, holdings=held, cash=cash)
        expected = multiple * result.shares.diff().iloc[bar + 1]
        assert expected.sub(trades["shares"], fill_value=0).abs().max() < 1
        assert trades["reason"].str.len().max() < 30
        assert "you do not" not in " ".join(trades.attrs["notes"])


def book(seed, count=120, assets=36):
    rng = np.random.default_rng(seed)
    prices = rng.uniform(10, 200, assets)
    positions = np.zeros((count, assets))
    for row in positions:
        legs = rng.choice(assets, 3, replace=False)
        row[legs] = rng.choice([-1, 1]) * np.array([2, -1, -1]) * rng.uniform(2e3, 4e3)
    return positions / prices, prices, np.ones(assets)


def planted(case):
    scales = np.ones(120)
    if case == "one missing":
        scales[33] = 0
    elif case == "two missing":
        scales[[17, 90]] = 0
    elif case == "deposit":
        scales[:] = 0.5
    elif case == "earlier deposit":
        scales[:70] = 0.5
    elif case == "late start":
        scales[:100] = 0
    elif case == "empty":
        scales[:] = 0
    return scales


@pytest.mark.parametrize(
    "case", ["one missing", "two missing", "deposit", "earlier deposit", "late start", "empty"]
)
def test_planted_scales_are_found_from_net_whole_shares(case):
    truth = 3 * planted(case)
    recovered = 0
    for seed in range(60):
        positions, prices, units = book(seed)
        found = match(positions, (truth @ positions).round(), prices, units, common=3)
        recovered += np.allclose(found.scales, truth, rtol=0.02)
    # Two missing baskets can look like something else.
    assert recovered >= (54 if case == "two missing" else 60)


def test_a_stray_holding_is_not_taken_for_baskets():
    positions, prices, units = book(0)
    held = positions.sum(axis=0).round()
    held[5] += 300
    found = match(positions, held, prices, units, common=1)
    assert (found.scales == 1).all()
    assert found.strays[5] == pytest.approx(300, abs=0.5)


def test_an_empty_account_gets_only_the_new_baskets_and_one_short_note():
    prices = walks(3, 30, 12)
    strategy = BroadBook(prices, 60)
    trades = mofin.orders(prices, strategy, cash=1e6)
    assert trades["reason"].str.startswith("entry").all()
    (note,) = [note for note in trades.attrs["notes"] if "you do not" in note]
    assert len(note) < 150


def test_a_follower_in_whole_shares_tracks_the_backtest():
    prices = walks(5, 60, 36)
    strategy = BroadBook(prices, 200, seed=5)
    result = mofin.backtest(prices, strategy, capital=1e5, costs=Costs.none())
    held = pd.Series(0.0, prices.columns)
    cash = 1e5
    misses = []
    for bar in range(len(prices) - 1):
        past = prices.iloc[: bar + 1]
        trades = mofin.orders(past, strategy, holdings=held, cash=cash, costs=Costs.none())
        shares = trades["shares"].reindex(held.index, fill_value=0)
        held += shares
        cash -= shares @ prices.iloc[bar + 1]
        filled = result.fills.loc[result.fills["date"] == prices.index[bar + 1], "ticker"]
        assert set(trades.index) <= set(filled)
        ideal = result.shares.iloc[bar + 1]
        misses.append((held - ideal).abs() @ prices.iloc[bar + 1])
    # Whole shares miss by about half a share of each stock, and that must not build up.
    assert np.mean(misses[-20:]) < prices.iloc[-1].sum()
    assert cash + held @ prices.iloc[-1] == pytest.approx(result.equity.iloc[-1], rel=0.005)


FLAT = pd.DataFrame(100.0, pd.bdate_range("2024-01-01", periods=3), list("ABCD"))


def test_rounding_is_judged_on_net_orders_unless_a_basket_stands_alone():
    small = [Order({"A": 0.6, "B": -0.6}, f"small {number}") for number in range(10)]
    lone = Order({"C": 1.2, "D": -0.8}, "lone")
    trades = mofin.orders(FLAT, Scripted(bar2=[*small, lone]), cash=1e4)
    assert trades["shares"].to_dict() == {"A": 6, "B": -6}
    skipped = [note for note in trades.attrs["notes"] if "Skipped" in note]
    assert skipped == ["Skipped lone: whole shares would leave it unhedged."]


def test_baskets_that_round_badly_even_when_netted_are_skipped_in_one_note():
    tiny = [Order({"A": 0.1, "B": -0.07}, f"tiny {number}") for number in range(12)]
    trades = mofin.orders(FLAT, Scripted(bar2=tiny), cash=1e4)
    assert trades.empty
    assert "tiny 2 and 9 more: whole shares" in " ".join(trades.attrs["notes"])


def test_a_position_that_is_closed_twice_is_sold_once():
    script = Scripted(bar0=Order({"A": 5, "B": -5}, "pair"), bar2=[Close("pair"), Close("pair")])
    trades = mofin.orders(FLAT, script, holdings={"A": 5, "B": -5}, cash=1e4)
    assert trades["shares"].to_dict() == {"A": -5, "B": 5}


def test_an_order_that_waits_for_a_price_is_sized_for_the_account():
    class Once(mofin.Strategy):
        forgets = True

        def decide(self, past, book):
            return Order({"A": book.equity / 200}, "half") if len(past) == 2 else None

    prices = FLAT.copy()
    prices.iloc[2, 0] = np.nan
    assert mofin.orders(prices, Once(), cash=1e4)["shares"].to_dict() == {"A": 50}


@pytest.mark.parametrize(("replayed", "fits"), [(1, 1), (3, 3), (99, 6), (None, 6)])
def test_orders_replay_as_many_fits_as_the_strategy_says(replayed, fits):
    fitted = []

    class Counts(mofin.Strategy):
        forgets = True
        replayed_fits = replayed

        def fit(self, past):
            fitted.append(len(past))
            return self

        def decide(self, past, book):
            return None

    mofin.orders(walks(0, 60, 2), Counts(every=10), cash=1e4)
    assert fitted == [1, 11, 21, 31, 41, 51][-fits:]


@pytest.mark.parametrize("bar", [13, 25, 38])
def test_asking_again_after_trading_orders_nothing_twice(bar):
    prices = walks(7, 40, 36)
    strategy = BroadBook(prices, 200, seed=2)
    result = mofin.backtest(prices, strategy)
    past = prices.iloc[: bar + 1]
    held = result.shares.iloc[bar].round()
    cash = result.equity.iloc[bar] - held @ past.iloc[-1]
    first = mofin.orders(past, strategy, holdings=held, cash=cash)
    assert len(first) > 20

    held = held.add(first["shares"], fill_value=0)
    again = mofin.orders(past, strategy, holdings=held, cash=first.attrs["cash"])
    assert again.empty
    assert any("already include this close's entries" in note for note in again.attrs["notes"])


@pytest.fixture(scope="module")
def day_of_entries():
    return mofin.load("sample:stocks", start="2019", end="2022-07-29")


def test_a_new_follower_of_a_trader_who_asks_again_keeps_the_entries(day_of_entries):
    first = mofin.orders(day_of_entries, mofin.pairs.Trader(), cash=1e6)
    assert len(first)
    account = {"holdings": first["after"], "cash": first.attrs["cash"]}
    assert mofin.orders(day_of_entries, mofin.pairs.Trader(), **account).empty


def test_holdings_that_are_being_sold_leave_a_traders_limits_free(day_of_entries):
    from_cash = mofin.orders(day_of_entries, mofin.pairs.Trader(), cash=1e6)
    cash = 1e6 - 2000 * day_of_entries.close["PG"].iloc[-1]
    from_a_stock = mofin.orders(
        day_of_entries, mofin.pairs.Trader(), holdings={"PG": 2000}, cash=cash
    )
    assert from_cash.loc["PG", "after"] > 0
    assert from_a_stock["after"].to_dict() == pytest.approx(from_cash["after"].to_dict(), abs=1)


def test_a_hedged_book_is_not_told_of_idle_cash():
    prices = walks(3, 30, 12)
    strategy = BroadBook(prices, 60)
    strategy.draws[-1] = 1
    for sign in (1, -1):  # whichever way the book leans
        strategy.size *= sign
        trades = mofin.orders(prices, strategy, cash=1e6)
        assert trades.empty
        assert not any("is not invested" in note for note in trades.attrs["notes"])
