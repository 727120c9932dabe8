"""Users' files that hold something other than prices: scores, bounds or weights."""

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
from mofin.market.io.side_finding import fitting_tables, side_tables
from mofin.market.io.side_labels import Columns, SideFile, columns_like, places_of
from mofin.market.io.side_lines import matches, only_shares, without_totals
from mofin.market.io.side_tables import SideTable, joined
from mofin.market.io.spelling import respelt
from mofin.market.io.table_finding import dated_table
from mofin.market.io.tables import as_numbers, as_tickers, tidy_table

ByTicker = TypeVar("ByTicker", pd.Series, pd.DataFrame)

_CODES = {"isin", "cusip", "sedol", "figi", "cik", "identifier", "securityidentifier", "date"}
_ROUNDING = 0.02
_TOO_SMALL_TO_STATE = r"< ?0[.,]0+1 ?%?"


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
        places = table.named_in(file) or sorted({*_number_places(table), *found})
        values = table.checked_numbers(places)
        for column, place in enumerate(places):
            if place in found:
                values[:, column] = _as_fractions(table, place)
        names = pd.Index([spelling.get(plain(labels[place]), labels[place]) for place in places])
        if not names.is_unique:
            raise DataError(f"Two columns are named {names[names.duplicated()][0]}.")
        numbers = finished(pd.DataFrame(values, table.cells.index, names), tickers, file, notes)
        if tickers is not None:  # the columns of a covariance are tickers too
            numbers.columns, _ = respelt(names, numbers.index.intersection(list(tickers)))
        return numbers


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
        places = table.named_in(file) or _number_places(table)
        if len(places) > 1:
            places = table.places(called) or places
        if len(places) > 1:
            labels = listing(table.cells.columns[places])
            raise DataError(f"Give one column of numbers, not {labels}. {file.advice(called)}")
        if places == table.places("shares") and not table.named_in(file):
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
        labels, changes = respelt(labels, pd.Index(list(tickers)))
        found += [Note(text, NoteKind.DATA) for text in changes]
    table = table.set_axis(labels)
    if found:
        table.attrs["notes"] = [prefixed(f"{file.path.name}: ", note) for note in found]
    return table


def lines_of_assets(
    tables: list[SideTable], tickers: Iterable[str] | None
) -> tuple[SideTable, list[str]]:
    """Return the first table without a fund's cash, derivatives and unlisted holdings, and notes.

    Args:
        tables: Those of one file that have the needed columns.
        tickers: The market's, if they are known.
    """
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
    table, notes = lines_of_assets(tables, tickers)
    if not len(table.cells):
        raise DataError("There is nothing below the header.")
    return table, notes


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
