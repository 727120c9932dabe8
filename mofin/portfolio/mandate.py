"""What a portfolio is for and what it may hold, before any data is known."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import DataError, checks, limits, listing
from mofin.forecasting import Forecast
from mofin.objectives import (
    BaseObjective,
    Need,
    ObjectiveLike,
    Sample,
    Turnover,
    data_needs,
    get_objective,
    over_horizon,
    portfolio_objective,
    portfolio_objectives,
    signal_notes,
    signals_read,
)
from mofin.pareto import axes_of, limit_bounds, matching_axes
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.constraints.limits import AT_LEAST, AT_MOST, ObjectiveLimit
from mofin.portfolio.constraints.margin_use import MarginUse
from mofin.portfolio.constraints.ranges import Range
from mofin.portfolio.estimation.estimates import Estimates, as_estimates
from mofin.portfolio.multi_period.feasible_paths import FeasiblePaths
from mofin.portfolio.multi_period.objectives import over_path
from mofin.portfolio.multi_period.scenarios import PathSample
from mofin.portfolio.problem import Problem

DEFAULT_OBJECTIVES = ("return", "volatility")
_DEFAULT_PATH_OBJECTIVES = ("wealth", "volatility")  # return would not pay for a path's trades
_NO_CONSTRAINTS = Constraints()

Holdings = Mapping[str, float] | pd.Series


class Mandate:
    """The checked arguments of `frontier` and `Rebalance` that say what to solve.

    Making one reads no data, so it reports mistakes in them before any is loaded.

    Args:
        objectives: Two to ten names, signals such as "max:value", or Objectives of your own.
        constraints: Limits on weights and on objectives. Long-only and fully invested unless given.
        estimates: "historical" unless given, "forward", or Estimates of your own.
        horizon: The holding period, in bars, over which risk is measured.
        forecast: Plan a path of weights on these forecasts.
        costs: Of trading along such a path, and of borrowing on margin.

    Attributes:
        given: The objectives as they are measured on single bars.
        objectives: The same, as they are measured over the horizon or along the path.
        limits: The limits on objectives, with any margin as the last of them.
        margin_limits: That last one alone, or none.
        measured: The objectives, and then those of the limits.
        needs: Everything that a sample must have.
        signals: The names of the market's signals that it reads.
    """

    def __init__(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike],
        constraints: Constraints | None = None,
        estimates: Estimates | str | None = None,
        horizon: int = 1,
        forecast: Forecast | None = None,
        costs: Costs = DEFAULT_COSTS,
    ) -> None:
        _check_type("constraints", constraints, Constraints)
        _check_type("forecast", forecast, Forecast)
        if forecast and objectives is DEFAULT_OBJECTIVES:
            objectives = _DEFAULT_PATH_OBJECTIVES
        self.constraints = constraints or _NO_CONSTRAINTS
        self.estimates = as_estimates(estimates)
        self.horizon = checks.whole_number("horizon", horizon, 1)
        self.given = portfolio_objectives(objectives)
        self.forecast = forecast
        self.costs = Costs.checked(costs)
        if forecast and (horizon > 1 or self.estimates.changes_sample):
            raise ValueError(
                "A forecast has its own step and returns: leave out horizon and estimates."
            )

        self.objectives = [self._as_measured(objective) for objective in self.given]
        self._stated_limits: list[ObjectiveLimit] = []
        for key, levels in (self.constraints.limits or {}).items():
            self._stated_limits += self._limits_on(key, levels)
        self.margin_limits = self._margin_limits()
        self.limits = [*self._stated_limits, *self.margin_limits]
        self.measured = [*self.objectives, *(limit.objective for limit in self.limits)]
        if of_baskets := [each.name for each in self.measured if Need.SPREAD in each.needs]:
            raise ValueError(f"Only baskets have {listing(of_baskets)}: see mofin.pairs.search.")
        self.needs = self._data_needs()
        named = [*signals_read(self.measured), *self.estimates.signals]
        self.signals = tuple(dict.fromkeys([*named, *(forecast.signals if forecast else ())]))

    @property
    def needs_holdings(self) -> bool:
        """Whether current weights must be given. Without them a forecast starts from cash."""
        return Need.HOLDINGS in self.needs and self.forecast is None

    @property
    def reads_trade_costs(self) -> bool:
        """Whether its scores follow the cost of trading."""
        return self.forecast is not None or any(each.reads_trade_costs for each in self.measured)

    @property
    def plans_with_costs(self) -> bool:
        """Whether its scores follow any of its costs."""
        return self.reads_trade_costs or self.constraints.margin is not None

    def problem(
        self,
        sample: Sample,
        universe: pd.Index | None,
        holdings: Holdings | None = None,
        seed: int = 0,
        loosen: bool = False,
    ) -> Problem:
        """Return the problem that this mandate poses on some data.

        Args:
            sample: The bars, before any estimates are applied.
            universe: All of the market's tickers, if the sample may have left some out.
            holdings: The current weights by ticker.
            seed: For a forecast's model.
            loosen: Lower the floors and the budget to what the sample's assets can fill.
        """
        assets = len(sample.tickers)
        if assets > limits.MAX_ASSETS:
            raise DataError(f"A frontier takes up to {limits.MAX_ASSETS:,} assets, not {assets:,}.")
        sample = self.with_account(self._with_signals_checked(sample), universe, holdings)
        sample = self.estimates.apply(sample, universe)
        feasible_set = self.constraints.compile(
            sample.tickers, universe, sample.holdings, sample.held_elsewhere, loosen, sample
        )
        if loosen and sample.cash_rate and feasible_set.has_fixed_budget:
            sample = replace(sample, budget=feasible_set.budget)
        if self.forecast is not None:
            sample = PathSample.of(sample, self.forecast.outlook(sample, seed), self.forecast.step)
            if self.forecast.periods > 1:
                feasible_set = FeasiblePaths.of(feasible_set, self.forecast.periods)
        return Problem(self.objectives, sample, feasible_set, self.limits)

    def with_account(
        self, sample: Sample, universe: pd.Index | None, holdings: Holdings | None
    ) -> Sample:
        """Return a sample that knows the holdings, what cash earns and what borrowing costs.

        Args:
            sample: The bars.
            universe: All of the market's tickers, if the sample may have left some out.
            holdings: The current weights by ticker.
        """
        year = sample.periods_per_year
        cash_rate = sample.rate_on_cash / year
        if cash_rate and self.constraints.budget != 1:
            sample = replace(sample, cash_rate=cash_rate, budget=self.constraints.budget)
        if self.constraints.margin is not None:
            financing = self.costs.financing_spread / year
            fees = self.costs.short_fees(sample.tickers) / year
            short_fee = fees if np.ptp(fees) else float(fees[0])
            sample = replace(sample, cash_rate=cash_rate, financing=financing, short_fee=short_fee)
        if holdings is None:
            return sample
        weights = _checked_holdings(holdings, sample.tickers if universe is None else universe)
        in_sample = np.array([weights.pop(ticker, 0.0) for ticker in sample.tickers.tolist()])
        elsewhere = sum(abs(weight) for weight in weights.values())
        return replace(sample, holdings=in_sample, held_elsewhere=elsewhere)

    def on_bars_of(self, periods_per_year: float) -> "Mandate":
        """Return the same with each default number of bars fitted to a market.

        Args:
            periods_per_year: Its bars in a year.
        """
        estimates = self.estimates.on_bars_of(periods_per_year)
        forecast = self.forecast and self.forecast.on_bars_of(periods_per_year)
        if estimates is self.estimates and forecast is self.forecast:
            return self
        return Mandate(self.given, self.constraints, estimates, self.horizon, forecast, self.costs)

    def with_costs(self, costs: Costs) -> "Mandate":
        """Return the same, planning with other costs.

        Args:
            costs: Of trading along a path, and of borrowing on margin.
        """
        return Mandate(
            self.given, self.constraints, self.estimates, self.horizon, self.forecast, costs
        )

    def from_cash(self) -> "Mandate":
        """Return the same with no limit on turnover, which a first purchase could not meet."""
        kept = {
            key: levels
            for key, levels in (self.constraints.limits or {}).items()
            if not isinstance(self._limited_objective(key), Turnover)
        }
        constraints = replace(self.constraints, max_turnover=None, limits=kept)
        return Mandate(
            self.given, constraints, self.estimates, self.horizon, self.forecast, self.costs
        )

    def describe(self, periods_per_year: float | None = None) -> str:
        """Return the constraints and limits in a line, for a page.

        Args:
            periods_per_year: The market's bars in a year, or None if that is not known.
        """
        stated = [limit.describe(periods_per_year) for limit in self._stated_limits]
        return "; ".join([self.constraints.describe(), *stated])

    def _with_signals_checked(self, sample: Sample) -> Sample:
        """Report a signal that is unknown or empty before any solving, and note its gaps."""
        if not self.signals:
            return sample
        for objective in self.measured:
            if objective.signals and self.forecast is None:
                objective.form(sample)
        return replace(sample, notes=(*sample.notes, *signal_notes(sample, self.signals)))

    def _as_measured(
        self, objective: BaseObjective, limit_sign: int | None = None
    ) -> BaseObjective:
        if self.forecast is None:
            return over_horizon(objective, self.horizon)
        return over_path(objective, self.forecast.step, self.costs.rate, limit_sign)

    def _column_of(self, key: ObjectiveLike) -> int | None:
        """Return which of the front's own objectives a limit's key names, if it names just one."""
        columns = matching_axes(key, axes_of(self.objectives)) if isinstance(key, str) else []
        return columns[0] if len(columns) == 1 else None

    def _limited_objective(self, key: ObjectiveLike) -> BaseObjective:
        column = self._column_of(key)
        if column is None:
            return get_objective(portfolio_objective(key, bare_signal=True))
        return self.given[column]

    def _limits_on(self, key: ObjectiveLike, levels: float | Range) -> list[ObjectiveLimit]:
        objective = self._limited_objective(key)
        (axis,) = axes_of([objective])
        least, most = limit_bounds(axis, levels)
        if least > most:
            raise ValueError(f"The limit on {objective.name} must be (least, most), not {levels}.")
        # A limit shares the front's own object, so that an exact front can be cut short at it.
        # Along a path it cannot: the limit is on the worst period, and the front on their mean.
        column = None if self.forecast else self._column_of(key)
        found = []
        for sign, level in ((AT_LEAST, least), (AT_MOST, most)):
            if not np.isfinite(level):
                continue
            if column is None:
                found.append(ObjectiveLimit(self._as_measured(objective, sign), sign, level))
            else:
                found.append(ObjectiveLimit(self.objectives[column], sign, level))
        return found

    def _margin_limits(self) -> list[ObjectiveLimit]:
        if self.constraints.margin is None:
            return []
        if all(each.direction == "min" or each.is_scale_free for each in self.given):
            raise ValueError(
                "None of these objectives gains from investing more, so on margin the front "
                "would be cash. Add one such as return."
            )
        margin_use = self._as_measured(MarginUse(self.constraints.margin), AT_MOST)
        return [ObjectiveLimit(margin_use, AT_MOST, 1.0)]

    def _data_needs(self) -> frozenset[Need]:
        needs = data_needs(self.measured) | self.estimates.needs
        if self.constraints.max_turnover is not None or self.forecast:
            needs |= {Need.HOLDINGS}
        if self.constraints.budget != 1 or self.constraints.margin:
            needs |= {Need.RISK_FREE}
        if self.constraints.active_keywords:
            needs |= {Need.BENCHMARK}
        return needs


def _check_type(argument: str, given: object, kind: type) -> None:
    if given is not None and not isinstance(given, kind):
        raise TypeError(f"{argument} must be a mofin.{kind.__name__}(...).")


def _checked_holdings(holdings: Holdings, universe: pd.Index) -> dict[str, float]:
    """Return the weights that are not zero, by ticker."""
    if not hasattr(holdings, "keys"):
        raise TypeError("holdings must be weights by ticker, in a dict or a Series.")
    if isinstance(holdings, pd.Series):  # its own items() are slow
        pairs = list(zip(holdings.index.tolist(), holdings.tolist(), strict=True))
    else:
        pairs = list(holdings.items())
    known = set(universe.tolist())
    weights: dict[str, float] = {}
    for ticker, weight in pairs:
        if checks.number(f"The holding of {ticker}", weight):
            if str(ticker) not in known:
                raise DataError(f"holdings has {ticker}, which is not among the assets.")
            weights[str(ticker)] = weights.get(str(ticker), 0.0) + weight
    return weights
