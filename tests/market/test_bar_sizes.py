import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError
from mofin.backtesting import EqualWeight
from tests.helpers import random_prices

DAYS = pd.bdate_range("2021-01-04", periods=200)


def bars_on(days, minutes=60):
    times = pd.timedelta_range("9:30:00", "15:59:00", freq=f"{minutes}min")
    return pd.DatetimeIndex([day + time for day in days for time in times])


def prices_on(*parts):
    dates = parts[0].append(list(parts[1:]))
    return random_prices(bars=len(dates) - 1, assets=2, tickers=["A", "B"]).set_axis(dates)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (DAYS[:150], bars_on(DAYS[150:]), "daily to hourly on 2021-08-02"),
        (DAYS[:20], bars_on(DAYS[20:]), "daily to hourly on 2021-02-01"),
        (DAYS[:198], bars_on(DAYS[198:]), "daily to hourly on 2021-10-07"),
        (bars_on(DAYS[:150]), DAYS[150:], "hourly to daily on 2021-08-02"),
        (bars_on(DAYS[:20]), bars_on(DAYS[20:30], 5), "hourly to 5-minute on 2021-02-01"),
        (DAYS[:100:5], DAYS[100:], "weekly to daily on 2021-05-24"),
    ],
)
def test_a_change_of_bar_size_is_refused(first, second, message):
    market = mofin.load(prices_on(first, second))
    with pytest.raises(DataError, match=message):
        mofin.frontier(market)
    with pytest.raises(DataError, match=message):
        mofin.backtest(market, EqualWeight())
    assert message in market.frequency()
    stated = market.replace(periods_per_year=252).replace(missing="trim")
    assert stated.periods_per_year == 252
    assert [message in note for note in stated.notes] == [True]


def test_daily_bars_beside_hourly_ones_are_refused():
    prices = random_prices(bars=2000, assets=2, tickers=["A", "B"], freq="h")
    prices.loc[prices.index.hour > 0, "B"] = np.nan
    for job in (mofin.frontier, lambda market: mofin.backtest(market, EqualWeight())):
        with pytest.raises(DataError, match="daily for B, and hourly"):
            job(prices)


def test_half_days_holes_and_thin_trading_are_one_size():
    prices = prices_on(bars_on(DAYS))
    day = prices.index.normalize()
    prices = prices[~(day.isin(DAYS[50:60]) & (prices.index.hour > 12)) & ~day.isin(DAYS[90:110])]
    prices = prices.drop(bars_on(DAYS[120:122])[1:-1])
    prices.loc[np.random.default_rng(0).random(len(prices)) < 0.8, "B"] = np.nan
    assert mofin.load(prices).periods_per_year == 7 * 252


def test_one_live_bar_after_daily_ones_is_no_change():
    assert mofin.load(prices_on(DAYS, bars_on(DAYS[-1:])[:1])).periods_per_year == 252
