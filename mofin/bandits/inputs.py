"""Checks on the arrays that bandits are given."""

import numpy as np
from numpy.typing import ArrayLike

from mofin.core import Floats


def as_floats(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    """Return a copy of the values as an array of floats.

    Args:
        name: What an error message calls them.
        values: The user's numbers.
        shape: The shape that they must have, or None for any.
    """
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be numbers, not {values!r}.") from None
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}.")
    return array


def check_losses(losses: Floats) -> None:
    """Refuse losses outside [0, 1], the range for which the steps and bounds are tuned.

    Args:
        losses: Those of one round: (seen arms, objectives).
    """
    inside = (losses >= 0) & (losses <= 1)
    if not inside.all():
        raise ValueError(
            f"Losses must lie between 0 and 1, not {losses[~inside][0]:g}. Scale them first; a "
            "reward r in that range is the loss 1 − r."
        )


def gini_weights(weights: ArrayLike) -> Floats:
    """Return the weights of a Generalized Gini index, if they make it convex: (objectives,).

    Args:
        weights: The user's weights. They must start above zero, never rise and not be negative.
    """
    checked = as_floats("weights", weights)
    if checked.ndim != 1 or not len(checked):
        raise ValueError("weights must be a list with one for each loss, such as [1, 0.5, 0.25].")
    never_rise = (np.diff(checked) <= 0).all()
    if not (0 < checked[0] < np.inf and never_rise and checked[-1] >= 0):
        raise ValueError(
            "weights go to the losses from the worst to the best, so they must start above zero, "
            f"never rise and not be negative, as in [1, 0.5, 0.25]. These are {checked.tolist()}."
        )
    return checked
