import json

import pandas as pd
import pytest

import mofin
from mofin.backtesting import strategy_from_version_1
from mofin.core import from_saved
from mofin.market.synthetic import autoregressive
from mofin.rl import Retrain
from mofin.rl.training.early_stopping import EarlyStopping
from tests.rl.learning import QUICK


@pytest.mark.slow
def test_retraining_follows_a_signal_that_turns_round():
    returns = pd.concat([autoregressive(700, (x,), seed=1).returns for x in (0.6, -0.6)])
    prices = (1 + returns).cumprod().set_axis(pd.bdate_range("2000", periods=len(returns)))
    free = {"costs": mofin.Costs.none(), "delay": 0}
    options = free | QUICK | {"validation": 0.4}  # 60 bars can be too few to earn any trust
    strategy = Retrain(lookback=300, every=350, **options)
    once = Retrain(lookback=300, every="never", **options)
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


def test_the_default_lookback_fits_the_bars_and_a_given_one_stays():
    lookbacks = [Retrain().for_run(bars).lookback for bars in (12, 52, 252, 252 * 9)]
    assert lookbacks == [180, 5 * 52, 1260, 3 * 1260]
    assert Retrain(lookback=None).for_run(52).min_history == 260
    assert Retrain(lookback=1260).for_run(52).lookback == 1260
    monthly = autoregressive(200, (0.5,)).close
    monthly.index = pd.date_range("2000", periods=len(monthly), freq="ME")
    result = mofin.backtest(monthly, Retrain(steps=1, every="never"))
    assert result.equity.index[0] == monthly.index[180]


def test_a_version_1_run_stores_the_defaults_that_it_had():
    recipe = {"method": "direct", "network": "lstm", "window": 5, "steps": None}
    params = strategy_from_version_1("mofin.Retrain", recipe)["params"]
    expected = {"steps": 1_600_000, "window": 5, "validation": 0.2, "balance": "cagrad", "delay": 1}
    assert {name: params[name] for name in expected} == expected
    assert params.keys() | {"costs"} >= Retrain().get_options().keys()


def test_ctrl_c_stops_a_backtest_and_leaves_no_half_trained_agent_in_it(market, monkeypatch):
    update = EarlyStopping.update

    def interrupted(self, *arguments):
        update(self, *arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(EarlyStopping, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mofin.backtest(market, Retrain(lookback=300))


def test_it_trains_under_the_rules_of_its_run_unless_it_has_its_own():
    run = mofin.BacktestConfig(mofin.Costs(10, 20), delay=2)
    options = Retrain().planning_for(run).get_options()
    assert (options["costs"], options["delay"]) == (run.costs, 2)
    options = Retrain(costs=mofin.Costs(), delay=0).planning_for(run).get_options()
    assert (options["costs"], options["delay"]) == (mofin.Costs(), 0)
