"""The Market: prices by date and ticker, and what every job needs to know about them."""

import copy
import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, checks, counted, listing, suggestion
from mofin.market import calendar, rates
from mofin.market.calendar import DateLike
from mofin.market.gaps import MISSING_POLICIES
from mofin.market.hints import Reading
from mofin.market.oddities import oddities
from mofin.market.tables import tidy_prices, tidy_table


class Market:
    """Prices by date and ticker. Get one from `mofin.load` or `mofin.download`.

    Attributes:
        close: Closes adjusted for splits and dividends, NaN where there is no price.
        volume: Shares traded, or None if unknown.
        unadjusted: Closes as quoted, or None if unknown.
        risk_free: An annual rate, or a Series of them by date.
        benchmark: The benchmark's prices, or None for equal weight.
        missing: What estimates do about short histories: "error", "drop" or "trim".
        currency: The currency of the prices, if known.
        notes: What a reader of any result should know about the data.
        readings: How each file was understood.
    """

    def __init__(
        self,
        close: pd.DataFrame,
        *,
        volume: pd.DataFrame | None = None,
        unadjusted: pd.DataFrame | None = None,
        risk_free: "float | str | pd.Series" = 0.0,
        benchmark: "str | pd.Series | None" = None,
        periods_per_year: float | None = None,
        missing: str = "error",
        currency: str | None = None,
        notes: Iterable[str] = (),
        readings: Iterable[Reading] = (),
    ) -> None:
        if isinstance(risk_free, str):
            ticker = risk_free
            risk_free = rates.rates_from_quotes(ticker, _column(close, ticker, "risk_free"))
            if ticker.upper() in rates.YIELD_TICKERS:
                close = close.drop(columns=ticker)
        self.close = tidy_prices(close)
        if self.close.empty:
            raise DataError("The data holds no prices.")
        self.volume, self.unadjusted = (
            None if table is None else tidy_table(table).reindex_like(self.close)
            for table in (volume, unadjusted)
        )
        if self.unadjusted is not None:
            tidy_prices(self.unadjusted)
        self.risk_free = rates.annual_rates(risk_free)
        self.benchmark = self._benchmark_prices(benchmark)
        self.missing = checks.one_of("missing", missing, MISSING_POLICIES)
        self.currency = currency
        self.notes, self.readings = tuple(notes), tuple(readings)
        self.stated_periods_per_year = (
            None
            if periods_per_year is None
            else checks.positive("periods_per_year", periods_per_year)
        )

    def _benchmark_prices(self, benchmark: "str | pd.Series | None") -> "pd.Series | None":
        if benchmark is None:
            return None
        if isinstance(benchmark, str):
            return _column(self.close, benchmark, "benchmark")
        if not isinstance(benchmark, pd.Series):
            raise TypeError("benchmark must be a ticker or a Series of prices.")
        name = "benchmark" if benchmark.name is None else benchmark.name
        prices = tidy_prices(benchmark.to_frame(name)).iloc[:, 0].reindex(self.dates)
        if prices.isna().all():
            raise DataError(f"The benchmark has no price on any date of the market ({self}).")
        return prices

    @property
    def dates(self) -> pd.DatetimeIndex:
        """Every date on which some ticker has a price."""
        return pd.DatetimeIndex(self.close.index, copy=False)

    @property
    def tickers(self) -> list[str]:
        """The tickers, in the order given."""
        return self.close.columns.tolist()

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Simple returns since each ticker's previous price; NaN on a bar without one."""
        return (self.close / self.close.ffill().shift() - 1).iloc[1:]

    @cached_property
    def periods_per_year(self) -> float:
        """Bars in a year, inferred from the dates unless it was stated."""
        return self.stated_periods_per_year or calendar.infer_periods_per_year(self.dates)

    @property
    def quoted(self) -> pd.DataFrame:
        """The closes as quoted, or the adjusted ones where only those are known."""
        return self.close if self.unadjusted is None else self.unadjusted.fillna(self.close)

    @property
    def traded_value(self) -> pd.DataFrame | None:
        """Volume times the quoted close."""
        return None if self.volume is None else self.quoted * self.volume

    def between(self, start: DateLike | None = None, end: DateLike | None = None) -> Self:
        """The bars from `start` to `end`, both included: ("2018", "2022") is five whole years."""
        kept = calendar.positions_between(self.dates, start, end)
        return self.bars(kept.start, kept.stop)

    def bars(self, start: int | None, stop: int | None) -> Self:
        """The bars at positions `start` up to, but not including, `stop`."""
        part = self._with_tables(lambda table: table.iloc[start:stop])
        if self.benchmark is not None:
            part.benchmark = self.benchmark.iloc[start:stop]
        if isinstance(self.risk_free, pd.Series) and len(part.close):
            known = pd.DatetimeIndex(self.risk_free.index)
            part.risk_free = self.risk_free[known <= calendar.in_timezone_of(known, part.dates[-1])]
        return part

    def select(self, tickers: str | Iterable[str]) -> Self:
        """These tickers, on the dates that any of them has. The benchmark and rate stay."""
        wanted = [tickers] if isinstance(tickers, str) else list(tickers)
        if not wanted:
            raise ValueError("Select at least one ticker.")
        if unknown := [ticker for ticker in wanted if ticker not in self.close.columns]:
            hint = suggestion(str(unknown[0]), self.tickers)
            raise DataError(f"Not in the market: {listing(unknown)}. {hint}")
        wanted = list(dict.fromkeys(wanted))
        priced = self.close[wanted].notna().any(axis=1)
        if not priced.any():
            raise DataError(f"No prices for {listing(wanted)} in this period.")
        part = self._with_tables(lambda table: table.loc[priced, wanted])
        if self.benchmark is not None:
            part.benchmark = self.benchmark[priced]
        return part

    def _with_tables(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        part = copy.copy(self)
        for cached in ("returns", "periods_per_year"):
            vars(part).pop(cached, None)
        part.close = change(self.close)
        part.volume = None if self.volume is None else change(self.volume)
        part.unadjusted = None if self.unadjusted is None else change(self.unadjusted)
        return part

    def replace(self, **changes: Any) -> Self:
        """A market with some of the constructor's arguments changed."""
        kept = ("close", "volume", "unadjusted", "risk_free", "benchmark", "missing", "currency")
        current = {name: getattr(self, name) for name in kept}
        current |= {"periods_per_year": self.stated_periods_per_year, "notes": self.notes}
        current["readings"] = self.readings
        return type(self)(**current | changes)

    def oddities(self) -> pd.DataFrame:
        """What looks wrong, a row each: `ticker`, `kind`, `date` and `what`.

        The kinds are "split", "unit change", "jump", "stale", "duplicate" and "conflict".
        """
        return oddities(self)

    def fingerprint(self) -> str:
        """A SHA-256 of the data, to tell whether two runs saw the same."""
        digest = hashlib.sha256(repr((self.tickers, float(self.periods_per_year))).encode())
        for part in (self.close, self.volume, self.unadjusted, self.benchmark, self.risk_free):
            if isinstance(part, pd.DataFrame | pd.Series):
                digest.update(part.index.to_numpy("datetime64[us]").tobytes())
                digest.update(np.nan_to_num(part.to_numpy(), nan=-1).tobytes())
            else:
                digest.update(repr(part).encode())
        return digest.hexdigest()

    def __len__(self) -> int:
        return len(self.close)

    def __repr__(self) -> str:
        size = f"{counted(len(self.tickers), 'ticker')}, {counted(len(self), 'bar')}"
        return f"Market({size}, {calendar.period_label(self.dates) if len(self) else 'empty'})"


def _column(table: pd.DataFrame, ticker: str, argument: str) -> pd.Series:
    if ticker not in table.columns:
        hint = suggestion(ticker, map(str, table.columns))
        raise DataError(f"{argument}={ticker!r} is not a ticker in the data. {hint}")
    return table[ticker]
