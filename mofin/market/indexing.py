"""Find a table's column of dates, and any of times beside it."""

import re

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.market.dates import DATE, read_dates
from mofin.market.headers import field_of, fields_in, is_unnamed
from mofin.market.hints import Reading
from mofin.market.numerals import has_decimals


def with_dates(table: pd.DataFrame, date_format: str | None, reading: Reading) -> pd.DataFrame:
    """The table with its dates as its index, and without row numbers."""
    if table.index.nlevels == 2 or field_of(table.index.name) == "ticker":
        table = table.reset_index(allow_duplicates=True)
    if table.index.dtype.kind in "iu" and table.index.name is None:
        table = _indexed(table, date_format)
    dates, reading.facts["Dates"] = read_dates(table.index, date_format)
    return table.set_axis(dates)


def _indexed(table: pd.DataFrame, date_format: str | None) -> pd.DataFrame:
    if table.empty:
        raise DataError("The data holds no prices.")
    labels = table.columns.get_level_values(0).tolist()
    first_row = [str(cell).strip() for cell in table.iloc[:1, :30].to_numpy(object)[0]]
    known = fields_in(labels)
    # DAY and TIME are tickers too: a column of decimals is never the dates.
    named = [known[x] for x in ("date", "time") if x in known]
    named = [place for place in named if not has_decimals(table.iloc[:, place])]
    dated = [place for place, cell in enumerate(first_row) if re.fullmatch(DATE, cell)]
    day = next((place for place in named if place in dated), [*named, *dated, 0][0])
    dates, taken = pd.Index(table.iloc[:, day]), [day]
    # A whole number passes for a year or a spreadsheet's day only where dates are expected.
    is_expected = named or dated or date_format or is_unnamed(labels[0]) or labels[0] == "index"
    if dates.dtype.kind == "f" or (first_row[0].isdigit() and not is_expected):
        raise DataError("Prices need dates, as a DataFrame's index or in its first column.")
    following = "".join(first_row[day + 1 : day + 2])
    is_compact = day + 1 in named and re.fullmatch(r"\d{1,6}", following)
    if is_compact or re.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?", following):
        times = table.iloc[:, day + 1].astype("str").str.strip()
        if is_compact:
            times = times.str.zfill(6 if times.str.len().max() > 4 else 4)
            times = times.str.replace(r"(\d\d)(?=\d)", r"\1:", regex=True)
        dates, taken = dates.astype(str).str.strip() + " " + pd.Index(times), [day, day + 1]
    taken += [
        i for i, cell in enumerate(first_row[:day]) if is_unnamed(labels[i]) and cell.isdigit()
    ]
    return table.iloc[:, np.delete(np.arange(len(labels)), taken)].set_axis(dates)
