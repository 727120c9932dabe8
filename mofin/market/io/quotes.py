"""The panels that one source gives, and several sources joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from mofin.core import DataError, limits
from mofin.market.calendar import local_days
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


def join_quotes(parts: Sequence[Quotes]) -> Quotes:
    """Return several sources side by side, on all their dates.

    Args:
        parts: One or more sources, which share no ticker.
    """
    if len(parts) == 1:
        return parts[0]
    tickers = as_tickers(pd.Index([ticker for part in parts for ticker in part.close.columns]))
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
        limits.check_table(len(dates), len(tickers))
        columns = tables[0].columns.append([table.columns for table in tables[1:]])
        values = np.full((len(dates), len(columns)), np.nan, order="F")
        first = 0
        for table, own_dates in zip(tables, stamps, strict=True):
            stop = first + table.shape[1]
            values[dates.get_indexer(own_dates), first:stop] = table.to_numpy()
            first = stop
        return pd.DataFrame(values, dates, columns, copy=False)

    close = side_by_side([part.close for part in parts])
    by_panel: dict[str, list[pd.DataFrame]] = {}
    for part in parts:
        for name, table in part.others.items():
            by_panel.setdefault(name, []).append(table)
    return Quotes(close, {name: side_by_side(tables) for name, tables in by_panel.items()})


def _days(table: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(local_days(pd.DatetimeIndex(table.index)))
