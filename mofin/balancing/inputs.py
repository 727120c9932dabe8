"""Checks on the arrays that balancers take.

They run at every step on a handful of numbers, where Python's `all`, `min` and `sum` over a list
are several times quicker than NumPy's.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from mofin.core import Floats

_ROUNDING = 1e-3  # asymmetry, as a fraction of the trace, that low precision can explain


def vector(name: str, values: ArrayLike) -> Floats:
    """Return a copy of `values`, if they are a flat list of finite numbers.

    Args:
        name: What an error message calls them.
        values: One number for each objective.
    """
    array = _finite(name, values)
    if array.ndim != 1 or not array.size:
        raise ValueError(f"{name} must be one number for each objective, not shape {array.shape}.")
    return array


def proportions(name: str, values: ArrayLike) -> Floats:
    """Return `values` scaled to sum to 1, if none is negative and some are positive.

    Args:
        name: What an error message calls them.
        values: One number for each objective.
    """
    array = vector(name, values)
    entries: list[float] = array.tolist()
    if min(entries) < 0 or not any(entries):
        raise ValueError(f"{name} must have a positive entry and no negative one, not {entries}.")
    return array / sum(entries)


def unit_trace(gram: ArrayLike) -> Floats:
    """Return a Gram matrix divided by its trace, so that no rule depends on the gradients' unit.

    Args:
        gram: The dot products of the gradients: (objectives, objectives).
    """
    matrix = _finite("gram", gram)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"gram must be a square matrix, not shape {matrix.shape}.")
    squares = matrix.diagonal().tolist()
    if min(squares) < 0:
        raise ValueError(f"gram's diagonal holds squared lengths, so it cannot be {squares}.")
    trace = sum(squares)
    if max((matrix - matrix.T).ravel().tolist()) > _ROUNDING * trace:
        raise ValueError("gram must be symmetric: pass gradients @ gradients.T.")
    return matrix / trace if trace else np.zeros_like(matrix)


def _finite(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be an array of numbers, not {values!r}.") from None
    if not all(map(math.isfinite, array.ravel().tolist())):
        raise ValueError(f"{name} must be finite, not {array.tolist()}.")
    return array
