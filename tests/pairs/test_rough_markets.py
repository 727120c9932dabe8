"""Pairs on halts, bankruptcies, mixed calendars and bars that are not days."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Costs
from mofin.backtesting import compare_with_baselines, verdict
from mofin.pairs import Rule, Trader, scan
from tests.pairs.markets import walks
from tests.pairs.scripted import PAIR, scripted_prices, story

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


def test_daily_formations_on_mixed_calendars_are_resumed_as_they_were(mixed):
    trader = Trader("distance", formation=277, trading=4, overlap=4, count=3)
    result = mofin.backtest(mixed, trader)
    again = mofin.backtest(mixed, trader.resuming(result))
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


def test_positions_are_managed_while_no_asset_is_fit_to_form_on():
    prices = scripted_prices([2.5, *np.tile([1.0, 1.2], 29)]).assign(OTHER=np.nan)
    prices.iloc[60:, 2] = walks(0, 99, 1).iloc[:, 0].to_numpy()  # listed too late to be fit
    prices.iloc[101:113, 0] = prices.iloc[113:125, 1] = np.nan
    prices.iloc[135:, 0] = prices.iloc[135:, 1]  # the spread is back at its mean
    trader = Trader(baskets=PAIR, formation=100, trading=30, close_at_end=False, exit=0.25)
    result = mofin.backtest(prices, trader, costs=Costs.none(), delay=0, delist_after=20)
    assert "No asset has enough history." in result.events["reason"].tolist()
    assert story(result) == [("short", 0, 35, "exit")]


class ShrinksOnce(Rule):
    def target(self, z, basket):
        if not basket.position:
            return -1 if z > 2 and basket.armed else 0
        return -0.5 if z < 2 else basket.position


def test_a_reduction_that_follows_a_margin_call_leaves_no_reversed_position():
    prices = scripted_prices([3, 3, 1.5, 32, 32, 32, 32])
    trader = Trader(baskets=PAIR, formation=100, rule=ShrinksOnce(), leverage=1.9)
    result = mofin.backtest(prices, trader, costs=Costs.none(), margin=mofin.Margin())
    assert result.fills["reason"].unique().tolist() == [
        "entry",
        "margin call",
        "resize",
        "out of step",
    ]
    assert result.open_positions.empty


def test_orders_say_what_to_hold_back_while_a_leg_is_halted():
    prices = scripted_prices([2.5, np.nan])
    table = mofin.orders(prices, Trader(baskets=PAIR, formation=100), cash=1e6)
    (note,) = [note for note in table.attrs["notes"] if note.startswith("Until T001 can trade")]
    listed = [
        float(part.split()[1].replace(",", "")) for part in note[:-1].split(": ")[1].split(", ")
    ]
    assert listed == pytest.approx(table["shares"].sort_index().tolist(), abs=1)


@pytest.mark.parametrize("cash", [1e5, 1e7])
def test_an_order_that_waits_for_a_price_counts_at_the_accounts_own_size(cash):
    prices = pd.concat(
        [scripted_prices([2.5, np.nan]), scripted_prices([0, 2.5]).add_prefix("X")], axis=1
    )
    prices["XT001"] *= np.exp(np.tile([0.002, 0, -0.002], 34))
    baskets = [PAIR, {"XT000": 0.5, "XT001": -0.5}]
    trader = Trader(baskets=baskets, formation=100, max_gross=1.5)
    table = mofin.orders(prices, trader, cash=cash)
    assert table["weight"].abs().tolist() == pytest.approx([0.25] * 4, abs=0.01)
