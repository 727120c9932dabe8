import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.pairs import PairsBacktest, Trader
from tests.pairs.markets import walks
from tests.pairs.scripted import FORMATION, scripted, scripted_prices


def test_a_baskets_table_by_hand():
    scores = [2.5, 1, -0.5, -2.5, -4.5, 0]
    table = scripted(scores, delay=1).basket("T001/T000")
    np.testing.assert_allclose(table[["T000", "T001"]], scripted_prices(scores))
    np.testing.assert_allclose(table["z"], [*FORMATION, *scores], atol=1e-6)
    assert table["position"].tolist() == [0] * 101 + [-1, -1, 0, 1, 0]
    assert table["event"].tolist()[100:] == ["", "entry", "", "exit", "entry", "stop"]


@pytest.fixture(scope="module")
def result(stocks):
    return mofin.backtest(stocks.bars(0, 700), Trader())


def test_a_basket_is_found_by_its_label_position_or_tickers(result):
    name = result.baskets.index[-1]
    tickers = name.split()[-1].split("/")
    for other in (-1, len(result.baskets) - 1, tickers[::-1], ", ".join(tickers), tickers[0]):
        pd.testing.assert_frame_equal(result.basket(other), result.basket(name))
    for unknown in ("KO/NOPE", 10_000):
        with pytest.raises(mofin.DataError, match="o basket"):
            result.basket(unknown)


def test_its_plot_has_the_legs_the_trades_and_the_front_after_loading_too(result, tmp_path):
    name = result.baskets["round_trips"].idxmax()
    result.save(tmp_path)
    traces = {trace.name: trace for trace in PairsBacktest.load(tmp_path).plot_basket(name).data}
    table = result.basket(name)
    assert {*table.columns[:-3], "spread", "opened", "traded", "others on its front"} <= set(traces)
    entries = table[table["event"].str.contains("entry")]
    np.testing.assert_allclose(traces["opened"].y, entries["z"], rtol=1e-4)
    assert traces["others on its front"].x.count(None) == len(result.front(name)) - 1


def test_a_method_without_fronts_says_so():
    with pytest.raises(mofin.DataError, match="not chosen from a front"):
        scripted([1, 2]).front(0)


def test_a_large_book_shows_its_latest_and_most_telling_baskets(stocks):
    result = mofin.backtest(stocks.bars(0, 700), Trader(formation=200, trading=20, effort=0.1))
    _, gallery, *_ = result.own_blocks()
    names = gallery.table.columns[0].values
    assert len(result.baskets) == len(names) > len(gallery.figures) == 600
    assert f"600 of {len(result.baskets):,}" in gallery.table.caption
    extremes = result.baskets["profit"].agg(["idxmin", "idxmax"])
    assert {*extremes, *result.open_positions["basket"]} <= {*names.iloc[gallery.rows]}
    assert all(figure["data"][-1]["name"] == "traded" for figure in gallery.figures)


def test_a_ticker_with_a_comma_or_a_slash_names_its_own_basket():
    prices = walks(0, 110, 5).set_axis(["A/B", "C, D", "A", "B", "E"], axis=1)
    baskets = [{"A/B": 1, "E": -1}, {"C, D": 1, "E": -1}, {"A": 1, "B": -1}]
    result = mofin.backtest(prices, Trader(baskets=baskets, formation=100))
    for name in ("A/B", "C, D"):
        assert result.basket(name).columns[:2].tolist() == [name, "E"]
