"""Users' files that hold something other than prices: sectors, holdings, scores or weights."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mofin.core import DataError, listing
from mofin.market import cells, files
from mofin.market.dated_text import dated_table
from mofin.market.headers import fields_in
from mofin.market.hints import Hints, Reading
from mofin.market.indexing import with_dates
from mofin.market.numerals import numerals
from mofin.market.tables import as_numbers, as_tickers, tidy_table

_TOTALS = r"(?i)(account |grand )?totals?:?"


def read_groups(path: Path) -> pd.Series:
    """The group of each ticker."""
    with files.reading(path):
        groups = _column(_by_ticker(path), ("group", "sector")).dropna()
        groups = groups[~groups.reset_index(allow_duplicates=True).duplicated().to_numpy()]
        return groups.set_axis(as_tickers(groups.index))


def read_holdings(path: Path) -> pd.Series:
    """The shares held of each ticker. Several lots of one add up."""
    with files.reading(path):
        text = _column(_by_ticker(path), ("shares", "quantity", "qty", "units"))
        shares = pd.Series(_numbers(text.to_frame())[:, 0], text.index)
        if shares.isna().any():
            raise DataError(f"{shares.index[shares.isna()][0]} has no number of shares.")
        return shares.groupby(level=0, sort=False).sum()


def read_numbers(path: Path) -> pd.DataFrame:
    """Columns of numbers by ticker, in which "5%" is 0.05 and an empty cell is NaN.

    The tickers are in the column that is called so, or else in the first. Columns of words, such
    as company names, are left out.
    """
    with files.reading(path):
        table = _by_ticker(path, first_will_do=True)
        table = table.iloc[:, np.flatnonzero(np.isfinite(numerals(table).values).any(axis=0))]
        if table.columns.empty:
            raise DataError("There is no column of plain numbers, such as 0.05 or 5%.")
        if not table.columns.is_unique:
            raise DataError(
                f"Two columns are named {table.columns[table.columns.duplicated()][0]}."
            )
        return pd.DataFrame(_numbers(table), as_tickers(table.index), table.columns)


def read_column(path: Path) -> pd.Series:
    """The one column of numbers in a file, by ticker, without its empty cells."""
    table = read_numbers(path)
    if table.shape[1] > 1:
        raise DataError(f"{path}: Give one column of numbers, not {listing(table.columns)}.")
    return table.iloc[:, 0].dropna()


def read_by_date(path: Path, date_format: str | None = None) -> pd.DataFrame:
    """A table of numbers, dates by tickers."""
    with files.reading(path):
        content, reading = next(iter(files.contents(path).values())), Reading(path.name)
        table = (
            dated_table(content, Hints(date_format=date_format), reading)
            if isinstance(content, bytes)
            else content
        )
        if isinstance(table.columns, pd.RangeIndex):
            raise DataError("The columns need a header line that names them.")
        table = with_dates(table, date_format, reading)
        return tidy_table(as_numbers(table, None, Hints(), reading))


def _by_ticker(path: Path, first_will_do: bool = False) -> pd.DataFrame:
    content = next(iter(files.contents(path).values()))
    table = _listed(content) if isinstance(content, bytes) else content
    if table.index.dtype.kind not in "iu":  # Parquet keeps tickers as its index
        table = table.reset_index(allow_duplicates=True)
    key = fields_in(table.columns).get("ticker")
    if key is None:
        if not first_will_do:
            raise DataError("A header line must name a column ticker.")
        if table.columns[0] and np.isfinite(numerals(table.columns.to_frame()).values).any():
            raise DataError("The first line holds numbers. It must name the columns.")
    names, rest = (
        table.iloc[:, key or 0].astype("str"),
        table.iloc[:, np.arange(table.shape[1]) != (key or 0)],
    )
    if (nameless := names.isna() & rest.notna().any(axis=1)).any():
        raise DataError(f"A line has {rest[nameless].iloc[0].dropna().iloc[0]!r} but no ticker.")
    # A footer is a sum, or a sentence with nothing beside it.
    is_footer = names.str.fullmatch(_TOTALS) & ~names.str.isupper() | (
        names.str.contains(" ") & rest.isna().all(axis=1)
    )
    listed: pd.DataFrame = rest.set_axis(names).iloc[np.flatnonzero(~is_footer)]
    return listed


def _listed(text: bytes) -> pd.DataFrame:
    """The cells under the first line that names a column of tickers, or else has two columns."""

    def labels(line: str) -> list[str]:
        return re.split(f"[{cells.SEPARATORS}]", line)

    def names_tickers(line: str) -> bool:
        return "ticker" in fields_in(labels(line)) and sum(map(bool, labels(line))) > 1

    found = cells.find(text, names_tickers) or cells.find(text, lambda x: len(labels(x)) > 1)
    if found is None:
        raise DataError("There must be a header of two or more columns.")
    table, ragged = found.table(width := len(found.first))
    if spilt := [row for row in ragged.values() if any(row[width:])]:
        raise DataError(f"The row of {spilt[0][0]} has more cells than the header.")
    table = table.iloc[1:].apply(lambda column: column.str.strip())
    if (table := table.mask(table == "").dropna(how="all")).empty:
        raise DataError("There is nothing below the header.")
    table = cells.under(found.first, table)
    table.attrs["continental"] = found.separator == ";"
    return table


def _column(table: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    found = [i for i, label in enumerate(table.columns) if {*names} & {*str(label).lower().split()}]
    if len(found) != 1:
        raise DataError(f"A header line must name the columns ticker and {names[0]}.")
    return table.iloc[:, found[0]]


def _numbers(table: pd.DataFrame) -> np.ndarray:
    try:
        values, unread, *_ = numerals(table, continental=table.attrs.get("continental", False))
    except DataError as error:
        raise DataError(
            f"{str(error).partition(' Pass')[0]} Write it plainly, as in 1200 or 1.2000."
        ) from None
    if (unread := unread | np.isinf(values)).any():
        row, column = np.argwhere(unread)[0]
        raise DataError(
            f"{table.index[row]} has {table.iat[row, column]!r} under {table.columns[column]}. "
            "Write a plain number such as 1200, 0.05 or 5%."
        )
    return values
