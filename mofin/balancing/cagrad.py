"""Conflict-averse gradient descent."""

import math

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.balancing.geometry import Directions, lengths_of, submatrix
from mofin.core import Floats, checks

_MOST_STEPS = 60
_TOLERANCE = 1e-9
_CANCELLING = 1e3  # a correction this many times shorter than its parts has cancelled out
# A mean gradient this many times its parts' length is only what rounding left of opposite ones.
_ROUNDING = 1e-7


class CAGrad(Balancer):
    """The step near the mean gradient that does most for the worst-served loss.

    After Liu et al. (2021), with ρ = c√(pᵀGp):

        λ = argmin λᵀGp + ρ√(λᵀGλ) on the simplex,  w = p + ρλ/√(λᵀGλ)

    c = 0 gives the mean, and any c below 1 still converges to a minimum of the mean loss. Where
    λᵀGλ = 0 no step helps every loss, and the step is the nearest to the mean that harms none.
    Zero gradients, which no step can serve, are ignored.

    Args:
        c: How far the step may lie from the mean gradient, as a fraction of that one's length.
    """

    name = "cagrad"

    def __init__(self, c: float = 0.5) -> None:
        self.c = checks.number("c", c, least=0)

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        gains = gram.dot(preference)
        radius = self.c * math.sqrt(max(gains.dot(preference), 0))
        if radius <= _ROUNDING * self.c * preference.dot(lengths_of(gram)):
            return preference
        live = gram.diagonal() > 0
        weights = preference.copy()
        weights[live] += radius * _correction(submatrix(gram, live), gains[live] / radius)
        return weights


def _correction(gram: Floats, gains: Floats) -> Floats:
    """Return the weights of the step d, at most 1 long, that maximises min(gains_i + g_i·d).

    The shortest step that lifts every gain to a level grows with that level, so this searches for
    the level at which it is 1 long. While the same gradients take part its squared length is
    quadratic in the level, and the root of that quadratic usually ends the search.
    """
    lengths = lengths_of(gram)
    worst = (gains + lengths).argmin()
    low = min(gains.tolist())
    high = gains[worst] + lengths[worst]
    # Often one loss stays the worst served even with the whole step spent on it.
    alone: Floats = np.eye(len(gram))[worst] / lengths[worst]
    if np.count_nonzero(gains + gram.dot(alone) <= high + _TOLERANCE * lengths) == 1:
        return alone

    directions = Directions(gram)
    level = high
    for _ in range(_MOST_STEPS):
        parts = directions.shortest_step((level - gains) / lengths)
        excess = directions.cosines.dot(parts).dot(parts) - 1
        if abs(excess) < _TOLERANCE:
            break
        if excess > 0:
            high = level
        else:
            low = level
        level += _move_to_root(directions, parts, excess)
        if not low < level < high:
            level = (low + high) / 2
    if sum(parts.tolist()) > _CANCELLING:
        harmless = directions.shortest_step(-gains / lengths)
        if directions.cosines.dot(harmless).dot(harmless) <= 1:
            parts = harmless
    return parts / lengths


def _move_to_root(directions: Directions, parts: Floats, excess: float) -> float:
    """Return the change of level that removes the excess, if the same gradients take part."""
    active = parts > 0
    if not np.count_nonzero(active):
        return math.inf
    rates = 1 / directions.lengths[active]
    slope = float(rates.dot(parts[active]))
    curvature = rates.dot(np.linalg.solve(submatrix(directions.cosines, active), rates))
    return -excess / (slope + math.sqrt(max(slope**2 - curvature * excess, 0)))
