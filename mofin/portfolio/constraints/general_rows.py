"""Limits on weighted sums of the weights, such as overlapping groups and exposures to factors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mofin.core import Floats

# Two limits that are meant to touch may cross by this much: 0.4 − 0.1 is above 0.3.
ROUNDING = 1e-12


class Row(NamedTuple):
    """The limit low ≤ coefficients·w ≤ high.

    Attributes:
        name: The group or the factor.
        coefficients: 1 for each member of a group, or the loadings on a factor. (assets,)
        low: −inf where that side is open.
        high: inf where that side is open.
        grouping: That of a group, such as "sector", or None for an exposure.
    """

    name: str
    coefficients: Floats
    low: float
    high: float
    grouping: str | None

    @property
    def is_group(self) -> bool:
        """Whether it is the weight of a group, and not an exposure."""
        return self.grouping is not None

    @property
    def subject(self) -> str:
        """What is limited, for a message."""
        return self.name if self.is_group else f"the exposure to {self.name}"

    def shifted(self, origin: float) -> Self:
        """Return the limit whose range counts from another origin.

        Args:
            origin: Such as the benchmark's weight in the group.
        """
        return self._replace(low=self.low + origin, high=self.high + origin)

    def widened(self, below: float, above: float) -> Self:
        """Return the limit with a wider range.

        Args:
            below: How much to take from the least.
            above: How much to add to the most.
        """
        return self._replace(low=self.low - below, high=self.high + above)

    def describe(self) -> str:
        """Return it in a few words, such as "Tech from 0.1 to 0.3"."""
        if self.low == -np.inf:
            return f"{self.subject} at most {self.high:.4g}"
        if self.high == np.inf:
            return f"{self.subject} at least {self.low:.4g}"
        return f"{self.subject} from {self.low:.4g} to {self.high:.4g}"


def merged(rows: Iterable[Row]) -> list[Row]:
    """Return one row for each group or factor, with the range that all of its rows allow.

    Args:
        rows: Some limits, such as a group's own and that on its active weight.
    """
    found: dict[tuple[str, bool], Row] = {}
    for row in rows:
        first = found.setdefault((row.name, row.is_group), row)
        if first is not row:
            low = max(first.low, row.low)
            high = min(first.high, row.high)
            if abs(low - high) < ROUNDING:
                low = high
            found[row.name, row.is_group] = first._replace(low=low, high=high)
    return list(found.values())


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
