"""Numbers of bars in the words of the calendar: "21 days" and not "21 bars"."""

import re
from typing import NamedTuple

from mofin.core.text import counted


class BarSize(NamedTuple):
    """What one bar is called.

    Attributes:
        noun: One of them, as in "day" or "5-minute bar".
        adjective: What a figure for each of them is, as in "daily".
    """

    noun: str
    adjective: str

    @property
    def one(self) -> str:
        """The noun with its article: "a day" or "an hour"."""
        return f"an {self.noun}" if self.noun == "hour" else f"a {self.noun}"

    def counted(self, bars: int) -> str:
        """Return "1 day" or "21 days".

        Args:
            bars: How many.
        """
        return counted(bars, self.noun)


# Bars in a year, from an exchange with many holidays to one that never closes.
FEWEST_DAILY_BARS = 200
MOST_DAILY_BARS = 366

_UNKNOWN = BarSize("bar", "per bar")
_HOUR = BarSize("hour", "hourly")
# The least and the most bars in a year. A week may have four to seven trading days.
_CALENDAR_SIZES = (
    (FEWEST_DAILY_BARS, MOST_DAILY_BARS, BarSize("day", "daily")),
    (50, 53, BarSize("week", "weekly")),
    (12, 12, BarSize("month", "monthly")),
    (4, 4, BarSize("quarter", "quarterly")),
    (1, 1, BarSize("year", "yearly")),
)
# Within a day, the count alone tells a bar's minutes only in New York's hours or round the clock.
_MINUTES = {
    252 * 7: 60,
    **{252 * 390 / minutes: minutes for minutes in (1, 2, 5, 10, 15, 30, 60)},
    **{365 * 1440 / minutes: minutes for minutes in (1, 2, 5, 10, 15, 30, 60)},
}


def bar_size(periods_per_year: float | None) -> BarSize:
    """Return what a market's bars are called, which is "bar" if their size is not a usual one.

    Args:
        periods_per_year: Its bars in a year, or None if that is not known.
    """
    if periods_per_year is None:
        return _UNKNOWN
    for least, most, size in _CALENDAR_SIZES:
        if least <= periods_per_year <= most:
            return size
    minutes = _MINUTES.get(periods_per_year)
    if minutes is None:
        return _UNKNOWN
    return _HOUR if minutes == 60 else BarSize(f"{minutes}-minute bar", f"per {minutes} min")


def bars_in_words(bars: int, periods_per_year: float | None) -> str:
    """Return a length of time as people say it: "21 days", "a week", "an hour" or "3 bars".

    Args:
        bars: The length. Days are the market's own, so 21 days are about a month of stock prices.
        periods_per_year: The market's bars in a year, or None if that is not known.
    """
    size = bar_size(periods_per_year)
    return size.one if bars == 1 else size.counted(bars)


def in_calendar_words(text: str, periods_per_year: float | None) -> str:
    """Return a description with each count of bars reworded, as "7 days" for "7 bars".

    Settings describe themselves in bars, since only a run knows how long those are.

    Args:
        text: What some settings' `describe` gave.
        periods_per_year: The market's bars in a year, or None if that is not known.
    """
    return re.sub(r"(?<=\d )bar(?=s?\b)", bar_size(periods_per_year).noun, text)
