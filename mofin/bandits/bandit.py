"""What every bandit shares: mean losses by arm, and draws from a mixture.

Each pull of an arm gives a vector of losses, one for each objective. The papers call them costs.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.inputs import as_floats, check_losses, gini_weights
from mofin.core import Floats, Indices, checks

NEUTRAL_LOSS = 0.5  # the middle of the range, and what is assumed of an arm that was never seen


class Bandit(ABC):
    """Learns a mixture of arms from vectors of losses in [0, 1]. Smaller is better.

    Args:
        arms: How many arms there are.
        objectives: How many losses each pull gives.
        explore: Try arms that look worse, to learn about them. With `update_all` there is no need.
        seed: Seeds the draws of `choose`.

    Attributes:
        counts: How often each arm's losses have been seen: (arms,).
        rounds: How many updates there have been.
    """

    def __init__(self, arms: int, objectives: int, *, explore: bool = True, seed: int = 0) -> None:
        self.arms = checks.whole_number("arms", arms, 1)
        self.objectives = checks.whole_number("objectives", objectives, 1)
        self.explore = explore
        self.counts = np.zeros(self.arms, int)
        self.rounds = 0
        self._available = np.ones(self.arms, bool)
        self._totals = np.zeros((self.arms, self.objectives))  # of the losses less NEUTRAL_LOSS
        self._rng = np.random.default_rng(checks.whole_number("seed", seed, 0))

    @property
    @abstractmethod
    def mixture(self) -> Floats:
        """The probability of pulling each arm: (arms,)."""

    @property
    def means(self) -> Floats:
        """The mean losses, ½ for an arm that has not been seen: (arms, objectives)."""
        return NEUTRAL_LOSS + self._totals / np.maximum(self.counts, 1)[:, None]

    def choose(self) -> int:
        """Return the arm to pull: each of them once, and then a draw from the mixture."""
        untried = self._untried()
        if self.explore and len(untried):
            return int(untried[0])
        return self._draw()

    def update(self, arm: int, losses: ArrayLike) -> None:
        """Learn from the pull of one arm.

        Args:
            arm: Its position.
            losses: What it gave, in [0, 1]: (objectives,).
        """
        arm = checks.whole_number("arm", arm, 0, self.arms - 1)
        row = as_floats("losses", losses, (self.objectives,))
        self._record(np.array([arm]), row[None])

    def update_all(self, losses: ArrayLike) -> None:
        """Learn from every arm at once.

        Args:
            losses: What each gave, in [0, 1]: (arms, objectives). A row of NaN is an arm that was
                not seen.
        """
        table = as_floats("losses", losses, self._totals.shape)
        seen = np.flatnonzero(~np.isnan(table).all(axis=1))
        if len(seen):
            self._record(seen, table[seen])

    def restrict(self, available: ArrayLike) -> None:
        """From now on, keep the mixture to some of the arms.

        Args:
            available: True for each arm that may be pulled: (arms,).
        """
        is_available = as_floats("available", available, (self.arms,)) != 0
        if not is_available.any():
            raise ValueError("At least one arm must be available.")
        self._available = is_available

    def rescale(self, factor: float) -> None:
        """Draw all earlier losses towards ½, to match a range that has widened.

        Args:
            factor: What their distances from ½ are multiplied by, from 0 to 1.
        """
        self._totals *= checks.number("factor", factor, 0, 1)

    def _record(self, arms: Indices, losses: Floats) -> None:
        """Learn from one round. `losses` is (seen arms, objectives)."""
        check_losses(losses)
        self._totals[arms] += losses - NEUTRAL_LOSS
        self.counts[arms] += 1
        self.rounds += 1

    def _untried(self) -> Indices:
        return np.flatnonzero(self._available & (self.counts == 0))

    def _uniform_mixture(self) -> Floats:
        return np.asarray(self._available / self._available.sum())

    def _draw(self) -> int:
        cumulative = np.cumsum(self.mixture)
        return int(np.searchsorted(cumulative, self._rng.random() * cumulative[-1], side="right"))


class GiniBandit(Bandit):
    """Seeks the mixture whose mean losses have the least Generalized Gini index.

    Args:
        arms: How many arms there are.
        weights: The index's weights of the losses, from the worst to the best: (objectives,).
        delta: The chance that the bound on regret fails. Smaller explores for longer.
        explore: Keep a floor under each arm's probability. With `update_all` there is no need.
        seed: Seeds the draws of `choose`.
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

    def _learning_rate_and_floor(self) -> tuple[float, float]:
        """Return η = √2/(1 − 1/√K)·√(ln(2/δ)/t), and the least probability, min(η, 1)/K."""
        arms = int(np.count_nonzero(self._available))
        learning_rate = math.sqrt(2 * math.log(2 / self.delta) / max(self.rounds, 1))
        learning_rate /= 1 - max(arms, 2) ** -0.5
        floor = min(learning_rate, 1) / arms if self.explore else 0.0
        return learning_rate, floor
