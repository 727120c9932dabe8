"""What an account held on every date: a chart, and a table of the date that the reader picks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mofin.objectives import FRACTION, MONEY
from mofin.reporting.packing import packed
from mofin.reporting.sortable import Column, SortableTable

_MANY_WEIGHTS = 300_000  # beyond which each is kept more coarsely
_FINE_DECIMALS = 8
_COARSE_DECIMALS = 5
_EQUITY_DIGITS = 13
_LARGEST_WEIGHT = 1e7  # only an account at the point of ruin comes near it


@dataclass(frozen=True, eq=False)
class Holdings:
    """Every position on every date. A click on the chart, or a date, fills the table.

    Attributes:
        title: The heading.
        figure: A plotly figure of the holdings by date, as plain data.
        caption: A sentence under the heading.
        weights: Fractions of equity, dates by tickers.
        equity: What those are fractions of, by date.
    """

    title: str
    figure: dict[str, Any]
    caption: str
    weights: pd.DataFrame
    equity: pd.Series

    @property
    def table(self) -> SortableTable:
        """The table's columns, with a row per ticker. The page's script fills them."""
        tickers = self.weights.columns.astype(str).to_series()
        blank = pd.Series(np.zeros(len(tickers)))
        least = f"{100 * 10.0**-self._decimals:.{self._decimals - 2}f}%"
        columns = [
            Column("Ticker", tickers),
            Column("Weight", blank, FRACTION, "Its share of equity. A minus is sold short."),
            Column("Value", blank, MONEY, f"In money, rounded to about {least} of equity."),
            Column("Held since", tickers.str[:0], explanation="When this position was opened."),
        ]
        return SortableTable("Holdings", columns)

    @property
    def _decimals(self) -> int:
        return _COARSE_DECIMALS if self.weights.size > _MANY_WEIGHTS else _FINE_DECIMALS

    @property
    def _equity_decimals(self) -> int:
        return _EQUITY_DIGITS - int(np.ceil(np.log10(max(self.equity.abs().max(), 1))))

    def to_json(self) -> dict[str, Any]:
        """Return what the page's script reads at first."""
        return {
            "figure": self.figure,
            "table": self.table.to_json(),
            "decimals": self._decimals,
            "equityDecimals": self._equity_decimals,
        }

    def arrays(self) -> list[dict[str, str | int]]:
        """Return the dates, the equity, each side's total and each ticker's weights, packed."""
        seconds = pd.DatetimeIndex(self.weights.index).tz_localize(None).as_unit("s")
        weights = self.weights.to_numpy().T.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        long = np.maximum(weights, 0).sum(axis=0)
        short = long - weights.sum(axis=0)
        scale = 10.0**self._decimals
        arrays = [
            seconds.to_numpy().astype(np.int64),
            np.round(self.equity.to_numpy() * 10.0**self._equity_decimals),
            np.round(long * scale),
            np.round(short * scale),
            np.round(weights * scale).ravel(),
        ]
        return [packed(array, as_changes=True) for array in arrays]
