"""Signals: a user's own numbers by date and ticker, as they were known at each bar."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Indices
from mofin.market.calendar import (
    local_days,
    rows_known_at,
    times_known,
)
from mofin.market.io.tables import tidy_table
from mofin.market.panels import Panels

SignalRows = pd.DataFrame | pd.Series

# A value stands until the next, but no longer than 18 months: an annual report, and a late one.
_MOST_DAYS_CARRIED = 548


class Signals(Mapping[str, pd.DataFrame]):
    """A market's signals by name, each a table with exactly its dates and tickers.

    Args:
        rows: Each signal's own rows, tidy, and dated when they became known.
        panels: Each signal at the market's bars.
    """

    def __init__(self, rows: Mapping[str, SignalRows], panels: Panels) -> None:
        self._rows = rows
        self._panels = panels

    @classmethod
    def aligned(cls, given: Mapping[str, SignalRows], close: pd.DataFrame) -> Self:
        """Return signals on the dates and tickers of some closes.

        Args:
            given: By name, a table of dates by tickers, or a Series by date for all tickers.
            close: The market's closes, which are tidy already.
        """
        if not isinstance(given, Mapping):
            raise TypeError('Give signals by name, as in signals={"value": table}.')
        if isinstance(given, Signals):
            rows = {name: given.rows(name) for name in given}
        else:
            rows = {name: _checked(name, table, close) for name, table in given.items()}
        tables = {name: _at_bars(table, close) for name, table in rows.items()}
        return cls(rows, Panels(tables, len(close)))

    def rows(self, name: str) -> SignalRows:
        """Return a signal's own rows up to the last bar, each dated when it became known.

        Args:
            name: The signal's name.
        """
        rows = self._rows[name]
        latest = rows_known_at(
            pd.DatetimeIndex(rows.index), pd.DatetimeIndex(self[name].index[-1:])
        )
        known = rows.iloc[: latest.max(initial=-1) + 1]
        if isinstance(known, pd.Series):
            return known
        return known.reindex(columns=self[name].columns)

    def cut(self, start: int | None, stop: int | None) -> Self:
        """Return the signals on some consecutive bars.

        Args:
            start: The position of the first bar, as in a slice.
            stop: The position after the last bar, as in a slice.
        """
        return type(self)(self._rows, self._panels.cut(start, stop)) if self._rows else self

    def take(self, bars: Indices, columns: Indices) -> Self:
        """Return the signals of some bars and tickers.

        Args:
            bars: The positions of the dates.
            columns: The positions of the tickers.
        """
        return type(self)(self._rows, self._panels.take(bars, columns)) if self._rows else self

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._panels[name]

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, SignalRows], Panels]]:
        # A copy, or a market sent to a worker, holds no later rows.
        return type(self), ({name: self.rows(name) for name in self}, self._panels)

    def __repr__(self) -> str:
        return f"Signals({', '.join(self)})"


NO_SIGNALS = Signals({}, Panels({}, 0))


def _checked(name: str, given: SignalRows, close: pd.DataFrame) -> SignalRows:
    if not isinstance(given, pd.DataFrame | pd.Series):
        raise TypeError(f"The signal {name} must be a DataFrame of dates by tickers.")
    dates = pd.DatetimeIndex(close.index)
    table = tidy_table(pd.DataFrame(given))
    is_intraday = len(np.unique(local_days(dates))) < len(dates)
    table = table.set_axis(times_known(pd.DatetimeIndex(table.index), is_intraday))
    if isinstance(given, pd.Series):
        return table.iloc[:, 0]
    if not table.columns.isin(close.columns).any():
        raise DataError(f"The signal {name} has none of the market's tickers.")
    return table.reindex(columns=close.columns)


def _at_bars(rows: SignalRows, close: pd.DataFrame) -> pd.DataFrame:
    """Each ticker's latest value that is known at each bar, unless it is too old."""
    dates = pd.DatetimeIndex(close.index)
    known = pd.DatetimeIndex(rows.index)
    table = rows.to_frame() if isinstance(rows, pd.Series) else rows.reindex(columns=close.columns)
    # An empty row goes first, for the bars at which none is known.
    values = np.vstack([np.full(table.shape[1], np.nan), table.to_numpy()])
    days = np.append(0, local_days(known).astype(int))
    positions = np.arange(len(values))[:, None]
    last_filled = np.maximum.accumulate(np.where(np.isnan(values), 0, positions), axis=0)
    latest = last_filled[rows_known_at(known, dates) + 1]
    age = local_days(dates).astype(int)[:, None] - days[latest]
    carried = np.where(age > _MOST_DAYS_CARRIED, np.nan, np.take_along_axis(values, latest, axis=0))
    spread = np.array(np.broadcast_to(carried, close.shape), order="F")
    return pd.DataFrame(spread, close.index, close.columns, copy=False)
