"""An allocator's backtest, whose page also shows its mixture and Gini index."""

from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest
from mofin.bandits.bar_costs import PARTS, bar_costs, equal_weight, excess
from mofin.core import Floats
from mofin.objectives import ANNUAL, FRACTION
from mofin.pareto import generalized_gini
from mofin.reporting import Block, Chart, Row, Table, largest_weights, series, style, table_of

_MOST_ARMS, _MOST_DATES = 12, 500
_SIDES = ["strategy", "equal weight"]


class AllocatorBacktest(Backtest):
    """What `mofin.backtest` returns for an `Allocator`. It has three records.

    "mixture" is the weights after each trade. "parts" is the annual return, downside, cost and
    Gini index of what was held, and of equal weight. "gini" is that index up to each bar.
    """

    @classmethod
    def of(cls, result: Backtest, own_costs: pd.DataFrame | None, weights: Floats) -> Self:
        """A plain backtest, judged by the allocator's own measure."""
        whole, periods = cls.like(result), result.periods_per_year
        held = result.weights.shift(fill_value=0).to_numpy()
        invested = np.flatnonzero(held.any(axis=1))
        if not len(invested):
            return whole
        costs = periods * bar_costs(result.prices, own_costs, periods)[invested]
        gaps = np.nansum(held[invested, :, None] * excess(costs), axis=1)
        so_far = gaps.cumsum(axis=0) / np.arange(1, len(gaps) + 1)[:, None]
        gini = generalized_gini(so_far, weights / weights.sum())
        plain = equal_weight(costs).mean(axis=0)
        parts = pd.DataFrame([plain + so_far[-1], plain], pd.Index(_SIDES, name="of"), list(PARTS))
        parts["return"] *= -1
        whole.records |= {
            "mixture": result.weights[result.accounts["traded"] > 0],
            "parts": parts.assign(gini=[gini[-1], 0.0]),
            "gini": pd.DataFrame(
                np.column_stack([gini, np.zeros(len(gini))]), result.equity.index[invested], _SIDES
            ),
        }
        return whole

    def tables(self) -> list[Table]:
        """The three costs beside equal weight's, and the latest mixture."""
        if "parts" not in self.records:
            return []
        parts, mixture = self.records["parts"], self.records["mixture"]
        latest = largest_weights(mixture.iloc[-1], _MOST_ARMS)
        shares = pd.DataFrame({"latest": latest, "mean": self.weights.mean()[latest.index]})
        return [
            table_of(
                parts.T.rename_axis("").reset_index(),
                "The three costs",
                dict.fromkeys(_SIDES, ANNUAL),
                "Annual means of the arms held, before diversification. The Gini index weighs the "
                "gaps to equal weight, the worst gap most: below zero is better.",
            ),
            table_of(
                shares.rename_axis("arm").reset_index(),
                "Largest shares",
                dict.fromkeys(shares.columns, FRACTION),
            ),
        ]

    def own_blocks(self) -> list[Block]:
        if "parts" not in self.records:
            return []
        gini, mixture = self.records["gini"], self.records["mixture"]
        shown = largest_weights(mixture.mean(), _MOST_ARMS).index
        others = mixture.drop(columns=shown).sum(axis=1).rename("others")
        shares = series.evenly_thinned(pd.concat([mixture[shown], others], axis=1), _MOST_DATES)
        # The mean of the first few bars is noise, and would dwarf the rest.
        settled = series.evenly_thinned(gini.iloc[len(gini) // 20 :], _MOST_DATES)
        index = Chart(
            "Gini index",
            series.lines(settled, [style.MAIN, *style.OTHERS], unit=ANNUAL),
            "Of the mean costs up to each date, less equal weight's. Lower is better.",
        )
        costs, latest = self.tables()
        over_time = Chart("Mixture", series.stacked(shares, FRACTION), "After each trade.")
        return [Row([over_time, latest], wide_first=True), Row([index, costs], wide_first=True)]
