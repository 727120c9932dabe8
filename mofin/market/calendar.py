"""Dates as users give them, and how many bars make a year."""

import datetime

import numpy as np
import pandas as pd

from mofin.core import DataError

DateLike = str | int | datetime.date | np.datetime64

TRADING_DAYS = 252
_DAYS_A_YEAR = 365.25
_CONVENTIONS = (52, 26, 12, 4, 2, 1)
# Every major exchange opens on at least this share of weekdays.
_FULL_CALENDAR = 0.92
# Among fewer bars than this, holidays cannot be told from a thin calendar.
_ENOUGH_TO_COUNT = 120
_LONGEST_CLOSURE_DAYS = 14


def span_of(date: DateLike) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The first and last instant that a date names: "2022" is the whole of that year."""
    if isinstance(date, float | np.floating):
        raise TypeError(f"{date!r} is not a date. Write 2020, '2020-03' or '2020-03-31'.")
    try:
        if isinstance(date, str | int | np.integer):
            moment = pd.Timestamp(str(date))
            if not str(date).strip()[:4].isdigit():
                raise ValueError
            if moment.tz is None:
                period = pd.Period(str(date))
                return period.start_time, period.end_time
        moment = pd.Timestamp(date)
        if pd.isna(moment):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"Cannot read {date!r} as a date. Write the year first: 2020, 2020-03 or 2020-03-31."
        ) from None
    if moment == moment.normalize():
        return moment, moment + pd.Timedelta(days=1) - pd.Timedelta(microseconds=1)
    return moment, moment


def in_timezone_of(dates: pd.DatetimeIndex, moment: pd.Timestamp) -> pd.Timestamp:
    """Make a moment comparable with dates; one with no time zone is read on their clock."""
    if dates.tz is None or moment.tz is None:
        return moment.tz_localize(dates.tz)
    return moment


def bars_before(dates: pd.DatetimeIndex, start: DateLike) -> int:
    """How many of the dates precede the first instant of `start`."""
    return int((dates < in_timezone_of(dates, span_of(start)[0])).sum())


def positions_between(
    dates: pd.DatetimeIndex, start: DateLike | None, end: DateLike | None
) -> slice:
    """Where ordered dates run from `start` to `end`, both included."""
    first = 0 if start is None else bars_before(dates, start)
    stop = (
        len(dates) if end is None else int((dates <= in_timezone_of(dates, span_of(end)[1])).sum())
    )
    if first >= stop and len(dates):
        raise DataError(
            f"No prices from {start or 'the start'} to {end or 'the end'}: the data runs from "
            f"{period_label(dates)}."
        )
    return slice(first, stop)


def date_label(moment: pd.Timestamp) -> str:
    """Write a date, with its time only if it has one."""
    return f"{moment:%Y-%m-%d}" if moment == moment.normalize() else f"{moment:%Y-%m-%d %H:%M}"


def period_label(dates: pd.Index) -> str:
    """Write the first and last of some dates."""
    return f"{date_label(dates[0])} to {date_label(dates[-1])}"


def local_days(dates: pd.DatetimeIndex) -> np.ndarray:
    """The calendar day of each bar, on its own clock."""
    local = dates if dates.tz is None else dates.tz_localize(None)
    return local.to_numpy().astype("datetime64[D]")


def rows_known_at(known: pd.DatetimeIndex, dates: pd.DatetimeIndex) -> np.ndarray:
    """For each date, the position of the latest row of `known` by then, or −1."""
    if known.tz is None or dates.tz is None:
        known, dates = known.tz_localize(None), dates.tz_localize(None)
    return known.as_unit("us").searchsorted(dates.as_unit("us"), side="right") - 1


def closing_bars(dates: pd.DatetimeIndex) -> np.ndarray:
    """Mark each day's last bar. The data's last is one if it is as late as the previous day's."""
    days = local_days(dates)
    closing = np.append(days[1:] != days[:-1], False)
    if closing.sum() == len(dates) - 1:
        raise DataError("flat_at_close needs several bars a day.")
    closing[-1] = closing.any() and dates[-1].time() >= dates[closing][-1].time()
    return closing


def infer_periods_per_year(dates: pd.DatetimeIndex) -> float:
    """Bars in a year: 252, 365, 52, 12 and so on, times the bars in a day if there are several.

    A calendar that fits no convention gets its measured rate.
    """
    if len(dates) < 2:
        raise DataError("Bars per year cannot be inferred from one date. Pass periods_per_year.")
    days, bars = np.unique(local_days(dates).astype(np.int64), return_counts=True)
    bars_a_day = int(np.sort(bars)[len(bars) // 2])
    # The hour or two that a currency market opens on Sunday is not a trading day.
    return bars_a_day * _days_per_year(days[2 * bars >= bars_a_day])


def _days_per_year(days: np.ndarray) -> float:
    if len(days) < 2:
        return TRADING_DAYS
    steps = np.diff(days)
    usual = np.median(steps)
    steps = steps[steps <= max(_LONGEST_CLOSURE_DAYS, 3 * usual)]
    measured = float(_DAYS_A_YEAR / steps.mean())
    if usual > 4:
        near = [count for count in _CONVENTIONS if abs(measured / count - 1) < 0.1]
        return near[0] if near else measured
    by_weekday = np.bincount(days % 7, minlength=7)
    open_weekdays = int((2 * by_weekday >= by_weekday.max()).sum())
    coverage = measured / (_DAYS_A_YEAR * max(open_weekdays, 5) / 7)
    if coverage < _FULL_CALENDAR and (len(days) >= _ENOUGH_TO_COUNT or steps.min() > 1):
        return measured
    if open_weekdays == 6 and len(days) >= _ENOUGH_TO_COUNT:
        return measured
    return 365 if open_weekdays > 5 and (by_weekday > 0).all() else TRADING_DAYS
