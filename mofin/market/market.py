"""The Market: everything that is known by date and ticker, and what every job asks of it."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, checks, counted, listing, suggestion
from mofin.market import calendar, quality, rates
from mofin.market.calendar import TRADING_DAYS, DateLike
from mofin.market.gaps import missing_policy
from mofin.market.io.reading import Reading
from mofin.market.io.tables import tidy_prices
from mofin.market.panels import PANELS, DeclaredPanels, Panels

# These open every fingerprint, known or not. Others count only where they are known, so that
# declaring one more panel changes no stored fingerprint.
_ALWAYS_FINGERPRINTED = ("close", "volume", "unadjusted")


class Market(DeclaredPanels):
    """Prices by date and ticker. Get one from `mofin.load` or `mofin.download`.

    Args:
        close: Closes adjusted for splits and dividends, dates by tickers; NaN where there is none.
            A last price of 0 is a total loss.
        risk_free: An annual rate, a Series of them by date, or the ticker in `close` of a cash
            fund or a yield index.
        benchmark: A ticker in `close`, a Series of prices, or None for equal weight.
        periods_per_year: Bars in a year. Inferred from the dates unless given.
        missing: What estimates do about short histories: "error", "drop" or "trim".
        currency: The currency of the prices, if known.
        notes: What a reader of any result should know about the data.
        readings: How each file was understood.
        **panels: Other tables of dates by tickers, which are aligned with `close`: `volume`,
            `unadjusted`, `open`, `high` and `low`.

    Attributes:
        panels: Each panel that is known, by name. All have the dates and tickers of `close`.
        volume: Shares traded, or None if unknown.
        unadjusted: Closes as quoted, or None if unknown.
        open: Each bar's first price, adjusted as the close is, or None if unknown.
        high: Each bar's highest price, likewise.
        low: Each bar's lowest price, likewise.
        stated_periods_per_year: The `periods_per_year` that was given, or None.
    """

    def __init__(
        self,
        close: pd.DataFrame,
        *,
        risk_free: "float | str | pd.Series" = 0.0,
        benchmark: "str | pd.Series | None" = None,
        periods_per_year: float | None = None,
        missing: str = "error",
        currency: str | None = None,
        notes: Iterable[str] = (),
        readings: Iterable[Reading] = (),
        **panels: pd.DataFrame | None,
    ) -> None:
        if isinstance(risk_free, str):
            ticker = risk_free
            risk_free = rates.rates_from_quotes(ticker, _column(close, ticker, "risk_free"))
            if ticker.upper() in rates.YIELD_TICKERS:
                close = close.drop(columns=ticker)
        self.panels = _aligned_panels(close, panels)
        self.risk_free = rates.annual_rates(risk_free)
        self.benchmark = self._benchmark_prices(benchmark)
        self.missing = missing_policy(missing).name
        self.currency = currency
        self.notes = tuple(notes)
        self.readings = tuple(readings)
        if periods_per_year is not None:
            periods_per_year = checks.positive("periods_per_year", periods_per_year)
        self.stated_periods_per_year = periods_per_year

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
        """Volume times the quoted close, or None if the volume is unknown."""
        return None if self.volume is None else self.quoted * self.volume

    def between(self, start: DateLike | None = None, end: DateLike | None = None) -> Self:
        """Return the bars between two dates: ("2018", "2022") is five whole years.

        Args:
            start: The first date, or None for the first bar.
            end: The last date, which is included, or None for the last bar.
        """
        kept = calendar.positions_between(self.dates, start, end)
        return self.bars(kept.start, kept.stop)

    def bars(self, start: int | None, stop: int | None) -> Self:
        """Return the bars between two positions, with only the rates known by the last of them.

        Args:
            start: The position of the first bar, as in a slice.
            stop: The position after the last bar, as in a slice.
        """
        part = self._with_panels(self.panels.cut(start, stop))
        if self.benchmark is not None:
            part.benchmark = self.benchmark.iloc[start:stop]
        if isinstance(self.risk_free, pd.Series) and len(part):
            known = pd.DatetimeIndex(self.risk_free.index)
            last = calendar.in_timezone_of(known, part.dates[-1])
            part.risk_free = self.risk_free[known <= last]
        return part

    def select(self, tickers: str | Iterable[str]) -> Self:
        """Return some tickers, on the dates that any of them has. The benchmark and rate stay.

        Args:
            tickers: One ticker, or several in the order wanted.
        """
        wanted = [tickers] if isinstance(tickers, str) else list(tickers)
        if not wanted:
            raise ValueError("Select at least one ticker.")
        known = self.close.columns
        if unknown := [ticker for ticker in wanted if ticker not in known]:
            hint = suggestion(str(unknown[0]), self.tickers)
            raise DataError(f"Not in the market: {listing(unknown)}. {hint}")
        wanted = list(dict.fromkeys(wanted))
        columns = known.get_indexer(pd.Index(wanted))
        rows = np.flatnonzero(~np.isnan(self.close.to_numpy()[:, columns]).all(axis=1))
        if not len(rows):
            raise DataError(f"No prices for {listing(wanted)} in this period.")
        part = self._with_panels(self.panels.take(rows, columns))
        if self.benchmark is not None:
            part.benchmark = self.benchmark.take(rows)
        return part

    def _with_panels(self, panels: Panels) -> Self:
        """A shallow copy on other panels, which skips the constructor's checks."""
        part = object.__new__(type(self))
        state = vars(part)
        state.update(vars(self))
        for cached in ("returns", "periods_per_year"):
            state.pop(cached, None)
        part.panels = panels
        return part

    def replace(self, **changes: Any) -> Self:
        """Return a market with some of the constructor's arguments changed.

        Args:
            **changes: Any keyword of `Market`. None in place of a panel removes it.
        """
        current: dict[str, Any] = {
            **self.panels,
            "risk_free": self.risk_free,
            "benchmark": self.benchmark,
            "periods_per_year": self.stated_periods_per_year,
            "missing": self.missing,
            "currency": self.currency,
            "notes": self.notes,
            "readings": self.readings,
        }
        return type(self)(**current | changes)

    def oddities(self) -> pd.DataFrame:
        """Return what looks wrong, a row each: `ticker`, `kind`, `date` and `what`.

        The kinds are "split", "unit change", "jump", "stale", "duplicate" and "conflict".
        """
        conflicts = [conflict for reading in self.readings for conflict in reading.conflicts]
        periods_per_year = self.periods_per_year if len(self) > 1 else TRADING_DAYS
        return quality.oddities(self.close, periods_per_year, conflicts)

    def coverage(self) -> pd.DataFrame:
        """Return how complete each ticker's prices are, a row each, the least complete first.

        The columns are `ticker`; `bars` with a price, and their `share` of all; `holes`, the bars
        without one between its `first` and `last` dates; and its `first price` and `last price`.
        """
        return quality.coverage(self.close)

    def frequency(self) -> str:
        """Return the length of a bar in words, such as "daily bars, 252 a year"."""
        if len(self) < 2:
            return "one bar"
        return calendar.frequency_label(self.dates, self.periods_per_year)

    def summary(self) -> str:
        """Return the size in words, such as "5 tickers, 252 bars, 2012-01-03 to 2012-12-31"."""
        period = calendar.period_label(self.dates) if len(self) else "empty"
        return f"{counted(len(self.tickers), 'ticker')}, {counted(len(self), 'bar')}, {period}"

    def fingerprint(self) -> str:
        """Return a SHA-256 of the data, to tell whether two runs saw the same.

        The open, high and low do not count.
        """
        parts: list[object] = [(self.tickers, float(self.periods_per_year))]
        parts += [self.panels.get(name) for name in _ALWAYS_FINGERPRINTED]
        parts += [self.benchmark, self.risk_free]
        for name in self.panels:
            if PANELS[name].fingerprinted and name not in _ALWAYS_FINGERPRINTED:
                parts += [name, self.panels[name]]
        digest = hashlib.sha256()
        for part in parts:
            if isinstance(part, pd.DataFrame | pd.Series):
                digest.update(part.index.to_numpy("datetime64[us]").tobytes())
                digest.update(np.nan_to_num(part.to_numpy(), nan=-1).tobytes())
            else:
                digest.update(repr(part).encode())
        return digest.hexdigest()

    def __len__(self) -> int:
        return len(self.close)

    def __repr__(self) -> str:
        return f"Market({self.summary()})"


def _aligned_panels(close: pd.DataFrame, others: Mapping[str, pd.DataFrame | None]) -> Panels:
    """The closes and the other known panels, checked, in the order of their declarations."""
    for name in others:
        if name not in PANELS:
            raise TypeError(f"A Market takes no {name!r}. Its panels are {listing(PANELS, 25)}.")
    close = tidy_prices(close)
    if close.empty:
        raise DataError("The data holds no prices.")
    tables = {"close": close}
    for name, panel in PANELS.items():
        if (table := others.get(name)) is not None:
            tables[name] = panel.aligned(table, close)
    return Panels(tables, len(close))


def _column(table: pd.DataFrame, ticker: str, argument: str) -> pd.Series:
    if ticker not in table.columns:
        hint = suggestion(ticker, map(str, table.columns))
        raise DataError(f"{argument}={ticker!r} is not a ticker in the data. {hint}")
    return table[ticker]
