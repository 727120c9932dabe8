"""One day's list of tickers and prices, whose date is only in the name of its file."""

import re

import pandas as pd

from mofin.core import DataError
from mofin.market.io.cells import SEPARATORS, find_table, labelled
from mofin.market.io.dates import date_pattern
from mofin.market.io.headers import Field, fields_in, plain
from mofin.market.io.options import ReadOptions

_DAY_IN_A_NAME = r"\d{4}[-_.]\d\d[-_.]\d\d|\d\d[-_.]\d\d[-_.]\d{4}|\d\d-?[A-Za-z]{3}-?\d{4}|\d{8}"
_FIRST_LINES = re.compile(rb"([^\r\n]*)[\r\n]+([^\r\n]*)")


def table_of_one_day(text: bytes, name: str, options: ReadOptions) -> pd.DataFrame | None:
    """Return a table with the date in its file's name as a column, or None if it is no such table.

    Args:
        text: Delimited text in UTF-8.
        name: The file's, such as "prices_2025-04-01".
        options: Any columns and date format that the user named.
    """
    day = re.search(rf"(?<!\d)(?:{_DAY_IN_A_NAME}|\d{{6}})(?!\d)", name)
    if day is None or options.date_column or not (lines := _FIRST_LINES.match(text)):
        return None
    labels, cells = (re.split(f"[{SEPARATORS}]", line.decode()) for line in lines.groups())
    fields = fields_in(labels)
    has_tickers = Field.TICKER in fields or options.ticker_column
    has_prices = Field.CLOSE in fields or Field.ADJUSTED in fields or options.column
    is_date = re.compile(date_pattern(options.date_format)).fullmatch
    has_dates = any(is_date(cell.strip(' "')) and not cell.isdigit() for cell in cells)
    is_called_dates = Field.DATE in fields or any("date" in plain(label) for label in labels)
    if not (has_tickers and has_prices) or has_dates or is_called_dates:
        return None
    if len(day[0]) == len("DDMMYY") and options.date_format is None:
        raise DataError(
            f'Its only date is {day[0]}, in its name. Give the order, as in date_format="%d%m%y".'
        )
    found = find_table(text, bool)
    assert found is not None
    table, ragged = found.as_text(len(found.first_row))
    if uneven := [row for row in ragged.values() if any(row)]:
        raise DataError(f"The row of {uneven[0][0]} has more or fewer cells than the header.")
    table = labelled(table.iloc[1:].dropna(how="all"), found.first_row)
    return table.assign(Date=day[0] if options.date_format else day[0].replace("_", "-"))
