import pickle

import pandas as pd
import pytest

import mofin
from tests.helpers import random_prices

PRICES = random_prices(0, 5, 3, tickers=["A", "BRK-B", "NA"], start="2020-01-13")
EXPECTED = {"A": [1, 1, 0, 0, 1, 1], "BRK-B": [0, 0, 1, 1, 1, 1], "NA": [1, 1, 1, 1, 0, 0]}
SPELLS = """ticker,start_date,end_date
A,1999-01-04,2020-01-14
A,2020-01-17,
BRK.B,2020-01-15,
NA,2001-01-02,2020-01-16
"""
FILES = {
    "spells": SPELLS,
    "other words": SPELLS.replace("ticker,start_date,end_date", "Symbol,Date added,Date removed"),
    "mixed case": SPELLS.replace("A,1999", "a,1999"),
    "continental": "Index\n\nticker;from;to\nA;;14.01.2020\nA;17.01.2020;31.12.9999\n"
    "BRK-B;15.01.2020;\nNA;02.01.2001;16.01.2020\n",
    "wide": "date,A,BRK-B,NA\n2019-12-31,1,0,1\n2020-01-15,0,1,1\n2020-01-17,1,1,\n",
    "joined lists": 'date,tickers\n2020-01-13,"A,NA"\n2020-01-15,"BRK.B,NA"\n'
    '2020-01-17,"A, BRK.B"\n',
    "lists": "date,ticker\n2020-01-13,A\n2020-01-13,NA\n2020-01-15,BRK-B\n2020-01-15,NA\n"
    "2020-01-17,A\n2020-01-17,BRK-B\n",
}


def members_of(source):
    return mofin.load(PRICES, members=source).members.astype(int).to_dict("list")


@pytest.mark.parametrize("layout", FILES)
def test_each_layout_of_a_file_gives_the_same_members(layout, tmp_path):
    (path := tmp_path / "members.csv").write_text(FILES[layout])
    assert members_of(path) == EXPECTED


@pytest.mark.parametrize("parse_dates", [None, ["start_date", "end_date"]], ids=["text", "dates"])
def test_spells_may_be_a_table_or_a_workbook(parse_dates, tmp_path):
    (path := tmp_path / "members.csv").write_text(SPELLS)
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], parse_dates=parse_dates)
    assert members_of(table) == members_of(table.set_index("ticker")) == EXPECTED
    table.to_excel(path := tmp_path / "members.xlsx", index=False)
    assert members_of(path) == EXPECTED


def test_a_table_that_pandas_saved_is_read_back(tmp_path):
    pd.DataFrame(EXPECTED, PRICES.index).astype(bool).to_csv(path := tmp_path / "members.csv")
    assert members_of(path) == EXPECTED


def test_they_are_cut_selected_and_copied_with_the_market():
    market = mofin.load(PRICES, members=pd.DataFrame(EXPECTED, PRICES.index))
    part = pickle.loads(pickle.dumps(market.bars(1, 4).select(["NA", "A"]).replace(missing="drop")))
    assert part.members.equals(market.members.iloc[1:4][["NA", "A"]])
    plain = mofin.load(PRICES).fingerprint()
    assert market.fingerprint() != plain == market.replace(members=None).fingerprint()


def test_equal_weight_is_of_those_that_were_members_as_each_return_began():
    market = mofin.load(PRICES, members=pd.DataFrame(EXPECTED, PRICES.index))
    means = market.mean_over_members(market.returns)
    assert means["2020-01-15"] == pytest.approx(
        market.returns.loc["2020-01-15", ["A", "NA"]].mean()
    )


def test_a_table_that_stops_early_is_noted():
    prices = random_prices(0, 60, 2)
    (note,) = mofin.load(prices, members=prices.iloc[:20] > 0).notes
    assert "The last are of 2020-01-28" in note


def test_what_the_prices_lack_is_noted():
    spells = pd.DataFrame({"ticker": ["A", "NA", "GONE"], "start": "2000-01-03", "end": None})
    lacking, never = mofin.load(PRICES, members=spells).notes
    assert "1 member of this period, 33%" in lacking
    assert "never held: BRK-B" in never


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker,start,end\nA,2020-01-16,2020-01-14\n", "A ends on 2020-01-14, before it starts"),
        ("ticker,start,end\nZ,2020-01-13,\n", "none of the market's tickers"),
        ("ticker,start,end\nA,2021-01-13,\n", "is one on its dates"),
        ("ticker,start,finish\nA,2020-01-13,2020-01-14\n", "needs one called end"),
        ("ticker,sector\nA,Tech\n", "start and end, or date"),
        ("ticker,start,end\nA,01/02/2020,03/04/2020\n", "date_format"),
        ("date,A\n2020-01-13,-1\n", "A is negative on 2020-01-13"),
    ],
    ids=["backwards", "strangers", "later", "no end", "undated", "ambiguous", "negative"],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, tmp_path):
    (path := tmp_path / "members.csv").write_text(text)
    with pytest.raises(mofin.DataError, match=message):
        members_of(path)
