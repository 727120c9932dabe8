"""A point-in-time universe, for every kind of strategy."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.portfolio import BuyAndHold, EqualWeight, InverseVolatility, Rebalance
from tests.helpers import prices_from, random_prices, random_returns

FREE = mofin.Costs(commission_bps=0, slippage_bps=0, short_fee=0)
LEAVES = 110  # the first bar on which S0 is no member, in the middle of a month
JOINS = 150


def with_members(prices, **spells):
    members = pd.DataFrame(True, prices.index, prices.columns)
    for ticker, outside in spells.items():
        members.iloc[outside, members.columns.get_loc(ticker)] = False
    return mofin.load(prices, members=members)


@pytest.fixture(scope="module")
def market():
    return with_members(random_prices(0, 250, 4), S0=slice(LEAVES, None), S1=slice(JOINS))


class EveryBar(mofin.Strategy):
    def decide(self, past, book):
        return dict.fromkeys(past.tickers, 0.25)


class Once(mofin.Strategy):
    def __init__(self, *orders, bar=0):
        self.orders = list(orders)
        self.bar = bar

    def decide(self, past, book):
        return self.orders if len(past) == self.bar + 1 else None


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_a_leaver_is_sold_at_the_price_after_the_delay_and_nothing_else_trades(market, delay):
    result = mofin.backtest(market, BuyAndHold({"S0": 0.5, "S2": 0.5}), costs=FREE, delay=delay)
    growth = market.close / market.close.iloc[delay]
    by_hand = 5e5 * (growth["S0"].iloc[LEAVES + delay] + growth["S2"].iloc[-1])
    assert result.equity.iloc[-1] == pytest.approx(by_hand, rel=1e-12)
    (event,) = result.events.itertuples()
    assert (event.date, event.kind) == (market.dates[LEAVES + delay], "left the universe")


def test_the_sale_pays_its_costs(market):
    costs = mofin.Costs(commission_bps=10, slippage_bps=0)
    result = mofin.backtest(market, BuyAndHold({"S0": 1.0}), costs=costs)
    value = result.shares["S0"].iloc[LEAVES] * market.close["S0"].iloc[LEAVES + 1]
    assert result.equity.iloc[-1] == pytest.approx(value * 0.999)


@pytest.mark.parametrize("halt", [3, 25])
def test_a_halted_leaver_is_sold_when_it_reopens(halt):
    prices = random_prices(1, 250, 3)
    prices.iloc[LEAVES : LEAVES + halt, 0] = np.nan
    market = with_members(prices, S0=slice(LEAVES, None), S1=slice(LEAVES + 15, None))
    result = mofin.backtest(market, BuyAndHold({"S0": 0.5, "S1": 0.5}), costs=FREE)
    growth = prices / prices.iloc[1]
    by_hand = 5e5 * (growth["S0"].iloc[LEAVES + halt] + growth["S1"].iloc[LEAVES + 16])
    assert result.equity.iloc[-1] == pytest.approx(by_hand, rel=1e-12)
    assert not result.shares.iloc[-1].any()


STRATEGIES = {
    "equal": EqualWeight,
    "banded": lambda: EqualWeight(band=0.01),
    "inverse volatility": lambda: InverseVolatility(60),
    "rebalance": lambda: Rebalance(optimizer="risk_parity", lookback=60),
    "fixed": lambda: dict.fromkeys(["S0", "S1", "S2"], 0.3),
    "table": lambda: random_prices(0, 250, 4).iloc[::30] * 0 + 0.25,
    "decide": EveryBar,
    "allocator": lambda: mofin.bandits.Allocator(every="month"),
}


@pytest.mark.parametrize("name", STRATEGIES)
def test_only_members_are_held(market, name):
    held = mofin.backtest(market, STRATEGIES[name]()).shares.reindex(market.dates) > 0
    assert held["S0"].iloc[LEAVES]
    assert not held["S0"].iloc[LEAVES + 1 :].any()
    assert not held["S1"].iloc[: JOINS + 1].any()
    assert held["S1"].iloc[JOINS + 35]


def test_a_fit_sees_the_members_with_their_earlier_history(market):
    result = mofin.backtest(market, InverseVolatility(120, every=1), costs=FREE, delay=0)
    inverse = 1 / market.returns.iloc[JOINS - 120 : JOINS, 1:].std()
    np.testing.assert_allclose(
        result.weights.loc[market.dates[JOINS]], [0, *inverse / inverse.sum()]
    )


def test_members_throughout_change_nothing():
    prices = random_prices(2, 120, 4)
    plain = mofin.backtest(prices, EqualWeight())
    assert mofin.backtest(with_members(prices), EqualWeight()).equity.equals(plain.equity)


@pytest.mark.parametrize("seed", range(6))
def test_no_non_member_is_held_past_its_first_price(seed):
    rng = np.random.default_rng(seed)
    prices = random_prices(seed, 200, 5)
    prices.iloc[1:, 1:] = prices.iloc[1:, 1:].mask(rng.random((200, 4)) < 0.1)
    prices.iloc[60:80, 1] = np.nan
    members = pd.DataFrame((rng.random(prices.shape) < 0.05).cumsum(axis=0) % 2 == 0, *prices.axes)
    delay = seed % 3
    market = mofin.load(prices, members=members)
    result = mofin.backtest(market, EqualWeight("week"), delay=delay, costs=FREE)
    must_be_out = ~members.shift(delay, fill_value=True) & prices.notna()
    assert not result.shares[must_be_out].any(axis=None)
    gains = (result.shares.shift() * prices.ffill().diff()).sum(axis=1)
    np.testing.assert_allclose(result.equity.diff().iloc[1:], gains.iloc[1:], atol=1e-6)


@pytest.mark.parametrize("delay", [0, 2])
def test_a_basket_is_closed_whole_and_an_untagged_leaver_alone(market, delay):
    strategy = Once(mofin.Order({"S0": 100, "S2": -100}, "pair"), mofin.Order({"S0": 7, "S3": 5}))
    result = mofin.backtest(market, strategy, delay=delay)
    assert result.shares.iloc[LEAVES + delay - 1].tolist() == [107, 0, -100, 5]
    assert result.shares.iloc[LEAVES + delay].tolist() == [0, 0, 0, 5]
    assert result.fills.groupby("ticker")["shares"].sum().to_dict() == {"S0": 0, "S2": 0, "S3": 5}


def test_an_order_for_a_non_member_is_cancelled_whole(market):
    result = mofin.backtest(market, Once(mofin.Order({"S1": 100, "S2": -100}, "pair")))
    assert not result.shares.any(axis=None)
    assert result.events["reason"].tolist() == ["pair was cancelled: S1 is not a member."]


def test_a_basket_that_is_on_its_way_as_a_leg_leaves_is_closed_again(market):
    strategy = Once(mofin.Order({"S0": 100, "S2": -100}, "pair"), bar=LEAVES - 1)
    held = mofin.backtest(market, strategy, delay=3).shares.any(axis=1)
    assert np.flatnonzero(held).tolist() == [LEAVES + 2]


def test_the_pairs_trader_holds_no_leaver(stocks):
    prices = stocks.between("2019", "2021").close.iloc[:, :8]
    trader = mofin.pairs.Trader()
    held = mofin.backtest(prices, trader).shares != 0
    ticker = held.iloc[-100].idxmax()
    assert held[ticker].iloc[-100]
    result = mofin.backtest(with_members(prices, **{ticker: slice(-100, None)}), trader)
    assert result.shares[ticker].iloc[-100]
    assert not result.shares[ticker].iloc[-99:].any()
    assert f"{ticker} left the universe" in set(result.fills["reason"])
    assert "cancelled" not in set(result.events["kind"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"method": "direct", "network": "mlp"}, {"method": "ppo", "network": "mlp"}],
    ids=["default", "direct", "ppo"],
)
def test_an_agent_holds_only_members(options):
    rising = prices_from(random_returns(3, 1200, 4) + 0.002)  # or it would choose cash
    market = with_members(rising, S0=slice(1100, None), S1=slice(1150))
    agent = mofin.rl.train(market, steps=2048, **options)
    shares = agent.test(market).shares.reindex(market.dates).fillna(0)
    assert shares.iloc[-1].any()
    assert not shares["S0"].iloc[1101:].any()
    assert not shares["S1"].iloc[:1151].any()


def test_a_frontier_chooses_among_the_members_at_its_last_fitted_bar(market):
    assert mofin.frontier(market, points=3).solutions.columns.tolist() == ["S1", "S2", "S3"]
    front = mofin.frontier(market, points=3, holdout=market.dates[100])
    assert front.solutions.columns.tolist() == ["S0", "S2", "S3"]
    returns = market.returns.loc[front.holdout_returns.index, ["S0", "S2", "S3"]].copy()
    returns.loc[market.dates[LEAVES + 2] :, "S0"] = 0
    np.testing.assert_allclose(front.holdout_returns["1"], returns @ front.solutions.iloc[1])


@pytest.mark.parametrize("name", ["equal", "banded", "decide", "rebalance", "table"])
@pytest.mark.parametrize("late", [0, 2])
def test_orders_sell_a_leaver_between_rebalancing_dates(market, name, late):
    past = market.bars(0, LEAVES + 1 + late)
    holdings = {"S0": 10, "S2": 3000, "S3": 3000}
    trades = mofin.orders(past, STRATEGIES[name](), holdings=holdings)
    assert trades.loc["S0", "after"] == 0
    assert "S1" not in trades.index


def test_orders_close_a_basket_with_a_leaver(market):
    strategy = Once(mofin.Order({"S0": 100, "S2": -100}, "pair"))
    holdings = {"S0": 100, "S2": -100}
    trades = mofin.orders(market.bars(0, LEAVES + 1), strategy, holdings=holdings, cash=1e6)
    assert trades["shares"].to_dict() == {"S0": -100, "S2": 100}
