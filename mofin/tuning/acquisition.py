"""Acquisition functions: how much a candidate promises, given normal predictions of its losses."""

import math
from abc import ABC, abstractmethod

import numpy as np

from mofin.core import Floats, compiled, compiled_part

# All in standard deviations.
_CERTAIN = 8.0  # past this the improvement is the mean's, to rounding
_TAIL_START = 5.0  # past this the plain formula loses its digits
_FARTHEST = 1e50  # its fifth power is still finite

_LOG_UNDERFLOW = -745.0
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


class Acquisition(ABC):
    """Ranks candidates by the improvement that they are expected to bring to a front."""

    @abstractmethod
    def log_value(self, means: Floats, deviations: Floats) -> Floats:
        """Return the logarithm of each candidate's expected improvement: (candidates,).

        Args:
            means: The predicted losses: (candidates, objectives).
            deviations: Their standard deviations: (candidates, objectives).
        """


@compiled(error_model="numpy", _nrt=False)
def fill_improvements(
    bounds: Floats, means: Floats, deviations: Floats, shares: Floats, logs: Floats
) -> None:
    """Find E max(bound − loss, 0) for some normal losses, in a form that does not underflow.

    Args:
        bounds: The levels to improve on, in rising order: (bounds,).
        means: Each loss's mean: (candidates,).
        deviations: Each loss's standard deviation: (candidates,).
        shares: Filled with each improvement over that on the last bound: (bounds, candidates).
        logs: Filled with the logarithm of that last one: (candidates,).
    """
    for candidate in range(len(means)):
        mean = means[candidate]
        deviation = deviations[candidate]
        factor, exponent = _standard_improvement((bounds[-1] - mean) / deviation)
        log_last = math.log(factor) + exponent
        logs[candidate] = math.log(deviation) + log_last
        over_last = math.exp(-log_last)
        for place in range(len(bounds)):
            z = (bounds[place] - mean) / deviation
            if z >= _CERTAIN:
                share = z * over_last
            elif z < 0 and -z * z / 2 - log_last < _LOG_UNDERFLOW:
                share = 0.0
            else:
                factor, exponent = _standard_improvement(z)
                share = factor * math.exp(exponent - log_last)
            shares[place, candidate] = share


def log_expected_improvement(bound: float, mean: Floats, deviation: Floats) -> Floats:
    """Return ln E max(bound − loss, 0) for some normal losses: (candidates,).

    It still ranks candidates where the expectation itself underflows.

    Args:
        bound: The level to improve on.
        mean: Each loss's mean: (candidates,).
        deviation: Each loss's standard deviation: (candidates,).
    """
    logs = np.empty(len(mean))
    fill_improvements(np.array([bound], float), mean, deviation, np.empty((1, len(mean))), logs)
    return logs


@compiled_part()
def _standard_improvement(z: float) -> tuple[float, float]:
    """Return zΦ(z) + φ(z) as a factor and an exponent, of which only the factor stays near 1."""
    if z > -_TAIL_START:
        return z * math.erfc(-z / math.sqrt(2)) / 2 + math.exp(-z * z / 2) / _ROOT_TWO_PI, 0.0
    # With φ(z) taken out, the rest comes from the continued fraction of Mills's ratio.
    far = -z if z > -_FARTHEST else _FARTHEST
    numerator, denominator = 0.0, 1.0
    for term in range(4 + int(100 / far), 0, -1):
        numerator, denominator = term * denominator, far * denominator + numerator
    return numerator / (far * denominator + numerator) / _ROOT_TWO_PI, -far * far / 2
