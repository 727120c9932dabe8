"""Least variance or squared shortfall, as a run of small warm-started quadratic programs."""

import daqp
import numpy as np

from mofin.core import Floats, Indices
from mofin.portfolio.constraints.polytope import Program
from mofin.portfolio.optimizers.convex.curvature import Curvature
from mofin.portfolio.optimizers.convex.solver import Optimum, RiskSolver, allowed_gap

_MAX_STEPS = 300
_FEWEST_ADDED = 8
# A pull towards the previous step makes a singular Hessian solvable, and vanishes as steps settle.
_PROXIMAL = 1e-7
# For when rounding makes a problem with a single feasible point look infeasible.
_STRONGER_PULLS = (1e-5, 1e-3, 1e-1)
_NO_RISK = 1e-20
EQUALITY = 5
_SETTINGS = {"primal_tol": 1e-11, "eps_prox": 0, "eq_reduction": -1}


class QuadraticSolver(RiskSolver):
    """Solves for a working set of assets, then frees those whose reduced gradient asks for it.

    The other assets stay as they are in `top`, so the small problem is always feasible.
    """

    def __init__(self, program: Program, gain: Floats, top: Floats, curvature: Curvature) -> None:
        super().__init__(program, gain, top)
        self._curvature = curvature
        self._weights = self.top
        self._bound_multipliers = np.zeros(len(gain))
        self._row_multipliers = np.zeros(len(self.low))
        self._restrict(np.flatnonzero(self.top > program.lower))

    def risk(self, weights: Floats) -> float:
        return self._curvature.risk(weights)

    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        self._drop_idle_assets()
        self._least[-1] = target - self._held[-1]
        self.low[-1] = target
        point = (self._weights if guess is None else guess)[self._working]
        self._curvature.expect(point)
        risk = np.inf
        for _ in range(_MAX_STEPS):
            step = self._solve_restricted(point)
            if step is None:
                break
            point, risk, whole = self._descend(point, step, risk)
            self._weights = self._rest.copy()
            self._weights[self._working] = point
            reduced = self._curvature.gradient() + self._row_multipliers @ self.matrix
            shortfalls = self.shortfalls(self._weights, reduced)
            if (whole and shortfalls.sum() <= allowed_gap(risk)) or risk < _NO_RISK:
                return Optimum(self._weights, risk, proven=True)
            shortfalls[self._working] = 0
            (wanted,) = (shortfalls > 0).nonzero()
            if len(wanted):
                most = max(_FEWEST_ADDED, len(self._working) // 2)
                urgent = wanted[np.argsort(-np.abs(reduced[wanted]))[:most]]
                self._restrict(np.concatenate([self._working, urgent]))
                point = self._weights[self._working]
        weights = self._weights if np.isfinite(risk) else self.top
        return Optimum(weights, self.risk(weights), proven=False)

    def _descend(self, point: Floats, step: Floats, ceiling: float) -> tuple[Floats, float, bool]:
        """Go to `step`, or part of the way if new losing bars make that worse than staying."""
        for halvings in range(30):
            risk = self._curvature.move(step)
            if risk <= ceiling + allowed_gap(risk) / 1000 or halvings == 29:
                break
            step = (point + step) / 2
        return step, risk, halvings == 0

    def _drop_idle_assets(self) -> None:
        working = self._working
        needed = ((self._weights != self.top) | (self._bound_multipliers == 0))[working]
        if 0 < 1.5 * np.count_nonzero(needed) < len(working) - 4:
            self._restrict(working[needed])

    def _restrict(self, working: Indices) -> None:
        if not len(working):  # the lower bounds use up the budget
            working = np.arange(1)
        self._working = working
        self._rest = self.top.copy()
        self._rest[working] = 0
        self._held = self.matrix @ self._rest
        self._lower, self._upper = self.program.lower[working], self.program.upper[working]
        self._least = np.concatenate([self._lower, self.low - self._held])
        self._most = np.concatenate([self._upper, self.high - self._held])
        self._rows = self.matrix.take(working, axis=1)
        self._ridge = _PROXIMAL * np.eye(len(working))
        self._factorised: Floats | None = None
        self._curvature.restrict(working, self._rest)

    def _solve_restricted(self, point: Floats) -> Floats | None:
        size, hessian = len(point), self._curvature.hessian
        linear = self._curvature.linear - _PROXIMAL * point
        if self._factorised is None:
            self._set_up(point, _PROXIMAL, warm=bool(np.isfinite(self.low[-1])))
        elif self._factorised is hessian:
            self._model.update(f=linear, blower=self._least)
        else:
            self._model.update(H=hessian + self._ridge, f=linear, blower=self._least)
        self._factorised = hessian
        solution, _, status, info = self._model.solve()
        for pull in _STRONGER_PULLS:
            if status < 0:
                self._set_up(point, pull, warm=False)
                self._factorised = None
                solution, _, status, info = self._model.solve()
        if status < 0:
            return None
        on_bounds, self._row_multipliers = info["lam"][:size], info["lam"][size:]
        self._bound_multipliers[self._working] = on_bounds
        # Put weights exactly on their bounds, so that an asset not held is 0 and not 1e-17.
        return np.where(on_bounds < 0, self._lower, np.where(on_bounds > 0, self._upper, solution))

    def _set_up(self, point: Floats, pull: float, warm: bool) -> None:
        kinds = np.zeros(len(self._least), dtype=np.intc)
        kinds[len(point)] = EQUALITY
        start = np.concatenate([self._bound_multipliers[self._working], self._row_multipliers])
        self._model = daqp.Model()
        self._model.settings = _SETTINGS
        self._model.setup(
            self._curvature.hessian + self._ridge * (pull / _PROXIMAL),
            self._curvature.linear - pull * point,
            self._rows,
            self._most,
            self._least,
            kinds,
            dual_start=start if warm else None,
        )
