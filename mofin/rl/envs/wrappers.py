"""Gymnasium wrappers for any environment with a vector of rewards."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mofin.pareto import Preference, preference_weights
from mofin.rl.preferences import checked_ranges


class Scalarised(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """One number as the reward, for algorithms that take no vector: Σ preference·reward/range.

    `info["vector_reward"]` keeps the parts.

    Args:
        env: An environment with a vector of rewards.
        preference: Weights by name or in order. Equal unless given.
        ranges: What to divide each reward by. Returns and variances differ a hundredfold.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        preference: Preference = None,
        ranges: Sequence[float] | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, preference=preference, ranges=ranges)
        gym.Wrapper.__init__(self, env)
        names = reward_names(env)
        self.weights = preference_weights(preference, names) / checked_ranges(ranges, len(names))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, rewards, terminated, truncated, info = self.env.step(action)
        reward = float(self.weights @ np.asarray(rewards))
        return observation, reward, terminated, truncated, info | {"vector_reward": rewards}


def reward_names(env: Any) -> list[str]:
    """Return the names of an environment's rewards, or else their positions.

    Args:
        env: An environment with a `reward_space`, perhaps wrapped.
    """
    inner = env.unwrapped
    if not hasattr(inner, "reward_space"):
        raise TypeError("The environment must have a vector of rewards, and a reward_space.")
    positions = map(str, range(inner.reward_space.shape[0]))
    return list(getattr(inner, "reward_names", positions))
