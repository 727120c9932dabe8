"""MO-OGDE: online gradient descent on the Generalized Gini index."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.bandit import GiniBandit
from mofin.core import Floats, Indices, checks
from mofin.pareto import gini_gradient

_LONGEST_STEP = 1e9  # far longer, and rounding swallows the shares


class MOOGDE(GiniBandit):
    """Busa-Fekete et al. (2017). Each round steps the mixture α down the gradient of G(μ̂α).

    The step and the floor under each share both shrink like 1/√t, and so does the regret.

    Args:
        step: A factor on the paper's step.
        warm_up: How many rounds to watch before the first step.
        arms, weights, delta, explore, seed: As in `GiniBandit`.
    """

    def __init__(
        self,
        arms: int,
        weights: ArrayLike,
        *,
        step: float = 1.0,
        warm_up: int = 0,
        delta: float = 0.1,
        explore: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__(arms, weights, delta=delta, explore=explore, seed=seed)
        self.step = checks.positive("step", step, _LONGEST_STEP)
        self.warm_up = checks.whole_number("warm_up", warm_up, 0)
        self._mixture = np.full(self.arms, 1 / self.arms)

    @property
    def mixture(self) -> Floats:
        return self._mixture.copy()

    def restrict(self, available: ArrayLike) -> None:
        before = self._available
        super().restrict(available)
        now = self._available
        # A newcomer starts with an equal share, and the others keep their proportions.
        shares = np.where(before, self._mixture, 1 / before.sum()) * now
        self._mixture = shares / shares.sum() if shares.any() else now / now.sum()

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        # Earlier steps shrink with their costs, or the later, smaller ones could never undo them.
        even = self._available / self._available.sum()
        self._mixture = even + factor * (self._mixture - even)

    def _record(self, arms: Indices, costs: Floats) -> None:
        super()._record(arms, costs)
        if self.rounds <= self.warm_up or (self.explore and len(self._untried())):
            return
        means, shares = self.means[self._available], self._mixture[self._available]
        rate, floor = self._rate_and_floor()
        # Scaling the weights changes no optimum, so it must not change the step.
        gradient = means @ gini_gradient(shares @ means, self.weights) / self.weights[0]
        self._mixture[self._available] = onto_simplex(shares - self.step * rate * gradient, floor)


def onto_simplex(point: Floats, floor: float = 0.0) -> Floats:
    """The nearest shares that sum to 1, with none below `floor`."""
    spare = 1 - floor * len(point)
    shift = ((np.cumsum(np.sort(point)[::-1]) - spare) / np.arange(1, len(point) + 1)).max()
    return np.asarray(floor + np.maximum(point - shift, 0))
