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


class AnchorFront(NamedTuple):
    """The trade-offs among the baskets of one anchor, which is the first leg of each.

    Attributes:
        tickers: The names of the universe that `baskets` counts legs in.
        baskets: The front's rows.
        scores: (baskets, objectives).
        chosen: The row that is traded.
    """

    tickers: list[str]
    baskets: Baskets
    scores: Floats
    chosen: int


@dataclass(frozen=True, eq=False, slots=True)
class FormedBasket:
    """One basket of a formation window, with its test on that window's holdout.

    Attributes:
        tickers: Its legs. A hedge explains the first by the others.
        weights: Signed: (legs,).
        p_value: Of its test of stationarity, or NaN if it was not tested.
        significant: Whether it passed that test under false discovery control.
        front: The front that it was chosen from, if it was.
    """

    tickers: list[str]
    weights: Floats
    p_value: float = math.nan
    significant: bool = False
    front: AnchorFront | None = None

    @property
    def is_tested(self) -> bool:
        """Whether it was tested on the holdout."""
        return not math.isnan(self.p_value)


class Formation(NamedTuple):
    """What one window of a finished run traded.

    Attributes:
        dates: The bars that its baskets were formed on, which all its tickers shared.
        baskets: Each with the weights that its spread started with.
        places: How many baskets its capital was divided among, or None for the trader's `count`.
    """

    dates: pd.DatetimeIndex
    baskets: list[FormedBasket]
    places: int | None


def labelled(tickers: list[str], baskets: Baskets) -> list[FormedBasket]:
    """Return baskets one by one, with their legs named.

    Args:
        tickers: The names of the universe that they count legs in.
        baskets: Their legs and weights.
    """
    formed = []
    for legs, weights in zip(baskets.legs, baskets.weights, strict=True):
        is_used = legs != NO_LEG
        formed.append(FormedBasket([tickers[leg] for leg in legs[is_used]], weights[is_used]))
    return formed


def is_hedged(weights: Floats) -> bool:
    """Return whether weights are balanced enough to be a spread, and not a bet on one side.

    Args:
        weights: With Σ|w| = 1: (legs,).
    """
    return bool(abs(weights.sum()) <= DEFAULT_MAX_NET + NET_TOLERANCE)
