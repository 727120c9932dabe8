"""When a run may hold each asset, if its market has members."""

import numpy as np

from mofin.backtesting.strategy.targets import Targets
from mofin.core import Floats, Indices, Mask


class Leavers:
    """An asset that is no member at one bar is sold `delay` bars later, like any decision.

    Args:
        is_member: (bars, assets).
        delay: The bars from a decision to its trade.

    Attributes:
        sales: The bar and the asset of each sale so far.
        refused: The assets that some target named while they were no members: (assets,).
    """

    def __init__(self, is_member: Mask, delay: int) -> None:
        self._is_outside = ~is_member
        self._delay = delay
        has_leaver = (is_member[:-1] & ~is_member[1:]).any(axis=1)
        self._leaving_bars = np.flatnonzero(has_leaver) + 1
        self.sales: list[tuple[int, int]] = []
        self.refused = np.zeros(is_member.shape[1], bool)

    def outsiders(self, bar: int) -> Mask:
        """Return which assets are no members: (assets,).

        Args:
            bar: When.
        """
        return np.asarray(self._is_outside[bar])

    def due_for_sale(self, bar: int, shares: Floats) -> Indices:
        """Return the positions of the held assets that were known to have left in time for a bar.

        Args:
            bar: When they would be sold.
            shares: The holdings: (assets,).
        """
        return np.flatnonzero(self._is_outside[max(bar - self._delay, 0)] & (shares != 0))

    def next_stop(self, bar: int, shares: Floats, stop: int) -> int:
        """Return the bar after the next one at which a sale may be due.

        Args:
            bar: The next bar to be recorded.
            shares: The holdings before it: (assets,).
            stop: The latest answer.
        """
        if len(self.due_for_sale(bar, shares)):
            return bar + 1
        upcoming = np.searchsorted(self._leaving_bars, bar - self._delay)
        if upcoming == len(self._leaving_bars):
            return stop
        return min(int(self._leaving_bars[upcoming]) + self._delay + 1, stop)

    def among_members(self, targets: Targets) -> Targets:
        """Return targets with cash in place of whatever was no member when each was decided.

        Args:
            targets: As a strategy gave them.
        """
        is_refused = self._is_outside[targets.bars].T & (targets.weights != 0)
        if not is_refused.any():
            return targets
        self.refused |= is_refused.any(axis=1)
        return targets._replace(weights=np.where(is_refused, 0.0, targets.weights))
