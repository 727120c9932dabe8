"""Turn a table's row labels into dates, refusing those that could be read two ways."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mofin.core.errors import DataError

_OFFSET = r"(?<=:\d\d)(?:\.0+)?\s*(?:Z|[+-]\d\d:?\d\d)$"
_SHORT_YEAR = re.compile(r"\d{1,2}([/.-])(\d{1,2}|[A-Za-z]{3})\1\d\d")


def as_dates(labels: pd.Index, date_format: str | None = None) -> pd.DatetimeIndex:
    """Read labels as dates. Daily bars keep their local date and lose their time zone."""
    if isinstance(labels, pd.MultiIndex):
        raise DataError("The index has several levels. Unstack it into dates by tickers.")
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp(how="end").normalize()
    if labels.isna().any():
        raise DataError(f"Row {labels.isna().argmax() + 1} of the data has values but no date.")
    dates = labels if isinstance(labels, pd.DatetimeIndex) else _parse(labels, date_format)
    if dates.tz is not None and (dates == dates.normalize()).all():
        dates = dates.tz_localize(None)
    return dates.rename("date")


def _parse(labels: pd.Index, date_format: str | None) -> pd.DatetimeIndex:
    text = labels.astype(str).str.strip()
    if not len(text):
        return pd.DatetimeIndex([])
    zoned = bool(re.search(_OFFSET, text[0]))
    if zoned and date_format is None:
        # Offsets change with daylight saving; midnight on every row means daily bars.
        local = _parse(text.str.replace(_OFFSET, "", regex=True), None)
        if (local == local.normalize()).all():
            return local
    formats = [date_format] if date_format else _candidate_formats(text[0])
    readings = [pd.to_datetime(text, format=form, errors="coerce", utc=zoned) for form in formats]
    whole = [dates for dates in readings if not dates.hasnans]
    if not whole:
        best = max(readings, key=lambda dates: len(dates.dropna()))
        raise DataError(
            f"Cannot read {text[int(best.isna().argmax())]!r} as a date. The first column, or a "
            "DataFrame's index, must hold dates in one format, which date_format can name, and a "
            "file must have one header line and no titles or totals."
        )
    if not whole[0].equals(whole[-1]):
        raise DataError(
            f"Dates such as {text[int((whole[0] != whole[-1]).argmax())]!r} could be day-first or "
            f"month-first. Pass date_format={formats[0]!r} or date_format={formats[-1]!r}."
        )
    return whole[0]


def _candidate_formats(example: str) -> list[str]:
    if re.match(r"\d{4}(-\d\d|$)", example):
        return ["ISO8601"]
    if short := _SHORT_YEAR.fullmatch(example):
        orders = ["%d %b %y"] if short[2].isalpha() else ["%m %d %y", "%d %m %y"]
        return [order.replace(" ", short[1]) for order in orders]
    # No one writes year, day, month.
    orders_to_try = [False] if example[:4].isdigit() else [False, True]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = [guess_datetime_format(example, dayfirst=first) for first in orders_to_try]
    return [guess for guess in guesses if guess] or ["ISO8601"]
