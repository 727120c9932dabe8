import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.pairs import FixedSpread, ForgettingSpread, RollingSpread, Spread, Trader
from tests.pairs.markets import frame, walks
from tests.pairs.scripted import PAIR


def test_the_kalman_hedge_follows_a_drifting_ratio():
    rng = np.random.default_rng(0)
    base = np.cumsum(rng.normal(0, 0.02, 900))
    drift = np.append(np.zeros(300), np.linspace(0, 0.25, 600))
    prices = frame(4 + np.column_stack([base + drift + rng.normal(0, 0.02, 900), base]))
    last = {}
    for hedge in ("ols", "kalman"):
        trader = Trader(baskets=["T000", "T001"], hedge=hedge, formation=300, trading=700)
        last[hedge] = mofin.backtest(prices, trader).basket(0)["z"].iloc[-100:].mean()
    assert abs(last["kalman"]) < 3 < 8 < last["ols"]


def _forgetting(values):
    # pandas weighs the newest change by 1 − a, and a constant factor cancels in z.
    sums = values.diff().fillna(0).ewm(halflife=5, adjust=False).mean()
    return sums / np.sqrt((sums[:100] ** 2).mean())


class Median(Spread):
    """A user's own: the distance from the median of the last 20 bars."""

    def fit(self, values):
        self.seen = list(values)
        self.deviation = values.std()
        return (values - pd.Series(values).rolling(20).median()) / self.deviation

    def update(self, value):
        self.seen.append(value)
        return (value - np.median(self.seen[-20:])) / self.deviation


@pytest.mark.parametrize(
    ("spread", "expected"),
    [
        (FixedSpread(), lambda x: (x - x[:100].mean()) / x[:100].std()),
        (ForgettingSpread(5), _forgetting),
        (RollingSpread(30), lambda x: (x - x.rolling(30).mean()) / x.rolling(30).std()),
        ("rolling:12", lambda x: (x - x.rolling(12).mean()) / x.rolling(12).std()),
        (Median(), lambda x: (x - x.rolling(20).median()) / x[:100].std(ddof=0)),
    ],
    ids=["fixed", "forgetting", "rolling", "by name", "a user's"],
)
def test_z_scores_agree_with_pandas_and_skip_a_bar_without_a_price(spread, expected):
    prices = walks(0, 220, 3)
    prices.iloc[150, 1] = np.nan
    trader = Trader(baskets=PAIR, spread=spread, formation=100, trading=200)
    z = mofin.backtest(prices, trader).basket(0)["z"]
    values = (np.log(prices[list(PAIR)]) @ pd.Series(PAIR)).dropna()
    np.testing.assert_allclose(z, expected(values).reindex(prices.index), atol=1e-5)


def test_default_memories_fit_the_bars_and_are_saved_as_numbers():
    prices = walks(0, 130, 2).set_axis(pd.date_range("2000", periods=130, freq="W"))
    saved = mofin.backtest(prices, Trader(baskets=PAIR, spread="rolling")).saved_strategy
    assert saved["params"]["spread"]["params"] == {"window": 12}
