"""Each asset's return and liquidity as a trapezoid, after Mansour et al. (2019).

A trapezoid is its corners: where it begins, the two ends of its core, and where it ends. A
long-only portfolio's is the weighted sum of its assets'.
"""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.objectives.forms import Linear
from mofin.objectives.holdings import Score
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import (
    MONEY_PER_BAR,
    PER_BAR,
)

CORNERS = ("low", "core_low", "core_high", "high")
# With the core (a, b) and spreads c and d: (a + b)/2 + (d − c)/6, and (b − a) + (c + d)/3.
_MEAN, _RISK = np.array([1, 2, 2, 1]) / 6, np.array([-1, -2, 2, 1]) / 3


class TrapezoidReturn(LinearObjective):
    name = "trapezoid_return"
    direction = "max"
    unit = PER_BAR
    definition = "The weighted mean of each asset's trapezoid of returns: P5, P40, P60 and P95"
    needs = frozenset({Need.HISTORY, Need.WEIGHTS})
    reads_horizon = True
    reads_assets = True

    def form(self, sample: Sample) -> Linear:
        return Linear(_MEAN @ sample.return_corners)


class TrapezoidRisk(LinearObjective):
    name = "trapezoid_risk"
    direction = "min"
    unit = PER_BAR
    definition = "The weighted width of those trapezoids"
    needs = frozenset({Need.HISTORY, Need.WEIGHTS})
    reads_horizon = True
    reads_assets = True

    def form(self, sample: Sample) -> Linear:
        return Linear(_RISK @ sample.return_corners, long_only=True)


class TrapezoidLiquidity(LinearObjective):
    name = "trapezoid_liquidity"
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
    """Return, risk and perhaps liquidity as objectives, from trapezoids of your own.

    Each table has a row per ticker, and the columns low, core_low, core_high and high.
    """

    def score(kind: type[LinearObjective], table: pd.DataFrame, mix: Floats, unit: str) -> Score:
        if not isinstance(table, pd.DataFrame) or not {*CORNERS} <= {*table.columns}:
            raise ValueError(f"Trapezoids need a table with the columns {listing(CORNERS)}.")
        corners = table[[*CORNERS]].astype(float)
        if (falling := (corners.diff(axis=1) < 0).any(axis=1)).any():
            raise ValueError(f"The corners of {listing(table.index[falling])} are not in order.")
        values = pd.Series(corners.to_numpy() @ mix, table.index)
        return Score(
            kind.name, values, kind.direction, unit=unit, by_size=kind is not TrapezoidReturn
        )

    found = [
        score(TrapezoidReturn, returns, _MEAN, "fraction"),
        score(TrapezoidRisk, returns, _RISK, "fraction"),
    ]
    return found if liquidity is None else [*found, score(TrapezoidLiquidity, liquidity, _MEAN, "")]
