import numpy as np
import pandas as pd
import pytest

from mofin import DataError, download
from tests.market.yahoo.fake import FX


def test_prices_go_into_the_most_common_currency(yahoo):
    yahoo.add("SAP.DE", [100, 110], adjusted=[90, 110], currency="EUR", volume=2)
    yahoo.add("A", [1, 2])
    yahoo.add("B", [3, 4])
    yahoo.add("EURUSD=X", [1.25, 1.5, 9], **FX)
    market = download("SAP.DE A B")
    assert market.currency == "USD"
    assert market.close.to_numpy().tolist() == [[112.5, 1, 3], [165, 2, 4]]
    assert market.traded_value["SAP.DE"].tolist() == [250, 330]
    assert market.notes[0].startswith("Converted SAP.DE from EUR to USD at EURUSD=X")
    assert download("SAP.DE A B", offline=True).fingerprint() == market.fingerprint()


@pytest.mark.parametrize(("unit", "currency"), [("GBp", "GBP"), ("ZAc", "ZAR"), ("ILA", "ILS")])
def test_hundredths_become_the_whole_currency(yahoo, unit, currency):
    yahoo.add("A", [250, 300], currency=unit)
    market = download("A")
    assert (market.currency, market.close["A"].tolist()) == (currency, [2.5, 3])
    assert market.notes == (f"Divided A by 100, from {unit} to {currency}.",)
    yahoo.add(f"{currency}EUR=X", [2, 4], **FX)
    assert download("A", currency="eur").unadjusted["A"].tolist() == [5, 12]


def test_a_rate_is_never_taken_from_later_and_lasts_four_days(yahoo):
    yahoo.add("A", [10] * 8, start="2024-02-29", currency="EUR")
    yahoo.add("B", [1] * 8, start="2024-02-29")
    yahoo.add("EURUSD=X", pd.Series([2.0, 3], pd.to_datetime(["2024-03-01", "2024-03-11"])), **FX)
    market = download("B A")
    assert market.close["A"].fillna(0).tolist() == [0, 20, 20, 20, 0, 0, 0, 30]
    assert market.notes[1] == "Left out 4 bars of A: no EURUSD=X rate."
    assert download("B A", "2024-03-05", cache=False).close["A"].iloc[0] == 20


def test_an_intraday_bar_takes_no_rate_that_closes_after_it(yahoo):
    yahoo.add("A", [10, 10], "2024-03-12 09:30", "1h", "1h")
    yahoo.add("USDEUR=X", [1, 2, 3, 4], "2024-03-12 12:00", "1h", "1h", **FX)
    assert download("A", interval="1h", currency="EUR").close["A"].tolist() == [20, 30]


def test_without_rates_there_is_no_conversion(yahoo):
    yahoo.add("A", [1, 2])
    with pytest.raises(DataError, match="does not know USDEUR=X"):
        download("A", currency="EUR")
    yahoo.add("USDEUR=X", [1], start="2001-01-01", **FX)
    with pytest.raises(DataError, match="Cannot convert A: USDEUR=X has no rates"):
        download("A", currency="EUR")


def test_an_unstated_currency_is_noted(yahoo):
    yahoo.add("A", [1, 2], currency=None)
    market = download("A")
    assert market.currency is None
    assert market.notes == ("Yahoo states no currency for A: not converted.",)


def test_the_benchmark_is_converted_and_a_foreign_rate_is_noted(yahoo):
    yahoo.add("SAP.DE", [1, 2], currency="EUR")
    yahoo.add("SPY", [100, 100])
    yahoo.add("^IRX", [5, 5])
    yahoo.add("USDEUR=X", [0.5, 0.75], **FX)
    market = download("SAP.DE", benchmark="SPY", risk_free="^IRX")
    assert market.benchmark.tolist() == [50, 75]
    assert market.notes[-1] == "^IRX is a rate on USD; prices are in EUR."


def as_yahoo_quotes(yahoo, pair, opens, closes, late):
    """List a rate whose close is, on the `late` days, all but the day's open."""
    wiggle = 1 + np.random.default_rng(0).normal(0, 5e-5, len(opens))
    quoted = {
        "open": opens,
        "high": np.maximum(opens, closes) * 1.001,
        "low": np.minimum(opens, closes) / 1.001,
    }
    yahoo.add(pair, closes.mask(late, opens * wiggle), quoted=quoted, **FX)


def true_rates(seed):
    dates = pd.bdate_range(end="2024-03-13", periods=200)
    path = 1.1 * np.exp(np.random.default_rng(seed).normal(0, 0.005, 201).cumsum())
    return pd.Series(path[:-1], dates), pd.Series(path[1:], dates)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("late_from", [0, 100, 200])
def test_a_close_that_is_the_open_is_corrected_and_a_true_one_is_kept(yahoo, seed, late_from):
    opens, closes = true_rates(seed)
    as_yahoo_quotes(yahoo, "EURUSD=X", opens, closes, np.arange(200) >= late_from)
    yahoo.add("A", closes * 0 + 1, currency="EUR")
    for offline in (False, True):
        market = download("A", currency="USD", offline=offline)
        assert market.close["A"].tolist() == pytest.approx(closes[:-1].tolist())
        assert any("really the day's open" in note for note in market.notes) == (late_from < 200)
    assert download("EURUSD=X").close.iloc[:, 0].tolist() == pytest.approx(closes[:-1].tolist())


def test_friday_s_rate_takes_no_news_from_the_weekend(yahoo):
    opens, closes = true_rates(0)
    opens["2024-03-11":] *= 1.1
    closes["2024-03-11":] *= 1.1
    as_yahoo_quotes(yahoo, "EURUSD=X", opens, closes, opens > 0)
    friday = download("EURUSD=X").close.loc["2024-03-08"].item()
    assert friday == pytest.approx(closes["2024-03-08"], rel=0.01)


def test_a_rate_is_not_final_until_the_next_open_is_known(yahoo):
    opens, closes = true_rates(0)
    as_yahoo_quotes(yahoo, "EURUSD=X", opens, closes, opens > 0)
    yahoo.now = pd.Timestamp("2024-03-09 12:00", tz="UTC")
    download("EURUSD=X", end="2024-03-08")
    yahoo.wait("2D")
    friday = download("EURUSD=X", end="2024-03-08").close.iloc[-1].item()
    assert friday == pytest.approx(closes["2024-03-08"])


@pytest.mark.parametrize(
    ("legs", "source"),
    [
        ({"ILSUSD=X": [0.25, 0.5], "USDNOK=X": [10, 8]}, "ILSUSD=X × USDNOK=X"),
        ({"USDILS=X": [4, 2], "NOKUSD=X": [0.1, 0.125]}, "1/USDILS=X × 1/NOKUSD=X"),
        ({"ILS=X": [4, 2], "NOK=X": [10, 8]}, "1/ILS=X × NOK=X"),
    ],
)
def test_a_missing_cross_rate_goes_through_the_dollar(yahoo, legs, source):
    yahoo.add("A", [100, 200], currency="ILS")
    for pair, closes in legs.items():
        yahoo.add(pair, closes, **FX)
    for offline in (False, True):
        market = download("A", currency="NOK", offline=offline)
        assert market.close["A"].tolist() == pytest.approx([250, 800])
        assert f"from ILS to NOK at {source}," in market.notes[0]


def test_the_dollar_fills_in_before_a_cross_rate_begins(yahoo):
    yahoo.add("A", [100, 200], currency="ILS")
    yahoo.add("ILSNOK=X", [3], start="2024-03-05", **FX)
    yahoo.add("ILSUSD=X", [0.25, 0.5], **FX)
    yahoo.add("USDNOK=X", [10, 8], **FX)
    assert download("A", currency="NOK").close["A"].tolist() == [250, 600]
    yahoo.asked.clear()
    download("A", "2024-03-05", currency="NOK", cache=False)
    assert yahoo.asked == ["A", "ILSNOK=X"]
