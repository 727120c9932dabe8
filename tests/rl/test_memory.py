"""What grows as assets times window times steps either fits or is refused at once."""

import re

import numpy as np
import pandas as pd
import pytest

from mofin.rl import TradingVectorEnv, frontier, train
from mofin.rl.envs import spec
from mofin.rl.fronts import batch_backtest
from mofin.rl.memory import check_fits
from tests.helpers import random_prices

MLP = {"network": "mlp"}


@pytest.fixture(scope="module")
def wide():
    return random_prices(bars=3800, assets=429)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: train(m, window=1000, **MLP), "429 assets .* limit is 2.00 GB. .* at most 132,"),
        (lambda m: train(m, window=100, balance="population", **MLP), "fewer assets or learners"),
        (lambda m: train(m, window=1000, method="direct", **MLP), "fewer assets or bars"),
        (lambda m: frontier(m, window=1000, **MLP), "fewer assets or bars"),
        (lambda m: train(m[["S0"]], window=2000, method="dqn"), "at most 1,248,"),
        (lambda m: frontier(m, method="ppo", window=100, points=200, **MLP), "points or seeds"),
        (lambda m: TradingVectorEnv(m, 4096, window=1000), "fewer assets or environments"),
    ],
)
def test_refusals_say_what_would_fit(wide, call, message):
    with pytest.raises(ValueError, match=message):
        call(wide)


def test_the_window_that_is_advised_is_the_longest_that_fits():
    with pytest.raises(ValueError, match="at most") as refusal:
        check_fits("It", 8192, 429, 1000, 430)
    window = int(re.search(r"at most (\d+)", str(refusal.value))[1])
    assert 8192 * (429 * window + 430) <= 500_000_000 < 8192 * (429 * (window + 1) + 430)


@pytest.mark.parametrize("network", ["shared", "mlp", "lstm"])
def test_working_in_pieces_changes_nothing(market, monkeypatch, network):
    options = {"points": 4, "steps": 20_000, "short": True, "network": network}
    whole = frontier(market, **options)
    monkeypatch.setattr(spec, "_VALUES_A_PIECE", 1000)
    monkeypatch.setattr(batch_backtest, "_WEIGHTS_AT_ONCE", 1100)
    pieces = frontier(market, **options)
    pd.testing.assert_frame_equal(pieces.holdout, whole.holdout)
    np.testing.assert_allclose(pieces.holdout_returns, whole.holdout_returns, atol=1e-12)
