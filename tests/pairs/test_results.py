import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Close, Costs, Order
from mofin.pairs import PairsBacktest, Trader
from tests.backtesting.strategies import Scripted
from tests.pairs.markets import frame, walks
from tests.pairs.scripted import WINDOWS, scripted


def test_a_round_trip_by_hand():
    result = scripted([2.5, 1, -0.5], Costs(10, 0, 0.0252, 0))
    trip = result.round_trips.iloc[0]
    falls, rises = np.exp(-0.03), np.exp(0.03)
    assert trip["capital"] == pytest.approx(1e6)
    assert trip["gross_profit"] == pytest.approx(5e5 * (rises - falls))
    assert trip["costs"] == pytest.approx(1e3 + 500 * (rises + falls) + 50 * (1 + np.exp(-0.015)))
    assert trip["profit"] == pytest.approx(result.equity.iloc[-1] - 1e6)


def test_a_changed_hedge_at_fixed_prices_earns_nothing_and_pays_costs():
    prices, costs = frame(np.log(np.tile([10.0, 20.0], (4, 1)))), Costs(10, 0, 0, 0)
    rehedge = [Close("pair"), Order({"T000": 100, "T001": -80}, "pair")]
    script = Scripted(bar0=Order({"T000": 100, "T001": -50}, "pair"), bar2=rehedge)
    result = mofin.backtest(prices, script, costs=costs, delay=0)
    assert (1e6 - result.equity).tolist() == pytest.approx([2, 2, 2.6, 2.6])


def test_open_positions_and_tomorrows_orders(market):
    trader = Trader("cointegration", **WINDOWS)
    full = mofin.backtest(market, trader)
    for reason in ("entry", "exit"):
        tomorrow = full.fills[full.fills["reason"] == reason]["date"].iloc[-1]
        past = market.bars(0, market.dates.get_loc(tomorrow))
        cut, expected = mofin.backtest(past, trader), full.fills[full.fills["date"] == tomorrow]
        np.testing.assert_allclose(np.sort(cut.pending["shares"]), np.sort(expected["shares"]))
        held = cut.open_positions.groupby("ticker")["shares"].sum()
        np.testing.assert_allclose(held, cut.shares.iloc[-1][held.index])
        orders = mofin.orders(past, trader, holdings=held, cash=cut.accounts["cash"].iloc[-1])
        assert (orders["shares"] - expected.groupby("ticker")["shares"].sum()).abs().max(
            skipna=False
        ) < 1


@pytest.mark.slow
def test_a_pairs_backtest_comes_back_whole(market, tmp_path):
    result = mofin.backtest(market, Trader(**WINDOWS))
    result.save(tmp_path)
    loaded = PairsBacktest.load(tmp_path)
    for name in ("baskets", "round_trips", "by_significance", "open_positions"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert mofin.Backtest.load(tmp_path).records.keys() == result.records.keys()
    two = mofin.backtest(market, Trader(**WINDOWS), n_jobs=2)
    pd.testing.assert_series_equal(two.equity, result.equity, check_exact=True)


def test_a_round_trip_pays_what_its_fills_paid():
    result = scripted([2.5, 1, -0.5, -2.5])
    result.fills["cost"] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0]
    assert result.round_trips["costs"].tolist() == [15, 48]


def test_a_run_of_the_first_release_draws_its_own_bands():
    folder = Path(__file__).parents[1] / "compatibility" / "format_1" / "trader_by_search"
    bands = json.loads((folder / "backtest.json").read_text())["values"]["settings"]["bands"]
    _, gallery, *_ = PairsBacktest.load(folder).own_blocks()
    *lines, _ = gallery.figures[0]["layout"]["shapes"]
    assert [line["y0"] for line in lines[::2]] == [bands["entry"], bands["stop"]]


def test_other_backtests_and_later_versions_are_refused():
    other = mofin.backtest(walks(0, 50, 2), {"T000": 1})
    other.records["notes"] = pd.DataFrame({"note": ["A strategy's own table"]})
    with pytest.raises(mofin.DataError, match="not a backtest of a pairs Trader"):
        PairsBacktest.like(other)
    later = scripted([2.5, 1])
    later.metadata["pairs"]["version"] += 1
    with pytest.raises(mofin.DataError, match="Upgrade mofin"):
        PairsBacktest.like(later)


def test_at_its_break_even_cost_a_run_earns_nothing(market):
    trader = Trader(baskets=["A,T012", "B,T013"], formation=240, leverage=0.1, costs=Costs())
    level = mofin.backtest(market, trader, delay=0).break_even_bps
    again = mofin.backtest(market, trader, costs=Costs(level, 0), delay=0)
    assert level > 10
    assert abs(again.returns.sum()) < 0.01 * again.costs["commission"].sum() / 1e6
