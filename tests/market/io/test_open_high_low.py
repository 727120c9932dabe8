"""A bar's other prices are adjusted as its close is, and no fault in them stops a file."""

import numpy as np
import pandas as pd
import pytest

import mofin

DATES = pd.to_datetime(["2024-01-12", "2024-01-15", "2024-01-16"]).rename("Date")
QUOTED = pd.DataFrame({"AA": [200.0, 104, 108], "BB": [50.0, 52, 54]}, DATES)
# AA splits two for one, and BB pays out a quarter.
FACTOR = pd.DataFrame({"AA": [0.5, 1, 1], "BB": [0.75, 0.75, 1]}, DATES)
FIELDS = {"Open": QUOTED - 1, "High": QUOTED + 2, "Low": QUOTED - 4, "Close": QUOTED}
BARS = pd.concat(FIELDS | {"Adj Close": QUOTED * FACTOR}, axis=1, names=["Price", "Ticker"])
ADJUSTED = {
    "open": [[99.5, 36.75], [103, 38.25], [107, 53]],
    "high": [[101, 39], [106, 40.5], [110, 56]],
    "low": [[98, 34.5], [100, 36], [104, 50]],
}


def one_ticker(bars, ticker="AA"):
    return bars.xs(ticker, axis=1, level="Ticker")


def as_file(folder, text):
    (folder / "AA.csv").write_text(text)
    return folder / "AA.csv"


def as_folder(bars, folder):
    for ticker in ("AA", "BB"):
        one_ticker(bars, ticker).to_csv(folder / f"{ticker}.csv")
    return folder


def as_workbook(bars, folder):
    with pd.ExcelWriter(folder / "bars.xlsx") as writer:
        for ticker in ("AA", "BB"):
            one_ticker(bars, ticker).to_excel(writer, sheet_name=ticker)
    return folder / "bars.xlsx"


LAYOUTS = {
    "a frame from yfinance": lambda bars, folder: bars,
    "a long frame": lambda bars, folder: bars.stack(),
    "fields over tickers": lambda bars, folder: as_file(folder, bars.to_csv()),
    "tickers over fields": lambda bars, folder: as_file(folder, bars.swaplevel(axis=1).to_csv()),
    "joined labels": lambda bars, folder: as_file(
        folder, bars.set_axis([f"{t}.{f}" for f, t in bars.columns], axis=1).to_csv()
    ),
    "long": lambda bars, folder: as_file(folder, bars.stack().to_csv()),
    "long, with decimal commas": lambda bars, folder: as_file(
        folder, bars.map(lambda x: str(x).replace(".", ",")).stack().to_csv(sep=";")
    ),
    "newest first": lambda bars, folder: as_folder(bars[::-1], folder),
    "a folder": as_folder,
    "a workbook": as_workbook,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_them_adjusted(tmp_path, layout):
    market = mofin.load(LAYOUTS[layout](BARS, tmp_path))
    for name, expected in ADJUSTED.items():
        np.testing.assert_array_equal(market.panels[name], expected)


@pytest.mark.parametrize("bad", [0, -1, np.inf, np.nan, "halted", "1.2.3"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_bad_one_is_missing_and_changes_nothing_else(tmp_path, layout, bad):
    bars = BARS.astype({("Open", "AA"): object, ("Low", "BB"): object})
    bars.loc[DATES[0], ("Open", "AA")] = bad
    bars["Low", "BB"] = bad
    market = mofin.load(LAYOUTS[layout](bars, tmp_path))
    np.testing.assert_array_equal(market.open, [[np.nan, 36.75], *ADJUSTED["open"][1:]])
    np.testing.assert_array_equal(market.low, [[98, np.nan], [100, np.nan], [104, np.nan]])
    assert market.fingerprint() == mofin.load(BARS[["Close", "Adj Close"]]).fingerprint()
    assert market.notes == ()


def test_they_may_be_absent_or_repeated_for_some_tickers():
    bars = BARS.drop(columns=[("Open", "BB")])
    bars = pd.concat([bars, BARS[[("High", "AA")]] + 1], axis=1)
    bars["Low"] = 0
    market = mofin.load(bars)
    assert market.open.count().to_dict() == {"AA": 3, "BB": 0}
    assert market.high.count().to_dict() == {"AA": 0, "BB": 3}
    assert market.low is None


def test_nullable_and_other_types_do_no_harm():
    bars = one_ticker(BARS).assign(Open=pd.array([199, None, 107], "Int64"), High=True, Low=DATES)
    market = mofin.load(bars)
    np.testing.assert_array_equal(market.open["asset"], [99.5, np.nan, 107])
    assert (market.high, market.low) == (None, None)


def test_a_file_of_closes_joins_one_of_bars(tmp_path):
    QUOTED[["BB"]].to_csv(tmp_path / "closes.csv")
    market = mofin.load([as_file(tmp_path, one_ticker(BARS).to_csv()), tmp_path / "closes.csv"])
    np.testing.assert_array_equal(market.open, [[99.5, np.nan], [103, np.nan], [107, np.nan]])


def test_bars_with_no_header_are_in_the_usual_order(tmp_path):
    text = one_ticker(BARS).drop(columns="Adj Close").to_csv(header=False)
    market = mofin.load(as_file(tmp_path, text))
    assert [market.panels[name].iloc[0, 0] for name in ADJUSTED] == [199, 202, 196]


def test_they_follow_the_column_that_is_named():
    assert mofin.load(BARS, column="Close").open["AA"].tolist() == [199, 103, 107]
    market = mofin.load(BARS, column="Adj Close")
    np.testing.assert_array_equal(market.open, ADJUSTED["open"])
    assert market.unadjusted is None
    settled = one_ticker(BARS).drop(columns="Adj Close").rename(columns={"Close": "Settle"})
    assert mofin.load(settled, column="Settle").open["asset"].tolist() == [199, 103, 107]


def test_with_no_quoted_close_they_are_kept_only_where_they_fit_the_adjusted_one():
    bars = BARS.drop(columns="Close", level="Price")
    assert mofin.load(bars).open is None
    bars["Adj Close", "BB"] = QUOTED["BB"]
    np.testing.assert_array_equal(mofin.load(bars).open, [[np.nan, 49], [np.nan, 51], [np.nan, 53]])


@pytest.mark.parametrize(("repeats", "opening"), [("first", 107), ("last", 7), ("drop", np.nan)])
def test_they_follow_the_row_that_wins(repeats, opening):
    again = BARS.iloc[-1:].copy()
    again.loc[:, (slice(None), "AA")] -= 100
    market = mofin.load(pd.concat([BARS, again]), repeats=repeats)
    np.testing.assert_array_equal(market.open.iloc[-1], [opening, 53])


def test_a_repeated_date_that_differs_only_in_them_is_no_conflict():
    bars = one_ticker(BARS)
    market = mofin.load(pd.concat([bars, bars.iloc[-1:].assign(Open=1)]))
    assert market.open["asset"].iloc[-1] == 107
    assert market.oddities().empty


def test_prices_compounded_from_returns_have_none():
    bars = one_ticker(BARS).assign(Return=[0.01, -0.02, 0.03])
    assert list(mofin.load(bars, kind="returns").panels) == ["close"]
    assert list(mofin.load(bars, kind="returns", column="Return").panels) == ["close"]


def test_the_sample_has_them_and_a_split_is_no_gap():
    market = mofin.load("sample:ohlcv")
    assert market.open["AAPL"].iloc[0] == pytest.approx(118.56 * 4.186662803811 / 130.31)
    overnight = market.open["AAPL"] / market.close["AAPL"].shift()
    assert overnight["2005-02-28"] == pytest.approx(1, abs=0.01)
    assert market.high.count().equals(market.close.count())
