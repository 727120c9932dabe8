"""The table by date in some text: its header, its rows, and not its titles or footer.

Throughout, `date_column` is the position of the dates within a row.
"""

import re
from collections.abc import Iterable
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd

from mofin.core import DataError, Indices, Mask, counted
from mofin.market.io.cells import (
    FEWER_CELLS,
    MORE_CELLS,
    SEPARATORS,
    DelimitedText,
    Row,
    TextTable,
    filled_width,
    find_table,
    has_number_beyond,
    labelled,
    padded,
)
from mofin.market.io.dates import FIRST_CELL_DATE, date_pattern
from mofin.market.io.files import Content
from mofin.market.io.headers import Field, field_of, fields_in
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading

_MOST_NARROW_COLUMNS = 8
_LAST_TICKER_COLUMN = 99
_MOST_HEADER_ROWS = 3
_QUOTED_CHARACTERS = 30
_EDGE = f"[{SEPARATORS}]"
# A cell that holds a number, perhaps with a currency on either side.
_NUMBER = re.compile(
    rf"{_EDGE}[^{SEPARATORS}\da-z]{{0,6}}\d[\d.\s'’]*(?:[eE][-+]?\d+)?"
    rf"[^{SEPARATORS}\d]{{0,5}}(?:{_EDGE}|$)"
)
_DECIMAL = re.compile(rf"{_EDGE} *\d+\.\d+ *(?:{_EDGE}|$)")
_PRICE = re.compile(r"\D{0,4}\d[\d.,]*\D{0,4}")
_MISTYPED = re.compile(r"(?i)^(?!.*(dividend|split)).*\d|^[-+]?inf|^#(?!N)")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d")
_EVENT = re.compile(r"(?i)dividend|split")  # as rows of a page copied from Yahoo
# The apostrophe that keeps a spreadsheet from running a label as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


class NoTableError(DataError):
    """No line has a date and a number."""


def dated_table(
    content: Content | DelimitedText, options: ReadOptions, reading: Reading
) -> pd.DataFrame:
    """Return the rows that have dates, under one level of header, two, or their positions.

    Args:
        content: Delimited text, or a table found in it. A DataFrame is returned as it is.
        options: Any date format and decimal mark that the user named.
        reading: Where notes and the style of the file are recorded.
    """
    if isinstance(content, pd.DataFrame):
        return content
    date = date_pattern(options.date_format)
    found = from_first_dated_row(content, date) if isinstance(content, bytes) else content
    date_column = _date_column(found, date)
    above = _lines_above(found, date, date_column)
    header = _with_time_named(_header(above, date_column), found.first_row, date_column)
    reading.continental = looks_continental(found, date_column)
    width = max(len(row) for row in [found.first_row, *header])
    may_have_commas = reading.continental or options.decimal == ","
    table, ragged = _read(found, header, width, date_column, may_have_commas)

    is_dated = table.iloc[:, date_column].str.strip().str.fullmatch(f"{date}|{FIRST_CELL_DATE}")
    headings = above[-_MOST_HEADER_ROWS:]
    kept = _rows_of_data(table, is_dated.to_numpy(bool), date_column, headings, reading)
    events = [place for place, row in ragged.items() if _EVENT.search("".join(row))]
    kept = np.setdiff1d(kept, events)
    kept_ragged = [ragged[place] for place in np.intersect1d(kept, list(ragged))]
    _check_widths(kept_ragged, header, width, date_column)
    if len(kept) < len(table):
        table = table.iloc[kept]
    if len(header) == 1 and (is_shifted := has_number_beyond(table, header[0])).any():
        raise DataError(f"The row of {table[is_shifted].iat[0, date_column]!s} {MORE_CELLS}")
    return _under_header(table, header)


def from_first_dated_row(text: bytes, date: str) -> DelimitedText:
    """Return the table that begins at the first line with a date and a number, or raise.

    Args:
        text: Delimited text in UTF-8.
        date: A regular expression for what looks like a date.
    """
    date_cell = rf'(?:(?:^|{_EDGE})[ "]*{date}|^[ "]*{FIRST_CELL_DATE})[ "]*(?={_EDGE}|$)'
    found = find_table(text, partial(_has_date_and_number, re.compile(date_cell)))
    if found is None:
        raise NoTableError(
            "No line holds a date and a price. A table needs a header, and then a row per date. "
            'Unusual dates need their format, as in date_format="%d%b%Y".'
        )
    return found


def _has_date_and_number(date_cell: re.Pattern[str], line: str) -> bool:
    date = date_cell.search(line)
    if date is None:
        return False
    after = line[date.end() :].rstrip()
    before = f",{line[: date.start()]}"
    return bool(_NUMBER.search(after or before) or _DECIMAL.search(before))


def _date_column(found: DelimitedText, date: str) -> int:
    """The first column if it may be dates and is called so, or else the first that has a date."""
    is_called_dates = bool(found.above) and field_of(found.above[-1][0]) is Field.DATE
    if is_called_dates and re.fullmatch(FIRST_CELL_DATE, found.first_row[0]):
        return 0
    return next((i for i, cell in enumerate(found.first_row) if re.fullmatch(date, cell)), 0)


def _lines_above(found: DelimitedText, date: str, date_column: int) -> list[Row]:
    """The titles and header, each at least as wide as the table."""
    above = [padded(row, len(found.first_row)) for row in found.above]
    # A date with no prices can come before the first that has some.
    for row in takewhile(lambda row: re.fullmatch(date, row[date_column]), reversed(above)):
        beside = zip(row[date_column + 1 :], found.first_row[date_column + 1 :], strict=False)
        for cell, below in beside:
            if len(above) > 1 and _PRICE.fullmatch(below) and _MISTYPED.search(cell):
                raise DataError(f"The row of {row[date_column]} holds {cell!r}, not a number.")
    above = [row for row in above if not re.fullmatch(date, row[date_column])]
    if above and (label := above[-1][date_column]) and _has_mistyped_date(above[-1], date_column):
        raise DataError(f"Cannot read {label!r} as a date. date_format can name its form.")
    return above


def looks_continental(found: DelimitedText, date_column: int) -> bool:
    """Return whether semicolons, euros or dates such as 15.01.2024 suggest decimal commas.

    Args:
        found: A table.
        date_column: The position of its dates.
    """
    has_dotted_dates = _DOTTED_DATE.match(found.first_row[date_column])
    return bool(found.separator == ";" or has_dotted_dates or "€" in "".join(found.first_row))


def _read(
    found: DelimitedText, header: list[Row], width: int, date_column: int, may_have_commas: bool
) -> TextTable:
    """The cells. Where every column after the dates is a plain price, no text needs to be kept."""
    if header and width > _MOST_NARROW_COLUMNS and not may_have_commas:
        after_dates = date_column + 1
        if Field.TICKER not in fields_in(header[0][after_dates:_LAST_TICKER_COLUMN]):
            has_times = field_of(header[0][after_dates]) is Field.TIME
            table = found.as_plain_numbers(width, after_dates + 1 if has_times else after_dates)
            if table is not None:
                return TextTable(table, {})
    return found.as_text(width)


def _beside_date(row: Row, date_column: int) -> Row:
    """The cells after the date, which leaves out row numbers; or else those before it."""
    after = row[date_column + 1 :]
    return after if any(after) else row[:date_column]


def _has_prices(row: Row, date_column: int) -> bool:
    return any(map(_PRICE.fullmatch, _beside_date(row, date_column)))


def _has_mistyped_date(row: Row, date_column: int) -> bool:
    """Whether a line with no date is prices all the same, and so no title or footer."""
    label = row[date_column] or "".join(row[:date_column])
    return _has_prices(row, date_column) and (not label or bool(re.search(r"\d", label)))


def _header(above: list[Row], date_column: int) -> list[Row]:
    """No row of labels, one, or a row of fields and one of tickers."""
    # Below two rows of labels, pandas gives the dates' own name a line.
    has_two_levels = (
        len(above) > 2
        and not any(_beside_date(above[-1], date_column))
        and field_of(above[-1][date_column]) is not None
    )
    if has_two_levels:
        above = above[:-1]
    if not above or not any(_beside_date(above[-1], date_column)):
        return []
    after_dates = slice(date_column + 1, None)
    if len(above) > 2 and all(map(field_of, above[-1][after_dates] + above[-2][after_dates])):
        above = [above[-3], above[-1]]  # each field is named twice
        has_two_levels = True
    width = len(above[-1])
    rows = [padded(row, width)[:width] for row in above[-2:]]
    if len(rows) == 2:
        for fields, tickers in (rows, rows[::-1]):
            if _are_fields_and_tickers(fields, tickers, date_column, has_two_levels):
                return [_as_level(fields, date_column), _as_level(tickers, date_column)]
    # Of tickers and their names or currencies, the row that says what it is, or else the last.
    for row in reversed(rows):
        says_what_it_is = field_of(row[date_column]) in (Field.DATE, Field.TIME, Field.TICKER)
        if says_what_it_is and len(_filled(row[after_dates])) >= len(
            _filled(rows[-1][after_dates])
        ):
            return [row]
    return [rows[-1]]


def _with_time_named(header: list[Row], first_row: Row, date_column: int) -> list[Row]:
    """Some files give the date and the time one label, which would shift every later column."""
    after_date = date_column + 1
    if len(header) != 1 or not after_date < len(first_row) <= len(header[0]):
        return header
    (labels,) = header
    has_time = _TIME_OF_DAY.fullmatch(first_row[after_date])
    if not has_time or labels[-1] or field_of(labels[after_date]) is Field.TIME:
        return header
    is_one_short = filled_width(first_row) == filled_width(labels) + 1
    return [[*labels[:after_date], "Time", *labels[after_date:-1]]] if is_one_short else header


def _are_fields_and_tickers(
    fields: Row, tickers: Row, date_column: int, has_two_levels: bool
) -> bool:
    """Whether one row names fields and another their tickers, and not units or a title."""
    field_labels = fields[date_column + 1 :]
    ticker_labels = tickers[date_column + 1 :]
    closes = [label for label in field_labels if field_of(label) in (Field.CLOSE, Field.ADJUSTED)]
    if not closes or not any(ticker_labels):
        return False
    if len(set(closes)) < len(closes):
        return True  # only tickers could tell those closes apart
    is_called_tickers = field_of(tickers[date_column]) is Field.TICKER
    has_merged_cells = not all(field_labels)
    return all(ticker_labels) and (has_two_levels or is_called_tickers or has_merged_cells)


def _as_level(row: Row, date_column: int) -> Row:
    """One level of a header. A label that spans several columns stands in the first of them."""
    labels = pd.Series(row[date_column + 1 :]).replace("", None).ffill().fillna("")
    return [*padded([], date_column), "date", *labels]


def _rows_of_data(
    table: pd.DataFrame, is_dated: Mask, date_column: int, headings: list[Row], reading: Reading
) -> Indices:
    """The dated rows, and any among them that should have been, so that they raise an error."""
    dated = np.flatnonzero(is_dated)
    last_dated = dated.max(initial=0)
    known_headings = [_filled(row) for row in headings]
    is_kept = is_dated.copy()
    follows_text = False
    left_out: list[Row] = []
    for place, row in _rows_at(table, np.flatnonzero(~is_dated)):
        if is_dated[place - 1]:
            follows_text = False
        is_repeated_heading = _filled(row) in known_headings
        # The same header again is a new page of this table, unless a title comes before it.
        begins_table = follows_text if is_repeated_heading else _is_header(row, date_column)
        if begins_table and place < last_dated:
            reading.add_note(f"{reading.source} holds several tables; only the first was read.")
            end = dated[dated < place].max() + 1
            return np.flatnonzero(is_kept[:end])
        if not any(row) or is_repeated_heading:
            continue
        follows_text = True
        if not _has_prices(row, date_column):
            continue
        if place < last_dated or _has_mistyped_date(row, date_column):
            is_kept[place] = True
        else:
            left_out.append(row)
    if left_out:
        start = " ".join(left_out[0]).strip()[:_QUOTED_CHARACTERS]
        reading.add_note(
            f"{reading.source}: left out {counted(len(left_out), 'undated line')}, from {start!r}."
        )
    return np.flatnonzero(is_kept)


def _rows_at(table: pd.DataFrame, places: Indices) -> Iterable[tuple[int, Row]]:
    if not len(places):
        return
    rows = table.iloc[places].to_numpy(object, na_value="").tolist()
    for place, row in zip(places.tolist(), rows, strict=True):
        yield place, [str(cell).strip() for cell in row]


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def _is_header(row: Row, date_column: int) -> bool:
    if field_of(row[date_column]) is Field.DATE:
        return True
    return all(row[date_column + 1 :]) and not _has_prices(row, date_column)


def _check_widths(rows: list[Row], header: list[Row], width: int, date_column: int) -> None:
    """A cell lost or gained within a row would hand prices to other tickers."""
    named = [place for row in header for place, label in enumerate(row) if label]
    named_width = max(named) + 1 if named else width
    for row in rows:
        date = padded(row, date_column + 1)[date_column]
        if any(row[width:]):
            raise DataError(f"The row of {date} {MORE_CELLS}")
        if len(row) < named_width and any(row[1:]):
            raise DataError(f"The row of {date} {FEWER_CELLS}")


def _under_header(table: pd.DataFrame, header: list[Row]) -> pd.DataFrame:
    header = [[_FORMULA_GUARD.sub("", label) for label in row] for row in header]
    if len(header) == 2:
        return table.set_axis(pd.MultiIndex.from_arrays(header), axis=1).reset_index(drop=True)
    if header:
        return labelled(table, header[0])
    table = labelled(table, [])
    return table.set_axis(range(table.shape[1]), axis=1)
