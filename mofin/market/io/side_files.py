"""Users' files that hold something other than prices: groups, scores, bounds or weights."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask, Note, NoteKind, PathLike, listing, prefixed
from mofin.market.io import files
from mofin.market.io.date_column import with_dates
from mofin.market.io.headers import plain
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading
from mofin.market.io.side_labels import Columns, SideFile, columns_like, places_of
from mofin.market.io.side_lines import matches, only_shares, without_totals
from mofin.market.io.side_tables import SideTable, fitting_tables, joined, side_tables
from mofin.market.io.spelling import respelt
from mofin.market.io.table_finding import dated_table
from mofin.market.io.tables import as_numbers, as_tickers, tidy_table

ByTicker = TypeVar("ByTicker", pd.Series, pd.DataFrame)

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
_CODES = {"isin", "cusip", "sedol", "figi", "cik", "identifier", "securityidentifier", "date"}
_ROUNDING = 0.02
_TOO_SMALL_TO_STATE = r"< ?0[.,]0+1 ?%?"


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
        table, _ = _lines_of_assets(tables, tickers)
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
        return _named(table, file) or [i for i in others if _is_grouping(table.cells.iloc[:, i])]

    with files.naming_errors(file.path):
        table, _ = _lines_of_assets(fitting_tables(file, places, "group"), tickers)
        if not (found := places(table)):
            raise file.lacks(table.header, "group")
        return finished(_once_each(table.cells.iloc[:, found]), tickers, file)


def read_numbers(
    path: PathLike,
    *,
    columns: Columns | None = None,
    tickers: Iterable[str] | None = None,
    expected: Sequence[str] = (),
) -> pd.DataFrame:
    """Return columns of numbers by ticker, in which "5%" is 0.05 and an empty cell is NaN.

    Args:
        path: A file with tickers in the column that is called so, or else in the first. Columns
            of words, such as names and remarks, are left out.
        columns: The file's own labels, as in {"ticker": "Code", "esg": "Overall"}. If any columns
            of numbers are named, they are the only ones.
        tickers: The market's, so that "brk.b" is read as its BRK-B.
        expected: Labels, such as "min_weight". A column gets that spelling
            even if it is called "Min weight (%)", and its 5 is then 0.05.
    """
    file = SideFile.of(path, columns)
    spelling = {plain(label): label for label in expected}
    with files.naming_errors(file.path):
        table, notes = _table_of_numbers(file, tickers)
        labels = table.cells.columns.tolist()
        found = [place for place, label in enumerate(labels) if plain(label) in spelling]
        places = _named(table, file) or sorted({*_number_places(table), *found})
        values = table.checked_numbers(places)
        for column, place in enumerate(places):
            if place in found:
                values[:, column] = _as_fractions(table, place)
        names = pd.Index([spelling.get(plain(labels[place]), labels[place]) for place in places])
        if not names.is_unique:
            raise DataError(f"Two columns are named {names[names.duplicated()][0]}.")
        if tickers is not None:  # as those of a covariance are
            names, _ = respelt(names, pd.Index(list(tickers)).intersection(_spelt(table, tickers)))
        return finished(pd.DataFrame(values, table.cells.index, names), tickers, file, notes)


def read_column(
    path: PathLike,
    *,
    columns: Columns | None = None,
    tickers: Iterable[str] | None = None,
    called: Literal["weight", "mean", "budget"] = "weight",
) -> pd.Series:
    """Return a file's one column of numbers, or the one that is asked for, without blanks.

    Args:
        path: A file that `read_numbers` reads. Under "Weight (%)", 5 is 0.05.
        columns: The file's own labels, as in {"ticker": "Code", "weight": "Share of fund"}.
        tickers: The market's, so that "brk.b" is read as its BRK-B.
        called: What the column holds, by which it is found among others.
    """
    file = SideFile.of(path, columns)
    with files.naming_errors(file.path):
        table, notes = _table_of_numbers(file, tickers)
        places = _named(table, file) or _number_places(table)
        if len(places) > 1 and len(places := table.places(called) or places) > 1:
            labels = listing(table.cells.columns[places])
            raise DataError(f"Give one column of numbers, not {labels}. {file.advice(called)}")
        if places == table.places("shares") and not _named(table, file):
            raise DataError(f"It has numbers of shares, and no {called}. {file.advice(called)}")
        label = table.cells.columns[places[0]]
        if (is_tiny := matches(table.cells.iloc[:, places[0]], _TOO_SMALL_TO_STATE)).any():
            notes.append(f"Left out, as too small to state: {listing(table.cells.index[is_tiny])}.")
            table = table.where(~is_tiny)
        column = pd.Series(_as_fractions(table, places[0]), table.cells.index, name=label)
        return finished(column.dropna(), tickers, file, notes)


def read_by_date(path: PathLike, date_format: str | None = None) -> pd.DataFrame:
    """Return a tidy table of numbers, dates by tickers.

    Args:
        path: A file with a column of dates, and a named column for each ticker.
        date_format: The strftime format of its dates, or None to find it.
    """
    file = SideFile.of(path)
    options = ReadOptions(date_format=date_format)
    reading = Reading(file.path.name)
    with files.naming_errors(file.path):
        table = dated_table(files.first_content(file.path), options, reading)
        if isinstance(table.columns, pd.RangeIndex):
            raise DataError("The columns need a header line that names them.")
        table = with_dates(file.renamed(table), date_format, reading)
        return tidy_table(as_numbers(_without_remarks(table), None, options, reading))


def read_cells_by_ticker(
    file: SideFile, encoding: str | None, is_whole: bool = True
) -> pd.DataFrame | None:
    """Return a file's other cells by its column of tickers, or None if it has no such column.

    Args:
        file: Any file of a table.
        encoding: The encoding of a text file, or None to detect it.
        is_whole: Whether each line must have a ticker, and a cell for each label.
    """
    tables = [table for table in side_tables(file, encoding) if isinstance(table, SideTable)]
    if not tables:
        return None
    table = without_totals(joined(tables))
    if not len(table.cells):
        raise DataError("There is nothing below the header.")
    if is_whole:
        table.check_lines()
    return _without_remarks(table.cells)


def finished(
    table: ByTicker, tickers: Iterable[str] | None, file: SideFile, notes: Sequence[str] = ()
) -> ByTicker:
    """Return what was read, by distinct tickers as the market spells them, with notes in `attrs`.

    Args:
        table: By the file's tickers.
        tickers: The market's, if they are known.
        file: The file, which each note names.
        notes: What was left out or added up.
    """
    labels = as_tickers(table.index)
    found = [Note(text, NoteKind.EXCLUSION) for text in notes]
    if tickers is not None:
        spelling = respelt(labels, pd.Index(list(tickers)))
        labels = spelling[0]
        found += [Note(text, NoteKind.DATA) for text in spelling[1]]
    table = table.set_axis(labels)
    if found:
        table.attrs["notes"] = [prefixed(f"{file.path.name}: ", note) for note in found]
    return table


def _spelt(table: SideTable, tickers: Iterable[str]) -> pd.Index:
    return respelt(table.cells.index, pd.Index(list(tickers)))[0]


def _lines_of_assets(
    tables: list[SideTable], tickers: Iterable[str] | None
) -> tuple[SideTable, list[str]]:
    """Without a fund's cash and derivatives, or its holdings that have a name but no ticker."""
    table, notes = only_shares(joined(tables), tickers)
    if any(other.header != table.header for other in tables):
        notes.append("It holds several tables; only the first was read.")
    if places := table.places("name"):
        names = table.cells.iloc[:, places[0]]
        reasons = {
            "for want of a ticker": (names.index == "") & names.notna().to_numpy(),
            "as companies that share a ticker": _are_namesakes(table, names, tickers),
        }
        for reason, is_left_out in reasons.items():
            if is_left_out.any():
                notes.append(f"Left out, {reason}: {listing(names[is_left_out], 4)}.")
        table = table.where(~np.any(list(reasons.values()), axis=0))
    table.check_lines()
    return table, notes


def _are_namesakes(table: SideTable, names: pd.Series, tickers: Iterable[str] | None) -> Mask:
    """A global fund has one ticker on several exchanges. If the prices have it, it is an error."""
    exchanges = columns_like("exchange|location", table.cells)
    if names.index.is_unique or exchanges.empty:
        return np.zeros(len(names), bool)
    counts = pd.concat([names, exchanges.iloc[:, 0]], axis=1).groupby(level=0).transform("nunique")
    is_foreign = ~names.index.isin(["", *(() if tickers is None else tickers)])
    return np.asarray((counts > 1).all(axis=1).to_numpy() & is_foreign)


def _table_of_numbers(file: SideFile, tickers: Iterable[str] | None) -> tuple[SideTable, list[str]]:
    lack = "There is no column of plain numbers, such as 0.05 or 5%."
    tables = fitting_tables(file, _number_places, "weight", lack, first_will_do=True)
    table, notes = _lines_of_assets(tables, tickers)
    if not len(table.cells):
        raise DataError("There is nothing below the header.")
    return table, notes


def _named(table: SideTable, file: SideFile) -> list[int]:
    """The columns that the user named, other than the tickers."""
    return [place for place, label in enumerate(table.cells.columns) if label in file.columns]


def _number_places(table: SideTable) -> list[int]:
    """The columns with a number in them, unless they are names, codes or remarks."""
    words = {*table.places("name"), *table.places("remark")}
    words |= {place for place, x in enumerate(table.cells.columns) if plain(x) in _CODES}
    words = {i for i in words if table.cells.columns[i] not in table.cells.index}  # a covariance's
    has_numbers = np.isfinite(table.numbers.values).any(axis=0)
    return [i for i in np.flatnonzero(has_numbers).tolist() if i not in words]


def _as_fractions(table: SideTable, place: int) -> Floats:
    """A column's numbers, which are in percent if its label says so."""
    values = table.checked_numbers([place])[:, 0]
    label = str(table.cells.columns[place])
    signs = table.numbers.has_percent_sign
    is_bare = np.abs(values) > 0 if signs is None else (np.abs(values) > 0) & ~signs[:, place]
    if not (re.search(r"(?i)%|percent\b|pct\b", label) and is_bare.any()):
        return values
    if abs(np.nansum(values) - 1) <= _ROUNDING:
        return values  # they are fractions all the same
    total = np.nansum(np.where(is_bare, values, 100 * values))
    if np.nanmax(np.abs(values)) <= 1 and abs(total / 100 - 1) > _ROUNDING:
        raise DataError(
            f"{values[is_bare][0]:g} under {label} could be a fraction or a percentage. Write each "
            "with its %, or take the % out of the label."
        )
    return np.where(is_bare, values / 100, values)


def _without_remarks(cells: pd.DataFrame) -> pd.DataFrame:
    remarks = [i for i in places_of("remark", cells.columns) if not str(cells.columns[i]).isupper()]
    return cells.iloc[:, np.delete(np.arange(cells.shape[1]), remarks)] if remarks else cells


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
