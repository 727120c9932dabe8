"""Tickers as Yahoo spells them."""

import re
from collections import Counter
from collections.abc import Iterable

from mofin.core import listing

# yfinance pastes a ticker into a URL unescaped, so nothing here may mean anything in a path.
_SYMBOL = re.compile(r"[A-Za-z0-9^][A-Za-z0-9.^=&+_-]{0,39}")
# A class of shares after a dot. Alone, .F, .L, .T and .V are exchanges.
_DOTTED_CLASS = re.compile(r"([A-Z0-9]+)\.((?![FLTV]$)[A-Z](?:\.[A-Z]+)?)")


def as_symbol(ticker: object) -> str:
    """Return one ticker in upper case, or raise if Yahoo could have no such ticker.

    Args:
        ticker: What the user passed.
    """
    if not isinstance(ticker, str):
        raise TypeError(f"A ticker must be a string, not {ticker!r}.")
    if not _SYMBOL.fullmatch(ticker.strip()):
        raise ValueError(
            f"{ticker!r} is not a Yahoo ticker. They look like AAPL, BRK-B, SAP.DE, ^GSPC or "
            "EURUSD=X."
        )
    return ticker.strip().upper()


def as_symbols(tickers: str | Iterable[str]) -> list[str]:
    """Return tickers in upper case and in the order given, or raise if any is repeated.

    Args:
        tickers: A list, or one string that is split at commas and spaces.
    """
    if isinstance(tickers, str):
        tickers = tickers.replace(",", " ").split()
    if not isinstance(tickers, Iterable):
        raise TypeError(f"tickers must be a string or a list of them, not {tickers!r}.")
    symbols = [as_symbol(ticker) for ticker in tickers]
    if not symbols:
        raise ValueError("Name at least one ticker.")
    if repeated := [symbol for symbol, count in Counter(symbols).items() if count > 1]:
        raise ValueError(f"Duplicate ticker: {listing(repeated)}. Each may appear only once.")
    return symbols


def spelling_hints(symbols: Iterable[str]) -> list[str]:
    """Return a sentence for each ticker that seems to be spelt as others than Yahoo do.

    Args:
        symbols: Tickers that Yahoo had no prices for.
    """
    matches = filter(None, map(_DOTTED_CLASS.fullmatch, symbols))
    return [f"Yahoo writes {match[0]} as {match[1]}-{match[2]}." for match in matches]
