"""The broad book: overlapping windows, positions that outlive them, and its orders."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Costs
from mofin.pairs import PairsBacktest, Rule, Trader
from tests.pairs.markets import walks
from tests.pairs.scripted import PAIR, scripted, scripted_prices, story

SHORT = {"formation": 200, "trading": 60}


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([2.5, 1, 1, -0.1, 1], [("short", 0, 3, "exit")]),
        ([2.5, 1, 1, 1, 1, 1, 1], [("short", 0, 5, "window ended")]),
        ([0, 2.5, 1, 1], [("short", 1, None, "open")]),
    ],
)
def test_a_position_may_outlive_its_window_by_one_more(scores, expected):
    assert story(scripted(scores, trading=3, close_at_end=False)) == expected


def test_overlapping_formations_are_gatevs_separate_portfolios_in_one_account(stocks):
    market = stocks.bars(0, 700)
    gatev = {"count": 5, "formation": 252, "trading": 126, "stop": None}
    together = mofin.backtest(market, Trader("distance", overlap=6, **gatev)).round_trips
    starts = market.dates[251:377:21]
    apart = pd.concat(
        mofin.backtest(market, Trader("distance", **gatev), start=start).round_trips
        for start in starts
    )
    assert len(together) > 50
    columns = ["basket", "opened", "closed", "side", "reason", "return"]
    tables = [
        trips[columns].sort_values(columns[:2], ignore_index=True) for trips in (together, apart)
    ]
    pd.testing.assert_frame_equal(*tables)
    assert together["capital"].iloc[0] == pytest.approx(1e6 / 5 / 6, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("sizing", ["equal", "volatility:beta"])
@pytest.mark.parametrize("rule", ["bands", "linear", "optimal"])
@pytest.mark.parametrize("spread", ["fixed", "forgetting", "rolling", "kalman"])
def test_every_spread_rule_and_sizing_adds_up_and_never_looks_ahead(market, spread, rule, sizing):
    trader = Trader(spread=spread, rule=rule, sizing=sizing, formation=280, trading=70, effort=0.2)
    result = mofin.backtest(market, trader, costs=Costs.none())
    assert len(result.round_trips) > 10
    assert result.round_trips["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)
    outcome = mofin.check_lookahead(market, trader, cuts=1)
    assert outcome, str(outcome)


@pytest.mark.parametrize("options", [{}, {"rule": "linear"}, {"factors": 2}], ids=str)
def test_tomorrows_orders_are_the_backtests_next_fills(stocks, options, tmp_path):
    market = stocks.bars(0, 420)
    trader = Trader(**options, **SHORT)
    full = mofin.backtest(market, trader)
    busiest = full.fills.groupby("date").size().nlargest(3).index
    for tomorrow in [*busiest, market.dates[380]]:
        past = market.bars(0, market.dates.get_loc(tomorrow))
        today = past.dates[-1]
        account = {"holdings": full.shares.loc[today], "cash": full.accounts.loc[today, "cash"]}
        orders = mofin.orders(past, trader, **account)["shares"]
        expected = full.shares.loc[tomorrow] - full.shares.loc[today]
        assert expected.sub(orders, fill_value=0).abs().max() <= 1.5
    full.save(tmp_path)
    resumed = trader.resuming(PairsBacktest.load(tmp_path))
    pd.testing.assert_series_equal(mofin.orders(past, resumed, **account)["shares"], orders)


def test_it_plans_with_the_runs_costs_unless_it_has_its_own():
    prices = walks(0, 400, 10)
    dear = Costs(30, 0, 0, 0)

    def trips(paid, **own):
        return len(mofin.backtest(prices, Trader(**SHORT, **own), costs=paid).round_trips)

    assert trips(dear) == trips(Costs.none(), costs=dear) < trips(Costs.none())
    assert trips(dear, costs=Costs.none()) == trips(Costs.none())


@pytest.mark.parametrize(
    ("count", "traded", "capital"), [(None, 3, 1 / 3), (2, 2, 1 / 2), (5, 3, 1 / 5)]
)
def test_count_is_honoured_for_given_baskets(count, traded, capital):
    baskets = [PAIR, {"T002": 1, "T003": -1}, {"T004": 1, "T005": -1}]
    trader = Trader(baskets=baskets, count=count, formation=100, entry=0.01)
    result = mofin.backtest(walks(0, 105, 6), trader, delay=0, costs=Costs.none())
    assert result.records["legs"]["ticker"].tolist() == [f"T00{i}" for i in range(2 * traded)]
    assert result.round_trips["capital"].iloc[0] == pytest.approx(1e6 * capital)


@pytest.mark.slow
def test_random_walks_with_a_common_factor_earn_nothing_before_costs():
    runs = [
        mofin.backtest(walks(seed, 1500, 20), Trader(), costs=Costs.none()) for seed in range(20)
    ]
    returns = np.concatenate([run.returns for run in runs])
    assert sum(len(run.round_trips) for run in runs) > 5_000
    assert abs(returns.mean() / returns.std() * np.sqrt(len(returns))) < 2.5


@pytest.mark.slow
def test_the_default_earns_on_the_nyse_and_its_objectives_matter(test_data):
    market = mofin.load(test_data / "nyse_1962_1984.csv.gz")
    perverse = [
        "min:spread_volatility",
        "min:zero_crossings",
        "max:adf_margin",
        "max:spread_magnitude",
    ]
    usual, reversed_ = (
        mofin.backtest(market, Trader(objectives=objectives)).summary()["sharpe"]
        for objectives in (None, perverse)
    )
    assert usual >= 2
    assert reversed_ <= usual - 0.5


@pytest.mark.parametrize("target", [None, "exit", np.nan], ids=str)
def test_a_rule_that_returns_no_position_is_named(target):
    rule = type("Mine", (Rule,), {"target": lambda self, z, basket: target})()
    with pytest.raises(ValueError, match=r"Mine\.target gave"):
        scripted([0], rule=rule)


def test_a_rule_may_not_set_the_position_itself():
    class Mine(Rule):
        def target(self, z, basket):
            basket.position = 1.0
            return basket.position

    with pytest.raises(ValueError, match=r"not set basket\.position"):
        scripted([0], rule=Mine())


def test_a_run_whose_signals_were_all_too_dear_says_so():
    result = scripted([2.5, 2.5], costs=Costs(), min_gain=100)
    assert any(note.startswith("It passed over 2 signals") for note in result.notes)


@pytest.mark.parametrize("rule", ["linear", "optimal"])
def test_a_newcomer_joins_a_position_when_it_turns_round_and_not_before(rule):
    def bought(scores):
        trader = Trader(baskets=PAIR, formation=100, rule=rule)
        return mofin.orders(scripted_prices(scores), trader, cash=1e6)["shares"]

    assert bought([3, 3, 3]).empty
    assert np.sign(bought([3, 3, 3, -3])).to_dict() == {"T000": 1, "T001": -1}
