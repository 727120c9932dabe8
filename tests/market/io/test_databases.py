"""Made-up files in the shapes of research databases, terminals and exchanges."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def load(tmp_path):
    def loaded(*texts, **options):
        paths = [tmp_path / f"file{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return mofin.load(paths, **options)

    return loaded


def prices(market):
    return {ticker: market.close[ticker].dropna().round(6).tolist() for ticker in market.tickers}


def days(market, ticker):
    return market.close[ticker].dropna().index.day.tolist()


def noted(market, words):
    return any(words in note for note in market.notes)


@pytest.mark.parametrize("name", ["dates_per_ticker", "dates_per_ticker_spaced"])
def test_each_ticker_keeps_its_own_dates(name):
    market = mofin.load(CASES / f"{name}.csv")
    assert market.close["BBB LN Equity"].dropna().tolist() == [211.5, 212.5, 215.5, 216.5]
    assert days(market, "BBB LN Equity") == [11, 12, 15, 16]
    assert days(market, "AAA US Equity") == [11, 12, 16, 17]


@pytest.mark.parametrize("gap", ["", ","])
@pytest.mark.parametrize(
    "header",
    [
        "Date,AAA,|Date,LOW",
        "Date,AAA,|Date.1,LOW",
        "AAA,,|LOW,",
        ",AAA,|,LOW",
        "AAA Date,AAA Close,|LOW Date,LOW Close",
        "AAA,,|LOW,\nDate,Close,|Date,Adj Close",
        "AAA,,|LOW,\nTimestamp,TRDPRC_1,|Timestamp,TRDPRC_1",
        "AAA,,|LOW,\nDate,PX_SETTLE,|Date,PX_SETTLE",
        "Security,AAA,|Security,LOW\nCurrency,USD,|Currency,USD\n,,|,\nDate,PX_LAST,|Date,PX_LAST",
        "My prices\n,AAA,|,LOW\n,Last Price,|,Last Price\nDates,PX_LAST,|Dates,PX_LAST",
    ],
)
def test_tables_side_by_side_under_any_header_and_of_any_length(load, header, gap):
    rows = "\n2024-01-11,1.5,|1/12/2024,2.5\n2024-01-12,1.6,|1/15/2024,2.6\n,,|1/16/2024,2.7\n"
    market = load((header + rows).replace("|", gap))
    assert prices(market) == {"AAA": [1.5, 1.6], "LOW": [2.5, 2.6, 2.7]}
    assert days(market, "LOW") == [12, 15, 16]


def test_tables_side_by_side_with_several_fields_or_tickers_or_none(load):
    bars = load(
        "A,,,,X,,,,B,,\nDate,PX_LAST,PX_VOLUME,,Date,PX_LAST,PX_VOLUME,,Date,PX_LAST,PX_VOLUME\n"
        "45303,1.5,1700000000,,#N/A Invalid Security,,,,45306,2.5,8\n45306,1.6,9,,,,,,,,\n"
    )
    assert prices(bars) == {"A": [1.5, 1.6], "B": [2.5]}
    assert bars.volume.loc["2024-01-15"].tolist() == [9, 8]
    assert noted(bars, "no prices for X")
    text = "Date,A,B,Date,C\n2024-01-11,1.5,2.5,2024-01-12,3.5\n2024-01-12,1.6,2.6,2024-01-15,3.6\n"
    for market in (load(text), mofin.load(pd.read_csv(io.StringIO(text)))):
        assert prices(market) == {"A": [1.5, 1.6], "B": [2.5, 2.6], "C": [3.5, 3.6]}
        assert days(market, "C") == [12, 15]
    with pytest.raises(DataError, match="no header names their tickers"):
        load("Date,Close,Date,Close\n2024-01-11,1.5,2024-01-12,2.5\n")


def test_a_second_date_among_a_bars_fields_begins_no_table(load):
    text = "Date,Close,Pay Date,Volume\n2024-01-11,1.5,2024-02-01,7\n2024-01-12,1.6,2024-02-01,8\n"
    assert prices(load(text)) == {"file0": [1.5, 1.6]}


def test_a_delisting_return_is_compounded_once(load):
    market = mofin.load(CASES / "delisting_return.csv", kind="returns")
    assert prices(market)["90002"] == [100, 95, 85.5, 8.55]
    rows = "\n1,31JAN2008,0.1,\n1,29FEB2008,-0.5,{}\n2,31JAN2008,0.1,\n2,29FEB2008,0.1,S\n"
    for header, final, last in [
        ("permno,date,ret,dlret", -0.2, 44),
        ("permno,date,ret,dlret", -0.5, 55),
        ("permno,date,ret,dlret", -55, 55),
        ("permno,date,ret,dlret", -1, 0),
        ("PERMNO,MthCalDt,MthRet,DelRet", -0.2, 55),
    ]:
        market = load(header + rows.format(final), kind="returns")
        assert prices(market) == {"1": [100, 110, last], "2": [100, 110, 121]}


def test_codes_for_midpoints_and_missing_returns(load):
    market = mofin.load(CASES / "crsp_codes.csv")
    assert prices(market)["90001"] == [20.5, 21.25, 22]
    assert noted(market, "midpoint")
    assert noted(market, 'kind="returns"')
    text = (CASES / "crsp_codes.csv").read_text()
    for code in ["C", "B", "-66", "-77.0", "-88", "-99.000000"]:
        returns = load(text.replace(",C\n", f",{code}\n"), kind="returns").returns["90001"]
        np.testing.assert_allclose(returns, [np.nan, 0.036585, 0.035294])
    assert prices(load(text.replace("9.6,", "0,")))["90002"] == [9.5, 9.7]
    with pytest.raises(DataError, match="must be positive"):
        load(text.replace("PRC", "Close"))


def test_assets_follow_their_permanent_ids(load):
    assert prices(mofin.load(CASES / "reused_ticker.csv")) == {
        "90001": [20.5, 21.5, 22.5, 23.5],
        "90002": [17.5, 17.6, 17.7, 17.8],
    }
    by_ticker = mofin.load(CASES / "reused_ticker.csv", ticker_column="ticker")
    assert by_ticker.tickers == ["OLD", "NEW", "ZZZ"]
    rows = [
        "1,20080229,NEW,1.6",
        "1,20080131,WAS,1.5",
        "2,20080131,SAME,2.5",
        "2,20080229,,2.6",
        "3,20080131,,3.5",
        "4,20080131,TWICE,4.5",
        "5,20080229,TWICE,5.5",
    ]
    for label in ["PERMNO", "gvkey"]:
        market = load("\n".join([f"{label},date,tic,close", *rows]))
        assert prices(market) == {
            "NEW": [1.5, 1.6],
            "SAME": [2.5, 2.6],
            "3": [3.5],
            "4": [4.5],
            "5": [5.5],
        }


def test_a_code_that_is_reissued_does_not_cut_a_ticker_in_two(load):
    days = ["20080102", "20080103", "20080104"]
    codes = {"AAA": ["a1", "a2", "a3"], "LATER": ["b1", None, "b2"]}
    rows = [
        f"{code},{day},{ticker},1.5"
        for ticker, own in codes.items()
        for code, day in zip(own, days, strict=True)
        if code
    ]
    market = load("\n".join(["cusip,date,ticker,close", *rows]))
    assert prices(market) == {"AAA": [1.5, 1.5, 1.5], "b1": [1.5], "b2": [1.5]}


@pytest.mark.filterwarnings("error")
def test_a_loss_on_delisting_is_no_split():
    market = mofin.load(CASES / "delisting_return.csv", kind="returns")
    assert market.oddities().empty
    assert not any("split" in note for note in market.notes)


def test_a_bare_minus_99_in_percent_is_missing(load):
    text = "date,AAA\n20080131,10{0}\n20080229,-99{0}\n20080331,-10{0}\n"
    market = load(text.format(""), kind="percent")
    assert prices(market) == {"AAA": [100, 110, 99]}
    assert any("-99 is read as missing" in note for note in market.notes)
    assert prices(load(text.format("%"), kind="percent", units=None))["AAA"][2] == 1.1
    text = "permno,date,ret,dlret\n1,20080131,10,\n1,20080229,-10,-99\n"
    assert prices(load(text, kind="percent")) == {"1": [100, 110, 99]}


def test_one_factor_for_splits_and_dividends_adjusts_the_closes(load):
    market = load(
        "ts_code,trade_date,close,adj_factor\n"
        "AAA,20240111,100,1.5\nAAA,20240112,25,6\nAAA,20240115,20,7.5\n"
    )
    assert prices(market) == {"AAA": [20, 20, 20]}
    assert market.unadjusted["AAA"].tolist() == [100, 25, 20]


def test_running_factors_adjust_the_closes_and_issues_stay_apart(load):
    market = load(
        "gvkey,iid,datadate,tic,ajexdi,prccd,trfd\n"
        "001004,01,20240111,AAA,2,100,1\n001004,01,20240112,AAA,1,50,1\n"
        "001004,01,20240115,AAA,1,40,1.25\n"
        "001005,01,20240111,OLD,1,7,\n001005,02,20240115,NEW,1,30,\n"
    )
    assert prices(market) == {"AAA": [40, 40, 40], "OLD": [7], "NEW": [30]}
    assert market.unadjusted["AAA"].tolist() == [100, 50, 40]
    two_payments = load(
        "PERMNO,date,DIVAMT,PRC,VOL,CFACPR\n1,20240111,,100,-99,1\n"
        "1,20240112,4,90,5,1\n1,20240112,6,90,5,1\n1,20240112,6,90,5,1\n"
    )
    assert prices(two_payments) == {"1": [90, 90]}
    assert two_payments.volume["1"].dropna().tolist() == [5]


def test_a_file_for_each_day_or_year(load):
    market = mofin.load(CASES / "file_per_day")
    assert prices(market) == {"AAA": [10.1, 10.2, 10.3], "BBB": [20.1, 20.2, 20.3]}
    assert days(market, "AAA") == [1, 2, 3]
    old = "SYMBOL,SERIES,CLOSE,LAST,TOTTRDQTY,TIMESTAMP,ISIN,\n"
    new = "TradDt,BizDt,ISIN,TckrSymb,SctySrs,ClsPric,LastPric,TtlTradgVol\n"
    market = load(
        old + "A,BL,9,9,1,04-JUL-2024,I1,\nA,EQ,10,9,7,04-JUL-2024,I1,\nB,EQ,2,9,7,04-JUL-2024,I2,",
        old + "A,EQ,11,9,7,05-JUL-2024,I1,\nB,BE,3,9,7,05-JUL-2024,I2,\n",
        new + "2024-07-08,2024-07-08,I1,A,EQ,12,9,7\n2024-07-08,2024-07-08,I3,C,EQ,5,9,7\n",
    )
    assert prices(market) == {"A.BL": [9], "A": [10, 11, 12], "B": [2, 3], "C": [5]}
    assert market.volume["A"].tolist() == [7, 7, 7]


def test_splits_and_returns_reach_across_files(load):
    header = "Date,Ticker,Close,Split\n"
    market = load(header + "2023-12-28,A,100,\n", header + "2024-01-02,A,50,2\n")
    assert prices(market) == {"A": [50, 50]}
    years = [f"Date,A\n{year}-06-30,0.1\n{year}-12-31,-0.1\n" for year in (2022, 2023)]
    assert prices(load(*years, kind="returns")) == {"A": [100, 110, 99, 108.9, 98.01]}


def test_options_name_the_columns_and_the_error_shows_them(load):
    path = CASES / "numeric_codes.csv"
    for repeats in ("error", "drop"):
        with pytest.raises(DataError, match=r"Stkcd \(600001\).*ticker_column=.*date_column="):
            mofin.load(path, repeats=repeats)
    with pytest.raises(DataError, match=r"Clsprc \(12.15\)"):
        mofin.load(path, ticker_column="Stkcd")
    with pytest.raises(DataError, match="Did you mean 'Stkcd'"):
        mofin.load(path, ticker_column="Stkd")
    with pytest.raises(DataError, match="Stkcd may hold a ticker"):
        load("".join(path.read_text().splitlines(True)[:4]))
    names = {"ticker_column": "stkcd", "date_column": "Trddt", "column": "Clsprc"}
    table = pd.read_csv(path)
    listed_first = table.assign(Date="1999-01-04").iloc[:, ::-1].to_csv(index=False)
    for market in (
        *(mofin.load(source, **names) for source in (path, table, table.set_index("Stkcd"))),
        load(listed_first, **names),
    ):
        assert prices(market) == {"600001": [12.15, 12.16, 12.17], "600002": [45.15, 45.16, 45.17]}
        assert days(market, "600001") == [15, 16, 17]


def test_months_that_end_on_different_days_are_one_bar():
    paths = [CASES / "month_business_end.csv", CASES / "month_calendar_end.csv"]
    business, calendar = (pd.read_csv(path, index_col=0, parse_dates=True) for path in paths)
    for market in (mofin.load(paths), mofin.load(business.join(calendar, how="outer"))):
        assert market.dates.equals(calendar.index)
        assert prices(market) == {"BBB": business["BBB"].tolist(), "AAA": calendar["AAA"].tolist()}
    beside = mofin.load(business, benchmark=calendar["AAA"])
    assert beside.benchmark.tolist() == calendar["AAA"].tolist()


def test_weeks_that_end_on_different_days_are_one_bar(load):
    fridays = pd.Series(np.arange(10.0, 20), pd.date_range("2024", periods=10, freq="W-FRI"))
    market = load(fridays.rename("A").to_csv(), fridays.shift(2, "D").rename("B").to_csv())
    assert market.close.to_numpy().tolist() == [[price, price] for price in fridays]
    assert (market.dates.day_name() == "Sunday").all()


@pytest.mark.parametrize("unit", ["s", "ms"])
@pytest.mark.parametrize("start", ["1927-12-30", "1969-12-29", "1975-06-02", "2001-09-05"])
def test_counts_since_1970_from_any_year(load, start, unit):
    dates = pd.bdate_range(start, periods=200, unit=unit) + pd.Timedelta(hours=14)
    text = (
        pd.Series(1.5, dates.as_unit(unit).astype(int)).rename("close").to_csv(index_label="time")
    )
    assert load(text).dates.equals(dates)


def test_the_early_epoch():
    market = mofin.load(CASES / "early_epoch.csv")
    assert market.dates.normalize().equals(pd.date_range("1960-01-04", periods=4))


def test_daily_bars_in_utc_ask_for_their_time_zone():
    with pytest.raises(DataError, match="timezone="):
        mofin.load(CASES / "sydney_epoch.csv")
    local = mofin.load(CASES / "sydney_epoch.csv", timezone="Australia/Sydney")
    assert local.dates.equals(mofin.load(CASES / "sydney_plain.csv").dates)
    with pytest.raises(ValueError, match="Australia/Sydney"):
        mofin.load(CASES / "sydney_epoch.csv", timezone="Australia/Sidney")


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+00:00"])
@pytest.mark.parametrize(
    ("zone", "hour"), [("Asia/Seoul", 0), ("Pacific/Auckland", 10), ("Europe/London", 0)]
)
def test_any_far_eastern_stamp_gets_its_own_day_and_new_york_keeps_its(load, zone, hour, form):
    dates = pd.bdate_range("2023-03-13", periods=25)

    def stamped(name, zone, hour):
        stamps = (dates + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC")
        return pd.Series(1.5, stamps.strftime(form), name=name).to_csv()

    with pytest.raises(DataError, match="timezone="):
        load(stamped("A", zone, hour))
    both = load(stamped("A", zone, hour), stamped("B", "America/New_York", 16), timezone=zone)
    assert both.close.dropna().index.equals(dates)


def test_todays_row_with_a_time_for_its_date_is_left_out(load):
    market = mofin.load(CASES / "time_for_a_date.csv")
    assert prices(market) == {"time_for_a_date": [20.2, 20.3]}
    assert noted(market, "16:00")
    last = load("Date,A\n2024-01-11,1.5\n2024-01-12,1.6\n4:00 PM ET,1.7\n")
    assert prices(last) == {"A": [1.5, 1.6]}
    with pytest.raises(DataError, match="'09:32'"):
        load("Date,A\n2024-01-11 09:30,1.5\n2024-01-11 09:31,1.6\n09:32,1.7\n")


@pytest.mark.parametrize("label", ["Remarks", "Why", ""])
@pytest.mark.parametrize("remark", ["split 2:1", "ok", "확인"])
def test_a_column_of_remarks_is_no_ticker(load, label, remark):
    rows = f"2024-01-11,1.5,\n2024-01-12,1.6,{remark}\n"
    assert prices(load(f"Date,A,{label}\n{rows}")) == {"A": [1.5, 1.6]}
    assert prices(load(f"Date,Close,{label}\n{rows}")) == {"file0": [1.5, 1.6]}


def test_tickers_are_found_in_any_letter_case(load):
    market = load("Date,aaa,SPY\n2024-01-11,1.5,2.5\n2024-01-12,1.6,2.6\n", benchmark="spy")
    assert market.select(["AAA", "spy"]).tickers == ["aaa", "SPY"]
    assert market.benchmark.name == "SPY"


@pytest.mark.parametrize(
    "text",
    [
        "A,,B,\n45302,1.5,45303,2.5\n45303,1.6,45306,2.6\n",
        "Tag,A,Tag,B\n20240111,1.5,20240112,2.5\n20240112,1.6,20240115,2.6\n",
        "Datum;A;Datum;B\n11.01.2024;1,5;12.01.2024;2,5\n12.01.2024;1,6;15.01.2024;2,6\n",
        "Symbol,Date,Close,,Symbol,Date,Close\n"
        "A,2024-01-11,1.5,,B,2024-01-12,2.5\nA,2024-01-12,1.6,,B,2024-01-15,2.6\n",
    ],
)
def test_tables_side_by_side_with_any_form_of_date(load, text):
    market = load(text, date_format="%d.%m.%Y" if ";" in text else None)
    assert prices(market) == {"A": [1.5, 1.6], "B": [2.5, 2.6]}
    assert days(market, "B") == [12, 15]


def test_prices_that_could_be_dates_begin_no_table(load):
    market = load("Date,A,BTC,B\n45302,1.5,45210,2.5\n45303,1.6,45900,2.6\n")
    assert prices(market) == {"A": [1.5, 1.6], "BTC": [45210, 45900], "B": [2.5, 2.6]}


def test_a_series_that_failed_does_not_make_currencies_the_tickers(load):
    market = load(
        "Name,A PLC,#ERROR,B PLC\nCode,A(RI),,B(RI)\nCURRENCY,U$,,E\n2024-01-11,1.5,"
        '"$$ER: E100,NONE",NA\n'
        "2024-01-12,1.6,,2.6\n"
    )
    assert prices(market) == {"A(RI)": [1.5, 1.6], "B(RI)": [2.6]}


@pytest.mark.parametrize("form", ["%Y-%m-%d", "EQ_%Y%m%d", "cm%d%b%Ybhav", "EQ%d%m%y"])
def test_a_day_that_is_only_in_the_name_of_its_file(tmp_path, form):
    for day in pd.date_range("2025-04-01", periods=2):
        text = f"SC_CODE,SC_NAME,CLOSE\n500325,A LTD,1.{day.day}\n500112,B LTD,2.{day.day}\n"
        (tmp_path / f"{day:{form}}.csv").write_text(text)
    options = {}
    if form.endswith("%y"):
        with pytest.raises(DataError, match="date_format="):
            mofin.load(tmp_path)
        options = {"date_format": "%d%m%y"}
    market = mofin.load(tmp_path, **options)
    assert prices(market) == {"500325": [1.1, 1.2], "500112": [2.1, 2.2]}
    assert market.dates.equals(pd.date_range("2025-04-01", periods=2))


def test_what_only_the_user_can_know_is_asked(load):
    text = (CASES / "reused_ticker.csv").read_text().replace("PERMNO", "id")
    with pytest.raises(DataError, match='ticker_column="id"'):
        load(text)
    assert load(text, ticker_column="id").tickers == ["90001", "90002"]
    with pytest.raises(DataError, match="ticker_column="):
        load((CASES / "numeric_codes.csv").read_text().replace("Clsprc", "Close"))
    starts, ends = (
        pd.Series(1.5, pd.date_range("2021", periods=24, freq=freq), name=freq).to_csv()
        for freq in ("MS", "ME")
    )
    with pytest.raises(DataError, match="fall on different days"):
        mofin.backtest(load(starts, ends), mofin.portfolio.EqualWeight())


@pytest.mark.parametrize(
    "text",
    [
        "Date, A\n2024-01-11, 109.5\n2024-01-12, 109.6\n",
        "Close,Date,Symbol\n109.5,2024-01-11,A\n109.6,2024-01-12,A\n",
        "time,A\n-,USD\n1704931200,109.5\n1705017600,109.6\n",
        "Date,A\n2024-01-10,n/a\n2024-01-11,109.5\n2024-01-12,109.6\n",
    ],
)
def test_the_first_row_is_found(load, text):
    assert prices(load(text)) == {"A": [109.5, 109.6]}


@pytest.mark.parametrize("slip", ["about 1.5", "inf", "１．５"])
def test_a_slip_in_the_first_row_is_not_passed_over(load, slip):
    with pytest.raises(DataError, match=slip):
        load(f"Date,A\n2024-01-11,{slip}\n2024-01-12,1.6\n")


def test_one_tables_dates_settle_the_order_of_anothers(load):
    market = load("Date,A,Date,B\n1/11/2024,1.5,1/11/2024,2.5\n1/12/2024,1.6,1/15/2024,2.6\n")
    assert (days(market, "A"), days(market, "B")) == ([11, 12], [11, 15])


def test_no_delisting_and_no_row_of_today_is_left_out_in_silence(load):
    text = (CASES / "delisting_return.csv").read_text().replace(",RET", ",mine")
    assert prices(load(text, kind="returns", column="mine"))["90002"][-1] == 8.55
    assert noted(load("PERMNO,date,PRC,DLRET\n1,20080131,9,\n1,20080229,8,-0.5\n"), "DLRET")
    assert noted(load("Date,A\nToday,1.7\n2024-01-12,1.6\n2024-01-11,1.5\n"), "Today")
