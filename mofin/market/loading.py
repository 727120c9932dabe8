"""`load`: a Market from a DataFrame, files, a folder or a sample."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mofin.core.errors import DataError
from mofin.core.files import PathLike, written_by_mofin
from mofin.core.text import listing, suggestion
from mofin.market import files, layouts, samples
from mofin.market.calendar import DateLike, positions_between
from mofin.market.market import Market
from mofin.market.tables import tidy

MarketLike = Market | pd.DataFrame
_UNREAD_SUFFIXES = (".xls", ".xlsx", ".ods", ".zip")


def load(
    source: "PathLike | Sequence[PathLike] | MarketLike | pd.Series",
    *,
    start: DateLike | None = None,
    end: DateLike | None = None,
    risk_free: "float | str | pd.Series | None" = None,
    benchmark: "str | pd.Series | None" = None,
    periods_per_year: float | None = None,
    missing: str | None = None,
    date_format: str | None = None,
) -> Market:
    """Read prices.

    Args:
        source: A DataFrame of dates by tickers; a CSV or Parquet file of the same, or of one
            ticker's bars; a folder or list of such files; "sample:stocks" or "sample:ohlcv".
        start, end: The first and last date to keep.
        risk_free: An annual rate (0 unless given), a Series of them, or the ticker of a cash fund.
        benchmark: A ticker in the data, or a Series of prices. Equal weight unless given.
        periods_per_year: Bars in a year. Inferred unless given.
        missing: What estimates do about short histories: "error" (the default), "drop" or "trim".
        date_format: A strftime format, for dates that could be day-first or month-first.
    """
    given = {
        "risk_free": risk_free,
        "benchmark": benchmark,
        "periods_per_year": periods_per_year,
        "missing": missing,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if isinstance(source, Market):
        return source.between(start, end).replace(**settings)
    if isinstance(source, pd.DataFrame | pd.Series):
        quotes = layouts.quotes_from(pd.DataFrame(source), "asset", date_format)
    else:
        paths, settings["notes"] = _files_in(source)
        quotes = layouts.join([_read(path, date_format) for path in paths])
    if start is not None or end is not None:  # first, so that a bad price outside does no harm
        close = tidy(quotes.close, copy=False)
        close = close.iloc[positions_between(pd.DatetimeIndex(close.index), start, end)]
        quotes = quotes._replace(close=close)
    return Market(**quotes._asdict(), **settings)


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


def _read(path: Path, date_format: str | None) -> layouts.Quotes:
    with files.reading(path):
        quotes = layouts.quotes_from(files.read_table(path), files.split_name(path)[0], date_format)
        return layouts.tidied(quotes)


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
        if not found:
            raise DataError(f"The folder {path} holds no CSV or Parquet files.")
        paths += found
        if path.is_dir() and (skipped := _price_files(path, _UNREAD_SUFFIXES)):
            notes.append(
                f"Not read, being neither CSV nor Parquet: {listing(x.name for x in skipped)}."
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
