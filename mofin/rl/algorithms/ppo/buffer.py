"""Stable-Baselines3's rollout buffer, with an advantage for each objective."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import RolloutBufferSamples


class VectorRolloutBuffer(RolloutBuffer):
    """Rewards, values, returns and advantages are (steps, environments, objectives).

    Args:
        arguments: Those of `RolloutBuffer`.
        objectives: How many there are.
        options: The keywords of `RolloutBuffer`.
    """

    def __init__(self, *arguments: Any, objectives: int, **options: Any) -> None:
        self._objectives = objectives
        super().__init__(*arguments, **options)

    def reset(self) -> None:
        super().reset()
        shape = (self.buffer_size, self.n_envs, self._objectives)
        self.rewards = np.zeros(shape, np.float32)
        self.returns = np.zeros(shape, np.float32)
        self.values = np.zeros(shape, np.float32)
        self.advantages = np.zeros(shape, np.float32)

    def add(
        self, obs: Any, action: Any, reward: Any, episode_start: Any, value: Any, log_prob: Any
    ) -> None:
        self.observations[self.pos] = obs.reshape(self.observations.shape[1:])
        self.actions[self.pos] = action.reshape(self.actions.shape[1:])
        self.rewards[self.pos] = reward
        self.episode_starts[self.pos] = episode_start
        self.values[self.pos] = value.cpu().numpy()
        self.log_probs[self.pos] = log_prob.cpu().numpy()
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        # Generalised advantage estimation, for all of the objectives at once.
        discounts = self.gamma * (1 - np.vstack([self.episode_starts[1:], dones]))[..., None]
        next_values = np.concatenate([self.values[1:], last_values.cpu().numpy()[None]])
        self.advantages[:] = self.rewards + discounts * next_values - self.values
        for step in reversed(range(self.buffer_size - 1)):
            self.advantages[step] += self.gae_lambda * discounts[step] * self.advantages[step + 1]
        self.returns = self.advantages + self.values

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> RolloutBufferSamples:
        flat = super()._get_samples(batch_inds)
        shape = (len(batch_inds), self._objectives)
        return flat._replace(
            old_values=flat.old_values.view(shape),
            advantages=flat.advantages.view(shape),
            returns=flat.returns.view(shape),
        )
