"""A convex program, stated in the objectives' own forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mofin.core import Floats
from mofin.objectives import Form, Linear, Quadratic, SquaredShortfall
from mofin.portfolio.constraints.polytope import Polytope

_LEAST_SIZE = 1e-7  # as a share of a typical asset's risk


class RiskLimit(NamedTuple):
    """The limit form(w) ≤ most.

    Attributes:
        form: Any convex form.
        most: Its greatest allowed value.
    """

    form: Form
    most: float


class Result(NamedTuple):
    """Where a solver ended.

    Attributes:
        point: The polytope's variables, (variables,).
        proven: Whether it is allowed, and duality shows that no allowed point is better.
    """

    point: Floats
    proven: bool


class Multipliers(NamedTuple):
    """What the next solve of a like program starts from.

    Attributes:
        rows: (rows,).
        scenarios: For each tail risk, one for each of its scenarios.
    """

    rows: Floats
    scenarios: list[Floats]


@dataclass(frozen=True, eq=False)
class Program:
    """The least sum of some forms over a polytope, within limits on other forms.

    Attributes:
        polytope: It has a kink at the holdings if any form trades.
        losses: The forms whose sum is to be least.
        limits: The limits that are not among the polytope's rows.
        size: Roughly how large that sum is near its least, above zero.
        limit_sizes: The same for each limited form.
    """

    polytope: Polytope
    losses: Sequence[Form]
    limits: Sequence[RiskLimit]
    size: float
    limit_sizes: Sequence[float]


def size_of(form: Form, value: float, unit: float) -> float:
    """Return what to divide a form by, so that it is near 1 where it matters.

    Args:
        form: Any form.
        value: What it is there, which may be zero.
        unit: Its `unit_of`.
    """
    if isinstance(form, Linear):
        return unit
    is_square = isinstance(form, Quadratic | SquaredShortfall)
    return max(abs(value), unit * (_LEAST_SIZE if is_square else 0.1))


def unit_of(form: Form) -> float:
    """Return roughly what one asset adds to a form, above zero.

    Args:
        form: Any form.
    """
    if isinstance(form, Linear):
        slopes = np.abs(form.coefficients) + np.abs(form.trading) + np.abs(form.impact)
        return float(slopes.max()) or 1.0
    if isinstance(form, Quadratic):
        return float(form.matrix.diagonal().mean()) or 1.0
    squares = float(np.einsum("sa,sa->", form.matrix, form.matrix))
    if isinstance(form, SquaredShortfall):
        return squares / form.matrix.shape[1] or 1.0
    return float(np.sqrt(squares / form.matrix.size)) or 1.0
