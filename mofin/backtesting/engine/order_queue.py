"""Share orders on their way to the ledger, and the tagged positions that they build."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.engine.fill_log import FillBatch, FillLog
from mofin.backtesting.events import EventKind
from mofin.backtesting.strategy.decisions import Close, Legs, Order, legs_of
from mofin.core import Floats, Indices, Mask

_CANCELS_OUT = 1e-9  # a position that shrinks to this share of itself is closed

Positions = dict[str, Legs]


class _Queued(NamedTuple):
    due: int
    order: Order | Close
    legs: Legs | None  # unknown for a Close until it fills


@dataclass
class _ForcedSale:
    """A leg that was sold as delisted, kept in case its price resumes."""

    bar: int
    tag: str
    shares: float  # as they were held
    was_ended: bool  # its position has been closed, so the leg must be too once it can trade


class OrderQueue:
    """Holds each order until all its legs have a price, and nets those that fill together.

    Args:
        dates: The market's dates.
        tickers: The market's tickers.
        columns: The position of each among them.
        cancel_after: An order is cancelled once it has waited this many bars for a price.

    Attributes:
        waiting: The orders that have not filled, oldest first.
        positions: The shares held under each tag, by ticker, with the oldest position first.
        fills: Every leg filled so far.
        cancelled: The bar and the reason of each cancellation.
    """

    def __init__(
        self,
        dates: pd.DatetimeIndex,
        tickers: pd.Index,
        columns: Mapping[str, int],
        cancel_after: int,
    ) -> None:
        self._tickers: list[str] = list(columns)
        self._columns = columns
        self._cancel_after = cancel_after
        self.waiting: list[_Queued] = []
        self.positions: Positions = {}
        self.fills = FillLog(dates, tickers)
        self.cancelled: list[tuple[int, str]] = []
        self._forced_sales: dict[str, list[_ForcedSale]] = {}  # by ticker
        self._unended_sales: dict[str, list[_ForcedSale]] = {}  # some of the same, by tag

    def submit(self, order: Order | Close, due: int) -> Legs | None:
        """Queue an order.

        Args:
            order: What to trade.
            due: The first bar at which it may fill.

        Returns:
            Its shares by ticker, or None if they are not known until it fills.
        """
        legs = None
        if isinstance(order, Order):
            legs = legs_of(order.shares, self._columns)
        else:
            for sale in self._unended_sales.pop(order.tag, ()):
                sale.was_ended = True
        self.waiting.append(_Queued(due, order, legs))
        return legs

    def cancels(self, bar: int, order: Order, outsiders: Mask, held: Floats) -> bool:
        """Return whether an order would add to an asset that is no member, and if so record that.

        Args:
            bar: When it was made.
            order: What it would trade.
            outsiders: Which assets are no members: (assets,).
            held: The shares held now: (assets,).
        """
        position = self.positions.get(order.tag, {})
        for ticker, shares in legs_of(order.shares, self._columns).items():
            asset = self._columns[ticker]
            before = position.get(ticker, 0.0) if order.tag else held[asset]
            if outsiders[asset] and abs(before + shares) > abs(before):
                reason = f"{order.tag or 'An order'} was cancelled: {ticker} is not a member."
                self.cancelled.append((bar, reason))
                return True
        return False

    def close_positions_with(self, outsiders: Mask, due: int) -> bool:
        """Order the end of each named position that holds, or is about to hold, a non-member.

        Args:
            outsiders: Which assets are no members: (assets,).
            due: The first bar at which the orders may fill.

        Returns:
            Whether there was any that is not closing already.
        """
        if not (self.positions or self.waiting):
            return False
        names = self._named(np.flatnonzero(outsiders))
        steps = [*self.positions.items(), *((each.order.tag, each.legs) for each in self.waiting)]
        leaver_in: dict[str, str] = {}
        for tag, legs in steps:
            if legs is None:
                leaver_in.pop(tag, None)
            elif tag and not names.isdisjoint(legs):
                leaver_in[tag] = min(names.intersection(legs))
        for tag, ticker in leaver_in.items():
            self.submit(Close(tag, f"{ticker} {EventKind.LEFT}"), due)
        return bool(leaver_in)

    def tagged_shares(self) -> Floats:
        """Return the shares that the named positions hold together: (assets,)."""
        shares = np.zeros(len(self._tickers))
        for tag in filter(None, self.positions):
            for ticker, amount in self.positions[tag].items():
                shares[self._columns[ticker]] += amount
        return shares

    def record_untagged_sales(
        self, bar: int, assets: Indices, marks: Floats, why: EventKind
    ) -> None:
        """Note that the ledger has sold what no named position held of some assets.

        Args:
            bar: When it happened.
            assets: The positions of the assets.
            marks: The prices that they were sold at, among all: (assets,).
            why: The cause.
        """
        sold = self._named(assets)
        held = self.positions.get("", {})
        if sales := {ticker: -shares for ticker, shares in held.items() if ticker in sold}:
            batch = FillBatch(self._columns)
            batch.add(sales, "", why.value)
            _add_to(self.positions, "", sales)
            self.fills.extend(bar, batch, marks)

    def scale_positions(self, scales: Mapping[str, float]) -> None:
        """Resize some positions without a trade.

        Args:
            scales: What to multiply each by, by tag. Zero drops it.
        """
        for tag, scale in scales.items():
            if scale:
                self.positions[tag] = _scaled(self.positions[tag], scale)
            else:
                del self.positions[tag]

    def scale_waiting(self, scale: float, places: Iterable[int] | None = None) -> None:
        """Resize waiting orders.

        Args:
            scale: What to multiply their shares by.
            places: Which of `waiting`, if not all.
        """
        for place in range(len(self.waiting)) if places is None else places:
            due, order, legs = self.waiting[place]
            if isinstance(order, Order) and legs is not None:
                legs = _scaled(legs, scale)
                self.waiting[place] = _Queued(due, Order(legs, order.tag, order.reason), legs)

    def record_forced_sales(self, bar: int, assets: Indices, marks: Floats, why: EventKind) -> None:
        """Note what the ledger has closed, and close the rest of each basket that it was part of.

        Args:
            bar: When it happened.
            assets: The positions of the assets that were closed.
            marks: The prices that they were closed at, among all: (assets,).
            why: A delisting or a margin call.
        """
        closed = self._named(assets)
        batch = FillBatch(self._columns)
        for tag, held in list(self.positions.items()):
            if closed.isdisjoint(held):
                continue
            lost = sorted(closed.intersection(held), key=self._columns.__getitem__)
            if why is EventKind.DELISTED:
                is_basket = bool(tag) and len(held) > 1
                for ticker in lost:
                    sale = _ForcedSale(bar, tag, held[ticker], was_ended=is_basket)
                    self._forced_sales.setdefault(ticker, []).append(sale)
                    self._unended_sales.setdefault(tag, []).append(sale)
            sales = {ticker: -held[ticker] for ticker in lost}
            batch.add(sales, tag, why.value)
            _add_to(self.positions, tag, sales)
            if tag and tag in self.positions:
                self.waiting.append(_Queued(bar, Close(tag, f"{lost[0]} {why}"), None))
        self.fills.extend(bar, batch, marks)

    def undo_forced_sales(self, bar: int, asset: int) -> None:
        """Put an asset back in the positions that it was sold from, now that it trades again.

        Args:
            bar: When its price resumes.
            asset: Its position among the tickers.
        """
        ticker = self._tickers[asset]
        # A close that still waits for another leg will take this one too.
        closing = {queued.order.tag for queued in self.waiting if queued.legs is None}
        for sale in self._forced_sales.pop(ticker, ()):
            self.fills.remove_last(asset, sale.tag, sale.bar)
            _add_to(self.positions, sale.tag, {ticker: sale.shares})
            if sale.was_ended and sale.tag not in closing:
                self.submit(Order({ticker: -sale.shares}, sale.tag, f"{ticker} resumed"), due=bar)

    def forget_positions(self) -> None:
        """Drop every tag, since target weights replace whatever they held."""
        self.positions.clear()
        self._forced_sales.clear()
        self._unended_sales.clear()

    def scale_openings(
        self,
        bar: int,
        priced: Mask,
        held: Floats,
        allowed_fraction: Callable[[Floats, Floats], float],
    ) -> bool:
        """Cut, all alike, the orders about to fill that add to some position.

        Args:
            bar: The orders that are due by this bar count.
            priced: Which assets can trade: (assets,).
            held: The shares held now: (assets,).
            allowed_fraction: From the shares held after the other orders, and the sum of these
                ones, to how much of that sum may fill.

        Returns:
            Whether any was cut.
        """
        unpriced = self._named(np.flatnonzero(~priced))
        held_of = dict(zip(self._tickers, held.tolist(), strict=True))
        openings = FillBatch(self._columns)
        others = FillBatch(self._columns)
        places = []
        for place, (order, legs) in enumerate(self.upcoming(held)):
            if self.waiting[place].due > bar or not unpriced.isdisjoint(legs):
                continue
            if isinstance(order, Order) and any(
                abs(held_of[ticker] + shares) > abs(held_of[ticker])
                for ticker, shares in legs.items()
            ):
                openings.add(legs, order.tag, order.reason)
                places.append(place)
            else:
                others.add(legs, order.tag, order.reason)
        if not places:
            return False
        fraction = allowed_fraction(others.added_to(held), openings.added_to(np.zeros(len(held))))
        if fraction < 1:
            self.scale_waiting(fraction, places)
        return fraction < 1

    def fill(self, bar: int, priced: Mask, marks: Floats, held: Floats) -> Floats | None:
        """Fill every order that is due and whose legs can all trade.

        Args:
            bar: The current bar.
            priced: Which assets can trade: (assets,).
            marks: Their prices: (assets,).
            held: The shares held before these orders: (assets,).

        Returns:
            The net shares to trade, (assets,), or None if nothing filled.
        """
        unpriced = self._named((~priced).nonzero()[0])
        batch = FillBatch(self._columns)
        still_waiting = []
        blocked_tags = set()
        for queued in self.waiting:
            due, order, known = queued
            tag = order.tag
            # A tag's orders keep their order, so a close never overtakes what it is to close.
            if due > bar or (tag and tag in blocked_tags):
                still_waiting.append(queued)
                continue
            legs = self._legs_to_close(tag, self.positions, held, batch) if known is None else known
            if unpriced.isdisjoint(legs):
                batch.add(legs, tag, order.reason)
                if tag and known is None:
                    self.positions.pop(tag, None)
                else:
                    _add_to(self.positions, tag, legs)
            elif known is not None and bar + 1 - due >= self._cancel_after:
                missing = next(ticker for ticker in legs if ticker in unpriced)
                reason = f"{tag or 'An order'} was cancelled: no price for {missing}."
                self.cancelled.append((bar, reason))
            else:
                still_waiting.append(queued)
                blocked_tags.add(tag)
        self.waiting = still_waiting
        if not batch.shares:
            return None
        self.fills.extend(bar, batch, marks)
        return batch.added_to(held) - held

    def upcoming(self, held: Floats) -> Iterator[tuple[Order | Close, Legs]]:
        """Yield each waiting order, with the shares that it would trade if all filled now.

        Args:
            held: The shares held now: (assets,).
        """
        positions = self.positions.copy()
        earlier = FillBatch(self._columns)
        for _, order, known in self.waiting:
            tag = order.tag
            legs = self._legs_to_close(tag, positions, held, earlier) if known is None else known
            earlier.add(legs, tag, order.reason)
            _add_to(positions, tag, legs)
            yield order, legs

    def _named(self, assets: Indices) -> set[str]:
        return {self._tickers[asset] for asset in assets.tolist()}

    def _legs_to_close(
        self, tag: str, positions: Positions, held: Floats, earlier: FillBatch
    ) -> Legs:
        """The trade that ends a position. What no named tag holds belongs to the empty tag."""
        if tag:
            legs = positions.get(tag, {})
            return {ticker: -legs[ticker] for ticker in sorted(legs, key=self._columns.__getitem__)}
        held = earlier.added_to(held)
        untagged = held.copy()
        for name in filter(None, positions):
            for ticker, shares in positions[name].items():
                untagged[self._columns[ticker]] -= shares
        assets = np.flatnonzero(np.abs(untagged) > _CANCELS_OUT * np.abs(held)).tolist()
        return {self._tickers[asset]: -float(untagged[asset]) for asset in assets}


def _scaled(legs: Legs, scale: float) -> Legs:
    return {ticker: shares * scale for ticker, shares in legs.items()} if scale else {}


def _add_to(positions: Positions, tag: str, legs: Legs) -> None:
    """Add a trade to a position. Legs are shared with orders, so they are replaced, not changed."""
    after = legs
    if tag in positions:
        after = positions[tag].copy()
        for ticker, shares in legs.items():
            after[ticker] = after.get(ticker, 0.0) + shares
            if abs(after[ticker]) <= _CANCELS_OUT * abs(shares):
                del after[ticker]
    if after:
        positions[tag] = after
    else:
        positions.pop(tag, None)
