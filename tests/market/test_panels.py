import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError, Market
from mofin.market import PANELS, Panel, PanelKind
from tests.helpers import random_prices

CLOSE = random_prices(bars=30, assets=3, tickers=["A", "B", "C"])
TABLES = {name: CLOSE * (1 + place) for place, name in enumerate(PANELS)}


def assert_panels(market, expected):
    assert list(market.panels) == list(expected)
    for name, table in expected.items():
        assert getattr(market, name) is market.panels[name]
        pd.testing.assert_frame_equal(
            market.panels[name], table, check_names=False, check_freq=False
        )


def test_only_known_panels_are_listed():
    market = Market(CLOSE, high=CLOSE * 2, volume=None)
    assert_panels(market, {"close": CLOSE, "high": CLOSE * 2})
    assert (market.volume, market.open) == (None, None)
    assert list(market.replace(high=None).panels) == ["close"]
    with pytest.raises(TypeError, match="no 'volumes'. Its panels are close, volume"):
        Market(CLOSE, volumes=CLOSE)
    with pytest.raises(AttributeError, match=r"replace\(volume="):
        market.volume = CLOSE


@pytest.mark.parametrize("outer", [(3, 20), (-12, None), (None, -4), (9, 2), (0, 99)])
@pytest.mark.parametrize("inner", [(1, 5), (-3, None), (None, -1), (4, 1)])
@pytest.mark.parametrize("read_between", [False, True])
def test_cuts_of_cuts_are_slices_of_slices(outer, inner, read_between):
    part = Market(**TABLES).bars(*outer)
    if read_between:
        dict(part.panels)
    expected = {name: x.iloc[slice(*outer)].iloc[slice(*inner)] for name, x in TABLES.items()}
    assert_panels(part.bars(*inner), expected)


def test_every_panel_is_selected_and_replaced():
    market = Market(**TABLES).bars(2, 9)
    expected = {name: table.iloc[2:9] for name, table in TABLES.items()}
    assert_panels(market.select(["C", "A"]), {name: x[["C", "A"]] for name, x in expected.items()})
    assert_panels(market.replace(low=CLOSE), expected | {"low": CLOSE.iloc[2:9]})


def test_panels_align_with_the_closes_by_label():
    market = Market(CLOSE, open=CLOSE.iloc[::-1, ::-1].drop(columns="B"))
    assert_panels(market, {"close": CLOSE, "open": CLOSE.assign(B=np.nan)})
    wider = market.replace(close=CLOSE.assign(FUND=1.0))
    assert wider.open.columns.tolist() == ["A", "B", "C", "FUND"]
    assert wider.open["FUND"].isna().all()


def test_a_bad_open_is_missing_and_a_bad_quoted_close_is_an_error():
    assert Market(CLOSE, open=CLOSE.assign(A=0, B=np.inf)).open.count().tolist() == [0, 0, 31]
    with pytest.raises(DataError, match="A has a price of 0"):
        Market(CLOSE, unadjusted=CLOSE.assign(A=0))


def test_a_panel_that_nobody_reads_is_not_cut(monkeypatch):
    market = Market(**TABLES)
    cut = []
    indexer = pd.DataFrame.iloc
    monkeypatch.setattr(pd.DataFrame, "iloc", property(lambda x: cut.append(x) or indexer.fget(x)))
    part = market.bars(0, 20).bars(-5, None)
    assert len(part.close) == len(part.close) == 5
    assert "open" in part.panels
    assert len(cut) == 1


def test_a_copy_of_a_cut_holds_no_later_bar():
    market = Market(**{name: random_prices(bars=2000) for name in PANELS})
    assert len(pickle.dumps(market.bars(0, 10))) < len(pickle.dumps(market)) / 20
    expected = {name: table.iloc[:10] for name, table in TABLES.items()}
    assert_panels(pickle.loads(pickle.dumps(Market(**TABLES).bars(0, 10))), expected)
    assert_panels(copy.deepcopy(Market(**TABLES).bars(0, 10)), expected)


def test_fingerprints_are_those_that_version_0_1_0_stored():
    assert mofin.load("sample:ohlcv").fingerprint() == (
        "24bbd410c4fc6aa2f9e94278033ea69ff956024b054a488666b4d630569fa0b4"
    )
    assert mofin.load("sample:stocks", benchmark="KO", risk_free=0.02).fingerprint() == (
        "28d3ed7a24d4374d4fb65d7d7da6159f8a7a5dd143e3aef6daf5b953c2a7d6ca"
    )


def test_one_declaration_is_all_that_a_panel_needs(monkeypatch, tmp_path):
    (tmp_path / "A.csv").write_text(
        "Date,Close,Adj Close,VWAP\n2024-01-12,20,10,18\n2024-01-15,30,30,29\n"
    )
    (tmp_path / "B.csv").write_text("Date,Close\n2024-01-15,3\n2024-01-16,4\n")
    without_it = mofin.load(tmp_path).fingerprint()

    vwap = Panel(PanelKind.PRICE, "last")
    vwap.__set_name__(Market, "vwap")
    monkeypatch.setattr(Market, "vwap", vwap, raising=False)
    monkeypatch.setitem(PANELS, "vwap", vwap)

    market = mofin.load(tmp_path)
    np.testing.assert_array_equal(market.vwap, [[9, np.nan], [29, np.nan], [np.nan, np.nan]])
    assert market.bars(1, None).select("A").replace(risk_free=0.01).vwap["A"].tolist() == [29]
    assert market.fingerprint() != without_it
    assert market.replace(vwap=None).fingerprint() == without_it
