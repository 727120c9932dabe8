"""Rewards per bar, all to be maximised. In the formulas, x is the bar's net return."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np

from mofin.core import Floats, UnknownNameError, checks, limits, names_in, suggestion
from mofin.objectives import VOCABULARY, get_objective
from mofin.rl.envs.step import Step

DEFAULT_REWARDS = ("log_return", "variance")
_DECAY = 0.01  # running moments span about 100 bars
_LEAST_VARIANCE = 1e-2  # or a long spell in cash would make the next bar's reward enormous


class Reward:
    """A reward of your own.

    For one with a memory, subclass this: `start` gives its state, `step` updates that in place,
    and the state joins the observation.

    Args:
        name: The name of its column in results.
        function: From a `Step` to one number per account.
        scored_by: The objective that judges a backtest on what this rewards, if there is one.
    """

    name: str
    scored_by: str = ""

    def __init__(self, name: str, function: Callable[[Step], Floats], scored_by: str = "") -> None:
        if not isinstance(name, str) or not callable(function):
            raise TypeError("A reward is a name and a function of a Step.")
        self.name = name
        self.scored_by = scored_by
        self._function = function

    def start(self, scale: float) -> list[float]:
        """Return the state at the start of an episode, which is empty if it has no memory.

        Args:
            scale: The size of a typical bar's return.
        """
        return []

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        """Return this bar's reward, (accounts,).

        Args:
            step: What the accounts did.
            state: To update in place, (values, accounts). It should stay near 1 in size.
            scale: The size of a typical bar's return.
        """
        rewards = np.asarray(self._function(step), dtype=float)
        if rewards.shape != step.returns.shape or not np.isfinite(rewards).all():
            raise ValueError(f"The reward {self.name} must give one finite number per account.")
        return rewards


class _BuiltIn(Reward):
    """Unless it says otherwise, it is scored by the objective of its own name."""

    takes_setting: ClassVar[bool] = False  # a number after a colon, as in "beta_gap:0.5"

    def __init__(self, setting: str | None = None) -> None:
        if setting is not None:
            self.name = f"{self.name}:{setting}"
        self.scored_by = self.scored_by or self.name


class LogReturn(_BuiltIn):
    """ln(1 + x)."""

    name = "log_return"

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return step.log_returns


class Profit(_BuiltIn):
    """The change in equity, over starting capital. The state is the last equity."""

    name = "profit"

    def start(self, scale: float) -> list[float]:
        return [1.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        gain: Floats = step.equity - state[0]
        state[0] = step.equity
        return gain


class AverageLogReturn(_BuiltIn):
    """The running mean of ln(1 + x), which is also the state."""

    name = "average_log_return"
    scored_by = "log_return"

    def start(self, scale: float) -> list[float]:
        return [0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        state[0] += _DECAY * (step.log_returns / scale - state[0])
        return np.asarray(state[0] * scale)


class RealisedProfit(_BuiltIn):
    """The net log profit, paid when a position closes or changes side. The state is the unpaid."""

    name = "realised_profit"
    scored_by = "log_return"

    def start(self, scale: float) -> list[float]:
        return [0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        state[0] += step.log_returns
        was_open = step.weights_before != 0
        left_its_side = step.weights * step.weights_before <= 0
        realised: Floats = state[0] * (was_open & left_its_side).any(axis=1)
        state[0] -= realised
        return realised


class DifferentialSharpe(_BuiltIn):
    """How far this bar moves a running Sharpe ratio, after Moody and Saffell (2001).

    The state is the running first and second moments of x.
    """

    name = "sharpe"

    def start(self, scale: float) -> list[float]:
        return [0.0, 1.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        returns = step.returns / scale
        squares = returns * returns
        mean, mean_square = state
        variance = np.maximum(mean_square - mean**2, _LEAST_VARIANCE)
        change = mean_square * (returns - mean) - mean * (squares - mean_square) / 2
        reward: Floats = change / variance**1.5
        state += _DECAY * (np.array([returns, squares]) - state)
        return reward


class Variance(_BuiltIn):
    """−(x − running mean)². The state is that mean."""

    name = "variance"

    def start(self, scale: float) -> list[float]:
        return [0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        surprise: Floats = step.returns - scale * state[0]
        state[0] += _DECAY / scale * surprise
        return -surprise * surprise


class DownsideRisk(_BuiltIn):
    """−min(x, 0)²."""

    name = "downside_risk"

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return -np.square(np.minimum(step.returns, 0))


class MaxDrawdown(_BuiltIn):
    """Minus the rise in the episode's largest drawdown. The state is the present and largest."""

    name = "max_drawdown"

    def start(self, scale: float) -> list[float]:
        return [0.0, 0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        state[0] = np.clip(1 - (1 - state[0]) * (1 + step.returns), 0, 1)
        rise: Floats = np.maximum(state[0] - state[1], 0)
        state[1] += rise
        return -rise


class BetaGap(_BuiltIn):
    """−|w·β − target|.

    Args:
        setting: The target beta as it was typed, or None for the objective's default.
    """

    name = "beta_gap"
    takes_setting = True

    def __init__(self, setting: str | None = None) -> None:
        super().__init__(setting)
        self.target = get_objective(self.name).setting

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return np.asarray(-np.abs(np.vecdot(step.weights, step.betas) - self.target))


class Liquidity(_BuiltIn):
    """Σ|w| times traded value."""

    name = "liquidity"

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return np.asarray(np.vecdot(np.abs(step.weights), step.traded_values))


class Turnover(_BuiltIn):
    """Minus the fraction of equity traded."""

    name = "turnover"

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return -step.turnover


REWARDS = {kind.name: kind for kind in _BuiltIn.__subclasses__()}
RewardLike = str | Reward


def resolve_rewards(objectives: RewardLike | Iterable[RewardLike]) -> list[Reward]:
    """Return distinct rewards.

    Args:
        objectives: A reward, a list of rewards and names, or names joined by commas.
    """
    if isinstance(objectives, str):
        objectives = names_in(objectives)
    elif isinstance(objectives, Reward):
        objectives = [objectives]
    rewards = [_get_reward(objective) for objective in objectives]
    checks.whole_number("The number of objectives", len(rewards), 1, limits.MAX_OBJECTIVES)
    if len({reward.name for reward in rewards}) < len(rewards):
        raise ValueError("Rewards need different names.")
    return rewards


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


def is_built_in(reward: Reward) -> bool:
    """Return whether its name alone builds a reward again. Your own may share a built-in's name.

    Args:
        reward: Any reward.
    """
    return type(reward) is REWARDS.get(reward.name.partition(":")[0])


def _get_reward(objective: RewardLike) -> Reward:
    if isinstance(objective, Reward):
        return objective
    if not isinstance(objective, str):
        raise TypeError("An agent's objective is a name or a mofin.rl.Reward(name, function).")
    name, colon, setting = objective.strip().lower().partition(":")
    kind = REWARDS.get(name)
    if kind is None or (colon and not kind.takes_setting):
        message = f"Unknown reward {objective!r}. {suggestion(name, REWARDS)}"
        if kind is None and name in VOCABULARY:
            message += ' It is an objective of method="direct".'
        raise UnknownNameError(message)
    return kind(setting if colon else None)
