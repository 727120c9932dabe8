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
