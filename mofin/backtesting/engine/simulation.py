"""One book's way through a market: decisions go in, and the ledger's records come out."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.costs import LedgerParams
from mofin.backtesting.engine.order_queue import DELISTED, MARGIN_CALL, OrderDesk
from mofin.backtesting.margin import Margin
from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.decisions import (
    Close,
    Decision,
    Hold,
    Order,
    Targets,
    aligned,
    check_leverage,
)
from mofin.core import Floats, Indices
from mofin.market import Market, closing_bars, rates_on

_SCALED = "Some targets were scaled down to what the initial margin allows."


class Rules(NamedTuple):
    """Everything about a run other than its market and strategy."""

    terms: LedgerParams
    periods_per_year: float
    delay: int
    capital: float
    margin: Margin | None = None


class Entry(NamedTuple):
    """A decision that was not target weights."""

    bar: int
    decision: Order | Close | Hold
    shares: Floats | None = None


class Simulation:
    """Trades each decision `delay` bars after it is made. Bars are positions in the market.

    Attributes:
        done: How far the ledger has got: the bars before this one are recorded.
        accounts, shares: The ledger's account and holdings after each bar.
        targets, entries: Every decision so far.
    """

    def __init__(
        self, market: Market, first: int, rules: Rules, flat_at_close: bool = False
    ) -> None:
        from mofin.backtesting.engine import ledger

        self.market, self.first, self.rules, self._ledger = market, first, rules, ledger
        self.tickers, self.dates = market.close.columns, market.dates
        self.places = {ticker: place for place, ticker in enumerate(market.tickers)}
        self._prices = _frozen(market.close.to_numpy().T)
        self.rates = np.zeros(len(market))
        self.rates[first + 1 :] = rates_on(self.dates[first + 1 :], market.risk_free)
        self.rates /= rules.periods_per_year
        self._books = ledger.Books.in_cash(1, len(self.places), rules.capital)
        if first:
            before = market.close.iloc[max(first - rules.terms.patience, 0) : first]
            self._books.marks[0] = before.ffill().iloc[-1].fillna(0)
        self.accounts = np.zeros((len(market), len(ledger.ACCOUNT)))
        self.shares = np.zeros((len(market), len(self.places)))
        self.desk = OrderDesk(self.tickers, self.places, rules.terms.patience)
        self.done = first
        self._closing = closing_bars(self.dates) if flat_at_close else None
        self.targets: list[Targets] = []
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self._queued: list[Targets] = []  # by the bar at which they trade
        self._no_order = Targets(np.empty(0, np.intp), _frozen(np.empty((len(self.places), 0))))
        self.memory: dict[str, Any] = {}

    @property
    def ruined(self) -> bool:
        """Whether equity has reached zero, which ends the run."""
        return bool(self._books.account[0, self._ledger.EQUITY] <= 0)

    @property
    def equity(self) -> Floats:
        """Equity after each recorded bar."""
        return self.accounts[self.first : self.done, self._ledger.EQUITY]

    @property
    def margin_calls(self) -> list[int]:
        """The bars at which everything was sold."""
        return list(map(int, np.flatnonzero(self.accounts[:, self._ledger.CALLED])))

    @property
    def awaits_prices(self) -> bool:
        """Whether the last target weights still wait for some asset to have a price."""
        return bool(self._books.waiting.any())

    def adopt(self, shares: Floats, cash: float) -> Floats:
        """Put a real account in place of the simulated one, and return its untagged shares."""
        books, ledger = self._books, self._ledger
        books.shares[0] = shares
        books.account[0, [ledger.CASH, ledger.EQUITY]] = cash, cash + shares @ books.marks[0]
        return self.desk.match(shares, books.marks[0])

    def book(self) -> Book:
        """The account after the last recorded bar."""
        books, ledger = self._books, self._ledger
        pending: list[Decision] = [entry.order for entry in self.desk.queue]
        for targets in self._queued:
            upcoming = targets.between(self.done, len(self.dates) + self.rules.delay)
            pending += [pd.Series(weights, self.tickers) for weights in upcoming.weights.T]
        return Book(
            self._timestamps[self.done - 1],
            float(books.account[0, ledger.CASH]),
            float(books.account[0, ledger.EQUITY]),
            {tag: dict(held) for tag, held in self.desk.positions.items()},
            pending,
            self.desk.fills,
            self.memory,
            self.tickers,
            books.shares[0].copy(),
            books.marks[0].copy(),
        )

    def decide(self, bar: int, decision: Decision) -> None:
        """Take a decision made at this bar, which is the last recorded one or a later one."""
        if isinstance(decision, Mapping | pd.Series):
            if len(decision) and all(weight != weight for _, weight in decision.items()):
                return  # nothing but NaN is no decision, as in a table
            weights = aligned(decision, self.places, "target weights", blank=0)
            check_leverage(weights, self.tickers, self._timestamps[bar])
            self.follow(Targets(np.array([bar]), weights[:, None]))
        elif decision is not None:
            for order in decision if isinstance(decision, list | tuple) else [decision]:
                if not isinstance(order, Order | Close | Hold):
                    raise TypeError(
                        "A decision is weights by ticker (a dict or a Series), a mofin.Order or a "
                        f"list of them, or None, not {type(decision).__name__}."
                    )
                due = bar + self.rules.delay
                shares = None if isinstance(order, Hold) else self.desk.submit(order, due)
                self.entries.append(Entry(bar, order, shares))
            if self.rules.delay == 0 and bar < self.done:
                self._fill_orders(bar)

    def follow(self, targets: Targets) -> None:
        """Take target weights for the last recorded bar or later ones."""
        if len(targets.bars):
            if self.rules.margin is not None:
                allowed = self.rules.margin.allowed(targets.weights)
                if (allowed != targets.weights).any() and _SCALED not in self.notes:
                    self.notes.append(_SCALED)
                targets = targets._replace(weights=allowed)
            self.targets.append(targets)
            due = Targets(targets.bars + self.rules.delay, _frozen(targets.weights))
            if self._closing is not None:
                may_hold = ~self._closing[np.minimum(due.bars, len(self._closing) - 1)]
                due = due._replace(weights=_frozen(due.weights * may_hold))
            self._queued.append(due)
            if due.bars[0] < self.done:
                self._run(self.done - 1, self.done, due, marked=True)

    def advance(self, stop: int) -> None:
        """Record the bars before `stop`."""
        while self.done < stop and not self.ruined:
            while self._queued and self._queued[0].bars[-1] < self.done:
                self._queued.pop(0)
            start, due = self.done, self._queued[0] if self._queued else self._no_order
            if self.desk.queue or self.desk.positions:
                self._run(start, start + 1, due)
                date, marks = self._timestamps[start], self._books.marks[0]
                if self.accounts[start, self._ledger.CALLED]:
                    sold = np.flatnonzero(self._prices[:, start] > 0)
                    self.desk.forced_out(start, date, sold, marks, MARGIN_CALL)
                if start in self._delistings:
                    self.desk.forced_out(start, date, self._delistings[start], marks, DELISTED)
                self._fill_orders(start)
            else:
                self._run(start, min(stop, due.bars[-1] + 1) if self._queued else stop, due)

    def _fill_orders(self, bar: int) -> None:
        if self.desk.queue and not self.ruined:
            prices, held = self._prices[:, bar], self._books.shares[0]
            net = self.desk.fill(bar, self._timestamps[bar], prices, held)
            if net is not None:
                order = Targets(np.array([bar]), _frozen(net[:, None]))
                self._run(bar, bar + 1, order, marked=True, kind=self._ledger.SHARES)

    def _run(
        self, start: int, stop: int, orders: Targets, marked: bool = False, kind: int | None = None
    ) -> None:
        if kind is None and self.desk.positions and start in orders.bars:
            self.desk.forget_positions()
        self.done = self._ledger.run(
            self._books,
            self._prices,
            self.rates,
            start,
            int(stop),
            marked,
            self._ledger.WEIGHTS if kind is None else kind,
            orders.bars,
            orders.weights,
            self.rules.terms,
            self.accounts,
            self.shares,
        )

    @cached_property
    def _timestamps(self) -> list[pd.Timestamp]:
        return self.dates.tolist()

    @cached_property
    def _delistings(self) -> dict[int, Indices]:
        """The assets whose silence reaches the limit at each bar."""
        silent = np.isnan(self._prices.T)
        bars = np.arange(len(silent))[:, None]
        silence = bars - np.maximum.accumulate(np.where(silent, -1, bars), axis=0)
        gone = silence == self.rules.terms.patience
        return {bar: np.flatnonzero(gone[bar]) for bar in np.flatnonzero(gone.any(axis=1)).tolist()}


def _frozen(values: Floats) -> Floats:
    """One layout for the ledger, so that numba compiles it once."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
