import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError, Front, MofinError
from mofin.core import files
from tests.helpers import random_prices


@pytest.fixture
def front():
    prices = random_prices(assets=4, tickers=["NA", "005930", "=1+1", "日本"], freq="h")
    return mofin.frontier(prices.tz_localize("America/New_York"), points=5)


def assert_same(one, other):
    for part in (part for part in fields(Front) if part.compare):
        ours, theirs = getattr(one, part.name), getattr(other, part.name)
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True, check_freq=False)
        else:
            assert ours == theirs


def test_a_front_comes_back_whole(front, tmp_path):
    front.save(tmp_path / "run")
    for export in (tmp_path / "run").glob("*.csv"):
        export.unlink()
    loaded = Front.load(tmp_path / "run")
    assert_same(loaded, front)
    pages = loaded.report(tmp_path / "a.html"), front.report(tmp_path / "b.html")
    assert pages[0].read_bytes() == pages[1].read_bytes()


def test_parameters_of_any_kind_come_back(tmp_path):
    rows = pd.Index(["a", "b"], name="trial")
    solutions = pd.DataFrame(
        {"n": [1, 2], "hedge": ["ols", None], "on": [True, False], "mixed": [1, "x"]}, rows
    )
    scores = pd.DataFrame({"x": [np.nan, 1 / 3], "y": [np.inf, 0.1]}, rows)
    front = Front(scores, solutions, [("x", "min"), ("y", "max")])
    front.save(tmp_path)
    assert_same(Front.load(tmp_path), front)


def test_format_1_still_opens():
    front = Front.load(Path(__file__).parent / "format_1")
    assert front.solutions.iloc[-1].to_dict() == {"AAPL": 0.0, "KO": 0.0, "XOM": 1.0}
    assert front.exact
    assert front.returns.shape == (19, 3)


def test_exports_hold_no_formulas(front, tmp_path):
    front.save(tmp_path)
    assert (tmp_path / "solutions.csv").read_text().startswith("row,NA,005930,'=1+1,日本\n")


def test_saving_again_replaces_only_our_own_files(front, tmp_path):
    (tmp_path / "front-mine.npz").write_text("mine")
    front.save(tmp_path)
    newer = mofin.frontier(random_prices(), points=3)
    newer.save(tmp_path)
    assert_same(Front.load(tmp_path), newer)
    assert len(list(tmp_path.glob("front-*.npz"))) == 2

    (tmp_path / "scores.csv").write_text("my edits")
    with pytest.raises(MofinError, match="scores.csv"):
        front.save(tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "my edits"
    assert_same(Front.load(tmp_path), newer)


def test_a_page_replaces_only_a_page(front, tmp_path):
    page = front.report(front.report(tmp_path / "new" / "front.html"))
    page.write_text("<html>mine")
    with pytest.raises(MofinError, match="not a mofin page"):
        front.report(page)
    assert page.read_text() == "<html>mine"


@pytest.mark.parametrize("writes", range(7))
def test_an_interrupted_save_leaves_a_whole_front(front, tmp_path, monkeypatch, writes):
    front.save(tmp_path)
    newer, write, left = (
        mofin.frontier(random_prices(), points=3),
        files.write_atomically,
        iter(range(writes)),
    )

    def failing(path, content):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_atomically", failing)
        with pytest.raises(KeyboardInterrupt):
            newer.save(tmp_path)
    assert_same(Front.load(tmp_path), newer if writes == 6 else front)
    newer.save(tmp_path)
    assert_same(Front.load(tmp_path), newer)


def test_what_cannot_be_opened_says_why(front, tmp_path):
    with pytest.raises(DataError, match="no saved front"):
        Front.load(tmp_path)
    front.save(tmp_path)
    next(tmp_path.glob("*.npz")).write_bytes(b"cut")
    with pytest.raises(DataError, match="damaged"):
        Front.load(tmp_path)
    (tmp_path / "front.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(DataError, match="version 99.*Upgrade"):
        Front.load(tmp_path)


def test_a_save_leaves_nothing_stale_of_the_front_it_replaces(front, tmp_path):
    mofin.backtest(random_prices(), {"S0": 1}).save(tmp_path)
    mofin.frontier(random_prices(), holdout=0.2).save(tmp_path)
    front.save(tmp_path)
    assert not (tmp_path / "holdout.csv").exists()
    assert len(mofin.Backtest.load(tmp_path).equity) == 251
