import numpy as np

import mofin
from mofin.pairs import Trader
from tests.pairs.markets import frame


def test_the_kalman_hedge_follows_a_drifting_ratio():
    rng = np.random.default_rng(0)
    base = np.cumsum(rng.normal(0, 0.02, 900))
    drift = np.append(np.zeros(300), np.linspace(0, 0.25, 600))
    prices = frame(4 + np.column_stack([base + drift + rng.normal(0, 0.02, 900), base]))
    last = {}
    for hedge in ("ols", "kalman"):
        trader = Trader(baskets=["T000", "T001"], hedge=hedge, formation=300, trading=700)
        last[hedge] = mofin.backtest(prices, trader).records["spreads"]["z"].iloc[-100:].mean()
    assert abs(last["kalman"]) < 3 < 8 < last["ols"]
