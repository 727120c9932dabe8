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

    Args:
        alpha: The exponent α. Larger favours slow objectives more, and 0 only evens the lengths.
        learning_rate: The most that the logarithm of a weight moves in one step.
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
            weighted_lengths = weights * lengths[live]
            remaining = (losses / self._first_losses)[live]
            relative_losses = remaining * count / remaining.sum()
            targets = weighted_lengths.sum() / count * relative_losses**self.alpha
            largest_factor = np.exp(self.learning_rate)
            moved = weights * (targets / weighted_lengths).clip(1 / largest_factor, largest_factor)
            self._weights[live] = moved * (weights.sum() / moved.sum())
        return self._weights
