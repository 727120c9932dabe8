"""Names for the array types used throughout, and positions in arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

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
