import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import mofin
from mofin import Backtest, Close, Costs, DataError, Market, Order
from mofin.backtesting.liquidity import typical_traded_values, unit_impact
from tests.backtesting.strategies import Scripted
from tests.helpers import random_prices, with_volumes

ONLY_IMPACT = Costs(0, 0, 0, 0, impact=1)
# Twenty returns, of +25% and −20% in turn: each is 22.5% from their mean.
SIGMA = 0.225 * (20 / 19) ** 0.5


def seesaw(bars=23):
    """Two assets that are back at 100 at bar 20. 1,000,000 of A trades a bar, and 40,000 of B."""
    prices = np.where(np.arange(bars) % 2, 125.0, 100.0)
    close = pd.DataFrame({"A": prices, "B": prices}, pd.bdate_range("2021-01-04", periods=bars))
    return Market(close, volume=[1e6, 4e4] / close, risk_free=0.0, units=None)


def test_an_order_pays_the_square_root_law():
    costs = Costs(10, {"A": 20, "*": 0}, 0, 0, impact={"A": 0.5, "B": 1})
    strategy = Scripted(bar20=Order({"A": 100, "B": -100}, tag="pair"))
    result = mofin.backtest(seesaw(), strategy, costs=costs, delay=0)
    # 10,000 is 1% of A's volume and 25% of B's.
    impact = np.array([0.5 * SIGMA * 10_000 * 0.1, SIGMA * 10_000 * 0.5])
    assert result.paid.iloc[20].tolist() == pytest.approx(impact + np.array([30, 10]))
    assert result.fills["cost"].tolist() == pytest.approx(impact + np.array([30, 10]))
    items = result.summary()[["commission", "slippage", "impact"]]
    assert items.tolist() == pytest.approx([20, 20, impact.sum()])
    assert result.equity.iloc[20] == pytest.approx(1e6 - 40 - impact.sum())


def test_orders_of_one_bar_pay_impact_on_their_net():
    orders = [Order({"A": 300}, tag="one"), Order({"A": -200}, tag="other")]
    result = mofin.backtest(seesaw(), Scripted(bar20=orders), costs=ONLY_IMPACT, delay=0)
    assert result.paid.sum(axis=None) == pytest.approx(SIGMA * 10_000 * 0.1)


@pytest.mark.parametrize("capital", [1e4, 1e7, 1e10, 1e15])
def test_a_target_is_of_the_equity_that_impact_leaves(capital):
    market = seesaw()
    result = mofin.backtest(
        market, {"A": 1.0}, costs=ONLY_IMPACT, delay=0, capital=capital, start=market.dates[20]
    )
    left = brentq(lambda q: q + SIGMA * q * (q / 1e6) ** 0.5 - capital, 0, capital, rtol=1e-14)
    assert result.equity.iloc[0] == pytest.approx(left, rel=1e-9)
    assert result.weights.iloc[0].tolist() == pytest.approx([1, 0])


def test_a_sale_that_costs_more_than_it_raises_is_ruin():
    market = seesaw()
    targets = pd.DataFrame({"B": [1.0, 0.0]}, market.dates[20:22])
    assert mofin.backtest(market, targets, costs=ONLY_IMPACT, delay=0, capital=1e9).ruined


def test_each_asset_pays_its_own_short_fee():
    close = pd.DataFrame({"A": 10.0, "B": 20.0}, pd.bdate_range("2021-01-04", periods=3))
    market = Market(close, periods_per_year=250, risk_free=0.0)
    costs = Costs(0, 0, {"A": 0.25, "*": 0.05}, 0)
    result = mofin.backtest(
        market, Scripted(bar0=Order({"A": -100, "B": -100})), costs=costs, delay=0
    )
    assert result.costs["short_fee"].tolist() == pytest.approx([0, 1.4, 1.4])


@given(st.integers(0, 999), st.integers(0, 2), st.sampled_from([1e4, 1e7, 1e9]))
def test_the_items_explain_every_change_in_equity(seed, delay, capital):
    close = random_prices(seed, 90, 4)
    close.iloc[30:33, 0] = close.iloc[60:, 1] = np.nan
    market = with_volumes(close, seed)
    weights = np.random.default_rng(seed).normal(0, 0.4, close.shape)
    costs = Costs({close.columns[0]: 9}, 3, {close.columns[2]: 0.3}, impact=1)
    targets = pd.DataFrame(weights, close.index, close.columns).iloc[::3]
    result = mofin.backtest(market, targets, costs=costs, delay=delay, capital=capital)
    marks = result.prices.ffill()
    gains = (result.shares.shift() * marks.diff()).sum(axis=None)
    net = gains + result.accounts["interest"].sum() - result.costs.sum(axis=None)
    assert result.equity.iloc[-1] == pytest.approx(capital + net, abs=1e-9 * capital)

    traded = np.abs(np.diff(result.shares, axis=0, prepend=0) * marks.to_numpy())
    impact = (unit_impact(market)[: len(traded)] * traded**1.5).sum(axis=1)
    np.testing.assert_allclose(result.costs["impact"], impact, atol=1e-12 * capital)


@given(st.integers(0, 999), st.integers(0, 199))
def test_volatility_and_volume_are_those_of_pandas_and_read_no_later_bar(seed, bar):
    rng = np.random.default_rng(seed)
    close = random_prices(seed, 200, 3)
    volume = pd.DataFrame(rng.integers(1, 9, close.shape) * 1e5, close.index, close.columns)
    volume.iloc[5:] = volume.iloc[5:].mask(rng.random(volume.iloc[5:].shape) < 0.2)
    market = Market(close, volume=volume, periods_per_year=252)
    usual = (close * volume).rolling(63, min_periods=1).median()
    sigma = close.pct_change().rolling(63, min_periods=10).std().fillna(0.02)
    np.testing.assert_allclose(unit_impact(market), sigma / usual**0.5, rtol=1e-9)
    known_then = ONLY_IMPACT.quote(market.bars(0, bar + 1))
    np.testing.assert_allclose(known_then.impact, (sigma / usual**0.5).iloc[bar], rtol=1e-9)


def test_an_asset_that_seldom_trades_has_its_mean_volume():
    market = seesaw(20)
    volume = market.volume.copy()
    volume.iloc[:15, 0] = 0
    assert typical_traded_values(market.replace(volume=volume))[-1, 0] == pytest.approx(250_000)


@pytest.mark.parametrize("nothing", [0.0, np.nan])
def test_an_asset_without_volume_counts_as_the_least_traded(nothing):
    market = seesaw()
    market = market.replace(volume=market.volume.assign(A=nothing))
    result = mofin.backtest(market, Scripted(bar20=Order({"A": 100})), costs=ONLY_IMPACT, delay=0)
    assert result.paid.sum(axis=None) == pytest.approx(SIGMA * 10_000 * 0.5)
    assert any("impact of A is as in the least traded" in note for note in result.notes)


def test_impact_is_refused_where_there_are_no_volumes():
    market = seesaw()
    with pytest.raises(DataError, match="impact needs volumes, and these prices have none"):
        mofin.backtest(market.close, {"A": 1.0}, costs=ONLY_IMPACT)
    late = market.replace(volume=market.volume.iloc[10:].reindex(market.dates))
    with pytest.raises(DataError, match="no asset has one in the 63 bars to 2021-01-04"):
        mofin.backtest(late, {"A": 1.0}, costs=ONLY_IMPACT)
    assert not mofin.backtest(late, {"A": 1.0}, costs=ONLY_IMPACT, start=late.dates[10]).ruined


def test_a_backtest_says_when_its_trades_are_large():
    def notes(shares):
        strategy = Scripted(bar20=Order({"B": shares}, tag="b"), bar21=Close("b"))
        return " ".join(mofin.backtest(seesaw(), strategy, delay=0).notes)

    assert "one in B on 2021-02-02 is 25% of what usually trades" in notes(80)
    assert "No market impact is charged" in notes(80)
    assert "against volume" not in notes(15)


def test_orders_set_money_aside_for_impact():
    table = mofin.orders(seesaw(21), {"A": 1.0}, cash=1e6, costs=ONLY_IMPACT)
    left = brentq(lambda q: q + SIGMA * q * (q / 1e6) ** 0.5 - 1e6, 0, 1e6)
    assert table.loc["A", "shares"] == left // 100
    assert 0 <= table.attrs["cash"] < 140
    assert any("large against volume" in note for note in table.attrs["notes"])


def test_costs_by_asset_are_saved(tmp_path):
    costs = Costs(slippage_bps=pd.Series({"A": 1, "APPL": 2}), impact={"B": 1})
    result = mofin.backtest(seesaw(), {"A": 0.5, "B": 0.5}, costs=costs, capital=1000)
    result.save(tmp_path)
    loaded = Backtest.load(tmp_path)
    assert loaded.config.costs == costs
    assert loaded.config.costs.slippage_bps == {"A": 1, "APPL": 2, "*": 4}
    pd.testing.assert_frame_equal(loaded.costs, result.costs, check_freq=False)


def test_a_misspelt_ticker_is_noted():
    result = mofin.backtest(seesaw(), {"A": 1.0}, costs=Costs(slippage_bps={"a": 50}))
    assert "The costs name a, not among the assets." in result.notes


@pytest.mark.parametrize("level", [-1, np.nan, "high", 5000])
def test_a_bad_cost_names_its_asset(level):
    with pytest.raises((ValueError, TypeError), match="slippage_bps of A"):
        Costs(slippage_bps={"A": level})


def test_orders_follow_what_an_account_of_that_size_would_hold():
    market = with_volumes(random_prices(2, 135, 4), traded=1e7)
    strategy = mofin.portfolio.Rebalance(lookback=60)
    costs = Costs(impact=1)
    large, small = (
        mofin.backtest(market, strategy, costs=costs, capital=size) for size in (1e9, 1e6)
    )
    table = mofin.orders(market, strategy, cash=large.equity.iloc[-1], costs=costs)
    ordered = table["weight"].reindex(market.tickers, fill_value=0)
    gap = (large.weights.iloc[-1] - small.weights.iloc[-1]).abs().sum()
    assert (ordered - large.weights.iloc[-1]).abs().sum() < gap / 5


def test_a_frontier_on_margin_plans_with_each_assets_short_fee():
    market = mofin.load(random_prices(0, 250, 4), risk_free=0.0)
    limits = mofin.Constraints(min_weight=-0.5, margin=mofin.Margin())
    fees = np.array([0.2, 0.01, 0.01, 0.01])
    costs = Costs(short_fee=dict(zip(market.tickers, fees, strict=True)), financing_spread=0)
    front = mofin.frontier(market, constraints=limits, costs=costs, points=5, effort=0.1)
    weights = front.solutions[market.tickers]
    by_hand = weights @ market.returns.mean() * 252 + weights.clip(upper=0) @ fees
    assert (weights < 0).any(axis=None)
    np.testing.assert_allclose(front.scores["return"], by_hand, atol=1e-9)
