"""Requests to Yahoo: what each answer means, and when to ask again."""

from collections.abc import Callable, Mapping
from typing import Any

from mofin.market.yahoo import clock
from mofin.market.yahoo.failures import (
    BadReplyError,
    NoConnectionError,
    OutageError,
    RateLimitError,
    UnknownTickerError,
)

_SECONDS_AFTER_A_RATE_LIMIT = (2, 8, 30)
_SECONDS_AFTER_A_FAILURE = (1, 2, 4)
# After this many requests in a row have failed for good, waiting has shown itself to be useless.
_MOST_PATIENT_FAILURES = 4
# After this many, the remaining tickers are not tried. Error pages never stop them: they come
# quickly, and may be particular to some tickers.
_MOST_FAILURES = {RateLimitError: 4, NoConnectionError: 20}
_QUOTED = ("open", "high", "low", "close", "volume")
_STATED = ("currency", "instrumentType")


class NoBarsError(Exception):
    """Yahoo knows the ticker, and has no bars in the period."""


class Transport:
    """Sends requests until they bring bars or a plain refusal. Threads may share one.

    Args:
        send: Makes one request and returns the response, or raises an OutageError.
    """

    def __init__(self, send: Callable[..., Any]) -> None:
        self._send = send
        self._failures: list[OutageError] = []  # since the last answer

    def chart(self, request: Mapping[str, Any]) -> Any:
        """Return a response that holds bars, or raise NoBarsError or a FetchError.

        Args:
            request: The keywords of `send`.
        """
        failures = list(self._failures)
        for kind, most in _MOST_FAILURES.items():
            if len(alike := [error for error in failures if isinstance(error, kind)]) >= most:
                raise alike[-1]
        try:
            response, chart = self._answer(request, len(failures) < _MOST_PATIENT_FAILURES)
        except OutageError as error:
            self._failures.append(error)
            raise
        self._failures = []
        _check_has_bars(chart)
        return response

    def _answer(self, request: Mapping[str, Any], is_patient: bool) -> tuple[Any, dict[str, Any]]:
        attempt = 0
        while True:
            try:
                response = self._send(**request)
                return response, _chart_in(response)
            except OutageError as error:
                is_limited = isinstance(error, RateLimitError)
                waits = _SECONDS_AFTER_A_RATE_LIMIT if is_limited else _SECONDS_AFTER_A_FAILURE
                if attempt >= (len(waits) if is_patient else 1):
                    raise
                if is_patient or is_limited:
                    clock.sleep(waits[attempt])
            attempt += 1


def _chart_in(response: Any) -> dict[str, Any]:
    """Yahoo's answer about the ticker. Any other page is an outage."""
    if "Will be right back" in response.text:
        raise OutageError("it is down")
    try:
        chart = dict(response.json()["chart"])
    except (ValueError, LookupError, TypeError):
        raise OutageError("its reply could not be read") from None
    if response.status_code >= 500 or not (chart.get("result") or chart.get("error")):
        raise OutageError(_refusal(chart) or "its reply could not be read")
    return chart


def _refusal(chart: Mapping[str, Any]) -> str:
    error = chart.get("error") or ""
    return str(error.get("description", error) if isinstance(error, dict) else error)


def _check_has_bars(chart: Mapping[str, Any]) -> None:
    """Whatever passes is sound, so a failure to read it is yfinance's."""
    # Yahoo's own wording is all that tells its refusals apart.
    refusal = _refusal(chart)
    if refusal.startswith("No data found"):
        raise UnknownTickerError
    if refusal.startswith("Data doesn't exist"):
        raise NoBarsError
    if refusal:
        raise BadReplyError(refusal)
    try:
        result = chart["result"][0]
        quotes = result["indicators"]["quote"][0]
        if not quotes or not result.get("timestamp"):
            raise NoBarsError
        columns = [quotes[name] for name in _QUOTED]
        columns += [entry["adjclose"] for entry in result["indicators"].get("adjclose", [])]
        is_whole = all(len(column) == len(result["timestamp"]) for column in columns)
        is_whole &= all(name in result["meta"] for name in _STATED)
        is_whole &= bool(result["meta"]["exchangeTimezoneName"])
    except (LookupError, TypeError):
        is_whole = False
    if not is_whole:
        raise BadReplyError("parts of its reply are missing")
