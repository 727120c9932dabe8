"""A user's own reward or objective is theirs, whatever it is called."""

import numpy as np
import pytest

import mofin
from mofin.rl import Agent, Reward, axes_for, frontier, objectives_for, portfolio_objectives, train
from tests.rl.learning import QUICK, LosingStreak


def fourth_moment(name):
    return mofin.Objective(
        name, lambda x: (x**4).mean(axis=-1), "min", lambda x: 4 * x**3 / x.shape[-1]
    )


def small_positions(name):
    return Reward(name, lambda step: -np.abs(step.weights).sum(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sharpe", "turnover", "utility", "preference"])
def test_an_objectives_name_changes_no_number_of_a_front(market, name):
    plain, named = (
        frontier(market, ["return", fourth_moment(x)], points=3, seeds=2, steps=20_000, short=True)
        for x in ("fourth", name)
    )
    np.testing.assert_array_equal(named.holdout, plain.holdout)
    np.testing.assert_array_equal(
        named.tables["seeds"].table[name], plain.tables["seeds"].table["fourth"]
    )


def test_a_reward_called_utility_has_its_own_learning_curve(market, tmp_path):
    plain, named = (
        train(market, ["log_return", small_positions(x)], steps=10_000)
        for x in ("small", "utility")
    )
    np.testing.assert_array_equal(named.history, plain.history)
    assert "Learning: utility (objective)" in named.report(market, tmp_path / "a.html").read_text()


def test_a_reward_with_a_state_is_not_taken_for_the_built_in_of_its_name(market, tmp_path):
    rewards = ["log_return", LosingStreak("variance")]
    agent = train(market, rewards, network="mlp", preference=[20, 1], **QUICK)
    agent.save(tmp_path)
    with pytest.raises(mofin.DataError, match="observes variance"):
        Agent.load(tmp_path)
    loaded = Agent.load(tmp_path, rewards=[LosingStreak("variance")])
    assert loaded.test(market).weights.equals(agent.test(market).weights)


def test_a_reward_is_not_scored_by_an_objective_whose_column_another_has():
    rewards = objectives_for("ppo", ["realised_profit", small_positions("log_return")])
    assert [axis.name for axis in axes_for(rewards)] == ["realised_profit", "log_return"]


def test_static_portfolios_get_your_own_objectives_and_no_built_in_turnover():
    own = [fourth_moment("cvar"), fourth_moment("turnover")]
    assert portfolio_objectives(objectives_for("direct", own)) == own
    rewards = objectives_for("ppo", ["variance", "turnover", small_positions("sharpe")])
    assert [objective.name for objective in portfolio_objectives(rewards)] == ["variance"]


def test_the_table_of_seeds_shows_no_built_in_measure_in_place_of_your_own(market):
    objectives = ["return", fourth_moment("cvar")]
    agents = [train(market, objectives, method="direct", steps=1, seed=seed) for seed in (0, 1)]
    _, result = mofin.rl.best_of_seeds(agents, [agent.test(market) for agent in agents])
    assert "cvar" in result.summary()
    assert "return" in result.records["seeds"]
    assert "cvar" not in result.records["seeds"]
