"""Put bars that are stamped in UTC on their exchange's clock, or ask which that is."""

from calendar import FRIDAY, SATURDAY, SUNDAY

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.market.calendar import LONGEST_DAILY_STEP, date_label

_SHORTEST_DAY = pd.Timedelta(hours=22)  # a change of the clocks takes an hour from one
# From this hour in UTC it is the next day somewhere to the east.
_EASTERN_MIDNIGHT = 11
# Exchanges that open on Sundays have closed by this hour on their own clocks.
_AFTER_ANY_CLOSE = 20
_HOURS_ABOUT_MIDNIGHT = (22, 23, 0, 1)


def on_local_clock(dates: pd.DatetimeIndex, in_utc: bool, timezone: str | None) -> pd.DatetimeIndex:
    """Return the exchange's dates for daily bars, or its times for intraday ones.

    Args:
        dates: The dates as they were written.
        in_utc: Whether they are known to be in UTC.
        timezone: The exchange's, or None if the user named none.

    Raises:
        DataError: If none was named, and daily bars seem to be dated in another.
    """
    is_on_own_clock = dates.tz is not None and not in_utc
    if is_on_own_clock or dates.is_normalized:
        return dates
    stamps = dates.unique().sort_values()
    is_daily = len(stamps) > 1 and (stamps[1:] - stamps[:-1]).min() >= _SHORTEST_DAY
    is_doubtful = is_daily and _seem_of_another_day(stamps, in_utc)
    if timezone is None and is_doubtful:
        latest = stamps[int(stamps.hour.argmax())]
        raise DataError(
            f"Bars such as {date_label(latest)} seem to be stamped in UTC, "
            "on another day than their exchange's. Name its time zone, as in "
            'timezone="Australia/Sydney", or pass timezone="UTC" to keep these dates.'
        )
    if timezone is None or not (in_utc or is_doubtful):
        return dates
    local = (dates.tz_localize("UTC") if dates.tz is None else dates).tz_convert(timezone)
    if not is_daily:
        return local
    if _weekend_bars(local) > _weekend_bars(dates) and not is_doubtful:
        return dates  # it is another exchange's file, beside those that needed the time zone
    return local.tz_localize(None).normalize()


def _seem_of_another_day(stamps: pd.DatetimeIndex, in_utc: bool) -> bool:
    """Whether daily bars fall on both sides of midnight, or late on Sundays and not on Fridays."""
    hours = stamps.hour
    is_late = hours >= (_EASTERN_MIDNIGHT if in_utc else _AFTER_ANY_CLOSE)
    if hours.isin(_HOURS_ABOUT_MIDNIGHT).all() and 0 < is_late.sum() < len(stamps):
        return True
    late_by_weekday = np.bincount(stamps.day_of_week[is_late], minlength=7)
    is_each_day = (stamps[1:] - stamps[:-1]).min().days <= LONGEST_DAILY_STEP
    return bool(is_each_day and late_by_weekday[SUNDAY] and not late_by_weekday[FRIDAY])


def _weekend_bars(dates: pd.DatetimeIndex) -> int:
    return int((dates.day_of_week >= SATURDAY).sum())
