import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError
from tests.helpers import prices_from, random_prices


def session_hours(days):
    return (
        days.to_numpy()[:, None] + pd.timedelta_range("9.5h", periods=7, freq="h").to_numpy()
    ).ravel()


WEEKDAYS = pd.bdate_range("2020", "2023")
CALENDARS = {
    "weekdays": (WEEKDAYS, 252),
    "a few weekdays": (WEEKDAYS[:6], 252),
    "over Thanksgiving": (
        pd.to_datetime([f"2017-11-{day}" for day in (17, 20, 21, 22, 24, 27)]),
        252,
    ),
    "with holidays": (WEEKDAYS.delete(slice(None, None, 25)), 252),
    "with a closure": (WEEKDAYS.delete(slice(100, 300)), 252),
    "Sunday to Thursday": (WEEKDAYS - pd.Timedelta(days=1), 252),
    "every day": (pd.date_range("2020", "2021"), 365),
    "weekly": (pd.date_range("2020", "2022", freq="W-FRI"), 52),
    "monthly": (pd.date_range("2020", "2022", freq="BME"), 12),
    "quarterly": (pd.date_range("2020", "2025", freq="QE"), 4),
    "yearly": (pd.date_range("2000", "2020", freq="YE"), 1),
    "every other day": (pd.date_range("2020", "2022", freq="2D"), 365.25 / 2),
    "hours all week": (pd.date_range("2020", periods=2000, freq="h", tz="UTC"), 8760),
    "hours of a session": (session_hours(WEEKDAYS[:40]), 7 * 252),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_bars_per_year(name):
    dates, expected = CALENDARS[name]
    prices = pd.DataFrame({"A": 1.0}, index=dates)
    assert mofin.load(prices).periods_per_year == pytest.approx(expected)
    assert mofin.load(prices, periods_per_year=250).bars(1, None).periods_per_year == 250


def test_between_includes_all_that_a_date_names():
    market = mofin.load(
        pd.DataFrame({"A": 1.0}, pd.date_range("2019", "2023", freq="h", tz="Asia/Tokyo"))
    )
    assert len(market.between("2020", "2021")) == 24 * (366 + 365)
    assert len(market.between("2020-02", "2020-02")) == 24 * 29
    assert len(market.between(pd.Timestamp("2020-02-03"), pd.Timestamp("2020-02-03"))) == 24
    assert len(market.between(end=2019)) == 24 * 365
    with pytest.raises(DataError, match="runs from 2019-01-01"):
        market.between("2030")
    for unclear in ("01/02/2020", "soon", ""):
        with pytest.raises(ValueError, match="year first"):
            market.between(unclear)


def test_select_keeps_the_benchmark_and_drops_empty_dates():
    prices = random_prices(assets=3, tickers=["A", "B", "SPY"], freq="D")
    prices.loc[prices.index.day_of_week > 4, "A"] = np.nan
    market = mofin.load(prices, benchmark="SPY")
    part = market.select(["A"])
    assert (market.periods_per_year, part.periods_per_year) == (365, 252)
    np.testing.assert_array_equal(part.benchmark, prices["SPY"][prices["A"].notna()])
    assert market.select(["B", "A"]).tickers == ["B", "A"]
    with pytest.raises(DataError, match="SPI. Did you mean 'SPY'"):
        market.select(["SPI"])


def test_a_missing_price_is_not_a_zero_return():
    prices = pd.DataFrame({"A": [100, np.nan, 121], "B": [1, 2, 2]}, WEEKDAYS[:3])
    np.testing.assert_allclose(mofin.load(prices).returns, [[np.nan, 1], [0.21, 0]])


def test_the_market_does_not_share_the_callers_data():
    prices = random_prices()
    market = mofin.load(prices)
    prices.iloc[0, 0] = 1
    assert market.close.iloc[0, 0] == 100
    assert prices.index.name is None


def test_the_risk_free_rate_from_tickers():
    prices = prices_from(np.full((10, 2), 0.04 / 252), ["A", "BIL"]).assign(**{"^IRX": -0.25})
    assert mofin.load(prices[["A", "BIL"]], risk_free="BIL").risk_free.mean() == pytest.approx(0.04)
    market = mofin.load(prices, risk_free="^IRX")
    assert (market.risk_free.iloc[0], market.tickers) == (pytest.approx(-0.00253312), ["A", "BIL"])
    assert len(market.bars(0, 4).risk_free) == 4


def test_bad_rates_and_benchmarks():
    prices = random_prices()
    with pytest.raises(ValueError, match="0.04 for 4%"):
        mofin.load(prices, risk_free=4)
    with pytest.raises(ValueError, match="0.04 for 4%"):
        mofin.load(prices, risk_free=pd.Series(4.0, prices.index))
    with pytest.raises(DataError, match="cash fund"):
        mofin.load(prices, risk_free="S0")
    with pytest.raises(DataError, match="'SPY' is not a ticker"):
        mofin.load(prices, benchmark="SPY")
    with pytest.raises(DataError, match="ends on 2007"):
        mofin.frontier(
            mofin.load(prices, risk_free=pd.Series(0.05, pd.bdate_range("2006", "2007"))),
            "sharpe,cvar",
        )
    late = mofin.load(prices, risk_free=pd.Series(0.02, prices.index[50:]))
    with pytest.raises(DataError, match="not known as early as 2020-01-02"):
        mofin.frontier(late, "sharpe,cvar")
