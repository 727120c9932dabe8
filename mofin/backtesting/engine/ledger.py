"""The one compiled step that does the accounting, for one book or a batch of them.

A bar, in order: carrying costs accrue on what was held through it, prices are marked, assets that
have been silent too long are closed, a breach of the maintenance margin sells everything, and the
order trades at the close. Always:

    change in equity = Σ shares·Δprice + interest − short fee − financing − cost rate·traded value

Every compiled function of the ledger is in this file, since numba's cache goes stale across files.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from numba import njit

from mofin.backtesting.costs import LedgerParams
from mofin.core import Floats, Indices, Mask

NOTHING, WEIGHTS, SHARES = range(3)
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

_DUST = 1e-12  # a trade below this share of equity is rounding
# These allocate nothing, and counting references to their rows would take most of a small step.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_Function = TypeVar("_Function", bound=Callable[..., None])


def _in_place(function: _Function) -> _Function:
    return cast(_Function, njit(**_OPTIONS)(function))


def _summing(function: _Function) -> _Function:
    return cast(_Function, njit(**_OPTIONS, fastmath={"reassoc", "nsz"})(function))


class Books(NamedTuple):
    """A batch of books; every array has a row per book."""

    account: Floats  # the columns of ACCOUNT; flows are those of the last bar
    shares: Floats
    marks: Floats  # the last price of each asset, and 0 before its first
    silence: Indices  # bars since each asset last had a price
    target: Floats  # weights that still wait for some asset to have a price
    waiting: Mask  # those assets

    @classmethod
    def in_cash(cls, count: int, assets: int, capital: float) -> Self:
        """Books that hold only cash."""
        account = np.zeros((count, len(ACCOUNT)))
        account[:, [EQUITY, CASH]] = capital
        shares, marks, target = np.zeros((3, count, assets))
        shape = (count, assets)
        return cls(account, shares, marks, np.zeros(shape, np.intp), target, np.zeros(shape, bool))

    def reopen(self, books: Indices, prices: Floats, capital: float) -> None:
        """Start some books afresh in cash, at a bar with these prices."""
        for part in self:
            part[books] = 0
        self.account[books, EQUITY] = self.account[books, CASH] = capital
        self.silence[books] = unpriced = np.isnan(prices)
        self.marks[books] = np.where(unpriced, 0, prices)


@njit(cache=True, nogil=True)
def step(
    books: Books,
    prices: Floats,
    rates: Floats,
    kind: int,
    orders: Floats,
    terms: LedgerParams,
    at_once: bool,
) -> Floats:
    """Advance every book by a bar, each with its own prices and orders, and give the weights.

    Orders trade at the new bar's close or, with `at_once`, at the close just left.
    """
    weights = np.zeros(prices.shape)
    _step_each(books, prices, rates, kind, orders, terms, at_once, weights)
    return weights


@_in_place
def _step_each(
    books: Books,
    prices: Floats,
    rates: Floats,
    kind: int,
    orders: Floats,
    terms: LedgerParams,
    at_once: bool,
    weights: Floats,
) -> None:
    for book in range(len(prices)):
        account, traded = books.account[book], 0.0
        if at_once:
            account[TRADED] = 0
            _trade(books, book, kind, orders[book], terms)
            traded = account[TRADED]
        _mark(books, book, prices[book], rates[book], terms)
        account[TRADED] += traded
        if not at_once or account[EQUITY] <= 0:
            _trade(books, book, kind, orders[book], terms)
        for asset in range(prices.shape[1] if account[EQUITY] > 0 else 0):
            weights[book, asset] = (
                books.shares[book, asset] * books.marks[book, asset] / account[EQUITY]
            )


@njit(cache=True, nogil=True)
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
    terms: LedgerParams,
    accounts: Floats,
    shares: Floats,
) -> int:
    """Take one book from bar `start` to `stop`, and return where it stopped: ruin ends it early.

    `prices` is assets by bars, and `orders` assets by orders, which trade at the bars in `due`.
    With `marked`, the first bar was already opened by an earlier call and only trades again.
    """
    bar_prices, order = np.empty(len(prices)), np.empty(len(prices))
    upcoming = np.searchsorted(due, start)
    for bar in range(start, stop):
        if bar > start or not marked:
            for asset in range(len(prices)):
                bar_prices[asset] = prices[asset, bar]
            _mark(books, 0, bar_prices, rates[bar], terms)
        is_due = upcoming < len(due) and due[upcoming] == bar
        if is_due:
            for asset in range(len(prices)):
                order[asset] = orders[asset, upcoming]
            upcoming += 1
            is_due = kind != WEIGHTS or not books.account[0, CALLED]  # a call cancels the target
            if is_due and marked and bar == start:
                opening = shares[bar - 1] if bar else np.zeros(len(order))
                _take_back(books, opening, order, kind, terms.cost_rate)
        _trade(books, 0, kind if is_due else NOTHING, order, terms)
        for column in range(accounts.shape[1]):
            accounts[bar, column] = books.account[0, column]
        for asset in range(len(prices)):
            shares[bar, asset] = books.shares[0, asset]
        if books.account[0, EQUITY] <= 0:
            return bar + 1
    return stop


@njit(cache=True, nogil=True)
def _take_back(books: Books, opening: Floats, order: Floats, kind: int, cost_rate: float) -> None:
    """Undo this bar's trades, so that with a further order they are charged net, as one."""
    account, shares, marks = books.account[0], books.shares[0], books.marks[0]
    for asset in range(len(shares)):
        if books.silence[0, asset] == 0:
            bought = shares[asset] - opening[asset]
            account[CASH] += (bought + cost_rate * abs(bought)) * marks[asset]
            account[TRADED] -= abs(bought) * marks[asset]
            shares[asset] = opening[asset]
            order[asset] += bought if kind == SHARES else 0.0
    _revalue(account, shares, marks)


@_in_place
def _mark(books: Books, book: int, prices: Floats, rate: float, terms: LedgerParams) -> None:
    account, shares = books.account[book], books.shares[book]
    marks, silence = books.marks[book], books.silence[book]
    solvent = account[EQUITY] > 0
    account[TRADED] = 0
    account[INTEREST] = account[CASH] * rate * solvent
    account[SHORT_FEE] = account[SHORT] * terms.short_fee
    borrowed = account[SHORT] - account[CASH]  # which is long value beyond equity
    is_levered = solvent and borrowed > _DUST * account[EQUITY]
    account[FINANCING] = borrowed * terms.financing if is_levered else 0.0
    account[CASH] += account[INTEREST] - account[SHORT_FEE] - account[FINANCING]
    longest = 0
    for asset in range(len(prices)):
        priced = prices[asset] > 0
        marks[asset] = prices[asset] if priced else marks[asset]
        silence[asset] = 0 if priced else silence[asset] + 1
        longest = max(longest, silence[asset])
    if longest >= terms.patience:
        for asset in range(len(prices)):
            if silence[asset] >= terms.patience:
                books.waiting[book, asset] = False
                _settle(account, -shares[asset] * marks[asset], terms.cost_rate)
                shares[asset] = 0
    _revalue(account, shares, marks)
    owed = max(account[LONG] - account[EQUITY], 0.0) + account[SHORT]
    account[CALLED] = 0 < account[EQUITY] < (terms.maintenance - 1) * owed
    if account[CALLED]:
        for asset in range(len(prices)):
            books.waiting[book, asset] = False
            if silence[asset] == 0:
                _settle(account, -shares[asset] * marks[asset], terms.cost_rate)
                shares[asset] = 0
        _revalue(account, shares, marks)


@_in_place
def _trade(books: Books, book: int, kind: int, order: Floats, terms: LedgerParams) -> None:
    account, shares, marks = books.account[book], books.shares[book], books.marks[book]
    silence, target, waiting = books.silence[book], books.target[book], books.waiting[book]
    if account[EQUITY] > 0:
        if kind == SHARES:
            for asset in range(len(shares)):
                waiting[asset] = False
                if silence[asset] == 0:
                    # Positions that cancel must leave nothing, not a rounding error.
                    closes = abs(shares[asset] + order[asset]) <= 1e-9 * abs(shares[asset])
                    bought = -shares[asset] if closes else order[asset]
                    shares[asset] += bought
                    _settle(account, bought * marks[asset], terms.cost_rate)
            _revalue(account, shares, marks)
        else:
            returned = 0
            for asset in range(len(shares)):
                target[asset] = order[asset] if kind == WEIGHTS else target[asset]
                returned += waiting[asset] & (silence[asset] == 0)
            if kind == WEIGHTS or returned:
                _rebalance(account, shares, marks, silence, target, waiting, terms.cost_rate)
    else:
        for asset in range(len(shares)):
            _settle(account, -shares[asset] * marks[asset], terms.cost_rate)
            shares[asset] = 0
        _revalue(account, shares, marks)


@_summing
def _rebalance(
    account: Floats,
    shares: Floats,
    marks: Floats,
    silence: Indices,
    target: Floats,
    waiting: Mask,
    cost_rate: float,
) -> None:
    """Hold the target weights of the equity that is left after the costs of getting there."""
    equity, wanted, tradable, stuck = account[EQUITY], 0.0, 0.0, 0.0
    for asset in range(len(shares)):
        priced = silence[asset] == 0
        waiting[asset] = (not priced) & ((target[asset] != 0) | (shares[asset] != 0))
        wanted += abs(target[asset])
        tradable += abs(target[asset]) if priced else 0.0
        stuck += 0.0 if priced else abs(shares[asset] * marks[asset])
    left = base = equity
    for _ in range(100):
        # What cannot be sold today must not be paid for by borrowing.
        room = max(max(wanted, 1.0) * left - stuck, 0.0)
        base = room / tradable if stuck > 0 and room < left * tradable else left
        traded = 0.0
        for asset in range(len(shares)):
            change = abs(target[asset] * base - shares[asset] * marks[asset])
            traded += change if silence[asset] == 0 else 0.0
        previous, left = left, max(equity - cost_rate * traded, 0.0)
        if abs(left - previous) <= 1e-15 * equity:
            break
    bought = traded = 0.0
    for asset in range(len(shares)):
        change = target[asset] * base - shares[asset] * marks[asset]
        moves = (silence[asset] == 0) & ((abs(change) > _DUST * equity) | (target[asset] == 0))
        shares[asset] = target[asset] * base / marks[asset] if moves else shares[asset]
        bought += change if moves else 0.0
        traded += abs(change) if moves else 0.0
    account[CASH] -= bought + cost_rate * traded
    account[TRADED] += traded
    _revalue(account, shares, marks)


@njit(cache=True, nogil=True, inline="always")
def _settle(account: Floats, bought: float, cost_rate: float) -> None:
    account[CASH] -= bought + cost_rate * abs(bought)
    account[TRADED] += abs(bought)


@_summing
def _revalue(account: Floats, shares: Floats, marks: Floats) -> None:
    long = short = 0.0
    for asset in range(len(shares)):
        value = shares[asset] * marks[asset]
        long += value if value > 0 else 0.0
        short -= value if value < 0 else 0.0
    account[LONG], account[SHORT] = long, short
    account[EQUITY] = account[CASH] + long - short
