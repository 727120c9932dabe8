import json

import pandas as pd
import pytest

import mofin
from mofin.core import from_saved
from mofin.market.synthetic import autoregressive
from mofin.rl import Retrain
from tests.rl.learning import QUICK


@pytest.mark.slow
def test_retraining_follows_a_signal_that_turns_round():
    returns = pd.concat([autoregressive(700, (x,), seed=1).returns for x in (0.6, -0.6)])
    prices = (1 + returns).cumprod().set_axis(pd.bdate_range("2000", periods=len(returns)))
    free = {"costs": mofin.Costs.none(), "delay": 0}
    strategy = Retrain(lookback=300, every=350, **free, **QUICK)
    once = Retrain(lookback=300, every="never", **free, **QUICK)
    late = [mofin.backtest(prices, x, **free).returns.iloc[-350:].mean() for x in (strategy, once)]
    assert late[0] > 0 > late[1]
    assert mofin.check_lookahead(prices.iloc[:700], strategy, cuts=1, **free)


def test_it_saves_the_defaults_that_it_ran_with():
    strategy = Retrain(network="lstm", balance="population", window=5)
    params = from_saved(json.loads(json.dumps(strategy.to_saved()))).get_params()
    expected = {"window": 5, "delay": 1, "validation": 0.2, "steps": 1_600_000, "population": 6}
    assert {name: params[name] for name in expected} == expected
    assert params["costs"] == mofin.Costs()
    assert strategy.to_saved()["params"].keys() >= expected.keys()
