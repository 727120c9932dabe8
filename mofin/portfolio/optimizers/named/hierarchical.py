"""López de Prado's hierarchical risk parity."""

import itertools

import numpy as np

from mofin.core import Floats, Indices, Mask, checks
from mofin.portfolio.optimizers.named.base import ConstraintKind
from mofin.portfolio.optimizers.named.long_only import LONG_ONLY_REFUSALS, LongOnlyOptimizer, among
from mofin.portfolio.problem import Problem

LINKAGES = ("ward", "single", "complete", "average", "weighted", "centroid", "median")

# Up to here scipy orders the leaves in a few milliseconds, and numba takes far longer to load.
_FEWEST_COMPILED = 128
# Up to here two orderings by scipy are no later than loading numba, let alone compiling.
_MOST_FOR_SCIPY = 550
_large_orderings = itertools.count()
_LEAST_VARIANCE = 1e-300  # of a half whose assets cancel each other

_REFUSALS = {
    **LONG_ONLY_REFUSALS,
    ConstraintKind.GROUPS: "its clusters cut across your groups. risk_parity takes them.",
    ConstraintKind.EXPOSURES: "its clusters take no heed of factors. risk_parity takes them.",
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
        covariance = among(problem.sample.covariance, np.flatnonzero(is_sized))
        order = _leaf_order(covariance, self.linkage)
        weights = np.empty(len(order))
        weights[order] = _bisected(
            among(covariance, order),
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
    scales = 1 / np.sqrt(covariance.diagonal())
    distances = covariance * (-scales / 2)
    distances *= scales[:, None]
    distances += 0.5
    np.sqrt(distances.clip(0, 1, out=distances), out=distances)
    condensed = squareform(distances, checks=False)
    tree = hierarchy.linkage(condensed, linkage)  # type: ignore[arg-type]
    if _repays_numba(len(covariance)):
        from mofin.portfolio.optimizers.named.leaf_order import ordered_leaves

        listed = hierarchy.leaves_list(tree).astype(np.int64)
        order = ordered_leaves(tree[:, :2].astype(np.int64), among(distances, listed), listed)
        if len(order):
            return order
    return hierarchy.leaves_list(hierarchy.optimal_leaf_ordering(tree, condensed)).astype(np.intp)


def _repays_numba(leaves: int) -> bool:
    """Both ways give the same order. A command needs one or two, and a backtest many."""
    if leaves < _FEWEST_COMPILED:
        return False
    return next(_large_orderings) >= 2 or leaves > _MOST_FOR_SCIPY


def _bisected(covariance: Floats, lower: Floats, upper: Floats, total: float) -> Floats:
    """Return the weights of assets that are already in order: (assets,)."""
    assets = len(covariance)
    rows = np.arange(assets)
    # Within a stretch, assets count in inverse proportion to their variances.
    held = 1 / covariance.diagonal()
    running = np.cumulative_sum(covariance * held, axis=1, include_initial=True)

    # All the stretches of one depth are halved at once. One of a single asset stays as it is.
    starts = np.zeros(1, int)
    weights = np.array([total])
    while len(starts) < assets:
        sizes = np.diff(starts, append=assets)
        is_halved = sizes > 1
        halves = np.union1d(starts, starts + sizes // 2)
        half_sizes = np.diff(halves, append=assets)
        first = np.repeat(halves, half_sizes)
        last = np.repeat(halves + half_sizes, half_sizes)
        with_own_half = held * (running[rows, last] - running[rows, first])
        variances = np.add.reduceat(with_own_half, halves) / np.add.reduceat(held, halves) ** 2
        variances = variances.clip(min=_LEAST_VARIANCE)
        least = np.add.reduceat(lower, halves)
        most = np.add.reduceat(upper, halves)

        left = np.searchsorted(halves, starts[is_halved])
        right = left + 1
        shared = weights[is_halved]
        to_left = shared * (variances[right] / (variances[left] + variances[right]))
        to_left = to_left.clip(least[left], most[left])
        to_left = to_left.clip(shared - most[right], shared - least[right])
        weights = np.repeat(weights, 1 + is_halved)
        weights[left] = to_left
        weights[right] = shared - to_left
        starts = halves
    return weights
