"""One bar's orders, and the book as it will be once they and any waiting ones have filled."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mofin.backtesting import Book, Close, Hold, Order
from mofin.core import Floats
from mofin.pairs.trading.exposure import ExposureLimits

Shares = Mapping[str, float]

# An entry is put off if the limits leave room for less than this much of it.
_LEAST_ENTRY = 0.25
# Entries too large for even an empty book need only this much of what that would take.
_LEAST_OF_WHAT_COULD_FIT = 0.5
_NOTHING = 1e-6
_LEAST_TRIM = 0.01


class Addition(NamedTuple):
    """A wish to open or enlarge a position, which the limits may cut.

    Attributes:
        tag: The position.
        shares: By ticker.
        reason: Why.
    """

    tag: str
    shares: Shares
    reason: str


class OrderList:
    """Collects a bar's orders, and keeps them within the limits.

    Args:
        book: The account at that bar's close.
        columns: The position of each of the market's tickers.

    Attributes:
        orders: Those so far, in the order in which they will fill.
        pending_tags: The positions that an order from an earlier bar still waits to change.
    """

    def __init__(self, book: Book, columns: Mapping[str, int]) -> None:
        self._book = book
        self._columns = columns
        self._changed: dict[str, Shares] = {}
        self.orders: list[Order | Close | Hold] = []
        for order in book.pending:
            if isinstance(order, Order | Close):
                self._plan(order)
        self.pending_tags = set(self._changed)

    def close(self, tag: str, reason: str) -> None:
        """Order a position closed.

        Args:
            tag: The position.
            reason: Why.
        """
        self._send(Close(tag, reason))

    def shares_of(self, tag: str, ticker: str) -> float:
        """Return one leg of a position, with every order so far counted as filled.

        Args:
            tag: The position.
            ticker: The leg.
        """
        return self._position(tag).get(ticker, 0.0)

    def scaled(self, tag: str, factor: float) -> Shares:
        """Return a multiple of a position's shares, with every order so far counted as filled.

        Args:
            tag: The position.
            factor: The multiple.
        """
        return {ticker: factor * held for ticker, held in self._position(tag).items()}

    def reduce(self, tag: str, kept: float, reason: str) -> None:
        """Order a position cut, in proportion.

        Args:
            tag: The position.
            kept: The fraction of it to keep.
            reason: Why.
        """
        if shares := self.scaled(tag, kept - 1):
            self._send(Order(shares, tag, reason))

    def add(self, additions: list[Addition], limits: ExposureLimits) -> list[bool]:
        """Order as much of some additions as the limits allow.

        Args:
            additions: Entries and enlargements.
            limits: On the netted book.

        Returns:
            Whether each was ordered.
        """
        scales: Floats = np.ones(len(additions))
        if additions and limits:
            held = self._weights()
            if not limits.leaves_room(held + self._weights_of([x.shares for x in additions])):
                wanted = np.array([self._weights_of([x.shares]) for x in additions])
                scales = _scales_worth_entering(limits, held, wanted)
        for (tag, shares, reason), scale in zip(additions, scales.tolist(), strict=True):
            if scale:
                cut = {ticker: scale * amount for ticker, amount in shares.items()}
                self._send(Order(cut, tag, reason))
        return [bool(scale) for scale in scales]

    def trim(self, tags: list[str], limits: ExposureLimits) -> list[str]:
        """Cut positions if drift, or the exit of an offsetting one, has broken a limit.

        Args:
            tags: The positions that can trade.
            limits: On the netted book.

        Returns:
            Those that it closed altogether.
        """
        positions = np.array([self._weights_of([self._position(tag)]) for tag in tags])
        scales = limits.scales(self._weights() - positions.sum(axis=0), positions)
        closed = []
        for tag, kept in zip(tags, scales.tolist(), strict=True):
            if kept < _LEAST_TRIM:
                self.close(tag, "limit")
                closed.append(tag)
            elif kept < 1 - _LEAST_TRIM:
                self.reduce(tag, kept, "limit")
        return closed

    def breaks(self, limits: ExposureLimits) -> bool:
        """Return whether the book will break a limit, at today's prices.

        Args:
            limits: On the netted book.
        """
        return bool(limits) and limits.use(self._weights()) > 1

    def _send(self, order: Order | Close) -> None:
        self._plan(order)
        self.orders.append(order)

    def _plan(self, order: Order | Close) -> None:
        after = {}
        if isinstance(order, Order):
            after = dict(self._position(order.tag))
            for ticker, shares in order.shares.items():
                after[str(ticker)] = after.get(str(ticker), 0.0) + shares
        self._changed[order.tag] = after

    def _position(self, tag: str) -> Shares:
        return self._changed[tag] if tag in self._changed else self._book.positions.get(tag, {})

    def _weights(self) -> Floats:
        """The planned book, over equity: (assets,)."""
        book = self._book
        weights = book.share_array * book.price_array / book.equity
        if not self._changed:
            return weights
        before = [book.positions.get(tag, {}) for tag in self._changed]
        return weights + self._weights_of(list(self._changed.values())) - self._weights_of(before)

    def _weights_of(self, positions: list[Shares]) -> Floats:
        """The sum of some positions, over equity: (assets,)."""
        assets = [self._columns[ticker] for position in positions for ticker in position]
        shares = [amount for position in positions for amount in position.values()]
        summed = np.bincount(np.array(assets, np.intp), shares, len(self._columns))
        return summed * self._book.price_array / self._book.equity


def _scales_worth_entering(limits: ExposureLimits, held: Floats, wanted: Floats) -> Floats:
    """How much of each addition to order, or 0 to put it off. `wanted` is (additions, assets)."""
    scales = limits.scales(held, wanted)
    if scales.min() >= _LEAST_ENTRY:
        return scales
    in_empty_book = limits.scales(np.zeros(len(held)), wanted)
    least = np.clip(_LEAST_OF_WHAT_COULD_FIT * in_empty_book, _NOTHING, _LEAST_ENTRY)
    return np.where(scales >= least, scales, 0.0)
