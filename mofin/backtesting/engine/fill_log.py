"""The legs that have filled, kept by column, since a broad book fills millions."""

from array import array
from collections.abc import Mapping, Sequence
from typing import overload

import numpy as np
import pandas as pd

from mofin.backtesting.strategy.account import Fill
from mofin.backtesting.strategy.decisions import Legs
from mofin.core import Floats, Indices


class FillBatch:
    """The legs of the orders that fill at one time.

    Args:
        columns: The position of each of the market's tickers.
    """

    def __init__(self, columns: Mapping[str, int]) -> None:
        self._columns = columns
        self._tickers: list[str] = []
        self.shares: list[float] = []
        self.tags: list[str] = []
        self.reasons: list[str] = []

    def add(self, legs: Legs, tag: str, reason: str) -> None:
        """Take in one order.

        Args:
            legs: Its shares by ticker.
            tag: The position that it belongs to.
            reason: Why it was ordered.
        """
        self._tickers += legs
        self.shares += legs.values()
        self.tags += [tag] * len(legs)
        self.reasons += [reason] * len(legs)

    def assets(self) -> Indices:
        """Return the position of each leg's ticker in the market: (legs,)."""
        return np.array([self._columns[ticker] for ticker in self._tickers], np.intp)

    def added_to(self, held: Floats) -> Floats:
        """Return the shares that are held after these legs: (assets,).

        Args:
            held: The shares held before them: (assets,).
        """
        after = held.copy()
        np.add.at(after, self.assets(), self.shares)
        return after


class FillLog:
    """Every leg filled so far, oldest first.

    Args:
        dates: The market's dates.
        tickers: The market's tickers.
    """

    def __init__(self, dates: pd.DatetimeIndex, tickers: pd.Index) -> None:
        self._dates = dates
        self._tickers = tickers
        self._bars = array("q")
        self._assets = array("q")
        self._shares = array("d")
        self._prices = array("d")
        self._tags: list[str] = []
        self._reasons: list[str] = []

    def __len__(self) -> int:
        return len(self._bars)

    def extend(self, bar: int, batch: FillBatch, marks: Floats) -> None:
        """Record some legs.

        Args:
            bar: When they filled.
            batch: The legs.
            marks: The prices at that bar: (assets,).
        """
        assets = batch.assets()
        self._bars.fromlist([bar] * len(assets))
        self._assets.fromlist(assets.tolist())
        self._shares.fromlist(batch.shares)
        self._prices.fromlist(marks[assets].tolist())
        self._tags += batch.tags
        self._reasons += batch.reasons

    def remove_last(self, asset: int, tag: str, bar: int) -> None:
        """Strike out a leg.

        Args:
            asset: The position of its ticker in the market.
            tag: Its tag.
            bar: When it filled.
        """
        row = len(self) - 1
        while (self._bars[row], self._assets[row], self._tags[row]) != (bar, asset, tag):
            row -= 1
        numbers = (self._bars, self._assets, self._shares, self._prices)
        for column in (*numbers, self._tags, self._reasons):
            del column[row]

    def fill_at(self, row: int) -> Fill:
        """Return one leg.

        Args:
            row: Its place in the log, from the end if negative.
        """
        return Fill(
            date=self._dates[self._bars[row]],
            ticker=self._tickers[self._assets[row]],
            shares=self._shares[row],
            price=self._prices[row],
            tag=self._tags[row],
            reason=self._reasons[row],
        )

    def assets(self) -> Indices:
        """Return the position of each leg's ticker in the market: (legs,)."""
        return np.array(self._assets, np.intp)

    def bars(self) -> Indices:
        """Return the bar at which each leg filled: (legs,)."""
        return np.array(self._bars, np.intp)

    def table(self) -> pd.DataFrame:
        """Return a row per leg, with the fields of `Fill`."""
        if not self:
            return pd.DataFrame([], columns=list(Fill._fields))
        columns = {
            "date": self._dates.take(self.bars()),
            "ticker": self._tickers.take(self.assets()),
            "shares": np.array(self._shares),
            "price": np.array(self._prices),
            "tag": self._tags,
            "reason": self._reasons,
        }
        return pd.DataFrame(columns)


class FillsView(Sequence[Fill]):
    """The log as a policy reads it: a sequence that it cannot change.

    Args:
        log: The engine's own.
    """

    def __init__(self, log: FillLog) -> None:
        self._log = log

    def __len__(self) -> int:
        return len(self._log)

    @overload
    def __getitem__(self, index: int) -> Fill: ...
    @overload
    def __getitem__(self, index: slice) -> list[Fill]: ...
    def __getitem__(self, index: int | slice) -> Fill | list[Fill]:
        if isinstance(index, slice):
            return [self._log.fill_at(row) for row in range(len(self))[index]]
        return self._log.fill_at(index)

    def __repr__(self) -> str:
        return repr(self[:])
