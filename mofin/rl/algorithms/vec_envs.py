"""Stable-Baselines3's vectorised environments, made to carry a vector of rewards."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from mofin.rl.envs.trading import TradingVectorEnv
from mofin.rl.envs.wrappers import Scalarised, reward_names


class SequentialVecEnv(DummyVecEnv):
    """Any environments with vector rewards, stepped one by one.

    Args:
        envs: They share their spaces and their rewards.
    """

    def __init__(self, envs: list[gym.Env[Any, Any]]) -> None:
        super().__init__([lambda env=env: env for env in envs])  # type: ignore[misc]
        self.reward_names = reward_names(envs[0])
        if any(is_wrapped(env, Scalarised) for env in envs):
            raise TypeError("This needs the vector of rewards: leave out Scalarised.")
        self.buf_rews = np.zeros((len(envs), len(self.reward_names)), np.float32)


class BatchedVecEnv(VecEnv):
    """A `TradingVectorEnv`, which stays one batch.

    Args:
        batch: From now on, its accounts start again on the step that ends them.
    """

    def __init__(self, batch: TradingVectorEnv) -> None:
        self._batch = batch
        self.reward_names = batch.reward_names
        batch.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> np.ndarray:
        seed = self._seeds[0]
        self._reset_seeds()
        observations, _ = self._batch.reset(seed=seed)
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self._batch.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(dones):
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": truncated[row],
            }
        return observations, rewards, dones, infos

    def close(self) -> None:
        self._batch.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._batch, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **options: Any
    ) -> list[Any]:
        result = getattr(self._batch, method_name)(*arguments, **options)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def as_vec_env(env: Any) -> SequentialVecEnv | BatchedVecEnv:
    """Return an environment as Stable-Baselines3 steps it.

    Args:
        env: One with vector rewards or its id, a list or a synchronous vector of them, or a
            `TradingVectorEnv`.
    """
    if isinstance(env, SequentialVecEnv | BatchedVecEnv):
        return env
    if isinstance(env, TradingVectorEnv):
        return BatchedVecEnv(env)
    if isinstance(env, str):
        env = gym.make(env, disable_env_checker=True)
    envs = [env] if isinstance(env, gym.Env) else getattr(env, "envs", env)
    if not isinstance(envs, list | tuple):
        raise TypeError(
            "Give an environment with vector rewards, a list of them, or a TradingVectorEnv."
        )
    if isinstance(envs[0].observation_space, gym.spaces.Dict):
        raise TypeError(
            "Flatten Dict observations first, with gymnasium.wrappers.FlattenObservation."
        )
    return SequentialVecEnv(list(envs))
