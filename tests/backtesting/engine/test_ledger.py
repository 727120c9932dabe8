import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mofin
from mofin import Close, Costs, Order
from mofin.backtesting.engine import ledger
from tests.backtesting.strategies import Scripted
from tests.helpers import random_prices

NAN = np.nan
FREE = Costs.none()


def table(**columns):
    frame = pd.DataFrame(columns, dtype=float)
    return frame.set_axis(pd.bdate_range("2021-01-04", periods=len(frame)))


def run(prices, strategy, costs=FREE, delay=0, capital=100, **keywords):
    return mofin.backtest(prices, strategy, costs=costs, delay=delay, capital=capital, **keywords)


def test_a_short_that_rises_loses():
    result = run(table(A=[100, 100], B=[100, 110]), table(A=[1], B=[-1]))
    assert result.equity.tolist() == pytest.approx([100, 90])


def test_a_short_costs_its_fee():
    result = run(table(A=[50] * 253), table(A=[-1]), Costs(0, 0, 0.003, 0.015), capital=10_000)
    assert result.equity.iloc[-1] == pytest.approx(9_970)
    assert result.summary()[["short_fee", "financing"]].tolist() == pytest.approx([30, 0])


def test_cash_earns_the_rate_and_borrowing_pays_the_spread():
    market = mofin.load(table(A=[50, 50]), risk_free=0.0252)
    costs = Costs(0, 0, 0, financing_spread=0.0504)
    assert run(market, table(A=[0.25]), costs).equity.iloc[-1] == pytest.approx(100 + 75e-4)
    assert run(market, table(A=[3]), costs).equity.iloc[-1] == pytest.approx(100 - 200 * 3e-4)


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_a_signal_fills_after_the_delay(delay):
    prices = table(A=[10, 20, 40, 80, 160])
    result = run(prices, table(A=[NAN, 1]), delay=delay)
    assert result.trades[["date", "price"]].to_numpy().tolist() == [
        [prices.index[1 + delay], prices["A"].iloc[1 + delay]]
    ]
    assert result.equity.iloc[-1] == 100 * 2 ** (3 - delay)


def test_weights_are_of_the_equity_left_after_costs():
    result = run(table(A=[10, 10, 10], B=[5, 5, 5]), table(A=[1, 0], B=[0, 1]), Costs(20, 80, 0, 0))
    bought = 100 / 1.01
    assert result.equity.tolist() == pytest.approx([bought, *[bought * 0.99 / 1.01] * 2])
    np.testing.assert_allclose(result.weights, [[1, 0], [0, 1], [0, 1]])
    assert result.accounts["cash"].abs().max() < 1e-12
    assert (1 + result.returns).prod() * 100 == pytest.approx(result.equity.iloc[-1])
    assert result.costs["slippage"].sum() == pytest.approx(0.8 * (100 - result.equity.iloc[-1]))


def test_shares_stay_fixed_and_weights_drift():
    result = run(table(A=[10, 30], B=[10, 10]), table(A=[0.5], B=[0.5]))
    assert result.weights.iloc[-1].tolist() == [0.75, 0.25]
    assert len(result.trades) == 2


def test_a_price_that_ends_is_closed_and_says_why():
    prices = table(A=[10, 12, NAN, NAN, NAN, NAN], B=[1] * 6)
    result = run(prices, table(A=[1]), delist_after=3)
    last = result.trades.iloc[-1]
    assert last[["date", "shares", "price", "reason"]].tolist() == [
        prices.index[4],
        -10,
        12,
        "delisted",
    ]
    assert result.equity.tolist() == [100, 120, 120, 120, 120, 120]


def test_a_short_that_loses_everything_stops_the_run():
    result = run(table(A=[10, 15, 21, 5, 5]), table(A=[-1]))
    assert result.equity.tolist() == [100, 50, -10]
    assert result.ruined
    assert result.trades["reason"].tolist() == ["rebalance", "ruin"]
    assert result.summary()[["cagr", "max_drawdown", "wealth"]].tolist() == [-1, 1, 0]
    assert "Ruin" in result.notes[-1]


def test_what_cannot_be_sold_is_not_replaced_on_credit():
    result = run(table(A=[10, NAN, 20, 20], B=[1, 1, 1, 1]), table(A=[0.75, 0], B=[0, 1]))
    np.testing.assert_allclose(result.weights, [[0.75, 0], [0.75, 0.25], [0, 1], [0, 1]])
    assert result.equity.tolist() == [100, 100, 175, 175]


@pytest.mark.parametrize(("patience", "held"), [(3, 0.5), (2, 0)])
def test_a_target_waits_a_while_for_a_first_price(patience, held):
    result = run(
        table(A=[NAN, NAN, 10, 10], B=[1] * 4), table(A=[0.5], B=[0.5]), delist_after=patience
    )
    assert result.weights["A"].tolist() == [0, 0, held, held]
    assert result.events["kind"].tolist() == ([] if held else ["unfilled"])


def test_orders_are_netted_per_ticker():
    orders = [Order({"A": 5, "B": -1}, "x", "entry"), Order({"A": -3}, "y", "hedge")]
    result = run(table(A=[10, 10], B=[20, 20]), Scripted(bar0=orders), Costs(100, 0, 0, 0))
    assert result.equity.iloc[0] == pytest.approx(100 - 0.01 * 40)
    assert result.trades[["shares", "tag", "reason"]].to_numpy().tolist() == [
        [2, "x; y", "entry; hedge"],
        [-1, "x", "entry"],
    ]
    assert len(result.fills) == 3


def test_legs_fill_together_or_not_at_all():
    prices, basket = (
        table(A=[1, 2, 3, 4], B=[1, NAN, NAN, 1]),
        Scripted(bar0=Order({"A": 1, "B": -1})),
    )
    assert run(prices, basket, delay=1).trades["date"].tolist() == [prices.index[3]] * 2
    impatient = run(prices, basket, delay=1, delist_after=2)
    assert impatient.trades.empty
    assert "no price for B" in impatient.events["reason"].item()


def test_a_close_ends_only_its_own_tag():
    opening = [Order({"A": 0.1}, "x"), Order({"A": 0.2}, "y"), Order({"A": 4})]
    script = Scripted(bar0=opening, bar1=Close("x"), bar2=Close(), bar3=Close("y"))
    shares = run(table(A=[1] * 5), script, delay=1).shares["A"]
    assert shares.tolist() == pytest.approx([0, 4.3, 4.2, 0.2, 0], rel=1e-12, abs=0)


def test_a_leg_that_delists_closes_its_basket():
    prices = table(A=[10, 10, 11, 12, 13], B=[10, 9, NAN, NAN, NAN])
    result = run(prices, Scripted(bar0=Order({"A": 1, "B": -1}, "pair")), delist_after=2)
    assert result.trades["reason"].tolist()[2:] == ["B delisted", "delisted"]
    assert result.equity.tolist() == [100, 101, 102, 103, 103]


def rough_market(seed):
    rng = np.random.default_rng(seed)
    prices = random_prices(seed, bars=60, assets=4)
    prices = prices.mask(rng.random(prices.shape) < [0, 0.1, 0.3, 0])
    prices.iloc[: rng.integers(20), 1] = prices.iloc[rng.integers(30, 70) :, 3] = NAN
    return mofin.load(prices, risk_free=0.05), rng


@given(st.integers(0, 10_000), st.integers(0, 3), st.sampled_from([0.3, 1.0, 4.0]))
def test_the_accounting_identity(seed, delay, size):
    market, rng = rough_market(seed)

    def decision():
        amounts, tag = pd.Series(size * rng.normal(size=4), market.tickers), str(rng.integers(2))
        return [amounts, Order(amounts[rng.random(4) < 0.6] / 4, tag), Close(tag), None][
            rng.integers(4)
        ]

    script = Scripted(**{f"bar{bar}": decision() for bar in range(60)})
    result = run(market, script, Costs(10, 30, 0.02, 0.03), delay, delist_after=3)
    # Rebuilt from the list of trades alone.
    prices = market.close.ffill().fillna(0).loc[result.equity.index]
    traded = result.trades.pivot(index="date", columns="ticker", values="shares")
    traded = traded.reindex_like(prices).fillna(0)
    shares = traded.cumsum()
    values, equity = (shares * prices).shift(), result.equity.shift()
    long, short = values.clip(lower=0).sum(axis=1), -values.clip(upper=0).sum(axis=1)
    carry = 0.05 * (equity - long + short) - 0.02 * short - 0.03 * (long - equity).clip(lower=0)
    change = (shares.shift() * prices.diff()).sum(axis=1) + carry.fillna(0) / 252
    change -= 0.004 * (traded.abs() * prices).sum(axis=1)
    np.testing.assert_allclose(100 + change.cumsum(), result.equity, rtol=1e-10, atol=1e-9)
    unpriced = market.close.stack().isna()[
        pd.MultiIndex.from_frame(result.trades[["date", "ticker"]])
    ]
    assert set(result.trades["reason"][unpriced.to_numpy()]) <= {"delisted", "ruin"}


@given(st.integers(0, 10_000))
def test_long_only_never_borrows_and_the_scale_of_prices_is_nothing(seed):
    market, rng = rough_market(seed)
    targets = pd.DataFrame(rng.dirichlet(np.ones(4), 61), market.dates, market.tickers).iloc[::3]
    result = run(market, targets, Costs(), delay=1)
    assert result.accounts["cash"].min() > -1e-10
    scaled = run(market.replace(close=market.close * [10, 1, 0.01, 1]), targets, Costs(), delay=1)
    np.testing.assert_allclose(scaled.returns, result.returns, atol=1e-13)


def test_a_batch_of_books_equals_separate_backtests():
    markets = [rough_market(seed)[0] for seed in range(3)]
    targets = np.random.default_rng(0).normal(0, 0.5, (61, 3, 4))
    books = ledger.Books.in_cash(3, 4, 100.0)
    terms = mofin.BacktestConfig().ledger_params(markets[0], 252)
    quotes = [ledger.with_delistings(market.close.to_numpy(), 10) for market in markets]
    prices = np.ascontiguousarray(np.vstack(quotes))  # each book has its own stretch of bars
    rates = np.tile(0.05 / 252 * (np.arange(61) > 0), 3)
    equity = []
    for bar in range(61):
        bars = 61 * np.arange(3) + bar
        outcome = ledger.step(books, prices, rates, bars, targets[bar], terms, False, np.ones(3))
        equity.append(outcome[1])
    for book, market in enumerate(markets):
        alone = run(market, pd.DataFrame(targets[:, book], market.dates, market.tickers), Costs())
        np.testing.assert_allclose(np.array(equity)[:, book], alone.equity, rtol=1e-12)


@pytest.mark.parametrize("shorts", [False, True])
def test_equity_agrees_with_vectorbt(stocks, shorts):
    import vectorbt

    rng = np.random.default_rng(0)
    weights = pd.DataFrame(rng.dirichlet(np.ones(20), len(stocks)), stocks.dates, stocks.tickers)
    weights = weights * (rng.choice([-0.9, 0.9], weights.shape) if shorts else 1)
    weights[rng.random(len(weights)) < 0.5] = NAN
    theirs = vectorbt.Portfolio.from_orders(
        stocks.close,
        weights.shift(),
        size_type="targetpercent",
        group_by=True,
        cash_sharing=True,
        call_seq="auto",
        init_cash=1e6,
    ).value()
    ours = mofin.backtest(stocks, weights, costs=FREE).equity
    np.testing.assert_allclose(ours, theirs.loc[ours.index], rtol=1e-9)
