"""Euclidean projection onto a region, for many portfolios at once."""

import numpy as np
from numba import njit

from mofin.core.arrays import Floats, Indices


@njit(cache=True, nogil=True)
def project(
    points: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    group_lower: Floats,
    group_upper: Floats,
) -> Floats:
    """The nearest weights to each row that sum to 1 within the bounds and group limits.

    The answer is clip(point − shift), where a group at a limit has a shift of its own. So each
    group's limits become bounds on its members, and one shift then meets the budget.
    """
    count, size = points.shape
    result = np.empty((count, size))
    floor, ceiling = lower.copy(), upper.copy()
    members = np.empty(size, np.intp)
    part = np.empty((4, size))
    for row in range(count):
        for position in range(len(group_lower)):
            held = 0
            for asset in range(size):
                if group[asset] == position:
                    members[held], part[0, held] = asset, points[row, asset]
                    part[1, held], part[2, held] = lower[asset], upper[asset]
                    held += 1
            for total, bound in ((group_lower[position], floor), (group_upper[position], ceiling)):
                _shift_to_sum(part[0, :held], part[1, :held], part[2, :held], total, part[3, :held])
                for member in range(held):
                    bound[members[member]] = part[3, member]
        _shift_to_sum(points[row], floor, ceiling, 1.0, result[row])
    return result


@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def _shift_to_sum(point: Floats, lower: Floats, upper: Floats, total: float, out: Floats) -> None:
    """Write clip(point − shift), for the shift that brings its sum nearest to `total`."""
    low, high, least, most = np.inf, -np.inf, 0.0, 0.0
    for i in range(len(point)):
        low, high = min(low, point[i] - upper[i]), max(high, point[i] - lower[i])
        least, most = least + lower[i], most + upper[i]
    shift = np.inf if total <= least else -np.inf if total >= most else min(max(0.0, low), high)
    # The sum is piecewise linear in the shift: Newton's method, kept within a bracket.
    for _ in range(200 if least < total < most else 0):
        excess, free = -total, 0.0
        for i in range(len(point)):
            value = point[i] - shift
            excess += min(max(value, lower[i]), upper[i])
            free += (value > lower[i]) & (value < upper[i])
        if abs(excess) < 1e-13:
            break
        if excess > 0:
            low = shift
        else:
            high = shift
        newton = shift + excess / free if free else np.inf
        if newton == shift:
            break
        shift = newton if low < newton < high else (low + high) / 2
    for i in range(len(point)):
        out[i] = min(max(point[i] - shift, lower[i]), upper[i])
