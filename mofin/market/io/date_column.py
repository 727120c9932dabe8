"""Find a table's column of dates, and any of times beside it."""

import re

import numpy as np
import pandas as pd

from mofin.core import DataError, counted
from mofin.market.io.dates import DATE, date_pattern, read_dates
from mofin.market.io.headers import Field, field_of, fields_in, is_unnamed, named_column
from mofin.market.io.numbers import has_decimals
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading

_COLUMNS_SEARCHED = 30
_CLOCK_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?")
_COMPACT_TIME = re.compile(r"\d{1,6}")  # 930 or 93000
# A cell such as "4:00 PM ET", with a number after it.
_TIME_CELL = re.compile(
    rb'(?:^|[\t;|,])[ "]*(\d\d?:\d\d(?::\d\d)?|Today)[ A-Za-z.]{0,9}"?'
    rb"[\t;|,][^\r\n\d]{0,9}\d"
)
_END_BYTES = 2_000


def with_dates(
    table: pd.DataFrame, date_format: str | None, reading: Reading, column: str | None = None
) -> pd.DataFrame:
    """Return a table with its dates as its index, and without row numbers.

    Args:
        table: The cells, with dates in the index or in a column.
        date_format: The strftime format of the dates, or None to find it.
        reading: Where the form of the dates is recorded.
        column: The label of their column, or None to find it.
    """
    if table.index.nlevels == 2 or field_of(table.index.name) is Field.TICKER:
        table = table.reset_index(allow_duplicates=True)
    elif column not in (None, table.index.name):
        table = table.reset_index(drop=table.index.name is None, allow_duplicates=True)
    if table.index.dtype.kind in "iu" and table.index.name is None:
        table = _indexed_by_date_column(table, date_format, column)
    dates, reading.date_form, reading.in_utc = read_dates(table.index, date_format)
    return table.set_axis(dates)


def _indexed_by_date_column(
    table: pd.DataFrame, date_format: str | None, column: str | None
) -> pd.DataFrame:
    if table.empty:
        raise DataError("The data holds no prices.")
    labels = table.columns.get_level_values(0).tolist()
    first_row = [str(x).strip() for x in table.iloc[:1, :_COLUMNS_SEARCHED].to_numpy(object)[0]]
    called_dates = _columns_called_dates(table, labels)
    like_dates = [place for place, cell in enumerate(first_row) if re.fullmatch(DATE, cell)]
    both = [place for place in called_dates if place in like_dates]
    date_column = next(iter(both or called_dates or like_dates), 0)
    if column is not None:
        date_column = named_column(labels, column)
    dates = pd.Index(table.iloc[:, date_column])

    # A whole number passes for a year or a spreadsheet's day only where dates are expected.
    begins_with_index = is_unnamed(labels[0]) or labels[0] == "index"
    expects_dates = called_dates or like_dates or date_format or column or begins_with_index
    if dates.dtype.kind == "f" or (first_row[0].isdigit() and not expects_dates):
        raise DataError(
            "Prices need dates, as a DataFrame's index, in its first column or in one that "
            "date_column names."
        )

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


def without_todays_rows(text: bytes, options: ReadOptions, reading: Reading) -> bytes:
    """Return daily bars without those of a day that is not over, which have a time for a date.

    Args:
        text: Delimited text in UTF-8.
        options: Any date format that the user named.
        reading: Where that is noted.
    """
    ends = text[:_END_BYTES].splitlines()[:-1] + text[-_END_BYTES:].splitlines()[1:]
    date = re.compile(date_pattern(options.date_format).encode())
    if not any(
        _TIME_CELL.search(line) and not date.search(line)
        for line in ends
        if b":" in line or b"Today" in line
    ):
        return text
    kept = []
    times = []
    for line in text.splitlines(keepends=True):
        time = _TIME_CELL.search(line)
        if time and not date.search(line):
            times.append(time[1].decode())
        else:
            kept.append(line)
    has_intraday_bars = sum(bool(re.search(rb"\d:\d\d", line)) for line in kept) > len(kept) / 2
    if has_intraday_bars or not 0 < len(times) < len(kept):
        return text
    reading.add_note(
        f"{reading.source}: left out {counted(len(times), 'row')} with {times[0]} in "
        "place of a date."
    )
    return b"".join(kept)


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
