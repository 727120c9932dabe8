"""The compiled recursion behind a spread that forgets. Importing this loads numba."""

import numpy as np

from mofin.core import Floats, compiled


@compiled()
def forgetting_sums(levels: Floats, kept: float) -> Floats:
    """Return s, where s_t = kept·s_(t−1) + the level's change, and s_0 = 0: (series, bars).

    Args:
        levels: (series, bars).
        kept: The share of itself that s keeps from bar to bar.
    """
    sums = np.zeros(levels.shape)
    for row in range(len(levels)):
        for bar in range(1, levels.shape[1]):
            sums[row, bar] = kept * sums[row, bar - 1] + (levels[row, bar] - levels[row, bar - 1])
    return sums
