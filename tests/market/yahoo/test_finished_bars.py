"""The fake's clock starts at 11:00 in New York on Wednesday 2024-03-13."""

import numpy as np
import pandas as pd
import pytest

from mofin import DataError, download

COIN = {"zone": "UTC", "hours": ("00:00", "23:59"), "freq": "D"}


def last_prices(*arguments, **keywords):
    close = download(*arguments, **keywords).close
    return f"{close.index[-1]:%d %H:%M}", *close.iloc[-1]


def test_today_s_bar_arrives_half_an_hour_after_the_close(yahoo):
    yahoo.add("A", [1, 2, 3], start="2024-03-11")
    assert last_prices("A") == ("12 00:00", 2)
    yahoo.wait("5h 10min")
    assert last_prices("A", refresh=True) == ("12 00:00", 2)
    yahoo.wait("21min")
    assert last_prices("A") == ("13 00:00", 3)


def test_a_bar_seen_mid_session_never_comes_back_from_the_cache(yahoo):
    yahoo.add("A", [1, 2, 2.5], start="2024-03-11")
    download("A", end="2024-03-13")
    yahoo.wait("3D")
    yahoo.add("A", [1, 2, 3], start="2024-03-11")
    assert last_prices("A", end="2024-03-13", offline=True) == ("12 00:00", 2)
    assert last_prices("A", end="2024-03-13") == ("13 00:00", 3)


def test_a_coin_s_day_ends_at_midnight(yahoo):
    yahoo.add("BTC-USD", [1, 2, 3, 4], start="2024-03-11", **COIN)
    yahoo.wait("8h 50min")
    assert last_prices("BTC-USD") == ("12 00:00", 2)
    yahoo.wait("1h")
    assert last_prices("BTC-USD") == ("13 00:00", 3)


def test_with_no_stated_hours_a_day_ends_at_midnight(yahoo):
    yahoo.add("A", [1, 2, 3], start="2024-03-11", states_hours=False)
    yahoo.wait("12h")
    assert last_prices("A") == ("12 00:00", 2)
    yahoo.wait("2h")
    assert last_prices("A") == ("13 00:00", 3)


def test_a_price_struck_at_night_is_looked_for_again(yahoo):
    yahoo.add("FUND", [1, 2], start="2024-03-11")
    yahoo.wait("6h")
    assert last_prices("FUND", end="2024-03-13") == ("12 00:00", 2)
    yahoo.add("FUND", [1, 2, 3], start="2024-03-11")
    yahoo.wait("2h")
    assert last_prices("FUND", end="2024-03-13") == ("13 00:00", 3)


@pytest.mark.parametrize(("delay", "last"), [("0s", ("13 10:55", 18)), ("15min", ("13 10:40", 15))])
def test_an_intraday_bar_is_finished_once_the_feed_has_passed_it(yahoo, delay, last):
    yahoo.add("A", np.arange(1, 79), "2024-03-13 09:30", "5min", "5m", feed_delay=delay)
    yahoo.wait("2min")
    assert last_prices("A", interval="5m") == last


def test_the_close_finishes_a_short_last_bar(yahoo):
    yahoo.add("A", np.arange(1, 8), "2024-03-13 09:30", "1h", "1h")
    yahoo.wait("4h 50min")
    assert last_prices("A", interval="1h") == ("13 14:30", 6)
    yahoo.wait("45min")
    assert last_prices("A", interval="1h") == ("13 15:30", 7)


def test_weeks_end_on_friday_for_every_ticker(yahoo):
    stock = pd.Series(np.arange(1.0, 14), pd.bdate_range("2024-02-26", "2024-03-13"))
    yahoo.add("A", stock.drop(pd.Timestamp("2024-03-08")), volume=10)
    yahoo.add("BTC-USD", np.arange(101, 118), start="2024-02-26", **COIN)
    market = download("A BTC-USD", "2024-02-29", interval="1wk")
    assert market.dates.strftime("%m-%d").tolist() == ["03-01", "03-08"]
    assert market.close.to_numpy().tolist() == [[5, 105], [9, 112]]
    assert market.volume["A"].tolist() == [50, 40]


def test_a_week_is_finished_by_friday_s_close_and_not_by_an_aging_cache(yahoo):
    yahoo.add("A", np.arange(1, 11))
    download("A", interval="1wk")
    yahoo.wait("2D 6h")
    assert last_prices("A", interval="1wk", offline=True) == ("08 00:00", 5)
    assert last_prices("A", interval="1wk") == ("15 00:00", 10)


def test_months_are_whole_ones(yahoo):
    yahoo.add("A", np.arange(1, 75), start="2023-12-01")
    market = download("A", interval="1mo")
    assert market.dates.strftime("%m-%d").tolist() == ["12-31", "01-31", "02-29"]
    assert market.close["A"].tolist() == [21, 44, 65]
    assert market.periods_per_year == 12
    assert last_prices("A", end="2024-02-28", interval="1mo") == ("31 00:00", 44)
    with pytest.raises(DataError, match="No 1mo prices from 2024-03-01 to now for A"):
        download("A", "2024-03", interval="1mo")


def before_the_open(yahoo, closes, start="2024-03-07", **listing):
    yahoo.now = pd.Timestamp("2024-03-13 12:00", tz="UTC")
    yahoo.add("A", closes, start=start, **listing)


@pytest.mark.parametrize("end", [None, "2024-03-12"])
def test_yesterday_s_bar_without_prices_is_noted_and_asked_for_again(yahoo, end):
    before_the_open(yahoo, [1, 2, 3, None])
    for offline in (False, True):
        (note,) = download("A", end=end, offline=offline).notes
        assert note.startswith("Yahoo has not yet given the prices of 2024-03-12 for A")
    assert download("A", "2024", "2024-03-11").notes == ()
    yahoo.add("A", [1, 2, 3, 4], start="2024-03-07")
    yahoo.wait("6min")
    assert last_prices("A", end=end) == ("12 00:00", 4)
    yahoo.wait("3h")
    assert download("A", end=end).notes == ()
    assert yahoo.asked == ["A", "A"]


def test_so_is_one_that_today_s_unfinished_bar_follows(yahoo):
    yahoo.add("A", [1, 2, 3, None, 5], start="2024-03-07")
    assert "prices of 2024-03-12 for A" in download("A").notes[0]


def test_so_is_one_that_is_left_out_though_yahoo_reports_a_trade_on_its_day(yahoo):
    traded = int(pd.Timestamp("2024-03-12 20:00", tz="UTC").timestamp())
    before_the_open(yahoo, [1, 2, 3], meta={"regularMarketTime": traded})
    assert "prices of 2024-03-12 for A" in download("A", end="2024-03-12").notes[0]


def test_a_hole_among_recent_bars_is_final_only_after_a_week(yahoo):
    yahoo.add("A", [1, None, 3, 4], start="2024-03-07")
    assert download("A", "2024", "2024-03-12").close["A"].tolist() == [1, 3, 4]
    for wait in ("2h", "3D", "2h", "30D"):
        yahoo.wait(wait)
        download("A", "2024", "2024-03-12")
    assert yahoo.asked == ["A"] * 3


def test_a_week_waits_for_friday_s_prices(yahoo):
    yahoo.now = pd.Timestamp("2024-03-11 12:00", tz="UTC")
    yahoo.add("A", [*range(1, 10), None], start="2024-02-26")
    assert last_prices("A", interval="1wk") == ("01 00:00", 5)


@pytest.mark.parametrize("kind", ["EQUITY", "CURRENCY"])
@pytest.mark.parametrize(("closes", "start"), [([None], "2024-03-12"), ([5], "2024-03-13")])
def test_a_new_listing_has_no_prices_until_its_first_bar_is_in(yahoo, closes, start, kind):
    yahoo.add("NEW", closes, start=start, kind=kind)
    with pytest.raises(DataError, match="^No 1d prices"):
        download("NEW")
