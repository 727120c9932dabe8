"""Programs with drawdowns, solved on the few bars that their deepest falls begin and end at.

Leaving out bars can only lower a drawdown risk. So an optimum on some bars is the optimum on all,
if they include both ends of each of its worst falls.
"""

import math
from dataclasses import replace

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives import Form, TailDrawdown, falls_from_peak
from mofin.portfolio.optimizers.conic.cones import solve_cones
from mofin.portfolio.optimizers.conic.program import Program, Result
from mofin.portfolio.optimizers.conic.terms import series_of

_TAILS_TAKEN = 1.5
_SPARE_FALLS = 10
_NEAR_PEAKS = 3  # bars nearly as high as a fall's peak, any of which may become the peak
_MAX_ROUNDS = 12


def solve_on_deepest_falls(program: Program, guesses: list[Floats]) -> Result:
    """Return the optimum, or an unproven point.

    Args:
        program: One with drawdowns among its forms.
        guesses: Points that may be near the optimum, and need not be allowed. Each (variables,).

    Raises:
        InfeasibleError: If it is proven that no point is allowed.
    """
    forms = [*program.losses, *(limit.form for limit in program.limits)]
    drawdowns = [form for form in forms if isinstance(form, TailDrawdown)]
    bars = {id(form): np.zeros(1, np.intp) for form in drawdowns}

    def take_in(point: Floats) -> None:
        for form in drawdowns:
            near = _bars_near_tail(form, program.polytope.weights(point))
            bars[id(form)] = np.union1d(bars[id(form)], near)

    def shortened(form: Form) -> Form:
        if not isinstance(form, TailDrawdown):
            return form
        return replace(form, matrix=form.matrix[bars[id(form)]])

    for guess in guesses:
        take_in(guess)
    for _ in range(_MAX_ROUNDS):
        losses = [shortened(form) for form in program.losses]
        limits = [limit._replace(form=shortened(limit.form)) for limit in program.limits]
        result = solve_cones(replace(program, losses=losses, limits=limits))
        if not result.proven:
            break
        weights = program.polytope.weights(result.point)
        if all(np.isin(_bars_of_tail(form, weights), bars[id(form)]).all() for form in drawdowns):
            return result
        take_in(result.point)
    return solve_cones(program)


def _bars_of_tail(form: TailDrawdown, weights: Floats) -> Indices:
    falls, peaks = falls_from_peak(series_of(form.matrix, weights))
    ends = np.argsort(falls)[: math.ceil(form.tail)]
    return np.append(ends, peaks[ends])


def _bars_near_tail(form: TailDrawdown, weights: Floats) -> Indices:
    levels = series_of(form.matrix, weights)
    falls, peaks = falls_from_peak(levels)
    ends = np.argsort(falls)[: int(_TAILS_TAKEN * form.tail) + _SPARE_FALLS]
    bars = [ends, peaks[ends]]
    for peak in np.unique(peaks[ends]).tolist():
        last_end = ends[peaks[ends] == peak].max()
        bars.append(np.argsort(-levels[:last_end])[:_NEAR_PEAKS])
    return np.concatenate(bars)
