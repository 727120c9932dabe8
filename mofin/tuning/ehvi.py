"""Expected hypervolume improvement (EHVI), for independent normal losses."""

import numpy as np

from mofin.core import Floats
from mofin.pareto import non_dominated
from mofin.tuning.acquisition import Acquisition, log_expected_improvement

MAX_BOXES = 2000
_FLOOR_MARGIN = 0.1  # how far below the front an unbounded box is cut off, to compare volumes
_LEAST_IMPROVEMENT = 1e-300  # keeps the logarithm finite


class ExpectedHypervolumeImprovement(Acquisition):
    """The volume that a candidate is expected to add to what the front dominates.

    The region below the reference that no point dominates is split into boxes [l, u]. Then

        EHVI = Σ_boxes Π_j (ψ_j(u_j) − ψ_j(l_j)),  ψ(a) = E max(a − loss, 0) = σ(zΦ(z) + φ(z))

    Args:
        losses: Those of the trials so far: (trials, objectives).
        reference: The losses beyond which volume does not count: (objectives,).
        max_boxes: Past this many the smallest boxes are dropped, which gives a lower bound.

    Attributes:
        box_count: How many boxes there are.
    """

    def __init__(self, losses: Floats, reference: Floats, max_boxes: int = MAX_BOXES) -> None:
        corners = np.stack(_undominated_boxes(losses, reference, max_boxes))
        self.box_count = corners.shape[1]
        # Boxes share few distinct edges, so ψ is computed once for each.
        self._edges = [
            np.unique(corners[..., objective], return_inverse=True)
            for objective in range(len(reference))
        ]

    def log_value(self, means: Floats, deviations: Floats) -> Floats:
        # Each ψ is divided by the reference's, the largest, so that products do not underflow.
        volumes = np.ones((self.box_count, len(means)))
        log_scale = np.zeros(len(means))
        for (edges, corners), mean, deviation in zip(
            self._edges, means.T, deviations.T, strict=True
        ):
            log_psi = log_expected_improvement(edges[:, None], mean, deviation)
            psi = np.exp(log_psi - log_psi[-1])
            lower, upper = corners.reshape(2, -1)
            volumes *= psi[upper] - psi[lower]
            log_scale += log_psi[-1]
        return np.asarray(log_scale + np.log(np.maximum(volumes.sum(axis=0), _LEAST_IMPROVEMENT)))


def _undominated_boxes(losses: Floats, reference: Floats, max_boxes: int) -> tuple[Floats, Floats]:
    """Return the lower and upper corners of disjoint boxes that fill the undominated region.

    Each array is (boxes, objectives).
    """
    front = losses[non_dominated(losses) & (losses < reference).all(axis=1)]
    lower = np.full((1, len(reference)), -np.inf)
    upper = reference[None].astype(float)
    # In this order, what is cut off along the first objective is never split again.
    for point in front[np.argsort(front[:, 0], kind="stable")]:
        lower, upper = _remove_dominated(lower, upper, point)
        if len(lower) > max_boxes:
            ideal = front.min(axis=0)
            floor = ideal - _FLOOR_MARGIN * (reference - ideal)
            volumes = (upper - np.maximum(lower, floor)).prod(axis=1)
            largest = np.argsort(-volumes)[:max_boxes]
            lower = lower[largest]
            upper = upper[largest]
    return lower, upper


def _remove_dominated(lower: Floats, upper: Floats, point: Floats) -> tuple[Floats, Floats]:
    """Return the corners of the boxes that are left without the region that a point dominates."""
    overlaps = (upper > point).all(axis=1)
    kept_lowers = [lower[~overlaps]]
    kept_uppers = [upper[~overlaps]]
    lower = lower[overlaps]
    upper = upper[overlaps]
    # Along each objective in turn, slice off the part of each box that is better than the point.
    for objective, loss in enumerate(point):
        reaches_below = lower[:, objective] < loss
        slice_upper = upper[reaches_below]
        slice_upper[:, objective] = loss
        kept_lowers.append(lower[reaches_below])
        kept_uppers.append(slice_upper)
        lower[reaches_below, objective] = loss
    return np.vstack(kept_lowers), np.vstack(kept_uppers)
