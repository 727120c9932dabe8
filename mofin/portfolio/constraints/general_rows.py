"""Limits on weighted sums of the weights, such as overlapping groups and exposures to factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mofin.core import Floats


class Row(NamedTuple):
    """The limit low ≤ coefficients·w ≤ high.

    Attributes:
        name: The group or the factor.
        coefficients: 1 for each member of a group, or the loadings on a factor. (assets,)
        low: −inf where that side is open.
        high: inf where that side is open.
        is_group: Whether it is the weight of a group, and not an exposure.
    """

    name: str
    coefficients: Floats
    low: float
    high: float
    is_group: bool = True

    @property
    def subject(self) -> str:
        """What is limited, for a message."""
        return self.name if self.is_group else f"the exposure to {self.name}"


@dataclass(frozen=True, eq=False)
class GeneralRows:
    """Rows that may share assets, as arrays.

    Attributes:
        each: The rows.
        matrix: (rows, assets)
        low: (rows,)
        high: (rows,)
    """

    each: tuple[Row, ...]
    matrix: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self | None:
        """Return some rows as arrays, or None if there are none.

        Args:
            rows: Each on the same assets.
        """
        if not rows:
            return None
        return cls(
            each=tuple(rows),
            matrix=np.array([row.coefficients for row in rows], dtype=float),
            low=np.array([row.low for row in rows], dtype=float),
            high=np.array([row.high for row in rows], dtype=float),
        )
