"""Trades one formation's baskets through its trading window."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.backtesting import Book, Close, Decision, Hold, Order, Policy
from mofin.market import Market
from mofin.pairs.formation import Formed
from mofin.pairs.rules import Stance
from mofin.pairs.signals import LogSpread


@dataclass(eq=False)
class Traded:
    """One basket in one window, and the z-scores that it has been through."""

    tag: str
    basket: Formed
    spread: LogSpread
    stance: Stance
    formation_dates: pd.DatetimeIndex
    dates: list[pd.Timestamp] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    @cached_property
    def formed(self) -> pd.Timestamp:
        """The last date of its formation."""
        return self.formation_dates[-1]


class WindowPolicy(Policy):
    """Closes the last window's positions, then trades each basket on its z-score.

    Shares are set at entry, from `stake` times equity, and held until the exit.
    """

    def __init__(
        self, baskets: list[Traded], stake: float, bars: int, notes: list[str], idle: str = ""
    ) -> None:
        self._baskets, self._stake, self._bars_left, self._idle = baskets, stake, bars, idle
        self._notes = notes
        self._places: list[np.ndarray] | None = None

    def decide(self, past: Market, book: Book) -> Decision:
        waiting = {order.tag for order in book.pending if isinstance(order, Order | Close)}
        orders: list[Order | Close | Hold] = []
        if self._places is None:
            self._places = [
                past.close.columns.get_indexer(x.basket.weights.index) for x in self._baskets
            ]
            book.memory.setdefault("baskets", []).extend(self._baskets)
            book.memory.setdefault("notes", []).extend(self._notes)
            orders += [Close(tag, "window ended") for tag in sorted(waiting | set(book.positions))]
            orders += [Hold(self._idle)] if self._idle else []
        self._bars_left -= 1
        latest = past.close.to_numpy()[-1]
        for traded, places in zip(self._baskets, self._places, strict=True):
            if (
                traded.stance.side
                and traded.tag not in book.positions
                and traded.tag not in waiting
            ):
                traded.stance.stand_down()  # its entry was cancelled, or a leg delisted
            if order := self._step(traded, latest[places], book):
                orders.append(order)
        return orders

    def _step(self, traded: Traded, prices: np.ndarray, book: Book) -> Order | Close | None:
        if book.date == traded.formed:
            z = float(traded.spread.formation[-1])
        else:
            z = np.nan if np.isnan(prices).any() else traded.spread.update(np.log(prices))
            traded.dates.append(book.date)
            traded.scores.append(z)
        reason = traded.stance.step(z)
        if reason != "entry":
            return None if reason is None else Close(traded.tag, reason)
        # On the last bar it would be closed at once.
        if self._bars_left == 0 or (traded.spread.adapts and not traded.spread.is_hedged):
            return None
        shares = traded.stance.side * self._stake * book.equity * traded.spread.weights / prices
        return Order(
            dict(zip(traded.basket.weights.index, shares, strict=True)), traded.tag, reason
        )
