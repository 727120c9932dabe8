"""Uncertainty weighting."""

import numpy as np

from mofin.balancing.learning import Adam, Learner
from mofin.core import Floats, checks


class Uncertainty(Learner):
    """Divides each loss by a learnt variance, after Kendall et al. (2018).

        w_i = ½ exp(−s_i),  where Adam moves s to minimise Σ ½(exp(−s_i) ℓ_i + s_i)

    The log variances s start at 0, and steady losses bring the weights to 1/(2ℓ).

    Args:
        learning_rate: Adam's step size on the log variances.
    """

    name = "uncertainty"

    def __init__(self, learning_rate: float = 0.025) -> None:
        self.learning_rate = checks.positive("learning_rate", learning_rate)

    def start(self, losses: Floats) -> None:
        self._log_variances = Adam(len(losses), self.learning_rate)

    def step(self, gram: Floats, losses: Floats) -> Floats:
        weights: Floats = 0.5 * np.exp(-self._log_variances.position)
        self._log_variances.descend(0.5 - weights * losses)
        return weights
