"""How complete some prices are, and what looks wrong in them.

A real crash can look wrong too, so nothing is changed.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind, listing
from mofin.market.availability import is_priced
from mofin.market.calendar import TRADING_DAYS, date_label
from mofin.market.io.reading import Reading
from mofin.market.moves import Move, large_moves
from mofin.market.units import unit_power

# Moves are absolute log returns. The usual one is the median of those nearby.
_LEAST_JUMP = np.log(1.6)
_USUAL_MOVES_IN_A_SPLIT = 10
_USUAL_MOVES_IN_A_JUMP = 20
_SPLIT_RATIOS = (2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50)
_BETWEEN_SPLITS = [np.log(low * high) / 2 for low, high in pairwise(_SPLIT_RATIOS)]
# This one is so like a bad day that it must stand out as much as a jump.
_THREE_FOR_TWO = 1.5
# A split's bar also has a return of its own, so its ratio may be off by two usual moves more.
_SPLIT_TOLERANCE = 0.015
_MOST_USUAL_MOVE = 0.03
_UNIT_TOLERANCE = 0.35
_MOVE_KINDS = ("split", "unit change", "jump")
_MOVES_NAMED = 3
_STALE_BARS = 10
_STALE_INTRADAY_DAYS = 2
_FEWEST_MOVES_TO_COMPARE = 5
_COMPARED_DECIMALS = 7


class Oddity(NamedTuple):
    """Something that looks wrong.

    Attributes:
        ticker: In whose prices.
        kind: Such as "split".
        date: When it happens or begins.
        what: The details, in words.
    """

    ticker: str
    kind: str
    date: pd.Timestamp
    what: str


def coverage(close: pd.DataFrame) -> pd.DataFrame:
    """Return the table that `Market.coverage` describes.

    Args:
        close: Prices, dates by tickers.
    """
    priced = pd.DataFrame(is_priced(close.to_numpy()), close.index, close.columns)
    ever_priced = priced.any()
    latest_price = close.ffill()
    next_price = close.bfill()
    table = pd.DataFrame(
        {
            "bars": priced.sum(),
            "share": priced.mean(),
            "holes": (latest_price.notna() & next_price.notna() & ~priced).sum(),
            "first": priced.idxmax().astype(object).where(ever_priced, None),
            "last": priced[::-1].idxmax().astype(object).where(ever_priced, None),
            "first price": next_price.iloc[0],
            "last price": latest_price.iloc[-1],
        }
    )
    return table.sort_values("bars", kind="stable").reset_index()


def oddities(
    close: pd.DataFrame, periods_per_year: float, readings: Sequence[Reading]
) -> pd.DataFrame:
    """Return the table that `Market.oddities` describes.

    Args:
        close: Prices, dates by tickers.
        periods_per_year: Bars in a year, which sets how long a price may stand still.
        readings: How each file was understood.
    """
    found = [
        Oddity(ticker, "conflict", date, "given more than once, with different prices")
        for reading in readings
        for ticker, date in reading.conflicts
        if ticker in close.columns
    ]
    found += odd_moves(without_delistings(large_moves(close), close, readings))
    bars_a_day = periods_per_year / TRADING_DAYS
    stale_bars = round(max(_STALE_INTRADAY_DAYS * bars_a_day, _STALE_BARS))
    all_dates = pd.DatetimeIndex(close.index)
    first_with_returns: dict[int, str] = {}
    for ticker, prices in zip(close.columns.tolist(), close.to_numpy().T, strict=True):
        priced = is_priced(prices)
        log_returns = np.diff(np.log(prices[priced]))
        if not len(log_returns):
            continue
        dates = all_dates[priced]
        found += _stale_run(ticker, log_returns, dates, stale_bars)
        if np.count_nonzero(log_returns) >= _FEWEST_MOVES_TO_COMPARE:
            rounded = log_returns.round(_COMPARED_DECIMALS) + 0.0  # which turns −0 into 0
            twin = first_with_returns.setdefault(
                hash((priced.tobytes(), rounded.tobytes())), ticker
            )
            if twin != ticker:
                what = f"has the same returns as {twin}"
                found.append(Oddity(ticker, "duplicate", dates[0], what))
    return pd.DataFrame(found, columns=["ticker", "kind", "date", "what"])


def summarise_oddities(found: pd.DataFrame) -> list[Note]:
    """Return a note on any oddities besides large moves, which a market's own notes cover.

    Args:
        found: What `Market.oddities` returned.
    """
    others = found[~found["kind"].isin(_MOVE_KINDS)]
    parts = [
        f"{kind} in {listing(rows['ticker'].unique(), 3)}" for kind, rows in others.groupby("kind")
    ]
    text = f"The prices may be wrong ({'; '.join(parts)}). `mofin data` says why."
    return [Note(text, NoteKind.DATA)] if parts else []


def summarise_moves(found: Sequence[Oddity]) -> Note:
    """Return one note on the moves that may be splits or bad prices.

    Args:
        found: One or more of what `odd_moves` gave, the most important first.
    """
    parts = [
        f"{oddity.kind} in {oddity.ticker} on {date_label(oddity.date)}, {oddity.what}"
        for oddity in found[:_MOVES_NAMED]
    ]
    if rest := found[_MOVES_NAMED:]:
        parts.append(f"{len(rest):,} more in {listing(dict.fromkeys(one.ticker for one in rest))}")
    text = (
        f"The prices may be wrong ({'; '.join(parts)}). Each counts as a real gain or loss. If it "
        "was not one, give adjusted closes, or a column of splits. `mofin data` lists them."
    )
    return Note(text, NoteKind.DATA)


def without_delistings(
    moves: list[Move], close: pd.DataFrame, readings: Sequence[Reading]
) -> list[Move]:
    """Return the moves but for each loss that a table of returns states as a ticker ends.

    Args:
        moves: Large moves.
        close: The prices that they are in.
        readings: How each file was understood.
    """
    if not any(reading.from_returns for reading in readings):
        return moves
    states_delistings = any(reading.has_delistings for reading in readings)

    def is_delisting(move: Move) -> bool:
        later = close[move.ticker].iloc[move.bar + 1 :]
        return move.falls and not later.notna().any() and (states_delistings or len(later) > 0)

    return [move for move in moves if not is_delisting(move)]


def odd_moves(moves: Iterable[Move]) -> Iterator[Oddity]:
    """Return each move that looks like a change of unit, a split or a bad price.

    Args:
        moves: Large moves.
    """
    for move in moves:
        change = f"{move.after / move.before - 1:+,.0%}"
        split = _SPLIT_RATIOS[bisect(_BETWEEN_SPLITS, move.size)]
        tolerance = _SPLIT_TOLERANCE + 2 * min(move.usual, _MOST_USUAL_MOVE)
        is_near_split = move.distance_from(split) < tolerance
        is_abrupt = move.size > _USUAL_MOVES_IN_A_JUMP * move.usual
        if power := unit_power(move, _UNIT_TOLERANCE):
            what = f"{change}: a change of unit by {10 ** abs(power)}x, as of pence and pounds?"
            yield Oddity(move.ticker, "unit change", move.date, what)
        elif is_near_split and move.size > _USUAL_MOVES_IN_A_SPLIT * move.usual:
            terms = f"{split} for 1" if move.falls else f"1 for {split}"
            yield Oddity(move.ticker, "split", move.date, f"{change}: an unadjusted {terms} split?")
        elif is_abrupt and move.falls and move.distance_from(_THREE_FOR_TWO) < tolerance:
            yield Oddity(move.ticker, "split", move.date, f"{change}: an unadjusted 3 for 2 split?")
        elif is_abrupt and move.size > _LEAST_JUMP:
            yield Oddity(move.ticker, "jump", move.date, f"{change} in one bar")


def _stale_run(
    ticker: str, log_returns: Floats, dates: pd.DatetimeIndex, stale_bars: int
) -> Iterator[Oddity]:
    """The longest run of one price, if it lasts `stale_bars`."""
    changes = np.flatnonzero(np.concatenate([[True], log_returns != 0, [True]]))
    runs = np.diff(changes) - 1
    if runs.max() >= stale_bars:
        what = f"unchanged for {runs.max():,} bars, and on {(log_returns == 0).mean():.0%} of all"
        yield Oddity(ticker, "stale", dates[changes[runs.argmax()]], what)
