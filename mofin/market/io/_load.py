"""`load`: a Market from a DataFrame, files, a folder or a sample."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, Note, NoteKind, PathLike, listing, written_by_mofin
from mofin.market import samples
from mofin.market.calendar import DateLike, date_label, positions_between
from mofin.market.io import files
from mofin.market.io.options import ReadOptions, adjust_rule, repeat_rule, value_kind
from mofin.market.io.sources import read_prices
from mofin.market.io.tables import ZERO_RULE, column_of, final_zeros, with_one_zero
from mofin.market.market import Market
from mofin.market.rates import RATE_UNITS
from mofin.market.signals.panels import Signals
from mofin.market.signals.sources import SignalSource
from mofin.market.staleness import Milestones
from mofin.market.units import unit_rule
from mofin.market.universe.benchmark import Benchmark
from mofin.market.universe.members import Membership
from mofin.market.universe.sources import MembersSource, WeightsSource

MarketLike = Market | pd.DataFrame

_NOT_PRICES = ("readme", "license", "notes.")  # how the names of such files begin


def load(
    source: "PathLike | Sequence[PathLike] | MarketLike | pd.Series",
    *,
    start: DateLike | None = None,
    end: DateLike | None = None,
    risk_free: "float | str | pd.Series | None" = None,
    risk_free_kind: str | None = None,
    benchmark: "str | pd.Series | None" = None,
    periods_per_year: float | None = None,
    missing: str | None = None,
    signals: Mapping[str, SignalSource] | None = None,
    members: MembersSource | None = None,
    benchmark_weights: WeightsSource | None = None,
    kind: str = "prices",
    date_format: str | None = None,
    decimal: str | None = None,
    column: str | None = None,
    ticker_column: str | None = None,
    date_column: str | None = None,
    timezone: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    repeats: str = "error",
    units: str | None = "error",
    adjust: str = "auto",
) -> Market:
    """Return a Market of the prices in a DataFrame, files, a folder or a sample.

    Args:
        source: A DataFrame, or a CSV, xlsx or Parquet file, in any of the usual layouts; a
            folder or list of such files; "sample:stocks" or "sample:ohlcv"; or a Market.
        start: The first date to keep.
        end: The last date to keep: "2022" is the whole of that year.
        risk_free: An annual rate (0 unless given), a Series of them, or the ticker of a cash fund.
        risk_free_kind: What that Series or ticker holds, where it could be either: the prices of a
            "fund", or annual rates in "percent" or as a "fraction".
        benchmark: A ticker in the data, or a Series of prices. Unless given, it is the index of
            `benchmark_weights`, or else equal weight.
        periods_per_year: Bars in a year. Inferred unless given.
        missing: What estimates do about short histories: "error" (the default), "drop" or "trim".
        signals: Your own numbers, by name. Each is a wide or long table by date and ticker, a file
            of one, or a Series by date for all tickers. Date each row when it became known.
        members: The tickers that may be held at each date: rows of ticker, start and end, or a
            table of 1 and 0 by date and ticker, or a file of either.
        benchmark_weights: A benchmark as weights: constant, as in {"SPY": 0.6, "AGG": 0.4}, or a
            wide or long table by date, whose rows drift with prices; or a file of either.
        kind: "prices", or returns as fractions ("returns") or in "percent".
        date_format: A strftime format, for dates that could be day-first or month-first.
        decimal: "." or ",", for numbers such as 1.234 that could be read two ways.
        column: The column of prices, if its name is not a known one; or "*" if all are tickers.
        ticker_column: The column of tickers, if its name is not a known one.
        date_column: The column of dates, if there are several or its name is not a known one.
        timezone: The exchange's, such as "Australia/Sydney", for bars that are stamped in UTC.
        sheet: The one sheet of a workbook to read. By default, all that are visible.
        encoding: The encoding of a text file. Detected unless given.
        repeats: For a date that has different prices: "error", the "first" or "last", or "drop".
        units: For prices that change by 100 or 1,000 times: "error", "repair" or "keep".
            None looks for neither those nor splits.
        adjust: Whether columns of splits and dividends adjust the closes beside them: "auto", where
            the closes are seen to need it; "always"; or "never".
    """
    given = {
        "risk_free": risk_free,
        "risk_free_kind": risk_free_kind,
        "benchmark": benchmark,
        "periods_per_year": periods_per_year,
        "missing": missing,
    }
    keywords: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options = ReadOptions(
        kind=value_kind(kind),
        date_format=date_format,
        decimal=decimal,
        column=column,
        ticker_column=ticker_column,
        date_column=date_column,
        timezone=timezone,
        sheet=sheet,
        encoding=encoding,
        repeats=repeat_rule(repeats),
        adjust=adjust_rule(adjust),
    )
    if isinstance(source, Market):
        if options.kind.is_return:
            raise ValueError("A Market holds prices already, so it takes no kind.")
        if units is not None and unit_rule(units).repairs:
            keywords["units"] = units
        market = source.between(start, end).replace(**keywords)
        return _with_tables(market, signals, members, benchmark_weights, options)
    notes: list[Note] = []
    if isinstance(source, pd.DataFrame | pd.Series):
        quotes, readings = read_prices(pd.DataFrame(source), options)
    else:
        paths, notes = _paths_in(source)
        quotes, readings = read_prices(paths, options)

    close = quotes.close
    if isinstance(risk_free, str) and risk_free_kind in RATE_UNITS:
        # Before the cut, since the rate that stands at the start was set before it.
        keywords["risk_free"] = column_of(close, risk_free, "risk_free")
        close = close.drop(columns=keywords["risk_free"].name)
        if any(reading.has_percent_signs for reading in readings):
            keywords["risk_free_kind"] = "fraction"  # 1.5% has been read as 0.015
    if start is not None or end is not None:  # first, so that a bad price outside does no harm
        kept = positions_between(pd.DatetimeIndex(close.index), start, end)
        close = with_one_zero(close)
        _check_zeros_are_final(close, kept)
        keywords["earlier"] = _milestones_up_to(close, kept.start)
        close = close.iloc[kept]
    notes += [note for reading in readings for note in reading.notes]
    keywords |= quotes.others
    market = Market(close, units=units, notes=notes, readings=readings, **keywords)
    return _with_tables(market, signals, members, benchmark_weights, options)


def as_market(market: MarketLike) -> Market:
    """Return a Market, so that a DataFrame of prices is accepted wherever one is taken.

    Args:
        market: A Market, or a DataFrame in any layout that `load` reads.
    """
    if isinstance(market, Market):
        return market
    if isinstance(market, pd.DataFrame):
        return load(market)
    raise TypeError(
        f"Expected a Market or a DataFrame of prices, not {type(market).__name__}. Get one from "
        "mofin.load(file) or mofin.download(tickers)."
    )


def _with_tables(
    market: Market,
    signals: Mapping[str, SignalSource] | None,
    members: MembersSource | None,
    benchmark_weights: WeightsSource | None,
    options: ReadOptions,
) -> Market:
    changes: dict[str, object] = {}
    if signals is not None:
        changes["signals"] = Signals.aligned(signals, market.close, options)
    if members is not None:
        changes["members"] = Membership.aligned(members, market.close, options)
    if benchmark_weights is not None:
        changes["benchmark_weights"] = Benchmark.aligned(benchmark_weights, market.close, options)
    return market.replace(**changes) if changes else market


def _check_zeros_are_final(close: pd.DataFrame, kept: slice) -> None:
    """Refuse a zero that would pass for a total loss only because later prices are cut off."""
    values = close.to_numpy()
    is_false = final_zeros(values[kept]) & ~final_zeros(values)[kept]
    if is_false.any():
        row, column = np.argwhere(is_false)[0]
        raise DataError(
            f"{close.columns[column]} has a price of 0 on {date_label(close.index[kept][row])}, "
            f"and others after the end. {ZERO_RULE} Leave a missing price empty."
        )


def _milestones_up_to(close: pd.DataFrame, bar: int) -> Milestones:
    earlier = close.iloc[: bar + 1]
    is_total_loss = final_zeros(close.to_numpy())[: bar + 1]
    return Milestones.of(earlier.where((earlier.to_numpy() > 0) | is_total_loss))


def _paths_in(source: PathLike | Sequence[PathLike]) -> tuple[list[Path], list[Note]]:
    """The files that a source names, and notes on samples and on files that are passed over."""
    entries: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not entries or not all(isinstance(entry, str | os.PathLike) for entry in entries):
        raise TypeError("Load a DataFrame, a file, a folder, a list of files or a 'sample:NAME'.")
    paths = []
    notes = []
    for entry in entries:
        path = Path(entry).expanduser()
        if str(entry).startswith(samples.PREFIX):
            sample = samples.find_sample(str(entry))
            path = sample.path
            notes.append(sample.note)
        if not path.exists():
            raise files.missing_file_error(path)
        if not path.is_dir():
            paths.append(path)
            continue
        paths += _price_files_in(path)
        if skipped := [other.name for other in _files_in(path, files.UNREAD_SUFFIXES)]:
            text = f"Not read, being no CSV, xlsx or Parquet: {listing(skipped)}."
            notes.append(Note(text, NoteKind.DATA))
    return paths, notes


def _price_files_in(folder: Path) -> list[Path]:
    if found := _files_in(folder, files.SUFFIXES):
        return found
    if written_by_mofin(folder):
        raise DataError(f"The folder {folder} holds one of mofin's results, and no prices.")
    raise DataError(f"The folder {folder} holds no CSV, xlsx or Parquet files.")


def _files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """A folder's files of these types, less hidden ones, documents and mofin's own results."""
    results = written_by_mofin(folder)
    return sorted(
        path
        for path in folder.glob("[!.~]*")
        if path.is_file()
        and files.split_name(path).suffix in suffixes
        and path.name not in results
        and not path.name.lower().startswith(_NOT_PRICES)
    )
