import numpy as np
import pytest

import mofin
from tests.pairs.markets import planted, walks


@pytest.fixture(scope="module")
def market():
    prices, _ = planted(walks(3, bars=420, assets=14), 3, count=2)
    for first, second in (("T012", "A"), ("T013", "B")):
        noise = np.random.default_rng(ord(second)).normal(0, 0.02, 420)
        prices[second] = prices[first] * np.exp(noise)
    prices.iloc[:30, 0] = prices.iloc[380:, 1] = prices.iloc[300:302, 2] = np.nan
    return mofin.load(prices)
