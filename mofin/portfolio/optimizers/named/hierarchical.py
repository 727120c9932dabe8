"""López de Prado's hierarchical risk parity."""

import numpy as np

from mofin.core import Floats, Indices, Mask, checks
from mofin.portfolio.optimizers.named.base import ConstraintKind
from mofin.portfolio.optimizers.named.long_only import LONG_ONLY_REFUSALS, LongOnlyOptimizer
from mofin.portfolio.problem import Problem

LINKAGES = ("ward", "single", "complete", "average", "weighted", "centroid", "median")

_CUTS_ACROSS = "it only splits clusters in two, and those cut across them. risk_parity takes them."
_REFUSALS = {
    **LONG_ONLY_REFUSALS,
    ConstraintKind.GROUPS: _CUTS_ACROSS,
    ConstraintKind.LIMITS: "it has no objective to give up for them. risk_parity takes them.",
}


class HierarchicalRiskParity(LongOnlyOptimizer):
    """Line the assets up by their correlations, and halve the line again and again.

    The assets are clustered on the distance √((1 − ρ) / 2), and the tree's leaves are ordered so
    that neighbours are near. Each half of a stretch gets weight in inverse proportion to its
    variance, as far as the bounds on its assets allow.

    Args:
        linkage: The distance between clusters: "ward", "single" (the original paper's),
            "complete", "average", "weighted", "centroid" or "median".
    """

    name = saved_as = "hrp"
    refuses = _REFUSALS

    def __init__(self, linkage: str = "ward") -> None:
        self.linkage = checks.one_of("linkage", linkage, LINKAGES)

    def describe(self) -> str:
        return f"hierarchical risk parity ({self.linkage} linkage)"

    def _divide(self, problem: Problem, is_sized: Mask, others: Floats) -> Floats:
        feasible_set = problem.feasible_set
        covariance = problem.sample.covariance[is_sized][:, is_sized]
        order = _leaf_order(covariance, self.linkage)
        weights = np.empty(len(order))
        weights[order] = _bisected(
            covariance[order][:, order],
            feasible_set.lower[is_sized][order],
            feasible_set.upper[is_sized][order],
            feasible_set.budget - others.sum(),
        )
        return weights


def _leaf_order(covariance: Floats, linkage: str) -> Indices:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(covariance) == 1:
        return np.arange(1)
    volatilities = np.sqrt(covariance.diagonal())
    correlations = squareform(covariance / volatilities / volatilities[:, None], checks=False)
    distances = np.sqrt(np.clip((1 - correlations) / 2, 0, 1))
    tree = hierarchy.linkage(distances, linkage, optimal_ordering=True)
    return hierarchy.leaves_list(tree)


def _bisected(covariance: Floats, lower: Floats, upper: Floats, total: float) -> Floats:
    """Return the weights of assets that are already in order: (assets,)."""
    inverse_variances = 1 / covariance.diagonal()

    def variance_of(stretch: slice) -> float:
        held = inverse_variances[stretch]
        return float(held @ covariance[stretch, stretch] @ held / held.sum() ** 2)

    weights = np.empty(len(covariance))
    stretches = [(0, len(weights), total)]
    while stretches:
        start, end, weight = stretches.pop()
        if end - start == 1:
            weights[start] = weight
            continue
        middle = (start + end) // 2
        left = slice(start, middle)
        right = slice(middle, end)
        left_variance = variance_of(left)
        right_variance = variance_of(right)
        to_left = weight * right_variance / (left_variance + right_variance)
        least = max(lower[left].sum(), weight - upper[right].sum())
        most = min(upper[left].sum(), weight - lower[right].sum())
        to_left = min(max(to_left, least), most)
        stretches += [(start, middle, to_left), (middle, end, weight - to_left)]
    return weights
