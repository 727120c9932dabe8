import gzip

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError
from mofin.core import NoteKind
from mofin.market.io.reading import Layout
from tests.helpers import random_prices

CLEAN = "Date,AAA,NA\n2024-01-12,10.5,20\n2024-01-15,11,\n2024-01-16,12,22.25\n"
EXPECTED = [[10.5, 20], [11, np.nan], [12, 22.25]]
DATES = pd.to_datetime(["2024-01-12", "2024-01-15", "2024-01-16"])


def written(folder, content, name="prices.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


FORMS = {
    "clean": CLEAN,
    "windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", ", "),
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",\n,,,\n"),
    "newest first": "Date,AAA,NA\n" + "\n".join(CLEAN.split()[:0:-1]),
    "a repeated row": CLEAN + "2024-01-16,12,22.25\n",
    "null": CLEAN.replace("11,", "11,null"),
    "no name for the dates": CLEAN.removeprefix("Date"),
    "row numbers": ",Date,AAA,NA\n0,2024-01-12,10.5,20\n1,2024-01-15,11,\n2,2024-01-16,12,22.25",
    "day first": "Date,AAA,NA\n12/01/2024,10.5,20\n15/01/2024,11,\n16/01/2024,12,22.25",
    "month first": "Date,AAA,NA\n1/12/24,10.5,20\n1/15/24,11,\n1/16/24,12,22.25",
    "month names": "Date,AAA,NA\n12-Jan-24,10.5,20\n15-Jan-24,11,\n16-Jan-24,12,22.25",
    "compact dates": CLEAN.replace("-", ""),
    "offsets": CLEAN.replace("-12,", "-12 00:00:00+09:00,")
    .replace("-15,", "-15 00:00:00+10:00,")
    .replace("-16,", "-16 00:00:00+10:00,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(tmp_path, form):
    market = mofin.load(written(tmp_path, FORMS[form]))
    assert market.tickers == ["AAA", "NA"]
    assert market.dates.equals(DATES)
    np.testing.assert_array_equal(market.close, EXPECTED)


def test_parquet_gzip_and_dataframes_agree(tmp_path):
    prices = random_prices().round(4)
    prices.to_parquet(tmp_path / "a.parquet")
    prices.rename_axis("Date").reset_index().to_parquet(tmp_path / "b.parquet")
    zipped = written(tmp_path, gzip.compress(prices.to_csv().encode()), "c.csv.gz")
    sources = [tmp_path / "a.parquet", str(tmp_path / "b.parquet"), zipped, prices.reset_index()]
    sources += [prices.tz_localize("Asia/Tokyo"), prices.set_axis(prices.index.astype(str))]
    for source in sources:
        assert mofin.load(source).fingerprint() == mofin.load(prices).fingerprint()
    assert mofin.load(prices * 2).fingerprint() != mofin.load(prices).fingerprint()


def test_a_folder_of_bars_prefers_the_adjusted_close(tmp_path):
    bars = "Date,Open,Close,Adj Close,Volume\n2024-01-12,1,20,10,5\n2024-01-15,1,22,11,7\n"
    written(tmp_path, bars, "BRK.B.csv")
    written(tmp_path, "date,close\n2024-01-15,3\n2024-01-16,4\n", "005930.csv")
    written(tmp_path, "Prices for my study", "README.txt")
    market = mofin.load(tmp_path)
    assert market.tickers == ["005930", "BRK.B"]
    np.testing.assert_array_equal(market.close, [[np.nan, 10], [3, 11], [4, np.nan]])
    np.testing.assert_array_equal(market.traded_value["BRK.B"], [100, 154, np.nan])


@pytest.mark.parametrize("level", [0, 1])
def test_a_frame_from_yfinance(level):
    close = random_prices(assets=2)
    frame = pd.concat({"Open": close + 1, "Close": close, "Volume": close * 0 + 7}, axis=1)
    market = mofin.load(frame.swaplevel(axis=1) if level else frame)
    np.testing.assert_array_equal(market.close, close)
    assert (market.volume == 7).all(axis=None)


def test_intraday_offsets_become_instants(tmp_path):
    text = "Datetime,A\n2024-03-08 15:30:00-05:00,1\n2024-03-11 09:30:00-04:00,2\n"
    expected = pd.to_datetime(["2024-03-08 20:30Z", "2024-03-11 13:30Z"])
    assert mofin.load(written(tmp_path, text)).dates.equals(expected)


def test_dates_that_read_two_ways_need_a_format(tmp_path):
    path = written(tmp_path, "Date,A\n01/02/2024,1\n01/03/2024,2\n")
    with pytest.raises(DataError, match="day-first or month-first.*date_format"):
        mofin.load(path)
    assert mofin.load(path, date_format="%d/%m/%Y").dates.month.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("11,", "0,"), "AAA has a price of 0 on 2024-01-15"),
        (CLEAN.replace("22.25", "-1"), "NA has a price of -1 on 2024-01-16"),
        (CLEAN.replace("11,", "inf,"), "AAA has a price of inf"),
        (CLEAN.replace("NA", "AAA"), "Duplicate ticker: AAA"),
        (CLEAN.replace("11,", "1l,"), "AAA holds '1l' on 2024-01-15"),
        (CLEAN.replace("01-15", "13-45"), "'2024-13-45' as a date"),
        (CLEAN.replace("2024-01-15", ""), "no date"),
        (CLEAN + "2024-01-16,13,22.25\n", "2024-01-16 appears more than once"),
        (CLEAN.replace(",NA", ","), "more cells"),
        (CLEAN.partition("\n")[2], "header"),
        ("Date,A,B\n2024-01-12,0.01,-0.02\n2024-01-15,-0.01,0.01\n", "look like returns"),
        ("Date,A\n", "prices.csv"),
        ("", "header"),
        (bytes(range(256)) * 4, "prices.csv"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        mofin.load(written(tmp_path, content))


def test_bad_sources(tmp_path):
    path = written(tmp_path, CLEAN)
    (tmp_path / "empty").mkdir()
    for source, message in [
        (tmp_path / "price.csv", "Did you mean 'prices.csv'"),
        (tmp_path / "empty", "no CSV, xlsx or Parquet"),
        ("sample:stock", "Did you mean 'sample:stocks'"),
        ([path, path], "Duplicate ticker: AAA"),
        (pd.DataFrame({"A": [1.0, 2.0]}), "need dates"),
        (pd.DataFrame(), "no prices"),
    ]:
        with pytest.raises(DataError, match=message):
            mofin.load(source)
    with pytest.raises(TypeError, match="Load a DataFrame"):
        mofin.load(np.ones((3, 2)))


def test_the_samples():
    stocks, bars = mofin.load("sample:stocks"), mofin.load("sample:ohlcv")
    assert stocks.close.shape == (8313, 20)
    assert "examples only" in stocks.notes[0]
    assert bars.tickers == ["AAPL", "FB", "GOOG", "IBM", "MSFT"]
    assert bars.unadjusted.loc["2000-03-01", "AAPL"] == 130.31


@pytest.mark.parametrize(
    ("name", "shape", "periods"),
    [
        ("ohlcv", (3817, 12), 252),
        ("btcusdt_1h.csv", (23988, 1), 8760),
        ("chan_etfs.csv", (1500, 6), 252),
    ],
)
def test_real_files(test_data, name, shape, periods):
    market = mofin.load(test_data / name)
    assert (market.close.shape, market.periods_per_year) == (shape, periods)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("Open,High,Low,Settle", "none is called Close"),
        ("Open,High,Close,Close (adj. for splits)", "holds the adjusted closes"),
        ("AAPL,KO,XOM,Price", "could be one ticker's closes"),
        ("Close,Close,Close,Close", "Several columns are called Close"),
        ("A,B,C,D,E", "fewer cells"),
    ],
)
def test_doubtful_columns_are_not_guessed_at(tmp_path, header, message):
    with pytest.raises(DataError, match=message):
        mofin.load(written(tmp_path, f"Date,{header}\n2024-01-12,1.5,2.5,3.5,4.5\n"))


def test_tickers_may_look_like_fields_and_row_numbers_are_no_ticker():
    for tickers in (["LAST", "KO", "DAY"], ["OPEN", "LOW", "KO"]):
        table = random_prices(assets=3, tickers=tickers).reset_index(names="Date")
        table.insert(0, "Unnamed: 0", range(1, 252))
        assert mofin.load(table).tickers == tickers


def test_daily_files_join_whatever_their_time_of_day(tmp_path):
    written(tmp_path, "Date,A\n2024-01-12 16:00,1\n2024-01-15 16:00,2\n", "a.csv")
    written(tmp_path, "Date,B\n2024-01-12,3\n2024-01-15,4\n", "b.csv")
    written(tmp_path, "", "c.xls")
    mofin.frontier(random_prices(), points=2).save(tmp_path)
    market = mofin.load(tmp_path)
    assert market.close.to_numpy().tolist() == [[1, 3], [2, 4]]
    assert "c.xls" in market.notes[0]


def test_a_period_can_leave_out_a_bad_price():
    prices = random_prices(bars=400)
    prices.iloc[5, 0] = 0
    assert len(mofin.load(prices, start=np.int64(2021))) == len(prices.loc["2021"])
    with pytest.raises(TypeError, match="not a date"):
        mofin.load(prices, start=2021.0)


@pytest.mark.parametrize("option", ["kind", "repeats"])
def test_an_unknown_choice_is_refused(option):
    with pytest.raises(ValueError, match=f"Unknown {option} 'other'"):
        mofin.load(random_prices(), **{option: "other"})


def test_a_reading_says_how_a_file_was_understood(tmp_path):
    text = "Datum;Schluss\n12.01.2024;10,5\n15.01.2024;11\nMittel;10,75\n"
    market = mofin.load([written(tmp_path, text), "sample:stocks"])
    reading = market.readings[0]
    assert (reading.layout, reading.decimal_mark) == (Layout.BARS, ",")
    assert reading.facts == {
        "Dates": "%d.%m.%Y",
        "Layout": "one ticker's bars",
        "Prices": "Schluss",
        "Decimal mark": "comma",
    }
    assert [note.kind for note in market.notes] == [NoteKind.DATA, NoteKind.DATA]
