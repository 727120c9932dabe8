"""Expected hypervolume improvement (EHVI), for independent normal losses."""

import numpy as np

from mofin.core import Floats, Indices, compiled
from mofin.pareto import non_dominated
from mofin.tuning.acquisition import Acquisition, fill_improvements

MAX_BOXES = 2000
_LOWER, _UPPER = range(2)  # the corners of a box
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
        corners = _undominated_boxes(losses, reference, max_boxes)
        self.box_count = len(corners)
        # Boxes share few distinct edges, so ψ is computed once for each.
        self._edges = []
        self._rows = np.empty(corners.shape, np.intp)  # of each corner, among all the edges
        first_row = 0
        for objective in range(len(reference)):
            edges, places = np.unique(corners[..., objective], return_inverse=True)
            self._rows[..., objective] = first_row + places.reshape(-1, 2)
            self._edges.append((edges, slice(first_row, first_row + len(edges))))
            first_row += len(edges)
        self._edge_count = first_row

    def log_value(self, means: Floats, deviations: Floats) -> Floats:
        # Each ψ is divided by the reference's, the largest, so that products do not underflow.
        psi = np.empty((self._edge_count, len(means)))
        log_scales = np.empty(means.T.shape)
        for (edges, rows), mean, deviation, log_scale in zip(
            self._edges, means.T.copy(), deviations.T.copy(), log_scales, strict=True
        ):
            fill_improvements(edges, mean, deviation, psi[rows], log_scale)
        volumes = np.zeros(len(means))
        _add_volumes(psi, self._rows, volumes, np.empty(len(means)))
        return np.asarray(log_scales.sum(axis=0) + np.log(np.maximum(volumes, _LEAST_IMPROVEMENT)))


@compiled(_nrt=False)
def _add_volumes(psi: Floats, rows: Indices, totals: Floats, volumes: Floats) -> None:
    for box in range(len(rows)):
        for objective in range(rows.shape[2]):
            lower = psi[rows[box, _LOWER, objective]]
            upper = psi[rows[box, _UPPER, objective]]
            for candidate in range(len(totals)):
                side = upper[candidate] - lower[candidate]
                volumes[candidate] = volumes[candidate] * side if objective else side
        for candidate in range(len(totals)):
            totals[candidate] += volumes[candidate]


def _undominated_boxes(losses: Floats, reference: Floats, max_boxes: int) -> Floats:
    """Return disjoint boxes that fill the undominated region: (boxes, 2 corners, objectives)."""
    front = losses[non_dominated(losses) & (losses < reference).all(axis=1)]
    objectives = len(reference)
    boxes = np.array([[np.full(objectives, -np.inf), reference]], float)
    # In this order, what is cut off along the first objective is never split again.
    for point in front[np.argsort(front[:, 0], kind="stable")]:
        left = np.empty((len(boxes) * objectives, 2, objectives))
        boxes = left[: _remove_dominated(boxes, point, left)]
        if len(boxes) > max_boxes:
            ideal = front.min(axis=0)
            floor = ideal - _FLOOR_MARGIN * (reference - ideal)
            volumes = (boxes[:, _UPPER] - np.maximum(boxes[:, _LOWER], floor)).prod(axis=1)
            boxes = boxes[np.argsort(-volumes)[:max_boxes]]
    return boxes


@compiled(_nrt=False)
def _remove_dominated(boxes: Floats, point: Floats, left: Floats) -> int:
    """Fill `left` with the boxes less the region that a point dominates, and return how many."""
    count = 0
    for box in range(len(boxes)):
        overlaps = True
        for objective in range(len(point)):
            overlaps &= boxes[box, _UPPER, objective] > point[objective]
        # Along each objective in turn, slice off the part that is better than the point.
        for cut in range(len(point) if overlaps else 1):
            if overlaps and boxes[box, _LOWER, cut] >= point[cut]:
                continue
            for objective in range(len(point)):
                left[count, _LOWER, objective] = boxes[box, _LOWER, objective]
                left[count, _UPPER, objective] = boxes[box, _UPPER, objective]
            if overlaps:
                left[count, _UPPER, cut] = boxes[box, _LOWER, cut] = point[cut]
            count += 1
    return count
