"""A walk-forward strategy that holds one point of a frontier."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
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
from mofin.core import Floats, InfeasibleError, checks, listing
from mofin.core import limits as sizes
from mofin.forecasting import Forecast
from mofin.market import Market, TooFewDatesError
from mofin.objectives import (
    FEWEST_HORIZONS,
    BaseObjective,
    Batch,
    Linear,
    ObjectiveLike,
    Risk,
    Sample,
    Score,
    get_objective,
    score,
)
from mofin.pareto import Choice, Goals, Limits, axes_of, non_dominated
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.constraints.feasibility import OutOfReachError
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate, Problem
from mofin.portfolio.optimizers.dispatch import allowed, relaxed, solve

_EXPANDING_HISTORY = 252


class Rebalance(Strategy):
    """At each date, find the frontier of the recent past and trade to one point of it.

    On a date when the constraints or limits cannot be met, it holds and records why.

    Args:
        objectives, constraints, estimates, horizon, forecast, costs, points, method, effort, seed:
            As in `frontier`. The holdings are the drifted weights, and the first purchase has no
            turnover limit. With a forecast, it trades the first step of the path.
        choose, limits, preference, goals: As in `Front.choose`. The best of one objective is
            solved directly where an exact method exists, without the rest of the frontier.
        lookback: The returns that each fit uses, or None for all so far.
        min_history: The returns that an asset needs. It is `lookback`, or else 252, unless given.
        every: "day", "week", "month", "quarter", "year", "never" or a number of bars. Monthly,
            or a forecast's step, unless given.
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
        if lookback is None and min_history is None:
            min_history = _EXPANDING_HISTORY
        self._mandate = Mandate(objectives, constraints, estimates, horizon, forecast, costs)
        every = every if every is not None else forecast.step if forecast else "month"
        super().__init__(every=every, lookback=lookback, min_history=min_history)
        checks.whole_number(
            "lookback" if min_history is None else "min_history", Schedule.of(self).min_history, 2
        )
        if forecast and forecast.bars_needed > (lookback or np.inf):
            raise ValueError(f"This forecast needs a lookback of {forecast.bars_needed:,}.")
        self.margin = self._mandate.constraints.margin
        self.objectives = self._mandate.given
        self.constraints = self._mandate.constraints
        self.estimates = self._mandate.estimates
        self.horizon = self._mandate.horizon
        self.forecast = forecast
        self.costs = costs
        self.reads_holdings = "holdings" in self._mandate.needs
        if FEWEST_HORIZONS * horizon > (lookback or np.inf) and horizon > 1:
            raise ValueError(
                f"A horizon of {horizon} needs a lookback of {FEWEST_HORIZONS * horizon}."
            )
        self._choice = Choice(axes_of(self._mandate.objectives), choose, limits, preference, goals)
        self.choose = choose
        self.limits = limits
        self.preference = preference
        self.goals = goals
        self.method = method
        self.points = points
        self.effort = effort
        self.seed = seed
        self._solving: dict[str, Any] = {
            "method": method,
            "points": checks.whole_number("points", points, 2, sizes.MAX_POINTS),
            "effort": checks.positive("effort", effort, sizes.MAX_EFFORT),
            "seed": checks.whole_number("seed", seed, 0),
        }

    def prepare(self, tickers: pd.Index) -> None:
        self._universe = tickers

    def fit(self, past: Market) -> Policy | Decision:
        try:
            sample = Sample.of_market(past, self._mandate.needs, missing="trim")
        except TooFewDatesError as error:
            return Hold(str(error))
        if self.reads_holdings:
            return _FromHoldings(partial(self._decided, sample))
        return self._decided(sample)

    def _decided(self, sample: Sample, holdings: "pd.Series | None" = None) -> Decision:
        mandate, universe = self._mandate, getattr(self, "_universe", None)
        if holdings is not None and not holdings.any():
            mandate = mandate.from_cash()
        try:
            problem = mandate.problem(sample, universe, holdings, self._solving["seed"])
            weights = self._candidates(problem)
            scores = score(self._mandate.objectives, Batch(problem.sample, weights))
            kept = non_dominated(
                scores * [objective.sign for objective in self._mandate.objectives]
            )
            chosen = weights[kept][self._choice.pick(scores[kept])]
            return pd.Series(chosen[: len(sample.tickers)], sample.tickers)  # a path's first step
        except OutOfReachError as error:
            # Holding would let the drift grow, and lock the portfolio out for good.
            return pd.Series(error.step, sample.tickers)
        except (InfeasibleError, TooFewDatesError) as error:
            return Hold(str(error))

    def _candidates(self, problem: Problem) -> Floats:
        """Portfolios among which the choice is sure to be."""
        if self._choice.objective is not None and self._solving["method"] in ("auto", "exact"):
            weights = self._solved_directly(
                problem, self._mandate.objectives[self._choice.objective]
            )
            if weights is not None and allowed(problem, weights).all():
                return weights
        return solve(problem, **self._solving).weights

    def _solved_directly(self, problem: Problem, wanted: BaseObjective) -> Floats | None:
        limits, sample = self._choice.limits, problem.sample
        if convex := relaxed(problem):
            if not limits and isinstance(convex.risk, Risk):
                is_gain = isinstance(wanted.form(sample), Linear)
                return convex.weights([convex.boldest if is_gain else convex.safest])
            optima = [convex.safest, convex.boldest]
            for column, *levels in limits:
                measured = partial(self._mandate.objectives[column].of, sample)
                optima += [o for x in levels if np.isfinite(x) for o in convex.where(measured, x)]
            return convex.weights(optima)
        # Among more objectives, the least of a convex risk is still one exact solve.
        if (
            limits
            or self._mandate.forecast
            or self._solving["method"] != "auto"
            or not isinstance(wanted.form(sample), Risk)
        ):
            return None
        convex = relaxed(problem._replace(objectives=[get_objective("return"), wanted]))
        return None if convex is None else convex.weights([convex.safest])

    def cautions(self) -> list[str]:
        fixed = [x.name for x in self._mandate.measured if isinstance(x, Score)]
        scores = f"The same {listing(fixed)} served on every date, which may be hindsight."
        drift = "Where the turnover limit cannot undo drift past another limit, it undoes part."
        cautions = [scores] * bool(fixed) + [drift] * (self.constraints.max_turnover is not None)
        return self._mandate.estimates.hindsight() + cautions

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        own = self._mandate.costs
        if (self.margin or self._mandate.forecast) and own != result.config.costs:
            result.notes.append(f"It planned for other costs than it paid: {own.describe()}.")
        return result

    def describe(self) -> str:
        names = listing(objective.name for objective in self._mandate.objectives)
        rule = self._choice.rule if self._choice.objective is None else f"best {self._choice.rule}"
        ahead = f", on forecasts by {x.describe()}" if (x := self._mandate.forecast) else ""
        return f"{rule} of {names}{' within limits' if self._choice.limits else ''}{ahead}"


class _FromHoldings(Policy):
    """Decides once, at its first bar, from the weights as they have drifted."""

    def __init__(self, decided: Callable[[pd.Series], Decision]) -> None:
        self._decided, self._done = decided, False

    def decide(self, past: Market, book: Book) -> Decision:
        if self._done:
            return None
        self._done = True
        # A target that has yet to trade is what the next one will trade from.
        targets = [x for x in book.pending if isinstance(x, pd.Series)]
        return self._decided(targets[-1] if targets else book.weights)
