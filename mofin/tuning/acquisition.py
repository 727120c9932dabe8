"""Acquisition functions: how much a candidate promises, given normal predictions of its losses."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy.special import erfcx, ndtr

from mofin.core import Floats

# All in standard deviations.
_TAIL_START = 5.0  # past this the plain formula loses its digits
_TAIL_END = 1e4  # past this the tail formula cancels to nothing
_FARTHEST = 1e100  # its square is still finite


class Acquisition(ABC):
    """Ranks candidates by the improvement that they are expected to bring to a front."""

    @abstractmethod
    def log_value(self, means: Floats, deviations: Floats) -> Floats:
        """Return the logarithm of each candidate's expected improvement: (candidates,).

        Args:
            means: The predicted losses: (candidates, objectives).
            deviations: Their standard deviations: (candidates, objectives).
        """


def log_expected_improvement(bound: Floats | float, mean: Floats, deviation: Floats) -> Floats:
    """Return ln E max(bound − loss, 0) for a normal loss. The arguments broadcast.

    It still ranks candidates where the expectation itself underflows.

    Args:
        bound: The level to improve on.
        mean: The loss's mean.
        deviation: The loss's standard deviation.
    """
    z = np.maximum((bound - mean) / deviation, -_FARTHEST)

    # ln(zΦ(z) + φ(z))
    near = np.maximum(z, -_TAIL_START)
    body = np.log(near * ndtr(near) + np.exp(-near * near / 2) / math.sqrt(2 * math.pi))

    # The same, with φ(z) taken out as a factor.
    far = np.clip(-z, _TAIL_START, _TAIL_END)
    log_density = -z * z / 2 - math.log(2 * math.pi) / 2
    tail = log_density + np.log1p(-far * math.sqrt(math.pi / 2) * erfcx(far / math.sqrt(2)))

    return np.asarray(np.log(deviation) + np.where(z > -_TAIL_START, body, tail))
