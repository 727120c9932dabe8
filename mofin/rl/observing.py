"""Observations for a batch of accounts, in one compiled pass."""

import numpy as np
from numba import njit

from mofin.core import Floats, Indices

CLIP = 10.0


@njit(cache=True, nogil=True)
def observations(
    scaled: Floats, window: int, bars: Indices, weights: Floats, pending: Floats, state: Floats
) -> Floats:
    """The layout that `Task` describes, from the scaled inputs up to each account's bar."""
    count, assets = weights.shape
    features = scaled.shape[1] - assets
    out = np.empty(
        (count, (window + 1 + len(pending)) * assets + features + len(state)), np.float32
    )
    for row in range(count):
        place = 0
        for bar in range(bars[row] - window + 1, bars[row] + 1):
            for column in range(assets + features if bar == bars[row] else assets):
                out[row, place] = scaled[bar, column]
                place += 1
        for asset in range(assets):
            out[row, place + asset] = min(max(weights[row, asset], -CLIP), CLIP)
            for order in range(len(pending)):
                out[row, place + (1 + order) * assets + asset] = pending[order, row, asset]
        place += (1 + len(pending)) * assets
        for value in range(len(state)):
            out[row, place + value] = min(max(state[value, row], -CLIP), CLIP)
    return out
