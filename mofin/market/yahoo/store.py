"""Histories from the cache where it covers a request, and from Yahoo where it does not."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from mofin.core import DataError, Note, NoteKind, counted, listing
from mofin.market.yahoo import clock
from mofin.market.yahoo.cache import Cache
from mofin.market.yahoo.failures import OutageError, UnknownTickerError
from mofin.market.yahoo.history import History
from mofin.market.yahoo.window import Window

_THREADS = 4
_AGE_UNITS = {"day": clock.DAY, "hour": pd.Timedelta(hours=1)}


class Key(NamedTuple):
    """What names a history.

    Attributes:
        symbol: The ticker, as Yahoo spells it.
        interval: The length of its bars, such as "1d".
    """

    symbol: str
    interval: str


class Request(NamedTuple):
    """Some bars of one ticker.

    Attributes:
        symbol: The ticker, as Yahoo spells it.
        window: The bars that are wanted, at an interval that Yahoo is asked for.
    """

    symbol: str
    window: Window

    @property
    def key(self) -> Key:
        """The history that holds them."""
        return Key(self.symbol, self.window.interval)


Outcome = History | UnknownTickerError | OutageError


@dataclass
class Store:
    """Where one download gets its histories.

    Attributes:
        cache: The histories on disk.
        refresh: Whether to fetch even what the cache holds.
        offline: Whether to use the cache alone.
        session: A Session for yfinance, or None for its own.
        notes: Which of the histories given so far may be out of date.
    """

    cache: Cache
    refresh: bool
    offline: bool
    session: object
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.refresh and self.offline:
            raise ValueError("refresh needs the network, so it cannot go with offline.")

    def get(self, requests: list[Request]) -> dict[Key, History]:
        """Return a history for each request's key, or raise one error about all that cannot be had.

        Args:
            requests: The bars that are wanted.
        """
        # Of two windows on the same bars, the one that starts earlier serves both.
        latest_first = sorted(requests, key=lambda request: request.window.first_day, reverse=True)
        wanted = {request.key: request.window for request in latest_first}
        cached = {key: history for key in wanted if (history := self.cache.read(*key))}
        due = {
            key: window
            for key, window in wanted.items()
            if self.refresh or key not in cached or not cached[key].covers(window)
        }
        outcomes = self._fetch(due, cached) if due and not self.offline else {}

        fresh = {}
        unknown = []
        stale = []
        lacking = []
        for key, window in due.items():
            outcome = outcomes.get(key)
            if isinstance(outcome, History):
                fresh[key] = outcome
            elif isinstance(outcome, UnknownTickerError):
                unknown.append(key)
            elif key in cached and cached[key].reaches_back_to(window):
                stale.append(key)
            else:
                lacking.append(key)
        if unknown or lacking:
            raise _unavailable_error(unknown, lacking, _cause(lacking, outcomes))
        if stale:
            oldest = min(cached[key].fetched for key in stale)
            self.notes.append(_stale_note(stale, oldest, _cause(stale, outcomes)))
        return cached | fresh

    def _fetch(
        self, due: Mapping[Key, Window], cached: Mapping[Key, History]
    ) -> dict[Key, Outcome]:
        for window in due.values():
            window.check_is_served()
        from mofin.market.yahoo.client import connected  # yfinance is slow to import

        def renew(key: Key) -> Outcome:
            # The new history replaces the old one, so it must start no later.
            window = due[key].reaching_back(cached[key].since) if key in cached else due[key]
            try:
                history = client.fetch(key.symbol, window)
            except (UnknownTickerError, OutageError) as failure:
                return failure
            if not history.bars.empty:
                self.cache.write(key.symbol, key.interval, history)
            return history

        with connected(self.session) as client, ThreadPoolExecutor(_THREADS) as pool:
            return dict(zip(due, pool.map(renew, due), strict=True))


def _cause(keys: list[Key], outcomes: Mapping[Key, Outcome]) -> str:
    """Why these histories were not fetched."""
    if reasons := sorted({str(outcomes[key]) for key in keys if key in outcomes}):
        return f"Yahoo is unavailable ({'; '.join(reasons)})"
    return "Working offline"


def _unavailable_error(unknown: list[Key], lacking: list[Key], cause: str) -> DataError:
    sentences = []
    if unknown:
        names = listing((key.symbol for key in unknown), most=len(unknown))
        sentences.append(
            f"Yahoo does not know {names}. Check the spelling (BRK-B, SAP.DE, ^GSPC); it also "
            "forgets delisted tickers."
        )
    if lacking:
        names = listing(key.symbol for key in lacking)
        sentences.append(f"{cause}, and the cache does not hold this period for {names}.")
    return DataError(" ".join(sentences))


def _stale_note(stale: list[Key], fetched: pd.Timestamp, cause: str) -> Note:
    names = listing(key.symbol for key in stale)
    text = (
        f"{cause}, so {names} came from a stale cache, {_age_label(clock.now() - fetched)} old "
        f"({fetched:%Y-%m-%d %H:%M} UTC). Later bars are missing."
    )
    return Note(text, NoteKind.DATA)


def _age_label(age: pd.Timedelta) -> str:
    """In the longest unit of which it has at least two."""
    for name, length in _AGE_UNITS.items():
        if age // length >= 2:
            return counted(age // length, name)
    return counted(age // pd.Timedelta(minutes=1), "minute")
