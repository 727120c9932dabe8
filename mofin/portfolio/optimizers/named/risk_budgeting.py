"""Weights whose shares of risk are given, by Newton's method on a convex problem.

    min  ½yᵀΣy − Σ b_i·log y_i   subject to  G·y ≤ 0

Where no row of G binds, the optimum has y_i·(Σy)_i = b_i: each asset's share of the variance is
its budget b_i. The weights are y scaled to their sum. Each step is solved for u = Δy / y, in which
the Hessian is well scaled whatever the volatilities are.
"""

import daqp
import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.portfolio.optimizers.convex.quadratic import DAQP_TOLERANCE
from mofin.portfolio.optimizers.named.riskless import is_fully_hedged
from mofin.portfolio.optimizers.named.tangency import NoRiskError

_MAX_STEPS = 200
_COORDINATE_SWEEPS = 8
_MOST_FALL = 0.9  # of a holding in one step, which keeps it above zero
_SETTLED = 1e-7  # a step's relative size. The error that it leaves is about the square of that.
_MET = 1e-12
_OUT_OF_REACH = "No portfolio that holds some of every asset meets the limits together."


def budgeted_weights(covariance: Floats, budgets: Floats, cone: Floats) -> Floats:
    """Return the weights, which sum to 1: (assets,).

    Args:
        covariance: Σ, with no variance of zero. (assets, assets)
        budgets: Each asset's share of risk, above zero. They sum to 1. (assets,)
        cone: G, the limits on the weights as rows that must not exceed zero. (limits, assets)

    Raises:
        InfeasibleError: If no weights meet the limits. A `NoRiskError` if some have no risk.
    """
    holdings = _first_guess(covariance, budgets)
    # A limit joins the problem only once it is broken, so most problems never have any.
    is_heeded = np.zeros(len(cone), bool)
    for _ in range(_MAX_STEPS):
        if is_fully_hedged(holdings, covariance):
            raise NoRiskError("Some long portfolio has no risk.")
        is_heeded |= cone @ holdings > _MET * holdings.sum()
        step = _newton_step(covariance, budgets, cone[is_heeded], holdings)
        holdings = holdings * (1 + step * _MOST_FALL / max(-step.min(), _MOST_FALL))
        weights = holdings / holdings.sum()
        if np.abs(step).max() <= _SETTLED and not (cone[~is_heeded] @ weights > _MET).any():
            return np.asarray(weights)
    raise InfeasibleError(_OUT_OF_REACH)


def _first_guess(covariance: Floats, budgets: Floats) -> Floats:
    """Return holdings near the optimum without limits, from steps that need no factorisation."""
    variances = covariance.diagonal()
    holdings = np.sqrt(budgets / variances)
    for _ in range(_COORDINATE_SWEEPS):
        if is_fully_hedged(holdings, covariance):
            break
        marginal = covariance @ holdings
        scale = np.sqrt(holdings @ marginal)
        holdings = holdings / scale
        # Each asset's best holding given the others' solves a quadratic. Go half of the way.
        from_others = marginal / scale - variances * holdings
        root = np.sqrt(from_others**2 + 4 * variances * budgets)
        holdings = np.sqrt(holdings * (root - from_others) / (2 * variances))
    return np.asarray(holdings)


def _newton_step(covariance: Floats, budgets: Floats, cone: Floats, holdings: Floats) -> Floats:
    """Return the step as a share of each holding: (assets,)."""
    hessian = covariance * holdings * holdings[:, None]
    gradient = hessian.sum(axis=1) - budgets
    hessian[np.diag_indices_from(hessian)] += budgets
    if not len(cone):
        return np.asarray(-np.linalg.solve(hessian, gradient))
    rows = cone * holdings
    rows /= np.abs(rows).max(axis=1, keepdims=True)
    size = len(budgets)  # which brings the Hessian's diagonal near to 1
    step, _, status, _ = daqp.solve(
        hessian * size, gradient * size, rows, -rows.sum(axis=1), primal_tol=DAQP_TOLERANCE
    )
    if status < 0:
        raise InfeasibleError(_OUT_OF_REACH)
    return np.asarray(step)
