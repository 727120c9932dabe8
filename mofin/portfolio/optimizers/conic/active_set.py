"""Quadratic risks and limits near a known solution, by Newton's method on the limits that bind.

Neighbours on a frontier hold nearly the same assets. So each step solves the optimality conditions
for the free weights and the binding rows alone, and then clips. It proves its answer as the
interior-point method does, and leaves to that one whatever does not settle in a few steps.
"""

import numpy as np
from scipy.linalg import lapack

from mofin.core import Floats
from mofin.objectives import Linear, Quadratic
from mofin.portfolio.optimizers.conic.model import Model
from mofin.portfolio.optimizers.conic.program import Multipliers, Program, Result

_MAX_STEPS = 10
_NO_MULTIPLIER = 1e-7  # what an interior point leaves on a row that does not bind
_MOST_BREACH = 1e-10
_MOST_GAP = 1e-9


def solve_active_set(
    program: Program, guess: Floats, known: Multipliers
) -> tuple[Result, Multipliers] | None:
    """Return the optimum and its multipliers, or None if this method does not reach it.

    Args:
        program: Any. It takes dense quadratic risks and linear forms, with no kinks.
        guess: A point near the optimum, which need not be allowed. (variables,)
        known: The multipliers there, from a program that differs only in its levels.
    """
    for form in [*program.losses, *(limit.form for limit in program.limits)]:
        is_dense = isinstance(form, Quadratic) and isinstance(form.matrix, np.ndarray)
        if not (is_dense or (isinstance(form, Linear) and not form.trades)):
            return None
    if program.polytope.feasible_set.has_l1_limits:
        return None
    model = Model(program)
    if model.gathering is not None:
        return None
    model.take_scenarios([])

    x = model.segments_of(guess)
    multipliers = np.append(1.0, known.rows)  # the first is the loss's
    is_equality = np.arange(len(multipliers)) <= model.equalities
    is_equality[0] = False
    signed = multipliers[1 + model.equalities :]
    signed[signed < _NO_MULTIPLIER] = 0
    for _ in range(_MAX_STEPS):
        weights, values, jacobian, _ = model.evaluate(x)
        gradient = multipliers @ jacobian
        binds = is_equality | (multipliers > 0) | (values > 0)
        binds[0] = False
        errors = values[binds]
        gap = gradient @ x - np.minimum(gradient, 0) @ model.upper - multipliers[binds] @ errors
        if abs(gap) <= _MOST_GAP and np.abs(errors).max() <= _MOST_BREACH:
            return Result(model.point_of(x), proven=True), Multipliers(multipliers[1:], [])

        (free,) = (((x > 0) | (gradient < 0)) & ((x < model.upper) | (gradient > 0))).nonzero()
        parts = model.hessian(x, weights, multipliers)[0].dense
        if not parts or len(free) < len(errors):
            break
        hessian = sum(multiple * part.take(free, 0).take(free, 1) for multiple, part in parts)
        rows = jacobian[binds].take(free, axis=1)
        _, moves, failure = lapack.dposv(hessian, np.vstack([gradient[free], rows]).T)
        schur = rows @ moves
        _, row_steps, is_singular = lapack.dposv(schur[:, 1:], errors - schur[:, 0])
        if failure or is_singular:
            break
        x[free] -= moves[:, 0] + moves[:, 1:] @ row_steps
        x = x.clip(0, model.upper)
        multipliers[binds] += row_steps
        np.maximum(signed, 0, out=signed)
    return None
