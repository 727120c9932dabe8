import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement
from yfinance import __version__ as yfinance_version
from yfinance.data import YfData
from yfinance.scrapers.history import PriceHistory

from mofin import DataError, download
from mofin.market.yahoo.failures import TESTED_YFINANCE
from tests.market.yahoo.fake import refusal

RATE_LIMIT = 429, "Too Many Requests"
BAD_GATEWAY = 502, "<html>Bad Gateway</html>"


def test_all_unknown_tickers_are_named_and_the_rest_stay_cached(yahoo):
    yahoo.add("A", [1, 2])
    unknown = [f"X{number}" for number in range(10)]
    with pytest.raises(DataError, match="does not know") as caught:
        download([*unknown, "A"], benchmark="SPYY", risk_free="IRX")
    assert all(ticker in str(caught.value) for ticker in [*unknown, "SPYY", "IRX"])
    assert len(download("A", offline=True)) == 2


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (requests.ConnectionError(), "failed with ConnectionError"),
        (requests.Timeout(), "failed with Timeout"),
        ((200, "<html>Will be right back</html>"), "it is down"),
        ((502, "<html>Bad Gateway</html>"), "could not be read"),
        ((401, '{"finance": {"error": {"code": "Unauthorized"}}}'), "could not be read"),
        (refusal(500, "Internal Server Error"), "Internal Server Error"),
    ],
)
def test_an_outage_is_no_unknown_ticker_and_is_not_remembered(yahoo, failure, words):
    yahoo.add("A", [1, 2])
    yahoo.failure = failure
    with pytest.raises(DataError, match=f"^Yahoo is unavailable .*{words}"):
        download("A")
    yahoo.failure = None
    assert len(download("A")) == 2


def test_one_error_tells_an_unknown_ticker_from_an_outage(yahoo):
    yahoo.failures["B"] = [requests.Timeout()] * 4
    with pytest.raises(DataError, match=r"does not know A\..* unavailable .* for B\.$"):
        download("A B")


@pytest.mark.parametrize(
    "failure", [requests.Timeout(), requests.ConnectionError(), (200, '{"chart": {"resu')]
)
def test_a_passing_failure_is_tried_again(yahoo, failure):
    yahoo.add("A", [1, 2])
    yahoo.failures["A"] = [failure] * 3
    assert download("A").notes == ()
    assert yahoo.slept == [1, 2, 4]


@pytest.mark.parametrize("failure", [BAD_GATEWAY, requests.Timeout(), refusal(400, "Bad Request")])
def test_a_run_of_bad_tickers_does_not_abandon_the_later_ones(yahoo, failure):
    bad = [f"BAD{number}" for number in range(12)]
    good = [f"GOOD{number}" for number in range(8)]
    yahoo.failures = {ticker: [failure] * 8 for ticker in bad}
    for ticker in good:
        yahoo.add(ticker, [1, 2])
    with pytest.raises(DataError, match="BAD0") as caught:
        download(bad + good)
    assert "GOOD" not in str(caught.value)
    assert download(good, offline=True).tickers == good


def test_with_no_connection_it_soon_stops_waiting_and_then_asking(yahoo):
    yahoo.failure = requests.Timeout()
    with pytest.raises(DataError, match="failed with Timeout"):
        download([f"T{number}" for number in range(500)])
    assert len(set(yahoo.asked)) <= 23
    assert sum(yahoo.slept) <= 7 * 7


def test_a_ticker_s_own_bad_reply_can_be_dropped_but_an_outage_drops_nothing(yahoo):
    yahoo.add("A", [1, 2])
    yahoo.add("B", [1, 2], meta={"exchangeTimezoneName": None})
    yahoo.add("C", [1, 2], meta={"dataGranularity": "3mo"})
    market = download("A B C", missing="drop")
    assert market.tickers == ["A"]
    assert "parts of its reply are missing" in market.notes[0]
    assert "3mo bars" in market.notes[0]
    yahoo.failures["B"] = [BAD_GATEWAY] * 8
    with pytest.raises(DataError, match="Yahoo is unavailable .* for B"):
        download("A B", missing="drop")


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (PriceHistory, "__init__"),
        (PriceHistory, "history"),
        (PriceHistory, "get_history_metadata"),
        (YfData, "__init__"),
        (YfData, "get"),
    ],
)
def test_a_change_in_yfinance_is_named_as_the_cause(yahoo, monkeypatch, owner, name):
    yahoo.add("A", [1, 2])
    monkeypatch.setattr(owner, name, lambda: None)
    with pytest.raises(DataError, match=rf"^yfinance {yfinance_version} .*TypeError.*pip install"):
        download("A")
    assert not yahoo.slept


@pytest.mark.slow
def test_so_is_a_part_of_it_that_has_gone():
    program = (
        "import mofin, yfinance.scrapers.history as history; del history.PriceHistory; "
        "mofin.download('A', cache=False, session='refused before any request')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "does not work as mofin expects (ImportError" in result.stderr


def test_the_yfinance_that_errors_advise_is_the_one_required_and_tested():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())
    assert TESTED_YFINANCE in project["project"]["dependencies"]
    assert yfinance_version in Requirement(TESTED_YFINANCE).specifier


def test_a_class_of_shares_after_a_dot_gets_a_hint(yahoo):
    with pytest.raises(DataError) as caught:
        download("bf.b BT.A.L VOD.L SAP.DE")
    assert str(caught.value).endswith(
        "tickers. Yahoo writes BF.B as BF-B. Yahoo writes BT.A.L as BT-A.L."
    )
    yahoo.add("BRK.B", [1], start="2001-01-01")  # Yahoo may also answer with no bars
    with pytest.raises(DataError, match="No 1d prices .* Yahoo writes BRK.B as BRK-B"):
        download("BRK.B")


def test_a_rate_limit_is_waited_out(yahoo):
    yahoo.add("A", [1, 2])
    yahoo.failures["A"] = [RATE_LIMIT] * 4  # yfinance itself repeats each request once
    assert len(download("A")) == 2
    assert yahoo.slept == [2, 8]


def test_a_lasting_rate_limit_is_not_tried_on_every_ticker(yahoo):
    yahoo.failure = RATE_LIMIT
    with pytest.raises(DataError, match="limiting the rate"):
        download([f"T{number}" for number in range(100)])
    assert len(set(yahoo.asked)) <= 7
    assert set(yahoo.slept) == {2, 8, 30}


def test_no_prices_in_the_period_is_an_error_unless_such_tickers_are_to_be_dropped(yahoo):
    yahoo.add("A", [1, 2], start="2023-06-01")
    yahoo.add("LATE", [1, 2], start="2024-03-04")
    yahoo.add("GONE", [1, 2], start="2020-01-06")
    yahoo.failures["NONE"] = [refusal(400, "Data doesn't exist for startDate = 1")] * 4
    with pytest.raises(DataError, match="from 2023-01-01 to 2023-12-31 for LATE, GONE, NONE"):
        download("A LATE GONE NONE", "2023", "2023")
    market = download("A LATE GONE NONE", "2023", "2023", missing="drop")
    assert market.tickers == ["A"]
    assert market.notes[0].endswith(": LATE, GONE, NONE.")
    with pytest.raises(DataError, match="for LATE"):
        download("A", "2023", "2023", benchmark="LATE", missing="drop")


def test_an_empty_reply_does_not_wipe_the_cache(yahoo):
    yahoo.add("A", [1, 2])
    download("A")
    yahoo.add("A", [1], start="2001-01-01")
    with pytest.raises(DataError, match="No 1d prices"):
        download("A", refresh=True)
    assert len(download("A", offline=True)) == 2
