"""The greatest reward over volatility, for a reward that is linear in the weights.

Every portfolio on the frontier of reward r against variance V solves, for some risk tolerance τ,

    min  ½V(w) − τ·r(w)

and the ratio r/√V peaks where V = τ·r. Along the frontier V − τ·r is piecewise linear in τ, so a
secant step lands on its root exactly, even where the peak is a corner.
"""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, Indices, InfeasibleError
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.polytope import LinearLimit, Polytope
from mofin.portfolio.optimizers.convex.curvature import LocalQuadratic, VarianceRisk
from mofin.portfolio.optimizers.convex.quadratic import QuadraticSolver
from mofin.portfolio.optimizers.convex.solver import NO_TARGET
from mofin.portfolio.optimizers.named.riskless import is_fully_hedged

_NO_REWARD = 1e-10  # as a share of the largest asset's
_TOLERANCE = 1e-9  # of V − τ·r, as a share of V
_MAX_STEPS = 200
_FIRST_SHRINKAGE = 8  # a first guess: diversifying cuts V/r about this much among stocks
_MOST_SHRINKAGE = 4  # of τ in one step, until the root is bracketed


class NoRewardError(InfeasibleError):
    """No allowed portfolio has a reward above zero."""


class NoRiskError(InfeasibleError):
    """An allowed portfolio has a reward and no risk, so the ratio has no limit."""


def tangency_weights(
    rewards: Floats, covariance: Floats, feasible_set: FeasibleSet, limits: Sequence[LinearLimit]
) -> Floats:
    """Return the allowed weights with the greatest rewards·w / √(wᵀΣw): (assets,).

    Args:
        rewards: Each asset's. (assets,)
        covariance: Σ. (assets, assets)
        feasible_set: The allowed weights, with a fixed budget and no cardinality.
        limits: Further limits.

    Raises:
        InfeasibleError: If nothing meets the limits. A `NoRewardError` or a `NoRiskError` if the
            ratio has no peak above zero.
    """
    frontier = _Frontier(rewards, covariance, Polytope(feasible_set, limits))
    # The peak's tolerance is its volatility over its ratio, so no riskier portfolio's V/r is less.
    high = frontier.variance / frontier.reward
    low = 0.0
    tolerance = high / _FIRST_SHRINKAGE
    last = None
    for _ in range(_MAX_STEPS):
        frontier.solve(tolerance)
        slack = frontier.variance - tolerance * frontier.reward
        if abs(slack) <= _TOLERANCE * frontier.variance or high - low <= _TOLERANCE * high:
            break
        if slack < 0:
            high = frontier.variance / frontier.reward
        else:
            low = tolerance
        following = frontier.variance / frontier.reward if frontier.reward > 0 else high
        if last is not None:
            last_tolerance, last_slack = last
            slope = (slack - last_slack) / (tolerance - last_tolerance)
            following = tolerance - slack / slope if slope else low
        if not low:
            following = max(following, high / _MOST_SHRINKAGE)
        if not low < following <= high or following == tolerance:
            following = (low + high) / 2
        last = (tolerance, slack)
        tolerance = following
    else:
        raise ArithmeticError("The search for the best ratio did not settle.")
    return np.asarray(feasible_set.clean(frontier.weights[None])[0])


class _Frontier:
    """One point of the frontier at a time, scaled so that typical risks and rewards are near 1."""

    def __init__(self, rewards: Floats, covariance: Floats, polytope: Polytope) -> None:
        self._covariance = covariance
        self._polytope = polytope
        self._rewards = polytope.lift(rewards / (np.abs(rewards).max() or 1.0))
        top = polytope.best_vertex(self._rewards)
        if top is None:
            raise InfeasibleError("No portfolio meets the limits together.")
        if self._rewards @ top.point <= _NO_REWARD:
            raise NoRewardError("No allowed portfolio has a reward.")
        self._variance = VarianceRisk(polytope.lift(polytope.lift(covariance).T).T)
        self._utility = _VarianceLessReward(self._variance, self._rewards, top.point)
        self._solver = QuadraticSolver(polytope, self._rewards, top.point, self._utility)
        self._move_to(top.point)

    def solve(self, tolerance: float) -> None:
        self._utility.tolerance = tolerance
        self._move_to(self._solver.solve(NO_TARGET).point)

    def _move_to(self, point: Floats) -> None:
        self.weights = self._polytope.weights(point)
        self.reward = float(self._rewards @ point)
        self.variance = 2 * self._variance.risk(point)
        if self.reward > 0 and is_fully_hedged(self.weights, self._covariance):
            raise NoRiskError("An allowed portfolio has a reward and no risk.")


class _VarianceLessReward(LocalQuadratic):
    """½V(z) + τ·(the greatest reward − r(z)), which like a risk is never below zero."""

    def __init__(self, variance: VarianceRisk, rewards: Floats, top: Floats) -> None:
        self.tolerance = 0.0
        self._variance = variance
        self._rewards = rewards
        self._greatest = float(rewards @ top)

    def restrict(self, working: Indices, fixed: Floats) -> None:
        self._variance.restrict(working, fixed)
        self._working_rewards = self._rewards[working]
        self._unearned = self._greatest - float(self._rewards @ fixed)
        self.hessian = self._variance.hessian
        self.expand_at(fixed[working])

    def expand_at(self, values: Floats) -> None:
        self.linear = self._variance.linear - self.tolerance * self._working_rewards

    def move_to(self, values: Floats) -> float:
        forgone = self._unearned - float(self._working_rewards @ values)
        return self._variance.move_to(values) + self.tolerance * forgone

    def gradient(self) -> Floats:
        return self._variance.gradient() - self.tolerance * self._rewards

    def risk(self, point: Floats) -> float:
        forgone = self._greatest - float(self._rewards @ point)
        return self._variance.risk(point) + self.tolerance * forgone
