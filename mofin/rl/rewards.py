"""Rewards per bar, all to be maximised."""

from collections.abc import Callable, Iterable

import numpy as np

from mofin.core import Floats, checks, limits, names_in, suggestion
from mofin.objectives import VOCABULARY
from mofin.objectives import get_objective as get_objective
from mofin.rl.step import Step

__all__ = ["REWARDS", "Reward", "RewardLike", "Step", "resolve"]

_FORGETTING = 0.01  # running moments span about 100 bars


class Reward:
    """A reward of your own, from a function of a `Step` that gives one number per account.

    For one with a memory, subclass this: `start` gives its state, `step` updates that in place,
    and the state joins the observation.

    Attributes:
        scored_by: The objective that judges a backtest on what this rewards.
    """

    name: str
    scored_by: str

    def __init__(self, name: str, function: Callable[[Step], Floats], scored_by: str = "") -> None:
        if not isinstance(name, str) or not callable(function):
            raise TypeError("A reward is a name and a function of a Step.")
        self.name, self.scored_by, self._function = name, scored_by, function

    def start(self, scale: float) -> list[float]:
        """The state at the start of an episode. `scale` is the size of a typical bar's return."""
        return []

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        """One reward per account. `state` is values by accounts, and should stay near 1 in size."""
        rewards = np.asarray(self._function(step), dtype=float)
        if rewards.shape != step.returns.shape or not np.isfinite(rewards).all():
            raise ValueError(f"The reward {self.name} must give one finite number per account.")
        return rewards


class _BuiltIn(Reward):
    def __init__(self) -> None:
        self.scored_by = getattr(self, "scored_by", self.name)


class LogReturn(_BuiltIn):
    """ln(1 + x)."""

    name = "log_return"

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return step.log_returns


class Profit(_BuiltIn):
    """The change in equity, over starting capital."""

    name = "profit"

    def start(self, scale: float) -> list[float]:
        return [1.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        gain: Floats = step.equity - state[0]
        state[0] = step.equity
        return gain


class AverageLogReturn(_BuiltIn):
    """The running mean of ln(1 + x)."""

    name, scored_by = "average_log_return", "log_return"

    def start(self, scale: float) -> list[float]:
        return [0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        state[0] += _FORGETTING * (step.log_returns / scale - state[0])
        return np.asarray(state[0] * scale)


class RealisedProfit(_BuiltIn):
    """The net log profit so far, paid whenever a position closes or changes side."""

    name, scored_by = "realised_profit", "log_return"

    def start(self, scale: float) -> list[float]:
        return [0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        state[0] += step.log_returns
        closed = ((step.weights_before != 0) & (step.weights * step.weights_before <= 0)).any(
            axis=1
        )
        paid: Floats = state[0] * closed
        state[0] -= paid
        return paid


class DifferentialSharpe(_BuiltIn):
    """How far this bar moves a running Sharpe ratio, after Moody and Saffell (2001)."""

    name = "sharpe"

    def start(self, scale: float) -> list[float]:
        return [0.0, 1.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        x, (first, second) = step.returns / scale, state
        # The floor keeps a long spell in cash from making the next bar's reward enormous.
        variance = np.maximum(second - first**2, 1e-2)
        reward: Floats = (second * (x - first) - first * (x * x - second) / 2) / variance**1.5
        state += _FORGETTING * (np.array([x, x * x]) - state)
        return reward


class Variance(_BuiltIn):
    """−(x − running mean)²."""

    name = "variance"

    def start(self, scale: float) -> list[float]:
        return [0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        surprise: Floats = step.returns - scale * state[0]
        state[0] += _FORGETTING / scale * surprise
        return -surprise * surprise


class DownsideRisk(_BuiltIn):
    """−min(x, 0)²."""

    name = "downside_risk"

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        return -np.square(np.minimum(step.returns, 0))


class MaxDrawdown(_BuiltIn):
    """Minus the rise in the episode's largest drawdown."""

    name = "max_drawdown"

    def start(self, scale: float) -> list[float]:
        return [0.0, 0.0]

    def step(self, step: Step, state: Floats, scale: float) -> Floats:
        state[0] = np.clip(1 - (1 - state[0]) * (1 + step.returns), 0, 1)
        rise: Floats = np.maximum(state[0] - state[1], 0)
        state[1] += rise
        return -rise


class BetaGap(_BuiltIn):
    """−|w·β − target|."""

    name, target = "beta_gap", 1.0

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


def resolve(objectives: RewardLike | Iterable[RewardLike]) -> list[Reward]:
    """Distinct rewards from a list, or from names joined by commas."""
    if isinstance(objectives, str | Reward):
        objectives = names_in(objectives) if isinstance(objectives, str) else [objectives]
    rewards = [_get(objective) for objective in objectives]
    checks.whole_number("The number of objectives", len(rewards), 1, limits.MAX_OBJECTIVES)
    if len({"utility", *(reward.name for reward in rewards)}) <= len(rewards):
        raise ValueError('Rewards need different names, and none may be called "utility".')
    return rewards


def _get(objective: RewardLike) -> Reward:
    if isinstance(objective, Reward):
        return objective
    if not isinstance(objective, str):
        raise TypeError("An agent's objective is a name or a mofin.rl.Reward(name, function).")
    name, colon, setting = objective.strip().lower().partition(":")
    if name not in REWARDS or (colon and name != BetaGap.name):
        direct = ' It is an objective of method="direct".' * (
            name in VOCABULARY and name not in REWARDS
        )
        raise ValueError(f"Unknown reward {objective!r}. {suggestion(name, REWARDS)}{direct}")
    reward = REWARDS[name]()
    if isinstance(reward, BetaGap) and colon:
        reward.target = get_objective(objective).setting
        reward.name = reward.scored_by = f"{name}:{setting}"
    return reward
