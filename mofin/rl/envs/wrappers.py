"""One number as the reward, for any environment with a vector of them."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mofin.core import Floats
from mofin.pareto import Preference, preference_weights
from mofin.rl.envs.rewards import reward_names
from mofin.rl.envs.trading import TradingVectorEnv
from mofin.rl.outside.env_policy import EnvPolicy
from mofin.rl.preferences import checked_ranges


class Scalarised(gym.RewardWrapper[Any, Any], gym.utils.RecordConstructorArgs):
    """One number as the reward, for algorithms that take no vector: Σ preference·reward/range.

    `info["vector_reward"]` keeps the parts. Stable-Baselines3 takes no Gymnasium vector
    environment, so for a `TradingVectorEnv` the result is one of its own `VecEnv`s.

    Args:
        env: An environment with a vector of rewards, or a `TradingVectorEnv`.
        preference: Weights by name or in order. Equal unless given.
        ranges: What to divide each reward by. Returns and variances differ a hundredfold.
    """

    is_scalarised = True  # which `has_wrapper_attr` finds under any other wrappers

    def __new__(
        cls, env: Any = None, preference: Preference = None, ranges: Sequence[float] | None = None
    ) -> Any:
        if isinstance(env, TradingVectorEnv):
            from mofin.rl.algorithms.vec_envs import ScalarisedVecEnv  # it loads torch

            return ScalarisedVecEnv(env, _reward_weights(env, preference, ranges))
        return super().__new__(cls)

    def __init__(
        self, env: Any, preference: Preference = None, ranges: Sequence[float] | None = None
    ) -> None:
        if not isinstance(env, gym.Env):
            raise TypeError(
                "Scalarised takes one environment, or a TradingVectorEnv with no wrappers, not "
                f"{type(env).__name__}. Put Stable-Baselines3's wrappers around the result."
            )
        gym.utils.RecordConstructorArgs.__init__(self, preference=preference, ranges=ranges)
        gym.RewardWrapper.__init__(self, env)
        self.weights = _reward_weights(env, preference, ranges)

    def reward(self, reward: Any) -> float:
        return float(self.weights @ np.asarray(reward))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, rewards, terminated, truncated, info = self.env.step(action)
        info = info | {"vector_reward": rewards}
        return observation, self.reward(rewards), terminated, truncated, info

    def strategy(self, model: Any, **options: Any) -> EnvPolicy:
        """Return a model that learnt here, as a strategy to backtest and to give orders.

        Args:
            model: From Stable-Baselines3 or morl-baselines, or a function of an observation.
            options: Those of `EnvPolicy`.
        """
        return EnvPolicy(model, self, **options)


def _reward_weights(env: Any, preference: Preference, ranges: Sequence[float] | None) -> Floats:
    names = reward_names(env)
    return preference_weights(preference, names) / checked_ranges(ranges, len(names))
