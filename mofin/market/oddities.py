"""What looks wrong in some prices. A real crash can look wrong too, so nothing is changed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mofin.core import Floats, listing
from mofin.market.calendar import TRADING_DAYS

if TYPE_CHECKING:
    from mofin.market.market import Market

_LEAST_JUMP, _USUAL_MOVES = np.log(1.6), 10  # a jump is both this large, and this many usual moves
_SPLITS, _UNITS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50]), (100, 1000)
_STALE_DAYS, _FEWEST_TO_COMPARE = 10, 5
Oddity = tuple[str, str, pd.Timestamp, str]


def oddities(market: "Market") -> pd.DataFrame:
    """`Market.oddities` describes the table."""
    found = [
        (ticker, "conflict", date, "given more than once, with different prices")
        for reading in market.readings
        for ticker, date in reading.conflicts
        if ticker in market.close.columns
    ]
    bars_a_day = market.periods_per_year / TRADING_DAYS if len(market) > 1 else 1
    stale = round(_STALE_DAYS * max(bars_a_day / 5, 1))  # two days of intraday bars
    seen: dict[int, str] = {}
    for ticker, column in zip(market.tickers, market.close.to_numpy().T, strict=True):
        priced = ~np.isnan(column)
        moves, dates = np.diff(np.log(column[priced])), market.dates[priced]
        if not len(moves):
            continue
        found += [(ticker, *x) for x in (*_jumps(moves, dates), *_stale(moves, dates, stale))]
        key = hash((priced.tobytes(), (moves.round(7) + 0.0).tobytes()))
        if np.count_nonzero(moves) >= _FEWEST_TO_COMPARE and seen.setdefault(key, ticker) != ticker:
            found.append((ticker, "duplicate", dates[0], f"has the same returns as {seen[key]}"))
    return pd.DataFrame(found, columns=["ticker", "kind", "date", "what"])


def summarise_oddities(found: pd.DataFrame) -> str:
    """The gist of some oddities."""
    parts = [
        f"{kind} in {listing(rows['ticker'].unique(), 3)}" for kind, rows in found.groupby("kind")
    ]
    return f"The prices may be wrong ({'; '.join(parts)}). `mofin data` says why."


def _jumps(moves: Floats, dates: pd.DatetimeIndex) -> Iterator[tuple[str, pd.Timestamp, str]]:
    sizes = np.abs(moves)
    for bar in np.flatnonzero(sizes > _LEAST_JUMP).tolist():
        around = np.delete(sizes[max(bar - 20, 0) : bar + 21], min(bar, 20))
        usual, ratio = np.median(around) if len(around) else 0.0, float(np.exp(sizes[bar]))
        near = 0.015 + 2 * min(usual, 0.03)
        unit = next((x for x in _UNITS if abs(np.log(ratio / x)) < 0.25), None)
        split, move = (
            _SPLITS[np.abs(np.log(_SPLITS / ratio)).argmin()],
            f"{np.expm1(moves[bar]):+,.0%}",
        )
        if unit:
            yield (
                "unit change",
                dates[bar + 1],
                f"{move}: a change of unit by {unit}x, as of pence and pounds?",
            )
        elif sizes[bar] > _USUAL_MOVES * usual and abs(np.log(ratio / split)) < near:
            terms = f"{split:g} for 1" if moves[bar] < 0 else f"1 for {split:g}"
            yield "split", dates[bar + 1], f"{move}: an unadjusted {terms} split?"
        elif sizes[bar] > 2 * _USUAL_MOVES * usual:
            yield "jump", dates[bar + 1], f"{move} in one bar"


def _stale(
    moves: Floats, dates: pd.DatetimeIndex, least: int
) -> Iterator[tuple[str, pd.Timestamp, str]]:
    (changes,) = np.concatenate([[True], moves != 0, [True]]).nonzero()
    runs = np.diff(changes) - 1
    if runs.max() >= least:
        what = f"unchanged for {runs.max():,} bars, and on {(moves == 0).mean():.0%} of all"
        yield "stale", dates[changes[runs.argmax()]], what
