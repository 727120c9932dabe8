"""One book's way through a market: decisions go in, and the ledger's records come out."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.engine.fill_log import FillsView
from mofin.backtesting.engine.halts import Halt, Halts
from mofin.backtesting.engine.leavers import Leavers
from mofin.backtesting.engine.margin_cuts import allowed_fraction
from mofin.backtesting.engine.order_queue import OrderQueue
from mofin.backtesting.events import EventKind
from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.decisions import (
    Close,
    Compromise,
    Decision,
    Hold,
    Legs,
    Order,
    in_market_order,
)
from mofin.backtesting.strategy.targets import Targets, check_leverage
from mofin.core import Floats, Indices, Mask, Note, NoteKind, listing
from mofin.market import TRADING_DAYS, Market, closing_bars, is_priced

if TYPE_CHECKING:
    from mofin.backtesting.engine.ledger import Books

_LOGGED = (Order, Close, Hold)
_SCALED = Note("Some targets were scaled down to what the initial margin allows.", NoteKind.EVENT)
_CUT = Note("Some share orders were cut to what the initial margin allows.", NoteKind.EVENT)


class LoggedDecision(NamedTuple):
    """A decision that was not target weights.

    Attributes:
        bar: When it was made.
        decision: The order, or the hold.
        legs: An `Order`'s shares by ticker.
    """

    bar: int
    decision: Order | Close | Hold
    legs: Legs | None = None


class _LedgerCall(NamedTuple):
    start: int
    stop: int
    kind: int
    due: Targets
    marked: bool


class _Sale(NamedTuple):
    """Leavers to sell at a recorded bar, all but the shares that named positions hold."""

    bar: int
    assets: Indices
    tagged: Floats


class _Checkpoint(NamedTuple):
    """The book before a sale that may be undone, and what the ledger has been told since."""

    bar: int
    books: "Books"
    calls: list[_LedgerCall | _Sale]


def periods_per_year_of(market: Market) -> float:
    """Return a market's bars in a year. One bar accrues nothing, so it needs no calendar.

    Args:
        market: The prices, perhaps of a single bar.
    """
    return market.periods_per_year if len(market) > 1 else TRADING_DAYS


class Simulation:
    """Trades each decision `delay` bars after it is made. Bars are positions in the market.

    Args:
        market: The prices, history included.
        first: The bar at which the account opens.
        config: The costs, delay, capital, margin and delisting rule.
        flat_at_close: Targets that fall due on a day's last bar become zero.
        is_frozen: Where a price is too stale to trade at, and counts as missing: (bars, assets).

    Attributes:
        done: How far the ledger has got: the bars before this one are recorded.
        records: The ledger's account, holdings and costs after each bar before `done`.
        rates: The interest on cash at each bar: (bars,).
        gappy_assets: The positions of the assets that lack a price at some bar.
        held_halts: The halts that the account held an asset through.
        leavers: What the market's members allow, or None if it has none.
        orders: The queue of share orders.
        targets: Every decision of target weights so far.
        compromises: Why some of those fell short, by the bar at which they were made.
        log: Every other decision so far.
        notes: What a reader should know of the run.
        follows_fitted_policies: Whether fits gave policies, which decide between the fits.
        memory: What policies keep in `book.memory`.
    """

    def __init__(
        self,
        market: Market,
        first: int,
        config: BacktestConfig,
        flat_at_close: bool = False,
        is_frozen: Mask | None = None,
    ) -> None:
        from mofin.backtesting.engine import ledger  # numba is slow to import

        self._ledger = ledger
        self.market = market
        self.first = first
        self.config = config
        self.tickers = market.close.columns
        self.dates = market.dates
        self.columns = {ticker: column for column, ticker in enumerate(market.tickers)}
        self.periods_per_year = periods_per_year_of(market)
        self.delist_after = config.bars_to_delist(self.periods_per_year)
        self.params = config.ledger_params(market, self.periods_per_year, first)

        bars, assets = market.close.shape
        close = market.close.to_numpy()
        self.is_frozen = is_frozen
        if is_frozen is not None:
            close = np.where(is_frozen, np.nan, close)
        self.gappy_assets = np.flatnonzero(~is_priced(close.min(axis=0)))
        prices = ledger.with_delistings(close, self.delist_after, first, self.gappy_assets)
        self._restatable_prices = np.ascontiguousarray(prices.T)
        self._prices = _frozen(self._restatable_prices)
        gappy = self._prices[self.gappy_assets]
        self._halts = Halts(self.gappy_assets, gappy == ledger.DELISTED, gappy)
        self._checkpoint: _Checkpoint | None = None
        self.held_halts: list[Halt] = []
        self.rates = np.zeros(bars)
        self.rates[first + 1 :] = market.cash_rates(self.dates[first:], self.periods_per_year)
        self.rates /= self.periods_per_year
        self._closing_bars = closing_bars(self.dates) if flat_at_close else None

        self._books = ledger.Books.in_cash(1, assets, config.capital)
        if first:
            recent = market.close.iloc[max(first - self.delist_after, 0) : first]
            self._books.marks[0] = recent.ffill().iloc[-1].fillna(0)
        self.records = ledger.Records.opening_at(first, bars, assets)
        self.done = first
        self.orders = OrderQueue(self.dates, self.tickers, self.columns, self.delist_after)
        self.leavers = None
        if market.members is not None:
            self.leavers = Leavers(market.members.to_numpy(), config.delay)
        self.targets: list[Targets] = []
        self.compromises: dict[int, str] = {}
        self.log: list[LoggedDecision] = []
        self.notes: list[str] = []
        self.follows_fitted_policies = False
        self.memory: dict[str, Any] = {}
        self._due_targets: list[Targets] = []  # by the bar at which they trade
        self._no_targets = Targets(np.empty(0, np.intp), _frozen(np.empty((assets, 0))))

    @property
    def ruined(self) -> bool:
        """Whether equity has reached zero, which ends the run."""
        return bool(self._books.account[0, self._ledger.EQUITY] <= 0)

    @property
    def equity(self) -> Floats:
        """Equity after each recorded bar."""
        return self.records.accounts[self.first : self.done, self._ledger.EQUITY]

    @property
    def last_shares(self) -> Floats:
        """The holdings after the last recorded bar: (assets,)."""
        return np.asarray(self.records.shares[self.done - 1])

    @property
    def shares(self) -> Floats:
        """The holdings after each bar up to the last recorded one: (bars, assets)."""
        return self.records.shares[: self.done]

    @property
    def marks(self) -> Floats:
        """The last price of each asset, and 0 before its first: (assets,)."""
        return np.asarray(self._books.marks[0])

    @property
    def margin_calls(self) -> list[int]:
        """The bars at which everything was sold."""
        (bars,) = self.records.accounts[:, self._ledger.CALLED].nonzero()
        return [int(bar) for bar in bars]

    @property
    def awaits_prices(self) -> bool:
        """Whether the last target weights still wait for some asset to have a price."""
        return bool(self._books.waiting.any())

    def replace_account(self, shares: Floats, cash: float) -> None:
        """Put a real account in place of the simulated one.

        Args:
            shares: Its holdings: (assets,).
            cash: Its cash.
        """
        self._books.shares[0] = shares
        self._books.account[0, self._ledger.CASH] = cash
        self._books.account[0, self._ledger.EQUITY] = cash + shares @ self.marks

    def book(self) -> Book:
        """Return the account after the last recorded bar, as a policy sees it."""
        pending: list[Decision] = [queued.order for queued in self.orders.waiting]
        for targets in self._due_targets:
            upcoming = targets.between(self.done, len(self.dates) + self.config.delay)
            pending += [pd.Series(weights, self.tickers) for weights in upcoming.weights.T]
        account = self._books.account[0]
        return Book(
            date=self._timestamps[self.done - 1],
            cash=float(account[self._ledger.CASH]),
            equity=float(account[self._ledger.EQUITY]),
            positions={tag: held.copy() for tag, held in self.orders.positions.items()},
            pending=pending,
            fills=FillsView(self.orders.fills),
            memory=self.memory,
            _tickers=self.tickers,
            share_array=self._books.shares[0].copy(),
            price_array=self._books.marks[0].copy(),
        )

    def decide(self, bar: int, decision: Decision) -> None:
        """Take a policy's decision.

        Args:
            bar: When it was made: the last recorded bar, or a later one.
            decision: Weights, orders, a hold or None.
        """
        if isinstance(decision, Compromise):
            self.compromises[bar] = decision.reason
            decision = decision.weights
        if isinstance(decision, Mapping | pd.Series):
            is_all_nan = len(decision) and all(weight != weight for _, weight in decision.items())
            if is_all_nan:
                return  # that is no decision, as in a table
            weights = in_market_order(decision, self.columns, "target weights", blank=0)
            check_leverage(weights, self.tickers, self._timestamps[bar])
            self.follow(Targets(np.array([bar]), weights[:, None]))
        elif decision is not None:
            due = bar + self.config.delay
            for order in decision if isinstance(decision, list | tuple) else [decision]:
                if not isinstance(order, _LOGGED):
                    raise TypeError(
                        "A decision is weights by ticker (a dict or a Series), a mofin.Order or a "
                        f"list of them, or None, not {type(decision).__name__}."
                    )
                if isinstance(order, Order) and self._cancels_for_outsider(bar, order):
                    continue
                legs = None if isinstance(order, Hold) else self.orders.submit(order, due)
                self.log.append(LoggedDecision(bar, order, legs))
            if self.config.delay == 0 and bar < self.done:
                self._fill_orders(bar)

    def follow(self, targets: Targets) -> None:
        """Take target weights.

        Args:
            targets: Decided at the last recorded bar, or at later ones.
        """
        if not len(targets.bars):
            return
        if self.leavers is not None:
            targets = self.leavers.among_members(targets)
        targets = self._within_margin(targets)
        self.targets.append(targets)
        due_bars = targets.bars + self.config.delay
        weights = targets.weights
        if self._closing_bars is not None:
            weights = weights * ~self._closing_bars[np.minimum(due_bars, len(self.dates) - 1)]
        due = Targets(due_bars, _frozen(weights))
        self._due_targets.append(due)
        if due_bars[0] < self.done:
            self._trade_weights(self.done - 1, self.done, due, marked=True)

    def advance(self, stop: int) -> None:
        """Run the ledger on, unless the account is ruined first.

        Args:
            stop: The bars before this one are recorded.
        """
        while self.done < stop and not self.ruined:
            while self._due_targets and self._due_targets[0].bars[-1] < self.done:
                self._due_targets.pop(0)
            due = self._due_targets[0] if self._due_targets else self._no_targets
            bar = self.done
            until = stop
            if self._halts:
                self._settle_halts(bar)
                until = self._halts.next_change(bar, stop)
            if self.ruined:
                break
            if self.leavers is not None:
                until = self.leavers.next_stop(bar, self._books.shares[0], until)
            if self.orders.waiting or self.orders.positions:
                # Share orders and their tags are kept in Python, so these go a bar at a time.
                self._trade_weights(bar, bar + 1, due)
                self._record_forced_sales(bar)
                self._fill_orders(bar)
            elif self._due_targets:
                self._trade_weights(bar, min(until, due.bars[-1] + 1), due)
            else:
                self._trade_weights(bar, until, due)
            if self.leavers is not None and not self.ruined:
                self._part_with_leavers(self.done - 1, self.leavers)

    def delistings(self) -> Iterator[tuple[int, int]]:
        """Yield the bar and the asset of each position that the ledger closed as delisted."""
        for asset in self.gappy_assets.tolist():
            is_gone = self._prices[asset, 1 : self.done] <= 0
            was_held = self.records.shares[: self.done - 1, asset] != 0
            for bar in np.flatnonzero(is_gone & was_held).tolist():
                yield bar + 1, asset

    def notes_on_members(self) -> list[Note]:
        """Return a note if some target named an asset that was no member."""
        if self.leavers is None or not self.leavers.refused.any():
            return []
        names = listing(self.tickers[self.leavers.refused])
        text = f"Targets held cash in place of tickers that were not members at the time: {names}."
        return [Note(text, NoteKind.EXCLUSION)]

    def cut_orders_to_margin(self, bar: int) -> None:
        """Cut the share orders that would break the initial margin if they filled now.

        Args:
            bar: The orders that are due by this bar count.
        """
        margin = self.config.margin
        if margin is None:
            return
        held = self._books.shares[0]
        equity = self._books.account[0, self._ledger.EQUITY]
        params = self.params.on_bars([min(bar, len(self.dates) - 1)])
        allowed = partial(allowed_fraction, margin.to_open, params, equity, held, self.marks)
        was_cut = self.orders.scale_openings(bar, self._books.priced[0], held, allowed)
        if was_cut and _CUT not in self.notes:
            self.notes.append(_CUT)

    def _cancels_for_outsider(self, bar: int, order: Order) -> bool:
        if self.leavers is None:
            return False
        return self.orders.cancels(bar, order, self.leavers.outsiders(bar), self._books.shares[0])

    def _part_with_leavers(self, bar: int, leavers: Leavers) -> None:
        """A named position with a leaver in it is closed whole, so that no leg is left unhedged."""
        delay = self.config.delay
        if self.orders.close_positions_with(leavers.outsiders(bar), bar + delay) and not delay:
            self._fill_orders(bar)
        books = self._books
        assets = leavers.due_for_sale(bar, books.shares[0])
        if not len(assets):
            return
        tagged = self.orders.tagged_shares()[assets]
        is_sold = books.priced[0, assets] & ~np.isclose(books.shares[0, assets], tagged, 1e-9, 0)
        sale = _Sale(bar, assets, tagged)
        if self._checkpoint is not None:
            self._checkpoint.calls.append(sale)
        self._sell(sale)
        self.orders.record_untagged_sales(bar, assets[is_sold], self.marks, EventKind.LEFT)
        leavers.sales += [(bar, asset) for asset in assets[is_sold].tolist()]

    def _sell(self, sale: _Sale) -> None:
        """The rest of the account stays as it is, and a target goes on waiting for its prices."""
        books = self._books
        books.target[0, sale.assets] = 0
        books.waiting[0, sale.assets] = False
        waiting = books.waiting.copy()
        shares = np.zeros((len(self.tickers), 1))
        shares[sale.assets, 0] = sale.tagged - books.shares[0, sale.assets]
        order = Targets(np.array([sale.bar]), _frozen(shares))
        self._call_ledger(_LedgerCall(sale.bar, sale.bar + 1, self._ledger.SHARES, order, True))
        books.waiting[:] = waiting

    def _settle_halts(self, bar: int) -> None:
        """Before a bar opens, undo the sales of assets that trade again at it."""
        resumed = [
            halt
            for halt in self._halts.ending_at(bar)
            if self.records.shares[halt.sold - 1, halt.asset]
        ]
        for halt in resumed:
            self._restatable_prices[halt.asset, halt.sold : halt.resumes] = np.nan
            self.orders.undo_forced_sales(bar, halt.asset)
        if resumed and self._checkpoint is not None:
            self._replay_from(self._checkpoint)
            self.held_halts += resumed
        if not self._halts.any_open_at(bar):
            self._checkpoint = None
        elif self._checkpoint is None:
            self._checkpoint = _Checkpoint(bar, self._books.copy(), [])

    def _replay_from(self, checkpoint: _Checkpoint) -> None:
        self._books = checkpoint.books.copy()
        for record in self.records:
            record[checkpoint.bar : self.done] = 0
        for call in checkpoint.calls:
            if self.ruined:
                break
            if isinstance(call, _Sale):
                self._sell(call)
            else:
                self._call_ledger(call)

    def _within_margin(self, targets: Targets) -> Targets:
        if self.config.margin is None:
            return targets
        allowed = self.config.margin.allowed(targets.weights)
        if (allowed != targets.weights).any() and _SCALED not in self.notes:
            self.notes.append(_SCALED)
        return targets._replace(weights=allowed)

    def _record_forced_sales(self, bar: int) -> None:
        if self.records.accounts[bar, self._ledger.CALLED]:
            sold = np.flatnonzero(self._books.priced[0])
            self.orders.record_forced_sales(bar, sold, self.marks, EventKind.MARGIN_CALL)
        if self._has_delisting[bar]:
            sold = np.flatnonzero(self._prices[:, bar] <= 0)
            self.orders.record_forced_sales(bar, sold, self.marks, EventKind.DELISTED)

    def _fill_orders(self, bar: int) -> None:
        if not self.orders.waiting or self.ruined:
            return
        self.cut_orders_to_margin(bar)
        books = self._books
        net = self.orders.fill(bar, books.priced[0], books.marks[0], books.shares[0])
        if net is not None:
            order = Targets(np.array([bar]), _frozen(net[:, None]))
            self._run(bar, bar + 1, self._ledger.SHARES, order, marked=True)

    def _trade_weights(self, start: int, stop: int, due: Targets, marked: bool = False) -> None:
        if self.orders.fills and len(due.between(start, stop).bars):
            self.orders.forget_positions()
        self._run(start, stop, self._ledger.WEIGHTS, due, marked)

    def _run(self, start: int, stop: int, kind: int, due: Targets, marked: bool) -> None:
        call = _LedgerCall(start, int(stop), kind, due, marked)
        if self._checkpoint is not None:
            self._checkpoint.calls.append(call)
        self._call_ledger(call)

    def _call_ledger(self, call: _LedgerCall) -> None:
        self.done = self._ledger.run(
            self._books,
            self._prices,
            self.rates,
            call.start,
            call.stop,
            call.marked,
            call.kind,
            call.due.bars,
            call.due.weights,
            self.params,
            self.records,
        )

    @cached_property
    def _timestamps(self) -> list[pd.Timestamp]:
        return self.dates.tolist()

    @cached_property
    def _has_delisting(self) -> Mask:
        """The bars at which some asset becomes delisted."""
        delisted = self._prices <= 0
        begins = delisted & np.diff(delisted, axis=1, prepend=False)
        return np.asarray(begins.any(axis=0))


def _frozen(values: Floats) -> Floats:
    """One layout for the ledger, so that numba compiles it once."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
