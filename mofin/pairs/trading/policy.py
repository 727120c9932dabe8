"""Trades one formation's baskets through its trading window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import Book, Close, Decision, Hold, Order, Policy
from mofin.core import Floats, Indices
from mofin.market import Market, is_priced
from mofin.pairs.baskets import FormedBasket
from mofin.pairs.trading.rules import Exit, PositionState, Side, TradingRule
from mofin.pairs.trading.sizing import EqualSizing
from mofin.pairs.trading.spreads import Spread

_MEMORY_KEY = "pairs"


@dataclass(eq=False)
class TradedBasket:
    """One basket in one window, and the z-scores that it has been through.

    Attributes:
        tag: Its name, on its orders and in the results.
        basket: Its test, and the weights that its spread started with.
        spread: Gives its z-scores.
        formation_dates: The bars that it was formed on.
        position: Where it stands now.
        trading_dates: The bars since its formation.
        trading_z: Its z-score at each of those.
    """

    tag: str
    basket: FormedBasket
    spread: Spread
    formation_dates: pd.DatetimeIndex
    position: PositionState = field(default_factory=PositionState)
    trading_dates: list[pd.Timestamp] = field(default_factory=list)
    trading_z: list[float] = field(default_factory=list)

    @cached_property
    def formed(self) -> pd.Timestamp:
        """The last date of its formation."""
        return self.formation_dates[-1]

    def observe(self, date: pd.Timestamp, prices: Floats) -> float:
        """Return the z-score at a bar, and record it. It is NaN if a leg cannot trade.

        Args:
            date: The last formation bar, or the next bar not yet observed.
            prices: Of its legs at that bar: (legs,).
        """
        if date == self.formed:
            return float(self.spread.formation_z[-1])
        # On so few legs, plain Python is several times quicker than NumPy.
        can_trade = all(is_priced(prices).tolist())
        z = self.spread.update(np.log(prices)) if can_trade else math.nan
        self.trading_dates.append(date)
        self.trading_z.append(z)
        return z


@dataclass
class TradingLog:
    """What a trader's policies keep through its windows, for its results.

    Attributes:
        baskets: Those of every window so far.
        notes: The tickers and baskets that each window left out.
    """

    baskets: list[TradedBasket] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def kept_in(cls, memory: dict[str, Any]) -> "TradingLog":
        """Return a run's log, which starts empty.

        Args:
            memory: The run's `book.memory`.
        """
        log: TradingLog = memory.setdefault(_MEMORY_KEY, cls())
        return log


class WindowPolicy(Policy):
    """Closes the last window's positions, then trades each basket on its z-score.

    Shares are set at entry, and held until the exit.

    Args:
        baskets: This window's.
        rule: Says when to enter and exit.
        sizing: Says how many shares to enter with.
        bars: The length of the window.
        notes: What its formation left out.
        hold_reason: Why there are no baskets, if there are none.
    """

    def __init__(
        self,
        baskets: Sequence[TradedBasket],
        rule: TradingRule,
        sizing: EqualSizing,
        bars: int,
        notes: Sequence[str] = (),
        hold_reason: str | None = None,
    ) -> None:
        self._baskets = baskets
        self._rule = rule
        self._sizing = sizing
        self._bars_left = bars
        self._notes = notes
        self._hold_reason = hold_reason
        self._has_started = False
        self._columns: list[Indices] = []  # of each basket's legs in the market

    def decide(self, past: Market, book: Book) -> Decision:
        pending_tags = {order.tag for order in book.pending if isinstance(order, Order | Close)}
        live_tags = pending_tags.union(book.positions)
        if self._has_started:
            orders = self._close_leftovers(live_tags - pending_tags)
        else:
            orders = self._start(past, book, live_tags)
        self._bars_left -= 1
        prices = past.close.to_numpy()[-1]
        for traded, columns in zip(self._baskets, self._columns, strict=True):
            if traded.position.side is not Side.FLAT and traded.tag not in live_tags:
                traded.position.stand_down()  # its entry was cancelled, or a leg delisted
            order = self._order(traded, prices[columns], book)
            if order is not None:
                orders.append(order)
        return orders

    def _start(self, past: Market, book: Book, live_tags: set[str]) -> list[Order | Close | Hold]:
        """Begin the window, and return the orders that end the last one."""
        self._has_started = True
        tickers = past.close.columns
        self._columns = [
            tickers.get_indexer(traded.basket.weights.index) for traded in self._baskets
        ]
        log = TradingLog.kept_in(book.memory)
        log.baskets.extend(self._baskets)
        log.notes.extend(self._notes)

        orders: list[Order | Close | Hold] = [
            Close(tag, "window ended") for tag in sorted(live_tags)
        ]
        if self._hold_reason is not None:
            orders.append(Hold(self._hold_reason))
        return orders

    def _close_leftovers(self, held_tags: set[str]) -> list[Order | Close | Hold]:
        """Return orders for what is held of closed baskets: legs whose price has resumed."""
        for traded in self._baskets:
            if traded.position.side is not Side.FLAT:
                held_tags.discard(traded.tag)
        return [Close(tag, "a leg resumed") for tag in sorted(held_tags)]

    def _order(self, traded: TradedBasket, prices: Floats, book: Book) -> Order | Close | None:
        """Move one basket on by a bar, and return its order if it has one."""
        z = traded.observe(book.date, prices)
        traded.position.bars_held += 1
        signal = self._rule.signal(z, traded.position)
        if signal is None:
            return None
        traded.position.follow(signal)
        if isinstance(signal, Exit):
            return Close(traded.tag, signal.reason)
        would_close_at_once = self._bars_left == 0
        if would_close_at_once or not traded.spread.can_enter:
            return None
        shares = self._sizing.shares(signal.side, book.equity, traded.spread.weights, prices)
        return Order(dict(zip(traded.basket.tickers, shares, strict=True)), traded.tag, "entry")
