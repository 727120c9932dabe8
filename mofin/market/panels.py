"""The panels of a Market: its tables of dates by tickers. Each is declared in one line, here."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import Any, Generic, Literal, NoReturn, Self, TypeVar, cast, overload

import numpy as np
import pandas as pd

from mofin.core import DataError, Indices
from mofin.market.calendar import date_label
from mofin.market.io.tables import tidy_prices, tidy_table

Table = TypeVar("Table", bound=pd.DataFrame | None)


class PanelKind(Enum):
    """What a panel's values are, which decides how they are checked, adjusted and converted.

    Attributes:
        PRICE: Money for one share. It is positive, and changes with the currency.
        QUANTITY: A number of shares. A source with nothing but zeros does not know it.
    """

    PRICE = auto()
    QUANTITY = auto()


@dataclass
class Panel(Generic[Table]):
    """The declaration of one panel, which is also the attribute that gives it on a Market.

    Attributes:
        kind: What its values are.
        over_period: How the values of several days make that of a week or a month.
        lenient: Whether a bad value counts as missing. Otherwise it is an error.
        fingerprinted: Whether it counts towards `Market.fingerprint`.
    """

    kind: PanelKind
    over_period: Literal["first", "max", "min", "last", "sum"]
    _: KW_ONLY
    lenient: bool = False
    fingerprinted: bool = True

    def aligned(self, table: pd.DataFrame, close: pd.DataFrame) -> pd.DataFrame:
        """Return a checked copy of a table, on the dates and tickers of the closes.

        Args:
            table: This panel's values, dates by tickers.
            close: The market's closes, which are tidy already.
        """
        table = tidy_table(table).reindex_like(close)
        if self.kind is PanelKind.PRICE:
            if self.lenient:
                return without_bad_prices(table)
            table = tidy_prices(table).reindex_like(close)
            _check_zeros(self._name, table, close)
        return table

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, market: None, owner: type) -> Self: ...
    @overload
    def __get__(self, market: "DeclaredPanels", owner: type) -> Table: ...
    def __get__(self, market: "DeclaredPanels | None", owner: type) -> Self | Table:
        if market is None:
            return self
        return cast(Table, market.panels.get(self._name))

    def __set__(self, market: "DeclaredPanels", table: NoReturn) -> None:
        raise AttributeError(f"A market's panels are fixed. Use market.replace({self._name}=...).")


OptionalPanel = Panel[pd.DataFrame | None]


class DeclaredPanels:
    """The table of panels. One more line here gives a Market one more.

    Each is then an attribute and a keyword, is cut, selected and joined with the closes, and is
    read from a file's column of that name. Prices from such a column are adjusted as the close is.
    """

    panels: "Panels"

    close: Panel[pd.DataFrame] = Panel(PanelKind.PRICE, "last")
    volume: OptionalPanel = Panel(PanelKind.QUANTITY, "sum")
    unadjusted: OptionalPanel = Panel(PanelKind.PRICE, "last")
    # Stored studies resume by the fingerprint of a file, and those fingerprints lack these three.
    open: OptionalPanel = Panel(PanelKind.PRICE, "first", lenient=True, fingerprinted=False)
    high: OptionalPanel = Panel(PanelKind.PRICE, "max", lenient=True, fingerprinted=False)
    low: OptionalPanel = Panel(PanelKind.PRICE, "min", lenient=True, fingerprinted=False)


PANELS: Mapping[str, Panel[Any]] = {
    name: panel for name, panel in vars(DeclaredPanels).items() if isinstance(panel, Panel)
}


def without_bad_prices(prices: pd.DataFrame) -> pd.DataFrame:
    """Return prices with NaN in place of any that is not positive and finite.

    Args:
        prices: Floats, dates by tickers.
    """
    values = prices.to_numpy()
    kept = np.where((values > 0) & (values < np.inf), values, np.nan)
    return pd.DataFrame(kept, prices.index, prices.columns, copy=False)


def _check_zeros(name: str, prices: pd.DataFrame, close: pd.DataFrame) -> None:
    """Refuse a zero that the closes do not show to be a total loss."""
    is_false = (prices.to_numpy() == 0) & (close.to_numpy() > 0)
    if is_false.any():
        row, column = np.argwhere(is_false)[0]
        raise DataError(
            f"{close.columns[column]} has a price of 0 on {date_label(close.index[row])} in "
            f"{name}, but not in its close. Leave a missing price empty."
        )


@dataclass(slots=True)
class _PendingCut:
    """Some rows of a table, which have not been taken from it yet."""

    table: pd.DataFrame
    rows: range


class Panels(Mapping[str, pd.DataFrame]):
    """The known panels of one market, by name.

    A backtest cuts its market at every decision, so a panel is cut only when it is first read.

    Args:
        tables: Tables that all have the same dates and tickers.
        bars: How many dates that is.
    """

    def __init__(self, tables: Mapping[str, pd.DataFrame | _PendingCut], bars: int) -> None:
        self._tables = dict(tables)
        self.bars = bars

    def cut(self, start: int | None, stop: int | None) -> "Panels":
        """Return some consecutive rows of every panel.

        Args:
            start: The position of the first row, as in a slice.
            stop: The position after the last row, as in a slice.
        """
        rows = range(self.bars)[start:stop]
        cuts = {}
        for name, table in self._tables.items():
            if isinstance(table, _PendingCut):
                cuts[name] = _PendingCut(table.table, table.rows[start:stop])
            else:
                cuts[name] = _PendingCut(table, rows)
        return Panels(cuts, len(rows))

    def take(self, rows: Indices, columns: Indices) -> "Panels":
        """Return some rows and columns of every panel.

        Args:
            rows: The positions of the dates.
            columns: The positions of the tickers.
        """
        taken = {name: table.take(columns, axis=1).take(rows) for name, table in self.items()}
        return Panels(taken, len(rows))

    def __getitem__(self, name: str) -> pd.DataFrame:
        table = self._tables[name]
        if isinstance(table, _PendingCut):
            table = table.table.iloc[table.rows.start : table.rows.stop]
            self._tables[name] = table
        return table

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __reduce__(self) -> tuple[type["Panels"], tuple[dict[str, pd.DataFrame], int]]:
        # A copy, or a market sent to a worker, holds its own rows and no later ones.
        return Panels, (dict(self), self.bars)

    def __repr__(self) -> str:
        return f"Panels({', '.join(self)})"
