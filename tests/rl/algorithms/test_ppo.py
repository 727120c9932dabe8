import gymnasium as gym
import mo_gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.logger import configure
from torchjd.aggregation import UPGrad

from mofin import balancing
from mofin.rl import BalancedPPO, Scalarised, TradingEnv, TradingVectorEnv, balanced_backward
from mofin.rl.algorithms.ppo.buffer import VectorRolloutBuffer
from tests.helpers import random_prices

JACOBIAN = torch.tensor([[-4.0, 1, 1], [6, 1, 1]])


def backward(name, **options):
    first, second = torch.ones(1, requires_grad=True), torch.ones(2, requires_grad=True)
    losses = list(JACOBIAN @ torch.cat([first, second]))
    balanced = balanced_backward(losses, [first, second], balancing.get(name), **options)
    return torch.cat([first.grad, second.grad]), balanced


def test_any_model_gets_the_balancers_gradient():
    gradient, balanced = backward("upgrad")
    torch.testing.assert_close(gradient, UPGrad()(JACOBIAN), atol=2e-3, rtol=2e-3)
    assert balanced.conflict == pytest.approx(-22 / np.sqrt(18 * 38))


def test_the_anchored_gradient_by_hand():
    # The preference's gradient is (1, 1, 1), and the shortest mix is (0, 1, 1).
    pull = 0.5 * 3**0.5 / 2**0.5
    torch.testing.assert_close(
        backward("mgda", anchored=True)[0], torch.tensor([1, 1 + pull, 1 + pull])
    )


def test_each_objectives_advantage_is_stable_baselines_own():
    rng, space = np.random.default_rng(0), gym.spaces.Box(0, 1, (1,))
    options = {"gamma": 0.9, "gae_lambda": 0.7, "n_envs": 3, "device": "cpu"}
    rewards, values = rng.normal(size=(2, 9, 3, 2)).astype(np.float32)
    starts = rng.random((9, 3)) < 0.3

    def advantages(buffer, part):
        for step in range(8):
            nothing, value = np.zeros((3, 1)), torch.tensor(values[step][part])
            buffer.add(nothing, nothing, rewards[step][part], starts[step], value, torch.zeros(3))
        buffer.compute_returns_and_advantage(torch.tensor(values[8][part]), starts[8])
        return buffer.advantages

    ours = advantages(VectorRolloutBuffer(8, space, space, objectives=2, **options), ...)
    for objective in range(2):
        theirs = advantages(RolloutBuffer(8, space, space, **options), (..., objective))
        np.testing.assert_allclose(ours[..., objective], theirs, atol=1e-6)


class Constant(gym.Env):
    """Pays (1, −2) at every step, until a time limit."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)
    reward_space = gym.spaces.Box(-2, 1, (2,))

    def reset(self, *, seed=None, options=None):
        return np.ones(1, np.float32), {}

    def step(self, action):
        return np.ones(1, np.float32), np.array([1, -2], np.float32), False, True, {}


def test_each_critic_looks_past_a_time_limit():
    model = BalancedPPO("MlpPolicy", Constant(), gamma=0.5, n_steps=64, learning_rate=3e-3, seed=0)
    values = model.learn(1500).policy.predict_values(torch.ones(1, 1))
    assert values[0].tolist() == pytest.approx([2, -2], abs=0.1)  # in units of each reward's size


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*precision lowered")
@pytest.mark.parametrize(("preference", "deep"), [([0.02, 0.98], False), ([0.9, 0.1], True)])
def test_it_learns_the_preference_on_deep_sea_treasure(preference, deep):
    envs = [mo_gymnasium.make("deep-sea-treasure-v0", float_state=True) for _ in range(8)]
    options = {
        "n_steps": 64,
        "batch_size": 256,
        "n_epochs": 4,
        "learning_rate": 3e-3,
        "ent_coef": 0.03,
    }
    model = BalancedPPO(
        "MlpPolicy", envs, balance="upgrad", preference=preference, seed=0, **options
    )
    model.learn(15_000)
    observation, total, over = envs[0].reset()[0], 0, False
    while not over:
        action = model.predict(observation, deterministic=True)[0]
        observation, reward, terminated, truncated, _ = envs[0].step(int(action))
        total, over = total + reward, terminated or truncated
    assert total[0] > 8 if deep else total.tolist() == pytest.approx([0.7, -1])


@pytest.mark.filterwarnings("ignore:.*(Monitor|same type)")
def test_callbacks_logging_and_saving_work_as_usual(tmp_path):
    prices = random_prices(bars=40)
    model = BalancedPPO("MlpPolicy", TradingVectorEnv(prices, 4), n_steps=32, n_epochs=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    judged = EvalCallback(
        Scalarised(TradingEnv(prices)), n_eval_episodes=1, eval_freq=32, verbose=0
    )
    model.learn(400, judged)
    logged = (tmp_path / "progress.csv").read_text()
    for name in (
        "rollout/ep_rew_mean",
        "rollout/reward_variance",
        "train/weight_variance",
        "eval/mean_reward",
    ):
        assert name in logged
    model.save(tmp_path / "model")
    loaded = BalancedPPO.load(tmp_path / "model", env=TradingVectorEnv(prices, 4)).learn(128)
    assert loaded.preference.tolist() == [0.5, 0.5]


def test_an_environment_with_one_reward_is_refused():
    with pytest.raises(TypeError, match="vector of rewards"):
        BalancedPPO("MlpPolicy", gym.make("CartPole-v1"))
