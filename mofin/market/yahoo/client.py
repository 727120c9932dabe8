"""Ask Yahoo through yfinance. The only module to import it.

It uses `PriceHistory` and `YfData`, which lie beneath `Ticker.history`, so yfinance is pinned to
the tested release. `Ticker` would first look up the time zone, which doubles the requests and
reports an outage as a delisting. It would need a further request to show what its repair changed,
and would hand the user's session to every other user of yfinance.
"""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import pandas as pd

from mofin.market.yahoo import clock
from mofin.market.yahoo.failures import (
    BadReplyError,
    FetchError,
    LibraryError,
    NoConnectionError,
    RateLimitError,
)
from mofin.market.yahoo.history import History
from mofin.market.yahoo.replies import Listing, Reply, empty_reply, read_reply
from mofin.market.yahoo.transport import NoBarsError, Transport
from mofin.market.yahoo.window import DAYS_A_REQUEST, DAYS_SERVED, Window

with warnings.catch_warnings():  # importing yfinance adds a warning filter
    import yfinance
    from yfinance.data import YfData
    from yfinance.exceptions import YFDataException, YFRateLimitError
    from yfinance.scrapers.history import PriceHistory

_SETTINGS_LOCK = threading.Lock()
# `keepna` keeps yields of zero, and the bars that Yahoo has yet to fill in.
_AS_SENT = {"auto_adjust": False, "keepna": True}
# The oldest intraday bar must still be served after any waiting.
_SPARE_TIME = pd.Timedelta(minutes=5)


@contextmanager
def connected(session: object) -> Iterator["Client"]:
    """Yield a client. While it is in use, yfinance raises its errors instead of logging them.

    Args:
        session: A curl_cffi or requests Session, or None for yfinance's own.
    """
    with _blaming_yfinance():
        debug = yfinance.config.debug
    logger = logging.getLogger("yfinance")
    with _SETTINGS_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="yfinance|numpy|pandas")
        was_hiding = debug.hide_exceptions
        was_disabled = logger.disabled
        debug.hide_exceptions = False
        logger.disabled = True
        try:
            yield Client(session)
        finally:
            debug.hide_exceptions = was_hiding
            logger.disabled = was_disabled


class Client:
    """Fetches histories. Threads may share one.

    Args:
        session: A curl_cffi or requests Session, or None for yfinance's own.
    """

    def __init__(self, session: object) -> None:
        try:
            # YfData(session) would hand the session to every user of yfinance's singleton.
            self._data: Any = YfData() if session is None else type.__call__(YfData, session)
        except YFDataException:
            raise TypeError(
                "session must be a curl_cffi or requests Session with no cache of its own, not "
                f"{type(session).__name__}."
            ) from None
        except Exception as error:
            raise LibraryError(error) from error
        self._session = session
        self._transport = Transport(self._send)

    def fetch(self, symbol: str, window: Window) -> History:
        """Return a ticker's bars up to the present, or raise a FetchError.

        Args:
            symbol: The ticker, as Yahoo spells it.
            window: The interval and the first day. Its end is ignored.
        """
        now = clock.now()
        ask = self._intraday_reply if window.intraday else self._daily_reply
        try:
            with _blaming_yfinance():
                return read_reply(ask(symbol, window, now), window, now)
        except NoBarsError:
            return empty_reply(window, now)

    def _send(self, **request: Any) -> Any:
        try:
            return self._data.get(**request)
        except YFRateLimitError:
            raise RateLimitError("it is limiting the rate of requests") from None
        except OSError as error:  # as every error of curl_cffi and requests is
            raise NoConnectionError(f"the connection failed with {type(error).__name__}") from error

    def _daily_reply(self, symbol: str, window: Window, now: pd.Timestamp) -> Reply:
        responses = _Responses(self._transport)
        asked = {"start": _start(window, now), "interval": "1d", **_AS_SENT}
        prices = PriceHistory(responses, symbol, "UTC", self._session)
        table = prices.history(**asked)
        metadata = prices.get_history_metadata()
        if (interval := metadata.get("dataGranularity", "1d")) != "1d":
            raise BadReplyError(f"it sent {interval} bars for daily ones")
        repairing = _AdjustmentRepair(responses, symbol, "UTC", self._session)
        try:
            repaired = repairing.history(**asked, repair=True)
        except Exception:  # odd prices can trip it; the history then says that it is unchecked
            repaired = None
        return Reply(table, repaired, Listing.from_metadata(metadata, now))

    def _intraday_reply(self, symbol: str, window: Window, now: pd.Timestamp) -> Reply:
        """These bars are not adjusted for dividends, so there is nothing to repair."""
        tables = []
        for start, end in _spans(window, now):
            prices = PriceHistory(_Responses(self._transport), symbol, "UTC", self._session)
            try:
                table = prices.history(start=start, end=end, interval=window.interval, **_AS_SENT)
            except NoBarsError:
                continue
            tables.append(table[table.index < end])  # Yahoo may add the latest trade
            metadata = prices.get_history_metadata()
        if not tables:
            raise NoBarsError
        table = pd.concat(tables)
        table = table[~table.index.duplicated(keep="last")]
        return Reply(table, table, Listing.from_metadata(metadata, now))


class _Responses:
    """Stands where yfinance expects its YfData, so that one response can be read twice."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._received: dict[tuple[object, ...], Any] = {}

    def get(self, url: str, params: dict[str, Any], timeout: float) -> Any:
        # Not by its end, which yfinance reads from the clock each time.
        key = (url, params["interval"], params.get("period1"))
        if key not in self._received:
            request = {"url": url, "params": params, "timeout": timeout}
            self._received[key] = self._transport.chart(request)
        return self._received[key]

    # yfinance's own would remember a failure for the life of the process.
    cache_get = get


class _AdjustmentRepair(PriceHistory):  # type: ignore[misc]
    """yfinance's repair of dividends, capital gains and splits, without its two other steps."""

    def _fix_unit_mixups(self, table: pd.DataFrame, *_: object) -> pd.DataFrame:
        # It can take a real fall of 99% for a change of unit. mofin has a rule of its own.
        return table

    def _fix_zeroes(self, table: pd.DataFrame, *_: object) -> pd.DataFrame:
        # It would make up closes from hourly bars, after-hours trades included.
        return table

    def _repair_capital_gains(self, table: pd.DataFrame) -> pd.DataFrame:
        try:
            return super()._repair_capital_gains(table)  # type: ignore[no-any-return]
        except ZeroDivisionError:  # no dividend is large enough to hold a capital gain
            return table


@contextmanager
def _blaming_yfinance() -> Iterator[None]:
    """Yahoo's faults are all found before yfinance reads a reply, so any other is its own."""
    try:
        yield
    except (FetchError, NoBarsError):
        raise
    except Exception as error:
        raise LibraryError(error) from error


def _start(window: Window, now: pd.Timestamp) -> pd.Timestamp:
    # A day early, since the exchange's time zone is not known yet.
    start = window.first_day.tz_localize("UTC") - clock.DAY
    if not window.intraday:
        return start
    return max(start, (now - DAYS_SERVED[window.interval] * clock.DAY + _SPARE_TIME).floor("min"))


def _spans(window: Window, now: pd.Timestamp) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
    """The start and end of each request that it takes to reach the present."""
    end = now.floor("min") + pd.Timedelta(minutes=1)
    days = DAYS_A_REQUEST.get(window.interval, DAYS_SERVED[window.interval])
    starts = pd.date_range(_start(window, now), end, freq=days * clock.DAY, inclusive="left")
    return list(pairwise([*starts, end]))
