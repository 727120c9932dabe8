"""Default lengths of windows, which fit themselves to the size of a bar."""

import math
from typing import Self

from mofin.core import FEWEST_DAILY_BARS, MOST_DAILY_BARS
from mofin.market import TRADING_DAYS


class DailyBars(int):
    """A default number of bars, as it is on daily data. A backtest refits it to other bars.

    On longer bars it keeps its length in time: 756 daily bars become 156 weekly ones. On shorter
    bars it grows as the root of the bars in a day, so that it holds more of them and less time: 756
    become about 15,000 one-minute bars, or 38 days. A plain `int` is always taken as it is.

    Args:
        count: The number on daily bars.
        fewest: The least that it shrinks to.
    """

    fewest: int

    def __new__(cls, count: int, fewest: int = 2) -> Self:
        bars = super().__new__(cls, count)
        bars.fewest = fewest
        return bars

    def on_bars_of(self, periods_per_year: float) -> int:
        """Return the number of bars for a market.

        Args:
            periods_per_year: Its bars in a year.
        """
        bars_a_day = periods_per_year / TRADING_DAYS
        if periods_per_year < FEWEST_DAILY_BARS:
            return max(round(self * bars_a_day), self.fewest)
        if periods_per_year > MOST_DAILY_BARS:
            return round(self * math.sqrt(bars_a_day))
        return int(self)
