import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import NoteKind
from mofin.market import summarise_oddities
from tests.helpers import random_prices


def test_coverage_puts_the_least_complete_first():
    dates = pd.bdate_range("2024-01-08", periods=5)
    gappy = [np.nan, 2, np.nan, 4, np.nan]
    market = mofin.load(
        pd.DataFrame({"FULL": [1, 2, 3, 4, 5], "GAPPY": gappy, "NONE": np.nan}, dates)
    )
    none, some, full = market.coverage().to_dict("records")
    assert (none["ticker"], none["bars"], none["first"], none["last"]) == ("NONE", 0, None, None)
    assert some == {
        "ticker": "GAPPY",
        "bars": 2,
        "share": 0.4,
        "holes": 1,
        "first": dates[1],
        "last": dates[3],
        "first price": 2,
        "last price": 4,
    }
    assert (full["ticker"], full["share"], full["holes"]) == ("FULL", 1, 0)
    assert market.summary() == "3 tickers, 5 days, 2024-01-08 to 2024-01-12"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("B", "daily bars, 252 a year"),
        ("D", "daily, all week bars, 365 a year"),
        ("ME", "monthly bars, 12 a year"),
        ("14D", "14-day bars, 26 a year"),
        ("h", "60-minute bars, 8,760 a year"),
    ],
)
def test_the_frequency_in_words(step, words):
    market = mofin.load(random_prices(freq=step))
    assert market.frequency() == words
    assert market.bars(0, 1).frequency() == "one bar"


def test_the_summary_of_oddities_is_a_note_about_the_data():
    prices = random_prices(assets=2, tickers=["A", "B"])
    prices.iloc[100:, 1] /= 4
    found = mofin.load(prices).oddities()
    assert found[["ticker", "kind", "date"]].to_numpy().tolist() == [
        ["B", "split", prices.index[100]]
    ]
    assert summarise_oddities(found) == []  # the market's own note names it
    (note,) = summarise_oddities(mofin.load(prices.assign(C=prices["A"])).oddities())
    assert "duplicate in C" in note
    assert note.kind is NoteKind.DATA
