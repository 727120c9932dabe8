"""Turn a table's row labels into dates, refusing those that could be read two ways."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mofin.core import DataError

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = (
    rf"\d{{1,4}}[-/.年년] ?\d\d?[-/.月월] ?\d{{1,4}}[.日일]?|\d\d?[-/ ]{_MONTH}[-/ ,]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}|(?:19|20)\d\d[01]\d[0-3]\d(?:\d{{4}}|\d{{6}})?"
)
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )"
_TIME = r",?[ T]+\d\d?:?\d\d[\d:.]*(?: ?[AaPp][Mm])? ?(?:Z|UTC|GMT|[A-Z]{3,4})?(?:[+-]\d\d:?\d\d)?"
_WHOLE_MONTH = (
    rf"\d{{4}}[-/][01]\d|\d{{4}}[年년] ?\d\d?[月월]|[01]\d/\d{{4}}|{_MONTH}[- ]\d\d(?:\d\d)?"
)
_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.0+)?"
# What looks like a date in any column, and what does so only where dates are expected.
DATE = rf"(?:{_WEEKDAY}?(?:{_DAY})(?:{_TIME})?|{_WHOLE_MONTH}|{_EPOCH})"
FIRST_CELL_DATE = r"(?:(?:18|19|20)\d\d|[2-5]\d{4}(?:\.0)?|\d{6}|[3-9]\d{8}(?:\d{3})?)"

_OFFSET = r"(?<=:\d\d)(?:\.0+)?\s*(?:Z|UTC|(?:GMT|UTC)?[+-]\d\d:?\d\d)$"
_SHORT_YEAR = re.compile(r"\d{1,2}([/.-])(\d{1,2}|[A-Za-z]{3})\1\d\d( \d\d?:\d\d(:\d\d)?)?")
_PERIODS = {"%Y": pd.offsets.YearEnd(0)} | dict.fromkeys(
    ("%Y%m", "%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y"), pd.offsets.MonthEnd(0)
)


def date_pattern(date_format: str | None) -> str:
    """What looks like a date, given any format that the user has named."""
    if date_format is None:
        return DATE
    pieces = re.split("(%.)", date_format)
    parts = [
        re.escape(x) if x[:1] != "%" else r"\d{1,6}" if x[1] in "dmyYHIMSfj" else r"[^\s,;]+"
        for x in pieces
    ]
    return f"(?:{''.join(parts)}|{DATE})"


def looks_a_day_early(dates: pd.DatetimeIndex) -> bool:
    """Whether daily bars are stamped late in the day, on Sundays and never on Fridays."""
    days = np.bincount(dates.day_of_week, minlength=7)
    return bool(days[6] and not days[4] and dates.hour.min() >= 11 and dates.normalize().is_unique)


def as_dates(labels: pd.Index) -> pd.DatetimeIndex:
    """Read labels as dates. Daily bars keep their local date and lose their time zone."""
    return read_dates(labels)[0]


def read_dates(labels: pd.Index, date_format: str | None = None) -> tuple[pd.DatetimeIndex, str]:
    """The same, and how they were written."""
    if isinstance(labels, pd.MultiIndex):
        raise DataError("The index has several levels. Unstack it into dates by tickers.")
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp(how="end").normalize()
    if labels.hasnans:
        raise DataError(f"Row {labels.isna().argmax() + 1} of the data has values but no date.")
    if isinstance(labels, pd.DatetimeIndex):
        dates, form = labels, "dates"
    else:
        places, distinct = labels.factorize()  # a long table repeats each many times
        dates, form = _parse(pd.Index(distinct).astype(str).str.strip(), date_format)
        dates = dates[places]
    if dates.tz is not None and (dates == dates.normalize()).all():
        dates = dates.tz_localize(None)
    return dates.rename("date"), form


def _parse(text: pd.Index, date_format: str | None) -> tuple[pd.DatetimeIndex, str]:
    if not len(text):
        return pd.DatetimeIndex([]), ""
    zoned = bool(re.search(_OFFSET, text[0]))
    if date_format is None:
        if counted := _from_counts(text):
            return counted
        if re.search(r"[年년]|\. \d|\.$", text[0]):
            text = text.str.replace(r"[年년月월]\s*|\. (?=\d+\.)", "-", regex=True)
            text = text.str.replace(r"[日일]|[-.]$", "", regex=True)
        if zoned:
            # Offsets change with daylight saving. A bar a day is dated by its own clock.
            local, form = _parse(text.str.replace(_OFFSET, "", regex=True), None)
            if (local == local.normalize()).all() or (
                len(local) > 5 and local.normalize().is_unique
            ):
                return local, form
    formats = [date_format] if date_format else _candidate_formats(text[0])
    readings = {x: _in_format(text, x, zoned) for x in formats}
    whole = {form: dates for form, dates in readings.items() if not dates.hasnans}
    if not whole:
        best = max(readings.values(), key=lambda dates: len(dates.dropna()))
        raise DataError(
            f"Cannot read {text[int(best.isna().argmax())]!r} as a date. The first column, or a "
            "DataFrame's index, must hold dates in one format, which date_format can name."
        )
    (form, dates), *others = whole.items()
    for other, rival in others:
        # Any 15/01/24 could be in 2015, which is only likely if that brings the dates closer.
        is_likely = not other.startswith("%y") or np.ptp(rival) < np.ptp(dates)
        if is_likely and not rival.equals(dates):
            orders = (
                "year-first or year-last" if other.startswith("%y") else "day-first or month-first"
            )
            raise DataError(
                f"Dates such as {text[int((rival != dates).argmax())]!r} could be {orders}. Pass "
                f"date_format={form!r} or date_format={other!r}."
            )
    return dates, form


def _from_counts(text: pd.Index) -> tuple[pd.DatetimeIndex, str] | None:
    """Seconds or finer since 1970, in UTC, or a spreadsheet's days."""
    if text.str.fullmatch(r"[2-5]\d{4}(?:\.0)?").all():
        days = pd.to_datetime(text.astype(float), unit="D", origin="1899-12-30")
        return days.as_unit("us"), "spreadsheet days"
    if not text.str.fullmatch(rf"{_EPOCH}|[3-9]\d{{8}}(?:\d{{3}})?").all():
        return None
    counts = text.str.replace(r"\.0+$", "", regex=True).astype(np.int64).to_numpy()
    # By each one's size, since Binance changed from milliseconds to microseconds midway.
    finer = np.searchsorted([1e11, 1e14, 1e17], counts)
    micro = np.where(finer == 3, counts // 1000, counts * 1000 ** (2 - np.minimum(finer, 2)))
    return pd.DatetimeIndex(micro.astype("datetime64[us]")), "time since 1970, in UTC"


def _in_format(text: pd.Index, form: str, zoned: bool) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(pd.to_datetime(text, format=form, errors="coerce", utc=zoned))
    if "%y" in form:  # prices are from the past
        dates = dates.where(
            dates.year <= pd.Timestamp.now().year + 1, dates - pd.DateOffset(years=100)
        )
    return dates + _PERIODS[form] if form in _PERIODS else dates


def _candidate_formats(example: str) -> list[str]:
    if re.fullmatch(rf"{_WHOLE_MONTH}|\d{{4}}|\d{{4}}-\d", example):
        return [x for x in _PERIODS if x != "%Y%m"]
    if re.fullmatch(r"\d{6}", example):
        return ["%Y%m", "%y%m%d"] if example[:2] in ("18", "19", "20") else ["%y%m%d"]
    if re.match(r"\d{4}-\d\d?-\d\d?(?![^+]*[AaPp][Mm])", example):
        return ["ISO8601"]
    if short := _SHORT_YEAR.fullmatch(example):
        orders = ["%d %b %y"] if short[2].isalpha() else ["%m %d %y", "%d %m %y", "%y %m %d"]
        time = " %H:%M" * bool(short[3]) + ":%S" * bool(short[4])
        return [order.replace(" ", short[1]) + time for order in orders]
    # No one writes year, day, month.
    orders_to_try = [False] if example[:4].isdigit() else [False, True]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = [guess_datetime_format(example, dayfirst=first) for first in orders_to_try]
    found = [guess for guess in guesses if guess] or ["ISO8601"]
    return [*found, found[0].replace("%B", "%b")]  # "May" is both
