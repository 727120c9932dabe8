"""Dates as users give them, and how many bars make a year."""

import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Indices, Mask
from mofin.market.bar_sizes import check_one_size

DateLike = str | int | datetime.date | np.datetime64

TRADING_DAYS = 252
# Daily bars are usually at most this many days apart, long weekends and all.
LONGEST_DAILY_STEP = 4
_CALENDAR_DAYS = 365
_DAYS_A_YEAR = 365.25
_WEEKDAYS = 5
# Bars in a year, from weekly to yearly, and how far a measured rate may be from one.
_CONVENTIONS = (52, 26, 12, 4, 2, 1)
_CONVENTION_TOLERANCE = 0.1
_FREQUENCY_NAMES = {
    TRADING_DAYS: "daily",
    _CALENDAR_DAYS: "daily, all week",
    52: "weekly",
    12: "monthly",
    4: "quarterly",
}
# Every major exchange opens on at least this share of weekdays.
_FULL_CALENDAR = 0.92
# Among fewer bars than this, holidays cannot be told from a thin calendar.
_ENOUGH_TO_COUNT = 120
# A step longer than both of these is a hole, and says nothing about the calendar.
_LONGEST_CLOSURE_DAYS = 14
_LONGEST_CLOSURE_STEPS = 3
# Bars end months or weeks if this share of them falls on so many last days, holidays and all.
_LEAST_CLOSING = 0.8
_LAST_DAYS_OF_A_MONTH = 7
_THURSDAY_TO_SUNDAY = 4
_FEWEST_PERIODS = 3
_A_SUNDAY = 3  # in days since 1970


class Span(NamedTuple):
    """The time that a date names.

    Attributes:
        first: Its first instant.
        last: Its last instant.
    """

    first: pd.Timestamp
    last: pd.Timestamp


def span_of(date: DateLike) -> Span:
    """Return the time that a date names: "2022" is the whole of that year.

    Args:
        date: A year, a month, a day or an instant. As text, it has its year first.
    """
    if isinstance(date, float | np.floating):
        raise TypeError(f"{date!r} is not a date. Write 2020, '2020-03' or '2020-03-31'.")
    try:
        if isinstance(date, str | int | np.integer):
            moment = pd.Timestamp(str(date))
            if not str(date).strip()[:4].isdigit():
                raise ValueError
            if moment.tz is None:
                period = pd.Period(str(date))
                return Span(period.start_time, period.end_time)
        moment = pd.Timestamp(date)
        if pd.isna(moment):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"Cannot read {date!r} as a date. Write the year first: 2020, 2020-03 or 2020-03-31."
        ) from None
    if moment == moment.normalize():
        return Span(moment, moment + pd.Timedelta(days=1) - pd.Timedelta(microseconds=1))
    return Span(moment, moment)


def in_timezone_of(dates: pd.DatetimeIndex, moment: pd.Timestamp) -> pd.Timestamp:
    """Return a moment in a form that can be compared with some dates.

    Args:
        dates: The dates to compare it with.
        moment: The moment. If either has no time zone, it is read on the clock of the dates.
    """
    if dates.tz is None or moment.tz is None:
        return moment.tz_localize(dates.tz)
    return moment


def bars_before(dates: pd.DatetimeIndex, start: DateLike) -> int:
    """Return how many bars come before a date.

    Args:
        dates: The date of each bar.
        start: The date, which counts from its first instant.
    """
    return int((dates < in_timezone_of(dates, span_of(start).first)).sum())


def positions_between(
    dates: pd.DatetimeIndex, start: DateLike | None, end: DateLike | None
) -> slice:
    """Return the positions of the bars between two dates, or raise if there are none.

    Args:
        dates: The date of each bar, in order.
        start: The first date, or None for the first bar.
        end: The last date, which is included, or None for the last bar.
    """
    first = 0 if start is None else bars_before(dates, start)
    stop = len(dates)
    if end is not None:
        stop = int((dates <= in_timezone_of(dates, span_of(end).last)).sum())
    if first >= stop and len(dates):
        raise DataError(
            f"No prices from {start or 'the start'} to {end or 'the end'}: the data runs from "
            f"{period_label(dates)}."
        )
    return slice(first, stop)


def date_label(moment: pd.Timestamp) -> str:
    """Return a date as text, with its time only if it has one.

    Args:
        moment: The date.
    """
    return f"{moment:%Y-%m-%d}" if moment == moment.normalize() else f"{moment:%Y-%m-%d %H:%M}"


def period_label(dates: pd.Index) -> str:
    """Return a period as text, such as "2020-01-02 to 2022-12-30".

    Args:
        dates: One or more dates, in order.
    """
    return f"{date_label(dates[0])} to {date_label(dates[-1])}"


def frequency_label(dates: pd.DatetimeIndex, periods_per_year: float) -> str:
    """Return the length of a bar in words, such as "daily bars, 252 a year".

    Args:
        dates: Two or more dates, in order.
        periods_per_year: Bars in a year. If that has no name, the usual step is given.
    """
    count = round(periods_per_year)
    step = dates.to_series().diff().median()
    length = f"{step.days}-day" if step.days else f"{step.total_seconds() / 60:g}-minute"
    return f"{_FREQUENCY_NAMES.get(count, length)} bars, {count:,} a year"


def local_days(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the calendar day of each bar, as datetime64[D]: (bars,).

    Args:
        dates: The date of each bar. Those with a time zone are read on their own clock.
    """
    local = dates if dates.tz is None else dates.tz_localize(None)
    ticks_a_day = np.timedelta64(1, "D") // np.timedelta64(1, local.unit)
    return (local.values.view(np.int64) // ticks_a_day).view("datetime64[D]")  # quicker than a cast


def period_ends(dates: pd.DatetimeIndex) -> Indices | None:
    """Return the last day of the month or week that each date closes, as day numbers: (dates,).

    It is None unless nearly all are in the last days of a month, or of a week. Any other date,
    such as that of a month which is not over, keeps its own day.

    Args:
        dates: Dates in order.
    """
    days = local_days(dates)
    numbers = days.astype(np.int64)
    if len(days) < _FEWEST_PERIODS or numbers[-1] - numbers[0] < 2 * len(days):
        return None
    month_ends = (days.astype("datetime64[M]") + 1).astype("datetime64[D]").astype(np.int64) - 1
    sundays = numbers + (_A_SUNDAY - numbers) % 7
    for ends, closing_days in ((month_ends, _LAST_DAYS_OF_A_MONTH), (sundays, _THURSDAY_TO_SUNDAY)):
        is_closing = ends - numbers < closing_days
        if is_closing.mean() >= _LEAST_CLOSING:
            return np.where(is_closing, ends, numbers)
    return None


def on_bars(series: pd.Series, dates: pd.DatetimeIndex) -> pd.Series:
    """Return a series with the last value of each day, stamped as any bar of that day is.

    A month's last weekday counts as its last day. Beside intraday bars, it is returned as it is.

    Args:
        series: Values by date, in order, at any time of day and in any time zone.
        dates: The date of each bar, in order.
    """
    known = pd.DatetimeIndex(series.index)
    bars = pd.Index(local_days(dates).astype(np.int64))
    if known.equals(dates) or not bars.is_unique or not len(bars):
        return series
    days = local_days(known).astype(np.int64)
    stamps = pd.DatetimeIndex(local_days(known), name=known.name).as_unit(dates.unit)
    stamps = stamps.tz_localize(dates.tz, ambiguous=True, nonexistent="shift_forward")
    own_ends = period_ends(known)
    ends = period_ends(dates)
    if own_ends is not None and ends is not None and pd.Index(ends).is_unique:
        same_period = pd.Index(ends).get_indexer(pd.Index(own_ends))
        days = np.where(same_period >= 0, bars[same_period], days)
    places = bars.get_indexer(pd.Index(days))
    stamps = stamps.where(places < 0, dates[places])
    return series.set_axis(stamps)[~stamps.duplicated(keep="last")].sort_index()


def rows_known_at(known: pd.DatetimeIndex, dates: pd.DatetimeIndex) -> Indices:
    """Return the position of the latest row that is known by each date, or −1: (dates,).

    Args:
        known: When each row of some table became known, in order.
        dates: The dates to look up.
    """
    if known.tz is None or dates.tz is None:
        known = known.tz_localize(None)
        dates = dates.tz_localize(None)
    return known.as_unit("us").searchsorted(dates.as_unit("us"), side="right") - 1


def times_known(dates: pd.DatetimeIndex, is_intraday: bool) -> pd.DatetimeIndex:
    """Return when each row of a user's table became known.

    A row that is dated only by its day may hold that day's close, so within a day it comes last.

    Args:
        dates: The date of each row.
        is_intraday: Whether the rows will be read at bars shorter than a day.
    """
    if is_intraday and (dates == dates.normalize()).all():
        return dates + pd.DateOffset(days=1) - pd.Timedelta(seconds=1)
    return dates


def closing_bars(dates: pd.DatetimeIndex) -> Mask:
    """Return which bars are the last of their day: (bars,).

    Args:
        dates: The times of intraday bars. The last of all closes its day if it is as late as the
            previous day's last.
    """
    days = local_days(dates)
    is_closing = np.append(days[1:] != days[:-1], False)
    if is_closing.sum() == len(dates) - 1:
        raise DataError("flat_at_close needs several bars a day.")
    is_closing[-1] = is_closing.any() and dates[-1].time() >= dates[is_closing][-1].time()
    return is_closing


def infer_periods_per_year(dates: pd.DatetimeIndex) -> float:
    """Return the bars in a year: 252, 365, 52, 12 and so on, times the bars in a day.

    A calendar that fits no convention gets its measured rate.

    Args:
        dates: The date of each bar, two or more.

    Raises:
        DataError: If the size of bar changes along the way.
    """
    check_one_size(dates)
    return usual_periods_per_year(dates)


def usual_periods_per_year(dates: pd.DatetimeIndex) -> float:
    """Return the bars in a year at the usual size of bar, even if some have another.

    Args:
        dates: The date of each bar, two or more.
    """
    if len(dates) < 2:
        raise DataError("Bars per year cannot be inferred from one date. Pass periods_per_year.")
    days = local_days(dates).astype(np.int64)
    if (days[1:] > days[:-1]).all():
        return _days_per_year(days)
    days, bars_by_day = np.unique(days, return_counts=True)
    bars_a_day = int(np.sort(bars_by_day)[len(bars_by_day) // 2])
    # The hour or two that a currency market opens on Sunday is not a trading day.
    trading_days = days[2 * bars_by_day >= bars_a_day]
    return bars_a_day * _days_per_year(trading_days)


def _days_per_year(days: Indices) -> float:
    """How many days of a year have a bar, given distinct day numbers in order."""
    if len(days) < 2:
        return TRADING_DAYS
    steps = np.diff(days)
    usual_step = np.median(steps)
    steps = steps[steps <= max(_LONGEST_CLOSURE_DAYS, _LONGEST_CLOSURE_STEPS * usual_step)]
    measured = float(_DAYS_A_YEAR / steps.mean())
    if usual_step > LONGEST_DAILY_STEP:
        return _nearest_convention(measured)

    bars_by_weekday = np.bincount(days % 7, minlength=7)
    open_days_a_week = int((2 * bars_by_weekday >= bars_by_weekday.max()).sum())
    full_year = _DAYS_A_YEAR * max(open_days_a_week, _WEEKDAYS) / 7
    is_countable = len(days) >= _ENOUGH_TO_COUNT
    if measured / full_year < _FULL_CALENDAR and (is_countable or steps.min() > 1):
        return measured
    if open_days_a_week == 6 and is_countable:
        return measured
    if open_days_a_week > _WEEKDAYS and (bars_by_weekday > 0).all():
        return _CALENDAR_DAYS
    return TRADING_DAYS


def _nearest_convention(measured: float) -> float:
    for count in _CONVENTIONS:
        if abs(measured / count - 1) < _CONVENTION_TOLERANCE:
            return count
    return measured
