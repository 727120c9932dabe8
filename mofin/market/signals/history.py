"""One signal's own rows: what they give at each bar, and whether they keep up with the prices."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.market.calendar import in_timezone_of, local_days, rows_known_at, times_known

# A value stands until the next, but for 18 months at most: a year, and a late annual report.
MOST_DAYS_CARRIED = 548
# A silence is an end if it is longer than both of these.
_MOST_SILENT_STEPS = 2
_MOST_SILENT_DAYS = 7
_DAY = pd.Timedelta(days=1)


class Pace(NamedTuple):
    """How often a ticker gets a new value, in days.

    Attributes:
        usual_step: From one value to the next.
        longest_silence: After more than this, the values have ended.
    """

    usual_step: float
    longest_silence: float


@dataclass(frozen=True, eq=False)
class SignalHistory:
    """A signal as it was given.

    Attributes:
        rows: Tidy numbers, dates by tickers. NaN is no news.
        is_common: Whether its one column stands for every ticker.
        is_intraday: Whether it is read at bars shorter than a day.
    """

    rows: pd.DataFrame
    is_common: bool
    is_intraday: bool = False

    @cached_property
    def known(self) -> pd.DatetimeIndex:
        """When each row became known."""
        return times_known(pd.DatetimeIndex(self.rows.index), self.is_intraday)

    def count_known_at(self, moment: pd.Timestamp) -> int:
        """Return how many of the first rows are known at some moment.

        Args:
            moment: The date of a bar.
        """
        return int(rows_known_at(self.known, pd.DatetimeIndex([moment]))[0]) + 1

    def within(self, bars: pd.DataFrame) -> Self:
        """Return it without other tickers than a market's, or rows after its last bar.

        Args:
            bars: Any table with the market's dates and tickers.
        """
        rows = self.rows.iloc[: self.count_known_at(bars.index[-1]) if len(bars) else 0]
        if not self.is_common:
            rows = rows.reindex(columns=bars.columns)
        return replace(self, rows=rows.dropna(how="all"))

    def at(self, bars: pd.DataFrame) -> pd.DataFrame:
        """Return each ticker's latest value that is known at each bar, unless it is too old.

        Args:
            bars: Any table with the dates and tickers that this history is `within`.
        """
        dates = pd.DatetimeIndex(bars.index)
        values = np.full(bars.shape, np.nan, order="F")
        if len(self.rows):
            row_of_bar = rows_known_at(self.known, dates)
            latest = self._latest_rows()[row_of_bar]
            row_days = local_days(self.known).astype(int)
            age = local_days(dates).astype(int)[:, None] - row_days[latest]
            stands = (row_of_bar[:, None] >= 0) & (latest >= 0) & (age <= MOST_DAYS_CARRIED)
            np.copyto(values, np.take_along_axis(self.rows.to_numpy(), latest, 0), where=stands)
        return pd.DataFrame(values, bars.index, bars.columns, copy=False)

    def ages_at(self, moment: pd.Timestamp) -> Floats:
        """Return the days since each column's last value, or infinity if it has none: (columns,).

        Args:
            moment: The date of a bar. Values that come after it have a negative age.
        """
        if not len(self.rows):
            return np.full(self.rows.shape[1], np.inf)
        ages = np.asarray((in_timezone_of(self.known, moment) - self.known) / _DAY)
        last_rows = self._latest_rows()[-1]
        return np.where(last_rows >= 0, ages[last_rows], np.inf)

    @cached_property
    def pace(self) -> Pace:
        """That of the median ticker, since tickers may report on different dates."""
        days = self.known.as_unit("s").to_numpy("datetime64[s]").astype(int) / _DAY.total_seconds()
        has_value = self.rows.notna().to_numpy()
        steps = [np.diff(days[column]) for column in has_value.T if column.sum() > 1]
        if not steps:
            return Pace(usual_step=0, longest_silence=MOST_DAYS_CARRIED)
        usual = float(np.median([np.median(own) for own in steps]))
        longest = float(np.median([own.max() for own in steps]))
        silence = max(_MOST_SILENT_STEPS * longest, _MOST_SILENT_DAYS)
        return Pace(usual, min(silence, MOST_DAYS_CARRIED))

    def _latest_rows(self) -> Indices:
        """The position of each column's latest value up to each row, or −1: (rows, columns)."""
        positions = np.arange(len(self.rows))[:, None]
        return np.maximum.accumulate(np.where(self.rows.isna(), -1, positions), axis=0)
