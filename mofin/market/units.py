"""Prices that change their unit, as from pence to pounds: find them, and refuse or repair them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Note, NoteKind, checks, counted, listing
from mofin.market.availability import is_priced
from mofin.market.calendar import date_label
from mofin.market.moves import Move
from mofin.market.panels import PANELS, PanelKind

_POWERS_OF_TEN = (2, 3)
# The bar also has a log return of its own. No real price rises a hundredfold, but some fall so far,
# so a fall must fit closely: within some usual moves, and between these bounds.
_RISE_TOLERANCE = 0.35
_LEAST_SIZE = 2.0  # a log return so far short of a hundredfold that no tolerance reaches it
_USUAL_MOVES_IN_A_FALL = 8
_FALL_TOLERANCES = (0.1, 0.25)
# A stock that is all but worthless is quoted at a tick or a few, such as 0.01 or 0.0002.
_HIGHEST_TOKEN_PRICE = 0.05


@dataclass(frozen=True)
class UnitRule:
    """What to do about a change of unit. One that neither refuses nor repairs keeps the move.

    Attributes:
        refuses: Whether it is an error.
        repairs: Whether the prices are brought to one unit.
    """

    refuses: bool = False
    repairs: bool = False


UNIT_RULES = {"error": UnitRule(refuses=True), "repair": UnitRule(repairs=True), "keep": UnitRule()}


def unit_rule(name: str) -> UnitRule:
    """Return the rule of a name, or raise a ValueError if there is none.

    Args:
        name: "error", "repair" or "keep".
    """
    return UNIT_RULES[checks.one_of("units", name, UNIT_RULES)]


def unit_power(move: Move, tolerance: float | None = None) -> int:
    """Return the power of ten by which a move changes the unit, or 0 if it does not.

    Args:
        move: The move.
        tolerance: The largest log return that the bar may have besides. Strict unless given.
    """
    if move.size < _LEAST_SIZE:
        return 0
    if tolerance is None:
        if _is_token(min(move.before, move.after)):
            return 0
        tolerance = _RISE_TOLERANCE
        if move.falls:
            least, most = _FALL_TOLERANCES
            tolerance = min(max(_USUAL_MOVES_IN_A_FALL * move.usual, least), most)
    for power in _POWERS_OF_TEN:
        if move.distance_from(10**power) < tolerance:
            return -power if move.falls else power
    return 0


def unit_changes(moves: Sequence[Move], trusts_falls: bool = False) -> dict[Move, int]:
    """Return the moves that change the unit, each with its power of ten.

    Args:
        moves: Large moves, by ticker and then by date.
        trusts_falls: Whether a fall is real unless the same ticker also rises by a unit.
    """
    powers = {move: unit_power(move) for move in moves}
    rising = {move.ticker for move, power in powers.items() if power > 0}
    for move in moves:
        if move.falls and move.ticker in rising:  # the other end of a blip
            powers[move] = unit_power(move, _RISE_TOLERANCE)
        elif move.falls and trusts_falls:
            powers[move] = 0
    return {move: power for move, power in powers.items() if power}


def unit_error(changes: Mapping[Move, int]) -> DataError:
    """Return the error that names the first change of unit, and any other tickers that have one.

    Args:
        changes: What `unit_changes` returned, with at least one.
    """
    move = min(changes, key=lambda move: move.bar)
    others = dict.fromkeys(other.ticker for other in changes if other.ticker != move.ticker)
    return DataError(
        f"{move.ticker} goes from {move.before:g} to {move.after:g} on {date_label(move.date)}, "
        f"which looks like a change of unit by {10 ** abs(changes[move]):,}x, as of pence and "
        f"pounds. {f'So do prices of {listing(others)}. ' if others else ''}"
        'If it is, pass units="repair". If the move is real, pass units="keep".'
    )


def repaired(
    tables: Mapping[str, pd.DataFrame], changes: Mapping[Move, int]
) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """Return panels with each ticker's prices in the unit that most have, and a note for each.

    Args:
        tables: Aligned panels by name, "close" among them.
        changes: What `unit_changes` found in the closes.
    """
    close = tables["close"]
    prices = {
        name: table.copy() for name, table in tables.items() if PANELS[name].kind is PanelKind.PRICE
    }
    notes = []
    for ticker in dict.fromkeys(move.ticker for move in changes):
        closes = close[ticker].to_numpy()
        powers = np.zeros(len(close), dtype=int)
        for move, power in changes.items():
            if move.ticker == ticker:
                powers[move.bar :] += power
        distinct, counts = np.unique(powers[is_priced(closes)], return_counts=True)
        powers -= distinct[counts.argmax()]
        for table in prices.values():
            table[ticker] = _in_one_unit(table[ticker].to_numpy(), closes, 10.0**powers)
        wrong = close.index[(powers != 0) & is_priced(closes)]
        text = (
            f"Repaired a change of unit in {counted(len(wrong), 'price')} of {ticker}, from "
            f"{date_label(wrong[0])}. All are now in the unit that most had, and the last is "
            f"{prices['close'][ticker].dropna().iloc[-1]:g}."
        )
        notes.append(Note(text, NoteKind.DATA))
    return {**tables, **prices}, notes


def _in_one_unit(prices: Floats, closes: Floats, excess: Floats) -> Floats:
    """Prices over the closes' excess, on the bars at which they share the closes' fault."""
    with np.errstate(divide="ignore", invalid="ignore"):
        offsets = np.log(prices / closes)
    sound = offsets[(excess == 1) & np.isfinite(offsets)]
    offsets -= np.median(sound) if len(sound) else 0.0
    is_right_already = np.abs(offsets + np.log(excess)) < np.abs(offsets)
    return np.where(is_right_already, prices, prices / excess)


def _is_token(price: float) -> bool:
    return price <= _HIGHEST_TOKEN_PRICE and float(f"{price:.1g}") == price
