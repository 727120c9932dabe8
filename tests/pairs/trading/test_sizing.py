import pytest

import mofin
from mofin.pairs import Trader
from tests.pairs.scripted import WINDOWS


def test_capital_is_split_over_the_baskets(market):
    result = mofin.backtest(market, Trader("distance", leverage=1.5, **WINDOWS), delay=0)
    first = result.round_trips.iloc[0]
    assert first["capital"] == pytest.approx(1e6 * 1.5 / 3)
