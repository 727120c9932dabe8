"""Pairs on halts, bankruptcies, mixed calendars and bars that are not days."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Costs
from mofin.backtesting import compare_with_baselines, verdict
from mofin.pairs import Trader, scan
from tests.pairs.markets import walks
from tests.pairs.scripted import PAIR, scripted_prices

COSTS = Costs(3, 2, short_fee=0.02, financing_spread=0)


def traded(prices, costs=COSTS):
    trader = Trader(baskets=PAIR, formation=100, trading=12)
    return mofin.backtest(prices, trader, costs=costs, delay=0, delist_after=3)


def opened_short():
    """At bar 100 it sells T000 and buys T001, for half a million each."""
    return scripted_prices([2.5] * 20).assign(OTHER=walks(0, 120, 1))


@pytest.mark.parametrize("resumes", [107, 115])
def test_a_halted_leg_closes_at_its_new_price(resumes):
    prices = opened_short()
    prices.iloc[102:resumes, 1] = np.nan
    prices.iloc[resumes:, 1] *= 0.1
    first = traded(prices, Costs.none()).round_trips.iloc[0]
    assert first["profit"] == pytest.approx(-0.9 * 500_000)
    assert first["closed"] == prices.index[resumes]
    result = traded(prices)
    assert result.baskets["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)
    assert mofin.check_lookahead(prices, Trader(baskets=PAIR, formation=100, trading=12), cuts=2)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("leg", "profit"), [(0, 500_000), (1, -500_000)])
def test_a_leg_that_falls_to_zero(leg, profit):
    prices = opened_short()
    prices.iloc[103:, leg] = np.nan
    prices.iloc[103, leg] = 0
    assert traded(prices, Costs.none()).round_trips["profit"].tolist() == pytest.approx([profit])
    result = traded(prices)
    assert result.baskets["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)
    assert result.open_positions.empty


def test_no_leg_is_left_open_when_both_were_halted():
    prices = opened_short()
    prices.iloc[102:109, 0] = prices.iloc[103:108, 1] = np.nan
    result = traded(prices)
    assert result.round_trips["closed"].iloc[0] == prices.index[109]
    assert result.baskets["profit"].sum() == pytest.approx(result.equity.iloc[-1] - 1e6)


@pytest.fixture(scope="module")
def mixed():
    """Three funds that rest at weekends and on every fourth Monday, and two coins."""
    prices = walks(1, 300, 5).set_axis(pd.date_range("2022-01-01", periods=300))
    is_shut = (prices.index.day_of_week > 4) | (np.arange(300) % 28 == 2)
    prices.iloc[is_shut, :3] = np.nan
    return prices


@pytest.mark.parametrize(("first", "last"), [(0, 299), (2, 290), (5, 282)])
def test_a_holiday_at_either_end_leaves_nobody_out(mixed, first, last):
    window = mixed.iloc[first : last + 1]
    pd.testing.assert_frame_equal(scan(window), scan(window.dropna()), rtol=1e-9)


@pytest.mark.parametrize("formation", [197, 199])  # ends on a Saturday, and on a holiday
def test_a_run_on_mixed_calendars_is_resumed_as_it_was(mixed, formation):
    trader = Trader("distance", formation=formation, trading=28, count=10)
    result = mofin.backtest(mixed, trader)
    assert len(result.baskets) == 4 * 10
    again = mofin.backtest(
        mixed, Trader("distance", formation=formation, trading=28, count=1).resuming(result)
    )
    pd.testing.assert_frame_equal(again.records["z_scores"], result.records["z_scores"])
    pd.testing.assert_frame_equal(again.records["window_dates"], result.records["window_dates"])


@pytest.mark.parametrize(
    ("step", "windows"), [("B", (504, 126)), ("W", (104, 26)), ("ME", (91, 6)), ("h", (2972, 743))]
)
def test_default_windows_fit_the_bars_and_given_ones_stay(step, windows):
    bars = windows[0] + 8
    prices = walks(0, bars, 2).set_axis(pd.date_range("1990", periods=bars, freq=step))
    result = mofin.backtest(prices, Trader(baskets=PAIR))
    saved = result.saved_strategy["params"]
    assert (saved["formation"], saved["trading"]) == pytest.approx(windows, abs=1)
    assert result.equity.index[0] == prices.index[saved["formation"] - 1]
    given = mofin.backtest(prices, Trader(baskets=PAIR, formation=50))
    assert given.equity.index[0] == prices.index[49]


def test_a_given_basket_too_narrow_for_the_costs_is_skipped_and_says_so_when_resumed():
    prices = walks(0, 150, 3)
    prices["TWIN"] = prices["T002"] * np.exp(np.random.default_rng(0).normal(0, 0.001, 150))
    baskets = [PAIR, {"T002": 0.5, "TWIN": -0.5}]
    free = mofin.backtest(prices, Trader(baskets=baskets, formation=100, costs=Costs.none()))
    assert len(free.baskets) == 2
    trader = Trader(baskets=baskets, formation=100)
    result = mofin.backtest(prices, trader)
    assert len(result.baskets) == 1
    assert "T002/TWIN: its spread is too narrow" in " ".join(result.notes)
    assert "too short" not in " ".join(mofin.backtest(prices, trader.resuming(result)).notes)


def test_near_identical_groups_are_one_and_tickers_in_none_are_listed():
    groups = {"T000": "Tech", "T001": "tech ", "T002": "Oil", "T003": " "}
    table = scan(walks(0, 100, 5), groups=groups)
    assert table[["a", "b"]].to_numpy().tolist() == [["T000", "T001"]]
    assert "Left out for being in no group: T003, T004." in table.attrs["notes"]


def test_a_leg_that_resumes_while_the_other_is_halted_closes_once():
    prices = opened_short()
    prices.iloc[102:105, 0] = prices.iloc[104:106, 1] = np.nan
    assert traded(prices).fills["ticker"].value_counts().tolist() == [2, 2]


def test_a_lopsided_basket_is_still_judged_against_cash():
    trader = Trader(baskets={"T000": 0.9, "T001": -0.1}, formation=100, entry=0.5, stop=None)
    result = mofin.backtest(walks(0, 130, 2), trader)
    text = verdict(result, compare_with_baselines(result))
    assert "It trades spreads, so it is judged against cash" in text
