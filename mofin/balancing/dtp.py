"""Dynamic task prioritisation."""

import numpy as np

from mofin.balancing.learning import Learner
from mofin.core import Floats, checks


class DTP(Learner):
    """Favours the objectives that have made least progress, after Guo et al. (2018).

        w_i = −(1 − κ_i)^γ ln κ_i

    The paper's progress κ is an accuracy. Here it is a running mean of ℓ_i(0)/(ℓ_i(0) + ℓ_i),
    which has no unit, starts at ½, and nears 1 as the loss vanishes and 0 as it grows.

    Args:
        focus: The exponent γ. Larger favours the slowest objective more.
        learning_rate: The weight of each new value in the running mean.
    """

    name = "dtp"

    def __init__(self, focus: float = 1.0, learning_rate: float = 0.1) -> None:
        self.focus = checks.number("focus", focus, least=0)
        self.learning_rate = checks.positive("learning_rate", learning_rate, most=1)

    def start(self, losses: Floats) -> None:
        self._first_losses = losses
        self._progress: Floats = np.full_like(losses, 0.5)

    def step(self, gram: Floats, losses: Floats) -> Floats:
        latest = self._first_losses / (self._first_losses + losses)
        self._progress = (1 - self.learning_rate) * self._progress + self.learning_rate * latest
        weights: Floats = -((1 - self._progress) ** self.focus) * np.log(self._progress)
        return weights
