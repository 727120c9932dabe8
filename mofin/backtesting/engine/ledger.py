"""The one compiled step that does the accounting, for one book or a batch of them.

A bar, in order: carrying costs accrue on what was held through it, prices are marked, delisted
assets are closed, a breach of the maintenance margin sells everything, and the order trades at the
close. Always:

    change in equity = Σ shares·Δprice + interest − short fee − financing − Σ cost paid

Every compiled function of the ledger is in this file, since numba's cache goes stale across files.
Loops over assets choose with `a if test else b` and not with branches, so that they vectorise.
"""

from bisect import bisect_left
from typing import Any, NamedTuple, Self

import numpy as np

from mofin.backtesting.config import LedgerParams
from mofin.core import Floats, Indices, Mask, compiled, compiled_part
from mofin.market import is_delisted

# What the numbers of an order are.
NOTHING, WEIGHTS, SHARES = range(3)
# The columns of an account. CALLED is 1 at a margin call.
ACCOUNT = (
    "equity",
    "cash",
    "long",
    "short",
    "traded",
    "interest",
    "short_fee",
    "financing",
    "called",
)
EQUITY, CASH, LONG, SHORT, TRADED, INTEREST, SHORT_FEE, FINANCING, CALLED = range(len(ACCOUNT))
# In place of a price, it tells the ledger to close the asset at its last one. A price of zero
# closes it for nothing, and NaN only stops it from trading.
DELISTED = -1.0

_DUST = 1e-12  # a trade below this share of equity is rounding
_CANCELS_OUT = 1e-9  # a position that an order shrinks to this share of itself is closed
_CONVERGED = 1e-15
_NEWTON_CONVERGED = 1e-14
_MOST_ITERATIONS = 100
_TILE = 16  # the bars of prices, and the orders, that `run` reads from memory at a time

# Nothing here allocates, and counting references to rows would take most of a small step.
_IN_PLACE = {"error_model": "numpy", "_nrt": False}
# Python must not call these. As a `compiled_part`, each would compile once for each caller.
_INNER = {**_IN_PLACE, "no_cpython_wrapper": True}
_entry = compiled(**_IN_PLACE)
# Without rewrites they compile sooner, but a branch on None is no longer dropped.
_called = compiled(**_INNER, no_rewrites=True)
_inlined = compiled(**_INNER, no_rewrites=True, forceinline=True)
# Inlined too, and free to add in any order, which lets their sums vectorise.
_summing = compiled(**_INNER, forceinline=True, fastmath={"reassoc", "nsz"})


_BookArrays = tuple[Any, ...]  # the fields of `Books`: numba takes a plain tuple far more quickly


class Books(NamedTuple):
    """The state of a batch of accounts. Every array but the first is (books, assets).

    Attributes:
        account: The columns of ACCOUNT, (books, columns). Flows are those of the last bar.
        shares: What is held; negative if short.
        marks: The last price of each asset, and 0 before its first.
        priced: Which assets had a price at the last bar, and so can trade.
        paid: The trading cost paid for each asset at the last bar.
        target: The last target weights.
        waiting: The assets that `target` could not trade, for want of a price.
    """

    account: Floats
    shares: Floats
    marks: Floats
    priced: Mask
    paid: Floats
    target: Floats
    waiting: Mask

    @classmethod
    def in_cash(cls, count: int, assets: int, capital: float) -> Self:
        """Return books that hold only cash.

        Args:
            count: How many books.
            assets: How many assets.
            capital: The cash in each.
        """
        account = np.zeros((count, len(ACCOUNT)))
        account[:, [EQUITY, CASH]] = capital
        shape = (count, assets)
        return cls(
            account=account,
            shares=np.zeros(shape),
            marks=np.zeros(shape),
            priced=np.ones(shape, bool),
            paid=np.zeros(shape),
            target=np.zeros(shape),
            waiting=np.zeros(shape, bool),
        )

    def copy(self) -> "Books":
        """Return the same state in arrays of its own."""
        return Books._make(part.copy() for part in self)

    def reopen(self, books: Indices, prices: Floats, capital: float) -> None:
        """Start some books afresh in cash.

        Args:
            books: Their rows.
            prices: Those of the bar that each starts at: (len(books), assets).
            capital: The cash in each.
        """
        for part in self:
            part[books] = 0
        self.account[books, EQUITY] = self.account[books, CASH] = capital
        self.priced[books] = priced = prices > 0
        self.marks[books] = np.where(priced, prices, 0)


class Records(NamedTuple):
    """Where `run` writes one book's state after each bar.

    Attributes:
        accounts: (bars, columns of ACCOUNT).
        shares: The holdings: (bars, assets).
        paid: The trading costs: (bars, assets).
    """

    accounts: Floats
    shares: Floats
    paid: Floats

    @classmethod
    def opening_at(cls, first: int, bars: int, assets: int) -> Self:
        """Return records in which the holdings and costs of a bar mean nothing until it has run.

        Args:
            first: The bars before this one are never run, and are zeros.
            bars: How many there are in all.
            assets: How many assets.
        """
        shares = np.empty((bars, assets))
        paid = np.empty((bars, assets))
        shares[:first] = paid[:first] = 0
        return cls(np.zeros((bars, len(ACCOUNT))), shares, paid)


def with_delistings(
    close: Floats, delist_after: int, first: int = 0, gappy: Indices | None = None
) -> Floats:
    """Return prices for the ledger: the closes, with DELISTED where an asset is.

    Args:
        close: (bars, assets), NaN where there is no price. It is copied only if it must change.
        delist_after: The bars in a row without a price that delist an asset.
        first: The bar from which those are counted.
        gappy: The assets that lack some price, if that is already known.
    """
    if gappy is None:
        gappy = np.arange(close.shape[1])
    stretch = close[first:, gappy]
    bars, columns = (is_delisted(stretch, delist_after) & (stretch != 0)).nonzero()
    if not len(bars):
        return close
    prices = close.copy(order="K")
    prices[first + bars, gappy[columns]] = DELISTED
    return prices


def trade_cost(value: Any, asset: Any, bar: Any, params: LedgerParams) -> Any:
    """Return what a trade costs, in money.

    Args:
        value: The money bought, or sold if negative, or an array of trades.
        asset: The position of the asset, or an array of them.
        bar: When it trades, or an array of those.
        params: The rates.
    """
    return _cost(value, asset, bar, params.cost_rates, params.impact)


@compiled_part(_nrt=False, forceinline=True)
def _cost(value: Any, asset: Any, bar: Any, rates: Floats, impact: Floats | None) -> Any:
    """The only formula for it. numba drops the branch that an argument of None rules out."""
    if impact is None:
        return rates[asset] * abs(value)
    return (rates[asset] + impact[bar, asset] * np.sqrt(abs(value))) * abs(value)


def step(
    books: Books,
    prices: Floats,
    rates: Floats,
    bars: Indices,
    targets: Floats,
    params: LedgerParams,
    at_once: bool,
    since: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Advance every book by a bar, each to its own bar and its own target weights.

    Args:
        books: Changed in place.
        prices: From `with_delistings`: (bars, assets).
        rates: The interest on cash for each bar: (bars,).
        bars: Each book's new bar: (books,).
        targets: (books, assets).
        params: The costs and the margin.
        at_once: Trade at the close just left, and not at the new bar's.
        since: The equity that each book's return and turnover are fractions of: (books,). Both
            are zero unless it is positive.

    Returns:
        Each book's return, equity and turnover, and its weights, (books, assets). Those of a
        ruined book are zero.
    """
    count = len(bars)
    outcome = (np.empty(count), np.empty(count), np.empty(count), np.empty(targets.shape))
    one_asset = targets.shape[1] == 1 or None
    _step(tuple(books), prices, rates, bars, targets, params, at_once, since, outcome, one_asset)
    return outcome


@_entry
def _step(
    books: _BookArrays,
    prices: Floats,
    rates: Floats,
    bars: Indices,
    targets: Floats,
    params: LedgerParams,
    at_once: bool,
    since: Floats,
    outcome: tuple[Floats, Floats, Floats, Floats],
    one_asset: bool | None,
) -> None:
    """Each stage has its own loop, so that the processor can work on several books at a time."""
    accounts, shares, marks, _, _, _, _ = books
    if one_asset is not None and shares.shape[1] != 1:
        return  # never, but from this the compiler knows that it can drop every loop over assets
    for row in range(len(bars)):
        _clear_trades(_book(books, row))
    for is_new_bar in range(0 if at_once else 1, 2):
        if is_new_bar:
            for row in range(len(bars)):
                bar = bars[row]
                _mark(_book(books, row), prices[bar], rates[bar], bar, params)
        has_traded = at_once and is_new_bar
        for row in range(len(bars)):
            if not has_traded or accounts[row, EQUITY] <= 0:
                _trade(_book(books, row), WEIGHTS, targets[row], bars[row] - 1 + is_new_bar, params)
    returns, equity, turnover, weights = outcome
    for row in range(len(bars)):
        before = since[row]
        equity[row] = after = accounts[row, EQUITY]
        returns[row] = (after - before) / before if before > 0 else 0.0
        turnover[row] = accounts[row, TRADED] / before if before > 0 else 0.0
        for asset in range(shares.shape[1]):
            value = shares[row, asset] * marks[row, asset]
            weights[row, asset] = value / after if after > 0 else 0.0


def run(
    books: Books,
    prices: Floats,
    rates: Floats,
    start: int,
    stop: int,
    marked: bool,
    kind: int,
    due: Indices,
    orders: Floats,
    params: LedgerParams,
    records: Records,
) -> int:
    """Take one book through many bars.

    Args:
        books: A batch of one, changed in place.
        prices: From `with_delistings`, transposed: (assets, bars).
        rates: The interest on cash for each bar: (bars,).
        start: The first bar.
        stop: The bar after the last.
        marked: The first bar was already opened by an earlier call, and only trades again.
        kind: Whether the orders are WEIGHTS or SHARES.
        due: The bar at which each order trades, in order: (orders,).
        orders: (assets, orders).
        params: The costs and the margin.
        records: Where each bar's results are written.

    Returns:
        The bar after the last one recorded, which is before `stop` if the book was ruined.
    """
    first_order = bisect_left(due, start)
    tiles = np.empty((2, _TILE, len(prices)))
    return _run(
        tuple(books),
        prices,
        rates,
        start,
        stop,
        marked,
        kind,
        due,
        first_order,
        orders,
        params,
        tuple(records),
        tiles,
    )


@_entry
def _run(
    books: _BookArrays,
    prices: Floats,
    rates: Floats,
    start: int,
    stop: int,
    marked: bool,
    kind: int,
    due: Indices,
    first_order: int,
    orders: Floats,
    params: LedgerParams,
    records: tuple[Floats, ...],
    tiles: Floats,
) -> int:
    book = _book(books, np.intp(0))  # a literal 0 would compile it again
    account = book.account
    accounts, shares, paid = records
    upcoming = first_order
    orders_stop = min(first_order + stop - start, len(due))  # a bar has one order at most
    price_tile = tiles[0]
    order_tile = tiles[1]
    order = order_tile[0]
    for bar in range(start, stop):
        bar_prices = price_tile[_fetch(prices, bar, start, stop, price_tile)]
        trades_again = marked and bar == start
        if not trades_again:
            _clear_trades(book)
            _mark(book, bar_prices, rates[bar], bar, params)
        is_due = upcoming < len(due) and due[upcoming] == bar
        if is_due:
            order = order_tile[_fetch(orders, upcoming, first_order, orders_stop, order_tile)]
            upcoming += 1
            is_due = kind != WEIGHTS or account[CALLED] == 0  # a call cancels the target
        if is_due and trades_again:
            _take_back(book, shares, bar, order, kind)
        _trade(book, kind if is_due else NOTHING, order, bar, params)
        _copy_to_row(account, accounts, bar)
        _copy_to_row(book.shares, shares, bar)
        _copy_to_row(book.paid, paid, bar)
        if account[EQUITY] <= 0:
            return bar + 1
    return stop


@_inlined
def _book(books: _BookArrays, row: int | np.intp) -> Books:
    """One book's row of each array, which is what the functions below take."""
    account, shares, marks, priced, paid, target, waiting = books
    return Books(
        account[row], shares[row], marks[row], priced[row], paid[row], target[row], waiting[row]
    )


@_called
def _fetch(table: Floats, column: int, start: int, stop: int, tile: Floats) -> int:
    """Return the row of `tile` that holds a column. Ask for those from `start` to `stop` in turn.

    Several are copied at once, since reading one number from each row is mostly waiting.
    """
    place = (column - start) % _TILE
    if stop - (column - place) < _TILE:
        for row in range(len(table)):
            tile[place, row] = table[row, column]
    elif place == 0:
        for row in range(len(table)):
            for ahead in range(_TILE):
                tile[ahead, row] = table[row, np.uintp(column + ahead)]  # never from the end
    return place


@_called
def _copy_to_row(values: Floats, table: Floats, row: int) -> None:
    for column in range(len(values)):
        table[row, column] = values[column]


@_inlined
def _clear_trades(book: Books) -> None:
    book.account[TRADED] = 0.0
    for asset in range(len(book.shares)):
        book.paid[asset] = 0.0


@_called
def _take_back(book: Books, recorded_shares: Floats, bar: int, order: Floats, kind: int) -> None:
    """Undo this bar's trades, so that with a further order they are charged net, as one."""
    account, shares, marks, priced, paid, _, _ = book
    for asset in range(len(shares)):
        if priced[asset]:
            opening = recorded_shares[bar - 1, asset] if bar else 0.0
            bought = shares[asset] - opening
            account[CASH] += bought * marks[asset] + paid[asset]
            account[TRADED] -= abs(bought) * marks[asset]
            paid[asset] = 0.0
            shares[asset] = opening
            if kind == SHARES:
                order[asset] += bought
    _revalue(account, shares, marks)


@_inlined
def _mark(book: Books, prices: Floats, rate: float, bar: int, params: LedgerParams) -> None:
    """Open a bar: pay for carrying positions, take the new prices, and make any forced sales."""
    account, shares, marks, priced, _, _, waiting = book
    equity = account[EQUITY]
    cash = account[CASH]
    borrowed = account[SHORT] - cash  # which is long value beyond equity
    is_levered = (equity > 0) & (borrowed > _DUST * equity)
    account[INTEREST] = interest = cash * rate if equity > 0 else 0.0
    account[SHORT_FEE] = fee = _short_fee(
        account, shares, marks, params.short_fee, params.short_fees
    )
    account[FINANCING] = financing = borrowed * params.financing if is_levered else 0.0
    account[CASH] = cash + (interest - fee - financing)
    delistings = 0
    for asset in range(len(shares)):
        price = prices[asset]
        priced[asset] = price > 0
        marks[asset] = price if price >= 0 else marks[asset]
        delistings += price <= 0
    if delistings:
        for asset in range(len(shares)):
            if prices[asset] <= 0:
                waiting[asset] = False
                _buy(book, asset, -shares[asset], bar, params)
    _revalue(account, shares, marks)
    equity = account[EQUITY]
    long = account[LONG]
    debt = long - equity if long > equity else 0.0
    required = (
        params.keep_long * long + params.keep_debt * debt + params.keep_short * account[SHORT]
    )
    account[CALLED] = is_called = (equity > 0) & (equity < required)
    if is_called:
        for asset in range(len(shares)):
            waiting[asset] = False
            if priced[asset]:
                _buy(book, asset, -shares[asset], bar, params)
        _revalue(account, shares, marks)


@compiled(**_INNER, forceinline=True)
def _short_fee(
    account: Floats, shares: Floats, marks: Floats, for_all: float, by_asset: Floats | None
) -> float:
    if by_asset is None:
        return float(account[SHORT] * for_all)
    fee = 0.0
    for asset in range(len(shares)):
        fee -= by_asset[asset] * min(shares[asset] * marks[asset], 0.0)
    return fee


@compiled(inline="always")
def _trade(book: Books, kind: int, order: Floats, bar: int, params: LedgerParams) -> None:
    """Trade an order at the current marks. A ruined book closes everything in its place."""
    is_ruined = book.account[EQUITY] <= 0
    if is_ruined or kind == SHARES:
        _trade_shares(book, is_ruined, order, bar, params)
    elif _has_new_target(book, kind == WEIGHTS, order):
        _rebalance(book, bar, params.cost_rates, params.impact)
    else:
        return
    _revalue(book.account, book.shares, book.marks)


@_called
def _trade_shares(
    book: Books, is_ruined: bool, order: Floats, bar: int, params: LedgerParams
) -> None:
    for asset in range(len(order)):
        held = book.shares[asset]
        if is_ruined:
            _buy(book, asset, -held, bar, params)
            continue
        book.waiting[asset] = False
        if book.priced[asset]:
            # Positions that cancel must leave nothing, not a rounding error.
            closes = abs(held + order[asset]) <= _CANCELS_OUT * abs(held)
            _buy(book, asset, -held if closes else order[asset], bar, params)


@_inlined
def _has_new_target(book: Books, is_ordered: bool, weights: Floats) -> bool:
    """Take any new weights. Without them, the old target counts once a missing price is back."""
    if is_ordered:
        for asset in range(len(book.shares)):
            book.target[asset] = weights[asset]
        return True
    priced_again = False
    for asset in range(len(book.shares)):
        priced_again |= book.waiting[asset] & book.priced[asset]
    return priced_again


@_summing
def _rebalance(book: Books, bar: int, rates: Floats, impact: Floats | None) -> None:
    """Hold the target weights of the equity that is left after the costs of getting there."""
    account, shares, marks, priced, paid, target, waiting = book
    equity = account[EQUITY]

    gross_target = tradable_target = stuck_value = 0.0
    for asset in range(len(shares)):
        size = abs(target[asset])
        held = shares[asset]
        is_stuck = not priced[asset]
        waiting[asset] = is_stuck & ((size != 0) | (held != 0))
        gross_target += size
        tradable_target += size * priced[asset]
        stuck_value += abs(held * marks[asset]) * is_stuck
    most_gross = max(gross_target, 1.0)

    # The costs depend on the trades, and the trades on what the costs leave: find the fixed point.
    after_costs = base = equity
    move = last_error = 0.0
    for iteration in range(_MOST_ITERATIONS):
        # What cannot be sold today must not be paid for by borrowing.
        room = max(most_gross * after_costs - stuck_value, 0.0)
        lacks_room = stuck_value > 0 and room < after_costs * tradable_target
        base = room / tradable_target if lacks_room else after_costs
        total_cost = 0.0
        for asset in range(len(shares)):
            change = target[asset] * base - shares[asset] * marks[asset]
            cost = _cost(change, asset, bar, rates, impact)
            total_cost += cost if priced[asset] else 0.0
        error = max(equity - total_cost, 0.0) - after_costs
        if abs(error) <= _CONVERGED * equity:
            break
        if impact is not None:
            # Impact can be steep. The cost is convex, so Newton's steps from above never overshoot.
            growth = most_gross / tradable_target if lacks_room else 1.0
            slope = 1 + growth * _cost_slope(book, base, rates, impact[bar])
            if after_costs == 0 or abs(error) <= _NEWTON_CONVERGED * equity:
                break
            excess = after_costs + total_cost - equity
            # With no slope left, no size of the target can pay for itself.
            after_costs = max(after_costs - excess / slope, 0.0) if slope > 0 else 0.0
        else:
            # A secant step lands on it once no trade changes its side. A plain one is always safe.
            factor = move / (last_error - error) if iteration else 1.0
            move = error * factor if 0.5 < factor < 2 else error
            after_costs = max(after_costs + move, 0.0)
            last_error = error

    bought = traded = total_cost = 0.0
    for asset in range(len(shares)):
        weight = target[asset]
        held = shares[asset]
        mark = marks[asset]
        change = weight * base - held * mark
        moves = priced[asset] & ((abs(change) > _DUST * equity) | (weight == 0))
        change = change if moves else 0.0
        cost = _cost(change, asset, bar, rates, impact)
        shares[asset] = weight * base / mark if moves else held
        paid[asset] += cost
        bought += change
        traded += abs(change)
        total_cost += cost
    account[CASH] -= bought + total_cost
    account[TRADED] += traded


@_summing
def _cost_slope(book: Books, base: float, rates: Floats, impact: Floats) -> float:
    """How fast the cost of reaching the target grows with the equity that it is a share of."""
    slope = 0.0
    for asset in range(len(book.shares)):
        weight = book.target[asset]
        value = weight * base - book.shares[asset] * book.marks[asset]
        marginal = rates[asset] + 1.5 * impact[asset] * np.sqrt(abs(value))
        slope += weight * np.sign(value) * marginal if book.priced[asset] else 0.0
    return slope


@_called
def _buy(book: Books, asset: int, shares: float, bar: int, params: LedgerParams) -> None:
    """Buy shares of one asset at its mark, or sell them if negative."""
    value = shares * book.marks[asset]
    cost = _cost(value, asset, bar, params.cost_rates, params.impact)
    book.shares[asset] += shares
    book.paid[asset] += cost
    book.account[CASH] -= value + cost
    book.account[TRADED] += abs(value)


@_summing
def _revalue(account: Floats, shares: Floats, marks: Floats) -> None:
    long = short = 0.0
    for asset in range(len(shares)):
        value = shares[asset] * marks[asset]
        long += value if value > 0 else 0.0
        short -= value if value < 0 else 0.0
    account[LONG] = long
    account[SHORT] = short
    account[EQUITY] = account[CASH] + long - short
