"""Weekly and monthly bars from daily ones, dated alike for every ticker."""

from operator import methodcaller

import pandas as pd

from mofin.market.panels import PANELS
from mofin.market.yahoo.window import RESAMPLED, Window

# With a day's open, high or low unknown, that of its period would be a guess.
_AGGREGATES = {
    "first": methodcaller("first", skipna=False),
    "max": methodcaller("max", skipna=False),
    "min": methodcaller("min", skipna=False),
    "last": methodcaller("last"),
    "sum": methodcaller("sum", min_count=1),
}


def period_ends(dates: pd.Index, interval: str) -> pd.DatetimeIndex:
    """Return the Friday that ends each date's week, or the last calendar day of its month.

    Args:
        dates: The dates of daily bars.
        interval: "1wk" or "1mo".
    """
    periods = pd.DatetimeIndex(dates).tz_localize(None).to_period(RESAMPLED[interval])
    return periods.to_timestamp(how="end").normalize()


def resampled(bars: pd.DataFrame, window: Window, pending: pd.Timestamp) -> pd.DataFrame:
    """Return bars at a window's interval, without any week or month that is not over.

    Args:
        bars: One ticker's bars, as they were fetched.
        window: The bars that are wanted.
        pending: The date of its first daily bar that is not final.
    """
    if window.interval not in RESAMPLED:
        return bars
    periods = bars.groupby(period_ends(bars.index, window.interval))
    longer = pd.DataFrame(
        {name: _AGGREGATES[PANELS[name].over_period](periods[name]) for name in bars.columns}
    )
    return window.cut(longer[longer.index < pending])
