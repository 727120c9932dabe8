"""What every bandit shares: mean costs by arm, and draws from a mixture."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.inputs import check_costs, gini_weights, numbers
from mofin.core import Floats, Indices, checks

MIDDLE = 0.5


class Bandit(ABC):
    """Learns a mixture of arms from vectors of costs in [0, 1]. Smaller is better.

    Attributes:
        counts: How often each arm's costs have been seen.
        rounds: How many updates there have been.
    """

    def __init__(self, arms: int, objectives: int, *, explore: bool = True, seed: int = 0) -> None:
        self.arms = checks.whole_number("arms", arms, 1)
        self.objectives = checks.whole_number("objectives", objectives, 1)
        self.explore = explore
        self.counts = np.zeros(self.arms, int)
        self.rounds = 0
        self._available = np.ones(self.arms, bool)
        self._totals = np.zeros((self.arms, self.objectives))  # of the costs less MIDDLE
        self._rng = np.random.default_rng(checks.whole_number("seed", seed, 0))

    @property
    @abstractmethod
    def mixture(self) -> Floats:
        """Each arm's share, which sum to 1."""

    @property
    def means(self) -> Floats:
        """Mean costs, arms by objectives. An arm that has not been seen has ½."""
        return MIDDLE + self._totals / np.maximum(self.counts, 1)[:, None]

    def choose(self) -> int:
        """The arm to pull: each of them once, and then a draw from the mixture."""
        untried = self._untried()
        return int(untried[0]) if self.explore and len(untried) else self._draw()

    def update(self, arm: int, costs: ArrayLike) -> None:
        """Learn from the costs of one arm."""
        arm = checks.whole_number("arm", arm, 0, self.arms - 1)
        self._record(np.array([arm]), numbers("costs", costs, (self.objectives,))[None])

    def update_all(self, costs: ArrayLike) -> None:
        """Learn from a row of costs for each arm. A row of NaN is an arm that was not seen."""
        table = numbers("costs", costs, self._totals.shape)
        seen = np.flatnonzero(~np.isnan(table).all(axis=1))
        if len(seen):
            self._record(seen, table[seen])

    def restrict(self, available: ArrayLike) -> None:
        """From now on, give shares only to the arms that are marked True."""
        marks = numbers("available", available, (self.arms,)) != 0
        if not marks.any():
            raise ValueError("At least one arm must be available.")
        self._available = marks

    def rescale(self, factor: float) -> None:
        """Draw all earlier costs towards ½ by this factor, to match a range that has widened."""
        self._totals *= checks.number("factor", factor, 0, 1)

    def _record(self, arms: Indices, costs: Floats) -> None:
        check_costs(costs)
        self._totals[arms] += costs - MIDDLE
        self.counts[arms] += 1
        self.rounds += 1

    def _untried(self) -> Indices:
        return np.flatnonzero(self._available & (self.counts == 0))

    def _draw(self) -> int:
        reached = np.cumsum(self.mixture)
        return int(np.searchsorted(reached, self._rng.random() * reached[-1], side="right"))


class GiniBandit(Bandit):
    """Seeks the mixture whose mean costs have the least Generalized Gini index.

    Args:
        arms: How many there are.
        weights: Of the costs, from the worst to the best.
        delta: The chance that the bound on regret fails. Smaller explores for longer.
        explore: Keep a floor under each share. With `update_all` none is needed.
        seed: Of the draws.
    """

    def __init__(
        self,
        arms: int,
        weights: ArrayLike,
        *,
        delta: float = 0.1,
        explore: bool = True,
        seed: int = 0,
    ) -> None:
        self.weights = gini_weights(weights)
        self.delta = checks.positive("delta", delta, 1)
        super().__init__(arms, len(self.weights), explore=explore, seed=seed)

    def _rate_and_floor(self) -> tuple[float, float]:
        """η = √2/(1 − 1/√K)·√(ln(2/δ)/t), and the least share, min(η, 1)/K."""
        count = int(np.count_nonzero(self._available))
        rate = math.sqrt(2 * math.log(2 / self.delta) / max(self.rounds, 1))
        rate /= 1 - max(count, 2) ** -0.5
        return rate, min(rate, 1) / count if self.explore else 0.0
