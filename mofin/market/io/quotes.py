"""The panels that one source gives, and several sources joined."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from mofin.core import DataError, limits, listing
from mofin.market.calendar import local_days, period_ends
from mofin.market.io.reading import Reading
from mofin.market.io.tables import as_tickers


@dataclass(frozen=True)
class Quotes:
    """The panels of one source, before they become a Market.

    Attributes:
        close: Its closes, dates by tickers.
        others: The other panels that it knows, by name.
    """

    close: pd.DataFrame
    others: Mapping[str, pd.DataFrame] = field(default_factory=dict)


def join_quotes(parts: Sequence[Quotes], end_to_end: bool = False) -> Quotes:
    """Return several sources side by side, on all their dates.

    Args:
        parts: One or more sources.
        end_to_end: Whether they may share a ticker, if one has it only after another.
    """
    if len(parts) == 1:
        return parts[0]
    if not end_to_end:
        as_tickers(pd.Index([ticker for part in parts for ticker in part.close.columns]))
    # Daily bars join by day, since one source may stamp them at midnight and another at the close.
    is_daily = all(_days(part.close).is_unique for part in parts)
    has_zone = [getattr(part.close.index, "tz", None) is not None for part in parts]
    if not is_daily and any(has_zone) and not all(has_zone):
        raise DataError("Some files have a time zone and some do not, so their bars cannot align.")

    def stamps_of(table: pd.DataFrame) -> pd.Index:
        return _days(table) if is_daily else table.index

    def side_by_side(tables: list[pd.DataFrame]) -> pd.DataFrame:
        stamps = [stamps_of(table) for table in tables]
        dates = reduce(pd.Index.union, stamps)
        columns = tables[0].columns.append([table.columns for table in tables[1:]]).unique()
        limits.check_table(len(dates), len(columns))
        values = np.full((len(dates), len(columns)), np.nan, order="F")
        first = 0
        for table, own_dates in zip(tables, stamps, strict=True):
            rows = dates.get_indexer(own_dates)
            if end_to_end:
                cells = np.ix_(rows, columns.get_indexer(table.columns))
                values[cells] = np.fmax(values[cells], table.to_numpy())
            else:
                values[rows, first : first + table.shape[1]] = table.to_numpy()
                first += table.shape[1]
        return pd.DataFrame(values, dates, columns, copy=False)

    if end_to_end:
        _check_no_overlap([part.close for part in parts], stamps_of)
    close = side_by_side([part.close for part in parts])
    by_panel: dict[str, list[pd.DataFrame]] = {}
    for part in parts:
        for name, table in part.others.items():
            by_panel.setdefault(name, []).append(table)
    return Quotes(close, {name: side_by_side(tables) for name, tables in by_panel.items()})


def with_period_ends_joined(quotes: Quotes, reading: Reading) -> Quotes:
    """Return monthly or weekly bars with one row where tickers end a period on different days.

    Args:
        quotes: Panels whose rows may be the last weekday for some tickers, and the last day for
            others. Each period takes the latest of its dates, so that nothing is known early.
        reading: Where that is noted.
    """
    dates = pd.DatetimeIndex(quotes.close.index)
    periods = period_ends(dates)
    if periods is None or pd.Index(periods).is_unique:
        return quotes
    if (quotes.close.notna().groupby(periods).sum() > 1).any(axis=None):
        return quotes
    latest = dates.to_series().groupby(periods).transform("max")

    def joined(table: pd.DataFrame) -> pd.DataFrame:
        return table.reindex(dates).groupby(latest).last().rename_axis("date")

    text = "Tickers end their periods on different days. Each bar is dated by the latest of them."
    reading.add_note(text)
    return Quotes(joined(quotes.close), {name: joined(x) for name, x in quotes.others.items()})


def _check_no_overlap(
    closes: list[pd.DataFrame], stamps_of: Callable[[pd.DataFrame], pd.Index]
) -> None:
    """Refuse a ticker that two sources have over the same time."""
    spans: dict[str, list[pd.Interval]] = {}
    counts = Counter(ticker for close in closes for ticker in close.columns.tolist())
    for close in closes:
        for ticker in close.columns.tolist():
            if counts[ticker] > 1 and len(own := stamps_of(close)[close[ticker].notna()]):
                spans.setdefault(ticker, []).append(pd.Interval(own[0], own[-1], "both"))
    if repeated := [name for name, own in spans.items() if pd.IntervalIndex(own).is_overlapping]:
        raise DataError(f"Duplicate ticker: {listing(repeated)}. Each may appear only once a date.")


def _days(table: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(local_days(pd.DatetimeIndex(table.index)))
