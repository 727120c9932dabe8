"""Cut a sheet into tables that stand side by side, each with its own column of dates."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, counted, listing
from mofin.market.io.cells import MORE_CELLS, DelimitedText, Row, padded
from mofin.market.io.dates import FIRST_CELL_DATE, date_pattern, read_dates
from mofin.market.io.headers import Field, field_of, is_unnamed
from mofin.market.io.options import ReadOptions
from mofin.market.io.reading import Reading
from mofin.market.io.table_finding import looks_continental

_MOST_HEADER_ROWS = 4
_ONCE_IN_A_TABLE = ({Field.TICKER}, {Field.CLOSE, Field.ADJUSTED})
_PRICE = re.compile(r"\d{1,4}\.\d+")
# What pandas adds to a label that it has met before.
_REPEAT_MARK = re.compile(r"\.\d+$")
_DATES_LABEL = re.compile(r"(?i)(?:.*[\W_])?dates?[\W_]*\d*")


class Block(NamedTuple):
    """One of several tables side by side.

    Attributes:
        ticker: Whose bars it holds, or None if its columns are named by their tickers.
        cells: Its rows, with the dates first.
    """

    ticker: str | None
    cells: pd.DataFrame


def tables_side_by_side(
    content: DelimitedText | pd.DataFrame, options: ReadOptions, reading: Reading
) -> list[Block]:
    """Return a table for each column of dates, or none if one column dates them all.

    Args:
        content: A table that was found in some text, or a DataFrame.
        options: Any date format that the user named. A named column of tickers means one table.
        reading: Where rows and tickers that are left out are noted.
    """
    if options.ticker_column is not None:
        return []
    date = date_pattern(options.date_format)
    if isinstance(content, DelimitedText):
        header = content.above[-_MOST_HEADER_ROWS:]
        first_row = content.first_row
    elif isinstance(content.index, pd.RangeIndex) and len(content):
        levels = map(content.columns.get_level_values, range(content.columns.nlevels))
        header = [["" if is_unnamed(x) else str(x) for x in level.tolist()] for level in levels]
        first_row = [str(cell) for cell in content.iloc[0].tolist()]
    else:
        return []
    width = max(map(len, [first_row, *header]))
    header = [padded(row, width) for row in header]
    dates = _date_columns(header[-1], padded(first_row, width), date) if header else []
    if not dates:
        return []
    if isinstance(content, DelimitedText):
        reading.continental = looks_continental(content, dates[0])
        content, ragged = content.as_text(width)
        if overlong := [row for row in ragged.values() if any(row[width:])]:
            raise DataError(f"The row of {overlong[0][dates[0]]} {MORE_CELLS}")

    # A table may begin before its dates, as with its tickers. The dates are then moved first.
    first_fields = {_field(header[-1][place - dates[0]]) for place in dates}
    lead = dates[0] if first_fields == {Field.TICKER} else 0
    spans = [slice(start, stop) for start, stop in pairwise([*(x - lead for x in dates), width])]
    order = list(range(width))
    for place in dates:
        order.insert(place - lead, order.pop(place))
    header = [[row[place] for place in order] for row in header]
    content = content.iloc[:, order]
    blocks = []
    for span, ticker in zip(spans, _tickers(header, spans), strict=True):
        labels = _labels(header[-1][span], ticker)
        cells = _dated_rows(content.iloc[:, span].set_axis(labels, axis=1), date, reading)
        if cells.empty or cells.shape[1] < 2:
            reading.add_note(f"{reading.source} has no prices for {ticker or listing(labels[1:])}.")
        else:
            blocks.append(Block(ticker, cells))
    if not blocks:
        raise DataError("None of the tables that stand side by side has a date and a price.")
    return _in_one_order(blocks) if options.date_format is None else blocks


def _in_one_order(blocks: list[Block]) -> list[Block]:
    """With dates read together, so that one table's 13/01/2024 settles another's 02/01/2024."""
    try:
        parsed = read_dates(pd.Index(pd.concat([block.cells.iloc[:, 0] for block in blocks])))
    except DataError:
        return blocks  # each may have a form of its own
    if parsed.form.startswith(("%d", "%m")):
        first = 0
        for _, cells in blocks:
            cells.isetitem(0, parsed.dates[first : first + len(cells)].array)
            first += len(cells)
    return blocks


def _field(label: str) -> Field | None:
    return field_of(_REPEAT_MARK.sub("", label))


def _date_columns(labels: Row, first_row: Row, date: str) -> list[int]:
    """Each table's column of dates. There is none if other dates are fields, as ex-dates are."""
    is_date = re.compile(f"{date}|{FIRST_CELL_DATE}").fullmatch

    def has_dates(place: int) -> bool:
        label = labels[place]
        cell = first_row[place]
        if _DATES_LABEL.fullmatch(label):
            return True
        if not is_date(cell):
            return False
        if _field(label) in (Field.DATE, Field.TIME):
            return True
        if not cell.removesuffix(".0").isdigit():
            return not (_field(label) and labels[place + 1])  # 1.2.3 may be a slip in a price
        # A whole number may be a price or a volume, unless it stands as the first date does.
        is_alike = len(cell) == len(first_row[0]) and bool(label) == bool(labels[0])
        is_half_named = bool(label) != bool(labels[place + 1]) and bool(first_row[place + 1])
        is_repeated = bool(label) and label == labels[0] and labels.count(label) > 1
        return is_alike and (is_half_named or is_repeated)

    places = [
        place
        for place, cell in enumerate(first_row[:-1])
        if not _PRICE.fullmatch(cell) and has_dates(place)
    ]
    if len(places) < 2 or any(stop - start < 2 for start, stop in pairwise(places)):
        return []
    first, second = places[:2]
    if _REPEAT_MARK.sub("", labels[second]) == labels[first]:
        return places
    own, later = (set(map(_field, row)) for row in (labels[:second], labels[second:]))
    is_one_table = any((own & fields) and not (later & fields) for fields in _ONCE_IN_A_TABLE)
    return [] if is_one_table or any(labels[:first]) else places


def _tickers(header: list[Row], spans: list[slice]) -> list[str | None]:
    """From the lowest row of the header that has one name over each table, and none twice."""
    for row in reversed(header):
        names = [
            {x for x in row[span] if x and not (_field(x) or _DATES_LABEL.fullmatch(x))}
            for span in spans
        ]
        if row is not header[-1] or not row[spans[0].start + 1]:  # there, LOW is a ticker
            names = [own or _words(row[span]) for own, span in zip(names, spans, strict=True)]
        tickers = [name for own in names for name in own]
        stems = {_REPEAT_MARK.sub("", name) for name in tickers}
        is_one_each = all(len(own) == 1 for own in names) and len(stems) == len(spans)
        has_fields = any(_field(label) for span in spans for label in row[span][1:])
        if is_one_each and (row is not header[-1] or has_fields or row[spans[0].start] in tickers):
            return list(tickers)
    has_closes = all(Field.CLOSE in map(_field, header[-1][span]) for span in spans[:2])
    if has_closes and Field.TICKER not in map(_field, header[-1]):
        raise DataError("Several tables stand side by side, and no header names their tickers.")
    return [None for _ in spans]


def _words(cells: Row) -> set[str]:
    return {cell for cell in cells if cell and _field(cell) not in (Field.DATE, Field.TICKER)}


def _labels(own: Row, ticker: str | None) -> Row:
    labels = ["Date", *(_REPEAT_MARK.sub("", x) if _field(x) else x for x in own[1:])]
    if ticker is not None and not any(labels[2:]):
        labels[1] = labels[1] if _field(labels[1]) else "Close"
    return labels


def _dated_rows(cells: pd.DataFrame, date: str, reading: Reading) -> pd.DataFrame:
    """Up to the last dated row, without empty rows and the empty columns between tables."""
    text = cells.astype("str").apply(lambda column: column.str.strip())
    is_filled = text.notna().to_numpy() & (text != "").to_numpy(bool)
    is_dated = text.iloc[:, 0].str.fullmatch(f"{date}|{FIRST_CELL_DATE}").to_numpy(bool)
    is_past_the_end = is_dated[::-1].cumsum()[::-1] == 0
    has_values = is_filled[:, 1:].any(axis=1)
    if is_dated.any() and (left_out := int((has_values & is_past_the_end).sum())):
        reading.add_note(f"{reading.source}: left out {counted(left_out, 'undated line')}.")
    rows = (is_dated | has_values) & ~is_past_the_end
    columns = is_filled[rows].any(axis=0) | (cells.columns != "")
    return cells.iloc[np.flatnonzero(rows), np.flatnonzero(columns)].reset_index(drop=True)
