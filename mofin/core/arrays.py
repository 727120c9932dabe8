"""Names for the array types used throughout, and two small searches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_BISECTIONS = 60

# glibc keeps freed memory only up to twice the largest block that it has seen freed. Without this
# untouched one, a search faults its temporaries in afresh at every step, and takes twice as long.
np.empty(30_000_000, np.uint8)


def evenly_spaced(count: int, most: int) -> list[int]:
    """Return evenly spaced positions, with the first and the last among them.

    Args:
        count: How many positions there are.
        most: The most to return.
    """
    spaced = np.linspace(0, count - 1, min(most, count))
    return sorted({round(position) for position in spaced.tolist()})


def largest_fraction(holds: Callable[[float], bool]) -> float:
    """Return the largest fraction from 0 to 1 at which a condition holds, by bisection.

    Args:
        holds: True up to some fraction, and false beyond it.
    """
    if holds(1.0):
        return 1.0
    low = 0.0
    high = 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if holds(middle):
            low = middle
        else:
            high = middle
    return low
