"""Share orders on their way to the ledger, and the tagged positions that they build."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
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


@dataclass
class _ForcedSale:
    """A leg that was sold as delisted, kept in case its price resumes."""

    fill: Fill
    was_ended: bool  # its position has been closed, so the leg must be too once it can trade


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
        self._forced_sales: list[_ForcedSale] = []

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
        else:
            for sale in self._forced_sales:
                sale.was_ended |= sale.fill.tag == order.tag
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
            is_basket = bool(tag) and len(held) > 1
            for ticker in lost_legs:
                fill = Fill(date, ticker, -held[ticker], closed[ticker], tag, why.value)
                self._record(fill)
                if why is EventKind.DELISTED:
                    self._forced_sales.append(_ForcedSale(fill, was_ended=is_basket))
            if lost_legs and tag and tag in self.positions:
                self.waiting.append(_Queued(bar, Close(tag, f"{lost_legs[0]} {why}"), None))

    def undo_forced_sales(self, bar: int, asset: int) -> None:
        """Put an asset back in the positions that it was sold from, now that it trades again.

        Args:
            bar: When its price resumes.
            asset: Its position among the tickers.
        """
        ticker = self._tickers[asset]
        for sale in self._forced_sales:
            if sale.fill.ticker == ticker:
                tag = sale.fill.tag
                self.fills.remove(sale.fill)
                self.positions.setdefault(tag, {})[ticker] = -sale.fill.shares
                # A close that still waits for another leg will take this one too.
                is_closing = any(
                    isinstance(queued.order, Close) and queued.order.tag == tag
                    for queued in self.waiting
                )
                if sale.was_ended and not is_closing:
                    order = Order({ticker: sale.fill.shares}, tag, f"{ticker} resumed")
                    self.submit(order, due=bar)
        self._forced_sales = [sale for sale in self._forced_sales if sale.fill.ticker != ticker]

    def forget_positions(self) -> None:
        """Drop every tag, since target weights replace whatever they held."""
        self.positions.clear()
        self._forced_sales.clear()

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
        after_others = held.copy()
        openings = {}
        for position, (order, shares) in enumerate(self.upcoming(held)):
            if self.waiting[position].due > bar or not priced[shares != 0].all():
                continue
            if isinstance(order, Order) and (np.abs(held + shares) > np.abs(held)).any():
                openings[position] = shares
            else:
                after_others += shares
        if not openings:
            return False
        fraction = allowed_fraction(after_others, np.sum(list(openings.values()), axis=0))
        for position, shares in openings.items():
            self.waiting[position] = self.waiting[position]._replace(shares=fraction * shares)
        return fraction < 1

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
