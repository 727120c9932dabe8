"""The greatest mean less a multiple of variance, after the cost of trading there."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import Covariance, Linear, Quadratic
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.polytope import LinearLimit, Polytope
from mofin.portfolio.optimizers.conic.program import RiskLimit
from mofin.portfolio.optimizers.conic.solver import ConicSolver, any_trades, needs_conic_solver
from mofin.portfolio.optimizers.conic.terms import value_of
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
    risk_limits: Sequence[RiskLimit] = (),
) -> Floats | None:
    """Return the weights with the most gain − aversion·wᵀΣw, or None if they cannot be proven.

    Args:
        gain: The mean, perhaps with costs and impact of trading from the set's holdings.
        covariance: Σ, (assets, assets), perhaps in factor form.
        aversion: Above zero.
        feasible_set: The allowed weights, with a fixed budget. Its cardinality is ignored.
        limits: Further limits.
        risk_limits: Those that are convex but not linear.
    """
    variance = Quadratic(covariance)
    if not needs_conic_solver([gain, variance]):
        weights = _within_linear_limits(gain, variance, aversion, feasible_set, limits)
        if weights is None or all(
            value_of(form, weights, feasible_set.holdings) <= most for form, most in risk_limits
        ):
            return weights
    forms = [gain, *(limit.form for limit in risk_limits)]
    polytope = Polytope(feasible_set, limits, any_trades(forms))
    solver = ConicSolver(polytope, [variance, gain.times(-1 / aversion)], risk_limits)
    try:
        point, proven = solver.solve()
    except InfeasibleError:
        return None
    return _weights_of(polytope, point) if proven else None


def _within_linear_limits(
    gain: Linear,
    variance: Quadratic,
    aversion: float,
    feasible_set: FeasibleSet,
    limits: Sequence[LinearLimit],
) -> Floats | None:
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
    constant = np.abs(gain.coefficients).max() * polytope.most_gross / aversion
    matrix = polytope.lift(polytope.lift(variance.dense()).T).T
    solver = QuadraticSolver(polytope, 0 * gain_row, start, VarianceRisk(matrix, linear, constant))
    optimum = solver.solve(NO_TARGET)
    return _weights_of(polytope, optimum.point) if optimum.proven else None


def _weights_of(polytope: Polytope, point: Floats) -> Floats:
    return np.asarray(polytope.feasible_set.relaxed.clean(polytope.weights(point)[None])[0])
