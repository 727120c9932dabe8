"""When a strategy is fitted and asked, and which bars it sees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from mofin.backtesting.strategy.base import Strategy
from mofin.core import DataError, Indices, checks, counted
from mofin.market import DateLike, Market, is_priced, local_days, opening_bars, positions_between


def _month_numbers(days: np.ndarray) -> Indices:
    return days.astype("datetime64[M]").astype(int)


# From calendar days to the number of the period that each falls in.
PERIODS: dict[str, Callable[[np.ndarray], Indices]] = {
    "day": lambda days: days.astype(int),
    "week": lambda days: (days.astype(int) + 3) // 7,  # day 0 was a Thursday
    "month": _month_numbers,
    "quarter": lambda days: _month_numbers(days) // 3,
    "year": lambda days: _month_numbers(days) // 12,
    "never": lambda days: np.zeros(len(days), np.intp),
}


@dataclass(frozen=True)
class Schedule:
    """A strategy's timing, checked and with its defaults filled in.

    Attributes:
        every: One of PERIODS, or a number of bars.
        lookback: The returns that it sees, or None for all of them.
        min_history: The returns that must come before its first decision.
        fits: Whether it has a `fit` of its own.
        picks_assets: Whether that fit depends on which assets it is shown.
    """

    every: str | int
    lookback: int | None
    min_history: int
    fits: bool
    picks_assets: bool

    @classmethod
    def of(cls, strategy: Strategy) -> Self:
        """Return a strategy's schedule.

        Args:
            strategy: Its `every`, `lookback` and `min_history` are read and checked.
        """
        fits = type(strategy).fit is not Strategy.fit
        every = strategy.every
        if every is None:
            every = "month" if fits else 1
        if isinstance(every, str):
            checks.one_of("every", every, PERIODS)
        else:
            checks.whole_number("every", every, 1)
        lookback = strategy.lookback
        if lookback is not None:
            checks.whole_number("lookback", lookback, 1)
        min_history = strategy.min_history
        if min_history is None:
            min_history = lookback or 0
        checks.whole_number("min_history", min_history, 0, lookback or np.inf)
        return cls(every, lookback, min_history, fits, strategy.picks_assets)

    def first_bar(self, market: Market, start: DateLike | None) -> int:
        """Return the first bar that has enough history behind it.

        Args:
            market: The prices.
            start: The bar is not before this date.
        """
        dates = market.dates
        if self.min_history >= len(dates):
            raise DataError(
                f"The strategy needs {counted(self.min_history, 'return')} before it can start, "
                f"and {market} has {len(dates) - 1:,}. Give more data, or a shorter lookback "
                "(for pairs, a shorter formation)."
            )
        return max(int(positions_between(dates, start, None).start), self.min_history)

    def fit_bars(self, market: Market, first: int) -> Indices:
        """Return the bars at which the strategy is fitted.

        Args:
            market: The prices.
            first: The bar at which the run starts.
        """
        if not self.fits:
            return np.array([first])
        bars = self._scheduled(market, first)
        close = market.close.to_numpy()
        if self.picks_assets and not is_priced(close[0]).all():
            # Data can begin on a day when one exchange is shut. A fit then would leave it out.
            all_open = opening_bars(~is_priced(close), market.dates).max()
            bars = np.unique(np.maximum(bars, all_open))
        return bars

    def decision_bars(self, market: Market, first: int) -> Indices:
        """Return the bars at which a policy is asked.

        Args:
            market: The prices.
            first: The bar at which the run starts.
        """
        return np.arange(first, len(market)) if self.fits else self._scheduled(market, first)

    def _scheduled(self, market: Market, first: int) -> Indices:
        """The first bar, and then the first of each period: a period's last is known too late."""
        if not isinstance(self.every, str):
            return np.arange(first, len(market), self.every)
        periods = PERIODS[self.every](local_days(market.dates)[first:])
        return first + np.flatnonzero(np.append(True, np.diff(periods) != 0))

    def window(self, market: Market, bar: int, stop: int | None = None) -> Market:
        """Return the part of a market that the strategy sees at a bar.

        Args:
            market: All the prices.
            bar: The current bar.
            stop: If given, the window goes on up to, but not including, this bar.
        """
        start = 0 if self.lookback is None else max(bar - self.lookback, 0)
        return market.bars(start, bar + 1 if stop is None else stop)

    def describe_timing(self) -> str:
        """Return when decisions are made, in words."""
        if self.every == "never":
            return "once"
        return f"every {self.every if isinstance(self.every, str) else counted(self.every, 'bar')}"

    def describe_frequency(self) -> str:
        """Return the same for a strategy's name, as in "monthly"."""
        if self.every == "never" or not isinstance(self.every, str):
            return self.describe_timing()
        return "daily" if self.every == "day" else f"{self.every}ly"

    def describe_window(self) -> str:
        """Return what decisions are made from, in words."""
        if self.lookback is None:
            return "all earlier prices"
        return f"the last {self.lookback:,} returns"
