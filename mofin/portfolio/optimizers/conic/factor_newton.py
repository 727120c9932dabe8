"""A factor model's variance under linear limits, by Newton's method on the few multipliers.

Each x pays for its own stretch of its asset's specific variance, so the program is

    min  Σ (d·x² + c·x) + ‖Vx‖²   within the bounds and the rows Ax + b ≤ 0 (or = 0)

Given multipliers y for the factors and λ for the rows, the best x is −(c + Vᵀy + Aᵀλ)/2d, clipped
to its bounds. The dual is concave and piecewise quadratic, and has no more variables than factors
and rows. Where its gradient vanishes, that x is the optimum.
"""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Mask
from mofin.objectives import FactorCovariance, Linear, Quadratic
from mofin.portfolio.optimizers.conic.model import Model
from mofin.portfolio.optimizers.conic.program import Multipliers, Program, Result

_MAX_STEPS = 25
_MAX_HALVINGS = 20
_LEAST_SPECIFIC = 1e-6  # as a share of the mean
_MOST_BREACH = 1e-11
_MOST_GAP = 1e-11
_RIDGE = 1e-12  # for rows that depend on each other
_ROUNDING = 1e-13


class _Dual(NamedTuple):
    multipliers: Floats  # (factors + rows,)
    x: Floats  # (x,)
    value: float


def solve_factors(
    program: Program, guess: Floats, known: Multipliers | None
) -> tuple[Result, Multipliers] | None:
    """Return the optimum and its multipliers, or None if this method does not reach it.

    Args:
        program: Any. It takes one whose first loss is in factor form, and all else linear.
        guess: A point that may be near the optimum, and need not be allowed. (variables,)
        known: The multipliers there, from a program that differs only in its levels.
    """
    risk = program.losses[0]
    others = [*program.losses[1:], *(limit.form for limit in program.limits)]
    if not (isinstance(risk, Quadratic) and isinstance(risk.matrix, FactorCovariance)):
        return None
    if not all(isinstance(form, Linear) and not form.has_impact for form in others):
        return None
    specific = risk.matrix.specific[: program.polytope.feasible_set.dimension]
    if specific.min() <= _LEAST_SPECIFIC * specific.mean():
        return None
    return _FactorProgram(program, risk.matrix).solve(guess, known)


class _FactorProgram:
    def __init__(self, program: Program, covariance: FactorCovariance) -> None:
        self._model = model = Model(program)
        model.take_scenarios([])
        at_zero = model.evaluate(np.zeros(model.segments))
        self._specific = covariance.specific[model.owners] / program.size
        self._slopes = at_zero.jacobian[0] + 2 * self._specific * model.segment_starts()
        root = covariance.root().T[:, : len(at_zero.weights)]
        self._factors = len(root)
        self._matrix = np.vstack([model.spread(root) / np.sqrt(program.size), at_zero.jacobian[1:]])
        self._constants = np.append(np.zeros(self._factors), at_zero.values[1:])
        self._is_signed = np.arange(len(self._matrix)) >= self._factors + model.equalities

    def solve(self, guess: Floats, known: Multipliers | None) -> tuple[Result, Multipliers] | None:
        factors = self._factors
        start = np.zeros(len(self._matrix))
        start[:factors] = 2 * self._matrix[:factors] @ self._model.segments_of(guess)
        if known is not None:
            start[factors:] = known.rows
        dual = self._dual(start)
        for _ in range(_MAX_STEPS):
            gradient = self._matrix @ dual.x + self._constants
            gradient[:factors] -= dual.multipliers[:factors] / 2
            moves = ~self._is_signed | (dual.multipliers > 0) | (gradient > 0)
            gradient[~moves] = 0
            is_allowed = np.abs(gradient[factors:]).max() <= _MOST_BREACH
            if is_allowed and gradient[:factors] @ gradient[:factors] <= _MOST_GAP:
                result = Result(self._model.point_of(dual.x), proven=True)
                return result, Multipliers(dual.multipliers[factors:], [])
            better = self._along(dual, self._newton_step(dual, gradient, moves))
            if better is None:
                break
            dual = better
        return None

    def _dual(self, multipliers: Floats) -> _Dual:
        multipliers = np.where(self._is_signed & (multipliers < 0), 0, multipliers)
        slopes = self._slopes + multipliers @ self._matrix
        x = (slopes / (-2 * self._specific)).clip(0, self._model.upper)
        of_factors = multipliers[: self._factors]
        value = x @ (self._specific * x + slopes) + multipliers @ self._constants
        return _Dual(multipliers, x, float(value - of_factors @ of_factors / 4))

    def _newton_step(self, dual: _Dual, gradient: Floats, moves: Mask) -> Floats:
        (free,) = ((dual.x > 0) & (dual.x < self._model.upper)).nonzero()
        root = self._matrix.take(free, axis=1) / np.sqrt(2 * self._specific[free])
        hessian = root @ root.T
        added = _RIDGE * (hessian.diagonal() + 1)
        added[: self._factors] = 1 / 2
        hessian += np.diag(added)
        while True:
            step = np.zeros(len(gradient))
            step[moves] = np.linalg.solve(hessian[np.ix_(moves, moves)], gradient[moves])
            is_blocked = self._is_signed & (dual.multipliers == 0) & (step < 0)
            if not is_blocked.any():
                return step
            moves = moves & ~is_blocked

    def _along(self, dual: _Dual, step: Floats) -> _Dual | None:
        for halvings in range(_MAX_HALVINGS):
            trial = self._dual(dual.multipliers + step / 2**halvings)
            if trial.value >= dual.value - _ROUNDING * (abs(dual.value) + 1):
                return trial
        return None
