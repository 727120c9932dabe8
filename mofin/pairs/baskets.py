"""Baskets: many at once as arrays while they are searched, and one by one once they are formed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from mofin.core import Floats, Indices

NO_LEG = -1
# With a net exposure |Σw| above this, a basket is a bet on one side and not a spread.
DEFAULT_MAX_NET = 0.5
NET_TOLERANCE = 1e-9


class Baskets(NamedTuple):
    """Many baskets, a row each.

    Attributes:
        legs: Positions among a universe's tickers, and NO_LEG in unused slots: (baskets, slots).
        weights: Signed weights with Σ|w| = 1, and 0 in unused slots: (baskets, slots).
    """

    legs: Indices
    weights: Floats


@dataclass(frozen=True, eq=False)
class FormedBasket:
    """One basket of a formation window, with its test on that window's holdout.

    Attributes:
        weights: Signed weights by ticker. A hedge explains the first leg by the others.
        p_value: Of its test of stationarity, or NaN if it was not tested.
        significant: Whether it passed that test under false discovery control.
    """

    weights: pd.Series
    p_value: float = math.nan
    significant: bool = False

    @property
    def tickers(self) -> list[str]:
        """Its legs, in order."""
        return self.weights.index.tolist()

    @property
    def is_tested(self) -> bool:
        """Whether it was tested on the holdout."""
        return not math.isnan(self.p_value)


class Formation(NamedTuple):
    """What one window of a finished run traded.

    Attributes:
        dates: The bars that its baskets were formed on, which all its tickers shared.
        baskets: Each with the weights that its spread started with.
    """

    dates: pd.DatetimeIndex
    baskets: list[FormedBasket]
