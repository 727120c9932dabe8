"""Stable-Baselines3's replay buffer, which keeps every objective's reward."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples


class VectorReplayBuffer(ReplayBuffer):
    """Rewards are (steps, environments, objectives), so that any preference can weigh them later.

    Args:
        arguments: Those of `ReplayBuffer`.
        objectives: How many there are.
        options: The keywords of `ReplayBuffer`.
    """

    def __init__(self, *arguments: Any, objectives: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.rewards = np.zeros((self.buffer_size, self.n_envs, objectives), np.float32)

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> ReplayBufferSamples:
        flat = super()._get_samples(batch_inds)
        return flat._replace(rewards=flat.rewards.view(len(batch_inds), -1))
