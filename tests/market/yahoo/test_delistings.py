import numpy as np
import pytest

from mofin import DataError, download
from mofin.core import NoteKind


@pytest.fixture
def cached(yahoo):
    """A and GONE are cached up to 2024-03-12. Three days later, A has moved on."""
    for ticker in ("A", "GONE"):
        yahoo.add(ticker, np.arange(10, 17))
    download("A GONE", "2024")
    yahoo.wait("3D")
    yahoo.add("A", np.arange(10, 20))


@pytest.mark.usefixtures("cached")
@pytest.mark.parametrize("options", [{}, {"refresh": True}, {"start": "2020"}])
def test_the_cache_stands_in_for_a_ticker_that_yahoo_has_forgotten(yahoo, options):
    yahoo.forget("GONE")
    market = download("A GONE", **{"start": "2024"} | options)
    assert market.close.count().tolist() == [10, 7]
    assert market.notes == (
        "Yahoo no longer knows GONE, which may be delisted or renamed. Its prices come from the "
        "cache, 2024-03-04 to 2024-03-12.",
    )


@pytest.mark.usefixtures("cached")
@pytest.mark.parametrize("start", ["2001-01-01", "2024-03-12"])
def test_a_reply_with_no_bars_or_only_the_last_does_not_replace_a_history(yahoo, start):
    yahoo.add("GONE", [16], start=start)
    for offline in (False, True):
        assert download("A GONE", "2024", offline=offline).close.count().tolist() == [10, 7]
    assert "no longer has the history of GONE" in download("A GONE", "2024").notes[0]


@pytest.mark.usefixtures("cached")
def test_a_refresh_takes_a_new_company_under_an_old_ticker(yahoo):
    yahoo.add("GONE", [50, 51], start="2024-03-14")
    assert download("GONE", "2024", refresh=True).close["GONE"].tolist() == [50, 51]


def test_one_that_was_never_cached_can_be_dropped(yahoo):
    yahoo.add("A", [1, 2])
    with pytest.raises(DataError, match='does not know GONE.* pass missing="drop"'):
        download("GONE A")
    market = download("GONE A", missing="drop")
    assert market.tickers == ["A"]
    (note,) = market.notes
    assert note.startswith("Dropped GONE. Yahoo does not know GONE.")
    assert note.kind is NoteKind.EXCLUSION


@pytest.mark.parametrize(
    "arguments",
    [
        {"tickers": "GONE"},
        {"benchmark": "GONE"},
        {"risk_free": "GONE"},
        {"benchmark_weights": {"A": 0.5, "GONE": 0.5}},
    ],
)
def test_but_not_if_it_is_needed(yahoo, arguments):
    yahoo.add("A", [1, 2])
    with pytest.raises(DataError, match=r"does not know GONE.*delisted tickers\.$"):
        download(**{"tickers": "A", "missing": "drop"} | arguments)
