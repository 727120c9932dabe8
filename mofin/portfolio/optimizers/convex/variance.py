"""Least variance at many targets: a run of solves on one factorisation, proven all at once."""

import numpy as np

from mofin.core import Floats
from mofin.portfolio.optimizers.convex.curvature import VarianceRisk
from mofin.portfolio.optimizers.convex.quadratic import PROXIMAL, QuadraticSolver
from mofin.portfolio.optimizers.convex.solver import Optimum, allowed_gap

# A run is wasted from the first target at which it lacks a variable.
_LONGEST_RUN = 24


class VarianceSolver(QuadraticSolver):
    """A `QuadraticSolver` for a `VarianceRisk`, whose Hessian never changes."""

    _quadratic: VarianceRisk

    def _solve_next(self, targets: Floats, earlier: list[Optimum]) -> list[Optimum]:
        if len(earlier) < 2 or self._factorised_hessian is None:
            return super()._solve_next(targets, earlier)
        run = targets if self._works_on_all else targets[:_LONGEST_RUN]
        optima = self._proven_run(run, earlier[-2].point, earlier[-1].point)
        if len(optima) < len(targets):
            optima += super()._solve_next(targets[len(optima) :], earlier[-2:] + optima)
        return optima

    def _proven_run(self, targets: Floats, before: Floats, last: Floats) -> list[Optimum]:
        """Return the optima up to the first target that one step does not settle."""
        working = self._working
        solutions = [before[working], last[working]]
        found = []
        for least_gain in (targets - self._fixed_row_values[-1]).tolist():
            self._least[-1] = least_gain
            extrapolated = 2 * solutions[-1] - solutions[-2]
            self._model.update(
                f=self._quadratic.linear - PROXIMAL * extrapolated, blower=self._least
            )
            solution, _, status, info = self._model.solve()
            if status < 0:
                break
            solutions.append(solution)
            found.append(info["lam"])
        if not found:
            return []

        multipliers = np.array(found)
        values = self._on_bounds(np.array(solutions[2:]), multipliers[:, : len(working)])
        points = np.tile(self._fixed, (len(values), 1))
        points[:, working] = values
        risks, gradients = self._quadratic.risks_and_gradients(values)
        reduced_gradients = gradients + multipliers[:, len(working) :] @ self.matrix
        gaps = self._gaps(points, reduced_gradients)
        count = int(np.logical_and.accumulate(gaps.sum(axis=1) <= allowed_gap(risks)).sum())
        if count:
            self._point = points[count - 1]
            self._keep_multipliers(multipliers[count - 1])
        # What any later target lacks is freed now, for one factorisation in place of many.
        lacking = gaps[count:].max(axis=0, initial=0)
        lacking[working] = 0
        if lacking.any():
            self._free_steepest(np.flatnonzero(lacking), lacking)
        return [Optimum(points[row], risk, True) for row, risk in enumerate(risks[:count].tolist())]
