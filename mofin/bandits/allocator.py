"""A strategy that lets a bandit split the capital."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest, DailyBars, Schedule, Strategy
from mofin.bandits.bandit import NEUTRAL_LOSS
from mofin.bandits.feedback import FEEDBACKS
from mofin.bandits.inputs import gini_weights
from mofin.bandits.losses import OBJECTIVES, ROUNDING, bar_losses, excess_losses
from mofin.bandits.methods import METHODS, BanditConfig, Method
from mofin.bandits.results import AllocatorBacktest
from mofin.core import (
    DataError,
    Floats,
    Indices,
    Mask,
    NotSavableError,
    checks,
    listing,
    suggestion,
)
from mofin.market import (
    Market,
    default_delist_after,
    is_listed,
    is_priced,
    opening_bars,
    tidy_table,
)

DEFAULT_MIN_HISTORY = DailyBars(20, fewest=4)


class _Universe:
    """The members that a run planned among, for its review. The run's copies all share it."""

    members: pd.DataFrame | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class Allocator(Strategy):
    """Learns at every bar from each arm's return, downside and cost, and holds the mixture.

    The arms are the market's tickers: assets, or strategies from `market_of`.

    Args:
        method: "ogde", "lp", "contextual" or "ucb".
        weights: The Gini index's weights of the three losses, from the worst to the best. "ucb"
            only reports by them.
        feedback: "full" sees every arm at each bar; "bandit" sees one, drawn from the mixture.
        step: A factor on how fast "ogde" leaves equal weight.
        own_costs: What each arm paid to trade, as a fraction of its value, dates by arms. Its
            prices are net of that already, so the ledger does not charge it.
        every: When to trade to the mixture: each "day", "week", "month", "quarter" or "year", or
            every so many bars.
        min_history: How many of the market's bars an arm must have been listed for before it gets
            capital: 20 if they are daily, and fitted to other sizes of bar, unless given.
        seed: Seeds the draws under bandit feedback.
    """

    saved_as = "allocator"

    def __init__(
        self,
        method: str = "ogde",
        *,
        weights: Sequence[float] = (1, 0.5, 0.25),
        feedback: str = "full",
        step: float = 1.0,
        own_costs: pd.DataFrame | None = None,
        every: str | int = "month",
        min_history: int = DEFAULT_MIN_HISTORY,
        seed: int = 0,
    ) -> None:
        checks.whole_number("min_history", min_history, 2)
        super().__init__(every=every, min_history=min_history)
        self.method = checks.one_of("method", method, METHODS)
        self.feedback = checks.one_of("feedback", feedback, FEEDBACKS)
        self.step = checks.positive("step", step)
        if step != 1 and not METHODS[method].takes_steps:
            stepping = listing(name for name, kind in METHODS.items() if kind.takes_steps)
            raise ValueError(f"Only {stepping} takes steps, so step means nothing to {method}.")
        self.seed = checks.whole_number("seed", seed, 0)
        self.weights = gini_weights(weights)
        if len(self.weights) != len(OBJECTIVES):
            raise ValueError(f"Give three weights, one for each loss, not {len(self.weights)}.")
        self.own_costs = None if own_costs is None else _checked_own_costs(own_costs)
        self._periods_per_year: float | None = None
        self._universe: _Universe | None = None

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        bound = super().for_run(periods_per_year, delist_after)
        bound._periods_per_year = periods_per_year
        bound._universe = self._universe or _Universe()
        return bound

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame:
        self._check_arms(market.close.columns)
        if self._universe is not None:
            self._universe.members = market.members
        schedule = Schedule.of(self)
        first_bar = int(market.dates.searchsorted(start))
        decision_bars = schedule.decision_bars(market, first_bar)
        periods_per_year = self._periods_per_year or market.periods_per_year
        delist_after = self.delist_after or default_delist_after(periods_per_year)

        past = market.bars(0, decision_bars[-1] + 1)
        losses = excess_losses(
            bar_losses(past.close, self.own_costs, periods_per_year, delist_after), past.members
        )
        has_history = _bars_listed(past, periods_per_year) >= schedule.min_history
        fundable = has_history & is_listed(past.close.to_numpy(), delist_after)
        if past.members is not None:
            fundable &= past.members.to_numpy()

        config = BanditConfig(
            arms=len(market.tickers),
            weights=self.weights,
            step=self.step,
            warm_up=schedule.min_history,
            explore=FEEDBACKS[self.feedback].needs_exploration,
            seed=self.seed,
        )
        method = METHODS[self.method](config, losses, periods_per_year)
        mixtures = self._learn(method, losses, fundable, set(decision_bars.tolist()))
        return pd.DataFrame(mixtures, market.dates[decision_bars], market.close.columns)

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        members = None if self._universe is None else self._universe.members
        return AllocatorBacktest.of(result, self.own_costs, self.weights, members)

    def describe(self) -> str:
        return f"Allocation by {METHODS[self.method].title}, with {self.feedback} feedback"

    def to_saved(self) -> Any:
        if self.own_costs is not None:
            raise NotSavableError(
                "This run splits capital among strategies, which have no shares to order. Give "
                "each its share of the cash."
            )
        return super().to_saved()

    def _check_arms(self, arms: pd.Index) -> None:
        if len(arms) < 2:
            raise DataError(
                "There is nothing to choose among. Give at least two assets or strategies."
            )
        if self.own_costs is None:
            return
        unknown = self.own_costs.columns.difference(arms)
        without_costs = arms.difference(self.own_costs.columns)
        # Costs for more arms than are offered are harmless, unless an arm goes without.
        if len(unknown) and len(without_costs):
            hint = suggestion(unknown[0], without_costs)
            raise DataError(f"own_costs names {listing(unknown)}, none of them an arm. {hint}")

    def _learn(
        self, method: Method, losses: Floats, fundable: Mask, decision_bars: Collection[int]
    ) -> list[Floats]:
        """Teach the bandit each bar in turn, and return its mixture after each decision bar.

        Args:
            method: The bandit, as yet untaught.
            losses: Each arm's, less equal weight's: (bars, arms, objectives).
            fundable: The arms that may get capital after each bar: (bars, arms).
            decision_bars: The positions of the bars at which to trade.
        """
        bandit = method.bandit
        feedback = FEEDBACKS[self.feedback]
        # Losses reach [0, 1] by the largest so far, so that no crash is clipped and none foreseen.
        largest = np.maximum.accumulate(np.nan_to_num(np.abs(losses)).max(axis=(1, 2)))
        largest = np.maximum(largest, ROUNDING)
        scaled = NEUTRAL_LOSS + NEUTRAL_LOSS * losses / largest[:, None, None]
        any_fundable = np.asarray(fundable.any(axis=1))
        fundable_changed = np.asarray(np.diff(fundable, axis=0, prepend=False).any(axis=1))

        mixtures = []
        for bar in range(len(losses)):
            if bar > 0:  # the first has no returns
                if largest[bar] > largest[bar - 1]:
                    bandit.rescale(largest[bar - 1] / largest[bar])
                feedback.teach(bandit, scaled[bar], was_invested=any_fundable[bar - 1])
            if fundable_changed[bar] and any_fundable[bar]:
                bandit.restrict(fundable[bar])
            method.reveal_context(bar)
            if bar in decision_bars:
                mixture = bandit.mixture
                mixtures.append(mixture if any_fundable[bar] else np.zeros_like(mixture))
        return mixtures


def _bars_listed(market: Market, periods_per_year: float) -> Indices:
    """Return for how many earlier bars each arm was listed: (bars, arms).

    Weekends and holidays count, so that arms on different calendars are ready together.
    """
    close = market.close.to_numpy()
    listed = is_listed(close, default_delist_after(periods_per_year))
    shut_at_first = opening_bars(~is_priced(close), market.dates)
    return np.asarray(np.cumsum(listed, axis=0) - 1 + shut_at_first)


def _checked_own_costs(own_costs: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(own_costs, pd.DataFrame):
        raise TypeError("own_costs must be a DataFrame of dates by arms, as market_of returns.")
    table = tidy_table(own_costs)
    if ((table < 0) | (table > 1)).any(axis=None):
        raise DataError("own_costs are fractions of each arm's value, from 0 to 1.")
    return table
