"""A walk-forward strategy that holds one point of a frontier."""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import pandas as pd

from mofin.backtesting import (
    DEFAULT_COSTS,
    Backtest,
    BacktestConfig,
    Book,
    Costs,
    DailyBars,
    Decision,
    Hold,
    Policy,
    Schedule,
    Strategy,
)
from mofin.core import Note, NoteKind, checks, listing
from mofin.forecasting import Forecast
from mofin.market import Market, TooFewDatesError
from mofin.objectives import FEWEST_HORIZONS, Need, ObjectiveLike, Sample
from mofin.pareto import Choice, Goals, Limits, axes_of
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate
from mofin.portfolio.optimizers.dispatch import SolverSettings, get_method
from mofin.portfolio.target import TargetFinder

_LOOKBACK = DailyBars(756, fewest=60)
_MIN_HISTORY_WITHOUT_LOOKBACK = DailyBars(252, fewest=36)


class Rebalance(Strategy):
    """At each date, find the frontier of the recent past and trade to one point of it.

    On a date when the constraints or limits cannot be met, it goes as near to them as it can, and
    records a "compromise" event that says by how much it missed.

    Args:
        objectives: Two to ten names, such as "cvar:0.99", or Objectives of your own.
        choose: A rule such as "knee", or the name of the objective whose best is wanted. That is
            solved directly where an exact method exists, without the rest of the frontier.
        limits: Choose only among points with at least these scores, by objective. A pair gives
            (least, most).
        preference: How much each objective counts in the choice, by name.
        goals: A target for each objective, for the rule "goals".
        constraints: Limits on weights. Turnover counts from the weights as they have drifted, and
            the first purchase has no limit on it.
        estimates: How to estimate means and covariance at each fit. The sample's own unless given.
        horizon: Measure risk, tails and moments over a holding period of this many bars.
        forecast: Plan a path of weights on these forecasts, and trade its first step.
        costs: What it plans to pay along such a path, and on margin. The run's unless given.
        lookback: The returns that each fit uses, or None for all so far. It is 756 on daily bars
            unless given, fits itself to others, and grows to what the other settings need.
        min_history: The returns that an asset needs. It is `lookback` unless given, or else 252 on
            daily bars.
        every: "day", "week", "month", "quarter", "year", "never" or a number of bars. Monthly,
            or a forecast's step, unless given.
        points: The most portfolios in each frontier.
        method: "exact", "nsga2", "auto" for exact where possible, or a pymoo algorithm.
        effort: Scales the work of a search, and its time. Exact frontiers need none.
        seed: The same seed gives the same weights.
    """

    saved_as = "rebalance"

    def __init__(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
        *,
        choose: str | None = None,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
        constraints: Constraints | None = None,
        estimates: Estimates | None = None,
        horizon: int = 1,
        forecast: Forecast | None = None,
        costs: Costs | None = None,
        lookback: int | None = _LOOKBACK,
        min_history: int | None = None,
        every: str | int | None = None,
        points: int = 100,
        method: Any = "auto",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        planned_costs = DEFAULT_COSTS if costs is None else costs
        mandate = Mandate(objectives, constraints, estimates, horizon, forecast, planned_costs)
        if lookback is None and min_history is None:
            min_history = _MIN_HISTORY_WITHOUT_LOOKBACK
        if every is None:
            every = forecast.step if forecast else "month"
        super().__init__(every=every, lookback=lookback, min_history=min_history)
        self._mandate = mandate
        self._check_history_is_enough()
        self._choice = Choice(axes_of(mandate.objectives), choose, limits, preference, goals)
        self._settings = SolverSettings.checked(points, effort, seed)
        self._optimizer = get_method(method)
        self._universe: pd.Index | None = None
        self.margin = mandate.constraints.margin
        self.reads_holdings = Need.HOLDINGS in mandate.needs

        # What `get_params` gives.
        self.objectives = mandate.given
        self.choose = choose
        self.limits = limits
        self.preference = preference
        self.goals = goals
        self.constraints = mandate.constraints
        self.estimates = mandate.estimates
        self.horizon = mandate.horizon
        self.forecast = forecast
        self.costs = costs
        self.points = self._settings.points
        self.method = method
        self.effort = self._settings.effort
        self.seed = self._settings.seed

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        bound = super().for_run(periods_per_year, delist_after)
        bound._mandate = self._mandate.on_bars_of(periods_per_year)
        bound.estimates = bound._mandate.estimates
        bound.forecast = bound._mandate.forecast
        needed = max(bound._bars_needed().values(), default=0)
        if isinstance(self.lookback, DailyBars):
            bound.lookback = max(bound.lookback or 0, bound.min_history or 0, needed)
        if isinstance(self.min_history, DailyBars):
            bound.min_history = max(bound.min_history or 0, needed)
        bound._check_history_is_enough()
        return bound

    def planning_for(self, config: BacktestConfig) -> Self:
        if self.costs is not None:
            return self
        planned = copy.copy(self)
        planned.costs = config.costs
        planned._mandate = self._mandate.with_costs(config.costs)
        return planned

    def prepare(self, tickers: pd.Index) -> None:
        self._universe = tickers

    def fit(self, past: Market) -> Policy | Decision:
        try:
            sample = Sample.of_market(past, self._mandate.needs, missing="trim")
        except TooFewDatesError as error:
            return Hold(str(error))
        mandate = self._mandate.on_bars_of(sample.periods_per_year)
        finder = TargetFinder(self._choice, self.goals, self._optimizer, self._settings)
        target_from = partial(finder.target, mandate, sample, self._universe)
        return _DecideOnceFromHoldings(target_from) if self.reads_holdings else target_from()

    def cautions(self) -> list[str]:
        notes = self.estimates.hindsight()
        if fixed := [each.name for each in self._mandate.measured if each.has_fixed_scores]:
            text = f"The same {listing(fixed)} served on every date, which may be hindsight."
            notes.append(Note(text, NoteKind.HINDSIGHT))
        return notes

    def order_cautions(self, market: Market) -> list[str]:
        return self.constraints.group_notes(market.close.columns)

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        result.notes += self.constraints.group_notes(result.prices.columns)
        plans_with_costs = self.margin or self.forecast
        planned_costs = self._mandate.costs
        if plans_with_costs and planned_costs != result.config.costs:
            text = f"It planned for other costs than it paid: {planned_costs.describe()}."
            result.notes.append(Note(text, NoteKind.METHOD))
        return result

    def describe(self) -> str:
        choice = self._choice
        rule = choice.rule if choice.objective is None else f"best {choice.rule}"
        text = f"{rule} of {listing(objective.name for objective in self.objectives)}"
        if choice.limits:
            text += " within limits"
        if self.forecast:
            text += f", on forecasts by {self.forecast.describe()}"
        return text

    def _bars_needed(self) -> dict[str, int]:
        """Return the fewest returns for a fit, by what needs them, where that is known yet."""
        needed = {}
        forecast = self._mandate.forecast
        if forecast and not isinstance(forecast.step, DailyBars):
            needed["This forecast"] = forecast.bars_needed
        if (horizon := self._mandate.horizon) > 1:
            needed[f"A horizon of {horizon}"] = FEWEST_HORIZONS * horizon
        return needed

    def _check_history_is_enough(self) -> None:
        schedule_so_far = copy.copy(self)
        if isinstance(self.lookback, DailyBars) and self.min_history is not None:
            schedule_so_far.lookback = None  # a default lookback will grow to any history
        argument = "lookback" if self.min_history is None else "min_history"
        checks.whole_number(argument, Schedule.of(schedule_so_far).min_history, 2)
        if not self.lookback or isinstance(self.lookback, DailyBars):
            return
        for subject, bars in self._bars_needed().items():
            if bars > self.lookback:
                raise ValueError(f"{subject} needs a lookback of {bars:,}.")


class _DecideOnceFromHoldings(Policy):
    """Decides at its first bar, from the weights as they have drifted."""

    def __init__(self, target_weights: Callable[[pd.Series], Decision]) -> None:
        self._target_weights = target_weights
        self._has_decided = False

    def decide(self, past: Market, book: Book) -> Decision:
        if self._has_decided:
            return None
        self._has_decided = True
        # A target that has yet to trade is what the next one will trade from.
        targets = [decision for decision in book.pending if isinstance(decision, pd.Series)]
        return self._target_weights(targets[-1] if targets else book.weights)
