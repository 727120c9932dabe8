"""An allocator's backtest, whose page also shows its mixture and Gini index."""

from typing import Self

import pandas as pd

from mofin.backtesting import Backtest
from mofin.bandits.page import (
    allocation_blocks,
    allocation_finding,
    largest_arms_table,
    losses_table,
)
from mofin.bandits.records import AllocationRecords
from mofin.core import Floats
from mofin.reporting import Block, Table


class AllocatorBacktest(Backtest):
    """What `mofin.backtest` returns for an `Allocator`.

    Its `records` hold "mixture", "parts" and "gini", which `allocation` gives as attributes.
    """

    @classmethod
    def of(
        cls,
        result: Backtest,
        own_costs: pd.DataFrame | None,
        gini_weights: Floats,
        members: pd.DataFrame | None = None,
    ) -> Self:
        """Return a plain backtest, judged by the allocator's own measure too.

        Args:
            result: The allocator's backtest.
            own_costs: What each arm paid to trade, as a fraction of its value, dates by arms.
            gini_weights: The index's weights of the losses, from the worst to the best.
            members: Which arms could be held, dates by arms, or None if all could.
        """
        judged = cls.like(result)
        allocation = AllocationRecords.measure(result, own_costs, gini_weights, members)
        if allocation is not None:
            judged.records.update(allocation.to_saved())
        return judged

    @property
    def allocation(self) -> AllocationRecords | None:
        """The mixtures and their scores, or None if no arm was ever held."""
        return AllocationRecords.from_saved(self.records)

    def tables(self) -> list[Table]:
        """Return the three losses beside equal weight's, and the latest mixture."""
        allocation = self.allocation
        if allocation is None:
            return []
        return [losses_table(allocation), largest_arms_table(allocation, self.weights)]

    def finding(self, verdict: str) -> str:
        allocation = self.allocation
        return verdict if allocation is None else f"{verdict} {allocation_finding(allocation)}"

    def own_blocks(self) -> list[Block]:
        allocation = self.allocation
        if allocation is None:
            return []
        return allocation_blocks(allocation, self.weights)
