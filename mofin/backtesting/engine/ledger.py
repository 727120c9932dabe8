"""The one compiled step that does the accounting, for one book or a batch of them.

A bar, in order: carrying costs accrue on what was held through it, prices are marked, delisted
assets are closed, a breach of the maintenance margin sells everything, and the order trades at the
close. Always:

    change in equity = Σ shares·Δprice + interest − short fee − financing − Σ cost paid

Every compiled function of the ledger is in this file, since numba's cache goes stale across files.
Loops over assets choose with `a if test else b` and not with branches, so that they vectorise.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import register_jitable

from mofin.backtesting.config import LedgerParams
from mofin.core import Floats, Indices, Mask, compiled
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
# These allocate nothing, and counting references to their rows would take most of a small step.
_in_place = compiled(error_model="numpy", _nrt=False)
# The same, and free to add in any order, which lets their sums vectorise.
_summing = compiled(error_model="numpy", _nrt=False, fastmath={"reassoc", "nsz"})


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
        paid: The trading costs: (bars, assets). It must start as zeros.
    """

    accounts: Floats
    shares: Floats
    paid: Floats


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


@register_jitable(inline="always")
def trade_cost(value: Any, asset: Any, bar: Any, params: LedgerParams) -> Any:
    """Return what a trade costs, in money. This is the only formula for it.

    Args:
        value: The money bought, or sold if negative. Python may pass an array of trades.
        asset: The position of the asset, or an array of them.
        bar: When it trades, or an array of those.
        params: The rates.
    """
    return _with_impact(params.cost_rates[asset], value, asset, bar, params.impact) * abs(value)


@register_jitable(_nrt=False, forceinline=True)
def _with_impact(rate: Any, value: Any, asset: Any, bar: Any, impact: Floats | None) -> Any:
    """numba drops the branch that an argument of None rules out, so flat costs pay nothing."""
    if impact is None:
        return rate
    return rate + impact[bar, asset] * np.sqrt(abs(value))


@compiled()
def step(
    books: Books,
    prices: Floats,
    rates: Floats,
    kind: int,
    orders: Floats,
    params: LedgerParams,
    at_once: bool,
    bars: Indices,
) -> Floats:
    """Advance every book by a bar, each with its own prices and order.

    Args:
        books: Changed in place.
        prices: Of the new bar, from `with_delistings`: (books, assets).
        rates: The interest on cash for this bar: (books,).
        kind: Whether the orders are WEIGHTS, SHARES or NOTHING.
        orders: (books, assets).
        params: The costs and the margin.
        at_once: Trade at the close just left, and not at the new bar's.
        bars: The position of each book's new bar, for its impact: (books,).

    Returns:
        The weights after the bar, (books, assets). Those of a ruined book are zero.
    """
    weights = np.zeros(prices.shape)
    _step_each(books, prices, rates, kind, orders, params, at_once, bars, weights)
    return weights


@_in_place
def _step_each(
    books: Books,
    prices: Floats,
    rates: Floats,
    kind: int,
    orders: Floats,
    params: LedgerParams,
    at_once: bool,
    bars: Indices,
    weights: Floats,
) -> None:
    for book in range(len(prices)):
        account = books.account[book]
        _clear_trades(books, book)
        if at_once:
            _trade(books, book, kind, orders[book], bars[book] - 1, params)
        _mark(books, book, prices[book], rates[book], bars[book], params)
        if not at_once or account[EQUITY] <= 0:
            _trade(books, book, kind, orders[book], bars[book], params)
        if account[EQUITY] > 0:
            for asset in range(prices.shape[1]):
                value = books.shares[book, asset] * books.marks[book, asset]
                weights[book, asset] = value / account[EQUITY]


@compiled()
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
    assets = len(prices)
    bar_prices = np.empty(assets)
    order = np.empty(assets)
    upcoming = np.searchsorted(due, start)
    for bar in range(start, stop):
        trades_again = marked and bar == start
        if not trades_again:
            for asset in range(assets):
                bar_prices[asset] = prices[asset, bar]
            _clear_trades(books, 0)
            _mark(books, 0, bar_prices, rates[bar], bar, params)
        is_due = upcoming < len(due) and due[upcoming] == bar
        if is_due:
            for asset in range(assets):
                order[asset] = orders[asset, upcoming]
            upcoming += 1
            is_due = kind != WEIGHTS or not books.account[0, CALLED]  # a call cancels the target
        if is_due and trades_again:
            opening = records.shares[bar - 1] if bar else np.zeros(assets)
            _take_back(books, opening, order, kind)
        _trade(books, 0, kind if is_due else NOTHING, order, bar, params)
        _record(books, records, bar, trades_again)
        if books.account[0, EQUITY] <= 0:
            return bar + 1
    return stop


@_in_place
def _record(books: Books, records: Records, bar: int, trades_again: bool) -> None:
    for column in range(records.accounts.shape[1]):
        records.accounts[bar, column] = books.account[0, column]
    for asset in range(books.shares.shape[1]):
        records.shares[bar, asset] = books.shares[0, asset]
    if trades_again or books.account[0, TRADED] != 0:
        for asset in range(books.shares.shape[1]):
            records.paid[bar, asset] = books.paid[0, asset]


@compiled(inline="always")
def _clear_trades(books: Books, book: int) -> None:
    books.account[book, TRADED] = 0
    for asset in range(books.paid.shape[1]):
        books.paid[book, asset] = 0


@_in_place
def _take_back(books: Books, opening: Floats, order: Floats, kind: int) -> None:
    """Undo this bar's trades, so that with a further order they are charged net, as one."""
    account = books.account[0]
    shares = books.shares[0]
    marks = books.marks[0]
    for asset in range(len(shares)):
        if books.priced[0, asset]:
            bought = shares[asset] - opening[asset]
            account[CASH] += bought * marks[asset] + books.paid[0, asset]
            account[TRADED] -= abs(bought) * marks[asset]
            books.paid[0, asset] = 0
            shares[asset] = opening[asset]
            if kind == SHARES:
                order[asset] += bought
    _revalue(account, shares, marks)


@_in_place
def _mark(
    books: Books, book: int, prices: Floats, rate: float, bar: int, params: LedgerParams
) -> None:
    """Open a bar: pay for carrying positions, take the new prices, and make any forced sales."""
    account = books.account[book]
    shares = books.shares[book]
    marks = books.marks[book]
    priced = books.priced[book]
    short_fee = _short_fee(account, shares, marks, params.short_fee, params.short_fees)
    _accrue(account, rate, short_fee, params)
    delistings = 0
    for asset in range(len(prices)):
        priced[asset] = prices[asset] > 0
        marks[asset] = prices[asset] if prices[asset] >= 0 else marks[asset]
        delistings += prices[asset] <= 0
    if delistings:
        for asset in range(len(prices)):
            if prices[asset] <= 0:
                books.waiting[book, asset] = False
                _buy(books, book, asset, -shares[asset], bar, params)
    _revalue(account, shares, marks)
    debt = max(account[LONG] - account[EQUITY], 0.0)
    required = (
        params.keep_long * account[LONG]
        + params.keep_debt * debt
        + params.keep_short * account[SHORT]
    )
    account[CALLED] = 0 < account[EQUITY] < required
    if account[CALLED]:
        for asset in range(len(prices)):
            books.waiting[book, asset] = False
            if priced[asset]:
                _buy(books, book, asset, -shares[asset], bar, params)
        _revalue(account, shares, marks)


@register_jitable(_nrt=False, forceinline=True)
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
def _accrue(account: Floats, rate: float, short_fee: float, params: LedgerParams) -> None:
    solvent = account[EQUITY] > 0
    borrowed = account[SHORT] - account[CASH]  # which is long value beyond equity
    is_levered = solvent and borrowed > _DUST * account[EQUITY]
    account[INTEREST] = account[CASH] * rate if solvent else 0.0
    account[SHORT_FEE] = short_fee
    account[FINANCING] = borrowed * params.financing if is_levered else 0.0
    account[CASH] += account[INTEREST] - account[SHORT_FEE] - account[FINANCING]


@_in_place
def _trade(
    books: Books, book: int, kind: int, order: Floats, bar: int, params: LedgerParams
) -> None:
    """Trade an order at the current marks. A ruined book closes everything in its place."""
    account = books.account[book]
    shares = books.shares[book]
    if account[EQUITY] <= 0:
        for asset in range(len(shares)):
            _buy(books, book, asset, -shares[asset], bar, params)
        _revalue(account, shares, books.marks[book])
    elif kind == SHARES:
        for asset in range(len(shares)):
            books.waiting[book, asset] = False
            if books.priced[book, asset]:
                # Positions that cancel must leave nothing, not a rounding error.
                closes = abs(shares[asset] + order[asset]) <= _CANCELS_OUT * abs(shares[asset])
                _buy(books, book, asset, -shares[asset] if closes else order[asset], bar, params)
        _revalue(account, shares, books.marks[book])
    elif kind == WEIGHTS:
        for asset in range(len(shares)):
            books.target[book, asset] = order[asset]
        _rebalance(books, book, bar, params)
    else:
        priced_again = 0
        for asset in range(len(shares)):
            priced_again += books.waiting[book, asset] & books.priced[book, asset]
        if priced_again:
            _rebalance(books, book, bar, params)


@_summing
def _rebalance(books: Books, book: int, bar: int, params: LedgerParams) -> None:
    """Hold the target weights of the equity that is left after the costs of getting there."""
    account = books.account[book]
    shares = books.shares[book]
    marks = books.marks[book]
    priced = books.priced[book]
    paid = books.paid[book]
    target = books.target[book]
    waiting = books.waiting[book]
    equity = account[EQUITY]

    gross_target = tradable_target = stuck_value = 0.0
    for asset in range(len(shares)):
        waiting[asset] = (not priced[asset]) & ((target[asset] != 0) | (shares[asset] != 0))
        gross_target += abs(target[asset])
        tradable_target += abs(target[asset]) if priced[asset] else 0.0
        stuck_value += 0.0 if priced[asset] else abs(shares[asset] * marks[asset])

    # The costs depend on the trades, and the trades on what the costs leave: find the fixed point.
    after_costs = base = equity
    move = last_error = 0.0
    for _ in range(_MOST_ITERATIONS):
        # What cannot be sold today must not be paid for by borrowing.
        room = max(max(gross_target, 1.0) * after_costs - stuck_value, 0.0)
        lacks_room = stuck_value > 0 and room < after_costs * tradable_target
        base = room / tradable_target if lacks_room else after_costs
        total_cost = 0.0
        for asset in range(len(shares)):
            cost = trade_cost(
                target[asset] * base - shares[asset] * marks[asset], asset, bar, params
            )
            total_cost += cost if priced[asset] else 0.0
        error = max(equity - total_cost, 0.0) - after_costs
        if abs(error) <= _CONVERGED * equity:
            break
        if _is_given(params.impact):
            # Impact can be steep. The cost is convex, so Newton's steps from above never overshoot.
            growth = max(gross_target, 1.0) / tradable_target if lacks_room else 1.0
            slope = 1 + growth * _cost_slope(books, book, base, bar, params)
            if after_costs == 0 or abs(error) <= _NEWTON_CONVERGED * equity:
                break
            excess = after_costs + total_cost - equity
            # With no slope left, no size of the target can pay for itself.
            after_costs = max(after_costs - excess / slope, 0.0) if slope > 0 else 0.0
            continue
        # A secant step lands on it once no trade changes its side. A plain one is always safe.
        factor = move / (last_error - error) if error != last_error else 1.0
        move = error * factor if 0.5 < factor < 2 else error
        after_costs = max(after_costs + move, 0.0)
        last_error = error

    bought = traded = total_cost = 0.0
    for asset in range(len(shares)):
        change = target[asset] * base - shares[asset] * marks[asset]
        moves = priced[asset] & ((abs(change) > _DUST * equity) | (target[asset] == 0))
        change = change if moves else 0.0
        cost = trade_cost(change, asset, bar, params)
        shares[asset] = target[asset] * base / marks[asset] if moves else shares[asset]
        paid[asset] += cost
        bought += change
        traded += abs(change)
        total_cost += cost
    account[CASH] -= bought + total_cost
    account[TRADED] += traded
    _revalue(account, shares, marks)


@register_jitable(_nrt=False, forceinline=True)
def _is_given(impact: Floats | None) -> bool:
    return impact is not None


@_summing
def _cost_slope(books: Books, book: int, base: float, bar: int, params: LedgerParams) -> float:
    """How fast the cost of reaching the target grows with the equity that it is a share of."""
    slope = 0.0
    for asset in range(books.shares.shape[1]):
        weight = books.target[book, asset]
        value = weight * base - books.shares[book, asset] * books.marks[book, asset]
        rate = params.cost_rates[asset]
        marginal = rate + 1.5 * _with_impact(0.0, value, asset, bar, params.impact)
        slope += weight * np.sign(value) * marginal if books.priced[book, asset] else 0.0
    return slope


@_in_place
def _buy(
    books: Books, book: int, asset: int, shares: float, bar: int, params: LedgerParams
) -> None:
    """Buy shares of one asset at its mark, or sell them if negative."""
    value = shares * books.marks[book, asset]
    cost = trade_cost(value, asset, bar, params)
    books.shares[book, asset] += shares
    books.paid[book, asset] += cost
    books.account[book, CASH] -= value + cost
    books.account[book, TRADED] += abs(value)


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
