"""Replies that Yahoo really sent. The expected values are read from their JSON."""

import pandas as pd
import pytest

from mofin import DataError, download


@pytest.fixture
def replay(yahoo, test_data):
    def serve(ticker, name, now="2025-10-30 02:00", status=200):
        yahoo.now = pd.Timestamp(now, tz="UTC")
        yahoo.replay(ticker, test_data / "yahoo" / f"chart_{name}.json", status)

    return serve


def test_dividends_are_in_the_prices_and_not_in_the_traded_value(replay):
    replay("AAPL", "AAPL")
    market = download("AAPL")
    assert str(market) == "Market(1 ticker, 127 days, 2025-04-30 to 2025-10-29)"
    assert market.close["AAPL"].iloc[0] == pytest.approx(211.981125)
    assert market.traded_value["AAPL"].iloc[0] == 212.5 * 52_286_500
    first_bar = [market.panels[name]["AAPL"].iloc[0] for name in ("open", "high", "low")]
    assert first_bar == pytest.approx([x * 211.981125 / 212.5 for x in (209.3, 213.58, 206.67)])


def test_the_last_row_is_left_out_while_the_exchange_is_open(replay):
    replay("AAPL", "AAPL", now="2025-10-29 19:00")
    assert download("AAPL").close["AAPL"].iloc[-1:].to_dict() == {pd.Timestamp("2025-10-28"): 269}


def test_a_split_is_no_crash_in_price_or_in_traded_value(replay):
    replay("NVDA", "NVDA_split")
    market = download("NVDA", "2021", "2021")
    assert abs(market.returns.loc["2021-07-20", "NVDA"]) < 0.02
    assert market.traded_value["NVDA"].iloc[0] == pytest.approx(13.237 * 217_204_000)


def test_a_german_stock_is_in_euros_on_german_dates(replay):
    replay("WSU.DE", "WSU_DE")
    market = download("WSU.DE")
    assert market.currency == "EUR"
    assert market.dates.strftime("%F").tolist() == ["2023-08-04", "2023-08-07", "2023-08-08"]
    assert market.close["WSU.DE"].tolist() == pytest.approx([32.632496, 32.206234, 31.448442])


@pytest.mark.parametrize(
    ("name", "status", "interval", "words"),
    [
        ("error_delisted", 404, "1d", "does not know X"),
        ("no_timestamps", 200, "1m", "No 1m prices"),
        ("VFINX", 200, "1d", "3mo bars for daily ones"),
    ],
)
def test_a_reply_without_the_bars_asked_for_is_explained(replay, name, status, interval, words):
    replay("X", name, status=status)
    with pytest.raises(DataError, match=words):
        download("X", interval=interval)
