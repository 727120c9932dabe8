"""Trading halts: an asset that seemed delisted, and then has a price again.

While a price is missing, nothing tells a halt from a delisting. So the ledger sells the asset in
either case, and the strategy decides on that account, with no sight of the future. If the price
resumes, that sale never happened: the ledger goes back and takes the same decisions again with the
asset held.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, Mask


class Halt(NamedTuple):
    """A stretch for which an asset counted as delisted.

    Attributes:
        asset: Its position among the tickers.
        sold: The bar at which the ledger sells it.
        resumes: The bar at which it has a price again.
    """

    asset: int
    sold: int
    resumes: int


class Halts:
    """The halts of a market, by bar. Only accounting may read them, and never a decision.

    Args:
        assets: The positions of the assets that lack some price.
        is_delisted: Where each of those counts as delisted: (len(assets), bars).
        close: Their prices: (len(assets), bars).
    """

    def __init__(self, assets: Indices, is_delisted: Mask, close: Floats) -> None:
        self._halts: list[Halt] = []
        for row in np.flatnonzero(is_delisted.any(axis=1)).tolist():
            edges = np.flatnonzero(np.diff(is_delisted[row], prepend=False)).tolist()
            # An odd edge at the end is a delisting that lasts, and so is left out.
            for sold, resumes in zip(edges[::2], edges[1::2], strict=False):
                if (close[row, :sold] > 0).any():  # or else it has yet to list
                    self._halts.append(Halt(int(assets[row]), sold, resumes))
        self._bars = sorted({bar for halt in self._halts for bar in (halt.sold, halt.resumes)})

    def __bool__(self) -> bool:
        return bool(self._halts)

    def next_change(self, bar: int, stop: int) -> int:
        """Return the first later bar at which a halt begins or ends, or `stop` if that is sooner.

        Args:
            bar: The current bar.
            stop: How far the caller wants to go.
        """
        later = bisect_right(self._bars, bar)
        return min(self._bars[later], stop) if later < len(self._bars) else stop

    def ending_at(self, bar: int) -> list[Halt]:
        """Return the halts whose price resumes at a bar.

        Args:
            bar: The bar.
        """
        return [halt for halt in self._halts if halt.resumes == bar]

    def any_open_at(self, bar: int) -> bool:
        """Return whether some sale made by a bar has yet to be undone.

        Args:
            bar: The bar.
        """
        return any(halt.sold <= bar < halt.resumes for halt in self._halts)
