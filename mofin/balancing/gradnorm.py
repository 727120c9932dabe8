"""Gradient normalisation."""

import numpy as np

from mofin.balancing.geometry import lengths_of
from mofin.balancing.learning import Learner
from mofin.core import Floats, checks


class GradNorm(Learner):
    """Evens out the gradients' lengths, favouring slow objectives, after Chen et al. (2018).

        descend Σ |n_i − mean(n)·r_i^α| with the target held fixed, then rescale to Σw = m

    n_i = w_i √G_ii, and r_i is ℓ_i/ℓ_i(0) over its mean. Each step moves ln w_i towards its target
    by at most `learning_rate`. Steps in w itself would overshoot the small weight that a long
    gradient needs. A zero gradient can meet no target, so it keeps its weight.
    """

    name = "gradnorm"
    reads_gram = True

    def __init__(self, alpha: float = 1.5, learning_rate: float = 0.025) -> None:
        self.alpha = checks.number("alpha", alpha, least=0)
        self.learning_rate = checks.positive("learning_rate", learning_rate)

    def start(self, losses: Floats) -> None:
        self._first_losses = losses
        self._weights: Floats = np.ones_like(losses)

    def step(self, gram: Floats, losses: Floats) -> Floats:
        lengths = lengths_of(gram)
        live = lengths > 0
        if count := np.count_nonzero(live):
            weights = self._weights[live]
            pulls = weights * lengths[live]
            remaining = (losses / self._first_losses)[live]
            targets = pulls.sum() / count * (remaining * count / remaining.sum()) ** self.alpha
            most = np.exp(self.learning_rate)
            moved = weights * (targets / pulls).clip(1 / most, most)
            self._weights[live] = moved * (weights.sum() / moved.sum())
        return self._weights
