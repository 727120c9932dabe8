"""Find a table's column of dates, and any of times beside it."""

import re

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.market.io.dates import DATE, read_dates
from mofin.market.io.headers import Field, field_of, fields_in, is_unnamed
from mofin.market.io.numbers import has_decimals
from mofin.market.io.reading import Reading

_COLUMNS_SEARCHED = 30
_CLOCK_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?")
_COMPACT_TIME = re.compile(r"\d{1,6}")  # 930 or 93000


def with_dates(table: pd.DataFrame, date_format: str | None, reading: Reading) -> pd.DataFrame:
    """Return a table with its dates as its index, and without row numbers.

    Args:
        table: The cells, with dates in the index or in a column.
        date_format: The strftime format of the dates, or None to find it.
        reading: Where the form of the dates is recorded.
    """
    if table.index.nlevels == 2 or field_of(table.index.name) is Field.TICKER:
        table = table.reset_index(allow_duplicates=True)
    if table.index.dtype.kind in "iu" and table.index.name is None:
        table = _indexed_by_date_column(table, date_format)
    dates, reading.date_form = read_dates(table.index, date_format)
    return table.set_axis(dates)


def _indexed_by_date_column(table: pd.DataFrame, date_format: str | None) -> pd.DataFrame:
    if table.empty:
        raise DataError("The data holds no prices.")
    labels = table.columns.get_level_values(0).tolist()
    first_row = [str(x).strip() for x in table.iloc[:1, :_COLUMNS_SEARCHED].to_numpy(object)[0]]
    called_dates = _columns_called_dates(table, labels)
    like_dates = [place for place, cell in enumerate(first_row) if re.fullmatch(DATE, cell)]
    both = [place for place in called_dates if place in like_dates]
    date_column = next(iter(both or called_dates or like_dates), 0)
    dates = pd.Index(table.iloc[:, date_column])

    # A whole number passes for a year or a spreadsheet's day only where dates are expected.
    begins_with_index = is_unnamed(labels[0]) or labels[0] == "index"
    expects_dates = called_dates or like_dates or date_format or begins_with_index
    if dates.dtype.kind == "f" or (first_row[0].isdigit() and not expects_dates):
        raise DataError("Prices need dates, as a DataFrame's index or in its first column.")

    taken = [date_column]
    time_column = date_column + 1
    first_time = first_row[time_column] if time_column < len(first_row) else ""
    is_compact = time_column in called_dates and bool(_COMPACT_TIME.fullmatch(first_time))
    if is_compact or _CLOCK_TIME.fullmatch(first_time):
        times = table.iloc[:, time_column].astype("str").str.strip()
        if is_compact:
            times = _with_colons(times)
        dates = dates.astype(str).str.strip() + " " + pd.Index(times)
        taken.append(time_column)
    for place, cell in enumerate(first_row[:date_column]):
        if is_unnamed(labels[place]) and cell.isdigit():  # row numbers
            taken.append(place)
    return table.iloc[:, np.delete(np.arange(len(labels)), taken)].set_axis(dates)


def _columns_called_dates(table: pd.DataFrame, labels: list[object]) -> list[int]:
    """The column that is called the date, and then that called the time."""
    fields = fields_in(labels)
    places = [fields[field] for field in (Field.DATE, Field.TIME) if field in fields]
    # DAY and TIME are tickers too: a column of decimals is never the dates.
    return [place for place in places if not has_decimals(table.iloc[:, place])]


def _with_colons(times: pd.Series) -> pd.Series:
    """930 as 09:30, or 93000 as 09:30:00."""
    has_seconds = times.str.len().max() > len("HHMM")
    times = times.str.zfill(len("HHMMSS" if has_seconds else "HHMM"))
    return times.str.replace(r"(\d\d)(?=\d)", r"\1:", regex=True)
