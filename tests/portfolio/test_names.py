"""What a strategy of frontiers is called."""

import pytest

from mofin import Objective
from mofin.portfolio import Rebalance

MINE = Objective("sharpe", lambda x: x.mean(axis=-1), "max")


@pytest.mark.parametrize(
    ("keywords", "name"),
    [
        ({"objectives": "return,cvar", "choose": "cvar"}, "Lowest CVaR 95%, rebalanced monthly"),
        ({"every": 21}, "Balance of return and volatility, rebalanced every 21 days"),
        ({"choose": "knee", "every": "never"}, "Knee between return and volatility, bought once"),
        ({"optimizer": "max_sharpe", "every": "day"}, "Best Sharpe ratio, rebalanced daily"),
        (
            {"choose": "sortino", "band": 0.05},
            "Highest Sortino ratio on the frontier of return and volatility, reviewed monthly",
        ),
        ({"objectives": [MINE, "cvar"], "choose": "sharpe"}, "Highest sharpe, rebalanced monthly"),
    ],
)
def test_a_name_says_what_is_held_and_how_often_it_trades(keywords, name):
    assert Rebalance(**keywords).for_run(252).describe() == name
