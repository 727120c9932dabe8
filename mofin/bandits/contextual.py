"""A linear bandit whose arms have features that change from round to round."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.bandit import NEUTRAL_LOSS
from mofin.bandits.inputs import as_floats
from mofin.bandits.molp import MOLP
from mofin.core import Floats, Indices, checks


class ContextualGini(MOLP):
    """Ridge regression from features to losses, and then MO-LP, after Mehrotra et al. (2020).

    All arms share one regression. Include a constant feature if you want an intercept.

    Args:
        arms: How many arms there are.
        weights: The index's weights of the losses, from the worst to the best: (objectives,).
        features: How many features each arm has. Unless given, an arm's only feature is which arm
            it is.
        ridge: The regression's penalty, which draws predictions towards ½.
        delta: The chance that the bound on regret fails. Smaller explores for longer.
        explore: Keep a floor under each arm's probability. With `update_all` there is no need.
        seed: Seeds the draws of `choose`.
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
        self._context: Floats | None = None
        if features is None:
            self._context = np.eye(arms)
            feature_count = arms
        else:
            feature_count = checks.whole_number("features", features, 1)
        # The two sides of the normal equations: XᵀX + λI, and Xᵀy.
        self._gram = checks.positive("ridge", ridge) * np.eye(feature_count)
        self._cross_products = np.zeros((feature_count, self.objectives))

    @property
    def means(self) -> Floats:
        """The losses that are predicted for the latest context: (arms, objectives)."""
        context = self._latest_context()
        coefficients = np.linalg.solve(self._gram, self._cross_products)
        return NEUTRAL_LOSS + context @ coefficients

    def observe(self, context: ArrayLike) -> None:
        """Take this round's features. Updates refer to them until the next are given.

        Args:
            context: Each arm's features: (arms, features).
        """
        table = as_floats("context", context, (self.arms, len(self._gram)))
        if not np.isfinite(table).all():
            raise ValueError("The context must be finite.")
        self._context = table

    def choose(self, context: ArrayLike | None = None) -> int:
        """Return a draw from the mixture. Untried arms need no first pull, given their features.

        Args:
            context: Each arm's features: (arms, features). None keeps the last ones.
        """
        if context is not None:
            self.observe(context)
        return self._draw()

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        self._cross_products *= factor

    def _record(self, arms: Indices, losses: Floats) -> None:
        features = self._latest_context()[arms]
        super()._record(arms, losses)
        self._gram += features.T @ features
        self._cross_products += features.T @ (losses - NEUTRAL_LOSS)

    def _latest_context(self) -> Floats:
        if self._context is None:
            raise ValueError("Give the arms' features first: choose(context) or observe(context).")
        return self._context
