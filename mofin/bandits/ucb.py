"""Pareto UCB1: no preference among the costs, and an even share for each arm that may be best."""

import moocore
import numpy as np

from mofin.bandits.bandit import Bandit
from mofin.core import Floats


class ParetoUCB1(Bandit):
    """Lower each mean cost by √(2 ln(t(DK)^¼)/n), and draw evenly among the undominated arms.

    Args:
        arms, objectives: How many there are: K and D.
        explore: Lower the means. With `update_all` that is not needed.
        seed: Of the draws.
    """

    @property
    def mixture(self) -> Floats:
        hopes = self.means[self._available]
        if self.explore:
            confidence = np.log(max(self.rounds, 1) * hopes.size**0.25)
            hopes -= np.sqrt(2 * confidence / np.maximum(self.counts[self._available], 1))[:, None]
        shares = np.zeros(self.arms)
        shares[self._available] = moocore.is_nondominated(hopes, keep_weakly=True)
        return np.asarray(shares / shares.sum())
