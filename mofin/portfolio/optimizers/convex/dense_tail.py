"""Least mean tail loss where the program is large and dense: many bars, or many assets held.

R is the returns, (scenarios, variables). With α as the return at the tail's edge, the risk is

    min  −α + Σ max(α − R_t·z, 0) / tail

which is a sum of hinges. So is each side of a row, as a penalty that steepens until it is met.

The proof does not trust the method. For any q in [0, 1/tail] that sums to 1, and any multipliers y
of the rows, −q·Rz − y·(Az − limits) at the best corner of the bounds is below the least risk.
"""

from contextlib import suppress
from functools import cached_property

import numpy as np

from mofin.core import Floats, Mask
from mofin.objectives import TailLoss
from mofin.portfolio.constraints.polytope import Polytope
from mofin.portfolio.optimizers.conic.solver import on_one_thread
from mofin.portfolio.optimizers.convex.hinge_simplex import HingeSimplex
from mofin.portfolio.optimizers.convex.hinges import Hinges
from mofin.portfolio.optimizers.convex.solver import NO_TARGET, Optimum, RiskSolver
from mofin.portfolio.optimizers.convex.tail import TailSolver, is_proof, scale_of, tail_loss

_TARGET_LINE = 0
_JITTER = TailSolver.ties.rounding / 2  # parts scenarios that tie, as all do in cash
_NO_BOUND = 1e9
_MOST_BREACH = 1e-11

_FIRST_PENALTY = 10.0
# The target's penalty starts just over its last multiplier, which keeps the steps near the front.
_TARGET_GROWTH = 1.2
_LEAST_TARGET_PENALTY = 0.1
_STEEPENING = 4.0
_MOST_STEEPENINGS = 20


class DenseTailSolver(RiskSolver):
    """Takes long simplex steps, and leaves to `TailSolver` any point that it cannot prove.

    Args:
        polytope: The allowed z.
        gain: (variables,)
        top: An allowed z with the greatest gain. (variables,)
        form: The risk, with a matrix of (scenarios, variables).
    """

    ties = TailSolver.ties

    def __init__(self, polytope: Polytope, gain: Floats, top: Floats, form: TailLoss) -> None:
        super().__init__(polytope, gain, top)
        self._form = form
        self._scale = scale_of(form.matrix)

        # The lines are the sides of the rows, as side·z ≥ level, and then the scenarios.
        matrix, low, high = polytope.rows
        has_low = np.isfinite(low)
        has_high = np.isfinite(high) & (low != high)
        self._row_sides = np.vstack([gain, matrix[has_low], -matrix[has_high]])
        self._is_equality = np.zeros(len(self._row_sides), bool)
        self._is_equality[1 : 1 + has_low.sum()] = (low == high)[has_low]
        self._rows = slice(len(self._row_sides))
        self._scenarios = slice(len(self._row_sides), None)
        row_levels = np.concatenate([[0], low[has_low], -high[has_high]])
        self._hinges = self._as_hinges(row_levels)
        self._levels = np.zeros(len(self._hinges.levels))  # without the jitter
        self._levels[self._rows] = row_levels
        self._start_afresh()

    def risk(self, point: Floats) -> float:
        return tail_loss(self._form.matrix @ point, self._form.tail) / self._scale

    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"), on_one_thread():
            if (optimum := self._proven_optimum(target)) is not None:
                return optimum
        self._start_afresh()
        return self._sparse_solver.solve(target, guess)

    @cached_property
    def _sparse_solver(self) -> TailSolver:
        return TailSolver(self.polytope, self.matrix[-1], self.top, self._form)

    def _as_hinges(self, row_levels: Floats) -> Hinges:
        # Scenarios of zeros, which are half of those of a mean deviation, are one heavy scenario.
        is_kept = np.asarray(self._form.matrix.any(axis=1))
        counts = np.ones(len(is_kept))
        if len(zeros := np.flatnonzero(~is_kept)):
            is_kept[zeros[0]] = True
            counts[zeros[0]] = len(zeros)
        counts = counts[is_kept]

        rows, variables = self._row_sides.shape
        lines = np.zeros((rows + len(counts), variables + 1))
        lines[self._rows, :-1] = self._row_sides
        np.divide(self._form.matrix[is_kept], self._scale, out=lines[self._scenarios, :-1])
        lines[self._scenarios, -1] = -1
        levels = np.append(row_levels, np.random.default_rng(0).uniform(0, _JITTER, len(counts)))
        most = np.append(np.zeros(rows), counts / self._form.tail)
        return Hinges(lines, levels, np.zeros(len(lines)), most, penalties=rows)

    def _start_afresh(self) -> None:
        polytope = self.polytope
        self._hinges.most[self._rows] = _FIRST_PENALTY
        self._hinges.least[self._rows] = -_FIRST_PENALTY * self._is_equality
        self._target_multiplier = 0.0
        # With shorts nearly every asset ends up off its bounds, and without them few do.
        start = polytope.inner_point() if (polytope.lower < 0).any() else self.top
        self._simplex = HingeSimplex(
            cost=np.append(np.zeros(len(start)), -1),
            lower=np.append(polytope.lower, -_NO_BOUND),
            upper=np.append(polytope.upper, _NO_BOUND),
            hinges=self._hinges,
            start=np.append(start, -self.risk(start)),
        )

    def _proven_optimum(self, target: float) -> Optimum | None:
        hinges = self._hinges
        self._levels[_TARGET_LINE] = -_NO_BOUND if target == NO_TARGET else target
        self._simplex.move_level(_TARGET_LINE, self._levels[_TARGET_LINE])
        hinges.most[_TARGET_LINE] = _TARGET_GROWTH * self._target_multiplier + _LEAST_TARGET_PENALTY
        for _ in range(_MOST_STEEPENINGS):
            if not self._simplex.solve():
                return None
            (broken,) = self._breaks_rows(self._simplex.vertex(hinges.levels)[:-1]).nonzero()
            if not len(broken):
                break
            hinges.most[broken] *= _STEEPENING
            hinges.least[broken] *= _STEEPENING

        multipliers = self._simplex.multipliers()
        self._target_multiplier = float(multipliers[_TARGET_LINE])
        lower_bound = self._lower_bound(multipliers)
        # Taking the jitter away gives the exact vertex, unless that lies just outside a limit.
        for levels in (self._levels, hinges.levels):
            point = self._simplex.vertex(levels)[:-1]
            risk = self.risk(point)
            if is_proof(lower_bound, risk) and not self._breaks_rows(point).any():
                return Optimum(point, risk, proven=True)
        return None

    def _breaks_rows(self, point: Floats) -> Mask:
        shortfalls = self._levels[self._rows] - self._row_sides @ point
        return np.where(self._is_equality, np.abs(shortfalls), shortfalls) > _MOST_BREACH

    def _lower_bound(self, multipliers: Floats) -> float:
        total = multipliers[self._scenarios].sum()
        if not abs(total - 1) <= _JITTER:
            return -np.inf
        slopes = -(multipliers @ self._hinges.lines)[:-1]
        best_corner = np.where(slopes > 0, self.polytope.lower, self.polytope.upper)
        return float((multipliers @ self._levels + slopes @ best_corner) / total)
