import pandas as pd

import mofin
from mofin.workflows import agent_frontier

QUICK = {"points": 3, "short": True, "steps": 20_000, "window": 3}


def test_the_static_portfolios_are_the_frontier_of_the_training_bars(market):
    def static(training):
        return mofin.frontier(training, "return,cvar", points=20).solutions

    front = agent_frontier(market, "return,cvar,turnover", **QUICK)
    expected = mofin.rl.frontier(market, "return,cvar,turnover", portfolios=static, **QUICK)
    pd.testing.assert_frame_equal(front.scores, expected.scores)
    pd.testing.assert_frame_equal(
        front.holdout_others["static portfolios"], expected.holdout_others["static portfolios"]
    )


def test_the_static_portfolios_keep_to_the_agents_constraints(market):
    limits = mofin.Constraints(max_weight=1.2 / len(market.tickers), budget=0.8)

    def static(training):
        return mofin.frontier(training, "return,cvar", points=20, constraints=limits).solutions

    options = QUICK | {"short": False, "constraints": limits}
    front = agent_frontier(market, "return,cvar", **options)
    expected = mofin.rl.frontier(market, "return,cvar", portfolios=static, **options)
    pd.testing.assert_frame_equal(
        front.holdout_others["static portfolios"], expected.holdout_others["static portfolios"]
    )
