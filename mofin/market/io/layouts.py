"""Find the tickers and fields in a table: wide, long, one ticker's bars, or under two headers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import DataError, listing
from mofin.market.io.adjustment import Basis
from mofin.market.io.assembly import assemble_quotes
from mofin.market.io.bar_columns import (
    BarColumns,
    find_bar_columns,
    holds_bars,
    named_by_shape,
    unknown_layout_error,
)
from mofin.market.io.database_codes import decoded
from mofin.market.io.date_column import with_dates
from mofin.market.io.headers import (
    Field,
    field_of,
    fields_in,
    implies_quoted_closes,
    is_unnamed,
    split_label,
)
from mofin.market.io.numbers import is_numeric, read_cells
from mofin.market.io.options import ReadOptions
from mofin.market.io.quotes import Quotes
from mofin.market.io.reading import Layout, Reading
from mofin.market.io.remarks import holds_only_words, without_remarks
from mofin.market.io.tables import RepeatedDatesError, as_numbers, settle_repeats, tidy_table
from mofin.market.io.ticker_column import begins_with_a_code, split_off_tickers, unstacked
from mofin.market.io.time_zones import on_local_clock

_SPLIT_TERMS = r"^\s*(\d+(?:\.\d+)?)[\s-]*(?::|/|for)[\s-]*(\d+(?:\.\d+)?)\s*$"
_DATES_LABEL = re.compile(r"(?i)dates?[\W_]*\d*")


def quotes_from(table: pd.DataFrame, name: str, options: ReadOptions, reading: Reading) -> Quotes:
    """Return the panels in a table of any layout, as tidy numbers.

    Args:
        table: The cells, with dates in the index or in a column.
        name: The ticker, if the table is one ticker's bars.
        options: What the user said about how to read it.
        reading: Where what is found is recorded.
    """
    is_headless = all(isinstance(axis, pd.RangeIndex) for axis in table.axes)
    if options.ticker_column is not None and options.ticker_column == table.index.name:
        table = table.reset_index()
    table = with_dates(table, options.date_format, reading, options.date_column)
    table.index = on_local_clock(pd.DatetimeIndex(table.index), reading.in_utc, options.timezone)
    try:
        return _from_dated(table, name, is_headless, options, reading)
    except RepeatedDatesError as error:
        raise unknown_layout_error(table, str(error)) from None


def _from_dated(
    table: pd.DataFrame, name: str, is_headless: bool, options: ReadOptions, reading: Reading
) -> Quotes:
    tickers = None
    if table.columns.nlevels == 1:
        tickers, table = split_off_tickers(table, options, reading)
    remarks = Reading(reading.source)
    if tickers is None:
        table = _with_split_labels(without_remarks(table, remarks))
    if table.columns.nlevels > 1:
        return _from_two_levels(table, options, reading)
    if is_headless:
        table = named_by_shape(table)
    columns = find_bar_columns(table.columns, options)
    if tickers is None and not holds_bars(table, columns, options):
        reading.notes += remarks.notes  # only here could they have been a ticker's
        return _from_wide(table, options, reading)
    if columns is not None and table.columns.tolist().count(table.columns[columns.close]) > 1:
        raise unknown_layout_error(table, "Several columns of prices have one name.")
    if columns is None:
        if table.shape[1] != 1:
            table = without_remarks(table, reading)
        if table.shape[1] != 1:
            raise unknown_layout_error(table, "No column is called Close.")
        columns = BarColumns({"close": 0})
    return _from_rows_of_bars(
        table, columns, name if tickers is None else tickers, options, reading
    )


def values_from(
    table: pd.DataFrame, name: str, options: ReadOptions, reading: Reading
) -> pd.DataFrame:
    """Return a wide or long table of numbers that are not prices as tidy dates by tickers.

    Args:
        table: The cells, with dates in the index or in a column.
        name: The column to take, if a long table has several.
        options: What the user said about how to read it.
        reading: Where what is found is recorded.
    """
    if table.columns.nlevels > 1:
        raise DataError("Give one header row of tickers, or columns of date, ticker and value.")
    table = with_dates(table, options.date_format, reading)
    tickers, table = split_off_tickers(table, options, reading)
    if tickers is None:
        numbers = _wide_numbers(without_remarks(table, reading), options, reading)
    else:
        reading.layout = Layout.LONG
        column = as_numbers(table, [_column_of_values(table, name)], options, reading)
        numbers = unstacked([column.iloc[:, 0]], tickers)[0]
    return tidy_table(settle_repeats(numbers, options.repeats, reading))


def _column_of_values(table: pd.DataFrame, name: str) -> int:
    """The column that has this name, or else the only one that is not words."""
    labels = [str(label).strip().casefold() for label in table.columns]
    if labels.count(name.casefold()) == 1:
        return labels.index(name.casefold())
    places = [place for place in range(len(labels)) if not holds_only_words(table.iloc[:, place])]
    if len(places) != 1:
        raise DataError(f"Of its columns {listing(table.columns)}, one must be called {name}.")
    return places[0]


def _from_wide(table: pd.DataFrame, options: ReadOptions, reading: Reading) -> Quotes:
    """A column of closes per ticker."""
    if options.column is None and begins_with_a_code(table):
        doubt = f'{table.columns[0]} may hold a ticker. If it holds prices, pass column="*".'
        raise unknown_layout_error(table, doubt)
    close = _wide_numbers(table, options, reading)
    reading.prices_from = "as they are"
    return assemble_quotes({"close": close}, {}, Basis.SAME, options, reading)


def _wide_numbers(table: pd.DataFrame, options: ReadOptions, reading: Reading) -> pd.DataFrame:
    labels = table.columns.tolist()
    if any(map(is_unnamed, labels)):
        raise DataError("A column has values but no ticker in the header.")
    if dates := next(filter(_DATES_LABEL.fullmatch, map(str, labels)), None):
        raise DataError(f"{dates} is a second column of dates. Give all tickers the same one.")
    reading.layout = Layout.WIDE
    return as_numbers(table, None, options, reading)


def _from_rows_of_bars(
    table: pd.DataFrame,
    columns: BarColumns,
    tickers: "str | pd.Series",
    options: ReadOptions,
    reading: Reading,
) -> Quotes:
    """A bar in each row. `tickers` is the one ticker of them all, or that of each."""
    reading.layout = Layout.BARS if isinstance(tickers, str) else Layout.LONG
    reading.prices_from = str(table.columns[columns.close])
    strict = as_numbers(table, list(columns.strict.values()), options, reading)
    fields = decoded([column for _, column in strict.items()], table, options, reading)
    place = columns.lenient.get(Field.DIVIDEND)
    if place is not None and implies_quoted_closes(table.columns[place]):
        options = replace(options, adjust=replace(options.adjust, expects_quoted=True))
    if Field.SPLIT in columns.lenient:
        table = _with_plain_ratios(table, columns.lenient[Field.SPLIT])
    if columns.lenient:
        lenient = _numbers_or_nan(table.iloc[:, list(columns.lenient.values())], options, reading)
        fields += [column for _, column in lenient.items()]
    if isinstance(tickers, str):
        tables = [column.to_frame(tickers) for column in fields]
    else:
        tables = unstacked(fields, tickers)
    panels = dict(zip([*columns.strict, *columns.lenient], tables, strict=True))
    return assemble_quotes(
        {name: panels[name] for name in columns.strict},
        {name: panels[name] for name in columns.lenient},
        columns.basis,
        options,
        reading,
    )


def _from_two_levels(table: pd.DataFrame, options: ReadOptions, reading: Reading) -> Quotes:
    """Columns of (field, ticker) in either order, as `yfinance.download` returns them."""
    level, columns = _level_of_fields(table.columns, options)
    labels = table.columns.unique(level)
    label_by_column = table.columns.get_level_values(level)
    ticker_by_column = table.columns.get_level_values(1 - level)
    if Field.DATE in fields_in(labels):
        raise DataError("There is a second column of dates. Give all tickers the same one.")
    reading.layout = Layout.TWO_LEVELS
    reading.prices_from = str(labels[columns.close])

    is_used = label_by_column.isin(labels[list(columns.strict.values())])
    if len(lacking := ticker_by_column.difference([*ticker_by_column[is_used], ""])):
        raise DataError(f"There is no {reading.prices_from} for {listing(lacking)}.")
    numbers = as_numbers(table, np.flatnonzero(is_used).tolist(), options, reading)
    strict = {
        name: pd.DataFrame(numbers.xs(labels[place], axis=1, level=level))
        for name, place in columns.strict.items()
    }
    lenient = {}
    for name, place in columns.lenient.items():
        cells = table.iloc[:, np.flatnonzero(label_by_column == labels[place])]
        lenient[name] = _numbers_or_nan(cells.droplevel(level, axis=1), options, reading)
    return assemble_quotes(strict, lenient, columns.basis, options, reading)


def _level_of_fields(labels: pd.Index, options: ReadOptions) -> tuple[int, BarColumns]:
    """The level that names the fields, and where each panel is among its distinct labels."""
    if labels.nlevels == 2:
        for level in sorted((0, 1), key=lambda level: -len(fields_in(labels.unique(level)))):
            if columns := find_bar_columns(labels.unique(level), options):
                return level, columns
    raise DataError("Columns with several levels must be (field, ticker), with a Close field.")


def _with_plain_ratios(table: pd.DataFrame, place: int) -> pd.DataFrame:
    """With numbers in a column of splits that are written as 3:2, 3/2 or 3 for 2."""
    cells = table.iloc[:, place]
    if is_numeric(cells.dtype) or not cells.astype("str").str.contains("[:/]|for").any():
        return table
    terms = cells.astype("str").str.extract(_SPLIT_TERMS).astype(float).to_numpy()
    is_ratio = (terms > 0).all(axis=1)
    if not is_ratio.any():
        return table
    ratios = read_cells(cells.to_frame()).values[:, 0]
    ratios[is_ratio] = terms[is_ratio, 0] / terms[is_ratio, 1]
    table = table.copy(deep=False)
    table.isetitem(place, ratios)
    return table


def _numbers_or_nan(cells: pd.DataFrame, options: ReadOptions, reading: Reading) -> pd.DataFrame:
    """Cells in the notation of the closes, with NaN for whatever is no number."""
    values = read_cells(cells, options.decimal or reading.decimal_mark).values
    return pd.DataFrame(values, cells.index, cells.columns, copy=False)


def _with_split_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Turn labels such as "AAPL.Close" into two levels, if that gives every ticker a close."""
    labels = table.columns.tolist()
    columns = []
    spellings: dict[Field | None, str] = {}
    for label in labels:
        if not isinstance(label, str) or not (split := split_label(label)):
            return table
        field = field_of(split.field_label)
        spellings.setdefault(field, split.field_label)
        columns.append((field, split.ticker))
    close_field = Field.ADJUSTED if Field.ADJUSTED in spellings else Field.CLOSE
    tickers = {ticker for _, ticker in columns}
    with_a_close = {ticker for field, ticker in columns if field is close_field}
    if not columns or with_a_close != tickers:
        return table
    if len(tickers) == 1 and any(map(field_of, labels)):
        return table  # "Adj Close" is a field, and not the close of Adj
    levels = pd.MultiIndex.from_tuples([(spellings[field], ticker) for field, ticker in columns])
    return table.set_axis(levels, axis=1)
