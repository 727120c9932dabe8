"""The tables that one source gives, and several sources joined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, limits
from mofin.market.calendar import local_days
from mofin.market.tables import as_tickers


class Quotes(NamedTuple):
    """Tables of dates by tickers."""

    close: pd.DataFrame
    volume: pd.DataFrame | None = None
    unadjusted: pd.DataFrame | None = None


def join_quotes(parts: Sequence[Quotes]) -> Quotes:
    """Put tables side by side, on all their dates."""
    if len(parts) == 1:
        return parts[0]
    tickers = as_tickers(pd.Index([ticker for part in parts for ticker in part.close.columns]))
    # Daily bars join by day, since one source may stamp them at midnight and another at the close.
    is_daily = all(_days(part.close).is_unique for part in parts)
    if not is_daily and len({getattr(x.close.index, "tz", None) is None for x in parts}) > 1:
        raise DataError("Some files have a time zone and some do not, so their bars cannot align.")

    def side_by_side(tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame | None:
        known = [x.set_axis(_days(x)) if is_daily else x for x in tables if x is not None]
        if not known:
            return None
        moments = np.concatenate([table.index.to_numpy("datetime64[us]") for table in known])
        limits.check_table(len(pd.unique(moments)), len(tickers))
        return pd.concat(known, axis=1, sort=True)

    return Quotes(*map(side_by_side, zip(*parts, strict=True)))  # type: ignore[arg-type]


def _days(table: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(local_days(pd.DatetimeIndex(table.index)))
