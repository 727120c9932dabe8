"""The greatest mean less a multiple of variance, after the cost of trading there."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats
from mofin.objectives import Covariance, Linear, Quadratic
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.polytope import LinearLimit, Polytope
from mofin.portfolio.optimizers.convex.curvature import VarianceRisk
from mofin.portfolio.optimizers.convex.quadratic import QuadraticSolver
from mofin.portfolio.optimizers.convex.solver import NO_TARGET

# Holdings that break no row by more than this are a place to start from.
_ALREADY_ALLOWED = 1e-12


def greatest_utility(
    gain: Linear,
    covariance: Covariance,
    aversion: float,
    feasible_set: FeasibleSet,
    limits: Sequence[LinearLimit] = (),
) -> Floats | None:
    """Return the weights with the most gain − aversion·wᵀΣw, or None if they cannot be proven.

    Args:
        gain: The mean, perhaps with a cost of trading from the set's holdings.
        covariance: Σ, (assets, assets).
        aversion: Above zero.
        feasible_set: The allowed weights, with a fixed budget. Its cardinality is ignored.
        limits: Further limits.
    """
    polytope = Polytope(feasible_set, limits, trades=gain.trades)
    gain_row = polytope.lift_form(gain)
    start = polytope.lower
    values = polytope.rows.matrix @ start
    breach = np.maximum(polytope.rows.low - values, values - polytope.rows.high).max()
    # With a cost, the least point is the holdings, and few of them will change.
    if not (gain.trades and breach <= _ALREADY_ALLOWED):
        towards = Linear(0 * gain.coefficients, trading=-1) if gain.trades else gain
        row = polytope.lift_form(towards)
        vertex = polytope.best_vertex(row / (np.abs(row).max() or 1))
        if vertex is None:
            return None
        start = vertex.point

    # The loss is ½zᵀQz + linear·z, plus a constant that keeps it above zero as a risk is.
    linear = -gain_row / (2 * aversion)
    gross = feasible_set.budget - 2 * feasible_set.lower.clip(max=0).sum()
    constant = np.abs(gain.coefficients).max() * min(gross, feasible_set.max_leverage) / aversion
    matrix = polytope.lift(polytope.lift(Quadratic(covariance).dense()).T).T
    solver = QuadraticSolver(polytope, 0 * gain_row, start, VarianceRisk(matrix, linear, constant))
    optimum = solver.solve(NO_TARGET)
    if not optimum.proven:
        return None
    return np.asarray(feasible_set.relaxed.clean(polytope.weights(optimum.point)[None])[0])
