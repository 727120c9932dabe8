"""A walk-forward strategy that holds one point of a frontier."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from mofin.backtesting import (
    DEFAULT_COSTS,
    Backtest,
    Book,
    Costs,
    Decision,
    Hold,
    Policy,
    Schedule,
    Strategy,
)
from mofin.core import Floats, InfeasibleError, Note, NoteKind, checks, listing
from mofin.forecasting import Forecast
from mofin.market import Market, TooFewDatesError
from mofin.objectives import FEWEST_HORIZONS, Need, ObjectiveLike, Sample
from mofin.pareto import Choice, Goals, Limits, axes_of, non_dominated
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.constraints.feasibility import TurnoverTooLowError
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate
from mofin.portfolio.optimizers.dispatch import SolverSettings, get_method
from mofin.portfolio.problem import Problem

_MIN_HISTORY_WITHOUT_LOOKBACK = 252


class Rebalance(Strategy):
    """At each date, find the frontier of the recent past and trade to one point of it.

    On a date when the constraints or limits cannot be met, it holds and records why.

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
        costs: What it plans to pay along such a path, and on margin. Give the backtest's own.
        lookback: The returns that each fit uses, or None for all so far.
        min_history: The returns that an asset needs. It is `lookback`, or else 252, unless given.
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
        costs: Costs = DEFAULT_COSTS,
        lookback: int | None = 756,
        min_history: int | None = None,
        every: str | int | None = None,
        points: int = 100,
        method: Any = "auto",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        mandate = Mandate(objectives, constraints, estimates, horizon, forecast, costs)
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

    def prepare(self, tickers: pd.Index) -> None:
        self._universe = tickers

    def fit(self, past: Market) -> Policy | Decision:
        try:
            sample = Sample.of_market(past, self._mandate.needs, missing="trim")
        except TooFewDatesError as error:
            return Hold(str(error))
        if self.reads_holdings:
            return _DecideOnceFromHoldings(partial(self._target_weights, sample))
        return self._target_weights(sample)

    def cautions(self) -> list[str]:
        notes = self.estimates.hindsight()
        if fixed := [each.name for each in self._mandate.measured if each.has_fixed_scores]:
            text = f"The same {listing(fixed)} served on every date, which may be hindsight."
            notes.append(Note(text, NoteKind.HINDSIGHT))
        if self.constraints.max_turnover is not None:
            text = "Where the turnover limit cannot undo drift past another limit, it undoes part."
            notes.append(Note(text, NoteKind.METHOD))
        return notes

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        plans_with_costs = self.margin or self.forecast
        if plans_with_costs and self.costs != result.config.costs:
            text = f"It planned for other costs than it paid: {self.costs.describe()}."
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

    def _check_history_is_enough(self) -> None:
        argument = "lookback" if self.min_history is None else "min_history"
        checks.whole_number(argument, Schedule.of(self).min_history, 2)
        if not self.lookback:
            return
        forecast = self._mandate.forecast
        if forecast and forecast.bars_needed > self.lookback:
            raise ValueError(f"This forecast needs a lookback of {forecast.bars_needed:,}.")
        horizon = self._mandate.horizon
        if horizon > 1 and FEWEST_HORIZONS * horizon > self.lookback:
            raise ValueError(
                f"A horizon of {horizon} needs a lookback of {FEWEST_HORIZONS * horizon}."
            )

    def _target_weights(self, sample: Sample, holdings: "pd.Series | None" = None) -> Decision:
        mandate = self._mandate
        if holdings is not None and not holdings.any():
            mandate = mandate.from_cash()
        try:
            problem = mandate.problem(sample, self._universe, holdings, self._settings.seed)
            chosen = self._chosen(problem)
        except TurnoverTooLowError as error:
            # Holding would let the drift grow, and lock the portfolio out for good.
            return pd.Series(error.partial_step, sample.tickers)
        except (InfeasibleError, TooFewDatesError) as error:
            return Hold(str(error))
        first_step = chosen[: len(sample.tickers)]  # all of it, unless it is a path
        return pd.Series(first_step, sample.tickers)

    def _chosen(self, problem: Problem) -> Floats:
        weights = self._shortcut(problem)
        if weights is None or not problem.allows(weights).all():
            weights = self._optimizer.solve(problem, self._settings).weights
        scores = problem.scores(weights)
        merits = problem.merits(weights, scores)
        efficient = non_dominated(merits * problem.signs)
        chosen: Floats = weights[efficient][self._choice.pick(scores[efficient], merits[efficient])]
        return chosen

    def _shortcut(self, problem: Problem) -> Floats | None:
        """Return a few portfolios among which the choice is sure to be, if such can be found."""
        if self._choice.objective is None:
            return None
        levels = []
        for column, least, most in self._choice.limits:
            limited = problem.objectives[column]
            levels += [(limited, least), (limited, most)]
        return self._optimizer.shortcut(problem, problem.objectives[self._choice.objective], levels)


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
