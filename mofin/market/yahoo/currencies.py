"""Bring prices in several currencies into one, at rates that were known on each bar."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

from mofin.core import DataError, counted, listing
from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.history import PRICES
from mofin.market.yahoo.store import Key, Store
from mofin.market.yahoo.window import Window

# Yahoo quotes some exchanges in a fraction of the currency: pence, cents, agorot and fils.
_FRACTIONS = {
    "GBp": ("GBP", 100),
    "GBX": ("GBP", 100),
    "ZAc": ("ZAR", 100),
    "ILA": ("ILS", 100),
    "KWF": ("KWD", 1000),
}
# A rate stands over a weekend with a holiday on each side, and no longer.
_RATE_LIFE = 4 * DAY


def as_currency(code: object) -> str:
    """A user's currency code, in upper case."""
    if not isinstance(code, str) or not re.fullmatch("[A-Za-z]{3}", code):
        raise ValueError(f"currency must be a code of three letters, such as 'USD', not {code!r}.")
    if code in _FRACTIONS:
        raise ValueError(f"{code} is a fraction of a currency. Ask for {whole(code)!r}.")
    return code.upper()


def whole(unit: str) -> str:
    """The currency of a unit of quotation: GBP for pence."""
    return _FRACTIONS[unit][0] if unit in _FRACTIONS else unit


def most_common(units: Iterable[str | None]) -> str | None:
    """The currency of most tickers; in a tie, the one met first."""
    counts = Counter(whole(unit) for unit in units if unit)
    return counts.most_common(1)[0][0] if counts else None


def convert(
    tables: Mapping[str, pd.DataFrame],
    units: Mapping[str, str | None],
    target: str | None,
    window: Window,
    store: Store,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Each ticker's bars with their prices in the target currency, and notes on what was done."""
    quoted_in: dict[str, list[str]] = {}
    for symbol in tables:
        if unit := units[symbol]:
            quoted_in.setdefault(unit, []).append(symbol)
    pairs = {unit: f"{whole(unit)}{target}=X" for unit in quoted_in if whole(unit) != target}
    lead_in = window.reaching_back(window.first_day - _RATE_LIFE)
    histories = store.get([(pair, lead_in) for pair in pairs.values()])

    converted, notes = dict(tables), []
    if unstated := [symbol for symbol in tables if not units[symbol]]:
        notes.append(f"Yahoo states no currency for {listing(unstated)}: not converted.")
    for unit, symbols in quoted_in.items():
        if unit in _FRACTIONS:
            currency, parts = _FRACTIONS[unit]
            converted |= {symbol: _priced_at(1 / parts, tables[symbol]) for symbol in symbols}
            notes.append(f"Divided {listing(symbols)} by {parts}, from {unit} to {currency}.")
        if pair := pairs.get(unit):
            notes.append(
                f"Converted {listing(symbols)} from {whole(unit)} to {target} at {pair}, so their "
                "returns include the currency's."
            )
            quotes = histories[Key(pair, window.interval)].bars["close"]
            for symbol in symbols:
                converted[symbol] = _exchanged(converted[symbol], quotes)
                if converted[symbol].empty:
                    raise DataError(f"Cannot convert {symbol}: {pair} has no rates {window}.")
                if lost := len(tables[symbol]) - len(converted[symbol]):
                    notes.append(f"Left out {counted(lost, 'bar')} of {symbol}: no {pair} rate.")
    return converted, notes


def _exchanged(bars: pd.DataFrame, quotes: pd.Series) -> pd.DataFrame:
    """The bars that have a recent rate, each at the latest rate dated no later than itself."""
    quotes = quotes[quotes > 0]
    if quotes.empty:
        return bars.iloc[:0]
    rates = quotes.reindex(bars.index, method="ffill", tolerance=_RATE_LIFE)
    return _priced_at(rates, bars)[rates.notna()]


def _priced_at(rate: "float | pd.Series", bars: pd.DataFrame) -> pd.DataFrame:
    return bars.assign(**{name: bars[name] * rate for name in PRICES})
