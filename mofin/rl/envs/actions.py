"""From an agent's actions to target weights. What is not invested is cash."""

from typing import Any

import numpy as np

from mofin.core import Floats, compiled

LONG_ACTION = 1  # of the discrete ones


def discrete_positions(short: bool) -> Floats:
    """Return the weight that each discrete action stands for: flat, long and perhaps short.

    Args:
        short: Whether weights may be negative.
    """
    return np.array([0.0, 1.0, -1.0] if short else [0.0, 1.0])


def discrete_weights(actions: Any, positions: Floats) -> Floats:
    """Return the one asset's target weight, (accounts, 1).

    Args:
        actions: A whole number for each account.
        positions: The weight of each action, (actions,).
    """
    chosen = np.asarray(actions).reshape(-1, 1)
    if chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= len(positions):
        raise ValueError(f"An action is a whole number below {len(positions)}.")
    return np.asarray(positions[chosen])


def scaled_weights(actions: Any, assets: int, short: bool) -> Floats:
    """Return the actions clipped, and scaled down if their sizes sum past 1: (accounts, assets).

    Args:
        actions: A weight for each account and asset.
        assets: How many assets there are.
        short: Whether weights may be negative.
    """
    weights = np.array(actions, dtype=float, order="C")
    if weights.size % assets:
        raise ValueError(f"An action has a weight for each of {assets} assets.")
    weights = weights.reshape(-1, assets)
    if _clip(weights, -1.0 if short else 0.0):
        raise ValueError("An action holds NaN.")
    if assets > 1:
        weights /= np.maximum(np.abs(weights).sum(axis=1, keepdims=True), 1)
    return weights


@compiled(_nrt=False)
def _clip(weights: Floats, lowest: float) -> bool:
    """Clip in place, and return whether any is NaN. NumPy's calls would take much of a step."""
    has_nan = False
    for place in range(weights.size):
        weight = weights.flat[place]
        has_nan |= weight != weight
        weights.flat[place] = lowest if weight < lowest else 1.0 if weight > 1 else weight
    return has_nan


def projected_weights(outputs: Any, short: bool) -> Any:
    """Return the nearest weights whose sizes sum to at most 1, in the shape and type of `outputs`.

    Unlike scaling down, this drops the weakest positions first, as the best use of a budget does.

    Args:
        outputs: An array or a tensor, with assets on axis 1.
        short: Whether weights may be negative.
    """
    sides = 1 - 2 * (outputs < 0) if short else 1  # not abs, which has no slope at 0
    sizes = outputs * sides
    held = sizes >= 0
    while True:
        count = int(held.sum())
        excess = (sizes * held).sum(1, keepdims=True) - 1
        threshold = (excess / held.sum(1, keepdims=True).clip(min=1)).clip(min=0)
        held = held & (sizes >= threshold)
        if int(held.sum()) == count:
            return (sizes - threshold) * held * sides
