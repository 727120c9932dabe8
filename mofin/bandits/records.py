"""What an allocator adds to its backtest: its mixtures, and how they score by its own measure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import EQUAL_WEIGHT, Backtest
from mofin.bandits.losses import OBJECTIVES, bar_losses, equal_weight_losses, excess_losses
from mofin.core import Floats
from mofin.pareto import generalized_gini

_STRATEGY = "strategy"


@dataclass(frozen=True, eq=False)
class AllocationRecords:
    """The three tables that an allocator keeps in `Backtest.records`, under these names.

    Attributes:
        mixture: The weights after each trade, dates by arms.
        parts: The annual return, downside, cost and Gini index. One row is for what was held, and
            one for equal weight.
        gini: The Gini index of the mean losses up to each date. One column is for what was held,
            and one for equal weight, which is zero.
    """

    mixture: pd.DataFrame
    parts: pd.DataFrame
    gini: pd.DataFrame

    @classmethod
    def measure(
        cls,
        result: Backtest,
        own_costs: pd.DataFrame | None,
        gini_weights: Floats,
        members: pd.DataFrame | None,
    ) -> Self | None:
        """Return the records of a backtest, or None if it never held an arm.

        Args:
            result: The allocator's backtest.
            own_costs: What each arm paid to trade, as a fraction of its value, dates by arms.
            gini_weights: The index's weights of the losses, from the worst to the best.
            members: Which arms could be held, dates by arms, or None if all could.
        """
        held = result.weights.shift(fill_value=0).to_numpy()
        invested_bars = np.flatnonzero(held.any(axis=1))
        if not len(invested_bars):
            return None
        periods_per_year = result.periods_per_year
        delist_after = result.config.bars_to_delist(periods_per_year)
        losses = bar_losses(result.prices, own_costs, periods_per_year, delist_after)
        annual_losses = periods_per_year * losses
        if members is not None:
            members = members.loc[result.prices.index]

        gaps = excess_losses(annual_losses, members)[invested_bars]
        excess = np.nansum(held[invested_bars, :, None] * gaps, axis=1)
        mean_excess_so_far = excess.cumsum(axis=0) / np.arange(1, len(excess) + 1)[:, None]
        gini = generalized_gini(mean_excess_so_far, gini_weights / gini_weights.sum())

        equal_weight = equal_weight_losses(annual_losses, members)[invested_bars].mean(axis=0)
        parts = pd.DataFrame(
            [equal_weight + mean_excess_so_far[-1], equal_weight],
            index=pd.Index([_STRATEGY, EQUAL_WEIGHT], name="of"),
            columns=list(OBJECTIVES),
        )
        parts["return"] *= -1  # the loss was the return forgone
        parts["gini"] = [gini[-1], 0.0]
        return cls(
            mixture=result.weights[result.accounts["traded"] > 0],
            parts=parts,
            gini=pd.DataFrame(
                {_STRATEGY: gini, EQUAL_WEIGHT: 0.0}, index=result.equity.index[invested_bars]
            ),
        )

    def to_saved(self) -> dict[str, pd.DataFrame]:
        """Return the tables by the names that `Backtest.records` and its files know them by."""
        return {"mixture": self.mixture, "parts": self.parts, "gini": self.gini}

    @classmethod
    def from_saved(cls, records: Mapping[str, pd.DataFrame]) -> Self | None:
        """Return what `to_saved` wrote, or None if the run has no such tables.

        Args:
            records: A backtest's `records`.
        """
        if "parts" not in records:
            return None
        return cls(mixture=records["mixture"], parts=records["parts"], gini=records["gini"])
