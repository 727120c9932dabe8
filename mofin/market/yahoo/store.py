"""Histories from the cache where it covers a request, and from Yahoo where it does not."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from mofin.core import Note, NoteKind, counted, listing
from mofin.market.yahoo import clock
from mofin.market.yahoo.cache import Cache
from mofin.market.yahoo.failures import (
    FetchError,
    LastingError,
    LibraryError,
    UnknownTickerError,
    symbols_by_cause,
)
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


class Found(NamedTuple):
    """What some requests brought.

    Attributes:
        histories: Those that could be had, from Yahoo or the cache.
        failures: Why each other ticker could not.
    """

    histories: dict[Key, History]
    failures: dict[str, FetchError]


class _LostHistoryError(LastingError):
    """Yahoo has dropped most of the bars that the cache holds, as it may after a delisting."""


_OFFLINE = FetchError("Working offline")


@dataclass
class Store:
    """Where one download gets its histories.

    Attributes:
        cache: The histories on disk.
        refresh: Whether to fetch even what the cache holds.
        offline: Whether to use the cache alone.
        repair: Whether to give repaired bars, or Yahoo's own.
        session: A Session for yfinance, or None for its own.
        notes: Which of the histories given so far may be out of date.
    """

    cache: Cache
    refresh: bool
    offline: bool
    repair: bool
    session: object
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.refresh and self.offline:
            raise ValueError("refresh needs the network, so it cannot go with offline.")

    def get(self, requests: list[Request]) -> Found:
        """Return a history for each request's key, or the reason why there is none.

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
            if self.refresh or key not in cached or not self._will_do(cached[key], window)
        }
        outcomes = self._fetch(due, cached) if due and not self.offline else {}

        histories = {key: history for key, history in cached.items() if key not in due}
        failures = {}
        stale = {}
        for key, window in due.items():
            outcome = outcomes.get(key, _OFFLINE)
            if isinstance(outcome, History):
                histories[key] = outcome
            elif key in cached and isinstance(outcome, UnknownTickerError | _LostHistoryError):
                histories[key] = cached[key]
                self.notes.append(_forgotten_note(key.symbol, cached[key], outcome))
            elif key in cached and cached[key].reaches_back_to(window):
                histories[key] = cached[key]
                if self.refresh or not cached[key].covers(window):
                    stale[key] = outcome
            else:
                failures[key.symbol] = outcome
        self.notes += _stale_notes(stale, cached)
        if not self.repair:
            histories = {key: history.unrepaired() for key, history in histories.items()}
        return Found(histories, failures)

    def _will_do(self, history: History, window: Window) -> bool:
        return history.covers(window) and (history.repaired is not None or not self.repair)

    def _fetch(
        self, due: Mapping[Key, Window], cached: Mapping[Key, History]
    ) -> Mapping[Key, History | FetchError]:
        for window in due.values():
            window.check_is_served()
        try:
            from mofin.market.yahoo.client import connected  # yfinance is slow to import
        except ImportError as error:
            return dict.fromkeys(due, LibraryError(error))

        def renew(key: Key) -> History | FetchError:
            # The new history replaces the old one, so it must start no later.
            window = due[key].reaching_back(cached[key].since) if key in cached else due[key]
            try:
                history = client.fetch(key.symbol, window)
            except FetchError as failure:
                return failure
            if key in cached and not self.refresh and _has_shrunk(history, cached[key], window):
                return _LostHistoryError()
            if not history.sent.empty:
                self.cache.write(key.symbol, key.interval, history)
            return history

        try:
            with connected(self.session) as client, ThreadPoolExecutor(_THREADS) as pool:
                return dict(zip(due, pool.map(renew, due), strict=True))
        except LibraryError as failure:
            return dict.fromkeys(due, failure)


def _has_shrunk(new: History, old: History, window: Window) -> bool:
    """Whether a new history lacks most of the old one's bars, of those that were asked for."""
    expected = replace(window, last=None).cut(old.sent).index
    return bool(2 * len(expected.intersection(new.sent.index)) < len(expected))


def _forgotten_note(symbol: str, history: History, failure: FetchError) -> Note:
    first, last = history.sent.index[[0, -1]]
    is_unknown = isinstance(failure, UnknownTickerError)
    text = (
        f"Yahoo no longer {'knows' if is_unknown else 'has the history of'} {symbol}, which may "
        f"be delisted or renamed. Its prices come from the cache, {first:%Y-%m-%d} to "
        f"{last:%Y-%m-%d}.{'' if is_unknown else ' A refresh takes what Yahoo has now.'}"
    )
    return Note(text, NoteKind.DATA)


def _stale_notes(stale: Mapping[Key, FetchError], cached: Mapping[Key, History]) -> list[Note]:
    fetched = {key.symbol: cached[key].fetched for key in stale}
    notes = []
    for cause, symbols in symbols_by_cause({key.symbol: stale[key] for key in stale}).items():
        oldest = min(fetched[symbol] for symbol in symbols)
        text = (
            f"{cause}, so {listing(symbols)} came from a stale cache, "
            f"{_age_label(clock.now() - oldest)} old ({oldest:%Y-%m-%d %H:%M} UTC). Later bars "
            "are missing."
        )
        notes.append(Note(text, NoteKind.DATA))
    return notes


def _age_label(age: pd.Timedelta) -> str:
    """In the longest unit of which it has at least two."""
    for name, length in _AGE_UNITS.items():
        if age // length >= 2:
            return counted(age // length, name)
    return counted(age // pd.Timedelta(minutes=1), "minute")
