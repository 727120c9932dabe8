"""Dominance, scale and hypervolume of sets of costs: a row per point, and smaller is better."""

from typing import NamedTuple, Self

import moocore
import numpy as np

from mofin.core import Floats, Mask

REFERENCE = 1.1
_MOST_EXACT_OBJECTIVES = 6


class MinMaxScale(NamedTuple):
    """Maps each cost from its best, 0, to its worst, 1."""

    best: Floats
    span: Floats

    @classmethod
    def of(cls, costs: Floats) -> Self:
        """The scale of some points. A cost that differs only by rounding maps to 0."""
        span = np.ptp(costs, axis=0)
        size = np.abs(costs).max(axis=0)
        return cls(costs.min(axis=0), np.where(span > 1e-12 * size, span, np.maximum(size, 1.0)))

    def __call__(self, costs: Floats) -> Floats:
        return (costs - self.best) / self.span


def has_all_scores(costs: Floats) -> Mask:
    """Mark the points whose costs are all finite."""
    return np.asarray(np.isfinite(costs).all(axis=1))


def non_dominated(costs: Floats) -> Mask:
    """Mark the points that no other beats, one of each set of equals. NaN and inf never count."""
    keep = has_all_scores(costs)
    if keep.any():
        keep[keep] = moocore.is_nondominated(costs[keep])
    return keep


def hypervolume(costs: Floats, reference: Floats | float = REFERENCE) -> float:
    """The volume that points dominate short of a reference; an estimate past six objectives."""
    inside = costs[has_all_scores(costs) & (costs < reference).all(axis=1)]
    if not len(inside):
        return 0.0
    if costs.shape[1] <= _MOST_EXACT_OBJECTIVES:
        return float(moocore.hypervolume(inside, ref=reference))
    # The estimate casts evenly spread rays, so it wants a cube.
    best = inside.min(axis=0)
    cube = moocore.hv_approx((inside - best) / (reference - best), ref=1.0, seed=0)
    return float(cube * np.prod(reference - best))
