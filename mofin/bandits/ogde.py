"""MO-OGDE: online gradient descent on the Generalized Gini index."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.bandit import GiniBandit
from mofin.core import Floats, Indices, checks
from mofin.pareto import gini_gradient

_LONGEST_STEP = 1e9  # far longer, and rounding swallows the mixture


class MOOGDE(GiniBandit):
    """Steps the mixture α down the gradient of G(μ̂α) each round, after Busa-Fekete et al. (2017).

    G is the Gini index and μ̂ the mean losses. The step and the floor under each arm's probability
    both shrink like 1/√t, and so does the regret.

    Args:
        arms: How many arms there are.
        weights: The index's weights of the losses, from the worst to the best: (objectives,).
        step: A factor on the paper's step size.
        warm_up: How many rounds to watch before the first step.
        delta: The chance that the bound on regret fails. Smaller explores for longer.
        explore: Keep a floor under each arm's probability. With `update_all` there is no need.
        seed: Seeds the draws of `choose`.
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
        self._mixture = self._uniform_mixture()

    @property
    def mixture(self) -> Floats:
        return self._mixture.copy()

    def restrict(self, available: ArrayLike) -> None:
        was_available = self._available
        super().restrict(available)
        # A newcomer starts with an equal weight, and the others keep their proportions.
        mixture = np.where(was_available, self._mixture, 1 / was_available.sum()) * self._available
        self._mixture = mixture / mixture.sum() if mixture.any() else self._uniform_mixture()

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        # Earlier steps shrink with their losses, or the later, smaller ones could never undo them.
        uniform = self._uniform_mixture()
        self._mixture = uniform + factor * (self._mixture - uniform)

    def _record(self, arms: Indices, losses: Floats) -> None:
        super()._record(arms, losses)
        if self.rounds <= self.warm_up or (self.explore and len(self._untried())):
            return
        means = self.means[self._available]
        mixture = self._mixture[self._available]
        learning_rate, floor = self._learning_rate_and_floor()
        # Scaling the weights changes no optimum, so it must not change the step.
        gradient = means @ gini_gradient(mixture @ means, self.weights) / self.weights[0]
        stepped = mixture - self.step * learning_rate * gradient
        self._mixture[self._available] = project_onto_simplex(stepped, floor)


def project_onto_simplex(point: Floats, floor: float = 0.0) -> Floats:
    """Return the nearest vector that sums to 1: (arms,).

    Args:
        point: Any vector: (arms,).
        floor: The least that each entry may be.
    """
    above_floors = 1 - floor * len(point)
    sums_of_largest = np.cumsum(np.sort(point)[::-1])
    shift = ((sums_of_largest - above_floors) / np.arange(1, len(point) + 1)).max()
    return np.asarray(floor + np.maximum(point - shift, 0))
