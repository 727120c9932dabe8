"""Stable-Baselines3's vectorised environments, made to carry a vector of rewards."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecMonitor

from mofin.core import Floats
from mofin.rl.envs.rewards import reward_names
from mofin.rl.envs.trading import TradingVectorEnv
from mofin.rl.outside.env_policy import EnvPolicy

_NEEDS_VECTOR = "This needs the vector of rewards: leave out Scalarised."


class SequentialVecEnv(DummyVecEnv):
    """Any environments with vector rewards, stepped one by one.

    Args:
        envs: They share their spaces and their rewards.
    """

    def __init__(self, envs: list[gym.Env[Any, Any]]) -> None:
        super().__init__([lambda env=env: env for env in envs])  # type: ignore[misc]
        self.reward_names = reward_names(envs[0])
        if any(env.has_wrapper_attr("is_scalarised") for env in envs):
            raise TypeError(_NEEDS_VECTOR)
        self.buf_rews = np.zeros((len(envs), len(self.reward_names)), np.float32)


class BatchedVecEnv(VecEnv):
    """A `TradingVectorEnv`, which stays one batch.

    Args:
        batch: From now on, its accounts start again on the step that ends them.

    Attributes:
        envs: The batch alone, where a `DummyVecEnv` lists what it steps.
    """

    def __init__(self, batch: TradingVectorEnv) -> None:
        self._batch = batch
        self.envs = [batch]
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


class _WeightedVecEnv(BatchedVecEnv):
    def __init__(self, batch: TradingVectorEnv, weights: Floats) -> None:
        super().__init__(batch)
        self.weights = weights

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = super().step_wait()
        for info, parts in zip(infos, rewards, strict=True):
            info["vector_reward"] = parts
        return observations, (rewards @ self.weights).astype(np.float32), dones, infos


class ScalarisedVecEnv(VecMonitor):
    """What `Scalarised` makes of a `TradingVectorEnv`. It logs the reward of each episode.

    Args:
        batch: From now on, its accounts start again on the step that ends them.
        weights: What each reward is multiplied by, (objectives,).
    """

    def __init__(self, batch: TradingVectorEnv, weights: Floats) -> None:
        super().__init__(_WeightedVecEnv(batch, weights))

    def strategy(self, model: Any, **options: Any) -> EnvPolicy:
        """Return a model that learnt here, as a strategy to backtest and to give orders.

        Args:
            model: From Stable-Baselines3 or morl-baselines, or a function of an observation.
            options: Those of `EnvPolicy`.
        """
        return EnvPolicy(model, self, **options)

    def getattr_recursive(self, name: str) -> Any:
        # An outer wrapper gets its missing attributes here, and `strategy` would leave it out.
        if name == "strategy":
            raise AttributeError("For a wrapped environment, use mofin.rl.EnvPolicy(model, env).")
        return super().getattr_recursive(name)


def as_vec_env(env: Any) -> SequentialVecEnv | BatchedVecEnv:
    """Return an environment as Stable-Baselines3 steps it.

    Args:
        env: One with vector rewards or its id, a list or a synchronous vector of them, or a
            `TradingVectorEnv`.
    """
    if isinstance(env, ScalarisedVecEnv):
        raise TypeError(_NEEDS_VECTOR)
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
