"""What the wrappers between a model and its environment do to observations and actions."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from mofin.core import Floats
from mofin.rl.envs.setup import EnvSetup
from mofin.rl.outside.libraries import is_instance

_VEC_ENV = "stable_baselines3.common.vec_env"
# These change only rewards, the ends of episodes or records.
_HARMLESS = {
    "gymnasium": ["RewardWrapper"],
    "gymnasium.vector": ["VectorRewardWrapper", "SyncVectorEnv"],
    "gymnasium.wrappers": [
        "Autoreset",
        "NormalizeReward",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "TimeLimit",
    ],
    "gymnasium.wrappers.vector": ["DictInfoToList", "NormalizeReward", "RecordEpisodeStatistics"],
    "mo_gymnasium.wrappers": ["LinearReward", "MONormalizeReward"],
    "mofin.rl.algorithms.vec_envs": ["BatchedVecEnv"],
    "stable_baselines3.common.monitor": ["Monitor"],
    _VEC_ENV: ["DummyVecEnv", "VecCheckNan", "VecMonitor"],
}

_Layers = list[Any]  # an environment, and then its wrappers from the inside out


@dataclass(eq=False)
class Wrapping:
    """A trading environment, as a model met it.

    Attributes:
        setup: The environment's. Of several, it is that of the one whose bars end last.
        observation_steps: What was done to an observation on its way to the model, in order.
        action_steps: What was done to an action on its way back, in order.
    """

    setup: EnvSetup
    observation_steps: list[Callable[[Any], Any]] = field(default_factory=list)
    action_steps: list[Callable[[Any], Any]] = field(default_factory=list)

    def action(self, act: Callable[[Any], Any], observation: Floats) -> Any:
        """Return the action that reaches the environment.

        Args:
            act: The model.
            observation: The environment's own, (values,).
        """
        for step in self.observation_steps:
            observation = step(observation)
        action = act(observation)
        for step in self.action_steps:
            action = step(action)
        return action


def wrapping_of(env: Any, model: Any, ignore: tuple[type, ...]) -> Wrapping:
    """Return what stands between a model and its environment, or refuse what cannot be repeated.

    Args:
        env: A trading environment, perhaps batched, wrapped or one of several in a vector.
        model: If it is Stable-Baselines3's, the wrappers that it holds around `env` count too.
        ignore: Classes that are known to leave observations and actions as they are.
    """
    layers = _layers_met(env, model)
    core, *wrappers = layers
    _check_steps_as_ours(core, ignore)
    wrapping = Wrapping(core.setup)
    for wrapper in wrappers:
        if not isinstance(wrapper, ignore):
            _follow(wrapper, wrapping)
    if is_instance(model, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        _check_spaces(model, layers[-1])
        _check_has_normaliser(model, layers, ignore)
    return wrapping


def _layers_met(env: Any, model: Any) -> _Layers:
    branches = list(_branches(env))
    for core, *_ in branches:
        if is_instance(core, _VEC_ENV, "SubprocVecEnv") or isinstance(
            core, gym.vector.AsyncVectorEnv
        ):
            raise TypeError(
                f"A {type(core).__name__} keeps its environments in other processes. Give one "
                "that is made in the same way."
            )
        if not isinstance(getattr(core, "setup", None), EnvSetup):
            raise TypeError(
                "env is the TradingEnv or TradingVectorEnv that the model learnt on, perhaps "
                f"wrapped, and not {type(core).__name__}."
            )
    models_env = model.get_env() if hasattr(model, "get_env") else None
    models_branches = list(_branches(models_env))
    if any(layer is env for layers in models_branches for layer in layers):
        branches = models_branches
    if len({tuple(core.setup.market.tickers) for core, *_ in branches}) > 1:
        raise ValueError(
            "The environments have different tickers. Give a new one, on the tickers to trade and "
            "up to the last bar that the model learnt from."
        )
    layers = max(branches, key=lambda layers: layers[0].setup.market.dates[-1].value)
    if not any(map(_is_normaliser, layers)):
        return [*layers, *filter(_is_normaliser, models_branches[0])]
    return layers


def _branches(env: Any) -> Iterator[_Layers]:
    """Each innermost environment, with all that is around it."""
    if isinstance(env, gym.Wrapper | gym.vector.VectorWrapper):
        inside = [env.env]
    elif is_instance(env, _VEC_ENV, "VecEnvWrapper"):
        inside = [env.venv]
    else:
        inside = getattr(env, "envs", [])
    if not inside:
        yield [env]
    for inner in inside:
        for layers in _branches(inner):
            yield [*layers, env]


def _follow(wrapper: Any, wrapping: Wrapping) -> None:
    """Add a wrapper's steps. Running statistics are read, and never updated."""
    if _is_normaliser(wrapper):
        wrapping.observation_steps.append(wrapper.normalize_obs)
    elif isinstance(wrapper, gym.wrappers.NormalizeObservation):
        wrapping.observation_steps.append(_frozen(wrapper).observation)
    elif isinstance(wrapper, gym.wrappers.vector.NormalizeObservation):
        wrapping.observation_steps.append(_frozen(wrapper).observations)
    elif _only_transforms(wrapper, gym.ObservationWrapper):
        wrapping.observation_steps.append(wrapper.observation)
    elif _only_transforms(wrapper, gym.ActionWrapper):
        wrapping.action_steps.insert(0, wrapper.action)
    elif not any(is_instance(wrapper, module, *names) for module, names in _HARMLESS.items()):
        raise _not_repeatable(wrapper)


def _is_normaliser(layer: Any) -> bool:
    return is_instance(layer, _VEC_ENV, "VecNormalize")


def _frozen(normaliser: Any) -> Any:
    frozen = copy.copy(normaliser)
    frozen.update_running_mean = False
    return frozen


def _only_transforms(wrapper: Any, kind: Any) -> bool:
    """A wrapper of this kind that has a memory needs a `step` or a `reset` of its own."""
    own = type(wrapper)
    return isinstance(wrapper, kind) and own.step is kind.step and own.reset is kind.reset


def _check_steps_as_ours(core: Any, ignore: tuple[type, ...]) -> None:
    """A subclass with a `step` or a `reset` of its own is as unknown as a wrapper."""
    is_ours = core.step.__module__ == core.reset.__module__ == "mofin.rl.envs.trading"
    if not is_ours and not isinstance(core, ignore):
        raise _not_repeatable(core)


def _not_repeatable(layer: Any) -> TypeError:
    name = type(layer).__name__
    return TypeError(
        f"A backtest cannot repeat what {name} does to observations or actions. If it changes "
        f"neither, pass ignore=[{name}]. To see more bars, train with a longer window."
    )


def _check_spaces(model: Any, env: Any) -> None:
    observations = getattr(env, "single_observation_space", env.observation_space)
    actions = getattr(env, "single_action_space", env.action_space)
    if model.observation_space.shape != observations.shape or model.action_space != actions:
        raise ValueError(
            f"The model did not learn on this environment. It takes {model.observation_space} and "
            f"gives {model.action_space}; the environment has {observations} and {actions}."
        )


def _check_has_normaliser(model: Any, layers: _Layers, ignore: tuple[type, ...]) -> None:
    """A saved model lacks its VecNormalize, but an on-policy one shows that it had one."""
    on_policy = "stable_baselines3.common.on_policy_algorithm"
    if not is_instance(model, on_policy, "OnPolicyAlgorithm") or any(map(_is_normaliser, layers)):
        return
    from stable_baselines3.common.vec_env import VecNormalize

    had_one = isinstance(getattr(model, "_last_original_obs", None), np.ndarray)
    if had_one and VecNormalize not in ignore:
        raise ValueError(
            "The model learnt under a VecNormalize. Give the environment in it, as from "
            "VecNormalize.load, or pass ignore=[VecNormalize] if it had norm_obs=False."
        )
