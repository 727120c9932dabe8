"""Files that put tickers in groups, such as sectors and countries."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mofin.core import PathLike
from mofin.market.io import files
from mofin.market.io.side_files import finished, lines_of_assets
from mofin.market.io.side_finding import fitting_tables
from mofin.market.io.side_labels import Columns, SideFile
from mofin.market.io.side_tables import SideTable

# The words that a label may have.
_GROUPING_WORDS = {
    "group",
    "sector",
    "industry",
    "country",
    "region",
    "currency",
    "class",
    "rating",
}
_AMOUNT_WORDS = {"weight", "percent"}
_IDENTIFIER_WORDS = {"name", "company", "security", "description", "date", "isin", "cusip", "sedol"}


def read_groups(
    path: PathLike, *, columns: Columns | None = None, tickers: Iterable[str] | None = None
) -> pd.Series:
    """Return the group of each ticker.

    Args:
        path: A file with the columns ticker, and group or sector.
        columns: The file's own labels where they are not found, as in {"group": "Branche"}.
        tickers: The market's, so that "brk.b" is read as its BRK-B.
    """
    file = SideFile.of(path, columns)
    with files.naming_errors(file.path):
        tables = fitting_tables(file, lambda table: len(table.places("group")) == 1, "group")
        table, _ = lines_of_assets(tables, tickers)
        groups = _once_each(table.cells.iloc[:, table.places("group")].dropna())
        return finished(groups.iloc[:, 0], tickers, file)


def read_groupings(
    path: PathLike, *, columns: Columns | None = None, tickers: Iterable[str] | None = None
) -> pd.DataFrame:
    """Return the group of each ticker in each grouping: tickers by groupings.

    Args:
        path: A file with the column ticker, and one for each grouping, such as sector and country.
            A column with a less usual label counts if it is text that some tickers share. Names,
            codes, dates, remarks and amounts are left out.
        columns: The file's own labels, as in {"ticker": "Code", "sector": "Branche"}. If any
            groupings are named, they are the only ones.
        tickers: The market's, so that "brk.b" is read as its BRK-B.
    """
    file = SideFile.of(path, columns)

    def places(table: SideTable) -> list[int]:
        others = np.delete(np.arange(table.cells.shape[1]), table.places("remark")).tolist()
        return table.named_in(file) or [i for i in others if _is_grouping(table.cells.iloc[:, i])]

    with files.naming_errors(file.path):
        table, _ = lines_of_assets(fitting_tables(file, places, "group"), tickers)
        if not (found := places(table)):
            raise file.lacks(table.header, "group")
        return finished(_once_each(table.cells.iloc[:, found]), tickers, file)


def _once_each(cells: pd.DataFrame) -> pd.DataFrame:
    if cells.index.is_unique:
        return cells
    return cells[~cells.reset_index(allow_duplicates=True).duplicated().to_numpy()]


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
