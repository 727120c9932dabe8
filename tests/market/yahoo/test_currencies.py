import pandas as pd
import pytest

from mofin import DataError, download

FX = {"zone": "Europe/London", "hours": ("00:00", "23:59"), "volume": 0, "kind": "CURRENCY"}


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
