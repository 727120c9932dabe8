"""The value of any form at some weights, and the derivatives of the smooth ones."""

from dataclasses import dataclass, field

import numpy as np

from mofin.core import Floats
from mofin.objectives import (
    FactorCovariance,
    Form,
    Linear,
    Quadratic,
    SquaredShortfall,
    TailDrawdown,
    falls_from_peak,
    mean_loss,
)


@dataclass
class Curvature:
    """A Hessian by the weights, as a sum that keeps its structure: diagonal + ΣRᵀR + dense.

    Attributes:
        diagonal: (assets,).
        roots: Each R, (any, assets).
        dense: Multiples of matrices that have no structure, each (assets, assets).
    """

    diagonal: Floats
    roots: list[Floats] = field(default_factory=list)
    dense: list[tuple[float, Floats]] = field(default_factory=list)


def value_of(form: Form, weights: Floats, holdings: Floats) -> float:
    """Return a form's value.

    Args:
        form: Any form.
        weights: (assets,).
        holdings: What trades count from, (assets,).
    """
    if isinstance(form, Linear):
        of_trades = form.of_trades(weights - holdings) if form.trades else 0.0
        return float(form.coefficients @ weights + of_trades + form.constant)
    if isinstance(form, Quadratic | SquaredShortfall):
        return value_and_gradient(form, weights)[0]
    series = series_of(form.matrix, weights)
    if isinstance(form, TailDrawdown):
        series, _ = falls_from_peak(series)
    count = int(np.ceil(form.tail))
    return float(mean_loss(np.partition(series, count - 1)[:count], form.tail))


def series_of(matrix: Floats, weights: Floats) -> Floats:
    """Return what some weights earn in each scenario, (scenarios,).

    Args:
        matrix: (scenarios, assets), perhaps with a last column for a constant.
        weights: (assets,).
    """
    return matrix @ _with_constant(weights, matrix.shape[1])


def value_and_gradient(form: Quadratic | SquaredShortfall, weights: Floats) -> tuple[float, Floats]:
    """Return a smooth form's value, and its gradient by the weights: (assets,).

    Args:
        form: The risk.
        weights: (assets,).
    """
    assets = len(weights)
    if isinstance(form, SquaredShortfall):
        shortfall = np.minimum(series_of(form.matrix, weights), 0)
        return float(shortfall @ shortfall), 2 * (shortfall @ form.matrix)[:assets]
    offset = weights if form.centre is None else weights - form.centre
    offset = _with_constant(offset, form.matrix.shape[1])
    covariances = offset @ form.matrix
    return float(offset @ covariances), 2 * covariances[:assets]


class SmoothTerm:
    """A quadratic risk or a squared shortfall, ready to give its Hessian many times.

    Args:
        form: The risk.
        assets: How many there are.
    """

    def __init__(self, form: Quadratic | SquaredShortfall, assets: int) -> None:
        self.form = form
        self._assets = assets

    def add_hessian(self, total: Curvature, multiple: float, weights: Floats) -> None:
        """Add a multiple of its Hessian to a sum.

        Args:
            total: The sum, which is changed.
            multiple: At least zero.
            weights: Where it is taken, (assets,).
        """
        assets = self._assets
        matrix = self.form.matrix
        if isinstance(matrix, FactorCovariance):
            total.diagonal += 2 * multiple * matrix.specific[:assets]
            total.roots.append(np.sqrt(2 * multiple) * matrix.root()[:assets].T)
        elif isinstance(self.form, Quadratic):
            total.dense.append((2 * multiple, matrix[:assets, :assets]))
        else:
            losing = matrix[series_of(matrix, weights) < 0, :assets]
            total.roots.append(np.sqrt(2 * multiple) * losing)


def _with_constant(weights: Floats, columns: int) -> Floats:
    return weights if columns == len(weights) else np.append(weights, 1.0)
