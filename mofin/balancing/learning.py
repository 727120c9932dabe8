"""What the rules that learn from the history of the losses share."""

from abc import abstractmethod

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.core import Floats

# Adam's usual constants. Each 1 − β is written out, since the subtraction would round it.
_BETA_1 = 0.9
_ONE_MINUS_BETA_1 = 0.1
_BETA_2 = 0.999
_ONE_MINUS_BETA_2 = 0.001
_EPSILON = 1e-8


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
        """Return the losses as distances from their best, which ratios and logarithms need.

        Args:
            losses: The losses as given: (objectives,).
        """
        if min(losses.tolist()) <= 0:
            raise ValueError(f"{self.name} needs losses above zero, not {losses.tolist()}.")
        return losses

    @abstractmethod
    def start(self, losses: Floats) -> None:
        """Set up the state before the first step.

        Args:
            losses: The first losses, as `measure` gives them: (objectives,).
        """

    @abstractmethod
    def step(self, gram: Floats, losses: Floats) -> Floats:
        """Advance the state by one step.

        Args:
            gram: The Gram matrix, or empty if the rule does not read it: (objectives, objectives).
            losses: The current losses, as `measure` gives them: (objectives,).

        Returns:
            The weights for a uniform preference: (objectives,).
        """


class Adam:
    """Kingma and Ba's (2015) optimiser, with its usual constants, on a vector that starts at 0.

    Args:
        size: The length of the vector.
        learning_rate: The step size.

    Attributes:
        position: The vector: (size,).
    """

    def __init__(self, size: int, learning_rate: float) -> None:
        self.position: Floats = np.zeros(size)
        self._learning_rate = learning_rate
        self._mean: Floats = np.zeros(size)
        self._square: Floats = np.zeros(size)
        self._steps = 0

    def descend(self, gradient: Floats) -> None:
        """Take one step against the gradient.

        Args:
            gradient: The gradient at `position`: (size,).
        """
        self._steps += 1
        self._mean += _ONE_MINUS_BETA_1 * (gradient - self._mean)
        self._square += _ONE_MINUS_BETA_2 * (gradient**2 - self._square)
        rate = self._learning_rate / (1 - _BETA_1**self._steps)
        root_mean_square = np.sqrt(self._square / (1 - _BETA_2**self._steps))
        self.position -= rate * self._mean / (root_mean_square + _EPSILON)


def softmax(logits: Floats) -> Floats:
    """Return weights that sum to 1, in proportion to exp(logits).

    Args:
        logits: One number for each objective: (objectives,).
    """
    powers: Floats = np.exp(logits - max(logits.tolist()))
    return powers / float(sum(powers.tolist()))
