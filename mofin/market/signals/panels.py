"""`Signals`: the mapping that a Market holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, Note, listing
from mofin.market.calendar import local_days
from mofin.market.io.options import ReadOptions
from mofin.market.panels import Panels
from mofin.market.signals import coverage
from mofin.market.signals.history import SignalHistory
from mofin.market.signals.sources import SignalSource, read_signal


class UnknownSignalError(DataError, KeyError):
    """A market has no signal of some name."""

    __str__ = DataError.__str__  # a KeyError would put the message in quotes


class Signals(Mapping[str, pd.DataFrame]):
    """A market's signals by name, each a table with exactly its dates and tickers.

    Args:
        histories: Each signal's own rows. They may reach beyond the market.
        panels: Each signal at the market's bars.
        notes: What a reader should know about them.
    """

    def __init__(
        self, histories: Mapping[str, SignalHistory], panels: Panels, notes: Sequence[Note] = ()
    ) -> None:
        self._histories = histories
        self._panels = panels
        self.notes = tuple(notes)

    @classmethod
    def aligned(
        cls,
        given: Mapping[str, SignalSource],
        close: pd.DataFrame,
        options: ReadOptions | None = None,
    ) -> "Signals":
        """Return signals on the dates and tickers of some closes.

        Args:
            given: The source of each by its name, or another market's signals.
            close: The market's closes, which are tidy already.
            options: What settles a file that could be read two ways.
        """
        if isinstance(given, Signals):
            return given._moved_to(close)
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise TypeError('Give signals by name, as in signals={"value": table}.')
        histories = {}
        notes: list[Note] = []
        for name, source in given.items():
            history, reading_notes = read_signal(
                name, source, close.columns, options or ReadOptions()
            )
            histories[name] = replace(history, is_intraday=is_intraday(close))
            coverage.check_tickers(name, histories[name], close)
            coverage.check_dates(name, histories[name], close)
            notes += reading_notes
        return cls._on(histories, close, notes)

    @classmethod
    def _on(
        cls, histories: Mapping[str, SignalHistory], close: pd.DataFrame, notes: Sequence[Note]
    ) -> Self:
        used = {name: history.within(close) for name, history in histories.items()}
        tables = {name: history.at(close) for name, history in used.items()}
        notes = list(notes)
        for name, history in used.items():
            notes += coverage.coverage_notes(name, history, close)
        return cls(used, Panels(tables, len(close)), notes)

    def _moved_to(self, close: pd.DataFrame) -> Self:
        """From their own rows, so that old values do not pass for new ones on other bars."""
        if all(_same_axes(table, close) for table in self.values()):
            return self
        histories = {}
        for name, history in self._own_histories().items():
            coverage.check_tickers(name, history, close)
            histories[name] = replace(history, is_intraday=is_intraday(close))
        return self._on(histories, close, notes=())

    def _own_histories(self) -> dict[str, SignalHistory]:
        return {name: history.within(self[name]) for name, history in self._histories.items()}

    def cut(self, start: int | None, stop: int | None) -> Self:
        """Return the signals on some consecutive bars.

        Args:
            start: The position of the first bar, as in a slice.
            stop: The position after the last bar, as in a slice.
        """
        if not self._histories:
            return self
        return type(self)(self._histories, self._panels.cut(start, stop), self.notes)

    def take(self, rows: Indices, columns: Indices) -> Self:
        """Return the signals of some bars and tickers.

        Args:
            rows: The positions of the dates.
            columns: The positions of the tickers.
        """
        if not self._histories:
            return self
        return type(self)(self._histories, self._panels.take(rows, columns), self.notes)

    def changed_after(self, moment: pd.Timestamp, change: Callable[[Floats], Floats]) -> Self:
        """Return the signals with other values in the rows that become known after a moment.

        Args:
            moment: The date of the last bar that stays as it is.
            change: From all of one signal's own values to others: (rows, columns).
        """
        histories = {}
        for name, history in self._own_histories().items():
            rows = history.rows.copy()
            first = history.count_known_at(moment)
            rows.iloc[first:] = change(rows.to_numpy())[first:]
            histories[name] = replace(history, rows=rows)
        tables = {name: history.at(self[name]) for name, history in histories.items()}
        bars = max(map(len, tables.values()), default=0)
        return type(self)(histories, Panels(tables, bars), self.notes)

    def common_rows(self, name: str) -> pd.Series:
        """Return a signal's own values up to the last bar, with none carried to later dates.

        Args:
            name: A signal that is one value for all tickers, such as a factor's return.
        """
        bars = self[name]
        history = self._histories[name]
        if not history.is_common:
            raise DataError(f"The signal {name} differs by ticker. Give one Series by date.")
        return history.within(bars).rows.iloc[:, 0]

    def order_notes(self, close: pd.DataFrame) -> list[Note]:
        """Return notes on values that are late at the last bar, for someone about to trade.

        Args:
            close: The closes of their market.

        Raises:
            DataError: If a signal has ended, so that orders would rest on old values or none.
        """
        histories = self._own_histories()
        return [
            note for name in self for note in coverage.order_notes(name, histories[name], close)
        ]

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._histories:
            others = f", only {listing(self)}" if self else ""
            raise UnknownSignalError(
                f"This market has no signal {name}{others}. Give it as signals= to mofin.load, or "
                f"as --signal {name}=FILE."
            )
        return self._panels[name]

    def __contains__(self, name: object) -> bool:
        return name in self._histories

    def __iter__(self) -> Iterator[str]:
        return iter(self._histories)

    def __len__(self) -> int:
        return len(self._histories)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        # A copy, or a market sent to a worker, holds no later rows.
        return type(self), (self._own_histories(), self._panels, self.notes)

    def __repr__(self) -> str:
        return f"Signals({', '.join(self)})"


NO_SIGNALS = Signals({}, Panels({}, 0))


def is_intraday(close: pd.DataFrame) -> bool:
    """Return whether some day has several bars.

    Args:
        close: A market's closes.
    """
    return len(np.unique(local_days(pd.DatetimeIndex(close.index)))) < len(close)


def _same_axes(table: pd.DataFrame, close: pd.DataFrame) -> bool:
    return table.index.identical(close.index) and table.columns.equals(close.columns)
