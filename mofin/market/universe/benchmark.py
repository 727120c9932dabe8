"""`Benchmark`: all that a benchmark of weights holds, whichever tickers a market has kept."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, Note, NoteKind, prefixed
from mofin.market.calendar import date_label
from mofin.market.io.options import ReadOptions
from mofin.market.panels import Panels
from mofin.market.universe.sources import WeightsSource, has_ended, read_weights
from mofin.market.universe.weight_history import WeightHistory

_PREFIX = "The benchmark weights: "
_FIRST_LEVEL = 100.0
_MOST_NAMED = 3  # the tickers of a mix that its name shows


class Benchmark:
    """A benchmark that is given as weights, on a market's dates.

    Args:
        history: The weights as they were given.
        panels: `weights` and `close` at each bar.
        notes: What a reader should know about it.
    """

    def __init__(self, history: WeightHistory, panels: Panels, notes: Sequence[Note] = ()) -> None:
        self._history = history
        self._panels = panels
        self.notes = tuple(notes)

    @classmethod
    def aligned(
        cls,
        given: "WeightsSource | Benchmark",
        close: pd.DataFrame,
        options: ReadOptions | None = None,
    ) -> "Benchmark":
        """Return a benchmark at each bar of some closes.

        Args:
            given: Weights by ticker, a table or a file of them, or another market's benchmark.
            close: The market's closes, which are tidy already.
            options: What settles a file that could be read two ways.
        """
        if isinstance(given, Benchmark):
            return given._moved_to(close)
        try:
            amounts, notes = read_weights(given, close.columns, options or ReadOptions())
            history, texts = WeightHistory.of(amounts, close)
        except DataError as error:
            raise DataError(f"{_PREFIX}{error}") from error
        benchmark = cls._on(history, close, ())
        notes += [Note(text, NoteKind.DATA) for text in texts + benchmark._on_dates()]
        benchmark.notes = tuple(prefixed(_PREFIX, note) for note in notes)
        return benchmark

    @classmethod
    def _on(cls, history: WeightHistory, close: pd.DataFrame, notes: Sequence[Note]) -> Self:
        weights = pd.DataFrame(history.at(close), close.index, close.columns, copy=False)
        return cls(history, Panels({"weights": weights, "close": close}, len(close)), notes)

    def _moved_to(self, close: pd.DataFrame) -> Self:
        """With other closes for the tickers that they have, and its own for the rest."""
        whole = self.close.reindex(close.index)
        shared = close.columns.intersection(whole.columns)
        if close.index.identical(self.close.index) and whole[shared].equals(close[shared]):
            return self
        others = whole.drop(columns=shared)
        whole = pd.concat([close[shared], others], axis=1)[whole.columns]
        return self._on(self._history.within(self.weights), whole, self.notes)

    def _on_dates(self) -> list[str]:
        dates = self.weights.index
        is_known = ~np.isnan(self.weights.to_numpy()[:, 0])
        if not is_known.any():
            raise DataError(f"{_PREFIX}Their tickers have no prices on the dates that they cover.")
        texts = []
        if not is_known[0]:
            texts.append(f"They begin on {date_label(dates[is_known][0])}, and are unknown before.")
        rows = self._history.rows
        if not self.is_constant and has_ended(rows.index, dates[-1]):
            texts.append(f"The last are of {date_label(rows.index[-1])}, and drift from then on.")
        return texts

    @property
    def weights(self) -> pd.DataFrame:
        """Dates by tickers, after each close. A row adds up to 1, or is NaN if it is unknown."""
        return self._panels["weights"]

    @property
    def close(self) -> pd.DataFrame:
        """The closes of the same dates and tickers."""
        return self._panels["close"]

    @property
    def is_constant(self) -> bool:
        """Whether the same weights are restored at every bar."""
        return self._history.is_constant

    @property
    def constant_weights(self) -> dict[str, float] | None:
        """The weights by ticker if they are constant, or else None."""
        if not self.is_constant:
            return None
        weights = self._history.rows.iloc[0]
        return {str(ticker): float(weight) for ticker, weight in weights[weights > 0].items()}

    @property
    def name(self) -> str:
        """A label, such as "60% SPY, 40% AGG"."""
        weights = self.constant_weights
        if weights is None or len(weights) > _MOST_NAMED:
            return "index"
        return ", ".join(f"{weight:.0%} {ticker}" for ticker, weight in weights.items())

    def prices(self) -> pd.Series:
        """Return what holding the weights is worth at each bar, from 100 and without costs."""
        weights = self.weights.to_numpy()
        marks = self.close.ffill().to_numpy()
        with np.errstate(invalid="ignore", divide="ignore"):
            returns = np.nansum(weights[:-1] * (marks[1:] / marks[:-1] - 1), axis=1)
        levels = _FIRST_LEVEL * np.cumprod(np.append(1.0, 1 + returns))
        has_begun = np.logical_or.accumulate(~np.isnan(weights[:, 0]))
        return pd.Series(np.where(has_begun, levels, np.nan), self.close.index, name=self.name)

    def cut(self, start: int | None, stop: int | None) -> Self:
        """Return the benchmark on some consecutive bars.

        Args:
            start: The position of the first bar, as in a slice.
            stop: The position after the last bar, as in a slice.
        """
        return type(self)(self._history, self._panels.cut(start, stop), self.notes)

    def take(self, rows: Indices) -> Self:
        """Return the whole benchmark on some bars.

        Args:
            rows: The positions of the dates.
        """
        if len(rows) == self._panels.bars:
            return self
        panels = self._panels.take(rows, np.arange(self.close.shape[1]))
        return type(self)(self._history, panels, self.notes)

    def changed_after(self, moment: pd.Timestamp, change: Callable[[Floats], Floats]) -> Self:
        """Return it with other weights in the rows that become known after a moment.

        Args:
            moment: The date of the last bar that stays as it is.
            change: From all the given rows to others: (rows, assets).
        """
        if self.is_constant:
            return self
        history = self._history.within(self.weights)
        rows = history.rows.copy()
        first = history.count_known_at(moment)
        rows.iloc[first:] = change(rows.to_numpy())[first:]
        return self._on(replace(history, rows=rows), self.close, self.notes)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        # A copy, or a market sent to a worker, holds no later rows.
        return type(self), (self._history.within(self.weights), self._panels, self.notes)
