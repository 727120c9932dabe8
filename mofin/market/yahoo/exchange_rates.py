"""Exchange rates from Yahoo: the pair itself, or else its inverse or a way through the dollar."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Note
from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.failures import FetchError, explanation
from mofin.market.yahoo.history import History
from mofin.market.yahoo.repairs import repair_notes
from mofin.market.yahoo.store import Request, Store
from mofin.market.yahoo.window import Window

# A rate stands over a weekend with a holiday on each side, and no longer.
_RATE_LIFE = 4 * DAY
_DOLLAR = "USD"


class Rates(NamedTuple):
    """The price of one currency in another.

    Attributes:
        values: By date, NaN where there is no recent rate.
        source: The tickers that they come from, such as "EURUSD=X".
    """

    values: pd.Series
    source: str


class ExchangeRates:
    """The rates of one download. Each ticker is asked for once at most.

    Args:
        window: The period and interval of the bars to convert.
        store: Where the rates come from.
    """

    def __init__(self, window: Window, store: Store) -> None:
        self._window = window.reaching_back(window.first_day - _RATE_LIFE)
        self._store = store
        self._histories: dict[str, History] = {}
        self._failures: dict[str, FetchError] = {}

    def on(self, dates: pd.Index, currency: str, target: str) -> Rates:
        """Return the latest rate that is dated no later than each date, if it is recent.

        Args:
            dates: Those of the bars to convert.
            currency: What they are in.
            target: What they should be in.
        """
        pair = f"{currency}{target}=X"
        if _DOLLAR in (currency, target):
            rates = self._against_dollar(dates, currency, target)
        else:
            rates = self._cross(dates, currency, target)
        if rates is not None:
            return rates
        if pair in self._failures:
            text = explanation({pair: self._failures[pair]})
            raise DataError(f"Cannot convert {currency} to {target}. {text}")
        return Rates(pd.Series(np.nan, dates), pair)

    def notes(self) -> list[Note]:
        """Return notes on the repairs to the rates that were fetched."""
        return repair_notes(self._histories, self._window)

    def _cross(self, dates: pd.Index, currency: str, target: str) -> Rates | None:
        direct = self._quoted(dates, f"{currency}{target}=X")
        if direct is not None and direct.values.notna().all():
            return direct
        first = self._against_dollar(dates, currency, _DOLLAR)
        second = first and self._against_dollar(dates, _DOLLAR, target)
        if first is None or second is None:
            return direct
        through = Rates(first.values * second.values, f"{first.source} × {second.source}")
        if direct is None:
            return through
        source = f"{direct.source}, or {through.source} where that is missing"
        return Rates(direct.values.fillna(through.values), source)

    def _against_dollar(self, dates: pd.Index, currency: str, target: str) -> Rates | None:
        other = target if currency == _DOLLAR else currency
        # Yahoo's own name for USDJPY=X is JPY=X.
        per_dollar = [f"{_DOLLAR}{other}=X", f"{other}=X"]
        in_dollars = [f"{other}{_DOLLAR}=X"]
        direct, inverse = (per_dollar, in_dollars) if other == target else (in_dollars, per_dollar)
        for symbol in direct + inverse:
            if rates := self._quoted(dates, symbol):
                return rates if symbol in direct else Rates(1 / rates.values, f"1/{symbol}")
        return None

    def _quoted(self, dates: pd.Index, symbol: str) -> Rates | None:
        """One ticker's rates, or None if it has none for these dates."""
        if symbol not in self._histories and symbol not in self._failures:
            request = Request(symbol, self._window)
            histories, failures = self._store.get([request])
            if not failures:
                self._histories[symbol] = histories[request.key]
            self._failures |= failures
        if symbol in self._failures:
            return None
        closes = self._histories[symbol].bars["close"]
        closes = closes[closes > 0]
        if closes.empty:
            return None
        values = closes.reindex(dates, method="ffill", tolerance=_RATE_LIFE)
        return Rates(values, symbol) if values.notna().any() else None
