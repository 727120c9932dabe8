"""Checks on the arrays that bandits are given."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.core import Floats


def numbers(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    """A copy of the values as floats, if they have this shape."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be numbers, not {values!r}.") from None
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}.")
    return array


def check_costs(costs: Floats) -> None:
    """Refuse costs outside [0, 1], for which the steps and bounds are tuned."""
    if not (inside := (costs >= 0) & (costs <= 1)).all():
        raise ValueError(
            f"Costs must lie between 0 and 1, not {costs[~inside][0]:g}. Scale them first; a "
            "reward r in that range is the cost 1 − r."
        )


def gini_weights(weights: ArrayLike) -> Floats:
    """The weights, if they make a convex index: falling, and none below zero."""
    checked = numbers("weights", weights)
    if checked.ndim != 1 or not len(checked):
        raise ValueError("weights must be a list with one for each cost, such as [1, 0.5, 0.25].")
    if not (0 < checked[0] < np.inf and checked[-1] >= 0 and (np.diff(checked) <= 0).all()):
        raise ValueError(
            "weights go to the costs from the worst to the best, so they must start above zero, "
            f"never rise and not be negative, as in [1, 0.5, 0.25]. These are {checked.tolist()}."
        )
    return checked
