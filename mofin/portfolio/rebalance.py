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
    CostQuote,
    Costs,
    DailyBars,
    Decision,
    Hold,
    Policy,
    Schedule,
    Strategy,
    weights_to_trade_from,
)
from mofin.core import (
    Note,
    NoteKind,
    capitalised,
    checks,
    groupings,
    in_calendar_words,
    listing,
)
from mofin.forecasting import Forecast
from mofin.market import Market, TooFewDatesError
from mofin.objectives import FEWEST_HORIZONS, Need, ObjectiveLike, Sample, sample_of
from mofin.pareto import Choice, Goals, Limits, axes_of, choice_in_words
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.default_choice import default_rule, looking_forward, notes_on_choice
from mofin.portfolio.estimation.estimates import Estimates, as_estimates
from mofin.portfolio.fit_remarks import FitRemarks, add_remarks, remarked
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate
from mofin.portfolio.optimizers.dispatch import SolverSettings, get_method
from mofin.portfolio.optimizers.named.registry import OptimizerLike, get_optimizer
from mofin.portfolio.target import FrontierChoice, OptimizerTarget, Target, TargetFinder
from mofin.portfolio.trade_costs import trade_costs_of, with_trade_costs

LOOKBACK = DailyBars(756, fewest=60)
_MIN_HISTORY_WITHOUT_LOOKBACK = DailyBars(252, fewest=36)


class Rebalance(Strategy):
    """At each date, find the frontier of the recent past and trade to one point of it.

    By default that is the balanced portfolio on forward estimates, and it trades only as far
    towards it as pays for the costs. On a date when the constraints or limits cannot be met, it
    goes as near to them as it can, and records a "compromise" event that says what it missed.

    Args:
        objectives: Two to ten names, such as "cvar:0.99", signals of the market, such as
            "max:value", or Objectives of your own. Return and volatility unless given.
        optimizer: Hold this portfolio, in place of a point of a frontier: a name such as
            "risk_parity", or an Optimizer or a function, as `mofin.optimize` takes.
        choose: A rule such as "balanced", the default, or "knee"; or any objective, or signal
            such as "max:value", whose best is wanted. Where it can, it solves for that point alone.
        limits: Choose only among points with at least these scores, by objective. A pair gives
            (least, most).
        preference: How much each objective counts in the choice, by name.
        goals: A target for each objective, for the rule "goals".
        constraints: Limits on weights. Turnover counts from the weights as they have drifted, and
            the first purchase has no limit on it.
        estimates: "forward", the default, "historical", or your own Estimates, made at each fit.
        horizon: Measure risk, tails and moments over a holding period of this many bars.
        forecast: Plan a path of weights on these forecasts, and trade its first step.
        costs: What it plans to pay, by asset and with any impact: under "balanced", in
            `net_return`, along such a path, and on margin. The run's unless given.
        lookback: The returns that each fit uses, or None for all so far. It is 756 on daily bars
            unless given, fits itself to others, and grows to what the other settings need.
        min_history: The returns that an asset needs. It is `lookback` unless given, or else 252 on
            daily bars.
        every: "day", "week", "month", "quarter", "year", "never" or a number of bars. Monthly,
            or a forecast's step, unless given.
        band: Trade then only if some weight is further than this from its target.
        points: The most portfolios in each frontier.
        method: "exact", "nsga2", "auto" for exact where possible, or a pymoo algorithm.
        effort: Scales the work of a search, and its time. Exact frontiers need none.
        seed: The same seed gives the same weights.
    """

    saved_as = "rebalance"
    remembers_money = False

    def __init__(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike] | None = None,
        *,
        optimizer: OptimizerLike | None = None,
        choose: str | None = None,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
        constraints: Constraints | None = None,
        estimates: Estimates | str | None = None,
        horizon: int = 1,
        forecast: Forecast | None = None,
        costs: Costs | None = None,
        lookback: int | None = LOOKBACK,
        min_history: int | None = None,
        every: str | int | None = None,
        band: float | None = None,
        points: int = 100,
        method: Any = "auto",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.optimizer = None if optimizer is None else get_optimizer(optimizer)
        if self.optimizer is not None:
            of_frontier = {
                "objectives": objectives,
                "choose": choose,
                "limits": limits,
                "preference": preference,
                "goals": goals,
                "forecast": forecast,
                "horizon": None if horizon == 1 else horizon,
                "method": None if method == "auto" else method,
            }
            if given := [name for name, value in of_frontier.items() if value is not None]:
                raise ValueError(f"An optimizer finds no frontier, so leave out {listing(given)}.")
            self.optimizer.check(constraints or Constraints())
        planned_costs = DEFAULT_COSTS if costs is None else costs
        estimates = as_estimates(estimates, "historical" if forecast else "forward")
        objectives = DEFAULT_OBJECTIVES if objectives is None else objectives
        mandate = Mandate(objectives, constraints, estimates, horizon, forecast, planned_costs)
        if lookback is None and min_history is None:
            min_history = _MIN_HISTORY_WITHOUT_LOOKBACK
        if every is None:
            every = forecast.step if forecast else "month"
        super().__init__(every=every, lookback=lookback, min_history=min_history, band=band)
        self._mandate = mandate
        self._check_history_is_enough()
        reach = mandate.constraints.max_turnover
        if band is not None and reach is not None and band >= reach:
            raise ValueError(
                f"No target within a max_turnover of {reach:g} lies beyond a band of {band:g}, so "
                "it would never rebalance. Give a smaller band, or only one of the two."
            )
        self._choice = Choice(
            axes_of(mandate.objectives),
            choose,
            limits,
            preference,
            goals,
            default_rule=default_rule(mandate),
            of_portfolios=forecast is None,
        )
        self._settings = SolverSettings.checked(points, effort, seed)
        self._method = get_method(method)
        self._universe: pd.Index | None = None
        self._periods_per_year: float | None = None
        self.margin = mandate.constraints.margin

        # What `get_params` gives.
        self.objectives = None if self.optimizer else mandate.given
        self.choose = None if self.optimizer else self._choice.rule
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
        self.reads_holdings = Need.HOLDINGS in self.needs
        self.stays_near_holdings = self.optimizer is None and self._choice.is_balanced

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        bound = super().for_run(periods_per_year, delist_after)
        bound._periods_per_year = periods_per_year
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
        if self.optimizer is not None:
            self.optimizer.check(self.constraints, tickers)

    def fit(self, past: Market) -> Policy | Decision:
        try:
            sample = sample_of(past, self.needs, missing="trim")
        except TooFewDatesError as error:
            return Hold(str(error))
        mandate = self._mandate.on_bars_of(sample.periods_per_year)
        finder = self._finder(sample.periods_per_year)
        target_from = partial(finder.target, mandate, universe=self._universe, seed=self.seed)
        quote = mandate.costs.quote(past) if self._weighs_trade_costs else None
        other = self._choice.other_objective
        remarks = FitRemarks.of(sample, [*mandate.signals, *(other.signals if other else ())])
        if self.reads_holdings:
            return remarked(_DecideOnce(partial(_solved_for, target_from, sample, quote)), remarks)
        target = target_from(sample=sample, holdings=None)
        if isinstance(target, Hold):
            return target
        if target.balanced is None or quote is None or quote.is_free:
            return remarked(target.decision(), remarks)
        return remarked(_DecideOnce(partial(_towards, target, quote)), remarks)

    @property
    def _weighs_trade_costs(self) -> bool:
        if self._mandate.reads_trade_costs:
            return True
        other = self._choice.other_objective
        return self.optimizer is None and (
            self._choice.is_balanced or bool(other and other.reads_trade_costs)
        )

    @property
    def needs(self) -> frozenset[Need]:
        """What its fits read from a market, beside the returns."""
        needs = self._mandate.needs
        if self.optimizer is not None:
            return needs | self.optimizer.needs
        if self._choice.other_objective is not None:
            needs |= self._choice.other_objective.needs
        if self._choice.is_balanced:
            needs |= looking_forward(self.estimates).needs
        return needs

    def _finder(self, periods_per_year: float) -> TargetFinder:
        if self.optimizer is not None:
            return OptimizerTarget(self.optimizer)
        expected = looking_forward(self.estimates) if self._choice.is_balanced else self.estimates
        other = None if expected is self.estimates else expected.on_bars_of(periods_per_year)
        return FrontierChoice(self._choice, self.goals, self._method, self._settings, other)

    def cautions(self) -> list[str]:
        notes = self.estimates.hindsight()
        if self._choice.is_balanced:
            notes += notes_on_choice(self._mandate)
        if fixed := [each.name for each in self._mandate.measured if each.has_fixed_scores]:
            text = f"The same {listing(fixed)} served on every date, which may be hindsight."
            notes.append(Note(text, NoteKind.HINDSIGHT))
        return notes

    def order_cautions(self, market: Market) -> list[str]:
        notes = self.constraints.group_notes(market.close.columns)
        return notes + self.estimates.staleness(market.dates[-1])

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        result.notes += self.constraints.group_notes(result.prices.columns)
        add_remarks(result, memory)
        result.notes += self.estimates.staleness(result.prices.index[-1])
        if self.constraints.groups is not None:
            result.groups = groupings(self.constraints.for_tickers(result.prices.columns).groups)
        planned_costs = self._mandate.costs
        if self._mandate.plans_with_costs and planned_costs != result.config.costs:
            text = f"It planned for other costs than it paid: {planned_costs.describe()}."
            result.notes.append(Note(text, NoteKind.METHOD))
        return result

    def describe(self) -> str:
        if self.optimizer is not None:
            text = self.optimizer.describe()
        else:
            text = choice_in_words(self._choice, axes_of(self._mandate.given))
            if self._choice.limits:
                text += " within limits"
        if self.forecast:
            text += f", on forecasts by {self.forecast.describe()}"
        verb = "rebalanced" if self.band is None else "reviewed"
        timing = f"{verb} {Schedule.of(self).describe_frequency()}"
        if self.every == "never":
            timing = "bought once"
        return capitalised(in_calendar_words(f"{text}, {timing}", self._periods_per_year))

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


class _DecideOnce(Policy):
    """Decides at its first bar, from the account as it has drifted."""

    def __init__(self, decide: Callable[[Book], Decision]) -> None:
        self._decide: Callable[[Book], Decision] | None = decide

    def decide(self, past: Market, book: Book) -> Decision:
        decide = self._decide
        if decide is None:
            return None
        self._decide = None
        return decide(book)


def _solved_for(
    target_from: Callable[..., Target | Hold], sample: Sample, quote: CostQuote | None, book: Book
) -> Decision:
    """Find a target that reads the holdings, and go towards it."""
    if quote is not None:
        sample = with_trade_costs(sample, quote, book.equity)
    holdings = weights_to_trade_from(book)
    target = target_from(sample=sample, holdings=holdings)
    return target if isinstance(target, Hold) else target.decision(holdings, sample.trade_costs)


def _towards(target: Target, quote: CostQuote, book: Book) -> Decision:
    """Go as far towards a target as pays."""
    costs = trade_costs_of(quote, target.tickers, book.equity)
    return target.decision(weights_to_trade_from(book), costs)
