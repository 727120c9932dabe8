import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mofin
from mofin import Costs, DataError, Order
from mofin.portfolio import ConstantMix, EqualWeight, Rebalance
from tests.backtesting.strategies import Momentum, Scripted, Spread, TrailingStop, Trend
from tests.helpers import random_prices


def flat(**prices):
    return pd.DataFrame(prices, pd.bdate_range("2024-01-01", periods=3), dtype=float)


def test_cash_of_100_buys_one_share_at_100_only_without_costs():
    free = mofin.orders(flat(A=100), {"A": 1.0}, cash=100, costs=Costs.none())
    assert free["shares"].to_dict() == {"A": 1}
    assert free.attrs["cash"] == 0
    assert mofin.orders(flat(A=100), {"A": 1.0}, cash=100).empty
    assert mofin.orders(flat(A=0.1), {"A": 1}, cash=0.3, costs=Costs.none())["shares"].item() == 3


def test_sales_and_shorts_by_hand():
    trades = mofin.orders(
        flat(A=10, B=30, C=7),
        {"B": 1.2, "C": -0.2},
        holdings={"A": 90},
        cash=100,
        costs=Costs.none(),
    )
    # 40 of B would cost 1,200, and there is 100 + 900 + 196.
    assert trades["shares"].to_dict() == {"A": -90, "C": -28, "B": 39}
    assert trades.attrs["cash"] == 26


def test_orders_are_sized_at_quoted_prices():
    market = mofin.Market(flat(A=5), unadjusted=flat(A=20))
    trades = mofin.orders(market, {"A": 1.0}, holdings={"A": 1}, cash=100, costs=Costs.none())
    assert trades[["shares", "price"]].to_numpy().tolist() == [[5, 20]]
    assert mofin.orders(market, Scripted(bar2=Order({"A": 8})), cash=100)["shares"].item() == 2


def test_leverage_borrows_only_what_the_target_asks():
    assert mofin.orders(flat(A=10), {"A": 1.5}, cash=100, costs=Costs.none())["shares"].item() == 15


def test_a_basket_too_dear_is_cut_in_step():
    trades = mofin.orders(flat(A=10, B=10), Scripted(bar2=Order({"A": 200, "B": -100})), cash=505)
    assert trades["shares"].to_dict() == {"B": -50, "A": 100}


@given(st.integers(0, 10_000), st.booleans())
def test_orders_never_overspend_and_come_near_the_target(seed, shorts):
    rng = np.random.default_rng(seed)
    prices = pd.Series(np.exp(rng.uniform(0, 6, 6)), list("ABCDEF"))
    weights = pd.Series(rng.dirichlet(np.ones(6)), prices.index)
    weights = 2.2 * weights - 0.2 if shorts else weights
    held = pd.Series(rng.integers(0, 60, 6) * rng.integers(0, 2, 6), prices.index)
    cash = rng.choice([1, 5_000, 1e6])
    trades = mofin.orders(flat(**prices), weights, holdings=held, cash=cash)
    left = cash - trades["value"].sum() - 5e-4 * trades["value"].abs().sum()
    assert left >= -1e-6
    assert trades.attrs["cash"] == pytest.approx(left)
    after = held.add(trades["shares"], fill_value=0)
    assert shorts or after.min() >= 0
    assert (after * prices - weights * (left + after @ prices)).abs().max() <= prices.sum()


STRATEGIES = [
    EqualWeight("week"),
    ConstantMix({"S0": 1.3, "S1": -0.3}, 7),
    Rebalance(lookback=30, every=15, points=10),
    Momentum(every=9),
    TrailingStop(),
    Spread(),
    Trend(),
]


@pytest.mark.parametrize("strategy", STRATEGIES, ids=lambda strategy: strategy.describe())
def test_orders_from_cut_data_are_the_backtests_next_trades(strategy):
    prices, compared = random_prices(0, bars=90, assets=3) ** 3 / 1e4, 0
    prices["S1"] = prices["S0"] * (1 + 0.05 * np.sin(np.arange(91) / 2))
    for cut in range(45, 90):
        # Tomorrow's price is today's, so that sizes can match to the share.
        full = prices.copy()
        full.iloc[cut + 1] = full.iloc[cut]
        result = mofin.backtest(full, strategy, start=full.index[40])
        today, tomorrow = full.index[cut : cut + 2]
        account = {"holdings": result.shares.loc[today], "cash": result.accounts["cash"][today]}
        found = mofin.orders(full.loc[:today], strategy, start=full.index[40], **account)["shares"]
        expected = result.trades[result.trades["date"] == tomorrow].set_index("ticker")["shares"]
        assert set(found.index) <= set(expected.index)
        assert (expected.sub(found, fill_value=0).abs() < 3).all()
        compared += len(found) > 0
    assert compared >= 2


def test_a_newcomer_between_rebalances_gets_the_strategys_positions():
    prices = random_prices(assets=3)
    trades = mofin.orders(prices, EqualWeight(), cash=1e7)
    held = mofin.backtest(prices, EqualWeight()).weights.iloc[-1]
    np.testing.assert_allclose(trades["weight"].sort_index(), held, atol=1e-4)
    assert set(trades["reason"]) == {"as held since 2020-12-01"}


def test_a_close_ends_what_is_really_held():
    script = Scripted(bar0=Order({"A": 500, "B": -500}, "pair"), bar2=mofin.Close("pair"))
    trades = mofin.orders(flat(A=10, B=10), script, holdings={"A": 7, "B": -7}, cash=100)
    assert trades["shares"].to_dict() == {"A": -7, "B": 7}


def test_no_decision_and_a_hold_trade_nothing():
    account = {"holdings": {"A": 5}, "cash": 100}
    assert mofin.orders(flat(A=1), Scripted(), **account).empty
    holding = mofin.orders(flat(A=1), Scripted(bar2=mofin.Hold("unsure")), **account)
    assert holding.empty
    assert "unsure" in holding.attrs["notes"][0]


@pytest.mark.parametrize(
    ("account", "message"),
    [
        ({}, "worth 0.00"),
        ({"holdings": {"ZZ": 1}}, "ZZ, not in the market"),
        ({"holdings": {"S0": np.nan}, "cash": 1}, "NaN"),
    ],
)
def test_bad_accounts(account, message):
    prices = random_prices(assets=2)
    prices.iloc[-20:, 1] = np.nan
    with pytest.raises(DataError, match=message):
        mofin.orders(prices, {"S0": 1}, **account)


def test_a_stop_on_equity_is_not_tripped_by_a_small_account():
    class Stops(mofin.Strategy):
        def decide(self, past, book):
            book.memory["peak"] = max(book.memory.get("peak", 0), book.equity)
            return {"A": float(book.equity > book.memory["peak"] / 2)}

    assert mofin.orders(flat(A=10), Stops(), holdings={"A": 200}, cash=1).empty


@pytest.mark.parametrize(
    ("strategy", "account", "words"),
    [
        ({"A": 2.0}, {"cash": 1000}, "times the account's value, with 9"),
        ({"A": 1.0}, {"holdings": {"B": 0.9}, "cash": 20}, "off target, most in"),
        (Scripted(bar0=Order({"A": 5})), {"cash": 100}, "already holds A"),
        (
            pd.DataFrame({"A": [1, 0]}, ["2024-01-02", "2024-01-06"]),
            {"cash": 100},
            "not yet in force",
        ),
    ],
)
def test_surprises_get_a_note(strategy, account, words):
    notes = mofin.orders(flat(A=10, B=100), strategy, **account).attrs["notes"]
    assert words in " ".join(notes)


@pytest.mark.parametrize("strategy", [{"A": 20, "B": 25}, Scripted(bar2=Order({"A": -10_000}))])
def test_absurd_leverage_is_refused(strategy):
    with pytest.raises(DataError, match="times the account's value"):
        mofin.orders(flat(A=10, B=10), strategy, cash=1000)


@pytest.mark.parametrize("every", ["never", "day"])
def test_a_strategy_that_is_flat_at_the_close_sells_before_it_however_often_it_is_fitted(every):
    class DayTrader(mofin.Strategy):
        flat_at_close = True

        def fit(self, past):
            return {"A": 1.0}

        def order_cautions(self, market):
            return ["Mine."]

    hours = pd.date_range("2024-01-01", "2024-01-04 14:00", freq="h")
    prices = pd.DataFrame({"A": 100.0}, hours[(hours.hour >= 10) & (hours.hour <= 15)])
    trades = mofin.orders(prices, DayTrader(every=every), holdings={"A": 100}, cash=1000)
    assert trades[["shares", "reason"]].to_numpy().tolist() == [[-100, "flat at close"]]
    assert "Mine." in trades.attrs["notes"]


def notes_of(prices, strategy, **account):
    return " ".join(mofin.orders(prices, strategy, **account).attrs["notes"])


@pytest.mark.parametrize(
    ("freq", "days_ago", "is_old"), [("B", 1, False), ("B", 8, True), ("7D", 8, False)]
)
def test_orders_say_when_their_prices_are_old(freq, days_ago, is_old):
    last = pd.Timestamp.today().normalize() - pd.Timedelta(days=days_ago)
    prices = random_prices(bars=19).set_axis(pd.date_range(end=last, periods=20, freq=freq))
    assert ("The prices are old" in notes_of(prices, EqualWeight(), cash=1e6)) == is_old


def test_orders_repeat_the_strategys_cautions():
    class Doubtful(EqualWeight):
        def cautions(self):
            return ["I picked these by eye."]

    assert "I picked these by eye." in notes_of(random_prices(), Doubtful(), cash=1e6)


@pytest.mark.parametrize(
    "strategy",
    [EqualWeight(), Rebalance(lookback=60, constraints=mofin.Constraints(max_turnover=0.2))],
    ids=["near enough", "reads holdings"],
)
def test_a_deposit_that_is_not_invested_is_explained(strategy):
    prices = random_prices()
    held = mofin.backtest(prices, strategy).shares.iloc[-1]
    assert "not invested" not in notes_of(prices, strategy, holdings=held)
    trades = mofin.orders(prices, strategy, holdings=held, cash=10_000)
    assert trades.empty
    assert "Cash of about 10,000 is not invested" in " ".join(trades.attrs["notes"])


def test_a_large_deposit_is_invested():
    prices = random_prices()
    held = mofin.backtest(prices, EqualWeight()).shares.iloc[-1]
    assert mofin.orders(prices, EqualWeight(), holdings=held, cash=100_000).attrs["cash"] < 1_000


@pytest.mark.parametrize(
    ("gone", "target", "bought"),
    [(5, {"A": 0.5, "GONE": 0.5}, 0), (5, {"A": 1}, 0), (-2, {"A": 1}, -2)],
)
def test_a_delisted_holding_counts_at_its_last_price_and_is_not_spent(gone, target, bought):
    prices = pd.DataFrame({"A": 10.0, "GONE": 10.0}, pd.bdate_range("2024-01-01", periods=30))
    prices.iloc[5:, 1] = np.nan
    trades = mofin.orders(prices, target, holdings={"A": 5, "GONE": gone}, costs=Costs.none())
    assert trades["shares"].to_dict() == ({"A": bought} if bought else {})
    assert f"GONE (counted as {10 * gone:.2f})" in " ".join(trades.attrs["notes"])


def test_a_strategy_plans_for_the_size_of_the_real_account(stocks):
    class ShyIfLarge(mofin.Strategy):
        def planning_for(self, config):
            self.weight = 0.1 if config.capital > 1e8 else 1.0
            return self

        def fit(self, past):
            return {"KO": self.weight}

    trades = mofin.orders(stocks, ShyIfLarge(every=1), cash=1e9)
    assert trades["weight"]["KO"] == pytest.approx(0.1, abs=1e-3)
