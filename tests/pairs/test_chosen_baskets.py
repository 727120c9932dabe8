"""Baskets know the bars that chose them, and a Trader keeps off those."""

import io
import json

import pandas as pd
import pytest

import mofin
from mofin.core import NoteKind, from_saved, kind_of
from mofin.pairs import Trader, scan, search, select
from mofin.workflows import SavedRun
from tests.compatibility.stored_runs import STORED
from tests.pairs.markets import planted, walks

PRICES, _ = planted(walks(3, bars=420, assets=8), 3, count=2)
EARLIER = PRICES.iloc[:300]
LAST_BAR = PRICES.index[299]
RULES = {"formation": 200, "trading": 40, "entry": 1.0}


@pytest.fixture(scope="module")
def table():
    return scan(EARLIER)


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv()))


SCAN_ROWS = {
    "head": lambda table: table.head(5),
    "filtered": lambda table: table[table["p_value"] < table["p_value"][3]],
    "some columns": lambda table: table[["a", "b"]].head(2),
    "one row": lambda table: table.iloc[0],
    "list of rows": lambda table: [table.iloc[0], table.iloc[2]],
    "records": lambda table: table.head(2).to_dict("records"),
    "tuples": lambda table: table.head(2).itertuples(),
    "csv": lambda table: through_csv(table).head(5),
}


@pytest.mark.parametrize("form", SCAN_ROWS)
def test_rows_of_a_scan_keep_its_last_bar(table, form):
    trader = Trader(baskets=SCAN_ROWS[form](table))
    assert trader.learnt_until == LAST_BAR
    assert trader.baskets[0] == [table["a"][0], table["b"][0]]


def test_an_intraday_scan_keeps_its_moment_through_a_csv_file():
    hours = pd.date_range("2021-03-01", periods=300, freq="h", tz="America/New_York")
    rows = through_csv(scan(EARLIER.set_axis(hours))).head(2)
    assert Trader(baskets=rows).learnt_until == hours[-1]


def test_the_latest_date_counts(table):
    both = pd.concat([table.head(1), scan(PRICES).tail(1)])
    assert Trader(baskets=both).learnt_until == PRICES.index[-1]
    assert Trader(baskets=table.head(1), chosen_until="2018-06-01").learnt_until == LAST_BAR
    assert Trader(baskets="A,B", chosen_until="2018-06-01").learnt_until == pd.Timestamp("2018-06")
    with pytest.raises(ValueError, match="chosen_until is a date"):
        Trader(baskets="A,B", chosen_until="soon")
    with pytest.raises(ValueError, match="Give those too"):
        Trader(chosen_until="2018-06-01")


def test_a_backtest_starts_after_them_and_refuses_earlier_bars(table):
    trader = Trader(baskets=table.head(3), **RULES)
    result = mofin.backtest(PRICES, trader)
    assert result.equity.index[0] == LAST_BAR
    assert NoteKind.HINDSIGHT not in map(kind_of, result.notes)
    with pytest.raises(mofin.DataError, match="in_sample=True"):
        mofin.backtest(PRICES, trader, start=PRICES.index[250])
    allowed = mofin.backtest(PRICES, trader, in_sample=True)
    assert allowed.equity.index[0] == PRICES.index[199]
    assert NoteKind.HINDSIGHT in map(kind_of, allowed.notes)


def test_they_are_not_tested_on_the_bars_that_chose_them(table):
    baskets = mofin.backtest(PRICES, Trader(baskets=table.head(3), **RULES)).baskets
    # The test takes the last 66 returns of a window.
    is_later = baskets["formed"] >= PRICES.index[299 + 66]
    assert 0 < is_later.mean() < 1
    assert baskets["p_value"].notna().equals(is_later)


def test_orders_need_no_later_bars_and_a_saved_run_keeps_the_date(table, tmp_path):
    trader = Trader(baskets=table.head(5), **RULES | {"entry": 0.1})
    undated = Trader(baskets=trader.baskets, **RULES | {"entry": 0.1})
    today = mofin.orders(EARLIER, trader, cash=1e6)
    assert len(today)
    assert today.equals(mofin.orders(EARLIER, undated, cash=1e6, start=LAST_BAR))

    result = mofin.backtest(EARLIER, trader, in_sample=True)
    assert from_saved(json.loads(json.dumps(result.saved_strategy))).learnt_until == LAST_BAR
    result.save(tmp_path)
    followed = SavedRun.open(tmp_path).orders(EARLIER, cash=1e6)
    assert followed.equals(mofin.orders(EARLIER, undated, cash=1e6))
    assert NoteKind.HINDSIGHT in map(kind_of, followed.attrs["notes"])


FRONT_ROWS = {
    "front": lambda front: front,
    "solutions": lambda front: front.solutions,
    "choice": lambda front: front.choose(),
    "list of rows": lambda front: [row for _, row in front.solutions.iterrows()],
    "filtered": lambda front: front.solutions[front.details["legs"] > 0],
    "legs only": lambda front: front.choose().loc[lambda weights: weights != 0],
    "beside others": lambda front: ["X,Y", front.choose()],
}


@pytest.fixture(scope="module")
def fronts(tmp_path_factory):
    """Each front, with the last bar of its market."""
    found = [search(EARLIER, points=3, effort=0.1), select(EARLIER, count=2, effort=0.1)]
    folder = tmp_path_factory.mktemp("front")
    found[1].save(folder)
    found.append(mofin.Front.load(folder))
    released = [mofin.Front.load(STORED / name) for name in ("pairs_search", "pairs_select")]
    return [(front, LAST_BAR) for front in found] + [
        (front, pd.Timestamp("2022-06-30")) for front in released
    ]


@pytest.mark.parametrize("form", FRONT_ROWS)
def test_rows_of_a_front_keep_its_last_bar(fronts, form):
    for front, last_bar in fronts:
        assert Trader(baskets=FRONT_ROWS[form](front)).learnt_until == last_bar


def test_a_market_with_no_later_bars_is_refused_with_advice(table):
    with pytest.raises(mofin.DataError, match="Use later prices. .* in_sample=True"):
        mofin.backtest(EARLIER, Trader(baskets=table.head(3), **RULES))
