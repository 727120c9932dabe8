"""How complete some prices are, and what looks wrong in them.

A real crash can look wrong too, so nothing is changed.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind, listing
from mofin.market.availability import is_priced
from mofin.market.calendar import TRADING_DAYS
from mofin.market.io.reading import Conflict

# Moves are absolute log returns. The usual one is the median of those nearby.
_LEAST_JUMP = np.log(1.6)
_NEARBY_BARS = 20
_USUAL_MOVES_IN_A_SPLIT = 10
_USUAL_MOVES_IN_A_JUMP = 20
_SPLIT_RATIOS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50])
# A split's bar also has a return of its own, so its ratio may be off by two usual moves more.
_SPLIT_TOLERANCE = 0.015
_MOST_USUAL_MOVE = 0.03
_UNIT_RATIOS = (100, 1000)
_UNIT_TOLERANCE = 0.25
_STALE_BARS = 10
_STALE_INTRADAY_DAYS = 2
_FEWEST_MOVES_TO_COMPARE = 5
_COMPARED_DECIMALS = 7


class _Oddity(NamedTuple):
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
    close: pd.DataFrame, periods_per_year: float, conflicts: Iterable[Conflict]
) -> pd.DataFrame:
    """Return the table that `Market.oddities` describes.

    Args:
        close: Prices, dates by tickers.
        periods_per_year: Bars in a year, which sets how long a price may stand still.
        conflicts: The prices that a file gave twice, differently.
    """
    found = [
        _Oddity(ticker, "conflict", date, "given more than once, with different prices")
        for ticker, date in conflicts
        if ticker in close.columns
    ]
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
        found += _jumps(ticker, log_returns, dates)
        found += _stale_run(ticker, log_returns, dates, stale_bars)
        if np.count_nonzero(log_returns) >= _FEWEST_MOVES_TO_COMPARE:
            rounded = log_returns.round(_COMPARED_DECIMALS) + 0.0  # which turns −0 into 0
            twin = first_with_returns.setdefault(
                hash((priced.tobytes(), rounded.tobytes())), ticker
            )
            if twin != ticker:
                what = f"has the same returns as {twin}"
                found.append(_Oddity(ticker, "duplicate", dates[0], what))
    return pd.DataFrame(found, columns=["ticker", "kind", "date", "what"])


def summarise_oddities(found: pd.DataFrame) -> Note:
    """Return one note that gives the gist of some oddities.

    Args:
        found: What `Market.oddities` returned, with at least one row.
    """
    parts = [
        f"{kind} in {listing(rows['ticker'].unique(), 3)}" for kind, rows in found.groupby("kind")
    ]
    text = f"The prices may be wrong ({'; '.join(parts)}). `mofin data` says why."
    return Note(text, NoteKind.DATA)


def _jumps(ticker: str, log_returns: Floats, dates: pd.DatetimeIndex) -> Iterator[_Oddity]:
    """Each large move that looks like a change of unit, a split or a bad price."""
    moves = np.abs(log_returns)
    for bar in np.flatnonzero(moves > _LEAST_JUMP).tolist():
        date = dates[bar + 1]
        change = f"{np.expm1(log_returns[bar]):+,.0%}"
        ratio = float(np.exp(moves[bar]))
        usual = _usual_move(moves, bar)
        units = [unit for unit in _UNIT_RATIOS if abs(np.log(ratio / unit)) < _UNIT_TOLERANCE]
        split = _SPLIT_RATIOS[np.abs(np.log(_SPLIT_RATIOS / ratio)).argmin()]
        tolerance = _SPLIT_TOLERANCE + 2 * min(usual, _MOST_USUAL_MOVE)
        is_near_split = abs(np.log(ratio / split)) < tolerance
        if units:
            what = f"{change}: a change of unit by {units[0]}x, as of pence and pounds?"
            yield _Oddity(ticker, "unit change", date, what)
        elif is_near_split and moves[bar] > _USUAL_MOVES_IN_A_SPLIT * usual:
            terms = f"{split:g} for 1" if log_returns[bar] < 0 else f"1 for {split:g}"
            yield _Oddity(ticker, "split", date, f"{change}: an unadjusted {terms} split?")
        elif moves[bar] > _USUAL_MOVES_IN_A_JUMP * usual:
            yield _Oddity(ticker, "jump", date, f"{change} in one bar")


def _usual_move(moves: Floats, bar: int) -> float:
    before = moves[max(bar - _NEARBY_BARS, 0) : bar]
    after = moves[bar + 1 : bar + 1 + _NEARBY_BARS]
    nearby = np.concatenate([before, after])
    return float(np.median(nearby)) if len(nearby) else 0.0


def _stale_run(
    ticker: str, log_returns: Floats, dates: pd.DatetimeIndex, stale_bars: int
) -> Iterator[_Oddity]:
    """The longest run of one price, if it lasts `stale_bars`."""
    changes = np.flatnonzero(np.concatenate([[True], log_returns != 0, [True]]))
    runs = np.diff(changes) - 1
    if runs.max() >= stale_bars:
        what = f"unchanged for {runs.max():,} bars, and on {(log_returns == 0).mean():.0%} of all"
        yield _Oddity(ticker, "stale", dates[changes[runs.argmax()]], what)
