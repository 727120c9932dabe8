import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.pairs import FixedSpread, ForgettingSpread, RollingSpread, Spread, Trader
from tests.pairs.markets import frame, walks
from tests.pairs.scripted import PAIR, scripted, scripted_prices, story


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


@pytest.mark.parametrize("window", [100, 400])
def test_a_rolling_window_as_long_as_the_formation_still_trades(window):
    result = scripted([3, 1, -1], spread=RollingSpread(window), costs=mofin.Costs())
    assert story(result) == [("short", 0, 2, "exit")]
    values = np.log(scripted_prices([3, 1, -1])) @ pd.Series(PAIR)
    rolling = values.rolling(window, min_periods=50)
    expected = (values - rolling.mean()) / rolling.std()
    np.testing.assert_allclose(result.basket(0)["z"], expected, atol=1e-5)


def test_a_spread_that_defines_update_legs_is_asked_by_it():
    class ByLegs(FixedSpread):
        def update_legs(self, log_prices):
            return -2.5

    assert story(scripted([0, 0], spread=ByLegs())) == [("long", 0, None, "open")]


def _always(z):
    return type("Mine", (FixedSpread,), {"update": lambda self, value: z})()


def test_an_infinite_z_score_is_no_signal():
    assert scripted([0, 0], spread=_always(np.inf), stop=None).fills.empty


@pytest.mark.parametrize("z", [None, [1.0, 2.0]], ids=str)
def test_a_spread_that_returns_no_number_is_named(z):
    with pytest.raises(TypeError, match=r"Mine\.update must return one z-score"):
        scripted([0, 0], spread=_always(z))
