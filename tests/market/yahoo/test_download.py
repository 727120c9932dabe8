import logging
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import requests
import yfinance

from mofin import DataError, download
from mofin.core import NoteKind
from tests.market.yahoo.fake import FakeYahoo


def test_closes_are_adjusted_and_traded_value_uses_the_quoted_ones(yahoo):
    yahoo.add("XOM", [100, 102, 101], adjusted=[98, 99.96, 101], volume=[10, 20, 30])
    yahoo.add("AAPL", [50, 51, 52])
    market = download(["xom", "AAPL"])
    assert market.tickers == ["XOM", "AAPL"]
    assert market.dates.equals(pd.date_range("2024-03-04", "2024-03-06"))
    assert market.close["XOM"].tolist() == [98, 99.96, 101]
    assert market.unadjusted["XOM"].tolist() == [100, 102, 101]
    assert market.traded_value["XOM"].tolist() == [1000, 2040, 3030]
    assert (market.currency, market.notes) == ("USD", ())
    assert sorted(yahoo.asked) == ["AAPL", "XOM"]


def test_many_tickers_in_one_string_keep_their_order_and_their_own_prices(yahoo):
    numbers = range(20, 0, -1)
    for number in numbers:
        yahoo.add(f"T{number}", [number, number])
    market = download(", ".join(f"T{number}" for number in numbers))
    assert list(market.close.iloc[0].items()) == [(f"T{number}", number) for number in numbers]


def test_end_is_included_and_the_default_start_is_five_years_before_it(yahoo):
    yahoo.add("BTC-USD", np.ones(2400), start="2017-06-01", freq="D")
    assert str(download("BTC-USD", end=2022)).endswith("1,826 days, 2018-01-01 to 2022-12-31)")
    assert len(download("BTC-USD", "2020-02", "2020-02")) == 29
    assert download("BTC-USD").dates[0] == pd.Timestamp("2019-03-14")


def test_daily_bars_keep_their_local_date(yahoo):
    # Auckland opens on the previous day by UTC.
    yahoo.add("AIR.NZ", [1, 2, 3], zone="Pacific/Auckland", hours=("10:00", "16:45"))
    yahoo.add("AAPL", [4, 5, 6])
    market = download(["AIR.NZ", "AAPL"], "2024-03-04")
    assert market.dates.tz is None
    assert market.close.to_numpy().tolist() == [[1, 4], [2, 5], [3, 6]]


def test_intraday_bars_keep_their_zone_or_share_utc(yahoo):
    yahoo.add("AAPL", [1, 2], "2024-03-12 09:30", "1h", "1h")
    yahoo.add("VUSD.L", [3, 4], "2024-03-12 13:30", "1h", "1h", zone="Europe/London")
    for _ in ("fetched", "cached"):
        assert str(download("VUSD.L", interval="1h").dates.tz) == "Europe/London"
    both = download("AAPL VUSD.L", interval="1h")
    assert str(both.dates[0]) == "2024-03-12 13:30:00+00:00"
    assert both.close.iloc[0].tolist() == [1, 3]
    assert "not adjusted for dividends" in both.notes[0]


def test_null_and_zero_prices_are_missing(yahoo):
    yahoo.add("A", [10, None, 0, 11])
    yahoo.add("B", [1, 1, 1, 1])
    market = download("A B")
    assert market.close["A"].isna().tolist() == [False, True, True, False]
    assert market.notes == ("Left out 1 bar of A with a price of zero.",)


def test_a_coin_s_volume_is_not_multiplied_by_its_price_twice(yahoo):
    yahoo.add("BTC-USD", [50_000, 40_000], volume=2_000_000, kind="CRYPTOCURRENCY")
    market = download("BTC-USD")
    assert market.volume["BTC-USD"].tolist() == [40, 50]
    assert market.traded_value["BTC-USD"].tolist() == [2e6, 2e6]


def test_a_fund_s_volume_is_unknown(yahoo):
    yahoo.add("VFINX", [1, 2], volume=0, kind="MUTUALFUND")
    assert download("VFINX").volume is None


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"tickers": ["A", "b", "a", "B", "C"]}, ValueError, "Duplicate ticker: A, B"),
        ({"tickers": " "}, ValueError, "at least one"),
        ({"tickers": [7203]}, TypeError, "must be a string"),
        ({"tickers": None}, TypeError, "tickers must be"),
        ({"start": "2023", "end": "2022"}, ValueError, "after end"),
        ({"start": "2025"}, ValueError, "future"),
        ({"start": "03/04/2020"}, ValueError, "year first"),
        ({"interval": "1w"}, ValueError, "Did you mean '1wk'"),
        ({"interval": "5m", "start": "2024-01-13"}, ValueError, "60 days .* from 2024-01-14 on"),
        ({"interval": "1m", "end": "2023"}, ValueError, "30 days of 1m"),
        ({"currency": "dollars"}, ValueError, "three letters"),
        ({"currency": "GBp"}, ValueError, "Ask for 'GBP'"),
        ({"risk_free": 4}, ValueError, "annual fractions"),
        ({"benchmark": 0.05}, TypeError, "must be a string"),
        ({"missing": "fill"}, ValueError, "Unknown missing"),
        ({"cache": None}, TypeError, "cache must be"),
        ({"refresh": True, "offline": True}, ValueError, "cannot go with offline"),
        ({"session": "mine"}, TypeError, "session must be"),
    ],
)
def test_a_bad_argument_is_refused_before_any_request(yahoo, arguments, error, words):
    with pytest.raises(error, match=words):
        download(**{"tickers": "A"} | arguments)
    assert not yahoo.asked


@pytest.mark.parametrize("text", ["../x", "..", "A/B", "A\\B", "A?b=1", "A#B", "A%2FB", "ß", ""])
@pytest.mark.parametrize("argument", ["tickers", "benchmark", "risk_free"])
def test_text_that_could_change_a_path_is_no_ticker(yahoo, text, argument):
    with pytest.raises(ValueError, match="not a Yahoo ticker"):
        download(**{"tickers": "A", argument: [text] if argument == "tickers" else text})
    assert not yahoo.asked


def test_a_given_session_is_used_and_not_left_with_yfinance(yahoo):
    other = FakeYahoo()
    other.add("A", [7, 8])
    assert download("A", session=other.session).close["A"].tolist() == [7, 8]
    assert not yahoo.asked
    assert yfinance.data.YfData()._session is yahoo.session


def test_a_failure_is_quiet_and_leaves_settings_as_they_were(yahoo, capfd, caplog):
    yahoo.failure = requests.ConnectionError()
    filters = list(warnings.filters)
    with caplog.at_level(logging.INFO), pytest.raises(DataError):
        download("A")
    assert (caplog.records, *capfd.readouterr()) == ([], "", "")
    assert yfinance.config.debug.hide_exceptions is True
    assert not logging.getLogger("yfinance").disabled
    assert warnings.filters == filters


def test_reading_the_cache_does_not_import_yfinance(yahoo):
    yahoo.add("A", [1, 2])
    download("A", "2024")
    program = (
        "import sys, mofin; market = mofin.download('A', '2024', offline=True); "
        "print(len(market), 'yfinance' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2 False\n"


def test_only_a_dropped_ticker_is_an_exclusion(yahoo):
    yahoo.add("A", [100, 0, 300], currency="GBp")
    yahoo.add("LATE", [1, 2], start="2024-03-11", currency="GBP")
    market = download("A LATE", "2024-03-04", "2024-03-06", missing="drop")
    assert [note.kind for note in market.notes] == [
        NoteKind.DATA,
        NoteKind.DATA,
        NoteKind.EXCLUSION,
    ]
    assert "LATE" in market.notes[-1]


def test_zeros_that_end_a_history_are_a_total_loss(yahoo):
    yahoo.add("A", [10, 11, 0, 0])
    assert download("A").close["A"].tolist() == [10, 11, 0]


def test_a_change_of_unit_is_refused_or_repaired(yahoo):
    yahoo.add("A", [10, 10.1, 10.2, 1030])
    with pytest.raises(DataError, match="A goes from 10.2 to 1030"):
        download("A")
    assert download("A", units="repair").close["A"].tolist() == [10, 10.1, 10.2, 10.3]


@pytest.mark.parametrize("seed", range(3))
def test_a_month_of_minutes_is_fetched_in_parts_with_none_lost_or_repeated(yahoo, seed):
    yahoo.wait(pd.Timedelta(seconds=np.random.default_rng(seed).integers(8 * 3600)))
    minutes = pd.date_range("2024-02-01", "2024-03-13", freq="7min")
    edges = pd.date_range(yahoo.now.tz_localize(None).floor("min"), periods=5, freq="-7D")
    for shift in range(-8, 8):  # every minute about the ends of the parts
        minutes = minutes.union(edges[1:] - pd.Timedelta(days=2) + pd.Timedelta(minutes=shift))
    close = pd.Series(1000.0 + np.arange(len(minutes)), minutes)
    yahoo.add("BTC-USD", close, interval="1m", zone="UTC", hours=("00:00", "23:59"))
    market = download("BTC-USD", interval="1m")
    assert market.close["BTC-USD"].tolist() == close["2024-02-13":].tolist()
    assert len(yahoo.asked) == 5


def test_a_week_of_minutes_with_no_trades_does_not_end_the_others(yahoo):
    times = pd.to_datetime(["2024-02-14 10:00", "2024-02-14 10:01", "2024-03-01 10:00"])
    yahoo.add("A", pd.Series([1.0, 2, 3], times), interval="1m")
    assert download("A", interval="1m").close["A"].tolist() == [1, 2, 3]
