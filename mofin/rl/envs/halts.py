"""Trading halts in a batch of accounts, under the rule of a backtest.

While a price is missing, nothing tells a halt from a delisting, so the ledger sells the asset in
either case and that is the account which an agent sees. If the price resumes, the account takes the
same orders again with the asset held, and so stands as a holder's.
"""

from typing import NamedTuple

import numpy as np

from mofin.backtesting import LedgerParams, ledger
from mofin.core import Floats, Indices, Mask


def halted(prices: Floats) -> Mask:
    """Return where an asset counts as delisted and yet has a later price: (bars, assets).

    This looks ahead, so only accounting may read it, and never an observation.

    Args:
        prices: From `ledger.with_delistings`, (bars, assets).
    """
    has_traded = np.logical_or.accumulate(prices > 0, axis=0)
    is_quoted_later = np.logical_or.accumulate(prices[::-1] >= 0, axis=0)[::-1]
    return np.asarray((prices == ledger.DELISTED) & has_traded & is_quoted_later)


class _Checkpoint(NamedTuple):
    """One account before a sale that may be undone, and each bar and order since."""

    books: ledger.Books
    steps: list[tuple[int, Floats]]


class HaltReplay:
    """Undoes the sale of a halted asset, in each account that held it, when its price resumes.

    Args:
        prices: From `ledger.with_delistings`, (bars, assets).
        cash_rates: The interest on cash for each bar, (bars,).
        params: The costs.
        at_once: Whether orders trade at the close just left.
    """

    def __init__(
        self, prices: Floats, cash_rates: Floats, params: LedgerParams, at_once: bool
    ) -> None:
        self._prices = prices
        self._cash_rates = cash_rates
        self._params = params
        self._at_once = at_once
        self._halted = halted(prices)
        self._any_open: Mask = np.asarray(self._halted.any(axis=1))
        self._any_ends = np.append(False, (self._halted[:-1] & ~self._halted[1:]).any(axis=1))
        self._checkpoints: dict[int, _Checkpoint] = {}  # by account

    def forget(self, rows: Indices) -> None:
        """Drop the past of accounts that start afresh.

        Args:
            rows: Which accounts.
        """
        for row in rows.tolist():
            self._checkpoints.pop(row, None)

    def before_step(self, books: ledger.Books, next_bars: Indices, orders: Floats) -> None:
        """Restate the accounts whose halts end at the bar that is about to open.

        Args:
            books: Changed in place.
            next_bars: The bar that each account is about to open, (accounts,).
            orders: The weights that each is about to trade to, (accounts, assets).
        """
        for row, checkpoint in list(self._checkpoints.items()):
            bar = int(next_bars[row])
            if self._any_ends[bar]:
                for part, restated in zip(books, self._replayed(checkpoint, bar), strict=True):
                    part[row] = restated[0]
            if not self._any_open[bar]:
                del self._checkpoints[row]
        rows = np.flatnonzero(self._any_open[next_bars])
        will_be_sold = self._halted[next_bars[rows]] & (books.shares[rows] != 0)
        for row in rows[will_be_sold.any(axis=1)].tolist():
            if row not in self._checkpoints:
                own_books = ledger.Books._make(part[[row]] for part in books)
                self._checkpoints[row] = _Checkpoint(own_books, [])
        for row, checkpoint in self._checkpoints.items():
            checkpoint.steps.append((int(next_bars[row]), orders[[row]]))

    def _replayed(self, checkpoint: _Checkpoint, now: int) -> ledger.Books:
        """The account, had it held through every halt that is known by now to have ended."""
        first = checkpoint.steps[0][0] - 1  # the close that an order may trade at
        bars = slice(first, now + 1)
        is_halted = self._halted[bars]
        is_still_open = np.logical_and.accumulate(is_halted[::-1], axis=0)[::-1]
        prices = np.where(is_halted & ~is_still_open, np.nan, self._prices[bars])
        prices = np.ascontiguousarray(prices)
        rates = self._cash_rates[bars]
        params = self._params.on_bars(np.arange(first, now + 1))
        books = checkpoint.books.copy()
        for bar, order in checkpoint.steps:
            new_bar = np.array([bar - first], np.intp)
            ledger.step(books, prices, rates, new_bar, order, params, self._at_once, np.ones(1))
        return books
