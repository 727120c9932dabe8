"""Ask Yahoo through yfinance, and tell its failures apart. The only module to import yfinance."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from mofin.market.yahoo import clock
from mofin.market.yahoo.failures import OutageError, UnknownTickerError
from mofin.market.yahoo.history import History
from mofin.market.yahoo.replies import Listing, empty_reply, read_reply
from mofin.market.yahoo.window import DAYS_SERVED, Window

with warnings.catch_warnings():  # importing yfinance adds a warning filter
    import yfinance
    from yfinance.data import YfData
    from yfinance.exceptions import YFDataException, YFPricesMissingError, YFRateLimitError
    from yfinance.scrapers.history import PriceHistory

_BACK_OFF_SECONDS = (2, 8, 30)
# After this many failures in a row, the remaining tickers are not tried.
_MOST_FAILURES = 4
_SETTINGS_LOCK = threading.Lock()


@contextmanager
def connected(session: object) -> Iterator["Client"]:
    """Yield a client. While it is in use, yfinance raises its errors instead of logging them.

    Args:
        session: A curl_cffi or requests Session, or None for yfinance's own.
    """
    debug = yfinance.config.debug
    logger = logging.getLogger("yfinance")
    with _SETTINGS_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="yfinance")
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
        self._session = session
        self._failures: list[str] = []

    def fetch(self, symbol: str, window: Window) -> History:
        """Return a ticker's bars up to the present, or raise UnknownTickerError or OutageError.

        Args:
            symbol: The ticker, as Yahoo spells it.
            window: The interval and the first day. Its end is ignored.
        """
        failures = self._failures  # another thread may replace the list
        if len(failures) >= _MOST_FAILURES:
            raise OutageError(failures[-1])
        try:
            history = self._ask_with_back_off(symbol, window)
        except UnknownTickerError:
            raise
        except Exception as error:  # a broken reply can make yfinance raise almost anything
            reason = _reason(error)
            self._failures.append(reason)
            raise OutageError(reason) from error
        self._failures = []
        return history

    def _ask_with_back_off(self, symbol: str, window: Window) -> History:
        for seconds in _BACK_OFF_SECONDS:
            try:
                return self._ask(symbol, window)
            except YFRateLimitError:
                clock.sleep(seconds)
        return self._ask(symbol, window)

    def _ask(self, symbol: str, window: Window) -> History:
        now = clock.now()
        # Ticker.history would first look up the time zone. That doubles the requests, reports an
        # outage as an unknown ticker, and remembers the failure for the life of the process.
        prices = PriceHistory(self._data, symbol, "UTC", self._session)
        try:
            # With no `end`, yfinance never answers from memory. `keepna` keeps yields of zero.
            table = prices.history(
                start=_start(window, now), interval=window.interval, auto_adjust=False, keepna=True
            )
        except YFPricesMissingError as error:
            # Yahoo's own wording is all that tells these cases apart.
            reason = error.yahoo_reason or ""
            if reason.startswith("No data found"):
                raise UnknownTickerError(symbol) from None
            if reason.startswith("Data doesn't exist") or "symbol" in prices.get_history_metadata():
                return empty_reply(window, now)
            raise OutageError(reason or "its reply could not be read") from None
        metadata = prices.get_history_metadata()
        interval_sent = metadata.get("dataGranularity", "1d")
        if not window.intraday and interval_sent != "1d":
            raise OutageError(f"it sent {interval_sent} bars for daily ones")
        return read_reply(table, Listing.from_metadata(metadata, now), window, now)


def _start(window: Window, now: pd.Timestamp) -> pd.Timestamp:
    # A day early, since the exchange's time zone is not known yet.
    start = window.first_day.tz_localize("UTC") - clock.DAY
    if not window.intraday:
        return start
    return max(start, now - DAYS_SERVED[window.interval] * clock.DAY + pd.Timedelta(minutes=1))


def _reason(error: Exception) -> str:
    match error:
        case OutageError():
            return str(error)
        case YFRateLimitError():
            return "it is limiting the rate of requests"
        case YFDataException():
            return "it is down"
        case ValueError() | LookupError() | TypeError():
            return "its reply could not be read"
        case _:
            return f"the connection failed with {type(error).__name__}"
