"""From a user's table or file to one signal's rows."""

import os
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, PathLike, prefixed
from mofin.market.calendar import date_label
from mofin.market.io import files
from mofin.market.io.layouts import values_from
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Layout, Reading
from mofin.market.io.side_labels import SideFile
from mofin.market.io.spelling import respelt
from mofin.market.io.table_finding import NoTableError, dated_table
from mofin.market.signals.history import SignalHistory

SignalSource = pd.DataFrame | pd.Series | PathLike

# A lone column of one of these names, or of the signal's own, is no ticker's.
_COMMON_LABELS = ("value", "signal")
_NEEDS_DATES = (
    "Values by ticker alone would put what is known now on every past bar, which is hindsight. "
    "Give dates by tickers, with each row dated when it became known."
)


def read_signal(
    name: str, source: SignalSource, tickers: pd.Index, options: ReadOptions
) -> tuple[SignalHistory, list[Note]]:
    """Return a signal's rows, and notes on how they were read.

    Args:
        name: The signal's name, which picks its column in a long table that has several.
        source: A wide or long table, a Series by date, or a file.
        tickers: The market's.
        options: What settles a file that could be read two ways.
    """
    if not isinstance(source, pd.DataFrame | pd.Series | Mapping | str | os.PathLike):
        raise TypeError(
            f"The signal {name} must be a DataFrame, a Series by date or a file, not "
            f"{type(source).__name__}."
        )
    try:
        rows, reading = read_rows(name, source, tickers, options)
    except DataError as error:
        raise DataError(f"The signal {name}: {error}") from error
    is_common = False
    if reading.layout is Layout.WIDE and rows.shape[1] == 1:
        label = rows.columns[0]
        is_plain = label not in tickers and label.casefold() in (name.casefold(), *_COMMON_LABELS)
        is_common = isinstance(source, pd.Series) or is_plain
    if not is_common:
        rows = spelt_as(tickers, rows, reading)
    notes = [prefixed(f"The signal {name}: ", note) for note in reading.notes]
    return SignalHistory(rows, is_common), notes


def read_rows(
    name: str, source: SignalSource, tickers: pd.Index, options: ReadOptions
) -> tuple[pd.DataFrame, Reading]:
    """Return a wide or long table of finite numbers as dates by tickers, and how it was read.

    Args:
        name: The column to take, in a long table that has several.
        source: A table, a Series by date, or a file.
        tickers: The market's.
        options: What settles a file that could be read two ways.
    """
    rows, reading = _read_either_way(name, source, tickers, options)
    _check_finite(rows)
    return rows, reading


def _read_either_way(
    name: str, source: SignalSource, tickers: pd.Index, options: ReadOptions
) -> tuple[pd.DataFrame, Reading]:
    """The options may be meant for the prices alone, so they count only where they are needed."""
    plain = ReadOptions(repeats=options.repeats)
    try:
        return _read(name, source, tickers, plain)
    except DataError:
        if not (options.date_format or options.decimal or options.encoding):
            raise
    stated = ReadOptions(
        date_format=options.date_format,
        decimal=options.decimal,
        encoding=options.encoding,
        repeats=options.repeats,
    )
    return _read(name, source, tickers, stated)


def _read(
    name: str, source: SignalSource, tickers: pd.Index, options: ReadOptions
) -> tuple[pd.DataFrame, Reading]:
    if isinstance(source, str | os.PathLike):
        return _read_file(name, SideFile.of(source), options)
    if isinstance(source, Mapping):
        raise DataError(_NEEDS_DATES)
    table = source.to_frame(name) if isinstance(source, pd.Series) else source
    if table.empty:
        raise DataError("It is empty.")
    if _is_by_ticker(table.index, tickers):
        raise DataError(f"Its rows are tickers. {_NEEDS_DATES}")
    reading = Reading("DataFrame")
    return values_from(_flags_as_numbers(table), name, options, reading), reading


def _flags_as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """With 1 for True and 0 for False, which are no prices and so would not be read."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes.tolist()):
        if dtype.kind in "bO" and pd.api.types.infer_dtype(table.iloc[:, place]) == "boolean":
            table.isetitem(place, table.iloc[:, place].to_numpy(float, na_value=np.nan))
    return table


def _is_by_ticker(labels: pd.Index, tickers: pd.Index) -> bool:
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex | pd.RangeIndex | pd.MultiIndex):
        return False
    return labels.is_unique and bool(labels.astype("str").isin(tickers).any())


def _read_file(name: str, file: SideFile, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    path = file.path
    if not path.is_file():
        raise DataError(f"There is no file {str(path)!r}.")
    reading = Reading(path.name)
    with files.naming_errors(path):
        sheets = files.contents(path, encoding=options.encoding)
        content = sheets[name if name in sheets else next(iter(sheets))]
        try:
            table = _dated_table(content, options, reading)
        except NoTableError:
            raise DataError(
                "No line holds a date and a number. Give unusual dates their format, as in "
                f'date_format="%d%b%Y". {_NEEDS_DATES}'
            ) from None
        if isinstance(table.columns, pd.RangeIndex):
            raise DataError("The columns need a header line that names them.")
        return values_from(file.renamed(table), name, options, reading), reading


def _dated_table(
    content: bytes | pd.DataFrame, options: ReadOptions, reading: Reading
) -> pd.DataFrame:
    """True and False count as 1 and 0 only where there are no numbers: TRUE is also a ticker."""
    if not isinstance(content, bytes):
        return dated_table(_flags_as_numbers(content), options, reading)
    try:
        return dated_table(content, options, reading)
    except NoTableError:
        flags = re.sub(rb"(?i)\bfalse\b", b"0", re.sub(rb"(?i)\btrue\b", b"1", content))
        return dated_table(flags, options, reading)


def spelt_as(tickers: pd.Index, rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Return a table with its labels spelt as a market's tickers, unless there is a rival.

    Args:
        tickers: The market's.
        rows: Any table with tickers as its columns.
        reading: Where the changes are noted.
    """
    labels, notes = respelt(rows.columns, tickers)
    for note in notes:
        reading.add_note(note)
    return rows.set_axis(labels, axis=1)


def _check_finite(rows: pd.DataFrame) -> None:
    is_infinite = np.isinf(rows.to_numpy())
    if is_infinite.any():
        row, column = np.argwhere(is_infinite)[0]
        raise DataError(
            f"{rows.columns[column]} is infinite on {date_label(rows.index[row])}. Leave an "
            "unknown value empty."
        )
