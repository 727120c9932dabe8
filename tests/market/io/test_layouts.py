"""Each kind of file that people have gives what the clean one does, or an error that says why."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mofin
from mofin import DataError
from mofin.core import limits
from mofin.market import read_holdings

DATES = pd.to_datetime(["2024-01-12", "2024-01-15", "2024-01-16"])
CLOSE = pd.DataFrame({"NA": [1234.5, 1300, 1290.25], "005930": [71000.0, 71200, 70900]}, DATES)
WIDE = CLOSE.to_csv(index_label="Date")
BARS = pd.concat(
    {"Open": CLOSE + 1, "Close": CLOSE * 2, "Adj Close": CLOSE, "Volume": CLOSE * 0 + 7}, axis=1
)
BARS = BARS.rename_axis("Date").rename_axis(["Price", "Ticker"], axis=1)
LONG = BARS.stack().reset_index()


def loaded(folder, content, name="NA.csv", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return mofin.load(folder / name, **options)


def assert_same(market, expected=CLOSE):
    assert market.tickers == expected.columns.tolist()
    assert market.dates.equals(expected.index)
    np.testing.assert_allclose(market.close, expected, rtol=1e-15)


def dated(*texts):
    return CLOSE.set_axis(list(texts)).to_csv(index_label="Date")


def spelt(form, **options):
    return CLOSE.map(form).to_csv(index_label="Date", **options)


def continental(x):
    return f"{x:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "long": LONG.to_csv(index=False),
    "long, with row numbers and tickers first": LONG.iloc[:, [1, 0, 4]].to_csv(),
    "long, under unknown names": LONG.iloc[:, [0, 1, 4]]
    .set_axis(["when", "what", "x"], axis=1)
    .to_csv(index=False),
    "fields over tickers": BARS.to_csv(),
    "tickers over fields": BARS.swaplevel(axis=1).to_csv(),
    "merged cells": "Date,NA,,005930,\n,Open,Close,Open,Close\n"
    + BARS.iloc[:, [0, 4, 1, 5]].to_csv(header=False),
    "joined labels": BARS.set_axis([f"{t}.{f}" for f, t in BARS.columns], axis=1).to_csv(),
    "names over tickers": "Company,North A,Samsung\n" + WIDE,
    "units under tickers": WIDE.replace("005930\n", "005930\n,USD,KRW\n"),
    "titles and footers": f'Prices, daily\nExported,2024-02-01\n"unclosed\n\n{WIDE}\n'
    "Average,1274.9,71033.3\nSource: me, 2024\n",
    "a header on each page": WIDE.replace("2024-01-15", "Date,NA,005930\n2024-01-15"),
    "an empty first date": WIDE.replace("005930\n", "005930\n2024-01-11,,\n"),
    "dates last": CLOSE.assign(Date=DATES).to_csv(index=False),
    "remarks": CLOSE.assign(Remarks=[None, "checked; fine", None]).to_csv(),
    "long, in mixed case": LONG.to_csv(index=False).replace("16,NA", "16,na"),
    "ragged ends": WIDE.replace("71200.0", "71200.0,,"),
    "old line ends": WIDE.replace("\n", "\r"),
    "decimal commas": CLOSE.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "quoted decimal commas": spelt(continental),
    "euros": spelt(lambda x: continental(x) + "\xa0€", sep=";").encode("cp1252"),
    "pounds": spelt("£{}".format).encode("cp1252"),
    "dollars": spelt("${:,.2f}".format),
    "swiss": spelt(lambda x: f"CHF {x:,.2f}".replace(",", "'"), sep="\t"),
    "spaces in thousands": spelt(lambda x: continental(x).replace(".", "\u202f"), sep=";"),
    "K": spelt(lambda x: f"{x / 1000}K"),
    "seconds": dated(*(DATES.as_unit("s").astype(int))),
    "mixed epochs": dated(1705017600000, 1705276800000000, 1705363200000000),
    "spreadsheet days": dated(45303, 45306, 45307),
    "month names": dated(*DATES.strftime("%b %d, %Y")),
    "weekdays": dated(*DATES.strftime("%A, %B %d, %Y")),
    "japanese dates": dated("2024年1月12日", "2024年1月15日", "2024年1月16日"),
    "korean dates": dated("2024. 1. 12.", "2024. 1. 15.", "2024. 1. 16."),
    "year first with slashes": dated("2024/1/12", "2024/1/15", "2024/1/16"),
    "six digits": dated(240112, 240115, 240116),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(tmp_path, form):
    assert_same(loaded(tmp_path, FORMS[form]))


@pytest.mark.parametrize(
    ("header", "encodings"),
    [
        ("DATE,OPEN,HIGH,LOW,CLOSE,ADJ_CLOSE,VOLUME", "ascii"),
        ("timestamp,1. open,2. high,3. low,4. close,5. adjusted close,6. volume", "ascii"),
        ("Datum,Eröffnung,Hoch,Tief,Schlusskurs,Bereinigter Schlusskurs,Volumen", "cp1252"),
        ("Date,Ouverture,Plus Haut,Plus Bas,Clôture,Clôture ajustée,Volume", "cp1252"),
        ("Fecha,Apertura,Máximo,Mínimo,Último,Cierre ajustado,Volumen", "cp1252"),
        ("Data,Abertura,Máxima,Mínima,Fechamento,Fechamento ajustado,Volume", "cp1252"),
        ("날짜,시가,고가,저가,종가(원),수정종가(원),거래량", "cp949"),
        ("日付,始値,高値,安値,終値,調整後終値*,出来高", "cp932"),
        ("日期,开盘价,最高价,最低价,收盘价,后复权收盘价,成交量", "gb18030"),
    ],
)
def test_headers_in_each_language_and_the_adjusted_close_wins(tmp_path, header, encodings):
    rows = [f"{day:%Y-%m-%d},9,9,9,{2 * x},{x},7" for day, x in CLOSE["NA"].items()]
    for encoding in (encodings, "utf-8", "utf-16"):
        market = loaded(tmp_path, "\n".join([header, *rows]).encode(encoding))
        assert_same(market, CLOSE[["NA"]])
        assert market.traded_value.iloc[0].item() == 2469 * 7


@pytest.mark.parametrize(
    "text",
    [
        "<DATE>\t<TIME>\t<CLOSE>\n2024.01.12\t09:30:00\t1.5\n2024.01.12\t09:31:00\t2.5\n",
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<CLOSE>\nNA,1,20240112,93000,1,1.5\nNA,1,20240112,93100,1,2.5\n",
        "2024.01.12,09:30,1.2,1.6,1.1,1.5,80\n2024.01.12,09:31,1.5,2.6,1.4,2.5,90\n",
        "Date,Close\n1/12/2024 9:30 AM,1.5\n1/12/2024 9:31 AM,2.5\n1/13/2024 1:00 PM,\n",
    ],
)
def test_times_of_day(tmp_path, text):
    times = pd.to_datetime(["2024-01-12 09:30", "2024-01-12 09:31"])
    assert_same(loaded(tmp_path, text), pd.DataFrame({"NA": [1.5, 2.5]}, times))


def test_a_row_of_units_names_no_ticker(tmp_path):
    text = "Date,Open,Close\n-,USD,USD\n" + BARS.iloc[:, [0, 4]].to_csv(header=False)
    assert_same(loaded(tmp_path, text), CLOSE[["NA"]])


@pytest.mark.parametrize("marker", ["null", "-", "#N/A", "n/a", " ", "NaN", "—"])
def test_a_missing_price_stays_missing(tmp_path, marker):
    assert_same(loaded(tmp_path, WIDE.replace("1300.0", marker)), CLOSE.replace(1300, np.nan))


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, startrow=2, startcol=1)
    return buffer.getvalue()


def test_workbooks_parquet_and_frames(tmp_path):
    about = pd.DataFrame({"about": ["prices"]})
    by_ticker = {ticker: CLOSE[ticker].rename("Close") for ticker in CLOSE}
    for sheets in ({"About": about, "Prices": CLOSE}, {"Bars": BARS}, by_ticker):
        assert_same(loaded(tmp_path, workbook(**sheets), "book.xlsx"))
    twice = workbook(Old=CLOSE * 2, New=CLOSE)
    with pytest.raises(DataError, match='sheet="Old"'):
        loaded(tmp_path, twice, "book.xlsx")
    assert_same(loaded(tmp_path, twice, "book.xlsx", sheet="New"))
    assert_same(loaded(tmp_path, LONG.to_parquet(), "long.parquet"))
    assert_same(mofin.load(BARS.stack()))


@pytest.mark.parametrize(
    ("text", "option", "value", "last"),
    [
        ("Datum;A\n15.01.2024;1.234\n16.01.2024;1.250\n", "decimal", ",", 1250),
        ("Date;A\n2024-01-15;1,234\n2024-01-16;1,250\n", "decimal", ",", 1.25),
        ("Date,A\n01/02/2024,1\n02/02/2024,2\n", "date_format", "%d/%m/%Y", 2),
        ("Date,A\n24/01/12,1\n24/01/15,2\n", "date_format", "%y/%m/%d", 2),
        ("Date,Open,High,Low,Settle\n2024-01-15,1,4,1,3\n", "column", "settle", 3),
        ("Date,Open,Close,Adj. Px\n2024-01-15,1,4,3\n", "column", "Adj. Px", 3),
        ("Date,A\n2024-01-15,1\n2024-01-15,2\n", "repeats", "last", 2),
        ("Date,A\n2024-01-15,0.1\n2024-01-16,-0.5\n", "kind", "returns", 55),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, text, option, value, last):
    with pytest.raises(DataError, match=f"{option}="):
        loaded(tmp_path, text)
    assert loaded(tmp_path, text, **{option: value}).close.iloc[-1].item() == pytest.approx(last)


@pytest.mark.parametrize("rows", [12, None])
def test_bars_under_unknown_names_are_not_taken_for_four_tickers(test_data, rows):
    bars = pd.read_csv(test_data / "exports/stooq.csv", nrows=rows)
    with pytest.raises(DataError, match="look like bars"):
        mofin.load(bars.set_axis(["Päivä", "Avaus", "Ylin", "Alin", "Päätös", "Vaihto"], axis=1))


def test_four_tickers_that_keep_their_order_are_not_taken_for_bars():
    common, own = np.random.default_rng(0).normal(0, [[[0.01]], [[0.002]]], (2, 60, 4))
    levels = np.exp(common[:, :1].cumsum(axis=0) + own) * [96, 100, 100, 104]
    prices = pd.DataFrame(levels, pd.bdate_range("2024-01-01", periods=60), [*"ABCD"])
    assert list(mofin.load(prices).tickers) == [*"ABCD"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("1300.0", "1,300.0"), "more cells"),
        (WIDE.replace("2024-01-16", "2024-O1-16"), "'2024-O1-16' as a date"),
        (WIDE.replace("2024-01-15", "15 Jna"), "'15 Jna' as a date"),
        (WIDE.replace("2024-01-12", "2024-O1-12"), "'2024-O1-12'"),
        (spelt("{:,.2f}".format).replace("1,300.00", "1.300,00"), "holds '1.300,00'"),
    ],
)
def test_a_slip_is_an_error_and_no_title_or_footer(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        loaded(tmp_path, text)


@given(
    st.integers(0, 10_000),
    st.sampled_from(",;\t"),
    st.booleans(),
    st.booleans(),
    st.integers(-3, 6),
)
def test_random_prices_survive_any_notation(
    tmp_path_factory, seed, separator, comma, grouped, size
):
    close = (CLOSE * 0 + np.random.default_rng(seed).uniform(1, 30, (3, 2)) * 10.0**size).round(4)
    marks = str.maketrans(",.", ".," if comma else ",.")
    text = close.map(lambda x: format(x, ",.4f" if grouped else ".4f").translate(marks))
    assert_same(loaded(tmp_path_factory.mktemp("any"), text[::-1].to_csv(sep=separator)), close)


RETURNS = "Returns\n,A,B\n202311,1.5,-99.99\n202312,-2,4\n202401,-99.99,-1\n202402,10,2\n"


@pytest.mark.parametrize("kind", ["percent", "returns", "signs"])
def test_returns_come_back_as_they_were_given(tmp_path, kind):
    expected = np.array([[1.5, np.nan], [-2, 4], [np.nan, -1], [10, 2]]) / 100
    table = pd.DataFrame(expected, ["2023-11", "2023-12", "2024-01", "2024-02"], ["A", "B"])
    signs = table.map("{:.2%}".format, na_action="ignore").to_csv()
    text = {
        "percent": RETURNS + "\nAnnual\n,A,B\n2023,5,6\n",
        "returns": table.to_csv(),
        "signs": signs,
    }
    market = loaded(tmp_path, text[kind], kind="returns" if kind == "returns" else "percent")
    np.testing.assert_allclose(market.returns, expected)
    assert market.dates.equals(pd.date_range("2023-10-31", periods=5, freq="ME"))
    assert ("only the first" in " ".join(market.notes)) == (kind == "percent")


def test_the_wrong_kind_is_refused(tmp_path):
    for text, kind, message in [
        (RETURNS, "prices", 'kind="percent"'),
        (RETURNS, "returns", 'kind="percent"'),
        (WIDE, "returns", "look like prices"),
    ]:
        with pytest.raises(DataError, match=message):
            loaded(tmp_path, text, kind=kind)


def test_real_exports(test_data):
    for name, rows in pd.read_csv(test_data / "exports_expected.csv").groupby("file"):
        close = mofin.load(test_data / "exports" / name).close
        assert sorted(close) == sorted(rows["ticker"].fillna(name.removesuffix(".csv")))
        for row in rows.fillna(close.columns[0]).itertuples():
            prices = close[row.ticker].dropna()
            assert len(prices) == row.bars
            assert prices.index[[0, -1]].tolist() == [
                *map(pd.Timestamp, (row.first_date, row.last_date))
            ]
            assert prices.iloc[[0, -1]].tolist() == pytest.approx(
                [row.first_close, row.last_close], rel=1e-12
            )
    french = mofin.load(test_data / "exports/french_49_industries_monthly.csv", kind="percent")
    assert french.returns.loc["1926-07-31", "Agric"] == pytest.approx(0.0237)
    assert french.close["Soda"].isna().all()


def test_sizes_past_the_limits_are_refused_before_they_are_built(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    for content, name in (
        (gzip.compress(WIDE.encode() * 99), "a.csv.gz"),
        (workbook(A=CLOSE), "a.xlsx"),
    ):
        with pytest.raises(DataError, match="once unpacked"):
            loaded(tmp_path, content, name)
    scattered = pd.DataFrame({"ticker": [f"T{x}" for x in range(20_000)], "close": 1.0})
    with pytest.raises(DataError, match="20,000 tickers or columns and 20,000 rows"):
        mofin.load(scattered.set_axis(pd.date_range("2020", periods=20_000, freq="min")))
    with pytest.raises(DataError, match="up to 5,000 assets"):
        mofin.frontier(pd.DataFrame(np.ones((3, 5001)), DATES))


def test_a_brokers_list_of_holdings(tmp_path):
    text = "Positions for account 12\n\nSymbol;Name;Quantity\nNA;North;1.200,5\n005930;S;3\n"
    text += "Total;;1.203,5\nPrices are delayed\n"
    (tmp_path / "held.csv").write_text(text)
    assert read_holdings(tmp_path / "held.csv").to_dict() == {"NA": 1200.5, "005930": 3}


@pytest.mark.parametrize(
    ("header", "tickers"),
    [
        ("AAPL,LOW,NAV,KO", "AAPL LOW NAV KO"),
        ("A Close,B Close,C Price,D NAV", "A B C D"),
        ("Close (A),Volume (A),Close (B),Volume (B)", "A B"),
        ("A Adj Close,B Close,C,D", "A Adj Close|B Close|C|D"),
        ("o,c,h,l", "NA"),
        ("'=A,C,O,H", "=A C O H"),
        ("Growth,Value,Low,High", None),
        ("A,B,Date2,C", None),
    ],
)
def test_no_ticker_is_lost_for_its_name_and_no_field_becomes_one(tmp_path, header, tickers):
    text = f"Date,{header}\n2024-01-15,1.5,2.5,3.5,1.25\n"
    if tickers is None:
        with pytest.raises(DataError, match=r'column="\*"|second column of dates'):
            loaded(tmp_path, text)
    else:
        assert loaded(tmp_path, text).tickers == tickers.split("|" if "|" in tickers else None)


def test_nothing_with_numbers_is_left_out_in_silence(tmp_path):
    swapped = loaded(tmp_path, WIDE + "Date,005930,NA\n2024-01-17,71000,1300\n")
    assert_same(swapped)
    assert "only the first" in swapped.notes[0]
    assert "'Average" in loaded(tmp_path, FORMS["titles and footers"]).notes[0]
    book = workbook(A=CLOSE, B=CLOSE.set_axis(["Ene 2023", "Abr 2023", "Ago 2023"]))
    assert "sheet B" in loaded(tmp_path, book, "a.xlsx").notes[0]
    for text, message in [
        ('Date,Close,Note\n2024-01-15,1.5,"oops\n2024-01-16,2.5,ok\n2024-01-17,3,\n', "quote"),
        (dated("Ene 2023", "Feb 2023", "Mar 2023"), "'Ene 2023'"),
        (dated("Aug 2023", "Sep 2023", "Okt 2023"), "'Okt 2023'"),
    ]:
        with pytest.raises(DataError, match=message):
            loaded(tmp_path, text)
    with pytest.raises(DataError, match="need dates"):
        mofin.load(pd.DataFrame({"A": [45000, 45100], "B": [100, 101]}))


def test_terminals_unusual_dates_and_a_workbooks_own_number_formats(tmp_path):
    body = CLOSE.to_csv(header=False)
    assert_same(
        loaded(tmp_path, f",NA,005930\n,Last Price,Last Price\nDates,PX_LAST,PX_LAST\n{body}")
    )
    assert_same(loaded(tmp_path, dated(*DATES.strftime("%d%b%Y")), date_format="%d%b%Y"))
    copied = (
        "Date\tOpen\tClose\nJan 16, 2024\t1\t2\nJan 16, 2024\t0.24 Dividend\nJan 15, 2024\t1\t3\n"
    )
    assert loaded(tmp_path, copied).close["NA"].tolist() == [3, 2]
    book = openpyxl.Workbook()
    for row in (["Datum", "A\nfund", "B"], ["15.01.2024", 0.015, 1.234], ["16.01.2024", -0.02, -1]):
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = "0.00%"
    book.save(tmp_path / "own.xlsx")
    returns = mofin.load(tmp_path / "own.xlsx", kind="percent").returns
    np.testing.assert_allclose(returns[["A fund", "B"]], [[0.015, 0.01234], [-0.02, -0.01]])
