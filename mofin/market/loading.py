"""`load`: a Market from a DataFrame, files, a folder or a sample."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mofin.core import DataError, PathLike, listing, suggestion, written_by_mofin
from mofin.market import files, layouts, samples
from mofin.market.calendar import DateLike, positions_between
from mofin.market.compounding import prices_from
from mofin.market.dated_text import NoTableError, dated_table
from mofin.market.dates import looks_a_day_early
from mofin.market.hints import Hints, Reading
from mofin.market.market import Market
from mofin.market.quotes import Quotes, join_quotes
from mofin.market.tables import tidy_table

MarketLike = Market | pd.DataFrame


def load(
    source: "PathLike | Sequence[PathLike] | MarketLike | pd.Series",
    *,
    start: DateLike | None = None,
    end: DateLike | None = None,
    risk_free: "float | str | pd.Series | None" = None,
    benchmark: "str | pd.Series | None" = None,
    periods_per_year: float | None = None,
    missing: str | None = None,
    kind: str = "prices",
    date_format: str | None = None,
    decimal: str | None = None,
    column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    repeats: str = "error",
) -> Market:
    """Read prices.

    Args:
        source: A DataFrame, or a CSV, xlsx or Parquet file, in any of the usual layouts; a
            folder or list of such files; "sample:stocks" or "sample:ohlcv".
        start, end: The first and last date to keep.
        risk_free: An annual rate (0 unless given), a Series of them, or the ticker of a cash fund.
        benchmark: A ticker in the data, or a Series of prices. Equal weight unless given.
        periods_per_year: Bars in a year. Inferred unless given.
        missing: What estimates do about short histories: "error" (the default), "drop" or "trim".
        kind: "prices", or returns as fractions ("returns") or in "percent".
        date_format: A strftime format, for dates that could be day-first or month-first.
        decimal: "." or ",", for numbers such as 1.234 that could be read two ways.
        column: The column of prices, if its name is not a known one; or "*" if all are tickers.
        sheet, encoding: Of a workbook, and of a text file.
        repeats: For a date that has different prices: "error", the "first" or "last", or "drop".
    """
    given = {
        "risk_free": risk_free,
        "benchmark": benchmark,
        "periods_per_year": periods_per_year,
        "missing": missing,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if isinstance(source, Market):
        if kind != "prices":
            raise ValueError("A Market holds prices already, so it takes no kind.")
        return source.between(start, end).replace(**settings)
    hints = Hints(kind, date_format, decimal, column, sheet, encoding, repeats)
    notes: list[str] = []
    if isinstance(source, pd.DataFrame | pd.Series):
        reading = Reading("DataFrame")
        parts = [(_quotes(pd.DataFrame(source), "asset", hints, reading), reading)]
    else:
        paths, notes = _files_in(source)
        parts = [part for path in paths for part in _read(path, hints)]
    quotes, readings = join_quotes([x for x, _ in parts]), [x for _, x in parts]
    if start is not None or end is not None:  # first, so that a bad price outside does no harm
        kept = positions_between(pd.DatetimeIndex(quotes.close.index), start, end)
        quotes = quotes._replace(close=quotes.close.iloc[kept])
    notes += [note for reading in readings for note in reading.notes]
    return Market(**quotes._asdict(), **settings, notes=notes, readings=readings)


def as_market(market: MarketLike) -> Market:
    """Accept a DataFrame of prices wherever a market is taken."""
    if isinstance(market, Market):
        return market
    if isinstance(market, pd.DataFrame):
        return load(market)
    raise TypeError(
        f"Expected a Market or a DataFrame of prices, not {type(market).__name__}. Get one from "
        "mofin.load(file) or mofin.download(tickers)."
    )


def _read(path: Path, hints: Hints) -> list[tuple[Quotes, Reading]]:
    """Each table in a file. A workbook may have one for each sheet."""
    with files.reading(path):
        contents, tables = files.contents(path, hints.sheet, hints.encoding), {}
        for name, content in contents.items():
            reading = Reading(path.name if len(contents) == 1 else f"{path.name}, {name}")
            try:
                table = (
                    dated_table(content, hints, reading) if isinstance(content, bytes) else content
                )
                tables[name] = table, reading
            except NoTableError:
                if not tables and name == [*contents][-1]:
                    raise
        if skipped := [name for name in contents if name not in tables]:
            next(iter(tables.values()))[1].notes.append(
                f"{path.name}: found no dated prices on the sheet {listing(skipped)}."
            )
        own_name = files.split_name(path)[0]
        found = [
            (_quotes(table, name if len(tables) > 1 else own_name, hints, reading), reading)
            for name, (table, reading) in tables.items()
        ]
        tickers = [ticker for quotes, _ in found for ticker in quotes.close.columns]
        if len({*tickers}) < len(tickers):
            raise DataError(
                f'Its sheets share tickers. Name one, as in sheet="{next(iter(tables))}".'
            )
        return found


def _quotes(table: pd.DataFrame, name: str, hints: Hints, reading: Reading) -> Quotes:
    quotes = layouts.quotes_from(table, name, hints, reading)
    close = tidy_table(quotes.close, copy=False)
    if looks_a_day_early(pd.DatetimeIndex(close.index)):
        reading.notes.append(
            f"{reading.source} has bars from Sunday to Thursday. If those are midnights in Asia or "
            "Europe, stamped in UTC, each date is a day early."
        )
    return quotes._replace(
        close=close if hints.kind == "prices" else prices_from(close, hints.kind, reading)
    )


def _files_in(source: PathLike | Sequence[PathLike]) -> tuple[list[Path], list[str]]:
    entries: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not entries or not all(isinstance(entry, str | os.PathLike) for entry in entries):
        raise TypeError("Load a DataFrame, a file, a folder, a list of files or a 'sample:NAME'.")
    paths, notes = [], []
    for entry in entries:
        path = Path(entry).expanduser()
        if str(entry).startswith(samples.PREFIX):
            path, note = samples.locate(str(entry))
            notes.append(note)
        if not path.exists():
            nearby = [other.name for other in _price_files(path.parent)]
            hint = suggestion(path.name, nearby) if nearby else ""
            raise DataError(f"There is no file or folder {str(entry)!r}. {hint}".strip())
        found = _price_files(path) if path.is_dir() else [path]
        if not found and written_by_mofin(path):
            raise DataError(f"The folder {path} holds one of mofin's results, and no prices.")
        if not found:
            raise DataError(f"The folder {path} holds no CSV, xlsx or Parquet files.")
        paths += found
        if path.is_dir() and (skipped := _price_files(path, files.UNREAD_SUFFIXES)):
            notes.append(
                f"Not read, being no CSV, xlsx or Parquet: {listing(x.name for x in skipped)}."
            )
    return paths, notes


def _price_files(folder: Path, suffixes: Sequence[str] = files.SUFFIXES) -> list[Path]:
    results = written_by_mofin(folder)
    return sorted(
        path
        for path in folder.glob("[!.~]*")
        if path.is_file()
        and files.split_name(path)[1] in suffixes
        and path.name not in results
        and not path.name.lower().startswith(("readme", "license", "notes."))
    )
