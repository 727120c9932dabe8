"""The formations of a saved run, which a trader that follows it must not make afresh."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mofin.market import Market, is_priced
from mofin.pairs.baskets import Formation
from mofin.pairs.records import PairsRecords


@dataclass(frozen=True, eq=False)
class EarlierFormations:
    """Looks up what a run traded in a window.

    Attributes:
        records: That run's.
    """

    records: PairsRecords

    def of_window(self, past: Market, every: int) -> Formation | None:
        """Return the run's formation of a window, if it has one.

        That ends on the last bar that all tickers shared, which is not the window's last on a
        weekend or in a halt.

        Args:
            past: The window.
            every: The bars from one formation to the next.
        """
        stretch = past.close.iloc[-every:]
        complete_bars = np.flatnonzero(is_priced(stretch.to_numpy()).all(axis=1))
        possible_ends = stretch.index[complete_bars.max(initial=0) :]
        windows = self.records.windows
        fitting = windows.index[windows["formed"].isin(possible_ends)]
        formations = [self.records.formation(window) for window in fitting]
        # Windows a day or two apart can end on the same Friday. They begin on different days.
        within = (formation for formation in formations if formation.dates[0] >= past.dates[0])
        return next(within, formations[-1] if formations else None)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # each fit copies its trader, and none changes these
