"""Expected hypervolume improvement, for independent normal costs.

The region below the reference that no point dominates is split into boxes [l, u]. Then
EHVI = Σ_boxes Π_j (ψ_j(u_j) − ψ_j(l_j)), where ψ(a) = E max(a − cost, 0) = σ(zΦ(z) + φ(z)).
"""

import math

import numpy as np
from scipy.special import erfcx, ndtr

from mofin.core import Floats
from mofin.pareto import non_dominated

MOST_BOXES = 2000
_FAR = 1e4  # deviations, past which the tail formula cancels to nothing


def log_improvement(bound: Floats | float, mean: Floats, deviation: Floats) -> Floats:
    """ln E max(bound − cost, 0), which still ranks candidates where the value itself underflows."""
    z = np.maximum((bound - mean) / deviation, -1e100)
    log_density = -z * z / 2 - math.log(2 * math.pi) / 2
    near, far = np.maximum(z, -5.0), np.clip(-z, 5.0, _FAR)
    body = np.log(near * ndtr(near) + np.exp(-near * near / 2) / math.sqrt(2 * math.pi))
    tail = log_density + np.log1p(-far * math.sqrt(math.pi / 2) * erfcx(far / math.sqrt(2)))
    return np.asarray(np.log(deviation) + np.where(z > -5, body, tail))


def open_boxes(costs: Floats, reference: Floats, most: int = MOST_BOXES) -> tuple[Floats, Floats]:
    """The lower and upper corners of disjoint boxes that fill the undominated region.

    Past `most` boxes the smallest are dropped, which makes the improvement a lower bound.
    """
    costs = costs[non_dominated(costs) & (costs < reference).all(axis=1)]
    lower, upper = np.full((1, len(reference)), -np.inf), reference[None].astype(float)
    # In this order, what is cut off along the first cost is never split again.
    for point in costs[np.argsort(costs[:, 0], kind="stable")]:
        hit = (upper > point).all(axis=1)
        lowers, uppers = [lower[~hit]], [upper[~hit]]
        lower, upper = lower[hit], upper[hit]
        for axis, cost in enumerate(point):
            below = lower[:, axis] < cost
            lowers.append(lower[below])
            uppers.append(upper[below])
            uppers[-1][:, axis] = lower[below, axis] = cost
        lower, upper = np.vstack(lowers), np.vstack(uppers)
        if len(lower) > most:
            floor = costs.min(axis=0) - 0.1 * (reference - costs.min(axis=0))
            largest = np.argsort(-(upper - np.maximum(lower, floor)).prod(axis=1))[:most]
            lower, upper = lower[largest], upper[largest]
    return lower, upper


class HypervolumeGain:
    """The logarithm of the expected gain over some costs, short of a reference."""

    def __init__(self, costs: Floats, reference: Floats, most: int = MOST_BOXES) -> None:
        corners = np.stack(open_boxes(costs, reference, most))
        self.boxes = corners.shape[1]
        # Boxes share few distinct edges, so ψ is computed once for each.
        self.edges = [
            np.unique(corners[..., j], return_inverse=True) for j in range(len(reference))
        ]

    def __call__(self, means: Floats, deviations: Floats) -> Floats:
        """A value for each row of candidates by costs."""
        shares, scale = np.ones((self.boxes, len(means))), np.zeros(len(means))
        for (edges, places), mean, deviation in zip(self.edges, means.T, deviations.T, strict=True):
            logs = log_improvement(edges[:, None], mean, deviation)
            relative = np.exp(logs - logs[-1])
            lower, upper = places.reshape(2, -1)
            shares *= relative[upper] - relative[lower]
            scale += logs[-1]
        return np.asarray(scale + np.log(np.maximum(shares.sum(axis=0), 1e-300)))
