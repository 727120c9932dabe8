"""The least risk at each target of gain, within limits on other risks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import FactorCovariance, Form, Linear, Quadratic
from mofin.portfolio.constraints.polytope import Polytope
from mofin.portfolio.optimizers.conic.program import RiskLimit
from mofin.portfolio.optimizers.conic.solver import ConicSolver
from mofin.portfolio.optimizers.conic.terms import value_of
from mofin.portfolio.optimizers.convex.solver import NO_TARGET, Optimum, RiskSolver, Ties

_BINDING = 1e-6  # a risk within this share of its limit is at it
_LEAST_PIVOT = 1e-9  # as a share of the mean variance
_TILT = 1e-6
_SAME_WEIGHT = 2e-5
_TOP_MARGIN = 1e-8  # an interior method needs an interior


class ConicRiskSolver(RiskSolver):
    """A `RiskSolver` for any forms.

    Args:
        polytope: The allowed z.
        gain: On a scale near 1, perhaps with impact.
        risk: What is to be least.
        limits: On other forms.

    Attributes:
        top_is_unique: Whether `top` is surely the only point with its gain.

    Raises:
        InfeasibleError: If no portfolio meets the limits.
    """

    def __init__(
        self, polytope: Polytope, gain: Linear, risk: Form, limits: Sequence[RiskLimit]
    ) -> None:
        self.polytope = polytope
        self._shortfall = gain.times(-1)
        gain_row = polytope.lift_form(gain)
        vertex = polytope.best_vertex(gain_row)
        if vertex is None:
            raise InfeasibleError("No portfolio meets the limits together.")
        top = vertex.point
        self.top_is_unique = vertex.unique
        if gain.has_impact or any(self._value(form, top) > most for form, most in limits):
            top, self.top_is_proven = ConicSolver(polytope, [self._shortfall], limits).solve()
            self.top_is_unique = self._is_only_top(top, limits)
        super().__init__(polytope, gain_row, top)
        probe = 0.0 if self._is_strictly_convex(risk) else 1e-3
        self.ties = Ties(gain=1e-6, risk=3e-9, probe=probe)
        self._solver = ConicSolver(polytope, [risk], limits)

    def gain(self, point: Floats) -> float:
        return -self._value(self._shortfall, point)

    def risk(self, point: Floats) -> float:
        return self._solver.loss(point)

    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        further = None
        if target != NO_TARGET:
            further = RiskLimit(self._shortfall, -min(target, self.gain(self.top) - _TOP_MARGIN))
        try:
            point, proven = self._solver.solve(further, guess)
        except InfeasibleError:  # which only rounding can make it, if the top is allowed
            if not self.top_is_proven:
                raise
            point, proven = self.top, False
        return Optimum(point, self.risk(point), proven)

    def _value(self, form: Form, point: Floats) -> float:
        return value_of(form, self.polytope.weights(point), self.polytope.feasible_set.holdings)

    def _is_only_top(self, top: Floats, limits: Sequence[RiskLimit]) -> bool:
        shortfall = self._shortfall
        if np.all(shortfall.impact) or any(
            self._value(form, top) > (1 - _BINDING) * most and self._is_strictly_convex(form)
            for form, most in limits
        ):
            return True
        # It lies in the middle of any ties, and the least tilt of the gain would move it off.
        tilt = np.random.default_rng(0).normal(0, _TILT, len(shortfall.coefficients))
        tilted = replace(shortfall, coefficients=shortfall.coefficients + tilt)
        moved, proven = ConicSolver(self.polytope, [tilted], limits).solve()
        distances = np.abs(self.polytope.weights(moved) - self.polytope.weights(top))
        return proven and bool(distances.max() < _SAME_WEIGHT)

    def _is_strictly_convex(self, form: Form) -> bool:
        if not isinstance(form, Quadratic):
            return False
        assets = self.polytope.feasible_set.dimension
        if isinstance(form.matrix, FactorCovariance):
            pivots = form.matrix.specific[:assets]
        else:
            try:
                pivots = np.linalg.cholesky(form.matrix[:assets, :assets]).diagonal() ** 2
            except np.linalg.LinAlgError:
                return False
        return bool(pivots.min() > _LEAST_PIVOT * form.matrix.diagonal().mean())
