"""Walk-forward: when a strategy is fitted, and on which bars and assets."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from mofin.backtesting.strategy.base import Policy, Strategy
from mofin.backtesting.strategy.decisions import Decision, Hold
from mofin.core import DataError, Indices, checks, counted, parallel_map
from mofin.market import DateLike, Market, date_label, local_days, positions_between, well_covered

PERIODS = ("day", "week", "month", "quarter", "year", "never")


@dataclass(frozen=True)
class Schedule:
    """A strategy's checked settings."""

    every: str | int
    lookback: int | None
    history: int
    fits: bool

    @classmethod
    def of(cls, strategy: Strategy) -> Self:
        """Read and check the settings."""
        every, lookback, history = strategy.every, strategy.lookback, strategy.min_history
        fits = type(strategy).fit is not Strategy.fit
        if every is None:
            every = "month" if fits else 1
        if isinstance(every, str):
            checks.one_of("every", every, PERIODS)
        else:
            checks.whole_number("every", every, 1)
        if lookback is not None:
            checks.whole_number("lookback", lookback, 1)
        if history is not None:
            checks.whole_number("min_history", history, 0, lookback or np.inf)
        return cls(every, lookback, (lookback or 0) if history is None else history, fits)

    def first_bar(self, market: Market, start: DateLike | None) -> int:
        """The first bar at or after `start` that has enough history behind it."""
        dates = market.dates
        if self.history >= len(dates):
            raise DataError(
                f"The strategy needs {counted(self.history, 'return')} before it can start, and "
                f"{market} has {len(dates) - 1:,}. Give more data, or a shorter window."
            )
        return max(int(positions_between(dates, start, None).start), self.history)

    def fit_bars(self, market: Market, first: int) -> Indices:
        """When the strategy is fitted."""
        return self._scheduled(market, first) if self.fits else np.array([first])

    def decision_bars(self, market: Market, first: int) -> Indices:
        """When a policy is asked."""
        return np.arange(first, len(market)) if self.fits else self._scheduled(market, first)

    def _scheduled(self, market: Market, first: int) -> Indices:
        """The first bar, and then the first of each period: a period's last is known too late."""
        if not isinstance(self.every, str):
            return np.arange(first, len(market), self.every)
        days = local_days(market.dates)[first:]
        months = days.astype("datetime64[M]").astype(int)
        periods = {
            "day": days.astype(int),
            "week": (days.astype(int) + 3) // 7,  # day 0 was a Thursday
            "month": months,
            "quarter": months // 3,
            "year": months // 12,
            "never": 0 * months,
        }[self.every]
        return first + np.flatnonzero(np.append(True, np.diff(periods) != 0))

    def window(self, market: Market, bar: int, stop: int | None = None) -> Market:
        """The bars that are visible at `bar`, continued up to `stop` if that is given."""
        start = 0 if self.lookback is None else max(bar - self.lookback, 0)
        return market.bars(start, bar + 1 if stop is None else stop)

    def describe(self) -> str:
        """When decisions are made, and from what."""
        when = self.every if isinstance(self.every, str) else counted(self.every, "bar")
        past = (
            "all earlier bars" if self.lookback is None else f"the last {self.lookback:,} returns"
        )
        return f"{'once' if self.every == 'never' else f'every {when}'}, on {past}"


def fit_all(
    strategy: Strategy,
    market: Market,
    bars: Indices,
    patience: int,
    n_jobs: int = 1,
    progress: bool = False,
) -> list[Policy | Decision]:
    """Fit at each of these bars, on the assets that have enough history by then."""
    schedule = Schedule.of(strategy)
    if not schedule.fits:
        return [copy.deepcopy(strategy)]
    tickers, unpriced = market.close.columns, np.isnan(market.close.to_numpy())
    listed_at = np.where(unpriced.all(axis=0), len(market), unpriced.argmin(axis=0))

    def past_at(bar: int) -> Market | None:
        past, since = schedule.window(market, bar), bar - schedule.history
        if not unpriced[bar + 1 - len(past) : bar + 1].any():
            return past
        alive = ~unpriced[max(bar + 1 - patience, 0) : bar + 1].all(axis=0)
        covered = well_covered(unpriced[since : bar + 1], market.dates[since : bar + 1])
        ready = alive & covered & (listed_at <= since)
        return past.select(past.close.columns[ready]) if ready.any() else None

    def fit(bar: int) -> Policy | Decision:
        if (past := past_at(bar)) is None:
            return Hold("No asset has enough history.")
        try:
            # On a copy: fits are made ahead, and one that kept its state would show later ones.
            own = copy.deepcopy(strategy)
            own.prepare(tickers)
            fitted = own.fit(past)
        except Exception as error:
            error.add_note(f"While fitting on the bars up to {date_label(past.dates[-1])}.")
            raise
        is_policy = isinstance(fitted, Hold) or hasattr(fitted, "decide") or hasattr(fitted, "plan")
        if type(own).decide is not Policy.decide and not is_policy:
            raise TypeError(
                f"{type(own).__name__}.decide would never run: its fit must `return self`."
            )
        return fitted

    return parallel_map(fit, bars.tolist(), len(bars), n_jobs, "Fitting" if progress else None)
