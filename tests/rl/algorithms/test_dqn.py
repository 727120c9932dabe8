import random

import gymnasium as gym
import numpy as np
import pytest
import torch

import mofin
from mofin.market.synthetic import autoregressive, trending
from mofin.rl import Agent, ConditionedDQN, Scalarised, TradingEnv, TradingVectorEnv
from mofin.rl.training.isolation import isolated
from tests.helpers import random_prices
from tests.rl.learning import FREE
from tests.rl.treasure import best_utility, diver, mean_utility

HERE, THERE = np.eye(2, dtype=np.float32)


class Crossroads(gym.Env):
    """Action 0 pays (1, 0) and ends. Action 1 pays nothing, and then (0, 2) a step later."""

    observation_space, action_space = gym.spaces.Box(0, 1, (2,)), gym.spaces.Discrete(2)
    reward_space = gym.spaces.Box(0, 2, (2,))

    def reset(self, *, seed=None, options=None):
        self.waited = False
        return HERE, {}

    def step(self, action):
        waited, self.waited = self.waited, True
        rewards = [0, 2] if waited else [1 - action, 0]
        return THERE, np.array(rewards, np.float32), bool(waited or not action), False, {}


class Steady(Crossroads):
    """Pays (1, 2) at every step, and ends or is cut short after each."""

    def __init__(self, ends):
        self.ends = ends

    def step(self, action):
        return HERE, np.array([1, 2], np.float32), self.ends, not self.ends, {}


def taught(envs, updates, **options):
    settings = {
        "learning_rate": lambda left: 1e-2 * left,
        "batch_size": 128,
        "train_freq": 1,
        "target_update_interval": 5 * len(envs),
        "buffer_size": 5000,
        "widening": 0,
        "policy_kwargs": {"net_arch": [32]},
    }
    with isolated():
        model = ConditionedDQN("MlpPolicy", envs, seed=0, device="cpu", **settings | options)
        return model.learn(updates * len(envs))


@pytest.fixture(scope="module")
def chooser():
    return taught([Crossroads() for _ in range(4)], 500, discounts=(0.1, 0.9), ranges=[1, 0.5])


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("discount", [0.1, 0.9])
def test_values_and_choices_follow_the_preference_and_the_discount(chooser, share, discount):
    condition = {"preference": [share, 1 - share], "discount": discount}
    by_hand = np.array([share, discount * (1 - share) * 2 / 0.5])
    np.testing.assert_allclose(chooser.values(HERE, **condition), by_hand, atol=0.15)
    assert chooser.predict(HERE, **condition)[0] == by_hand.argmax()


def test_widening_keeps_the_best_value_and_lowers_the_others():
    model = taught([Crossroads() for _ in range(4)], 400, discounts=(0.9, 0.9), widening=0.25)
    # At even shares the actions are worth 0.5 and 0.9, and the gap of 0.4 grows by a third.
    np.testing.assert_allclose(model.values(HERE), [0.9 - 0.4 / 0.75, 0.9], atol=0.04)


@pytest.mark.parametrize(("ends", "steps_ahead"), [(True, 1), (False, 1 / (1 - 0.6))])
def test_a_time_limit_is_not_the_end(ends, steps_ahead):
    model = taught([Steady(ends) for _ in range(4)], 200, discounts=(0.6, 0.6))
    np.testing.assert_allclose(model.values(HERE), 1.5 * steps_ahead, rtol=0.05)


def test_a_saved_model_values_the_same_and_learns_on(chooser, tmp_path):
    chooser.save(tmp_path / "model")
    with isolated():
        loaded = ConditionedDQN.load(tmp_path / "model", env=Crossroads(), device="cpu")
        for condition in ((), ([0.2, 0.8], 0.3)):
            both = (model.values(np.eye(2), *condition) for model in (loaded, chooser))
            np.testing.assert_array_equal(*both)
        assert loaded.learn(8, reset_num_timesteps=False).num_timesteps == 2008


def test_the_exported_arrays_choose_as_the_model_does():
    market, rng = random_prices(assets=1), np.random.default_rng(0)
    env = TradingVectorEnv(market, 32, short=True, discrete=True, episode_bars=20)
    options = {"net_arch": [8, 8], "activation_fn": torch.nn.Tanh}
    with isolated():
        model = ConditionedDQN(
            "MlpPolicy", env, ranges=[1e-3, 1e-2], buffer_size=4000, policy_kwargs=options, seed=0
        ).learn(3000)
    observations, exported = (
        model.replay_buffer.observations[10:30].reshape(640, -1),
        model.q_net.export(),
    )
    for share, discount in zip(rng.random(5), rng.uniform(0.81, 0.99, 5), strict=True):
        ours = exported.at([share, 1 - share], discount)(observations)
        theirs, _ = model.predict(observations, preference=[share, 1 - share], discount=discount)
        assert len(set(theirs)) > 1
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"discounts": (0.9, 0.8)}, "highest discount"),
        ({"discounts": 0.9}, "two numbers"),
        ({"gamma": 0.5}, "gamma"),
        ({"widening": 1}, "widening"),
        ({"n_steps": 3}, "n_steps=1"),
        ({"ranges": [1]}, "ranges needs 2"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        ConditionedDQN("MlpPolicy", Crossroads(), **options)


def test_bad_environments_and_conditions_are_named(chooser):
    with pytest.raises(TypeError, match="discrete actions"):
        ConditionedDQN("MlpPolicy", TradingEnv(random_prices(assets=1)))
    with pytest.raises(TypeError, match="leave out Scalarised"):
        ConditionedDQN("MlpPolicy", Scalarised(Crossroads()))
    with pytest.raises(ValueError, match="discount"):
        chooser.predict(HERE, discount=0.95)
    with pytest.raises(ValueError, match="2 shares"):
        chooser.predict(HERE, preference=[1])


def trader(steps=None, seed=0, **options):
    market = autoregressive(20_000, (0.25,), seed=seed)
    return mofin.rl.train(
        market, method="dqn", short=True, steps=steps, seed=seed, **FREE, **options
    )


def check_it_trades_the_signal_and_follows_the_preference(agent, least):
    fresh = autoregressive(1500, (0.25,), seed=99)
    returns = fresh.returns.iloc[:, 0]
    by_sign = np.sign(returns.shift()) * returns
    bold, even, careful = (
        agent.with_preference([1 - x, x]).test(fresh, in_sample=True).summary() for x in (0, 0.5, 1)
    )
    assert bold["sharpe"] > least * np.sqrt(252) * by_sign.mean() / by_sign.std()
    assert bold["volatility"] > 1.1 * even["volatility"] > 3 * careful["volatility"]


@pytest.mark.slow
def test_a_short_training_trades_the_signal_and_follows_the_preference():
    check_it_trades_the_signal_and_follows_the_preference(trader(50_000, conditioned=True), 0.7)


def test_training_repeats_leaves_no_trace_and_is_saved_whole(tmp_path, capsys):
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002
    first, second = trader(16_000), trader(16_000)
    after = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002
    assert after == before
    assert capsys.readouterr() == ("", "")
    assert first.history.equals(second.history)
    first.save(tmp_path)
    ours, loaded = (x.with_preference([0.9, 0.1]).network for x in (first, Agent.load(tmp_path)))
    for layers in zip(ours.layers, loaded.layers, strict=True):
        np.testing.assert_array_equal(*layers)


@pytest.mark.parametrize(("drift", "held"), [(0.01, 1), (-0.01, 0)])
def test_cash_and_holding_are_candidates(drift, held):
    prices = random_prices(assets=1)
    prices *= np.exp(drift * np.arange(len(prices)))[:, None]
    agent = mofin.rl.train(prices, "log_return", method="dqn", steps=1, **FREE)
    seen = np.log(prices.iloc[:, 0]).diff().loc[slice(*agent.periods["validation"])]
    assert agent.history.loc[0, "validation log_return"] == pytest.approx(held * seen.mean(), 1e-4)


@pytest.mark.slow
def test_it_finds_the_deep_sea_treasures():
    assert best_utility(0.99) == pytest.approx(5.563, abs=5e-4)
    assert np.median([mean_utility(diver(seed), 0.99) for seed in range(3)]) >= 0.98 * 5.563


@pytest.mark.slow
def test_the_default_training_gets_most_of_a_known_signal():
    check_it_trades_the_signal_and_follows_the_preference(trader(), 0.85)


@pytest.mark.slow
def test_it_follows_a_slow_signal_despite_costs_and_delay():
    agent = mofin.rl.train(trending(assets=1), method="dqn", short=True)
    assert agent.test(trending(10_000, assets=1, seed=99), in_sample=True).summary()["sharpe"] > 0.6
