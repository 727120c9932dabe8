"""Share orders on their way to the ledger, and the tagged positions that they build."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.events import EventKind
from mofin.backtesting.strategy.account import Fill
from mofin.backtesting.strategy.decisions import Close, Order, in_market_order
from mofin.core import Floats, Indices, Mask

_CANCELS_OUT = 1e-9  # a position that shrinks to this share of itself is closed
_LESS_THAN_A_SHARE = 0.5


class _Queued(NamedTuple):
    due: int
    order: Order | Close
    shares: Floats | None  # unknown for a Close until it fills


class OrderQueue:
    """Holds each order until all its legs have a price, and nets those that fill together.

    Args:
        tickers: The market's tickers.
        columns: The position of each among them.
        cancel_after: An order is cancelled once it has waited this many bars for a price.

    Attributes:
        waiting: The orders that have not filled, oldest first.
        positions: The shares held under each tag, by ticker.
        fills: Every leg filled so far.
        cancelled: The bar and the reason of each cancellation.
    """

    def __init__(self, tickers: pd.Index, columns: Mapping[str, int], cancel_after: int) -> None:
        self._tickers = tickers.tolist()
        self._columns = columns
        self._cancel_after = cancel_after
        self.waiting: list[_Queued] = []
        self.positions: dict[str, dict[str, float]] = {}
        self.fills: list[Fill] = []
        self.cancelled: list[tuple[int, str]] = []

    def submit(self, order: Order | Close, due: int) -> Floats | None:
        """Queue an order.

        Args:
            order: What to trade.
            due: The first bar at which it may fill.

        Returns:
            Its shares, (assets,), or None if they are not known until it fills.
        """
        shares = None
        if isinstance(order, Order):
            shares = in_market_order(order.shares, self._columns, "order's shares")
        self.waiting.append(_Queued(due, order, shares))
        return shares

    def match(self, shares: Floats, marks: Floats) -> Floats:
        """Scale each tagged position so that together they best explain a real account.

        Args:
            shares: The account's holdings: (assets,).
            marks: The last prices: (assets,).

        Returns:
            The shares that no position explains: (assets,).
        """
        from scipy.optimize import nnls

        tags = [tag for tag in self.positions if tag]
        if not tags:
            return shares
        positions = np.array([self._position(tag) for tag in tags])  # (tags, assets)
        scales, _ = nnls((positions * marks).T, shares * marks)
        for row, tag in enumerate(tags):
            scale = float(scales[row])
            if np.abs(positions[row] * scale).max() < _LESS_THAN_A_SHARE:
                del self.positions[tag]
                scales[row] = 0
            else:
                legs = self.positions[tag].items()
                self.positions[tag] = {ticker: held * scale for ticker, held in legs}
        return np.asarray(shares - scales @ positions)

    def record_forced_sales(
        self, bar: int, date: pd.Timestamp, assets: Indices, marks: Floats, why: EventKind
    ) -> None:
        """Note what the ledger has closed, and close the rest of each basket that it was part of.

        Args:
            bar: When it happened.
            date: That bar's date.
            assets: The positions of the assets that were closed.
            marks: The prices that they were closed at, among all: (assets,).
            why: A delisting or a margin call.
        """
        closed = {self._tickers[asset]: marks[asset] for asset in assets.tolist()}
        for tag, held in list(self.positions.items()):
            lost_legs = [ticker for ticker in closed if ticker in held]
            for ticker in lost_legs:
                self._record(Fill(date, ticker, -held[ticker], closed[ticker], tag, why.value))
            if lost_legs and tag and tag in self.positions:
                self.waiting.append(_Queued(bar, Close(tag, f"{lost_legs[0]} {why}"), None))

    def fill(
        self, bar: int, date: pd.Timestamp, priced: Mask, marks: Floats, held: Floats
    ) -> Floats | None:
        """Fill every order that is due and whose legs can all trade.

        Args:
            bar: The current bar.
            date: Its date.
            priced: Which assets can trade: (assets,).
            marks: Their prices: (assets,).
            held: The shares held before these orders: (assets,).

        Returns:
            The net shares to trade, (assets,), or None if nothing filled.
        """
        after = held.copy()
        still_waiting = []
        blocked_tags = set()
        earlier_fills = len(self.fills)
        for queued in self.waiting:
            tag = queued.order.tag
            # A tag's orders keep their order, so a close never overtakes what it is to close.
            if queued.due > bar or (tag and tag in blocked_tags):
                still_waiting.append(queued)
                continue
            shares = self._shares_to_close(tag, after) if queued.shares is None else queued.shares
            (legs,) = shares.nonzero()
            if priced[legs].all():
                after += shares
                for leg in legs.tolist():
                    reason = queued.order.reason
                    self._record(
                        Fill(date, self._tickers[leg], shares[leg], marks[leg], tag, reason)
                    )
            elif queued.shares is not None and bar + 1 - queued.due >= self._cancel_after:
                unpriced = self._tickers[legs[~priced[legs]][0]]
                reason = f"{tag or 'An order'} was cancelled: no price for {unpriced}."
                self.cancelled.append((bar, reason))
            else:
                still_waiting.append(queued)
                blocked_tags.add(tag)
        self.waiting = still_waiting
        return after - held if len(self.fills) > earlier_fills else None

    def upcoming(self, held: Floats) -> Iterator[tuple[Order | Close, Floats]]:
        """Yield each waiting order, with the shares that it would trade if all filled now.

        Args:
            held: The shares held now: (assets,).
        """
        for _, order, known in self.waiting:
            shares = self._shares_to_close(order.tag, held) if known is None else known
            held = held + shares
            yield order, shares

    def _position(self, tag: str) -> Floats:
        return in_market_order(self.positions.get(tag, {}), self._columns, "position")

    def _shares_to_close(self, tag: str, held: Floats) -> Floats:
        """The trade that ends a position. What no named tag holds belongs to the empty tag."""
        if tag:
            return -self._position(tag)
        untagged = held
        for name in filter(None, self.positions):
            untagged = untagged - self._position(name)
        return np.where(np.abs(untagged) > _CANCELS_OUT * np.abs(held), -untagged, 0)

    def _record(self, fill: Fill) -> None:
        self.fills.append(fill)
        held = self.positions.setdefault(fill.tag, {})
        held[fill.ticker] = held.get(fill.ticker, 0.0) + float(fill.shares)
        if abs(held[fill.ticker]) <= _CANCELS_OUT * abs(fill.shares):
            del held[fill.ticker]
        if not held:
            del self.positions[fill.tag]
