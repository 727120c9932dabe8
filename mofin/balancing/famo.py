"""Fast adaptive multitask optimisation."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.balancing.inputs import vector
from mofin.balancing.learning import Adam, Learner, softmax
from mofin.core import Floats, checks


class FAMO(Learner):
    """Makes every loss fall at the same relative rate, after Liu et al. (2023).

        w ∝ z/(ℓ − ℓ_min),  z = softmax(ξ),  Σw = 1

    With δ the fall in ln(ℓ − ℓ_min) since the last call, Adam moves ξ against z⊙(δ − z·δ) plus
    `decay`·ξ.

    Args:
        floor: ℓ_min, which the losses stay above: one number, or one for each objective.
        learning_rate: Adam's step size on the logits ξ.
        decay: The weight decay of the logits.
    """

    name = "famo"

    def __init__(
        self, floor: ArrayLike = 0.0, learning_rate: float = 0.025, decay: float = 1e-3
    ) -> None:
        self.floor = vector("floor", np.atleast_1d(floor))
        self.learning_rate = checks.positive("learning_rate", learning_rate)
        self.decay = checks.number("decay", decay, least=0)

    def measure(self, losses: Floats) -> Floats:
        if len(self.floor) not in (1, len(losses)):
            raise ValueError(f"floor has {len(self.floor)} entries for {len(losses)} objectives.")
        excess = losses - self.floor
        if min(excess.tolist()) <= 0:
            raise ValueError(
                f"famo needs losses above the floor {self.floor.tolist()}, not {losses.tolist()}."
            )
        return excess

    def start(self, losses: Floats) -> None:
        self._logits = Adam(len(losses), self.learning_rate)
        self._last_losses: Floats | None = None

    def step(self, gram: Floats, losses: Floats) -> Floats:
        if self._last_losses is not None:
            self._learn(falls=np.log(self._last_losses / losses))
        self._last_losses = losses
        return softmax(self._logits.position - np.log(losses))

    def _learn(self, falls: Floats) -> None:
        logits = self._logits.position
        weights = softmax(logits)
        self._logits.descend(weights * (falls - weights.dot(falls)) + self.decay * logits)
