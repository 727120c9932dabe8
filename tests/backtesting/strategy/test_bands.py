import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting import ConstantMix, EqualWeight
from mofin.core import from_saved

FREE = {"costs": mofin.Costs.none()}
# A's weight drifts to 52.4%, 54.5% and 56.5%. From there it falls to 48.0% and 43.5%.
PRICES = pd.DataFrame(
    {"A": [100, 110, 120, 130, 120, 100, 100], "B": 100.0}, pd.bdate_range("2021", periods=7)
)


@pytest.mark.parametrize(
    "strategy",
    [EqualWeight("day", band=0.05), ConstantMix({"A": 0.5, "B": 0.5}, "day", band=0.05)],
    ids=["equal", "mix"],
)
def test_it_trades_only_past_the_band(strategy):
    result = mofin.backtest(PRICES, strategy, delay=0, **FREE)
    np.testing.assert_allclose(result.weights["A"], [0.5, 11 / 21, 6 / 11, 0.5, 0.48, 0.5, 0.5])
    assert from_saved(result.saved_strategy).band == 0.05
    assert "5 points" in result.facts["Band"]


def test_a_target_that_waits_is_not_ordered_again_and_only_scheduled_dates_count():
    late = mofin.backtest(PRICES, EqualWeight("day", band=0.05), delay=2, **FREE)
    assert np.flatnonzero(late.accounts["traded"]).tolist() == [2]
    seldom = mofin.backtest(PRICES, EqualWeight(2, band=0.05), delay=0, **FREE)
    assert np.flatnonzero(seldom.accounts["traded"]).tolist() == [0]


@pytest.mark.parametrize(("shares", "expected"), [(54, {}), (60, {"A": -10, "B": 10})])
def test_orders_judge_the_drift_of_the_real_account(shares, expected):
    holdings = {"A": shares, "B": 100 - shares}
    trades = mofin.orders(PRICES, EqualWeight("day", band=0.05), holdings=holdings, **FREE)
    assert trades["shares"].to_dict() == expected


def test_rebalance_and_your_own_strategy_take_a_band(stocks):
    class Half(mofin.Strategy):
        def decide(self, past, book):
            return {"KO": 0.5, "AMD": 0.5}

    for make in (Half, lambda **band: mofin.portfolio.Rebalance(optimizer="hrp", **band)):
        always, banded = (mofin.backtest(stocks, make(**band)) for band in ({}, {"band": 0.04}))
        assert (
            1 < (banded.accounts["traded"] > 0).sum() < 0.7 * (always.accounts["traded"] > 0).sum()
        )


def test_a_band_is_a_fraction():
    with pytest.raises(ValueError, match="band"):
        EqualWeight(band=5)


def test_cash_counts_as_a_position():
    prices = pd.DataFrame(100.0, PRICES.index, [f"S{number}" for number in range(20)])
    strategy = EqualWeight("day", band=0.04)
    holdings = dict.fromkeys(prices, 10)
    # Half of the account is cash, though no asset is over 2.5 points off.
    trades = mofin.orders(prices, strategy, holdings=holdings, cash=20_000, **FREE)
    assert trades["shares"].to_dict() == holdings
    assert mofin.orders(prices, strategy, holdings=holdings, cash=500, **FREE).empty


@pytest.mark.parametrize("every", ["day", 2, 3])
@pytest.mark.parametrize("fits", [False, True])
def test_a_strategy_that_only_plans_takes_a_band(every, fits):
    class Planned(mofin.Strategy):
        def plan(self, market, start):
            return pd.DataFrame(0.5, market.dates, market.tickers)

    class Fitted(Planned):
        def fit(self, past):
            return self

    strategy = (Fitted if fits else Planned)(every=every, band=0.05)
    result = mofin.backtest(PRICES, strategy, delay=0, **FREE)
    same = EqualWeight("day" if fits else every, band=0.05)
    expected = mofin.backtest(PRICES, same, delay=0, **FREE)
    pd.testing.assert_frame_equal(result.weights, expected.weights)


def test_a_compromise_within_the_band_is_still_recorded():
    class Short(mofin.Strategy):
        def decide(self, past, book):
            weights = {"A": 0.5, "B": 0.5}
            is_second = book.date == PRICES.index[1]
            return mofin.backtesting.Compromise(weights, "Too risky.") if is_second else weights

    result = mofin.backtest(PRICES, Short(band=0.05), delay=0, **FREE)
    assert result.accounts["traded"].iloc[1] == 0
    assert result.events["reason"].str.contains("Too risky.").sum() == 1


def test_a_band_hides_no_mistake_in_a_target():
    class Mistyped(mofin.Strategy):
        def decide(self, past, book):
            return {"A": 0.5, "B": 0.5} | ({"C": 0.001} if book.date > PRICES.index[0] else {})

    with pytest.raises(mofin.DataError, match="C, not in the market"):
        mofin.backtest(PRICES, Mistyped(band=0.5))
