import numpy as np
import pytest

import mofin
from mofin.backtesting import InverseVolatility
from mofin.objectives import ANNUAL_TURNOVER
from mofin.tuning import TuningObjectives, parameters_of, tune
from tests.helpers import random_prices

SPACE = {"every": [1, 5, 60]}


@pytest.fixture(scope="module")
def rebalanced():
    market = mofin.load(random_prices(3, 160))
    return lambda every: mofin.backtest(market, InverseVolatility(5, every=every))


@pytest.mark.parametrize(
    "objectives", [["sharpe", "turnover"], "sharpe,turnover", {"sharpe": "max", "turnover": "min"}]
)
def test_turnover_is_a_years_and_may_be_several_times_the_capital(rebalanced, objectives):
    front = tune(rebalanced, SPACE, objectives, worst={"turnover": 3})
    trials = front.tables["trials"]["table"]
    expected = [rebalanced(every).summary()["turnover"] for every in trials["every"]]
    assert trials["turnover"].tolist() == expected
    assert min(expected) < 3 < max(expected)
    assert front.objectives[1].unit is ANNUAL_TURNOVER
    assert "year" in front.objectives[1].definition
    assert front.facts["Wanted"] == "turnover at most 300.00% a year"


def test_limits_and_goals_on_a_years_turnover_hold_after_loading_too(tmp_path):
    def scores(turnover):
        return {"sharpe": turnover**0.5, "turnover": turnover}

    space = {"turnover": [1.0, 2.5, 4.0, 9.0]}
    front = tune(scores, space, ["sharpe", "turnover"], worst={"turnover": 3})
    front.save(tmp_path)
    for each in (front, mofin.Front.load(tmp_path)):
        assert each.choose("sharpe")["turnover"] == 2.5
        assert each.choose("sharpe", limits={"turnover": 5})["turnover"] == 4.0
        on_target = each.choose(goals={"sharpe": 2, "turnover": 4}, limits={"turnover": 10})
        assert on_target["turnover"] == 4.0


def test_a_drawdown_of_thirty_is_still_taken_for_a_percentage():
    with pytest.raises(ValueError, match="Write 0.05 for 5%"):
        TuningObjectives(["sharpe", "max_drawdown"], worst={"max_drawdown": 30})


@pytest.mark.parametrize("name", ["turnover", "max_drawdown", "cagr"])
def test_a_users_objective_is_the_users_own_whatever_it_is_called(rebalanced, name):
    losing_bars = mofin.Objective(name, lambda x: (x < 0).sum(axis=-1), "min", unit="bars")
    front = tune(rebalanced, SPACE, ["sharpe", losing_bars], worst={name: 200})
    assert front.objectives[1][:3] == (name, "min", "bars")
    for row, score in front.scores[name].items():
        assert score == np.sum(rebalanced(**parameters_of(front, row)).returns < 0)


@pytest.mark.parametrize("name", ["turnover", "volatility"])
def test_a_score_by_ticker_is_not_swapped_for_a_summary_figure_of_its_name(rebalanced, name):
    with pytest.raises(ValueError, match=f"no score '{name}'"):
        tune(rebalanced, SPACE, ["sharpe", mofin.Score(name, {"A": 1}, "min")])
