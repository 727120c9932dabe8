"""Finish yfinance's repair, say what changed, and leave out the bars that are still not prices."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import Note, NoteKind, counted, listing
from mofin.market import units
from mofin.market.io.tables import final_zeros
from mofin.market.moves import large_moves
from mofin.market.panels import without_bad_prices
from mofin.market.yahoo.history import CLOSES, PRICES, History
from mofin.market.yahoo.window import Window

# Yahoo's prices have about seven digits.
_ROUNDING = 1e-6
_MOST_DESCRIBED = 10
# Across bad bars, the adjustment may move by this factor and still be that of a dividend.
_MOST_ADJUSTMENT_STEP = 1.25


def without_slips_of_unit(bars: pd.DataFrame) -> pd.DataFrame:
    """Return the bars in one unit, if some slip into another and back, as from pounds to pence.

    A change that lasts may be a real crash, and is left to the `units` option.

    Args:
        bars: One ticker's daily bars.
    """
    close = without_bad_prices(bars[["close"]])
    changes = units.unit_changes(large_moves(close))
    if not changes or sum(changes.values()) != 0:
        return bars
    panels = {name: bars[name].to_frame("close") for name in PRICES} | {"close": close}
    panels, _ = units.repaired(panels, changes)
    mended = bars.assign(**{name: panels[name]["close"].fillna(bars[name]) for name in PRICES})
    # If most bars are in the other unit, it is not plain which of the two is the slip.
    return mended if mended["close"].iloc[-1] == bars["close"].iloc[-1] else bars


def repair_notes(histories: Mapping[str, History], window: Window) -> list[Note]:
    """Return notes on the closes that were repaired within a window, and on those never checked.

    Args:
        histories: By ticker.
        window: The daily bars that are used.
    """
    unchecked = []
    exchange_rates = []
    changes = []
    for symbol, history in histories.items():
        if history.repaired is None:
            unchecked.append(symbol)
        elif history.repaired is not history.sent:
            sent = window.cut(history.sent)["close"]
            repaired = window.cut(history.repaired)["close"]
            if np.allclose(sent, repaired, rtol=_ROUNDING, atol=0, equal_nan=True):
                continue
            if symbol.endswith("=X"):
                exchange_rates.append(symbol)
            else:
                changes.append((symbol, sent, repaired))

    changes.sort(key=lambda change: _size(*change[1:]), reverse=True)
    texts = [_description(*change) for change in changes[:_MOST_DESCRIBED]]
    if rest := [symbol for symbol, _, _ in changes[_MOST_DESCRIBED:]]:
        texts.append(f"Made smaller repairs to {listing(rest, most=len(rest))}.")
    if exchange_rates:
        texts.append(
            f"Yahoo's daily close of {listing(exchange_rates)} is really the day's open, so the "
            "next day's open is used."
        )
    if unchecked:
        texts.append(
            f"The prices of {listing(unchecked)} are as Yahoo sent them, and may be wrongly "
            "adjusted: they were cached before mofin made repairs, or yfinance's repair failed."
        )
    return [Note(text, NoteKind.DATA) for text in texts]


def _growth(closes: pd.Series) -> float:
    """From the first close to the last, or NaN if either is no price."""
    ends = closes.to_numpy()[[0, -1]]
    return float(ends[1] / ends[0]) if ((ends > 0) & (ends < np.inf)).all() else np.nan


def _size(sent: pd.Series, repaired: pd.Series) -> float:
    return float(np.nan_to_num(abs(np.log(_growth(repaired) / _growth(sent))), nan=np.inf))


def _description(symbol: str, sent: pd.Series, repaired: pd.Series) -> str:
    is_changed = ~np.isclose(sent, repaired, rtol=_ROUNDING, atol=0, equal_nan=True)
    text = (
        f"Repaired Yahoo's prices of {symbol} for dividends, splits or units, in "
        f"{counted(int(is_changed.sum()), 'close')} up to {sent.index[is_changed][-1]:%Y-%m-%d}"
    )
    if np.isinf(_size(sent, repaired)):
        return f"{text}."
    return (
        f"{text}: its total return is {_growth(repaired) - 1:+.1%}, where Yahoo has "
        f"{_growth(sent) - 1:+.1%}."
    )


def usable_bars(symbol: str, bars: pd.DataFrame, window: Window) -> tuple[pd.DataFrame, list[Note]]:
    """Return the bars of a window whose closes are prices, and notes on the others.

    Args:
        symbol: The ticker.
        bars: Its whole history.
        window: The bars that are wanted, at the interval that was fetched.
    """
    total_loss = _total_loss(bars)
    bars = window.cut(bars)
    closes = bars[CLOSES].to_numpy()
    is_impossible = ((closes < 0) | np.isinf(closes)).any(axis=1)
    is_zero = (closes == 0).any(axis=1) & ~bars.index.isin(total_loss) & ~is_impossible
    is_kept = ~(is_zero | is_impossible)
    texts = []
    if is_zero.any():
        count = counted(int(is_zero.sum()), "bar")
        texts.append(f"Left out {count} of {symbol} with a price of zero.")
    if is_impossible.any():
        count = counted(int(is_impossible.sum()), "bar")
        last = bars.index[is_impossible][-1]
        text = f"Left out {count} of {symbol} with a negative or infinite close, to {last:%Y-%m-%d}"
        if cut_off := _cut_off(closes, is_kept, is_impossible):
            is_kept[:cut_off] = False
            text += ", and earlier bars, whose adjustment does not match that of later ones"
        texts.append(f"{text}.")
    return bars[is_kept], [Note(text, NoteKind.DATA) for text in texts]


def _cut_off(closes: np.ndarray, is_kept: np.ndarray, is_impossible: np.ndarray) -> int:
    """The row after the last impossible closes that a return cannot be taken across, or 0."""
    rows = np.flatnonzero(is_kept & (closes > 0).all(axis=1))
    steps = np.abs(np.diff(np.log(closes[rows, 0] / closes[rows, 1])))
    spans_impossible = np.diff(np.cumsum(is_impossible)[rows]) > 0
    is_broken = spans_impossible & (steps > np.log(_MOST_ADJUSTMENT_STEP))
    return int(rows[1:][is_broken].max(initial=0))


def _total_loss(bars: pd.DataFrame) -> pd.Index:
    """The dates of the zeros that end a history. Both of its closes must be zero there."""
    is_final = np.asarray(final_zeros(bars[CLOSES].to_numpy()).all(axis=1))
    return bars.index[:0] if is_final.all() else bars.index[is_final]
