"""A strategy that lets a bandit split the capital."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest, Schedule, Strategy
from mofin.bandits.bandit import MIDDLE, Bandit
from mofin.bandits.bar_costs import PARTS, bar_costs, excess, silences
from mofin.bandits.contextual import ContextualGini
from mofin.bandits.inputs import gini_weights
from mofin.bandits.molp import MOLP
from mofin.bandits.ogde import MOOGDE
from mofin.bandits.results import AllocatorBacktest
from mofin.bandits.ucb import ParetoUCB1
from mofin.core import DataError, Floats, Mask, NotSavableError, checks, listing, suggestion
from mofin.market import Market, default_delist_after, tidy_table

METHODS = {"ogde": "MO-OGDE", "lp": "MO-LP", "contextual": "contextual MO-LP", "ucb": "Pareto UCB1"}
_FEATURE_HALF_LIFE = 0.5  # years
_LEAST_REACH = 1e-9  # smaller differences between arms are rounding


class Allocator(Strategy):
    """Learn at every bar from each arm's return, downside and cost, and hold the mixture.

    The arms are the market's tickers: assets, or strategies from `market_of`.

    Args:
        method: "ogde", "lp", "contextual" or "ucb".
        weights: Of the three costs, from the worst to the best. "ucb" only reports by them.
        feedback: "full" sees every arm at each bar; "bandit" sees one, drawn from the mixture.
        step: A factor on how fast "ogde" leaves equal weight.
        own_costs: What each arm paid to trade, as a fraction of its value, dates by arms. Its
            prices are net of that already, so the ledger does not charge it.
        every: When to trade to the mixture, as in `Strategy`.
        min_history: How many returns an arm needs before it gets capital.
        seed: Of the draws under bandit feedback.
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
        min_history: int = 20,
        seed: int = 0,
    ) -> None:
        super().__init__(
            every=every, min_history=checks.whole_number("min_history", min_history, 2)
        )
        self.method = checks.one_of("method", method, METHODS)
        self.feedback = checks.one_of("feedback", feedback, ("full", "bandit"))
        self.step = checks.positive("step", step)
        if step != 1 and method != "ogde":
            raise ValueError(f"Only ogde takes steps, so step means nothing to {method}.")
        self.seed = checks.whole_number("seed", seed, 0)
        self.weights = gini_weights(weights)
        if len(self.weights) != len(PARTS):
            raise ValueError(f"Give three weights, one for each cost, not {len(self.weights)}.")
        self.own_costs = None if own_costs is None else _checked_costs(own_costs)

    def _check_names(self, tickers: pd.Index) -> None:
        named = tickers if self.own_costs is None else self.own_costs.columns
        # Costs for more arms than are offered are harmless, unless an arm goes without.
        if len(unknown := named.difference(tickers)) and len(tickers.difference(named)):
            hint = suggestion(unknown[0], tickers.difference(named))
            raise DataError(f"own_costs names {listing(unknown)}, none of them an arm. {hint}")

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame:
        if len(market.tickers) < 2:
            raise DataError("There is only one arm. Give at least two assets or strategies.")
        self._check_names(market.close.columns)
        schedule, first = Schedule.of(self), int(market.dates.searchsorted(start))
        # From the bars before the start, since later dates must not change an earlier decision.
        periods = market.bars(0, first + 1).periods_per_year
        costs = excess(bar_costs(market.close, self.own_costs, periods))
        ready = np.cumsum(~np.isnan(costs[..., 0]), axis=0) >= schedule.min_history
        ready &= silences(market.close) < default_delist_after(periods)
        bars = schedule.decision_bars(market, first)
        mixtures = self._mixtures(costs[: bars[-1] + 1], ready, set(bars.tolist()), periods)
        return pd.DataFrame(mixtures, market.dates[bars], market.close.columns)

    def _mixtures(self, costs: Floats, ready: Mask, due: set[int], periods: float) -> list[Floats]:
        """Learn from each bar in turn, and note the mixture after those that are due."""
        bandit, mixtures = self._bandit(costs.shape[1]), []
        # Costs reach [0, 1] by the largest so far, so that no crash is clipped and none foreseen.
        reach = np.maximum.accumulate(np.nan_to_num(np.abs(costs)).max(axis=(1, 2)))
        reach = np.maximum(reach, _LEAST_REACH)
        scaled = MIDDLE + MIDDLE * costs / reach[:, None, None]
        funded = np.asarray(ready.any(axis=1))
        changed = np.asarray(np.diff(ready, axis=0, prepend=False).any(axis=1))
        contexts = _contexts(costs, periods) if isinstance(bandit, ContextualGini) else costs
        for bar in range(len(costs)):  # the first has no returns
            if reach[bar] > reach[bar - 1]:
                bandit.rescale(reach[bar - 1] / reach[bar])
            if self.feedback == "full":
                bandit.update_all(scaled[bar])
            elif bar and funded[bar - 1]:
                arm = bandit.choose()
                if not np.isnan(scaled[bar, arm, 0]):
                    bandit.update(arm, scaled[bar, arm])
            if changed[bar] and funded[bar]:
                bandit.restrict(ready[bar])
            if isinstance(bandit, ContextualGini):
                bandit.observe(contexts[bar])
            if bar in due:
                mixtures.append(bandit.mixture * funded[bar])
        return mixtures

    def _bandit(self, arms: int) -> Bandit:
        shared: dict[str, Any] = {"explore": self.feedback == "bandit", "seed": self.seed}
        if self.method == "ucb":
            return ParetoUCB1(arms, len(PARTS), **shared)
        if self.method == "contextual":
            return ContextualGini(arms, self.weights, features=len(PARTS), **shared)
        if self.method == "lp":
            return MOLP(arms, self.weights, **shared)
        # The paper's step would put everything in one arm on the noise of the first few bars. This
        # one is in proportion to an equal share.
        warm_up = Schedule.of(self).min_history
        return MOOGDE(arms, self.weights, step=2 * self.step / arms, warm_up=warm_up, **shared)

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        return AllocatorBacktest.of(result, self.own_costs, self.weights)

    def describe(self) -> str:
        return f"Allocation by {METHODS[self.method]}, with {self.feedback} feedback"

    def to_saved(self) -> Any:
        if self.own_costs is not None:
            raise NotSavableError(
                "This run splits capital among strategies, which have no shares to order."
            )
        return super().to_saved()


def _checked_costs(own_costs: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(own_costs, pd.DataFrame):
        raise TypeError("own_costs must be a DataFrame of dates by arms, as market_of returns.")
    table = tidy_table(own_costs)
    if ((table < 0) | (table > 1)).any(axis=None):
        raise DataError("own_costs are fractions of each arm's value, from 0 to 1.")
    return table


def _contexts(costs: Floats, periods: float) -> Floats:
    """Each arm's recent mean costs after each bar, in units of their spread across the arms."""
    flat = pd.DataFrame(costs.reshape(len(costs), -1))
    smoothed = flat.ewm(halflife=_FEATURE_HALF_LIFE * periods).mean().fillna(0).to_numpy()
    recent = smoothed.reshape(costs.shape)
    return np.asarray(recent / np.maximum(recent.std(axis=1, keepdims=True), _LEAST_REACH))
