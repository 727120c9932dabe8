"""MO-LP: play the mixture that is best for the mean costs so far."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mofin.bandits.bandit import MIDDLE, GiniBandit
from mofin.bandits.inputs import gini_weights, numbers
from mofin.bandits.program import GiniProgram
from mofin.core import Floats


class MOLP(GiniBandit):
    """Busa-Fekete et al. (2017). It solves a linear program above the same floor as MO-OGDE's."""

    @cached_property
    def _program(self) -> GiniProgram:
        return GiniProgram(self.arms, self.weights)

    @property
    def mixture(self) -> Floats:
        # Adding one number to every cost changes no optimum, and small differences need the digits.
        means = self.means - MIDDLE
        if not np.ptp(means[self._available], axis=0).any():
            return np.asarray(self._available / self._available.sum())
        return self._program.solve(means, self._available, self._rate_and_floor()[1])


def best_mixture(means: ArrayLike, weights: ArrayLike) -> Floats:
    """The shares with the least Gini index, for known mean costs: arms by objectives, any unit."""
    table, checked = numbers("means", means), gini_weights(weights)
    if table.shape[1:] != checked.shape or not len(table) or not np.isfinite(table).all():
        raise ValueError(f"means must have a row of {len(checked)} finite costs for each arm.")
    scaled = (table - table.min()) / (np.ptp(table) or 1)
    return GiniProgram(len(table), checked).solve(scaled, np.ones(len(table), bool))
