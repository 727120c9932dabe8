"""Solves like programs one after another, and puts each answer exactly on its bounds."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import cast

import numpy as np
from threadpoolctl import ThreadpoolController

from mofin.core import Floats
from mofin.objectives import (
    FactorCovariance,
    Form,
    Linear,
    Quadratic,
    SampleVariance,
    SquaredShortfall,
    TailDrawdown,
)
from mofin.portfolio.constraints.polytope import Polytope
from mofin.portfolio.optimizers.conic.program import (
    Multipliers,
    Program,
    Result,
    RiskLimit,
    size_of,
    unit_of,
)
from mofin.portfolio.optimizers.conic.terms import value_and_gradient, value_of

# With more assets than this, a factor model is never multiplied out.
_MOST_DENSE = 300
# Risks are kept this share inside their limits, so that clearing dust does not break one.
_SAFETY = 1e-8
_DUSTS = (1e-7, 1e-9, 1e-11)
_MOST_BREACH = 2e-10
_DUST_GAP = 1e-7
# A loss that ends up this many times smaller than expected is solved for again, on its own scale.
_MOST_SHRINKAGE = 4.0
_MOST_RESCALES = 3


def needs_conic_solver(forms: Sequence[Form]) -> bool:
    """Return whether any form is beyond the solvers of quadratic and linear programs.

    Args:
        forms: The objectives'.
    """
    for form in forms:
        if isinstance(form, Linear):
            if form.has_impact:
                return True
        elif isinstance(form, SampleVariance):
            continue
        elif isinstance(form.matrix, FactorCovariance) and len(form.matrix.specific) > _MOST_DENSE:
            return True
    return False


def any_trades(forms: Sequence[Form]) -> bool:
    """Return whether a polytope for some forms needs a kink at the holdings.

    Args:
        forms: The objectives' and the limits'.
    """
    return any(isinstance(form, Linear) and form.trades for form in forms)


class ConicSolver:
    """Minimises a sum of forms within limits. Each solve starts where the last one ended.

    Args:
        polytope: The allowed points.
        losses: The forms whose sum is to be least.
        limits: Those that hold in every solve.
    """

    def __init__(
        self, polytope: Polytope, losses: Sequence[Form], limits: Sequence[RiskLimit]
    ) -> None:
        self._polytope = polytope
        self._losses = losses
        self._limits = limits
        self._units = [unit_of(form) for form in losses]
        self._limit_sizes = [size_of(form, most, unit_of(form)) for form, most in limits]
        forms = [*losses, *(limit.form for limit in limits)]
        self._has_drawdown = any(isinstance(form, TailDrawdown) for form in forms)
        self._point = polytope.inner_point()
        self._multipliers: dict[int, Multipliers] = {}  # the last, by the number of limits

    def solve(self, further: RiskLimit | None = None, guess: Floats | None = None) -> Result:
        """Return the optimum.

        Args:
            further: A linear limit for this solve alone, on a scale near 1.
            guess: A point that is likely to be near it, and need not be allowed. (variables,)

        Raises:
            InfeasibleError: If it is proven that no point is allowed.
        """
        limits = [
            limit if isinstance(limit.form, Linear) else _tightened(limit) for limit in self._limits
        ]
        sizes = list(self._limit_sizes)
        if further is not None:
            limits.append(further)
            sizes.append(1.0)
        point = self._point if guess is None else guess
        for _ in range(_MOST_RESCALES):
            size = self._size_at(point)
            program = Program(self._polytope, self._losses, limits, size, sizes)
            point, proven = self._solved(program, point)
            if not proven or self._size_at(point) * _MOST_SHRINKAGE > size:
                break
        self._point = point
        return Result(self._without_dust(point, size), proven)

    def loss(self, point: Floats) -> float:
        """Return the sum that is to be least.

        Args:
            point: (variables,)
        """
        return sum(self._value(form, point) for form in self._losses)

    def _value(self, form: Form, point: Floats) -> float:
        polytope = self._polytope
        return value_of(form, polytope.weights(point), polytope.feasible_set.holdings)

    def _size_at(self, point: Floats) -> float:
        return max(
            size_of(form, self._value(form, point), unit)
            for form, unit in zip(self._losses, self._units, strict=True)
        )

    def _solved(self, program: Program, guess: Floats) -> Result:
        """Return the first proven answer of the methods, from the quickest to the surest."""
        # Imported here, since they load scipy and Clarabel.
        if self._has_drawdown:
            from mofin.portfolio.optimizers.conic.drawdown_bars import solve_on_deepest_falls

            return solve_on_deepest_falls(program, [guess, self._point])
        from mofin.portfolio.optimizers.conic.active_set import solve_active_set
        from mofin.portfolio.optimizers.conic.factor_newton import solve_factors
        from mofin.portfolio.optimizers.conic.interior_point import solve_interior

        shape = len(program.limits)
        known = self._multipliers.get(shape)
        attempts: list[Callable[[], tuple[Result, Multipliers] | None]] = []
        attempts.append(lambda: solve_factors(program, guess, known))
        if known is not None:
            attempts.append(lambda: solve_active_set(program, guess, known))
            attempts.append(lambda: solve_interior(program, guess, known))
        attempts.append(lambda: solve_interior(program, self._polytope.inner_point(), None))
        for attempt in attempts:
            with np.errstate(all="ignore"), on_one_thread():
                found = attempt()
            if found and found[0].proven:
                result, self._multipliers[shape] = found
                return result
        from mofin.portfolio.optimizers.conic.cones import solve_cones

        return solve_cones(program)

    def _without_dust(self, point: Floats, size: float) -> Floats:
        """Return a point with what lies next to a bound put on it, if that does no harm."""
        polytope = self._polytope
        for dust in _DUSTS:
            tidy = np.where(point - polytope.lower < dust, polytope.lower, point)
            tidy = np.where(polytope.upper - tidy < dust, polytope.upper, tidy)
            if np.array_equal(tidy, point):
                break
            tidy = self._made_up_for(tidy, point, dust)
            rise = (self.loss(tidy) - self.loss(point)) / size
            if self._breach(tidy) <= _MOST_BREACH and rise <= _DUST_GAP:
                return tidy
        return point

    def _made_up_for(self, tidy: Floats, point: Floats, dust: float) -> Floats:
        """Move the variables that have room, so that binding rows and smooth risks stay put."""
        polytope = self._polytope
        matrix, low, high = polytope.rows
        values = matrix @ point
        rows = [matrix[np.minimum(values - low, high - values) < dust]]
        for (form, _), size in zip(self._limits, self._limit_sizes, strict=True):
            if isinstance(form, Quadratic | SquaredShortfall):
                _, gradient = value_and_gradient(form, polytope.weights(point))
                rows.append(polytope.lift(gradient / size))
        kept = np.vstack(rows)
        moves = kept * np.minimum(tidy - polytope.lower, polytope.upper - tidy)
        amounts = np.linalg.lstsq(moves @ kept.T, kept @ (point - tidy))[0]
        return np.asarray((tidy + amounts @ moves).clip(polytope.lower, polytope.upper))

    def _breach(self, point: Floats) -> float:
        matrix, low, high = self._polytope.rows
        values = matrix @ point
        of_risks = [
            (self._value(form, point) - most) / size
            for (form, most), size in zip(self._limits, self._limit_sizes, strict=True)
        ]
        return float(np.concatenate([of_risks, low - values, values - high]).max())


def on_one_thread() -> AbstractContextManager[object]:
    """Return a context without the thread pools of NumPy and scipy, which fight over small work."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=1))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _tightened(limit: RiskLimit) -> RiskLimit:
    return limit._replace(most=limit.most - _SAFETY * abs(limit.most))
