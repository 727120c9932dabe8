"""Weekly and monthly bars from daily ones, dated alike for every ticker."""

import pandas as pd

from mofin.market.yahoo.history import PRICES
from mofin.market.yahoo.window import RESAMPLED, Window


def period_ends(dates: pd.Index, interval: str) -> pd.DatetimeIndex:
    """The Friday that ends each date's week, or the last calendar day of its month."""
    periods = pd.DatetimeIndex(dates).tz_localize(None).to_period(RESAMPLED[interval])
    return periods.to_timestamp(how="end").normalize()


def resampled(bars: pd.DataFrame, window: Window, pending: pd.Timestamp) -> pd.DataFrame:
    """The bars at the window's interval, less any week or month not over before `pending`."""
    if window.interval not in RESAMPLED:
        return bars
    periods = bars.groupby(period_ends(bars.index, window.interval))
    longer = periods[PRICES].last().assign(volume=periods["volume"].sum(min_count=1))
    return window.cut(longer[longer.index < pending])
