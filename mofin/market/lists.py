"""Users' files that hold something other than prices: sectors, holdings, scores or weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market import files, layouts
from mofin.market.tables import as_tickers, tidy

_TICKER_NAMES = ("ticker", "symbol")
_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan")


def _read_by_ticker(path: Path, value_names: Sequence[str]) -> pd.Series:
    """The text in the value column, by ticker. The header must name both columns."""
    with files.reading(path):
        table = files.read_table(path, as_text=True)
        header = [str(name).lower() for name in table.columns]
        tickers = [i for i, name in enumerate(header) if name in _TICKER_NAMES]
        values = [i for i, name in enumerate(header) if any(x in name.split() for x in value_names)]
        if len(tickers) != 1 or len(values) != 1:
            raise DataError(f"The first line must name the columns ticker and {value_names[0]}.")
        names, cells = (table.iloc[:, i].astype("str").str.strip() for i in tickers + values)
        if (names.isna() & cells.notna()).any():
            raise DataError(f"A line has {cells[names.isna()].dropna().iloc[0]!r} but no ticker.")
        return cells.set_axis(names)[names.notna().to_numpy()]


def read_groups(path: Path) -> pd.Series:
    """The group of each ticker."""
    groups = _read_by_ticker(path, ("group", "sector")).dropna()
    groups = groups[~groups.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    with files.reading(path):
        return groups.set_axis(as_tickers(groups.index))


def read_holdings(path: Path) -> pd.Series:
    """The shares held of each ticker. Several lots of one add up."""
    text = _read_by_ticker(path, ("shares", "quantity", "qty", "units"))
    shares = pd.to_numeric(text, errors="coerce")
    if shares.isna().any():
        ticker, typed = next(iter(text[shares.isna()].fillna("").items()))
        raise DataError(
            f"{path}: {ticker} has {typed!r} shares. Write a plain number such as 1200."
        )
    return shares.groupby(level=0, sort=False).sum()


def read_numbers(path: Path) -> pd.DataFrame:
    """Columns of numbers by ticker, in which "5%" is 0.05 and an empty cell is NaN.

    The tickers are in the column named ticker or symbol, or else in the first. Columns of words,
    such as company names, are left out.
    """
    with files.reading(path):
        table = files.read_table(path, as_text=True)
        if table.index.dtype.kind not in "iu":  # Parquet keeps tickers as its index
            table = table.reset_index(allow_duplicates=True)
        header = [str(name) for name in table.columns]
        key = next((i for i, name in enumerate(header) if name.lower() in _TICKER_NAMES), 0)
        if table.iloc[:, key].isna().any():
            raise DataError("A line has no ticker.")
        text = table.astype("str").set_axis(as_tickers(pd.Index(table.iloc[:, key])))
        columns = [_numeric_column(text.iloc[:, i]) for i in range(len(header)) if i != key]
        if not (numbers := [column for column in columns if column.notna().any()]):
            raise DataError("There is no column of plain numbers, such as 0.05 or 5%.")
        if header[key].lower() not in ("", *_TICKER_NAMES) and _parsed(header).notna().any():
            raise DataError("The first line holds numbers. It must name the columns.")
        found = pd.concat(numbers, axis=1)
        if not found.columns.is_unique:
            raise DataError(
                f"Two columns are named {found.columns[found.columns.duplicated()][0]}."
            )
        return found


def read_column(path: Path) -> pd.Series:
    """The one column of numbers in a file, by ticker, without its empty cells."""
    table = read_numbers(path)
    if table.shape[1] > 1:
        raise DataError(f"{path}: Give one column of numbers, not {listing(table.columns)}.")
    return table.iloc[:, 0].dropna()


def _parsed(cells: "Sequence[str] | pd.Series") -> pd.Series:
    text = pd.Series(cells, dtype="str").str.strip()
    numbers = pd.to_numeric(text.str.removesuffix("%").str.strip(), errors="coerce").astype(float)
    return (numbers / np.where(text.str.endswith("%"), 100, 1)).where(np.isfinite(numbers))


def _numeric_column(cells: pd.Series) -> pd.Series:
    """A column as numbers. One that holds only words comes back empty."""
    numbers = _parsed(cells)
    unread = cells[numbers.isna() & ~cells.fillna("").str.strip().str.lower().isin(_BLANKS)]
    if len(unread) and numbers.notna().any():
        raise DataError(
            f"{unread.index[0]} has {unread.iloc[0]!r} under {cells.name}. Write a plain number "
            "such as 0.05 or 5%."
        )
    return numbers


def read_by_date(path: Path, date_format: str | None = None) -> pd.DataFrame:
    """A table of numbers, dates by tickers."""
    with files.reading(path):
        return tidy(layouts.with_dates(files.read_table(path), date_format))
