"""A linear bandit whose arms have features that change from round to round."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.bandit import MIDDLE
from mofin.bandits.inputs import numbers
from mofin.bandits.molp import MOLP
from mofin.core import Floats, Indices, checks


class ContextualGini(MOLP):
    """After Mehrotra et al. (2020): ridge regression from features to costs, then MO-LP.

    All arms share one regression. Include a constant feature if you want an intercept.

    Args:
        features: How many each arm has. Unless given, an arm's only feature is which arm it is.
        ridge: The penalty, which draws predictions towards ½.
        arms, weights, delta, explore, seed: As in `GiniBandit`.
    """

    def __init__(
        self,
        arms: int,
        weights: ArrayLike,
        *,
        features: int | None = None,
        ridge: float = 1.0,
        delta: float = 0.1,
        explore: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__(arms, weights, delta=delta, explore=explore, seed=seed)
        self._context: Floats | None = np.eye(arms) if features is None else None
        size = arms if features is None else checks.whole_number("features", features, 1)
        self._gram = checks.positive("ridge", ridge) * np.eye(size)
        self._moments = np.zeros((size, self.objectives))

    @property
    def means(self) -> Floats:
        """The costs that are predicted for the latest context, arms by objectives."""
        return MIDDLE + self._features() @ np.linalg.solve(self._gram, self._moments)

    def observe(self, context: ArrayLike) -> None:
        """Take this round's features, a row for each arm. Updates refer to them until the next."""
        table = numbers("context", context, (self.arms, len(self._gram)))
        if not np.isfinite(table).all():
            raise ValueError("The context must be finite.")
        self._context = table

    def choose(self, context: ArrayLike | None = None) -> int:
        """Observe any new context, and draw an arm. One that is untried is known by its like."""
        if context is not None:
            self.observe(context)
        return self._draw()

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        self._moments *= factor

    def _record(self, arms: Indices, costs: Floats) -> None:
        rows = self._features()[arms]
        super()._record(arms, costs)
        self._gram += rows.T @ rows
        self._moments += rows.T @ (costs - MIDDLE)

    def _features(self) -> Floats:
        if self._context is None:
            raise ValueError("Give the arms' features first: choose(context) or observe(context).")
        return self._context
