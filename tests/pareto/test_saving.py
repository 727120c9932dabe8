import json
import pickle
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError, Front, MofinError
from mofin.core import Note, NoteKind, kind_of, store
from mofin.objectives import ANNUAL_TURNOVER, MONEY, Notation
from mofin.pareto import (
    AGENT,
    BASKET,
    PORTFOLIO,
    SETTING,
    Axis,
    ExtraTable,
    WeightBands,
    WeightRanges,
)
from tests.helpers import random_prices

RELEASED = Path(__file__).parents[1] / "compatibility" / "format_1"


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


def test_typed_fields_come_back_typed(tmp_path):
    weights = pd.DataFrame({"A": [0.5, 1.0], "B": [0.5, 0.0]})
    bands = WeightBands(weights / 2, weights, pd.Series([0.1, 0.3]))
    Front(
        pd.DataFrame({"trading": [2.0, 4.0], "gain": [1.0, 2.0]}),
        weights,
        [Axis("trading", "min", ANNUAL_TURNOVER), Axis("gain", "max", MONEY)],
        kind=PORTFOLIO,
        details=pd.DataFrame({"seed": [1, 2]}),
        part_details=["seed"],
        is_selection=True,
        standing_limits={"trading": 3.0},
        tables={"more": ExtraTable(weights, {"A": MONEY}, "A caption.")},
        notes=[Note("Too good to be true.", NoteKind.HINDSIGHT), "Said to be in sample."],
        make_ranges=lambda: WeightRanges(28, 2, bands),
    ).save(tmp_path)
    loaded = pickle.loads(pickle.dumps(Front.load(tmp_path)))

    assert loaded.choose("gain").name == 0
    assert loaded.choose("gain", limits={"trading": 5}).name == 1
    assert (loaded.part_details, loaded.is_selection) == (("seed",), True)
    assert loaded.objectives[1].unit.notation is Notation.MONEY
    assert loaded.tables["more"].units["A"].notation is Notation.MONEY
    pd.testing.assert_frame_equal(loaded.tables["more"]["table"], weights)
    assert [kind_of(note) for note in loaded.notes] == [NoteKind.HINDSIGHT, NoteKind.UNSPECIFIED]
    assert (loaded.ranges.resamples, loaded.ranges.failed) == (28, 2)
    assert loaded.stability(1).to_dict("index") == {"A": {"weight": 1, "low": 0.5, "high": 1}}
    assert loaded.stability(1).attrs["moved"] == 0.3


def test_the_keys_of_version_4_stay_as_they_are(front, tmp_path):
    front.save(tmp_path)
    document = json.loads((tmp_path / "front.json").read_text())
    keys = """attachments baseline_returns baselines chosen_position components default_rule
        defers_ranges details exact expectations facts groups holdings holdout holdout_baselines
        holdout_others holdout_returns is_selection kind landmarks merits notes objectives others
        part_details promised promised_baselines ranges reason rescoring returns review scores
        solutions standing_limits stretches tables"""
    assert document["format_version"] == 4
    assert sorted(document["values"] | document["tables"]) == keys.split()
    assert document["values"]["objectives"][0] == {
        "name": "return",
        "direction": "max",
        "unit": {"text": "fraction a year", "notation": "percent", "risk_ceiling": 2.0},
        "definition": "Mean return per bar, times bars per year",
    }


def test_a_front_of_version_2_opens(front, tmp_path):
    front.save(tmp_path, front.choose("return"))
    path = tmp_path / "front.json"
    document = json.loads(path.read_text()) | {"format_version": 2}
    del document["values"]["reason"], document["values"]["holdings"]
    del document["values"]["defers_ranges"]
    path.write_text(json.dumps(document))
    opened = mofin.Front.load(tmp_path)
    assert (opened.chosen, opened.reasons) == (front.choose("return").name, {})


def test_the_reason_for_the_chosen_row_is_saved(front, tmp_path):
    least = float(front.scores["return"].median())
    chosen = front.choose(limits={"return": least}, preference={"return": 0.25})
    front.save(tmp_path, chosen)
    (reason,) = mofin.Front.load(tmp_path).reasons.values()
    assert (reason.rule, reason.limits) == ("tchebycheff", {"return": (least, None)})
    assert reason.preference["return"] == 0.25


def test_an_unknown_kind_is_refused(front, tmp_path):
    front.save(tmp_path)
    document = tmp_path / "front.json"
    document.write_text(document.read_text().replace('"kind": "portfolio"', '"kind": "swap"'))
    with pytest.raises(DataError, match="Unknown kind of solution 'swap'"):
        Front.load(tmp_path)


@pytest.mark.parametrize(
    ("run", "kind", "is_selection"),
    [
        ("frontier", PORTFOLIO, False),
        ("pairs_search", BASKET, False),
        ("pairs_select", BASKET, True),
        ("agent_frontier", AGENT, False),
        ("tuned_strategy", SETTING, False),
    ],
)
def test_version_1_gets_its_kind_and_saves_again_with_the_same_page(
    run, kind, is_selection, tmp_path
):
    old = Front.load(RELEASED / run)
    assert old.kind is kind
    assert old.is_selection == is_selection
    old.save(tmp_path)
    assert mofin.reporting.render(Front.load(tmp_path).page()) == mofin.reporting.render(old.page())


def test_version_1_gets_typed_notes_and_ranges():
    old = Front.load(RELEASED / "frontier")
    (in_sample,) = [note for note in old.notes if note.startswith("In sample")]
    assert kind_of(in_sample) is NoteKind.HINDSIGHT
    assert old.ranges.resamples == 30
    assert old.ranges.bands.low.shape == old.solutions.shape


def test_a_tuned_front_of_version_1_keeps_its_limits_and_takes_a_years_turnover(tmp_path):
    content = {
        "scores": pd.DataFrame({"sharpe": [0.1, 0.5, 0.9], "turnover": [1.0, 2.5, 6.0]}),
        "solutions": pd.DataFrame({"window": [60, 20, 5]}),
        "details": pd.DataFrame({"trial": [0, 1, 2]}),
        "objectives": [["sharpe", "max", "ratio", ""], ["turnover", "min", "fraction", ""]],
        "attachments": {"limits": {"sharpe": 0.3}},
        "kind": "setting",
        "exact": False,
        "facts": {},
        "notes": [],
        **dict.fromkeys(["baselines", "components", "returns", "baseline_returns"]),
    }
    for name, data in store.Format("front", version=1).encode(content).items():
        (tmp_path / name).write_bytes(data)
    old = Front.load(tmp_path)
    assert old.standing_limits == {"sharpe": 0.3}
    assert old.attachments == {}
    assert old.choose("turnover").name == 1
    assert old.choose("sharpe", limits={"turnover": 3}).name == 1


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
