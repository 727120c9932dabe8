"""The ways in which a user states a range, or ranges by name."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import checks

Range = tuple[float | None, float | None]
Band = float | Range  # a number is that much either side of zero
Bands = Band | Mapping[str, Band] | pd.Series

THE_REST = "*"


class Interval(NamedTuple):
    """A checked range.

    Attributes:
        least: −inf if that side is open.
        most: inf if that side is open.
    """

    least: float
    most: float

    def describe(self, subject: str, in_percent: bool = True) -> list[str]:
        """Return a phrase for each side that is limited, or one for both if they mirror.

        Args:
            subject: What is limited.
            in_percent: Whether it is a weight.
        """
        least, most = (f"{side * 100:g}%" if in_percent else f"{side:g}" for side in self)
        if self.least == -self.most and 0 <= self.most < np.inf:
            return [f"{subject} within ±{most}"]
        phrases = []
        if np.isfinite(self.least):
            phrases.append(f"{subject} at least {least}")
        if np.isfinite(self.most):
            phrases.append(f"{subject} at most {most}")
        return phrases


def checked_pair(subject: str, limit: object, largest: float) -> Interval:
    """Return a user's pair (least, most), in which None leaves a side open.

    Args:
        subject: What an error calls it.
        limit: The pair.
        largest: The greatest size of either side.
    """
    if not isinstance(limit, tuple | list) or len(limit) != 2:
        raise TypeError(f"{subject} must be a pair (least, most), not {limit!r}.")

    def checked(side: float | None, if_open: float) -> float:
        return if_open if side is None else checks.number(subject, side, -largest, largest)

    return Interval(checked(limit[0], -np.inf), checked(limit[1], np.inf))


def checked_bands(keyword: str, bands: Bands | None, largest: float) -> dict[str, Interval]:
    """Return ranges by name. One that is for every name is under THE_REST.

    Args:
        keyword: What an error calls them.
        bands: A number, a pair, or either of those by name.
        largest: The greatest size of any side.
    """
    if bands is None:
        return {}
    if not isinstance(bands, Mapping | pd.Series):
        return {THE_REST: _checked_band(keyword, bands, largest)}
    return {
        str(name): _checked_band(f"{keyword} for {name}", band, largest)
        for name, band in bands.items()
    }


def _checked_band(subject: str, band: Band, largest: float) -> Interval:
    if not isinstance(band, tuple | list):
        size = checks.number(subject, band, 0, largest)
        return Interval(-size, size)
    interval = checked_pair(subject, band, largest)
    if interval.least > interval.most:
        raise ValueError(f"{subject} must be (least, most), not {band!r}.")
    return interval
