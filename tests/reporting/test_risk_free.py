"""Every result states its risk-free rate."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import EqualWeight, InverseVolatility
from tests.helpers import random_prices

PRICES = random_prices(bars=300, assets=3)
RATES = pytest.mark.parametrize(
    ("rate", "text"), [(None, "0.00% (assumed)"), (0.0, "0.00%"), (0.03, "3.00%")]
)


def stated_on(page):
    (facts,) = (block for block in page.blocks if isinstance(block, mofin.reporting.Facts))
    return facts.items["Risk-free rate"]


@RATES
def test_frontiers_backtests_and_comparisons(rate, text):
    market = mofin.Market(PRICES, risk_free=rate)
    front = mofin.frontier(market, points=3)
    equal = mofin.backtest(market, EqualWeight())
    comparison = mofin.compare({"a": equal, "b": mofin.backtest(market, InverseVolatility(20))})
    assert front.facts["Risk-free rate"] == equal.facts["Risk-free rate"] == text
    assert stated_on(front.page()) == stated_on(comparison.page()) == text
    assert stated_on(mofin.backtesting.tear_sheet(equal)) == text
    assert f"Risk-free rate: {text}" in repr(comparison)


@RATES
def test_a_front_of_tuned_backtests(rate, text):
    market = mofin.Market(PRICES, risk_free=rate)
    front = mofin.tune(
        lambda window: mofin.backtest(market, InverseVolatility(window)),
        {"window": (10, 40)},
        ["return", "volatility"],
        trials=3,
    )
    assert front.facts["Risk-free rate"] == text


def test_a_rate_that_starts_late_stops_only_the_objectives_that_read_it():
    market = mofin.Market(PRICES, risk_free=pd.Series(0.02, PRICES.index[100:]))
    front = mofin.frontier(market, points=3)
    assert front.facts["Risk-free rate"] == "0.00% (assumed)"
    assert any("rate of 0 is assumed" in note for note in front.notes)
    with pytest.raises(mofin.DataError, match="not known as early as"):
        mofin.frontier(market, "sharpe,volatility")


def test_a_backtest_says_that_its_fits_took_the_rate_from_a_fund():
    close = mofin.load("sample:stocks", start="2022").close.iloc[:, :4].copy()
    close["BILL"] = 100 * np.random.default_rng(0).normal(1.0001, 1e-4, len(close)).cumprod()
    result = mofin.backtest(close, mofin.portfolio.Rebalance(lookback=100))
    assert "its fits took a rate from BILL" in result.facts["Risk-free rate"]
