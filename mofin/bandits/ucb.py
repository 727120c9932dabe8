"""Pareto UCB1: no preference among the losses, and an even chance for each arm that may be best."""

import moocore
import numpy as np

from mofin.bandits.bandit import Bandit
from mofin.core import Floats


class ParetoUCB1(Bandit):
    """Draws evenly among the arms whose lower confidence bounds no other arm's dominate.

    After t rounds, the bound lies √(2 ln(t(DK)^¼)/n) below the mean of an arm seen n times.

    Args:
        arms: How many arms there are: K.
        objectives: How many losses each pull gives: D.
        explore: Use the bounds, and not the means themselves. With `update_all` there is no need.
        seed: Seeds the draws of `choose`.
    """

    @property
    def mixture(self) -> Floats:
        bounds = self.means[self._available]
        if self.explore:
            confidence = np.log(max(self.rounds, 1) * bounds.size**0.25)
            pulls = np.maximum(self.counts[self._available], 1)
            bounds -= np.sqrt(2 * confidence / pulls)[:, None]
        undominated = np.zeros(self.arms)
        undominated[self._available] = moocore.is_nondominated(bounds, keep_weakly=True)
        return np.asarray(undominated / undominated.sum())
