"""The look-ahead check changes signals, members and benchmark weights as well as prices."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.portfolio import EqualWeight
from tests.helpers import random_prices


@pytest.fixture(scope="module")
def market():
    prices = random_prices(0, 120, 5)
    rng = np.random.default_rng(0)
    weekly = pd.DataFrame(rng.uniform(1, 2, prices.shape), *prices.axes).iloc[::5]
    members = weekly > 1.2
    return mofin.load(prices, signals={"x": weekly}, members=members, benchmark_weights=weekly)


TABLES = {
    "signals": lambda market: market.signals["x"],
    "members": lambda market: market.members.astype(float),
    "benchmark weights": lambda market: market.benchmark_weights,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_leak_is_caught_by_perturbing_and_its_absence_passes(market, name):
    def weights(data, ahead):
        return TABLES[name](data).shift(-ahead).ffill() / 10

    assert mofin.check_lookahead(market, lambda data: weights(data, 0), cuts=3)
    found = mofin.check_lookahead(market, lambda data: weights(data, 5), cuts=3)
    assert (found.passed, found.how) == (False, "perturbed")
    assert name in str(found)


def test_a_peek_at_the_next_row_of_weights_is_caught_where_no_price_moves():
    prices = random_prices(0, 60, 3) * 0 + 100
    market = mofin.load(prices, benchmark_weights=prices.iloc[::5])
    found = mofin.check_lookahead(market, lambda data: data.benchmark_weights.shift(-5).ffill())
    assert (found.passed, found.how) == (False, "perturbed")


def test_a_part_of_a_market_passes(market):
    part = market.bars(13, None).select(["S0", "S1", "S2"])
    assert mofin.check_lookahead(part, lambda data: data.benchmark_weights, cuts=2)
    assert mofin.check_lookahead(part, EqualWeight("week"), cuts=2)
