"""Bring prices in several currencies into one, at rates that were known on each bar.

A *unit* is what Yahoo quotes a ticker in: a currency, or a fraction of one such as pence.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import pandas as pd

from mofin.core import DataError, Note, NoteKind, counted, listing
from mofin.market.yahoo.exchange_rates import ExchangeRates
from mofin.market.yahoo.history import PRICES
from mofin.market.yahoo.store import Store
from mofin.market.yahoo.window import Window


class _Fraction(NamedTuple):
    currency: str
    parts: int


# Pence, cents, agorot and fils.
_FRACTIONS = {
    "GBp": _Fraction("GBP", 100),
    "GBX": _Fraction("GBP", 100),
    "ZAc": _Fraction("ZAR", 100),
    "ILA": _Fraction("ILS", 100),
    "KWF": _Fraction("KWD", 1000),
}


def as_currency(code: object) -> str:
    """Return a currency's code in upper case, or raise if it is not one.

    Args:
        code: What the user passed.
    """
    if not isinstance(code, str) or not re.fullmatch("[A-Za-z]{3}", code):
        raise ValueError(f"currency must be a code of three letters, such as 'USD', not {code!r}.")
    if code in _FRACTIONS:
        raise ValueError(f"{code} is a fraction of a currency. Ask for {currency_of(code)!r}.")
    return code.upper()


def currency_of(unit: str) -> str:
    """Return the currency of a unit: GBP for pence.

    Args:
        unit: Such as "USD" or "GBp".
    """
    return _FRACTIONS[unit].currency if unit in _FRACTIONS else unit


def most_common(units: Iterable[str | None]) -> str | None:
    """Return the currency of most tickers, the first in a tie, or None if none is stated.

    Args:
        units: Each ticker's unit, or None.
    """
    counts = Counter(currency_of(unit) for unit in units if unit)
    return max(counts, key=counts.__getitem__, default=None)


def convert(
    bars_by_symbol: Mapping[str, pd.DataFrame],
    units: Mapping[str, str | None],
    target: str | None,
    window: Window,
    store: Store,
) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """Return each ticker's bars with all their prices in one currency, and notes on what was done.

    Args:
        bars_by_symbol: Each ticker's bars.
        units: Each ticker's unit. One with None is left as it is.
        target: The currency to convert to. It is None only if no unit is stated.
        window: The period and interval of the bars.
        store: Where the exchange rates come from.
    """
    symbols_by_unit: dict[str, list[str]] = {}
    for symbol in bars_by_symbol:
        if unit := units[symbol]:
            symbols_by_unit.setdefault(unit, []).append(symbol)
    rates = ExchangeRates(window, store)

    converted = dict(bars_by_symbol)
    texts = []
    if unstated := [symbol for symbol in bars_by_symbol if not units[symbol]]:
        texts.append(f"Yahoo states no currency for {listing(unstated)}: not converted.")
    for unit, symbols in symbols_by_unit.items():
        if unit in _FRACTIONS:
            currency, parts = _FRACTIONS[unit]
            for symbol in symbols:
                converted[symbol] = _prices_times(1 / parts, converted[symbol])
            texts.append(f"Divided {listing(symbols)} by {parts}, from {unit} to {currency}.")
        if target is None or currency_of(unit) == target:
            continue
        dates = reduce(pd.Index.union, (converted[symbol].index for symbol in symbols))
        exchange_rates, pair = rates.on(dates, currency_of(unit), target)
        texts.append(
            f"Converted {listing(symbols)} from {currency_of(unit)} to {target} at {pair}, so "
            "their returns include the currency's."
        )
        for symbol in symbols:
            converted[symbol] = _exchanged(converted[symbol], exchange_rates)
            if converted[symbol].empty:
                raise DataError(f"Cannot convert {symbol}: {pair} has no rates {window}.")
            if lost := len(bars_by_symbol[symbol]) - len(converted[symbol]):
                texts.append(f"Left out {counted(lost, 'bar')} of {symbol}: no {pair} rate.")
    return converted, [Note(text, NoteKind.DATA) for text in texts] + rates.notes()


def _exchanged(bars: pd.DataFrame, exchange_rates: pd.Series) -> pd.DataFrame:
    """The bars that have a rate, each at its own."""
    by_bar = exchange_rates.reindex(bars.index)
    return _prices_times(by_bar, bars)[by_bar.notna()]


def _prices_times(rate: "float | pd.Series", bars: pd.DataFrame) -> pd.DataFrame:
    return bars.assign(**{name: bars[name] * rate for name in PRICES})
