"""From a user's table or file to the members at each bar, or to a benchmark's rows of weights."""

import os
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, PathLike, listing
from mofin.market.calendar import date_label, local_days, rows_known_at, times_known
from mofin.market.io import files
from mofin.market.io.dates import read_dates
from mofin.market.io.headers import Field, field_of, fields_in, plain
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading
from mofin.market.io.side_files import read_cells_by_ticker, read_column
from mofin.market.io.side_labels import SideFile, places_of
from mofin.market.io.tables import as_tickers, folded_tickers
from mofin.market.signals.history import SignalHistory
from mofin.market.signals.panels import is_intraday
from mofin.market.signals.sources import read_rows, spelt_as

MembersSource = pd.DataFrame | PathLike
WeightsSource = Mapping[str, float] | pd.Series | pd.DataFrame | PathLike

# What the columns of a spell are called, as `plain` gives them, with or without "date".
_STARTS = ("start", "from", "begin", "joined", "added", "entry", "in", "since", "mbrstartdt")
_ENDS = ("end", "ending", "to", "thru", "until", "left", "removed", "exit", "out", "mbrenddt")
_STILL_A_MEMBER = ("", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "present", "current")
_WEIGHT_LABELS = ("weight", "weights")


def read_members(
    source: MembersSource, close: pd.DataFrame, options: ReadOptions
) -> tuple[pd.DataFrame, list[Note]]:
    """Return who is a member at each bar, dates by all the source's tickers, and notes.

    Args:
        source: Rows of ticker, start and end; rows of date and ticker; or a wide or long table.
        close: The market's closes.
        options: What settles a file that could be read two ways.
    """
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise TypeError(
            "members must be a table or a file: dates by tickers, or rows of ticker, start and "
            "end. For a fixed list of tickers, use market.select."
        )
    dates = pd.DatetimeIndex(close.index)
    reading = Reading("members")
    cells = _cells_by_ticker(source, options)
    if cells is not None and _column_among(cells, _STARTS) is not None:
        table = _from_spells(_in_one_spelling(cells, close.columns), dates, options)
    else:
        if cells is not None and [field_of(label) for label in cells.columns] == [Field.DATE]:
            source = _from_lists(cells)
        elif cells is not None and _is_undated(cells):
            raise DataError(
                "Beside its tickers there must be columns start and end, or date. It has "
                f"{listing(cells.columns) or 'no others'}."
            )
        rows, reading = read_rows("member", source, close.columns, options)
        _check_not_negative(rows)
        known = times_known(pd.DatetimeIndex(rows.index), is_intraday(close))
        if has_ended(known, dates[-1]):
            reading.add_note(
                f"The last are of {date_label(rows.index[-1])}, and stand from then on."
            )
        row_of_bar = rows_known_at(known, dates)
        is_member = (rows.to_numpy() > 0)[row_of_bar] & (row_of_bar >= 0)[:, None]
        table = pd.DataFrame(is_member, dates, rows.columns)
    return spelt_as(close.columns, table, reading), list(reading.notes)


def read_weights(
    source: WeightsSource, tickers: pd.Index, options: ReadOptions
) -> tuple[pd.DataFrame | pd.Series, list[Note]]:
    """Return a benchmark's amounts, by ticker if constant or else dates by tickers, and notes.

    Args:
        source: Amounts by ticker, or a wide or long table of them by date, or a file of either.
        tickers: The market's.
        options: What settles a file that could be read two ways.
    """
    if not isinstance(source, Mapping | pd.Series | pd.DataFrame | str | os.PathLike):
        raise TypeError(
            'benchmark_weights must be weights by ticker, as in {"SPY": 0.6, "AGG": 0.4}, a table '
            f"of them by date, or a file, not {type(source).__name__}."
        )
    reading = Reading("benchmark weights")
    constant = _constant_weights(source, tickers, options, reading)
    if constant is not None:
        return spelt_as(tickers, constant.to_frame().T, reading).iloc[0], list(reading.notes)
    assert not isinstance(source, Mapping)
    try:
        rows, reading = read_rows("weight", source, tickers, options)
    except DataError:
        if (column := _unlabelled_column(source, tickers)) is None:
            raise
        return read_weights(column, tickers, options)
    _check_not_negative(rows)
    rows = spelt_as(tickers, rows.dropna(how="all").fillna(0.0), reading)
    return rows, list(reading.notes)


def has_ended(known: pd.Index, last_bar: pd.Timestamp) -> bool:
    """Return whether dated rows stop well before the prices do, going by their own pace.

    Args:
        known: When each row became known.
        last_bar: The date of the last price.
    """
    history = SignalHistory(pd.DataFrame({"row": 1.0}, known), is_common=True)
    return bool(history.ages_at(last_bar)[0] > history.pace.longest_silence)


def _constant_weights(
    source: WeightsSource, tickers: pd.Index, options: ReadOptions, reading: Reading
) -> pd.Series | None:
    """The amounts by ticker, or None if the source has dates."""
    if isinstance(source, pd.Series) and isinstance(source.index, pd.MultiIndex):
        return None
    if isinstance(source, pd.Series) and isinstance(source.index, pd.DatetimeIndex):
        raise DataError("A Series by date names no tickers. For an index's prices, use benchmark.")
    if isinstance(source, Mapping | pd.Series):
        return _checked_amounts(pd.Series(source))
    try:
        cells = _cells_by_ticker(source, options, is_whole=False)
    except DataError:
        with suppress(DataError):  # among dated rows, those of totals or units are passed over
            read_rows("weight", source, tickers, options)
            return None
        raise
    if cells is None and isinstance(source, pd.DataFrame) and source.index.isin(tickers).any():
        cells = source
    if cells is None:
        return None
    if not isinstance(source, pd.DataFrame):
        if _is_dated_list(cells):
            return None
        column = read_column(source, tickers=tickers)
        reading.notes += column.attrs.get("notes", [])
        return _checked_amounts(column)
    if not _is_undated(cells):
        return None
    numbers = cells.select_dtypes("number")
    place = 0 if numbers.shape[1] == 1 else _column_among(numbers, _WEIGHT_LABELS)
    if place is None:
        raise DataError(
            f"Of its columns {listing(cells.columns)}, one must be numbers called weight."
        )
    return _checked_amounts(numbers.iloc[:, place].dropna())


def _unlabelled_column(source: WeightsSource, tickers: pd.Index) -> pd.Series | None:
    """The numbers of a file whose first column holds tickers, whatever its header calls them."""
    if isinstance(source, str | os.PathLike):
        with suppress(DataError):
            column = read_column(source, tickers=tickers)
            return column if column.index.isin(tickers).any() else None
    return None


def _checked_amounts(given: pd.Series) -> pd.Series:
    if given.empty:
        raise DataError("There are none.")
    amounts = pd.to_numeric(given, errors="coerce").astype(float)
    is_bad = ~amounts.between(0, np.inf, inclusive="left").to_numpy()
    if is_bad.any():
        place = int(is_bad.argmax())
        raise DataError(
            f"{given.index[place]} has {given.iloc[place]}. Each must be a number, 0 or more."
        )
    return amounts.set_axis(as_tickers(amounts.index))


def _check_not_negative(rows: pd.DataFrame) -> None:
    is_negative = rows.to_numpy() < 0
    if is_negative.any():
        row, column = np.argwhere(is_negative)[0]
        raise DataError(f"{rows.columns[column]} is negative on {date_label(rows.index[row])}.")


def _cells_by_ticker(
    source: MembersSource, options: ReadOptions, is_whole: bool = True
) -> pd.DataFrame | None:
    """The other columns by the column of tickers, or None if there is no such column."""
    cells: pd.DataFrame
    if isinstance(source, pd.DataFrame):
        table = source
        if not isinstance(table.index, pd.RangeIndex) and table.index.dtype.kind not in "iu":
            if isinstance(table.index, pd.DatetimeIndex):
                table = table.rename_axis(Field.DATE.value)
            elif table.index.names == [None] and _column_among(table, _STARTS) is not None:
                table = table.rename_axis(Field.TICKER.value)
            table = table.reset_index(allow_duplicates=True)
        place = fields_in(table.columns).get(Field.TICKER)
        if place is None:
            return None
        if table.iloc[:, place].isna().any():
            raise DataError("A row has no ticker.")
        tickers = pd.Index(table.iloc[:, place].astype("str").str.strip())
        cells = table.iloc[:, np.arange(table.shape[1]) != place].set_axis(tickers)
    else:
        file = SideFile.of(source)
        if not file.path.is_file():
            raise DataError(f"There is no file {str(file.path)!r}.")
        with files.naming_errors(file.path):
            found = read_cells_by_ticker(file, options.encoding, is_whole)
        if found is None:
            return None
        cells = found
    return cells.rename_axis(Field.TICKER.value)


def _is_undated(cells: pd.DataFrame) -> bool:
    return cells.index.is_unique and Field.DATE not in fields_in(cells.columns)


def _is_dated_list(cells: pd.DataFrame) -> bool:
    """Not so a fund's list of its shares on one day, whether a title or a column gives the day."""
    place = fields_in(cells.columns).get(Field.DATE)
    if place is None:
        return not cells.index.is_unique and not places_of("weight", cells.columns)
    return cells.iloc[:, place].nunique() > 1 or not places_of("shares", cells.columns)


def _column_among(cells: pd.DataFrame, names: tuple[str, ...]) -> int | None:
    for place, label in enumerate(cells.columns):
        if plain(str(label)).removeprefix("date").removesuffix("date") in names:
            return place
    return None


def _from_lists(cells: pd.DataFrame) -> pd.DataFrame:
    """A long table of ones. A row has a date, and one member or several with commas between."""
    lists = {"date": cells.iloc[:, 0].array, "ticker": cells.index.str.split(r"\s*,\s*")}
    return pd.DataFrame(lists).explode("ticker").drop_duplicates(ignore_index=True).assign(member=1)


def _in_one_spelling(cells: pd.DataFrame, tickers: pd.Index) -> pd.DataFrame:
    """The spells of a ticker belong together, even if its letter case differs among them."""
    spellings = dict(zip(folded_tickers(tickers), tickers, strict=True))
    labels = pd.Series(cells.index)
    respelt = pd.Series(folded_tickers(cells.index)).map(spellings)
    return cells.set_axis(pd.Index(labels.where(labels.isin(tickers) | respelt.isna(), respelt)))


def _from_spells(
    cells: pd.DataFrame, dates: pd.DatetimeIndex, options: ReadOptions
) -> pd.DataFrame:
    """A ticker is a member from the day of each start to the day of its end, both included."""
    places = [_column_among(cells, _STARTS), _column_among(cells, _ENDS)]
    if places[1] is None:
        raise DataError(
            "It has a column of starts, and needs one called end. Leave that empty for a ticker "
            "that is still a member."
        )
    starts, ends = _days_in(cells.iloc[:, np.array(places)], options.date_format).T
    if (is_backwards := ends < starts).any():
        spell = int(is_backwards.argmax())
        raise DataError(
            f"{cells.index[spell]} ends on {ends[spell]}, before it starts on {starts[spell]}."
        )
    days = local_days(dates)
    firsts = np.where(np.isnat(starts), 0, np.searchsorted(days, starts))
    stops = np.where(np.isnat(ends), len(days), np.searchsorted(days, ends, side="right"))
    columns, tickers = pd.factorize(cells.index)
    is_member = np.zeros((len(days), len(tickers)), bool, order="F")
    for column, first, stop in zip(columns, firsts, stops, strict=True):
        is_member[first:stop, column] = True
    return pd.DataFrame(is_member, dates, as_tickers(pd.Index(tickers)))


def _days_in(cells: pd.DataFrame, date_format: str | None) -> np.ndarray:
    """The day in each cell, or NaT if it is empty. All are read together, in one format."""
    text = pd.Series(cells.to_numpy(object).ravel()).astype("str").fillna("").str.strip()
    # A spreadsheet's dates come with a time, and whole numbers beside empty cells with a fraction.
    text = text.str.replace(r"( 00:00:00|(?<=^\d{8})\.0|(?<=^\d{5})\.0)$", "", regex=True)
    is_given = ~text.str.casefold().isin(_STILL_A_MEMBER) & ~text.str.contains("9999")
    days = np.full(len(text), np.datetime64("NaT", "D"))
    if is_given.any():
        labels = pd.Index(text[is_given])
        try:
            parsed = read_dates(labels)
        except DataError:
            if date_format is None:
                raise
            parsed = read_dates(labels, date_format)
        days[is_given.to_numpy()] = local_days(parsed.dates)
    return days.reshape(cells.shape)
