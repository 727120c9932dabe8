"""The ways in which one ticker can fail, and how to explain them."""

from collections.abc import Mapping
from importlib.metadata import version

from mofin.core import listing
from mofin.market.yahoo.symbols import spelling_hints

# As in pyproject.toml.
TESTED_YFINANCE = "yfinance>=1.9,<1.10"


class FetchError(Exception):
    """No history was fetched. The text says why, as a clause that can begin a sentence."""


class LastingError(FetchError):
    """Asking again would not help, so the ticker may be dropped."""


class UnknownTickerError(LastingError):
    """Yahoo answered that it has no such ticker."""


class BadReplyError(LastingError):
    """Yahoo answered for the ticker, but not with its bars.

    Args:
        reason: What was wrong with the answer.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(f"Yahoo sent no usable bars ({reason})")


class OutageError(FetchError):
    """Yahoo gave no answer, so nothing is known about the ticker.

    Args:
        reason: What happened instead.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(f"Yahoo is unavailable ({reason})")


class NoConnectionError(OutageError):
    """The request timed out, or never reached Yahoo."""


class RateLimitError(OutageError):
    """Yahoo wants fewer requests."""


class LibraryError(LastingError):
    """yfinance failed through no fault of Yahoo's, as it would if its insides had changed.

    Args:
        error: What it raised.
    """

    def __init__(self, error: Exception) -> None:
        super().__init__(
            f"yfinance {version('yfinance')} does not work as mofin expects "
            f"({type(error).__name__}: {error}; install the tested one with "
            f'pip install "{TESTED_YFINANCE}")'
        )


def symbols_by_cause(failures: Mapping[str, FetchError]) -> dict[str, list[str]]:
    """Return the tickers that failed for each reason.

    Args:
        failures: Why each ticker failed.
    """
    symbols: dict[str, list[str]] = {}
    for symbol, failure in failures.items():
        symbols.setdefault(str(failure), []).append(symbol)
    return symbols


def explanation(failures: Mapping[str, FetchError]) -> str:
    """Return sentences that name every unknown ticker, and each other cause once.

    Args:
        failures: Why each ticker failed, of those that the cache cannot stand in for.
    """
    unknown = [name for name, error in failures.items() if isinstance(error, UnknownTickerError)]
    sentences = []
    if unknown:
        sentences.append(
            f"Yahoo does not know {listing(unknown, most=len(unknown))}. Check the spelling "
            "(BRK-B, SAP.DE, ^GSPC); it also forgets delisted tickers."
        )
        sentences += spelling_hints(unknown)
    others = {name: error for name, error in failures.items() if name not in unknown}
    for cause, symbols in symbols_by_cause(others).items():
        sentences.append(
            f"{cause}, and the cache does not hold this period for {listing(symbols)}."
        )
    return " ".join(sentences)
