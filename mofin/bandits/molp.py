"""MO-LP: play the mixture that is best for the mean losses so far."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.bandit import NEUTRAL_LOSS, GiniBandit
from mofin.bandits.inputs import as_floats, gini_weights
from mofin.bandits.program import GiniProgram
from mofin.core import Floats


class MOLP(GiniBandit):
    """Solves a linear program for the least Gini index each round, after Busa-Fekete et al. (2017).

    It keeps the same floor under each arm's probability as MO-OGDE does.

    Args:
        arms: How many arms there are.
        weights: The index's weights of the losses, from the worst to the best: (objectives,).
        delta: The chance that the bound on regret fails. Smaller explores for longer.
        explore: Keep a floor under each arm's probability. With `update_all` there is no need.
        seed: Seeds the draws of `choose`.
    """

    @cached_property
    def _program(self) -> GiniProgram:
        return GiniProgram(self.arms, self.weights)

    @property
    def mixture(self) -> Floats:
        # Adding one number to every loss changes no optimum, and small differences need the digits.
        means = self.means - NEUTRAL_LOSS
        arms_differ = np.ptp(means[self._available], axis=0).any()
        if not arms_differ:
            return self._uniform_mixture()
        _, floor = self._learning_rate_and_floor()
        return self._program.solve(means, self._available, floor)


def best_mixture(means: ArrayLike, weights: ArrayLike) -> Floats:
    """Return the mixture with the least Generalized Gini index: (arms,).

    Args:
        means: The known mean losses, in any unit: (arms, objectives).
        weights: The index's weights of the losses, from the worst to the best: (objectives,).
    """
    means = as_floats("means", means)
    weights = gini_weights(weights)
    if means.shape[1:] != weights.shape or not len(means) or not np.isfinite(means).all():
        raise ValueError(f"means must have a row of {len(weights)} finite losses for each arm.")
    scaled = (means - means.min()) / (np.ptp(means) or 1)
    return GiniProgram(len(means), weights).solve(scaled, available=np.ones(len(means), bool))
