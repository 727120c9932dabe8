"""The benchmark and the risk-free rate."""

import numpy as np
import pandas as pd
import pytest

from mofin import DataError, download
from mofin.market.rates import rates_on


def rates(market):
    return rates_on(market.dates, market.risk_free).tolist()


def test_a_benchmark_is_an_asset_only_when_listed(yahoo):
    yahoo.add("A", [1, 2])
    yahoo.add("SPY", [5, 6, 7])
    market = download("A", benchmark="spy", risk_free=0.04)
    assert (market.tickers, market.benchmark.to_list(), market.risk_free) == (["A"], [5, 6], 0.04)
    assert market.benchmark.name == "SPY"
    assert download("A SPY", benchmark="SPY").tickers == ["A", "SPY"]


def test_a_benchmark_series_is_resampled_with_the_market(yahoo):
    yahoo.add("A", np.ones(65), start="2023-12-01")
    prices = pd.Series(np.arange(1.0, 66), pd.bdate_range("2023-12-01", periods=65))
    assert download("A", interval="1mo", benchmark=prices).benchmark.tolist() == [21, 44, 65]


def test_a_yield_is_in_percent_and_may_be_zero_or_negative(yahoo):
    yahoo.add("A", [1, 2, 3, 4])
    yahoo.add("^FVX", [5, None, 0, -0.1, 2, 9], start="2024-03-01", volume=0)
    market = download("A", "2024-03-04", "2024-03-07", risk_free="^fvx")
    assert market.tickers == ["A"]
    assert rates(market) == [0.05, 0, -0.001, 0.02]
    assert market.risk_free.index[-1] == pd.Timestamp("2024-03-07")


def test_the_bill_s_discount_becomes_what_its_buyer_earns(yahoo):
    yahoo.add("A", [1, 2])
    yahoo.add("^IRX", [5.25, 0], volume=0)
    price = 100 - 5.25 * 91 / 360
    earned = (100 / price - 1) * 365 / 91
    assert rates(download("A", risk_free="^IRX")) == pytest.approx([earned, 0])
    assert earned == pytest.approx(0.05394, abs=1e-5)


def test_a_yield_among_the_assets_is_noted(yahoo):
    yahoo.add("^TNX", [4, 5])
    assert "a yield is not a price" in download("^TNX").notes[0]


@pytest.mark.parametrize(
    ("interval", "rate"), [("1d", 0.0001 * 252), ("1wk", (1.0001**5 - 1) * 52)]
)
def test_a_cash_fund_gives_a_rate_from_the_first_bar(yahoo, interval, rate):
    yahoo.add("BIL", 90 * 1.0001 ** np.arange(140), start="2023-09-04")
    market = download("BIL", "2024-02", interval=interval, risk_free="BIL")
    assert rates(market) == pytest.approx([rate] * len(market))
    assert market.dates[0] >= pd.Timestamp("2024-02-01")
    assert yahoo.asked == ["BIL"]


def test_intraday_bars_take_the_previous_day_s_rate(yahoo):
    yahoo.add("A", [1, 2], "2024-03-12 09:30", "1h", "1h")
    yahoo.add("^FVX", [4, 5], start="2024-03-11")
    assert rates(download("A", interval="1h", risk_free="^FVX")) == [0.04, 0.04]


def test_a_rate_that_starts_after_the_first_return_is_refused(yahoo):
    yahoo.add("A", [1, 2, 3, 4])
    yahoo.add("^IRX", [5, 5], start="2024-03-06")
    for risk_free in ("^IRX", pd.Series([0.05], [pd.Timestamp("2024-03-06")])):
        with pytest.raises(DataError, match="not known as early as 2024-03-05"):
            download("A", risk_free=risk_free)
    with pytest.raises(DataError, match=r"no quotes .* for \^IRX"):
        download("A", end="2024-03-05", risk_free="^IRX")


def test_risk_free_kind_says_what_a_series_or_a_ticker_holds(yahoo):
    yahoo.add("A", [1, 2])
    yahoo.add("RATE", [4, 5])
    by_ticker = download("A", risk_free="RATE", risk_free_kind="percent")
    assert rates(by_ticker) == [0.04, 0.05]
    series = pd.Series([0.25, 0.5], by_ticker.dates, name="^TNX")
    assert rates(download("A", risk_free=series, risk_free_kind="percent")) == [0.0025, 0.005]
    assert rates(download("A", risk_free=series, risk_free_kind="fraction")) == [0.25, 0.5]
    with pytest.raises(ValueError, match="a ticker or a Series"):
        download("A", risk_free=0.02, risk_free_kind="percent")
