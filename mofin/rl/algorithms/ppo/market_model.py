"""The settings under which PPO learns markets. The library's defaults learn next to nothing."""

from collections.abc import Iterable
from typing import Any

import torch
from gymnasium.spaces import Box
from stable_baselines3.common.logger import Logger

from mofin.rl.agent.networks import Network
from mofin.rl.algorithms.layers import linear_layers
from mofin.rl.algorithms.ppo.balanced_ppo import BalancedPPO
from mofin.rl.algorithms.schedules import decayed_rate
from mofin.rl.envs.rewards import RewardLike
from mofin.rl.envs.trading import TradingVectorEnv
from mofin.rl.training.data_split import DataSplit

NUM_ENVS = 256
_ROLLOUT_BARS = 32
ROLLOUT_STEPS = NUM_ENVS * _ROLLOUT_BARS
_LEARNING_RATE = 3e-3

# Prices do not react to the agent, so only costs and delay give it a reason to look ahead.
# Random actions pay trading costs, so with costs it explores less, or it would learn to hold cash.
_FRICTIONLESS = {"gamma": 0.3, "gae_lambda": 0.3, "log_std_init": -1.5}
_WITH_FRICTION = {"gamma": 0.9, "gae_lambda": 0.8, "log_std_init": -2.5}


class ResidualActionEnv(TradingVectorEnv):
    """A continuous action is a departure from a constant mix.

    So an agent starts from the best constant mix, and weight decay pulls it back there. One that
    should hold small positions explores in small steps.

    Args:
        action_scale: The weight that one unit of an action stands for.
        base_weight: What an action of zero holds of each asset.
        options: Those of `TradingVectorEnv`.
    """

    def __init__(self, action_scale: float, base_weight: float, **options: Any) -> None:
        super().__init__(**options)
        self._action_scale = action_scale
        self._base_weight = base_weight
        space = self.single_action_space
        if isinstance(space, Box):
            low = (space.low - base_weight) / action_scale
            high = (space.high - base_weight) / action_scale
            self.single_action_space = Box(low, high)

    def step(self, actions: Any) -> Any:
        if self.env_spec.discrete:
            return super().step(actions)
        return super().step(self._base_weight + actions * self._action_scale)


def learning_rate(progress_remaining: float) -> float:
    """Return the learning rate of PPO and of the DQN on markets.

    Args:
        progress_remaining: The fraction of the training that is left.
    """
    return decayed_rate(_LEARNING_RATE, progress_remaining)


def small_policy_options() -> dict[str, Any]:
    """Return the `policy_kwargs` of a small network that decays, since returns are mostly noise."""
    return {
        "net_arch": [32],
        "activation_fn": torch.nn.Tanh,
        "optimizer_class": torch.optim.AdamW,
        "optimizer_kwargs": {"weight_decay": 1.0},
    }


def make_ppo(
    split: DataSplit,
    rewards: Iterable[RewardLike],
    seed: int,
    *,
    action_scale: float = 1,
    base_weight: float = 0,
    **options: Any,
) -> BalancedPPO:
    """Return a new, quiet BalancedPPO on the training bars, with large batches.

    Args:
        split: The bars, and the settings of the training.
        rewards: What it learns from.
        seed: The seed of its first weights and of its exploration.
        action_scale: The weight that one unit of an action stands for.
        base_weight: What an action of zero holds of each asset.
        options: Those of `BalancedPPO` that concern the objectives.
    """
    env = ResidualActionEnv(
        action_scale, base_weight, num_envs=NUM_ENVS, objectives=rewards, **split.env_options()
    )
    tuned = _FRICTIONLESS if split.config.frictionless else _WITH_FRICTION
    model = BalancedPPO(
        "MlpPolicy",
        env,
        n_steps=_ROLLOUT_BARS,
        batch_size=2048,
        n_epochs=1,
        gamma=tuned["gamma"],
        gae_lambda=tuned["gae_lambda"],
        learning_rate=learning_rate,
        policy_kwargs=small_policy_options() | {"log_std_init": tuned["log_std_init"]},
        seed=seed,
        device="cpu",
        **options,
    )
    model.set_logger(Logger(None, []))
    return model


def actor_of(model: BalancedPPO, discrete: bool) -> Network:
    """Return a copy of a model's actor as it is now.

    Args:
        model: From `make_ppo`.
        discrete: Whether its actions are.
    """
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    return Network(linear_layers(modules), discrete)
