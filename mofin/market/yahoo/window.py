"""Which bars are asked for: their interval, and the first and last."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from mofin.core import checks
from mofin.market.calendar import DateLike, date_label, in_timezone_of, span_of
from mofin.market.yahoo import clock

# How many days of each intraday interval Yahoo serves.
DAYS_SERVED = {"1m": 30, "2m": 60, "5m": 60, "15m": 60, "30m": 60, "1h": 730}
# Where it serves fewer in one request. Its limit is 8, which has also been 7.
DAYS_A_REQUEST = {"1m": 7}
# Made from daily bars, because Yahoo adjusts its own longer bars unreliably.
RESAMPLED = {"1wk": "W-FRI", "1mo": "M"}
INTERVALS = (*DAYS_SERVED, "1d", *RESAMPLED)

_DEFAULT_LENGTH = pd.DateOffset(years=5)


@dataclass(frozen=True)
class Window:
    """The bars of one interval within a period.

    Attributes:
        interval: The length of a bar, one of `INTERVALS`.
        first: The first instant of the period.
        last: Its last instant, which is included, or None for the present.
    """

    interval: str
    first: pd.Timestamp
    last: pd.Timestamp | None

    @classmethod
    def between(cls, start: DateLike | None, end: DateLike | None, interval: str) -> Self:
        """Return the window that a user's arguments name.

        Args:
            start: The first date, or None for five years back or all intraday bars served.
            end: The last date, which is included, or None for the present.
            interval: The length of a bar.
        """
        checks.one_of("interval", interval, INTERVALS)
        now = clock.now().tz_localize(None)
        last = None if end is None else span_of(end).last
        latest = now if last is None else last.tz_localize(None)
        if start is not None:
            first = span_of(start).first
        elif interval in DAYS_SERVED:
            first = min(oldest_served(interval), latest.normalize())
        else:
            first = (min(latest, now) - _DEFAULT_LENGTH).ceil("D")
        if first.tz_localize(None) > now + clock.DAY:
            raise ValueError(f"start is {start}, which is in the future.")
        if last is not None and in_timezone_of(pd.DatetimeIndex([last]), first) > last:
            raise ValueError(f"start ({start}) is after end ({end}).")
        return cls(interval, first, last)

    @property
    def intraday(self) -> bool:
        """Whether a bar is shorter than a day."""
        return self.interval in DAYS_SERVED

    @property
    def first_day(self) -> pd.Timestamp:
        """The day on which the period begins, with no time zone."""
        return self.first.tz_localize(None).normalize()

    @property
    def source(self) -> Self:
        """The bars to fetch: for weeks and months, every day of them."""
        if self.interval not in RESAMPLED:
            return self
        period = self.first_day.to_period(RESAMPLED[self.interval])
        return replace(self, interval="1d", first=period.start_time)

    def reaching_back(self, day: pd.Timestamp) -> Self:
        """Return the window with an earlier start, or one as near to it as Yahoo serves.

        Args:
            day: The day to start on, unless the window starts earlier already.
        """
        if self.intraday:
            day = max(day, oldest_served(self.interval))
        return replace(self, first=min(day, self.first_day))

    def cut(self, bars: pd.DataFrame) -> pd.DataFrame:
        """Return the bars that fall within the window.

        Args:
            bars: A table by date.
        """
        dates = pd.DatetimeIndex(bars.index)
        inside = dates >= in_timezone_of(dates, self.first)
        if self.last is not None:
            inside &= dates <= in_timezone_of(dates, self.last)
        return bars[inside]

    def check_is_served(self) -> None:
        """Refuse intraday bars older than Yahoo keeps."""
        if self.intraday and self.first_day < (oldest := oldest_served(self.interval)):
            raise ValueError(
                f"Yahoo serves only the last {DAYS_SERVED[self.interval]} days of {self.interval} "
                f"bars. Ask for dates from {date_label(oldest)} on, or for a longer interval."
            )

    def __str__(self) -> str:
        end = "now" if self.last is None else f"{self.last:%Y-%m-%d}"
        return f"from {date_label(self.first)} to {end}"


def oldest_served(interval: str) -> pd.Timestamp:
    """Return the first whole day for which Yahoo has intraday bars.

    Args:
        interval: The length of a bar, a key of `DAYS_SERVED`.
    """
    return (clock.now().tz_localize(None) - DAYS_SERVED[interval] * clock.DAY).ceil("D")
