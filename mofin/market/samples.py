"""The real prices that ship with mofin."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd

from mofin.core import DataError, Note, NoteKind, suggestion

PREFIX = "sample:"


@dataclass(frozen=True)
class SampleData:
    """One set of sample prices.

    Attributes:
        entry: Its file or folder within `mofin.samples`.
        terms: What it holds, and what it may be used for.
    """

    entry: str
    terms: str

    @property
    def path(self) -> Path:
        """Where it is installed."""
        return Path(str(files("mofin.samples") / self.entry))

    @property
    def note(self) -> Note:
        """The note that goes with any result from it."""
        return Note(self.terms, NoteKind.DATA)


_SAMPLES = {
    "sample:stocks": SampleData(
        "stocks.csv.gz",
        "sample:stocks holds 20 surviving S&P 500 stocks to 2022, from skfolio. It is stale and "
        "for examples only, not for investment or commercial use.",
    ),
    "sample:ohlcv": SampleData(
        "ohlcv",
        "sample:ohlcv holds five stocks to March 2013, from the public-domain Quandl WIKI prices.",
    ),
}
_LARGE_MOVES = frozenset({("AAPL", "2000-09-29"), ("AMD", "1992-06-18"), ("RRC", "1990-04-10")})


def find_sample(name: str) -> SampleData:
    """Return the sample of a name, or raise a DataError if there is none.

    Args:
        name: Such as "sample:stocks".
    """
    if name not in _SAMPLES:
        raise DataError(f"There is no {name!r}. {suggestion(name, _SAMPLES)}")
    return _SAMPLES[name]


def is_known_crash(ticker: str, date: pd.Timestamp) -> bool:
    """Return whether a large move is one that the samples are known to hold.

    Args:
        ticker: The ticker.
        date: The date of the move.
    """
    return (ticker, date.date().isoformat()) in _LARGE_MOVES
