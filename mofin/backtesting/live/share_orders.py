"""A strategy's waiting share orders, netted for a real account."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from mofin.backtesting.engine.simulation import Simulation
from mofin.backtesting.live.matching import FEW_POSITIONS, has_filled, match
from mofin.backtesting.strategy.decisions import Close, Legs, Order
from mofin.core import Floats, Indices, Mask, Note, NoteKind, counted, listing
from mofin.market import is_priced

_LEAST_STRAY = 0.005  # of the account, in one asset, that is worth a trade
_MOST_ROUNDED = 0.1  # of a basket's value, that whole shares may leave out
_MOST_NAMED = 3  # positions in a note
_MOST_NOTES = 10  # on skipped baskets, before they become one
_LEAST_REPEATED = 0.01  # of the entries, beyond which it is not rounding
_NO_SHARES = 1e-6
_DECIMALS = 9  # of a number of shares, beyond which lie only errors of arithmetic
_ALREADY_TRADED = Note(
    "Your holdings already include this close's entries, so nothing is ordered until the next. To "
    "see its orders again, give the holdings from before them.",
    NoteKind.EVENT,
)


class Account(NamedTuple):
    """A real account, in the adjusted shares that strategies count in.

    Attributes:
        shares: The holdings: (assets,).
        cash: The money held.
        equity: The value of both.
        units: The adjusted shares in one real share: (assets,).
    """

    shares: Floats
    cash: float
    equity: float
    units: Floats


class Adoption(NamedTuple):
    """What was found when a real account took the place of a simulated one.

    Attributes:
        scale: The real equity over the simulated.
        tags: Those of the strategy's own positions.
        positions: Their shares at that scale: (positions, assets).
        strays: The shares that no tagged position explains: (assets,).
        unheld: The tags of the positions that the account lacks.
        is_netted: Whether the positions are too many, or too alike, to be measured one by one.
    """

    scale: float
    tags: list[str]
    positions: Floats
    strays: Floats
    unheld: list[str]
    is_netted: bool


def adopt(run: Simulation, account: Account) -> Adoption:
    """Put a real account in place of the simulated one, and size its tagged positions to match.

    Args:
        run: A simulation that has reached the last bar.
        account: What is really held.

    Returns:
        How the two differ.
    """
    tags = [tag for tag in run.orders.positions if tag]
    positions = _as_rows(run, [run.orders.positions[tag] for tag in tags])
    scale = account.equity / float(run.equity[-1])
    found = match(positions, account.shares, run.marks, account.units, scale)
    scales = dict(zip(tags, found.scales.tolist(), strict=True))
    run.orders.scale_positions(scales)
    run.replace_account(account.shares, account.cash)
    unheld = [tag for tag in tags if not scales[tag]]
    return Adoption(scale, tags, scale * positions, found.strays, unheld, found.is_netted)


def net_orders(
    run: Simulation, account: Account, adoption: Adoption, close_strays: bool, notes: list[str]
) -> tuple[Floats, list[str]]:
    """Return the net of the waiting orders, (assets,), and the reason for each asset's.

    Args:
        run: A simulation that has adopted the account, and then decided.
        account: What is really held.
        adoption: What `adopt` found.
        close_strays: Whether to trade away the shares that no position explains.
        notes: Any notes are added to these.
    """
    run.cut_orders_to_margin(run.done + run.config.delay)
    upcoming = list(run.orders.upcoming(account.shares))
    orders = [order for order, _ in upcoming]
    shares = _as_rows(run, [legs for _, legs in upcoming])
    tags = {order.tag for order in orders}.union(run.orders.positions)
    is_netted = adoption.is_netted or len(tags) > FEW_POSITIONS

    is_skipped = _left_unhedged(run, orders, shares, account.units)
    notes += _on_skipped([orders[row].tag or "an order" for row in np.flatnonzero(is_skipped)])
    shares[is_skipped] = 0
    notes += _on_halted_legs(run, shares / account.units)
    net = shares.sum(axis=0)

    strays = adoption.strays
    stays_open = np.abs(account.shares - strays + net) > _NO_SHARES
    is_small = ~is_worth_a_trade(strays, run.marks, account.equity)
    is_rounding = np.abs(strays) < account.units
    if is_netted:
        is_small |= is_rounding
    # A small stray is not worth a trade, but it can say which way to round one that is made anyway.
    steers = is_small if is_netted else is_rounding & ~stays_open
    wanted = np.where(steers, _rounded_against(strays, net, account.units), net)
    if close_strays:
        wanted = np.where(stays_open & is_small, wanted, net - strays)

    if _would_repeat(orders, shares, wanted, run.marks, account, adoption):
        notes.append(_ALREADY_TRADED)
        wanted = np.zeros(len(wanted))
    if is_netted and adoption.unheld:
        count = counted(len(adoption.unheld), "position")
        notes.append(_on_unheld(f"{count} ({listing(adoption.unheld, _MOST_NAMED)})"))
    lacking = (run.last_shares != 0) & (account.shares == 0) & (wanted == 0)
    if lacking.any() and not is_netted:
        notes.append(_on_unheld(listing(run.tickers[lacking])))
    return wanted, _reasons(orders, shares, is_netted)


def is_worth_a_trade(strays: Floats, prices: Floats, equity: float) -> Mask:
    """Return which of the holdings that no position explains are large: (assets,).

    Args:
        strays: Their shares: (assets,).
        prices: The last prices: (assets,).
        equity: The account's value.
    """
    return np.abs(strays) * prices >= _LEAST_STRAY * equity


def _would_repeat(
    orders: list[Order | Close],
    shares: Floats,
    wanted: Floats,
    prices: Floats,
    account: Account,
    adoption: Adoption,
) -> bool:
    """Whether someone has filled this close's entries, asks again, and would trade them twice."""
    is_entry = np.array([isinstance(order, Order) and bool(order.tag) for order in orders], bool)
    entries = shares[is_entry].sum(axis=0)
    values = entries * prices
    if (wanted * prices) @ values <= _LEAST_REPEATED * values @ values:
        return False
    closed = {order.tag for order in orders if isinstance(order, Close)}
    is_closed = np.array([tag in closed for tag in adoption.tags], bool)
    return has_filled(entries, adoption.positions, is_closed, account.shares, account.units)


def _as_rows(run: Simulation, all_legs: list[Legs]) -> Floats:
    rows = np.zeros((len(all_legs), len(run.tickers)))
    for row, legs in zip(rows, all_legs, strict=True):
        row[[run.columns[ticker] for ticker in legs]] = list(legs.values())
    return rows


def _rounded_against(strays: Floats, net: Floats, units: Floats) -> Floats:
    """Trades that also undo the strays, as far as they can between the nearest whole shares."""
    whole = np.round(net / units, _DECIMALS)
    return np.asarray(np.clip(net - strays, np.floor(whole) * units, np.ceil(whole) * units))


def _left_unhedged(
    run: Simulation, orders: list[Order | Close], shares: Floats, units: Floats
) -> Mask:
    """The baskets that whole shares would spoil, both alone and netted with those they touch."""
    prices = run.marks
    is_basket = np.array([isinstance(order, Order) for order in orders], bool)
    is_basket &= np.count_nonzero(shares, axis=1) > 1
    lost = _odd_parts(shares, units) @ prices
    is_spoilt: Mask = is_basket & (lost > _MOST_ROUNDED * np.abs(shares) @ prices)
    if not is_spoilt.any():
        return is_spoilt

    rows = np.vstack([shares, _as_rows(run, list(run.orders.positions.values()))])
    tags = [order.tag for order in orders] + list(run.orders.positions)
    books = _linked(rows != 0)
    tag_counts = Counter(book for book, _ in set(zip(books.tolist(), tags, strict=True)))
    lost_by_asset = _odd_parts(shares.sum(axis=0), units) * prices
    for book in set(books[: len(orders)][is_spoilt].tolist()):
        gross = np.abs(rows[books == book]).sum(axis=0) * prices
        if tag_counts[book] > 1 and lost_by_asset[gross > 0].sum() <= _MOST_ROUNDED * gross.sum():
            is_spoilt[books[: len(orders)] == book] = False
    return is_spoilt


def _odd_parts(shares: Floats, units: Floats) -> Floats:
    """What rounding towards zero leaves out. A sum such as 5.9999999999 counts as whole."""
    return np.asarray(np.round(np.abs(shares) / units, _DECIMALS) % 1 * units)


def _linked(has_asset: Mask) -> Indices:
    """A number for each row, which is the same for rows that a chain of shared assets joins."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    legs = csr_array(has_asset.astype(float))
    return np.asarray(connected_components(legs @ legs.T, directed=False)[1])


def _reasons(orders: list[Order | Close], shares: Floats, is_netted: bool) -> list[str]:
    """For each asset its last order, or in a netted book its largest and a count of the rest."""
    reasons = []
    for column in shares.T:
        (rows,) = column.nonzero()
        if not len(rows):
            reasons.append("no longer held")
            continue
        largest = rows[np.argmax(column[rows] * np.sign(column.sum()))]
        order = orders[largest if is_netted else rows[-1]]
        rest = f" and {len(rows) - 1:,} more" if is_netted and len(rows) > 1 else ""
        reasons.append(f"{order.reason} {order.tag}".strip() + rest)
    return reasons


def _on_skipped(tags: list[str]) -> list[Note]:
    if len(tags) <= _MOST_NOTES:
        texts = [f"Skipped {tag}: whole shares would leave it unhedged." for tag in tags]
    else:
        texts = [f"Skipped {listing(tags, _MOST_NAMED)}: whole shares would leave them unhedged."]
    return [Note(text, NoteKind.EVENT) for text in texts]


def _on_halted_legs(run: Simulation, shares: Floats) -> list[Note]:
    """A backtest fills all of an order or none. Someone who sent the rest would be unhedged."""
    is_halted = ~is_priced(run.market.close.to_numpy()[-1])
    waits = shares[:, is_halted].any(axis=1) & (np.count_nonzero(shares, axis=1) > 1)
    if not waits.any():
        return []
    halted = run.tickers[is_halted & shares[waits].any(axis=0)]
    legs = shares[waits].sum(axis=0)
    held_back = [
        f"{run.tickers[asset]} {legs[asset]:+,.0f}" for asset in np.flatnonzero(legs).tolist()
    ]
    text = (
        f"Until {listing(halted)} can trade, hold back these shares of the orders, which hedge "
        f"one another: {listing(held_back, len(held_back))}."
    )
    return [Note(text, NoteKind.EVENT)]


def _on_unheld(what: str) -> Note:
    text = f"The strategy already holds {what}, and you do not. No order joins a position midway."
    return Note(text, NoteKind.METHOD)
