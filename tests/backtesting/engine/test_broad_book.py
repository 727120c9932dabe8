"""The engine under many tagged positions that share tickers."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Costs, DataError, Margin, Order
from tests.backtesting.broad_book import BroadBook, walks
from tests.backtesting.strategies import Scripted

PRICES = walks(0, 60, 8)


def test_the_fills_add_up_to_the_holdings_and_the_trades_name_a_few_of_them():
    result = mofin.backtest(PRICES, BroadBook(PRICES, 100, activity=0.3))
    net = result.fills.pivot_table("shares", "date", "ticker", "sum", fill_value=0).cumsum()
    np.testing.assert_allclose(net, result.shares.loc[net.index, net.columns], atol=1e-8)

    netted = result.fills.groupby(["date", "ticker"])["tag"].unique()
    assert netted.map(len).min() < 4 < netted.map(len).max()
    for date, ticker, words in result.trades[["date", "ticker", "tag"]].to_numpy():
        tags = netted[date, ticker]
        assert words == "; ".join(tags[:4]) + (
            f" and {len(tags) - 4} more" if len(tags) > 4 else ""
        )


def test_a_policy_cannot_change_the_engine_through_its_book_or_its_orders():
    class Meddles(BroadBook):
        def decide(self, past, book):
            orders = super().decide(past, book)
            for legs in book.positions.values():
                legs.clear()
            for order in book.pending:
                getattr(order, "shares", {}).clear()
            book.pending.clear()
            book.share_array[:] = book.price_array[:] = 0
            assert not hasattr(book.fills, "clear")
            return orders

    plain = mofin.backtest(PRICES, BroadBook(PRICES, 20), delay=2)
    meddled = mofin.backtest(PRICES, Meddles(PRICES, 20), delay=2)
    pd.testing.assert_frame_equal(meddled.fills, plain.fills)
    pd.testing.assert_series_equal(meddled.equity, plain.equity)


def test_the_book_shows_the_fills_and_the_account_as_arrays():
    books = []

    class Keeps(BroadBook):
        def decide(self, past, book):
            books.append(book)
            return super().decide(past, book)

    result = mofin.backtest(PRICES, Keeps(PRICES, 20))
    rows = list(result.fills.drop(columns="cost").itertuples(index=False, name=None))
    assert list(books[-1].fills) == rows
    assert books[-1].fills[-3:] == rows[-3:]
    assert books[-1].fills[-1].tag == result.fills["tag"].iloc[-1]
    np.testing.assert_array_equal(books[30].share_array, result.shares.iloc[30])
    np.testing.assert_array_equal(books[30].price_array, PRICES.iloc[30])


@pytest.mark.parametrize("margin", [Margin(), mofin.DebtMargin()], ids=["Reg T", "debt"])
def test_orders_are_cut_to_the_margin_exactly_and_leave_no_dust(margin):
    result = mofin.backtest(PRICES, BroadBook(PRICES, 40, gross=30), margin=margin)
    use = margin.to_open.use(result.weights.to_numpy().T)
    assert np.isclose(use, 1, rtol=0, atol=1e-9).sum() > 10
    assert result.fills["shares"].abs().min() > 1e-6


def test_an_order_whose_costs_alone_would_ruin_the_account_is_still_cut():
    flat = pd.DataFrame({"A": 10.0}, PRICES.index[:3])
    costs = Costs(100, 0, 0, 0)
    script = Scripted(bar0=Order({"A": 1e6}))
    result = mofin.backtest(flat, script, capital=102, costs=costs, margin=Margin())
    assert result.fills["shares"].item() == pytest.approx(20)


@pytest.mark.parametrize(
    ("shares", "message"),
    [({"S0": np.nan}, "NaN for S0"), ({"S0": None}, "NaN for S0"), ({"Z": 0}, "not in the market")],
)
def test_bad_legs_are_named(shares, message):
    with pytest.raises(DataError, match=message):
        mofin.backtest(PRICES, Scripted(bar0=Order(shares)))


def test_a_peek_in_a_broad_book_is_found_and_told_briefly():
    def peeking(market):
        strategy = BroadBook(PRICES, 200)
        strategy.draws *= 1 + (market.close.iloc[-1, 0] != PRICES.iloc[-1, 0])
        return strategy

    assert mofin.check_lookahead(PRICES, BroadBook(PRICES, 200), cuts=1)
    found = mofin.check_lookahead(PRICES, peeking, cuts=1)
    assert not found
    assert len(found.change) < 120
