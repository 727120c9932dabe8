"""The parts of Stable-Baselines3 that assume one reward, made to carry a vector."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import RolloutBufferSamples, Schedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from mofin.rl.environments import Scalarised, TradingVectorEnv, reward_names


class VectorCriticPolicy(ActorCriticPolicy):
    """An actor, and a critic with an output for each objective."""

    def __init__(self, *arguments: Any, objectives: int, **options: Any) -> None:
        self.objectives = objectives
        super().__init__(*arguments, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.value_net = torch.nn.Linear(self.mlp_extractor.latent_dim_vf, self.objectives)
        self.init_weights(self.value_net, gain=0.1)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"objectives": self.objectives}

    def actor_parameters(self) -> list[torch.nn.Parameter]:
        """All but the critic's own."""
        critic = {*self.value_net.parameters(), *self.mlp_extractor.value_net.parameters()}
        return [parameter for parameter in self.parameters() if parameter not in critic]


class VectorRolloutBuffer(RolloutBuffer):
    """Rewards, values and advantages have a last axis of objectives."""

    def __init__(self, *arguments: Any, objectives: int, **options: Any) -> None:
        self._objectives = objectives
        super().__init__(*arguments, **options)

    def reset(self) -> None:
        super().reset()
        shape = (4, self.buffer_size, self.n_envs, self._objectives)
        self.rewards, self.returns, self.values, self.advantages = np.zeros(shape, np.float32)

    def add(
        self, obs: Any, action: Any, reward: Any, episode_start: Any, value: Any, log_prob: Any
    ) -> None:
        self.observations[self.pos] = obs.reshape(self.observations.shape[1:])
        self.actions[self.pos] = action.reshape(self.actions.shape[1:])
        self.rewards[self.pos], self.episode_starts[self.pos] = reward, episode_start
        self.values[self.pos], self.log_probs[self.pos] = (
            value.cpu().numpy(),
            log_prob.cpu().numpy(),
        )
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        goes_on = self.gamma * (1 - np.vstack([self.episode_starts[1:], dones]))[..., None]
        following = np.concatenate([self.values[1:], last_values.cpu().numpy()[None]])
        self.advantages[:] = self.rewards + goes_on * following - self.values
        for step in reversed(range(self.buffer_size - 1)):
            self.advantages[step] += self.gae_lambda * goes_on[step] * self.advantages[step + 1]
        self.returns = self.advantages + self.values

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> RolloutBufferSamples:
        flat = super()._get_samples(batch_inds)
        vectors = ("old_values", "advantages", "returns")
        return flat._replace(**{x: getattr(flat, x).view(len(batch_inds), -1) for x in vectors})


class ListedEnvs(DummyVecEnv):
    """Any environments with vector rewards, stepped one by one."""

    def __init__(self, envs: list[gym.Env[Any, Any]]) -> None:
        super().__init__([lambda env=env: env for env in envs])  # type: ignore[misc]
        self.reward_names = reward_names(envs[0])
        if any(is_wrapped(env, Scalarised) for env in envs):
            raise TypeError("This needs the vector of rewards: leave out Scalarised.")
        self.buf_rews = np.zeros((len(envs), len(self.reward_names)), np.float32)


class BatchedEnvs(VecEnv):
    """A `TradingVectorEnv`, which stays one batch."""

    def __init__(self, batch: TradingVectorEnv) -> None:
        self._batch, self.reward_names = batch, batch.reward_names
        batch.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> np.ndarray:
        seed = self._seeds[0]
        self._reset_seeds()
        return self._batch.reset(seed=seed)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, ruined, ended, info = self._batch.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(ruined | ended):
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": ended[row],
            }
        return observations, rewards, ruined | ended, infos

    def close(self) -> None:
        self._batch.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._batch, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **options: Any
    ) -> list[Any]:
        return [getattr(self._batch, method_name)(*arguments, **options)] * len(
            [*self._get_indices(indices)]
        )

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def as_vec_env(env: Any) -> ListedEnvs | BatchedEnvs:
    """From one environment, a list or a synchronous vector of them, or a `TradingVectorEnv`."""
    if isinstance(env, ListedEnvs | BatchedEnvs):
        return env
    if isinstance(env, TradingVectorEnv):
        return BatchedEnvs(env)
    env = gym.make(env, disable_env_checker=True) if isinstance(env, str) else env
    envs = [env] if isinstance(env, gym.Env) else getattr(env, "envs", env)
    if not isinstance(envs, list | tuple):
        raise TypeError(
            "Give an environment with vector rewards, a list of them, or a TradingVectorEnv."
        )
    if isinstance(envs[0].observation_space, gym.spaces.Dict):
        raise TypeError(
            "Flatten Dict observations first, with gymnasium.wrappers.FlattenObservation."
        )
    return ListedEnvs(list(envs))
