"""Dominance, scale and hypervolume of losses, which are scores signed so that less is better."""

from typing import NamedTuple, Self

import moocore
import numpy as np

from mofin.core import Floats, Mask

REFERENCE = 1.1  # on the scale from 0 to 1, so that the ends of a front add volume too
_MOST_EXACT_OBJECTIVES = 6
_ROUNDING = 1e-12  # of a loss's size


class MinMaxScale(NamedTuple):
    """Maps each loss from its best, 0, to its worst, 1. Call it on (points, objectives).

    Attributes:
        best: The least of each loss, (objectives,).
        span: The distance from there to the greatest, (objectives,).
    """

    best: Floats
    span: Floats

    @classmethod
    def of(cls, losses: Floats) -> Self:
        """Return the scale of some points. A loss that differs only by rounding maps to 0.

        Args:
            losses: (points, objectives), all finite.
        """
        span = np.ptp(losses, axis=0)
        size = np.abs(losses).max(axis=0)
        varies = span > _ROUNDING * size
        return cls(losses.min(axis=0), np.where(varies, span, np.maximum(size, 1.0)))

    def __call__(self, losses: Floats) -> Floats:
        return (losses - self.best) / self.span


def has_all_scores(losses: Floats) -> Mask:
    """Return which points have only finite losses, (points,).

    Args:
        losses: (points, objectives).
    """
    return np.asarray(np.isfinite(losses).all(axis=1))


def non_dominated(losses: Floats) -> Mask:
    """Return which points no other beats, (points,), with just one of each set of equals.

    Args:
        losses: (points, objectives). A point with a NaN or an infinity never counts.
    """
    keep = has_all_scores(losses)
    if keep.any():
        keep[keep] = moocore.is_nondominated(losses[keep])
    return keep


def hypervolume(losses: Floats, reference: Floats | float = REFERENCE) -> float:
    """Return the volume that some points dominate; an estimate past six objectives.

    Args:
        losses: (points, objectives).
        reference: The worst loss of interest, for all objectives or for each. The volume ends here.
    """
    inside = losses[has_all_scores(losses) & (losses < reference).all(axis=1)]
    if not len(inside):
        return 0.0
    if losses.shape[1] <= _MOST_EXACT_OBJECTIVES:
        return float(moocore.hypervolume(inside, ref=reference))
    # The estimate casts evenly spread rays, so it wants a cube.
    best = inside.min(axis=0)
    share_of_cube = moocore.hv_approx((inside - best) / (reference - best), ref=1.0, seed=0)
    return float(share_of_cube * np.prod(reference - best))
