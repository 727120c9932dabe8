"""Share orders on their way to the ledger, and the tagged positions that they build."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.strategy.account import Fill
from mofin.backtesting.strategy.decisions import Close, Order, aligned
from mofin.core import Floats, Indices, Mask

DELISTED, MARGIN_CALL = "delisted", "margin call"


class _Queued(NamedTuple):
    due: int
    order: Order | Close
    shares: Floats | None  # unknown for a Close until it fills


class OrderDesk:
    """Holds each order until all its legs have a price, and nets those that fill together."""

    def __init__(self, tickers: pd.Index, places: Mapping[str, int], patience: int) -> None:
        self._tickers, self._places, self._patience = tickers.tolist(), places, patience
        self.queue: list[_Queued] = []
        self.positions: dict[str, dict[str, float]] = {}
        self.fills: list[Fill] = []
        self.cancelled: list[tuple[int, str]] = []

    def submit(self, order: Order | Close, due: int) -> Floats | None:
        """Queue an order, and return its shares by asset if they are known yet."""
        shares = None
        if isinstance(order, Order):
            shares = aligned(order.shares, self._places, "order's shares")
        self.queue.append(_Queued(due, order, shares))
        return shares

    def forget_positions(self) -> None:
        """Target weights replace whatever the tags held."""
        self.positions.clear()

    def match(self, shares: Floats, marks: Floats) -> Floats:
        """Scale each tagged position to explain these holdings, and return what none explains."""
        from scipy.optimize import nnls

        tags = [tag for tag in self.positions if tag]
        if not tags:
            return shares
        held = np.array([aligned(self.positions[tag], self._places, "position") for tag in tags])
        factors = nnls((held * marks).T, shares * marks)[0]
        for tag, factor, own in zip(tags, factors.tolist(), held, strict=True):
            if np.abs(own * factor).max() < 0.5:  # not one share
                del self.positions[tag]
            else:
                self.positions[tag] = {name: x * factor for name, x in self.positions[tag].items()}
        return np.asarray(shares - (factors * [tag in self.positions for tag in tags]) @ held)

    def forced_out(
        self, bar: int, date: pd.Timestamp, assets: Indices, marks: Floats, reason: str
    ) -> None:
        """Note what the ledger closes, and close the rest of each tagged basket it was part of."""
        for tag, held in list(self.positions.items()):
            gone = {self._tickers[x]: marks[x] for x in assets.tolist() if self._tickers[x] in held}
            for ticker, mark in gone.items():
                self._record(Fill(date, ticker, -held[ticker], mark, tag, reason))
            if gone and tag and tag in self.positions:
                self.queue.append(_Queued(bar, Close(tag, f"{next(iter(gone))} {reason}"), None))

    def fill(self, bar: int, date: pd.Timestamp, prices: Floats, held: Floats) -> Floats | None:
        """The net shares that trade at this bar, if any order can fill."""
        after, waiting, blocked = held.copy(), [], set()
        priced: Mask = prices > 0
        count = len(self.fills)
        for entry in self.queue:
            tag, reason = entry.order.tag, entry.order.reason
            # A tag's orders keep their order, so a close never overtakes what it is to close.
            if entry.due > bar or (tag and tag in blocked):
                waiting.append(entry)
                continue
            shares = self._closing(tag, after) if entry.shares is None else entry.shares
            (legs,) = shares.nonzero()
            if priced[legs].all():
                after += shares
                for leg in legs.tolist():
                    ticker = self._tickers[leg]
                    self._record(Fill(date, ticker, shares[leg], prices[leg], tag, reason))
            elif entry.shares is not None and bar + 1 - entry.due >= self._patience:
                silent = self._tickers[legs[~priced[legs]][0]]
                self.cancelled.append(
                    (bar, f"{tag or 'An order'} was cancelled: no price for {silent}.")
                )
            else:
                waiting.append(entry)
                blocked.add(tag)
        self.queue = waiting
        return after - held if len(self.fills) > count else None

    def upcoming(self, held: Floats) -> Iterator[tuple[Order | Close, Floats]]:
        """Each waiting order, with the shares that it would trade if all filled now."""
        for _, order, known in self.queue:
            shares = self._closing(order.tag, held) if known is None else known
            held = held + shares
            yield order, shares

    def _closing(self, tag: str, held: Floats) -> Floats:
        """The shares that end a position. What no named tag holds belongs to the empty tag."""
        if tag:
            return -aligned(self.positions.get(tag, {}), self._places, "position")
        named = [self._closing(name, held) for name in self.positions if name]
        rest = sum(named, held)
        return np.where(np.abs(rest) > 1e-9 * np.abs(held), -rest, 0)

    def _record(self, fill: Fill) -> None:
        self.fills.append(fill)
        held = self.positions.setdefault(fill.tag, {})
        held[fill.ticker] = held.get(fill.ticker, 0.0) + float(fill.shares)
        if abs(held[fill.ticker]) <= 1e-9 * abs(fill.shares):
            del held[fill.ticker]
        if not held:
            del self.positions[fill.tag]
