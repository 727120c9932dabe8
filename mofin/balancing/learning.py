"""What the rules that learn from the history of the losses share."""

from abc import abstractmethod

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.core import Floats


class Learner(Balancer):
    """A balancer with state. A preference p multiplies its weights by m·p, and not its state."""

    reads_gram = False
    reads_losses = True
    _count = 0

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        if self._count not in (0, len(losses)):
            raise ValueError(
                f"This {self.name} has learnt from {self._count} objectives, not {len(losses)}. "
                "Make a new one."
            )
        losses = self.measure(losses)
        if not self._count:
            self._count = len(losses)
            self.start(losses)
        return self.step(gram, losses) * preference * self._count

    def measure(self, losses: Floats) -> Floats:
        """Return the losses as distances from their best, which ratios and logarithms need."""
        if min(losses.tolist()) <= 0:
            raise ValueError(f"{self.name} needs losses above zero, not {losses.tolist()}.")
        return losses

    @abstractmethod
    def start(self, losses: Floats) -> None:
        """Set up the state from the first losses."""

    @abstractmethod
    def step(self, gram: Floats, losses: Floats) -> Floats:
        """Advance the state, and return the weights for a uniform preference."""


class Adam:
    """Kingma and Ba's (2015) optimiser, with its usual constants, on a vector that starts at 0."""

    def __init__(self, size: int, learning_rate: float) -> None:
        self.position: Floats = np.zeros(size)
        self._learning_rate = learning_rate
        self._mean: Floats = np.zeros(size)
        self._square: Floats = np.zeros(size)
        self._steps = 0

    def descend(self, gradient: Floats) -> None:
        """Take one step against the gradient."""
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient**2 - self._square)
        rate = self._learning_rate / (1 - 0.9**self._steps)
        size = np.sqrt(self._square / (1 - 0.999**self._steps))
        self.position -= rate * self._mean / (size + 1e-8)


def softmax(scores: Floats) -> Floats:
    """Return shares in proportion to exp(scores)."""
    powers: Floats = np.exp(scores - max(scores.tolist()))
    return powers / float(sum(powers.tolist()))
