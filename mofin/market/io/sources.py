"""From files or a DataFrame to one set of panels: sheets, tables side by side, a file a day."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from mofin.core import DataError, listing
from mofin.market.io import files, layouts
from mofin.market.io.compounding import compound
from mofin.market.io.date_column import without_todays_rows
from mofin.market.io.dates import date_pattern
from mofin.market.io.day_files import table_of_one_day
from mofin.market.io.options import ReadOptions
from mofin.market.io.quotes import Quotes, join_quotes, with_period_ends_joined
from mofin.market.io.reading import Reading
from mofin.market.io.side_by_side import tables_side_by_side
from mofin.market.io.table_finding import NoTableError, dated_table, from_first_dated_row
from mofin.market.io.ticker_column import has_tickers, share_tickers


class _Origin(NamedTuple):
    """Where a table is from, and the ticker that it is of if it holds one ticker's bars."""

    name: str
    reading: Reading
    path: Path | None = None

    def naming_errors(self) -> AbstractContextManager[None]:
        return files.naming_errors(self.path) if self.path else nullcontext()


_Table = tuple[_Origin, pd.DataFrame]
_Part = tuple[_Origin, Quotes]


def read_prices(
    source: pd.DataFrame | list[Path], options: ReadOptions
) -> tuple[Quotes, list[Reading]]:
    """Return all the prices in a source on one set of dates, and how each table was read.

    Args:
        source: A DataFrame, or files.
        options: What the user said about how to read it.
    """
    tables: Iterable[_Table]
    if isinstance(source, pd.DataFrame):
        tables = _tables_in(source, _Origin("asset", Reading("DataFrame")), options)
    else:
        tables = (table for path in source for table in _tables_in_file(path, options))
    if isinstance(source, list) and len(source) > 1:
        parts = _parts_of(tables, options)
    else:
        parts = [_read(*table, options) for table in tables]
    readings = list({id(origin.reading): origin.reading for origin, _ in parts}.values())
    if len(parts) > 1:
        parts = _with_histories_joined(parts)
    if options.kind.is_return:
        parts = [(origin, _compounded(origin, quotes, options)) for origin, quotes in parts]
    joined = join_quotes([quotes for _, quotes in parts])
    return with_period_ends_joined(joined, readings[0]), readings


def _tables_in_file(path: Path, options: ReadOptions) -> list[_Table]:
    """A workbook may have tables on each sheet, and sheets with none."""
    by_sheet = {}
    with files.naming_errors(path):
        contents = files.contents(path, options.sheet, options.encoding)
        for name, content in contents.items():
            reading = Reading(path.name if len(contents) == 1 else f"{path.name}, {name}")
            try:
                by_sheet[name] = _tables_in(content, _Origin(name, reading, path), options)
            except NoTableError:
                if not by_sheet and name == list(contents)[-1]:
                    raise
    tables = [table for own in by_sheet.values() for table in own]
    first, cells = tables[0]
    if skipped := [name for name in contents if name not in by_sheet]:
        text = f"{path.name}: found no dated prices on the sheet {listing(skipped)}."
        first.reading.add_note(text)
    if len(tables) == 1 and first.name in contents:
        return [(first._replace(name=files.split_name(path).stem), cells)]
    return tables


def _tables_in(content: files.Content, origin: _Origin, options: ReadOptions) -> list[_Table]:
    """The one table of a sheet, or each of several that have their own column of dates."""
    reading = origin.reading
    reading.file_options = options.layout
    if isinstance(content, bytes):
        if (day := table_of_one_day(content, origin.name, options)) is not None:
            return [(origin, day)]
        content = without_todays_rows(content, options, reading)
    found = (
        content
        if isinstance(content, pd.DataFrame)
        else from_first_dated_row(content, date_pattern(options.date_format))
    )
    if blocks := tables_side_by_side(found, options, reading):
        return [(origin._replace(name=ticker or origin.name), cells) for ticker, cells in blocks]
    return [(origin, dated_table(found, options, reading))]


def _parts_of(tables: Iterable[_Table], options: ReadOptions) -> list[_Part]:
    """Long tables wait for the others under their header, which may go on with their tickers."""
    groups: dict[object, list[_Table]] = {}
    parts: dict[object, list[_Part]] = {}
    for place, (origin, cells) in enumerate(tables):
        with origin.naming_errors():
            is_long = has_tickers(cells, options)
        if is_long:
            header = tuple(cells.columns)
            groups.setdefault(header, []).append((origin, cells))
            parts[header] = []
        else:
            parts[place] = [_read(origin, cells, options)]
    for key, group in groups.items():
        parts[key] = [_read(*table, options) for table in _stacked(group, options)]
    return [part for own in parts.values() for part in own]


def _stacked(group: list[_Table], options: ReadOptions) -> Iterator[_Table]:
    """Files that share tickers, as each day's do, are one table. Splits then reach across them."""
    origins, tables = zip(*group, strict=True)
    are_sheets = len({origin.path for origin in origins}) == 1
    if are_sheets or not share_tickers(tables, options):
        yield from group
        return
    first = origins[0].reading
    notes = [note for origin in origins for note in origin.reading.notes]
    reading = replace(first, source=f"{first.source} and {len(group) - 1:,} more", notes=notes)
    stack = pd.concat(tables, ignore_index=isinstance(tables[0].index, pd.RangeIndex))
    yield _Origin(origins[0].name, reading, Path(reading.source)), stack


def _read(origin: _Origin, cells: pd.DataFrame, options: ReadOptions) -> _Part:
    with origin.naming_errors():
        return origin, layouts.quotes_from(cells, origin.name, options, origin.reading)


def _with_histories_joined(parts: list[_Part]) -> list[_Part]:
    """As one part if a ticker goes on from one to another, so that returns compound across them."""
    first_of: dict[str, _Origin] = {}
    shared = {}
    for origin, quotes in parts:
        for ticker in quotes.close.columns.tolist():
            if first_of.setdefault(ticker, origin) is not origin:
                shared[ticker] = origin
    if not shared:
        return parts
    ticker, origin = next(iter(shared.items()))
    first = first_of[ticker]
    try:
        joined = join_quotes([quotes for _, quotes in parts], end_to_end=True)
    except DataError as error:
        if first.path != origin.path or first.reading.source == origin.reading.source:
            raise
        raise DataError(
            f'{first.path}: Its sheets share tickers. Name one, as in sheet="{first.name}".'
        ) from error
    first.reading.add_note(f"Joined end to end from several tables: {listing(shared)}.")
    return [(first, joined)]


def _compounded(origin: _Origin, returns: Quotes, options: ReadOptions) -> Quotes:
    with origin.naming_errors():
        return replace(returns, close=compound(returns.close, options.kind, origin.reading))
