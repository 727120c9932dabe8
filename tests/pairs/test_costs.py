import pytest

import mofin
from mofin import Costs
from mofin.pairs import Trader
from tests.helpers import with_volumes
from tests.pairs.markets import planted, walks


@pytest.fixture(scope="module")
def pair():
    prices, truth = planted(walks(0, bars=500, assets=6), 0, count=1)
    (legs,) = map(sorted, truth)
    return with_volumes(prices), legs


def traded(pair, costs, capital=1e6):
    market, legs = pair
    return mofin.backtest(
        market, Trader(baskets=[legs], formation=250), costs=costs, capital=capital
    )


def test_round_trips_pay_what_the_ledger_charged(pair):
    first, second, *_ = pair[1]
    result = traded(pair, Costs(1, {first: 2}, {second: 0.03}, 0, impact=0.5))
    assert result.costs["impact"].sum() > 0
    assert result.round_trips["costs"].sum() == pytest.approx(result.costs.sum(axis=None))


def test_a_basket_is_not_traded_if_a_leg_or_its_size_costs_too_much(pair):
    assert len(traded(pair, Costs(impact=1)).round_trips)
    assert traded(pair, Costs(impact=1), capital=1e12).fills.empty
    assert traded(pair, Costs(slippage_bps={pair[1][0]: 900})).fills.empty
    assert len(traded(pair, Costs(slippage_bps={"another": 900})).round_trips)
