"""Histories from the cache where it covers a request, and from Yahoo where it does not."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from mofin.core import DataError, counted, listing
from mofin.market.yahoo import clock
from mofin.market.yahoo.cache import Cache
from mofin.market.yahoo.failures import OutageError, UnknownTickerError
from mofin.market.yahoo.history import History
from mofin.market.yahoo.window import Window

_THREADS = 4


class Key(NamedTuple):
    symbol: str
    interval: str


Outcome = History | UnknownTickerError | OutageError


@dataclass
class Store:
    """Where one download gets its histories. `notes` says which of them may be out of date."""

    cache: Cache
    refresh: bool
    offline: bool
    session: object
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.refresh and self.offline:
            raise ValueError("refresh needs the network, so it cannot go with offline.")

    def get(self, requests: list[tuple[str, Window]]) -> dict[Key, History]:
        """A history for each ticker and window, or one error about all that cannot be had."""
        # Of two windows on the same bars, the one that starts earlier serves both.
        latest_first = sorted(requests, key=lambda request: request[1].first_day, reverse=True)
        wanted = {Key(symbol, window.interval): window for symbol, window in latest_first}
        cached = {key: history for key in wanted if (history := self.cache.read(*key))}
        due = {
            key: window
            for key, window in wanted.items()
            if self.refresh or key not in cached or not cached[key].covers(window)
        }
        outcomes = self._fetch(due, cached) if due and not self.offline else {}
        fresh = {key: got for key, got in outcomes.items() if isinstance(got, History)}
        unknown = [key for key, got in outcomes.items() if isinstance(got, UnknownTickerError)]
        unanswered = [key for key in due if key not in fresh and key not in unknown]
        stale = [k for k in unanswered if k in cached and cached[k].reaches_back_to(wanted[k])]
        lacking = [key for key in unanswered if key not in stale]
        if unknown or lacking:
            raise DataError(_complaint(unknown, lacking, _cause(lacking, outcomes)))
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
                self.cache.write(*key, history)
            return history

        with connected(self.session) as client, ThreadPoolExecutor(_THREADS) as pool:
            return dict(zip(due, pool.map(renew, due), strict=True))


def _cause(keys: list[Key], outcomes: Mapping[Key, Outcome]) -> str:
    if reasons := sorted({str(outcomes[key]) for key in keys if key in outcomes}):
        return f"Yahoo is unavailable ({'; '.join(reasons)})"
    return "Working offline"


def _complaint(unknown: list[Key], lacking: list[Key], cause: str) -> str:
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
    return " ".join(sentences)


def _stale_note(stale: list[Key], fetched: pd.Timestamp, cause: str) -> str:
    minutes = (clock.now() - fetched) // pd.Timedelta(minutes=1)
    units = [(minutes // (24 * 60), "day"), (minutes // 60, "hour")]
    age = next((counted(*unit) for unit in units if unit[0] > 1), counted(minutes, "minute"))
    return (
        f"{cause}, so {listing(key.symbol for key in stale)} came from a stale cache, {age} old "
        f"({fetched:%Y-%m-%d %H:%M} UTC). Later bars are missing."
    )
