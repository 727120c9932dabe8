"""Histories on disk: one file of gzipped JSON for each ticker and interval."""

import gzip
import json
import os
import zlib
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import platformdirs

from mofin.core import DataError, PathLike, write_atomically
from mofin.market.yahoo.history import COLUMNS, History

_FORMAT = 1
# The keys under "bars". A file may lack the optional ones, whose values are then unknown.
_REQUIRED_COLUMNS = ("close", "unadjusted", "volume")
_OPTIONAL_COLUMNS = ("open", "high", "low")


class Cache:
    """A folder of histories.

    Args:
        place: The folder, True for the default one, or False for none.
    """

    def __init__(self, place: PathLike | bool) -> None:
        if not isinstance(place, bool | str | os.PathLike):
            raise TypeError(f"cache must be a folder, True or False, not {place!r}.")
        # Nobody asked for the default folder, so a home that cannot be written is no mistake.
        self._is_optional = place is True and not os.environ.get("MOFIN_CACHE")
        if place is True:
            place = os.environ.get("MOFIN_CACHE") or platformdirs.user_cache_dir("mofin")
        self._folder = None if place is False else Path(place).expanduser()

    def read(self, symbol: str, interval: str) -> History | None:
        """Return a stored history, or None if it is absent, damaged or in another format.

        Args:
            symbol: The ticker, as Yahoo spells it.
            interval: The length of its bars, such as "1d".
        """
        if self._folder is None:
            return None
        try:
            return _decode((self._folder / _file_name(symbol, interval)).read_bytes())
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
            return None

    def write(self, symbol: str, interval: str, history: History) -> None:
        """Replace a history whole: a new dividend or split changes every earlier price.

        Args:
            symbol: The ticker, as Yahoo spells it.
            interval: The length of its bars, such as "1d".
            history: What to store.
        """
        if self._folder is None:
            return
        try:
            write_atomically(self._folder / _file_name(symbol, interval), _encode(history))
        except OSError as error:
            if self._is_optional:
                return
            raise DataError(
                f"Cannot write to the cache in {self._folder}: {error.strerror}. Set MOFIN_CACHE "
                "to another folder, or pass cache=False."
            ) from error


def _file_name(symbol: str, interval: str) -> str:
    # The prefix also keeps a ticker such as CON from naming a device on Windows.
    return f"yahoo-{interval}-{quote(symbol, safe='')}.json.gz"


def _encode(history: History) -> bytes:
    dates = pd.DatetimeIndex(history.sent.index)
    entry = {
        "format": _FORMAT,
        "currency": history.currency,
        "zone": None if dates.tz is None else str(dates.tz),
        "since": history.since.isoformat(),
        "pending": history.pending.isoformat(),
        "fetched": history.fetched.isoformat(),
        "expires": history.expires.isoformat(),
        "seconds": dates.as_unit("s").astype("int64").tolist(),
        "bars": {key: history.sent[key].tolist() for key in _REQUIRED_COLUMNS + _OPTIONAL_COLUMNS},
        "awaited": [date.isoformat() for date in history.awaited],
    }
    if history.repaired is not None:
        # The columns that differ. A file without this key was never checked.
        entry["repairs"] = {
            str(key): column.tolist()
            for key, column in history.repaired.items()
            if not column.equals(history.sent[key])
        }
    # gzip's checksum is what gives a damaged file away.
    return gzip.compress(json.dumps(entry).encode(), compresslevel=1)


def _decode(content: bytes) -> History | None:
    entry = json.loads(gzip.decompress(content))
    if entry["format"] != _FORMAT:
        return None
    dates = pd.to_datetime(entry["seconds"], unit="s", utc=True).tz_convert(entry["zone"])
    bars = pd.DataFrame(entry["bars"], index=dates, dtype=float)
    if any(key not in bars for key in _REQUIRED_COLUMNS):
        return None
    sent = bars.reindex(columns=COLUMNS)
    # Intraday bars, which alone have a zone, need no check.
    repairs = entry.get("repairs", None if dates.tz is None else {})
    repaired = sent.assign(**repairs) if repairs else sent
    return History(
        sent=sent,
        repaired=None if repairs is None else repaired,
        currency=entry["currency"],
        since=pd.Timestamp(entry["since"]),
        pending=pd.Timestamp(entry["pending"]),
        awaited=tuple(map(pd.Timestamp, entry.get("awaited", []))),
        fetched=pd.Timestamp(entry["fetched"]),
        expires=pd.Timestamp(entry["expires"]),
    )
