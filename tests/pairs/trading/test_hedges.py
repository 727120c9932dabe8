import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import pairs
from mofin.objectives import SpreadStatistics


@pytest.fixture
def chan(test_data):
    return mofin.load(test_data / "chan_etfs.csv").close


def test_chans_regression_and_johansen(chan):
    ratios = pairs.hedge_ratios(chan[["EWC", "EWA"]])
    assert ratios["EWA"] == pytest.approx(-0.9624294, abs=1e-7)
    # A scan takes logs, and regresses the name that sorts first.
    row = pairs.scan(np.exp(chan[["EWC", "EWA"]].set_axis(["A", "B"], axis=1)), lags=1).iloc[0]
    assert row["adf"] == pytest.approx(-3.6435, abs=1e-4)

    levels = chan[["EWC", "EWA", "IGE"]]
    test = pairs.johansen(levels)
    assert test.trace == pytest.approx([34.429, 17.532, 4.471], abs=1e-3)
    assert test.vectors[0].abs().tolist() == pytest.approx([1.0460, 0.7600, 0.2233], abs=1e-4)
    weights = pairs.hedge_ratios(levels, "johansen").to_numpy()[None]
    assert SpreadStatistics.of(
        levels.to_numpy().T, [[0, 1, 2]], weights
    ).half_life == pytest.approx([22.6626], abs=1e-4)


@pytest.mark.parametrize(("delay", "sharpe"), [(0, 2.36), (1, 0.44)])
def test_chans_kalman_strategy(chan, delay, sharpe):
    prices = chan[["EWC", "EWA"]]
    state = pairs.kalman(prices)
    side = (state["error"] < -state["deviation"]) * 1.0 - (state["error"] > state["deviation"])
    shares = pd.DataFrame({"EWC": side, "EWA": -side * state["EWA"]}).shift(delay)
    held = (shares * prices).shift()
    returns = ((held * prices.pct_change()).sum(axis=1) / held.abs().sum(axis=1)).fillna(0)
    assert 252**0.5 * returns.mean() / returns.std() == pytest.approx(sharpe, abs=0.01)


def test_total_least_squares_sees_through_noise_in_both_legs():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=20_000)
    legs = pd.DataFrame({"y": 2 * truth, "x": truth}) + rng.normal(size=(20_000, 2))
    assert pairs.hedge_ratios(legs, "tls")["x"] == pytest.approx(-2, abs=0.05)
    assert pairs.hedge_ratios(legs, "ols")["x"] == pytest.approx(-1, abs=0.05)
