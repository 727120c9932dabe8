import numpy as np
import pandas as pd
import pytest

from mofin.market.staleness import Staleness


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("frequency", ["B", "6h", "W"])
def test_the_quick_look_agrees_with_the_full_counts(seed, frequency):
    rng = np.random.default_rng(seed)
    moves = rng.normal(0, 0.03, (200, 2)) * (rng.random((200, 2)) < rng.uniform(0.15, 0.8, 2))
    moves[80 : 80 + rng.integers(40), 0] = 0
    dates = pd.date_range("2020", periods=200, freq=frequency)
    close = pd.DataFrame(np.exp(moves.cumsum(axis=0)), dates, ["A", "B"])
    quick = Staleness(close)
    # A ticker with no price rules out the quick look.
    full = Staleness(close.assign(C=np.nan))
    for first, last in np.sort(rng.integers(200, size=(200, 2))).tolist():
        assert quick.unfit(first, last) == full.unfit(first, last)
