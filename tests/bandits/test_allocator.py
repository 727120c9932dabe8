import json

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import EqualWeight
from mofin.bandits import METHODS, Allocator, AllocatorBacktest, market_of
from mofin.bandits.losses import bar_losses
from mofin.core import from_saved
from tests.helpers import random_prices

FREE = mofin.Costs.none()


def prices_of(returns):
    table = pd.DataFrame(returns)
    return 100 * (1 + table.set_axis(pd.bdate_range("2001", periods=len(table)))).cumprod()


@pytest.fixture(scope="module")
def ragged():
    returns = np.random.default_rng(0).normal(4e-4, 0.01, (130, 4))
    prices = prices_of(returns).set_axis(["whole", "late", "holed", "gone"], axis=1)
    prices.iloc[:50, 1] = prices.iloc[39:44, 2] = prices.iloc[70:, 3] = np.nan
    return prices


@pytest.fixture(scope="module")
def stocks():
    return mofin.load("sample:stocks", start="2021").select(["AAPL", "KO", "XOM"])


# Two losses of three arms, beyond equal weight's, where the remaining loss is the same for all.
# Under these weights the index is then the worse of the two plus a tenth of the better. That is
# least where they are even, with the first two arms mixed two to one.
GAPS = 4e-4 * np.array([[-2, 1], [2, -4], [0, 3]])
WEIGHTS = [1, 1, 0.1]
BEST = [2 / 3, 1 / 3, 0]


def assert_finds_the_best(prices, within, method, **options):
    result = mofin.backtest(prices, Allocator(method, weights=WEIGHTS, every=50, **options))
    assert result.records["mixture"].iloc[-5:].mean().tolist() == pytest.approx(BEST, abs=within)
    assert result.records["parts"]["gini"]["strategy"] < 0


@pytest.mark.parametrize("method", ["ogde", "lp"])
def test_it_finds_a_planted_balance_of_return_and_downside(method):
    # A return of m ± s loses (s − m)/2 on average. The signs cancel in pairs, which keeps m exact.
    mean = 1e-3 - GAPS[:, 0]
    swing = mean + 2 * (2e-3 + GAPS[:, 1]) / np.sqrt(2 * np.pi / 252)
    signs = np.random.default_rng(0).permuted(np.tile([1, -1], (750, 1)), axis=1).reshape(-1, 1)
    assert_finds_the_best(prices_of(np.vstack([np.zeros(3), mean + signs * swing])), 0.05, method)


@pytest.mark.parametrize(("feedback", "within"), [("full", 0.03), ("bandit", 0.1)])
@pytest.mark.parametrize("method", ["ogde", "lp", "contextual"])
def test_it_finds_a_planted_balance_of_return_and_cost(method, feedback, within):
    noise, paid = np.random.default_rng(0).normal(0, 5e-4, (1000, 3)), 2e-3 + GAPS[:, 1]
    prices = prices_of(8e-3 - GAPS[:, 0] - paid + noise)
    assert_finds_the_best(prices, within, method, feedback=feedback, own_costs=0 * prices + paid)


@pytest.mark.parametrize("feedback", ["full", "bandit"])
@pytest.mark.parametrize("method", METHODS)
def test_no_look_ahead(ragged, method, feedback):
    assert mofin.check_lookahead(ragged, Allocator(method, feedback=feedback, every=10), cuts=1)


def test_an_arm_is_funded_from_enough_history_until_it_stops(ragged):
    plan = Allocator(every=1).plan(mofin.load(ragged), ragged.index[20]).reindex(ragged.index)
    assert plan.iloc[20:].sum(axis=1).to_numpy() == pytest.approx(1)
    assert plan["late"].gt(0).argmax() == 70
    assert plan["gone"].iloc[79:].eq(0).all()
    assert plan["holed"].iloc[39:44].gt(0).all()


def test_losses_by_hand_across_a_short_gap_a_halt_and_a_bankruptcy():
    close = pd.DataFrame({"a": [100, 90, np.nan, np.nan, np.nan, 72, 0, np.nan]})
    own_costs = pd.DataFrame({"a": {1: 0.01}})
    gap = bar_losses(close, own_costs, 2 * np.pi, delist_after=10)[:, 0]
    assert np.isnan(gap[[0, 7]]).all()
    assert not gap[2:5].any()
    assert gap[[1, 5, 6]] == pytest.approx(np.array([[0.09, 0.1, 0.01], [0.2, 0.4, 0], [1, 1, 0]]))
    halt = bar_losses(close, own_costs, 2 * np.pi, delist_after=2)[:, 0]
    assert np.isnan(halt[3:5]).all()
    assert halt[5] == pytest.approx([0.2, 0.2, 0])


def test_of_two_like_strategies_it_funds_the_cheaper(stocks):
    dear = mofin.backtest(stocks, EqualWeight(1), costs=mofin.Costs(100))
    market, own_costs = market_of({"dear": dear, "free": mofin.backtest(stocks, EqualWeight(1))})
    result = mofin.backtest(market, Allocator("lp", own_costs=own_costs), costs=FREE)
    assert result.records["mixture"]["free"].to_numpy() == pytest.approx(1)
    assert not result.costs.to_numpy().any()
    parts, free = result.records["parts"], own_costs["free"].iloc[22:]
    assert parts["cost"]["strategy"] == pytest.approx(252 * free.mean())
    gross = market.returns["free"][free.index] + free
    assert parts["return"]["strategy"] == pytest.approx(252 * gross.mean())
    assert result.saved_strategy is None


def test_the_default_trades_little_and_its_page_shows_the_gini_index(stocks, tmp_path):
    result = mofin.backtest(stocks, Allocator())
    assert result.summary()["turnover"] < 2
    page = result.report(tmp_path / "page.html").read_text()
    assert "Mixture" in page
    assert "Gini index" in page


def test_its_records_are_read_back_after_saving(stocks, tmp_path):
    result = mofin.backtest(stocks, Allocator())
    result.save(tmp_path)
    loaded = AllocatorBacktest.load(tmp_path).allocation
    for name in ("mixture", "parts", "gini"):
        pd.testing.assert_frame_equal(getattr(loaded, name), result.records[name], check_freq=False)


def test_a_run_that_never_held_an_arm_has_no_records_and_still_a_page(stocks, tmp_path):
    result = mofin.backtest(stocks.bars(0, 22), Allocator())
    assert result.allocation is None
    assert result.tables() == []
    assert "Gini index" not in result.report(tmp_path / "page.html").read_text()


def test_orders_follow_the_mixture_of_a_saved_strategy(stocks):
    strategy = Allocator(feedback="bandit", weights=[3, 2, 1], every="week", seed=4)
    rebuilt = from_saved(json.loads(json.dumps(strategy.to_saved())))
    bought = mofin.orders(stocks, rebuilt, cash=1e7)["weight"].reindex(stocks.tickers, fill_value=0)
    planned = strategy.plan(stocks, stocks.dates[20]).iloc[-1]
    assert bought.to_numpy() == pytest.approx(planned.to_numpy(), abs=0.01)


def test_bad_arguments(stocks):
    with pytest.raises(ValueError, match="Did you mean 'ogde'"):
        Allocator("ogd")
    with pytest.raises(ValueError, match="Did you mean 'bandit'"):
        Allocator(feedback="bandits")
    with pytest.raises(ValueError, match="Only ogde takes steps"):
        Allocator("lp", step=2)
    with pytest.raises(ValueError, match="three weights"):
        Allocator(weights=[1, 0.5])
    with pytest.raises(mofin.DataError, match="nothing to choose among"):
        mofin.backtest(stocks.select("KO"), Allocator())
    with pytest.raises(mofin.DataError, match="none of them an arm"):
        mofin.backtest(stocks, Allocator(own_costs=0 * stocks.close.add_prefix("x")))
    with pytest.raises(mofin.DataError, match="from 0 to 1"):
        Allocator(own_costs=stocks.close)
    with pytest.raises(TypeError, match="Backtest or a Series"):
        market_of({"a": [0.1]})


def test_funds_keep_their_risk_free_rate_and_a_mistyped_cost_column_is_refused():
    market = mofin.load(random_prices(1, 120), risk_free=0.04)
    runs = {"carry": mofin.portfolio.EqualWeight(), "value": mofin.portfolio.BuyAndHold()}
    funds, own_costs = market_of({name: mofin.backtest(market, x) for name, x in runs.items()})
    assert funds.risk_free == pytest.approx(0.04)
    with pytest.raises(mofin.DataError, match="Did you mean 'carry'"):
        mofin.backtest(funds, Allocator(own_costs=own_costs.rename(columns={"carry": "cary"})))


@pytest.mark.parametrize("method", METHODS)
def test_arms_on_different_calendars_are_ready_together(method):
    prices = random_prices(4, 89, 4).set_axis(pd.date_range("2022-01-01", periods=90))
    prices.iloc[prices.index.day_of_week > 4, 1:] = np.nan
    allocator = Allocator(method, every=1)
    plan = allocator.plan(mofin.load(prices), prices.index[20])
    assert plan.sum(axis=1).to_numpy() == pytest.approx(1)
    if method == "ogde":
        assert plan.iloc[0].tolist() == pytest.approx([0.25] * 4, abs=0.05)
    assert mofin.check_lookahead(prices, allocator, cuts=1)


def test_a_loss_across_a_halt_counts_as_it_would_have_without_one():
    prices = prices_of(np.tile([1e-3, 0], (100, 1))).set_axis(["halted", "flat"], axis=1)
    prices.iloc[70:, 0] *= 0.5
    prices.iloc[40:70, 0] = np.nan
    result = mofin.backtest(prices, Allocator("lp", every=80), costs=FREE, delay=0)
    # It holds the rising arm alone for the 79 bars after the first decision.
    earned = prices["halted"].dropna().pct_change()[prices.index[21] :].sum()
    assert result.records["parts"]["return"]["strategy"] == pytest.approx(252 * earned / 79)
    assert Allocator("lp", every=1).plan(mofin.load(prices), prices.index[20])["flat"].iloc[-1] == 1


@pytest.mark.parametrize(("delist_after", "dropped"), [(3, 72), (None, 79), (30, 99)])
def test_it_follows_the_runs_delist_after(ragged, delist_after, dropped):
    allocator = Allocator(every=1).for_run(252, delist_after)
    plan = allocator.plan(mofin.load(ragged), ragged.index[20])
    assert plan["gone"].eq(0).idxmax() == ragged.index[dropped]


@pytest.mark.parametrize(("step", "bars"), [("B", 20), ("W", 4), ("ME", 4), ("h", 118)])
def test_the_default_history_fits_the_bars(step, bars):
    prices = random_prices(2, 399).set_axis(pd.date_range("2001", periods=400, freq=step))
    assert mofin.backtest(prices, Allocator()).equity.index[0] == prices.index[bars]
    assert mofin.backtest(prices, Allocator(min_history=20)).equity.index[0] == prices.index[20]


def test_an_arm_that_is_never_a_member_is_no_part_of_equal_weight():
    returns = np.random.default_rng(0).normal([0, 0, 0, 0.01], [0.01, 0.01, 0.01, 0.03], (200, 4))
    prices = prices_of(returns).set_axis(["x", "y", "z", "outsider"], axis=1)
    held = ["x", "y", "z"]
    market = mofin.Market(prices, members=pd.DataFrame(1, prices.index, held))
    allocator = Allocator("lp")
    among_members = mofin.backtest(market, allocator)
    alone = mofin.backtest(prices[held], allocator)
    np.testing.assert_allclose(among_members.weights[held], alone.weights, atol=1e-6)
    for name in ("parts", "gini"):
        np.testing.assert_allclose(among_members.records[name], alone.records[name], atol=1e-6)


def test_equal_weight_follows_the_members_as_they_change():
    prices = random_prices(0, 120, 4)
    members = pd.DataFrame(1, prices.index, prices.columns)
    members.iloc[:60, 0] = members.iloc[80:, 1] = 0
    market = mofin.Market(prices, members=members)
    result = mofin.backtest(market, Allocator(), costs=FREE, delay=0)
    start = result.equity.index[0]
    even = mofin.backtest(market, EqualWeight(every=1), costs=FREE, delay=0, start=start)
    found = result.records["parts"].loc["equal weight", "return"]
    assert found == pytest.approx(even.summary()["return"])
