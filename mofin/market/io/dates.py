"""Turn a table's row labels into dates, refusing those that could be read two ways."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mofin.core import DataError

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = (
    rf"\d{{1,4}}[-/.年년] ?\d\d?[-/.月월] ?\d{{1,4}}[.日일]?|\d\d?[-/ ]{_MONTH}[-/ ,]+\d{{2,4}}"
    rf"|\d\d{_MONTH}\d{{4}}|{_MONTH} \d\d?,? \d{{4}}"
    rf"|(?:19|20)\d\d[01]\d[0-3]\d(?:\d{{4}}|\d{{6}})?"
)
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )"
_TIME = (
    r"(?:, +\d\d?:|[ T]+\d\d?:?)\d\d[\d:.]*(?: ?[AaPp][Mm])? ?(?:Z|UTC|GMT|[A-Z]{3,4})?"
    r"(?:[+-]\d\d:?\d\d)?"
)
_WHOLE_MONTH = (
    rf"\d{{4}}[-/][01]\d|\d{{4}}[年년] ?\d\d?[月월]|[01]\d/\d{{4}}|{_MONTH}[- ]\d\d(?:\d\d)?"
)
_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.0+)?"
_EARLY_EPOCH = r"(?:[1-9]\d{8}(?:\d{2,3})?|-\d{5,19})(?:\.0+)?"  # before 2001
# What looks like a date in any column, and what does so only where dates are expected.
DATE = rf"(?:{_WEEKDAY}?(?:{_DAY})(?:{_TIME})?|{_WHOLE_MONTH}|{_EPOCH})"
FIRST_CELL_DATE = rf"(?:(?:18|19|20)\d\d|[2-5]\d{{4}}(?:\.0)?|\d{{6}}|{_EARLY_EPOCH})"

_OFFSET = r"(?<=:\d\d)(?:\.0+)?\s*(?:Z|UTC|(?:GMT|UTC)?[+-]\d\d:?\d\d)$"
_SHORT_YEAR = re.compile(r"\d{1,2}([/.-])(\d{1,2}|[A-Za-z]{3})\1\d\d( \d\d?:\d\d(:\d\d)?)?")
_SPREADSHEET_DAY = r"[2-5]\d{4}(?:\.0)?"
_SPREADSHEET_ORIGIN = "1899-12-30"
_ANY_EPOCH = f"{_EPOCH}|{_EARLY_EPOCH}"
_UTC_OFFSET = r"(?:Z|UTC|[+-]00:?00)$"
# The least counts since 1970 that are in milliseconds, microseconds and nanoseconds.
_LEAST_MILLI = 1e10
_LEAST_MICRO = 1e13
_LEAST_NANO = 1e16
_MONTH_FORMATS = ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y"]
# A year or a month counts as its last day.
_TO_PERIOD_END = {
    "%Y": pd.offsets.YearEnd(0),
    **dict.fromkeys(["%Y%m", *_MONTH_FORMATS], pd.offsets.MonthEnd(0)),
}
_NUMERIC_DIRECTIVES = "dmyYHIMSfj"
# Among fewer bars than this, one a day may be chance.
_FEWEST_DAILY_BARS = 6


class ParsedDates(NamedTuple):
    """Some labels, read as dates.

    Attributes:
        dates: The dates.
        form: How they were written: a strftime format, or some words.
        in_utc: Whether they were written in UTC, and so perhaps not on their exchange's clock.
    """

    dates: pd.DatetimeIndex
    form: str
    in_utc: bool = False


def date_pattern(date_format: str | None) -> str:
    """Return a regular expression for what looks like a date.

    Args:
        date_format: A strftime format that the user named, which then counts too.
    """
    if date_format is None:
        return DATE
    pattern = ""
    for piece in re.split("(%.)", date_format):
        if not piece.startswith("%"):
            pattern += re.escape(piece)
        elif piece[1] in _NUMERIC_DIRECTIVES:
            pattern += r"\d{1,6}"
        else:
            pattern += r"[^\s,;]+"
    return f"(?:{pattern}|{DATE})"


def as_dates(labels: pd.Index) -> pd.DatetimeIndex:
    """Return labels as dates. Daily bars keep their local date and lose their time zone.

    Args:
        labels: Dates, periods, or text in one format.
    """
    return read_dates(labels).dates


def read_dates(labels: pd.Index, date_format: str | None = None) -> ParsedDates:
    """Return labels as `as_dates` does, and how they were written.

    Args:
        labels: Dates, periods, or text in one format.
        date_format: The strftime format of the text, or None to find it.
    """
    if isinstance(labels, pd.MultiIndex):
        raise DataError("The index has several levels. Unstack it into dates by tickers.")
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp(how="end").normalize()
    if labels.hasnans:
        raise DataError(f"Row {labels.isna().argmax() + 1} of the data has values but no date.")
    if isinstance(labels, pd.DatetimeIndex):
        dates = labels
        form = "dates"
        in_utc = str(labels.tz) == "UTC"
    else:
        places, distinct = labels.factorize()  # a long table repeats each many times
        dates, form, in_utc = _parse(pd.Index(distinct).astype(str).str.strip(), date_format)
        dates = dates[places]
    if dates.tz is not None and _are_midnights(dates):
        dates = dates.tz_localize(None)
    return ParsedDates(dates.rename("date"), form, in_utc)


def _are_midnights(dates: pd.DatetimeIndex) -> bool:
    return bool((dates == dates.normalize()).all())


def _parse(text: pd.Index, date_format: str | None) -> ParsedDates:
    if not len(text):
        return ParsedDates(pd.DatetimeIndex([]), "")
    has_offsets = bool(re.search(_OFFSET, text[0]))
    if date_format is None:
        if counted := _from_counts(text):
            return counted
        text = _without_east_asian_marks(text)
        if has_offsets:
            # Offsets change with daylight saving. A bar a day is dated by its own clock.
            local = _parse(text.str.replace(_OFFSET, "", regex=True), None)
            is_one_a_day = len(text) >= _FEWEST_DAILY_BARS and local.dates.normalize().is_unique
            if is_one_a_day or _are_midnights(local.dates):
                return local._replace(in_utc=all(re.search(_UTC_OFFSET, x) for x in text))
    formats = [date_format] if date_format else _candidate_formats(text[0])
    attempts = [
        ParsedDates(_in_format(text, form, has_offsets), form) for form in dict.fromkeys(formats)
    ]
    return _only_reading(text, attempts)._replace(in_utc=has_offsets)


def _without_east_asian_marks(text: pd.Index) -> pd.Index:
    """2024年1月15日 and "2024. 1. 15." as 2024-1-15."""
    if not re.search(r"[年년]|\. \d|\.$", text[0]):
        return text
    text = text.str.replace(r"[年년月월]\s*|\. (?=\d+\.)", "-", regex=True)
    return text.str.replace(r"[日일]|[-.]$", "", regex=True)


def _only_reading(text: pd.Index, attempts: list[ParsedDates]) -> ParsedDates:
    """The first attempt that read every label, unless another gives other dates as likely."""
    complete = [attempt for attempt in attempts if not attempt.dates.hasnans]
    if not complete:
        nearest = max(attempts, key=lambda attempt: len(attempt.dates.dropna()))
        unread = text[int(nearest.dates.isna().argmax())]
        raise DataError(
            f"Cannot read {unread!r} as a date. The first column, or a DataFrame's index, must "
            "hold dates in one format, which date_format can name."
        )
    first, *rivals = complete
    for rival in rivals:
        is_year_first = rival.form.startswith("%y")
        # Any 15/01/24 could be in 2015, which is only likely if that brings the dates closer.
        is_likely = not is_year_first or np.ptp(rival.dates) < np.ptp(first.dates)
        if is_likely and not rival.dates.equals(first.dates):
            example = text[int((rival.dates != first.dates).argmax())]
            orders = "year-first or year-last" if is_year_first else "day-first or month-first"
            raise DataError(
                f"Dates such as {example!r} could be {orders}. Pass "
                f"date_format={first.form!r} or date_format={rival.form!r}."
            )
    return first


def _from_counts(text: pd.Index) -> ParsedDates | None:
    """Seconds or finer since 1970, in UTC, or a spreadsheet's days."""
    if not re.fullmatch(f"{_SPREADSHEET_DAY}|{_ANY_EPOCH}", text[0]):
        return None
    if text.str.fullmatch(_SPREADSHEET_DAY).all():
        days = pd.to_datetime(text.astype(float), unit="D", origin=_SPREADSHEET_ORIGIN)
        return ParsedDates(days.as_unit("us"), "spreadsheet days")
    if not text.str.fullmatch(rf"{_ANY_EPOCH}|-?\d{{1,18}}").all() or re.fullmatch(_DAY, text[0]):
        return None
    counts = text.str.replace(r"\.0+$", "", regex=True).astype(np.int64).to_numpy()
    # By each one's size, since Binance changed from milliseconds to microseconds midway.
    sizes = counts
    if not text.str.fullmatch(_EPOCH).all():
        # Counts near 1970 are short, but only a series that passes through it has them.
        if counts.min() >= 0 and not text.str.fullmatch(_ANY_EPOCH).all():
            return None
        sizes = np.full(len(counts), np.abs(counts).max())
    microseconds = np.select(
        [sizes > _LEAST_NANO, sizes > _LEAST_MICRO, sizes > _LEAST_MILLI],
        [counts // 1_000, counts, counts * 1_000],
        counts * 1_000_000,
    )
    dates = pd.DatetimeIndex(microseconds.astype("datetime64[us]"))
    return ParsedDates(dates, "time since 1970, in UTC", in_utc=True)


def _in_format(text: pd.Index, form: str, has_offsets: bool) -> pd.DatetimeIndex:
    """The labels as dates, with NaT for any that is not in the format."""
    dates = pd.DatetimeIndex(pd.to_datetime(text, format=form, errors="coerce", utc=has_offsets))
    if "%y" in form:  # prices are from the past
        next_year = pd.Timestamp.now().year + 1
        dates = dates.where(dates.year <= next_year, dates - pd.DateOffset(years=100))
    return dates + _TO_PERIOD_END[form] if form in _TO_PERIOD_END else dates


def _candidate_formats(example: str) -> list[str]:
    """The formats that a date could be in, the likeliest first."""
    if re.fullmatch(rf"{_WHOLE_MONTH}|\d{{4}}|\d{{4}}-\d", example):
        return ["%Y", *_MONTH_FORMATS]
    if re.fullmatch(r"\d{6}", example):
        return ["%Y%m", "%y%m%d"] if example.startswith(("18", "19", "20")) else ["%y%m%d"]
    if re.match(r"\d{4}-\d\d?-\d\d?(?![^+]*[AaPp][Mm])", example):
        return ["ISO8601"]
    if re.fullmatch(r"\d\d[A-Za-z]{3}\d{4}", example):
        return ["%d%b%Y"]
    if short := _SHORT_YEAR.fullmatch(example):
        return _short_year_formats(short)
    example = re.sub(_MONTH, lambda month: month[0].title(), example)  # pandas misses JAN and jan
    # No one writes year, day, month.
    day_first_or_not = [False] if example[:4].isdigit() else [False, True]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = [guess_datetime_format(example, dayfirst=first) for first in day_first_or_not]
    found = [guess for guess in guesses if guess] or ["ISO8601"]
    return [*found, found[0].replace("%B", "%b")]  # "May" is both


def _short_year_formats(example: re.Match[str]) -> list[str]:
    separator, middle, time, seconds = example.groups()
    orders = ["%d %b %y"] if middle.isalpha() else ["%m %d %y", "%d %m %y", "%y %m %d"]
    time_format = ""
    if time:
        time_format = " %H:%M:%S" if seconds else " %H:%M"
    return [order.replace(" ", separator) + time_format for order in orders]
