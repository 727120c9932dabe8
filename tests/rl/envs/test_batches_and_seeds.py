"""A scalarised batch, and where episodes start."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from mofin.rl import BalancedPPO, Scalarised, TradingEnv, TradingVectorEnv
from tests.helpers import random_prices

PRICES = random_prices(assets=2)


def test_a_scalarised_batch_rewards_each_account_as_one_environment_does():
    mix = {"preference": {"variance": 0.25}, "ranges": [1e-2, 1e-4]}
    batch = Scalarised(TradingVectorEnv(PRICES.iloc[:16], 2), **mix)
    single = Scalarised(TradingEnv(PRICES.iloc[:16]), **mix)
    batch.reset()
    single.reset()
    total = 0
    for _ in range(5):
        _, rewards, dones, infos = batch.step(np.array([[0, 0], [0.5, 0.3]]))
        observation, reward, _, truncated, info = single.step([0.5, 0.3])
        total += reward
        assert rewards == pytest.approx([0, info["vector_reward"] @ [75, 2500]], rel=1e-6)
        np.testing.assert_array_equal(infos[1]["vector_reward"], info["vector_reward"])
    assert truncated
    assert dones.all()
    np.testing.assert_array_equal(infos[1]["terminal_observation"], observation)
    assert infos[1]["episode"]["r"] == pytest.approx(total, rel=1e-5)


def test_stable_baselines_learns_on_a_batch_and_its_seed_fixes_the_episodes():
    def trained():
        batch = Scalarised(TradingVectorEnv(PRICES, 8, episode_bars=10))
        return PPO("MlpPolicy", batch, n_steps=16, n_epochs=1, seed=3).learn(128)

    model = trained()
    assert model.ep_info_buffer[0]["l"] == 10
    assert (model.policy.parameters_to_vector() == trained().policy.parameters_to_vector()).all()
    _, lengths = evaluate_policy(model, model.get_env(), 8, return_episode_rewards=True)
    assert lengths == [10] * 8


def test_what_cannot_be_scalarised_or_must_not_be_is_refused():
    batch = TradingVectorEnv(PRICES, 2)
    with pytest.raises(TypeError, match="with no wrappers"):
        Scalarised(gym.wrappers.vector.ClipAction(batch))
    with pytest.raises(TypeError, match="leave out Scalarised"):
        BalancedPPO("MlpPolicy", Scalarised(batch))


def test_a_scalarised_environment_can_be_pickled():
    env = Scalarised(TradingEnv(PRICES), [3, 1])
    assert pickle.loads(pickle.dumps(env)).weights == pytest.approx([0.75, 0.25])


def starts(env):
    infos = [env.reset()[1] for _ in range(8)]
    return tuple(info["date"] if "date" in info else tuple(info["bars"]) for info in infos)


@pytest.mark.parametrize("kind", [TradingEnv, TradingVectorEnv])
def test_only_seeded_environments_play_the_same_episodes(kind):
    unseeded = [kind(PRICES, episode_bars=10) for _ in range(3)]
    unseeded.append(copy.deepcopy(unseeded[0]))
    assert len(set(map(starts, unseeded))) == 4
    assert len({starts(kind(PRICES, episode_bars=10, seed=0)) for _ in range(2)}) == 1
    for env in unseeded:
        env.reset(seed=5)
    assert len(set(map(starts, unseeded))) == 1


def test_a_seed_gives_numpys_draws():
    batch = TradingVectorEnv(PRICES, 4, episode_bars=10, seed=7)
    draws = np.random.default_rng(7).integers(10, len(PRICES) - 10, 8)
    np.testing.assert_array_equal(batch.reset()[1]["bars"], draws[4:])
