"""How well a signal covers a market's tickers and dates: the errors and the notes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, NoteKind, listing
from mofin.market.calendar import date_label, period_label
from mofin.market.signals.history import MOST_DAYS_CARRIED, SignalHistory

_CARRIED = f"A last value stands for {MOST_DAYS_CARRIED // 30} months, and is then unknown."


def check_tickers(name: str, history: SignalHistory, close: pd.DataFrame) -> None:
    """Refuse a signal that has none of a market's tickers.

    Args:
        name: The signal's name.
        history: All its rows.
        close: The market's closes.
    """
    labels = history.rows.columns
    if history.is_common or labels.isin(close.columns).any():
        return
    hint = ""
    if len(labels) == 1:
        hint = f" If it is one value for all tickers, call its column {name}."
    raise DataError(
        f"The signal {name} has {listing(labels)}, and none of the market's tickers: "
        f"{listing(close.columns)}.{hint}"
    )


def check_dates(name: str, history: SignalHistory, close: pd.DataFrame) -> None:
    """Refuse a signal that begins after a market's last bar, or has ended before its first.

    Args:
        name: The signal's name.
        history: All its rows.
        close: The market's closes.
    """
    used = history.within(close)
    if len(used.rows) and used.ages_at(close.index[0]).min() <= used.pace.longest_silence:
        return
    rows = history.rows if history.is_common else history.rows.reindex(columns=close.columns)
    dates = rows.dropna(how="all").index
    if dates.empty:
        raise DataError(f"The signal {name} is empty for all of the market's tickers.")
    raise DataError(
        f"The signal {name} runs from {period_label(dates)}, so it says nothing of the market's "
        f"dates, {period_label(close.index)}."
    )


def coverage_notes(name: str, history: SignalHistory, close: pd.DataFrame) -> list[Note]:
    """Return notes on the tickers and dates that a signal lacks, and on a doubtful clock.

    Args:
        name: The signal's name.
        history: Its rows within the market.
        close: The market's closes.
    """
    if not len(history.rows):
        return []
    texts = [*_on_start(name, history, close), *_on_clock(name, history, close)]
    if lacking := history.rows.columns[history.rows.isna().all()].tolist():
        texts.append(f"The signal {name} has no values for {listing(lacking)}.")
    if _has_ended(history, close):
        texts.append(f"{_end_in_words(name, history, close)} {_CARRIED}")
    else:
        texts += _on_ended_tickers(name, history, close)
    return [Note(text, NoteKind.DATA) for text in texts]


def order_notes(name: str, history: SignalHistory, close: pd.DataFrame) -> list[Note]:
    """Return a note if a new row is due at the last bar, or raise if the signal has ended.

    Args:
        name: The signal's name.
        history: Its rows within the market.
        close: The market's closes.
    """
    remedy = "Bring it up to date for these orders, or leave it out if nothing reads it."
    if not len(history.rows):
        raise DataError(f"The signal {name} has no values for these tickers and dates. {remedy}")
    if _has_ended(history, close):
        raise DataError(f"{_end_in_words(name, history, close)} {remedy}")
    texts = list(_on_ended_tickers(name, history, close))
    age = history.ages_at(close.index[-1]).min()
    if age > 0 and age >= history.pace.usual_step:
        texts.append(
            f"The latest values of the signal {name} are of {date_label(history.rows.index[-1])}, "
            f"and the prices of {date_label(close.index[-1])}."
        )
    return [Note(text, NoteKind.DATA) for text in texts]


def _has_ended(history: SignalHistory, close: pd.DataFrame) -> bool:
    return bool(history.ages_at(close.index[-1]).min() > history.pace.longest_silence)


def _end_in_words(name: str, history: SignalHistory, close: pd.DataFrame) -> str:
    return (
        f"The signal {name} ends on {date_label(history.rows.index[-1])}, well before the prices "
        f"of {date_label(close.index[-1])}."
    )


def _on_ended_tickers(name: str, history: SignalHistory, close: pd.DataFrame) -> Iterator[str]:
    """Of tickers that still have a price. One that is delisted needs no more values."""
    ages = history.ages_at(close.index[-1])
    is_silent = np.isfinite(ages) & (ages > history.pace.longest_silence)
    has_ended = is_silent & (close.to_numpy()[-1] > 0)
    if has_ended.any():
        yield (
            f"By {date_label(close.index[-1])} the signal {name} has ended for "
            f"{listing(close.columns[has_ended])}. {_CARRIED}"
        )


def _on_start(name: str, history: SignalHistory, close: pd.DataFrame) -> Iterator[str]:
    first = history.rows.index[0]
    days_late = (first.date() - close.index[0].date()).days
    if days_late > history.pace.longest_silence:
        yield f"The signal {name} begins on {date_label(first)}, and is unknown before."


def _on_clock(name: str, history: SignalHistory, close: pd.DataFrame) -> Iterator[str]:
    dates = pd.DatetimeIndex(history.rows.index)
    has_times = (dates != dates.normalize()).any()
    zones_differ = (dates.tz is None) != (pd.DatetimeIndex(close.index).tz is None)
    if history.is_intraday and has_times and zones_differ:
        yield (
            f"Of the prices and the signal {name}, only one has a time zone, so they are taken to "
            "share a clock. If they do not, bars may see later values: give both a zone."
        )
