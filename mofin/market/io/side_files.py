"""Users' files that hold something other than prices: sectors, holdings, scores or weights."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, PathLike, listing
from mofin.market.io import files
from mofin.market.io.cells import SEPARATORS, find_table, labelled
from mofin.market.io.date_column import with_dates
from mofin.market.io.headers import Field, fields_in
from mofin.market.io.numbers import AmbiguousMarkError, read_cells
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading
from mofin.market.io.table_finding import dated_table
from mofin.market.io.tables import as_numbers, as_tickers, tidy_table

_TOTALS = r"(?i)(account |grand )?totals?:?"
# The words that a label may have. Errors name the first.
_GROUP_WORDS = ("group", "sector")
_GROUPING_WORDS = {*_GROUP_WORDS, "industry", "country", "region", "currency", "class", "rating"}
_AMOUNT_WORDS = {"weight", "percent"}
_IDENTIFIER_WORDS = {"name", "company", "security", "description", "date", "isin", "cusip", "sedol"}
_SHARES_WORDS = ("shares", "quantity", "qty", "units")


class _List(NamedTuple):
    """The cells of a file, and whether its style suggests decimal commas."""

    cells: pd.DataFrame
    continental: bool = False


def read_groups(path: PathLike) -> pd.Series:
    """Return the group of each ticker.

    Args:
        path: A file with the columns ticker, and group or sector.
    """
    path = Path(path).expanduser()
    with files.naming_errors(path):
        groups = _column_called(_by_ticker(path).cells, _GROUP_WORDS).dropna()
        is_repeated_line = groups.reset_index(allow_duplicates=True).duplicated().to_numpy()
        groups = groups[~is_repeated_line]
        return groups.set_axis(as_tickers(groups.index))


def read_groupings(path: PathLike) -> pd.DataFrame:
    """Return the group of each ticker in each grouping: tickers by groupings.

    Args:
        path: A file with the column ticker, and one for each grouping, such as sector and country.
            A column with a less usual label counts if it is text that some tickers share. Names,
            codes, dates and amounts are left out.
    """
    path = Path(path).expanduser()
    with files.naming_errors(path):
        cells = _by_ticker(path).cells
        cells = cells[~cells.reset_index(allow_duplicates=True).duplicated().to_numpy()]
        places = [place for place in range(cells.shape[1]) if _is_grouping(cells.iloc[:, place])]
        if not places:
            raise DataError(f"A header line must name the columns ticker and {_GROUP_WORDS[0]}.")
        return cells.iloc[:, places].set_axis(as_tickers(cells.index))


def read_holdings(path: PathLike) -> pd.Series:
    """Return the shares held of each ticker. Several lots of one add up.

    Args:
        path: A file with the columns ticker, and shares, quantity, qty or units.
    """
    path = Path(path).expanduser()
    with files.naming_errors(path):
        cells, continental = _by_ticker(path)
        text = _column_called(cells, _SHARES_WORDS)
        shares = pd.Series(_numbers(text.to_frame(), continental)[:, 0], text.index)
        if shares.isna().any():
            raise DataError(f"{shares.index[shares.isna()][0]} has no number of shares.")
        return shares.groupby(level=0, sort=False).sum()


def read_numbers(path: PathLike) -> pd.DataFrame:
    """Return columns of numbers by ticker, in which "5%" is 0.05 and an empty cell is NaN.

    Args:
        path: A file with tickers in the column that is called so, or else in the first. Columns
            of words, such as company names, are left out.
    """
    path = Path(path).expanduser()
    with files.naming_errors(path):
        cells, continental = _by_ticker(path, first_will_do=True)
        has_numbers = np.isfinite(read_cells(cells).values).any(axis=0)
        cells = cells.iloc[:, np.flatnonzero(has_numbers)]
        labels = cells.columns
        if labels.empty:
            raise DataError("There is no column of plain numbers, such as 0.05 or 5%.")
        if not labels.is_unique:
            raise DataError(f"Two columns are named {labels[labels.duplicated()][0]}.")
        return pd.DataFrame(_numbers(cells, continental), as_tickers(cells.index), labels)


def read_column(path: PathLike) -> pd.Series:
    """Return the one column of numbers in a file, by ticker, without its empty cells.

    Args:
        path: A file that `read_numbers` reads.
    """
    table = read_numbers(path)
    if table.shape[1] > 1:
        raise DataError(f"{path}: Give one column of numbers, not {listing(table.columns)}.")
    return table.iloc[:, 0].dropna()


def read_by_date(path: Path, date_format: str | None = None) -> pd.DataFrame:
    """Return a tidy table of numbers, dates by tickers.

    Args:
        path: A file with a column of dates, and a named column for each ticker.
        date_format: The strftime format of its dates, or None to find it.
    """
    options = ReadOptions(date_format=date_format)
    reading = Reading(path.name)
    with files.naming_errors(path):
        table = dated_table(files.first_content(path), options, reading)
        if isinstance(table.columns, pd.RangeIndex):
            raise DataError("The columns need a header line that names them.")
        table = with_dates(table, date_format, reading)
        return tidy_table(as_numbers(table, None, options, reading))


def read_cells_by_ticker(path: Path, encoding: str | None = None) -> pd.DataFrame | None:
    """Return a file's other cells by its column of tickers, or None if it has no such column.

    Args:
        path: Any file of a table.
        encoding: The encoding of a text file, or None to detect it.
    """
    content = next(iter(files.contents(path, encoding=encoding).values()))
    if isinstance(content, bytes):
        has_tickers = find_table(content, _names_tickers) is not None
    else:
        has_tickers = Field.TICKER in fields_in([*content.columns, *content.index.names])
    return _content_by_ticker(content).cells if has_tickers else None


def _by_ticker(path: Path, first_will_do: bool = False) -> _List:
    return _content_by_ticker(files.first_content(path), first_will_do)


def _content_by_ticker(content: bytes | pd.DataFrame, first_will_do: bool = False) -> _List:
    """A file's other columns by its column of tickers, without any footer."""
    table, continental = _from_text(content) if isinstance(content, bytes) else _List(content)
    if table.index.dtype.kind not in "iu":  # Parquet keeps tickers as its index
        table = table.reset_index(allow_duplicates=True)
    place = _ticker_column(table.columns, first_will_do)
    tickers = table.iloc[:, place].astype("str")
    rest = table.iloc[:, np.arange(table.shape[1]) != place]
    has_values = rest.notna().any(axis=1)
    if (nameless := tickers.isna() & has_values).any():
        raise DataError(f"A line has {rest[nameless].iloc[0].dropna().iloc[0]!r} but no ticker.")
    is_total = tickers.str.fullmatch(_TOTALS) & ~tickers.str.isupper()
    is_sentence = tickers.str.contains(" ") & ~has_values
    is_footer = is_total | is_sentence
    return _List(rest.set_axis(tickers).iloc[np.flatnonzero(~is_footer)], continental)


def _ticker_column(labels: pd.Index, first_will_do: bool) -> int:
    place = fields_in(labels).get(Field.TICKER)
    if place is not None:
        return place
    if not first_will_do:
        raise DataError("A header line must name a column ticker.")
    if labels[0] and np.isfinite(read_cells(labels.to_frame()).values).any():
        raise DataError("The first line holds numbers. It must name the columns.")
    return 0


def _from_text(text: bytes) -> _List:
    """The cells under the first line that names a column of tickers, or else has two columns."""
    found = find_table(text, _names_tickers) or find_table(text, _has_columns)
    if found is None:
        raise DataError("There must be a header of two or more columns.")
    width = len(found.first_row)
    table, ragged = found.as_text(width)
    for row in ragged.values():
        if any(row[width:]):
            raise DataError(f"The row of {row[0]} has more cells than the header.")
    table = table.iloc[1:].apply(lambda column: column.str.strip())
    table = table.mask(table == "").dropna(how="all")
    if table.empty:
        raise DataError("There is nothing below the header.")
    return _List(labelled(table, found.first_row), continental=found.separator == ";")


def _labels_in(line: str) -> list[str]:
    return re.split(f"[{SEPARATORS}]", line)


def _has_columns(line: str) -> bool:
    return len(_labels_in(line)) > 1


def _names_tickers(line: str) -> bool:
    labels = [label for label in _labels_in(line) if label]
    return len(labels) > 1 and Field.TICKER in fields_in(labels)


def _column_called(table: pd.DataFrame, words: tuple[str, ...]) -> pd.Series:
    """The one column that has any of these words in its label."""
    places = [
        place
        for place, label in enumerate(table.columns)
        if any(word in words for word in str(label).lower().split())
    ]
    if len(places) != 1:
        raise DataError(f"A header line must name the columns ticker and {words[0]}.")
    return table.iloc[:, places[0]]


def _is_grouping(column: pd.Series) -> bool:
    words = set(re.findall(r"[a-z]+", str(column.name).lower()))
    values = column.dropna()
    if values.empty:
        return False
    if words & _GROUPING_WORDS:
        return words.isdisjoint(_AMOUNT_WORDS)
    is_shared = values.groupby(level=0).first().duplicated().any()
    is_text = values.astype("str").str.contains(r"^[^\W\d]").all()
    return bool(is_shared and is_text and words.isdisjoint(_IDENTIFIER_WORDS))


def _numbers(cells: pd.DataFrame, continental: bool) -> Floats:
    try:
        numbers = read_cells(cells, continental=continental)
    except AmbiguousMarkError as error:  # these files take no `decimal`
        raise DataError(f"{error.doubt} Write it plainly, as in 1200 or 1.2000.") from None
    is_bad = numbers.unread | np.isinf(numbers.values)
    if is_bad.any():
        row, column = np.argwhere(is_bad)[0]
        raise DataError(
            f"{cells.index[row]} has {cells.iat[row, column]!r} under {cells.columns[column]}. "
            "Write a plain number such as 1200, 0.05 or 5%."
        )
    return numbers.values
