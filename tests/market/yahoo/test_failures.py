import json

import pytest
import requests

from mofin import DataError, download

RATE_LIMIT = 429, "Too Many Requests"


def refusal(status, description):
    return status, json.dumps({"chart": {"result": None, "error": {"description": description}}})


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
    yahoo.failures["B"] = [requests.Timeout()]
    with pytest.raises(DataError, match=r"does not know A\..* unavailable .* for B\.$"):
        download("A B")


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
