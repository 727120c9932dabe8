"""Long arrays of whole numbers, made small enough for a page. `unpacking.js` reads them."""

import base64
import zlib

import numpy as np
from numpy.typing import ArrayLike


def packed(numbers: ArrayLike, *, as_changes: bool = False) -> dict[str, str | int]:
    """Return whole numbers as compressed text, with what is needed to read it.

    All the lowest bytes come first, then all the next, so that the high ones form runs of zeros.

    Args:
        numbers: Each is less than 2⁵¹ from zero, (count,).
        as_changes: Keep each one's change from the last, which is smaller if they move slowly.
    """
    values = np.asarray(numbers, dtype=np.int64)
    if as_changes:
        values = np.diff(values, prepend=0)
    unsigned = (values << 1) ^ (values >> 63)  # 0, −1, 1, −2 become 0, 1, 2, 3
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    planes = unsigned.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)[:, :width].T
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    compressed = compressor.compress(planes.tobytes()) + compressor.flush()
    text = base64.b64encode(compressed).decode()
    return {"text": text, "count": len(values), "as_changes": int(as_changes)}
