"""Least variance or squared shortfall, as a run of small warm-started quadratic programs.

Each step solves for the working set v alone, with a proximal term about the last step's v₀:

    min  ½vᵀHv + linear·v + ½ρ‖v − v₀‖²   within the polytope, with gain·z ≥ target

The rows' multipliers λ give every variable's reduced gradient, r = ∇risk + Aᵀλ. The duality gap is
Σ r_i·(z_i − the bound that r_i points to), and variables that add to it join the working set.
"""

from typing import NamedTuple

import daqp
import numpy as np

from mofin.core import Floats, Indices
from mofin.portfolio.constraints.polytope import Polytope
from mofin.portfolio.optimizers.convex.curvature import LocalQuadratic
from mofin.portfolio.optimizers.convex.solver import Optimum, RiskSolver, allowed_gap

DAQP_EQUALITY = 5  # daqp's code for a row that is an equality
DAQP_TOLERANCE = 1e-11
_DAQP_SETTINGS = {"primal_tol": DAQP_TOLERANCE, "eps_prox": 0, "eq_reduction": -1}

_MAX_STEPS = 300
_MAX_HALVINGS = 29
_FEW_VARIABLES = 32  # up to so many, all of them are the working set
_MIN_ADDED = 8
# A smaller working set must be factorised again, so it has to be smaller by this much.
_SHRINK_FACTOR = 1.5
_SHRINK_MARGIN = 4
# ρ. It makes a singular Hessian solvable, and its term vanishes as the steps settle.
PROXIMAL = 1e-7
# For when rounding makes a problem with a single feasible point look infeasible.
_STRONGER_PROXIMALS = (1e-5, 1e-3, 1e-1)
_NO_RISK = 1e-20


class _Step(NamedTuple):
    values: Floats  # (working,)
    risk: float
    is_full: bool  # whether it went all the way to the quadratic program's solution


class QuadraticSolver(RiskSolver):
    """Solves for a working set of variables, then frees those whose reduced gradient asks for it.

    The other variables stay as they are in `top`, so the small problem is always feasible.

    Args:
        polytope: The allowed z.
        gain: (variables,)
        top: An allowed z with the greatest gain. (variables,)
        quadratic: The risk.
    """

    def __init__(
        self, polytope: Polytope, gain: Floats, top: Floats, quadratic: LocalQuadratic
    ) -> None:
        super().__init__(polytope, gain, top)
        self._quadratic = quadratic
        self._point = top
        self._bound_multipliers = np.zeros(len(gain))
        self._row_multipliers: Floats = np.zeros(len(self.low))
        self._is_free = np.zeros(0, bool)  # of the working variables, at the last solution
        self._works_on_all = len(top) <= _FEW_VARIABLES
        self._restrict(np.flatnonzero((top > polytope.lower) | self._works_on_all))

    def risk(self, point: Floats) -> float:
        return self._quadratic.risk(point)

    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        self._drop_idle_variables()
        self._least[-1] = target - self._fixed_row_values[-1]
        self.low[-1] = target
        values = (self._point if guess is None else guess)[self._working]
        risk = np.inf
        for _ in range(_MAX_STEPS):
            self._quadratic.expand_at(values)
            solution = self._solve_restricted(values)
            if solution is None:
                break
            values, risk, is_full_step = self._line_search(values, solution, risk)
            self._point = self._fixed.copy()
            self._point[self._working] = values

            reduced_gradient = self._quadratic.gradient() + self._row_multipliers @ self.matrix
            gaps = self._gaps(self._point, reduced_gradient)
            if (is_full_step and gaps.sum() <= allowed_gap(risk)) or risk < _NO_RISK:
                return Optimum(self._point, risk, proven=True)

            gaps[self._working] = 0
            (entrants,) = (gaps > 0).nonzero()
            if len(entrants):
                self._free_steepest(entrants, reduced_gradient)
                values = self._point[self._working]
        point = self._point if np.isfinite(risk) else self.top
        return Optimum(point, self.risk(point), proven=False)

    def _gaps(self, points: Floats, reduced_gradients: Floats) -> Floats:
        """Return what each variable adds to the duality gap: (..., variables)."""
        better_bounds = np.where(reduced_gradients > 0, self.polytope.lower, self.polytope.upper)
        return reduced_gradients * (points - better_bounds)

    def _line_search(self, start: Floats, end: Floats, start_risk: float) -> _Step:
        """Go to `end`, or part of the way if new losing bars make that worse than staying."""
        risk = self._quadratic.move_to(end)
        halvings = 0
        while halvings < _MAX_HALVINGS and not risk <= start_risk + allowed_gap(risk) / 1000:
            end = (start + end) / 2
            risk = self._quadratic.move_to(end)
            halvings += 1
        return _Step(end, risk, halvings == 0)

    def _free_steepest(self, entrants: Indices, reduced_gradient: Floats) -> None:
        count = max(_MIN_ADDED, len(self._working) // 2)
        steepest = entrants[np.argsort(-np.abs(reduced_gradient[entrants]))[:count]]
        self._restrict(np.concatenate([self._working, steepest]))

    def _drop_idle_variables(self) -> None:
        """Fix again those that rest on a bound, at the value that they have in `top`."""
        working = self._working
        if self._works_on_all:
            return
        if len(working) <= _SHRINK_FACTOR * np.count_nonzero(self._is_free) + _SHRINK_MARGIN:
            return
        needed = ((self._point != self.top) | (self._bound_multipliers == 0))[working]
        if 0 < _SHRINK_FACTOR * np.count_nonzero(needed) < len(working) - _SHRINK_MARGIN:
            self._restrict(working[needed])

    def _restrict(self, working: Indices) -> None:
        if not len(working):  # the lower bounds use up the budget
            working = np.arange(1)
        self._working = working
        self._fixed = self.top.copy()
        self._fixed[working] = 0
        self._fixed_row_values = self.matrix @ self._fixed
        self._lower = self.polytope.lower[working]
        self._upper = self.polytope.upper[working]
        # daqp takes the limits of the variables and then those of the rows, in one array.
        self._least = np.concatenate([self._lower, self.low - self._fixed_row_values])
        self._most = np.concatenate([self._upper, self.high - self._fixed_row_values])
        self._working_matrix = self.matrix.take(working, axis=1)
        self._ridge = PROXIMAL * np.eye(len(working))
        self._factorised_hessian: Floats | None = None
        self._quadratic.restrict(working, self._fixed)

    def _solve_restricted(self, values: Floats) -> Floats | None:
        """Return the working variables that solve the small program, or None if daqp fails."""
        hessian = self._quadratic.hessian
        linear = self._quadratic.linear - PROXIMAL * values
        if self._factorised_hessian is None:
            self._set_up(values, PROXIMAL, warm_start=bool(np.isfinite(self.low[-1])))
        elif self._factorised_hessian is hessian:
            self._model.update(f=linear, blower=self._least)
        else:
            self._model.update(H=hessian + self._ridge, f=linear, blower=self._least)
        self._factorised_hessian = hessian

        solution, _, status, info = self._model.solve()
        for proximal in _STRONGER_PROXIMALS:
            if status >= 0:
                break
            self._set_up(values, proximal, warm_start=False)
            self._factorised_hessian = None
            solution, _, status, info = self._model.solve()
        if status < 0:
            return None

        self._keep_multipliers(info["lam"])
        return self._on_bounds(solution, info["lam"][: len(values)])

    def _keep_multipliers(self, multipliers: Floats) -> None:
        """Take daqp's, which are those of the working variables and then those of the rows."""
        of_bounds = multipliers[: len(self._working)]
        self._bound_multipliers[self._working] = of_bounds
        self._is_free = of_bounds == 0
        self._row_multipliers = multipliers[len(self._working) :]

    def _on_bounds(self, values: Floats, multipliers: Floats) -> Floats:
        """Put weights exactly on their bounds, so that an asset not held is 0 and not 1e-17."""
        values = np.where(multipliers > 0, self._upper, values)
        return np.where(multipliers < 0, self._lower, values)

    def _set_up(self, values: Floats, proximal: float, warm_start: bool) -> None:
        senses = np.zeros(len(self._least), dtype=np.intc)
        senses[len(values)] = DAQP_EQUALITY  # the first row is the budget
        multipliers = [self._bound_multipliers[self._working], self._row_multipliers]
        self._model = daqp.Model()
        self._model.settings = _DAQP_SETTINGS
        self._model.setup(
            self._quadratic.hessian + self._ridge * (proximal / PROXIMAL),
            self._quadratic.linear - proximal * values,
            self._working_matrix,
            self._most,
            self._least,
            senses,
            dual_start=np.concatenate(multipliers) if warm_start else None,
        )
