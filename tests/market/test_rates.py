"""Rates that could be prices or in percent, and series that are stamped at other times of day."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError
from mofin.backtesting import DataSettings
from mofin.market import CashFund

CASES = Path(__file__).parent / "io" / "cases"
PRICES = pd.read_csv(CASES / "prices.csv", index_col=0, parse_dates=True)
BARS = np.arange(len(PRICES))


def test_a_policy_rate_is_not_taken_for_a_fund():
    paths = [CASES / "prices.csv", CASES / "policy_rate.csv"]
    with pytest.raises(DataError, match='risk_free_kind="percent"'):
        mofin.load(paths, risk_free="RATE")
    market = mofin.load(paths, risk_free="rate", risk_free_kind="percent")
    assert market.tickers == ["AAA", "BBB", "CCC"]
    assert market.cash_rates(market.dates).mean() == pytest.approx(0.013, abs=0.001)


@pytest.mark.parametrize(
    "percent",
    [
        BARS * 0 + 5.33,
        np.where(BARS < 30, 42.5, 45),
        np.where(BARS < 30, -0.5, 0),
        5.3 + 0.01 * np.sin(BARS).round(),
        0.05 + BARS / 100,
    ],
)
def test_any_column_of_rates_asks_and_is_then_read(percent):
    table = PRICES.assign(R=percent)
    with pytest.raises(DataError, match="risk_free_kind"):
        mofin.load(table, risk_free="R")
    for source in (table, mofin.load(table.abs() + 1).close.assign(R=percent)):
        market = mofin.load(source, risk_free="R", risk_free_kind="percent").replace(missing="drop")
        np.testing.assert_allclose(market.cash_rates(market.dates), percent[1:] / 100)


@pytest.mark.parametrize("first", [1, 10, 91.5])
def test_a_fund_at_any_level_needs_no_option(first):
    market = mofin.load(PRICES.assign(F=first * (1 + 0.04 / 252) ** BARS), risk_free="F")
    np.testing.assert_allclose(market.cash_rates(market.dates), 0.04)


def test_a_rate_that_was_set_before_the_start_still_stands():
    table = PRICES.assign(R=np.where(BARS % 20, np.nan, 2.0))
    market = mofin.load(table, start="2023-01-10", risk_free="R", risk_free_kind="percent")
    np.testing.assert_allclose(market.cash_rates(market.dates), 0.02)


@pytest.mark.parametrize("values", [0.25, -0.5, 0.3 + BARS / 100, 0.08 + 0.01 * (BARS % 3)])
def test_a_series_under_1_may_be_in_percent(values):
    series = pd.Series(values, PRICES.index)
    with pytest.raises(DataError, match="may be in percent"):
        mofin.load(PRICES, risk_free=series)
    for kind, unit in (("percent", 100), ("fraction", 1)):
        market = mofin.load(PRICES, risk_free=series, risk_free_kind=kind)
        later = DataSettings.of(market).apply_to(mofin.load(PRICES))
        np.testing.assert_allclose(later.cash_rates(later.dates), series[1:] / unit)


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize(("bar_hour", "own_hour"), [(0, 16), (9, 16), (16, 0), (16, 9)])
def test_another_time_of_day_aligns_by_day(zone, bar_hour, own_hour):
    stamps = (PRICES.index + pd.Timedelta(hours=own_hour)).tz_localize(zone)
    bars = PRICES.shift(bar_hour, "h")
    rates = pd.Series(0.01 + BARS / 10_000, stamps)
    market = mofin.load(bars, benchmark=PRICES["AAA"].set_axis(stamps), risk_free=rates)
    assert market.benchmark.tolist() == PRICES["AAA"].tolist()
    assert market.cash_rates(market.dates).tolist() == rates.tolist()[1:]
    fund = CashFund(pd.Series(100 * np.cumprod(1 + rates / 252), name="F"))
    np.testing.assert_allclose(market.replace(risk_free=fund).cash_rates(market.dates), rates[1:])


def test_an_intraday_benchmark_gives_daily_bars_its_last_price_of_the_day():
    hourly = pd.Series(100.0 + np.arange(72), pd.date_range("2023-01-02", periods=72, freq="h"))
    assert mofin.load(PRICES[:3], benchmark=hourly).benchmark.tolist() == [123, 147, 171]


def test_rates_with_percent_signs_are_divided_once():
    market = mofin.load(PRICES.assign(R="1.5%"), risk_free="R", risk_free_kind="percent")
    np.testing.assert_allclose(market.cash_rates(market.dates), 0.015)
