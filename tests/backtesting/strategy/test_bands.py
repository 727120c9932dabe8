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
