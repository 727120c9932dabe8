"""Each asset's return and liquidity as a trapezoid, after Mansour et al. (2019).

A trapezoid is its corners: where it begins, the two ends of its core, and where it ends. A
long-only portfolio's is the weighted sum of its assets'.
"""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.objectives.custom import Score
from mofin.objectives.forms import Linear
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import FRACTION, MONEY_PER_BAR, PER_BAR

CORNERS = ("low", "core_low", "core_high", "high")
# With the core (a, b) and spreads c and d: (a + b)/2 + (d − c)/6, and (b − a) + (c + d)/3.
_MEAN = np.array([1, 2, 2, 1]) / 6
_RISK = np.array([-1, -2, 2, 1]) / 3


class TrapezoidReturn(LinearObjective):
    """The possibilistic mean of the portfolio's trapezoid of returns."""

    name = "trapezoid_return"
    title = "Trapezoid return"
    meaning = "The weighted mean of the assets' 5th, 40th, 60th and 95th percentiles of return"
    direction = "max"
    unit = PER_BAR
    definition = "The weighted mean of each asset's trapezoid of returns: P5, P40, P60 and P95"
    needs = frozenset({Need.HISTORY, Need.WEIGHTS})
    reads_horizon = True
    reads_assets = True

    def form(self, sample: Sample) -> Linear:
        return Linear(_MEAN @ sample.return_corners)


class TrapezoidRisk(LinearObjective):
    """The width of the portfolio's trapezoid of returns."""

    name = "trapezoid_risk"
    title = "Trapezoid risk"
    meaning = "The weighted width of the assets' usual ranges of return"
    direction = "min"
    unit = PER_BAR
    definition = "The weighted width of those trapezoids"
    needs = frozenset({Need.HISTORY, Need.WEIGHTS})
    reads_horizon = True
    reads_assets = True

    def form(self, sample: Sample) -> Linear:
        return Linear(_RISK @ sample.return_corners, long_only=True)


class TrapezoidLiquidity(LinearObjective):
    """The possibilistic mean of the portfolio's trapezoid of traded value."""

    name = "trapezoid_liquidity"
    title = "Trapezoid traded value"
    meaning = "The weighted mean of the assets' usual ranges of traded value"
    direction = "max"
    unit = MONEY_PER_BAR
    definition = "The weighted mean of each asset's trapezoid of traded value"
    needs = frozenset({Need.HISTORY, Need.TRADED_VALUE, Need.WEIGHTS})
    reads_assets = True

    def form(self, sample: Sample) -> Linear:
        if sample.traded_corners is None:
            raise DataError("trapezoid_liquidity needs volumes.")
        return Linear(_MEAN @ sample.traded_corners, long_only=True)


def trapezoids(returns: pd.DataFrame, liquidity: pd.DataFrame | None = None) -> list[Score]:
    """Return objectives of return, risk and perhaps liquidity, from trapezoids of your own.

    Args:
        returns: A row per ticker, with the columns low, core_low, core_high and high.
        liquidity: The same for any measure of liquidity.
    """
    corners = _checked_corners(returns)
    mean = pd.Series(corners @ _MEAN, returns.index)
    width = pd.Series(corners @ _RISK, returns.index)
    objectives = [
        Score(TrapezoidReturn.name, mean, "max", unit=FRACTION),
        Score(TrapezoidRisk.name, width, "min", unit=FRACTION, by_size=True),
    ]
    if liquidity is not None:
        mean = pd.Series(_checked_corners(liquidity) @ _MEAN, liquidity.index)
        objectives.append(Score(TrapezoidLiquidity.name, mean, "max", by_size=True))
    return objectives


def _checked_corners(table: pd.DataFrame) -> Floats:
    """The corners as (tickers, 4)."""
    if not isinstance(table, pd.DataFrame) or not set(CORNERS) <= set(table.columns):
        raise ValueError(f"Trapezoids need a table with the columns {listing(CORNERS)}.")
    corners = table[list(CORNERS)].astype(float)
    is_unordered = (corners.diff(axis=1) < 0).any(axis=1)
    if is_unordered.any():
        raise ValueError(f"The corners of {listing(table.index[is_unordered])} are not in order.")
    return corners.to_numpy()
