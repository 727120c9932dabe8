"""Find data that mixes sizes of bar, for which no one number of bars a year is right."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Indices, Mask, listing

_A_DAY = 86_400  # Sizes are in seconds.
# Another size of intraday bar counts if it changes the bars in a day by this factor, and lasts.
_LEAST_CHANGE = 1.8
_LASTING_DAYS = 5
# Among daily bars, a stray second one on some day is no change. This many are.
_FEWEST_INTRADAY_BARS = 4
# The shortest and longest step, in days, of each longer bar; and how many in a row show it.
_STEPS = {
    "daily": (1, 4),
    "weekly": (6, 8),
    "monthly": (26, 35),
    "quarterly": (85, 97),
    "yearly": (360, 371),
}
_LASTING_STEPS = 8
# A ticker has longer bars if its usual step is this many of the market's, and most are usual.
_LEAST_RATIO = 3.5
_MOST_PRICED = 0.6
_LEAST_REGULAR = 0.7
_STEP_TOLERANCE = 0.2
_MOST_BARS_A_MONTH = 1.4
_REMEDY = "No one number of bars a year fits both."


class _Stretch(NamedTuple):
    """Some days or steps in a row that have one size of bar."""

    start: int
    stop: int


def check_one_size(dates: pd.DatetimeIndex) -> None:
    """Raise a DataError that names the date, if the size of bar changes and stays changed.

    Half days, holes and a longer session are no change.

    Args:
        dates: The date of each bar, in order.
    """
    if len(dates) <= _FEWEST_INTRADAY_BARS:
        return
    seconds = _local_seconds(dates)
    days = seconds // _A_DAY
    day_starts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    if len(day_starts) < len(dates):
        _check_within_days(seconds, day_starts, dates)
    if 2 * len(day_starts) > len(dates):
        _check_between_days(np.diff(days[day_starts]), dates[day_starts])


def check_side_by_side(close: pd.DataFrame, intraday_only: bool = False) -> None:
    """Raise a DataError that names the tickers, if some have longer bars than the others.

    A ticker that trades thinly, or for a shorter session, does not.

    Args:
        close: Prices, dates by tickers.
        intraday_only: Whether to pass a market of daily or longer bars. On the dates that its
            tickers share, all have the longest bar.
    """
    values = close.to_numpy()
    if len(values) <= _LASTING_STEPS or not np.isnan(values.min(initial=np.inf)):
        return
    seconds = _local_seconds(pd.DatetimeIndex(close.index))
    shortest = float(np.median(np.diff(seconds)))
    if intraday_only and shortest >= _A_DAY / 2:
        return
    priced = ~np.isnan(values)
    if priced.mean(axis=0).max() < _MOST_PRICED:
        _check_months_agree(priced, seconds, close.columns)
    longer = {}
    for asset in np.flatnonzero(priced.mean(axis=0) < _MOST_PRICED).tolist():
        steps = np.diff(seconds[priced[:, asset]])
        if len(steps) < _LASTING_STEPS:
            continue
        usual = float(np.median(steps))
        is_regular = (np.abs(steps - usual) <= _STEP_TOLERANCE * usual).mean() >= _LEAST_REGULAR
        if is_regular and usual >= _LEAST_RATIO * shortest:
            longer[close.columns[asset]] = usual
    if longer:
        raise DataError(
            f"The bars are {_size_label(max(longer.values()))} for {listing(longer)}, and "
            f"{_size_label(shortest)} for other tickers. {_REMEDY} Select tickers with one size of "
            "bar, or resample all to the longer one."
        )


def _check_months_agree(priced: Mask, seconds: Indices, tickers: pd.Index) -> None:
    """Refuse monthly bars that some tickers date by the month's start, and others by its end."""
    shortest, longest = _STEPS["monthly"]
    months = (seconds[-1] - seconds[0]) / _A_DAY / shortest + 1
    steps = [np.diff(seconds[own]) / _A_DAY for own in priced.T]
    is_monthly = all(shortest <= np.median(own) <= longest for own in steps if len(own))
    if is_monthly and len(seconds) > _MOST_BARS_A_MONTH * months:
        one = int(priced.sum(axis=0).argmax())
        other = int(priced[~priced[:, one]].sum(axis=0).argmax())
        raise DataError(
            f"The monthly bars of {tickers[one]} and {tickers[other]} fall on different days. If "
            "they are all closes of their months, date them alike: 2024-01 counts as its last day."
        )


def _check_within_days(seconds: Indices, day_starts: Indices, dates: pd.DatetimeIndex) -> None:
    steps = np.diff(seconds, prepend=0)
    steps[day_starts] = 0
    # The grid that a day's bars lie on, however many of them are missing.
    sizes = np.gcd.reduceat(steps, day_starts)
    sizes[sizes == 0] = _A_DAY
    bars = np.diff(day_starts, append=len(seconds))
    distinct, days_of_each = np.unique(sizes, return_counts=True)
    usual = distinct[days_of_each.argmax()]
    usual_bars = np.median(bars[sizes == usual])
    for start, stop in _stretches(sizes):
        size = sizes[start]
        if size == usual:
            continue
        ratio = np.median(bars[start:stop]) / usual_bars
        is_lasting = stop - start >= _LASTING_DAYS and max(ratio, 1 / ratio) >= _LEAST_CHANGE
        if not is_lasting and ratio < _FEWEST_INTRADAY_BARS:
            continue
        first_usual = int((sizes == usual).argmax())
        if start < first_usual:
            raise _change_error(_size_label(size), _size_label(usual), dates[day_starts[stop]])
        raise _change_error(_size_label(usual), _size_label(size), dates[day_starts[start]])


def _check_between_days(steps: Indices, dates: pd.DatetimeIndex) -> None:
    if len(steps) < 2 * _LASTING_STEPS or (steps > _STEPS["daily"][1]).sum() < _LASTING_STEPS:
        return
    names = list(_STEPS)
    kinds = np.full(len(steps), -1)
    for kind, (shortest, longest) in enumerate(_STEPS.values()):
        kinds[(steps >= shortest) & (steps <= longest)] = kind
    lasting = [
        start
        for start, stop in _stretches(kinds)
        if stop - start >= _LASTING_STEPS and kinds[start] >= 0
    ]
    for start in lasting:
        if kinds[start] != kinds[lasting[0]]:
            raise _change_error(names[kinds[lasting[0]]], names[kinds[start]], dates[start])


def _stretches(labels: Indices) -> list[_Stretch]:
    edges = (np.flatnonzero(np.diff(labels)) + 1).tolist()
    return list(map(_Stretch, [0, *edges], [*edges, len(labels)]))


def _change_error(before: str, after: str, date: pd.Timestamp) -> DataError:
    return DataError(
        f"The bars change from {before} to {after} on {date:%Y-%m-%d}. {_REMEDY} Keep one part, "
        "with start or end, or resample all to the longer bars."
    )


def _local_seconds(dates: pd.DatetimeIndex) -> Indices:
    local = dates if dates.tz is None else dates.tz_localize(None)
    return local.to_numpy().astype("datetime64[s]").astype(np.int64)


def _size_label(seconds: float) -> str:
    days = round(seconds / _A_DAY)
    for name, (shortest, longest) in _STEPS.items():
        if shortest <= days <= longest:
            return name
    if days:
        return f"{days}-day"
    return "hourly" if seconds == _A_DAY / 24 else f"{seconds / 60:g}-minute"
