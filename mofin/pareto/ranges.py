"""How far a front's weights move when it is fitted again on resampled returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.reporting import SMALLEST_SHOWN

NOT_ASKED_FOR = (
    "How much these weights owe to chance is not measured, since that takes many more searches. "
    "Add --stability to the command, or call front.stability() before report() or save()."
)

_TIED_DECIMALS = 6  # weights that agree this far are ordered by their ranges


def largest_first(sides: Floats) -> Indices:
    """Return the positions of the assets that are ever held, from the largest weight down.

    Args:
        sides: Each one's weight, low and high. (assets, 3)
    """
    sizes = np.abs(sides)
    widest = sizes.max(axis=1)
    order = np.lexsort((-widest, -sizes[:, 0].round(_TIED_DECIMALS)))
    return np.asarray(order[widest[order] >= SMALLEST_SHOWN])


@dataclass(frozen=True, eq=False)
class WeightBands:
    """Where the resampled fronts put each row's weights.

    Attributes:
        low: The 10th percentile of each weight, as a table like the front's `solutions`.
        high: The 90th percentile, likewise.
        moved: By row, the mean share of the portfolio that the resamples hold differently.
    """

    low: pd.DataFrame
    high: pd.DataFrame
    moved: pd.Series

    def around(self, solutions: pd.DataFrame, label: Any) -> pd.DataFrame:
        """Return one row's `weight`, `low` and `high` by ticker, from the largest weight down.

        Args:
            solutions: The front's weights, rows by tickers.
            label: The row.
        """
        sides = {"weight": solutions, "low": self.low, "high": self.high}
        table = pd.DataFrame({name: side.loc[label] for name, side in sides.items()})
        table = table.take(largest_first(table.to_numpy()))
        table.attrs["moved"] = float(self.moved[label])
        return table


@dataclass(frozen=True, eq=False)
class WeightRanges:
    """The outcome of fitting a front again on resampled returns.

    Attributes:
        resamples: How many resamples gave a front.
        failed: How many gave none.
        bands: Where the weights lay, or None if too few resamples gave a front.
    """

    resamples: int
    failed: int
    bands: WeightBands | None = None
