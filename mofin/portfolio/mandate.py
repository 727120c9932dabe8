"""What a portfolio is for and may hold, bound to data as a problem to solve."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, BacktestConfig, Costs
from mofin.core import DataError, checks, limits, listing
from mofin.forecasting import Forecast
from mofin.objectives import (
    BaseObjective,
    ObjectiveLike,
    Sample,
    data_needs,
    front_objectives,
    get_objective,
    over_horizon,
)
from mofin.pareto import axes_of, limit_bounds, matching_axes
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.constraints.feasible_set import Region
from mofin.portfolio.constraints.limits import Limit
from mofin.portfolio.constraints.margin_use import MarginUse
from mofin.portfolio.constraints.polytope import LinearLimit
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.multi_period.objectives import PathRegion, PathSample, over_path

DEFAULT_OBJECTIVES = ("return", "volatility")
_SIZELESS = ("sharpe", "sortino", "skewness", "fuzzy_skewness")
Holdings = Mapping[str, float] | pd.Series


class Problem(NamedTuple):
    """Objectives on a sample, within a region and limits."""

    objectives: list[BaseObjective]
    sample: Sample
    region: Region
    limits: list[Limit]

    def rows(self) -> list[LinearLimit]:
        """The limits that are linear."""
        return [row for limit in self.limits for row in limit.as_rows(self.sample, self.region)]


class Mandate:
    """The checked arguments of `frontier` that say what to solve."""

    def __init__(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike],
        constraints: Constraints | None = None,
        estimates: Estimates | None = None,
        horizon: int = 1,
        forecast: Forecast | None = None,
        costs: Costs = DEFAULT_COSTS,
    ) -> None:
        for name, given, kind in (
            ("constraints", constraints, Constraints),
            ("estimates", estimates, Estimates),
            ("forecast", forecast, Forecast),
        ):
            if given is not None and not isinstance(given, kind):
                raise TypeError(f"{name} must be a mofin.{kind.__name__}(...).")
        self.constraints, self.estimates = constraints or Constraints(), estimates or Estimates()
        if forecast and objectives is DEFAULT_OBJECTIVES:
            objectives = ("wealth", "volatility")  # return would not pay for the path's trades
        self.horizon, self.given = (
            checks.whole_number("horizon", horizon, 1),
            front_objectives(objectives),
        )
        self.forecast, self.costs = forecast, Costs.checked(costs)
        if forecast and (horizon > 1 or self.estimates.to_saved() != Estimates().to_saved()):
            raise ValueError(
                "A forecast has its own step and returns: leave out horizon and estimates."
            )
        self.objectives = [*map(self._measured, self.given)]
        self.limits = [
            x for named in (self.constraints.limits or {}).items() for x in self._limits(*named)
        ]
        if (margin := self.constraints.margin) is not None:
            self.limits.append(Limit(self._measured(MarginUse(margin), 1), 1, 1.0))
            if all(x.sign > 0 or x.family in _SIZELESS for x in self.given):
                raise ValueError(
                    "None of these objectives gains from investing more, so on margin the front "
                    "would be cash. Add one such as return."
                )
        self.measured = [*self.objectives, *(limit.objective for limit in self.limits)]
        if spread := [objective.name for objective in self.measured if "spread" in objective.needs]:
            raise ValueError(f"Only baskets have {listing(spread)}: see mofin.pairs.search.")
        self.needs = data_needs(self.measured) | self.estimates.needs
        self.needs |= (
            {"holdings"} if self.constraints.max_turnover is not None or forecast else set()
        )
        self.needs |= {"risk_free"} if self.constraints.budget != 1 or margin else set()

    def problem(
        self,
        sample: Sample,
        universe: pd.Index | None,
        holdings: Holdings | None = None,
        seed: int = 0,
    ) -> Problem:
        """The problem on a raw sample. `universe` has the tickers that it may have left out."""
        if len(sample.tickers) > limits.MAX_ASSETS:
            raise DataError(
                f"A frontier takes up to {limits.MAX_ASSETS:,} assets, not {len(sample.tickers):,}."
            )
        sample = self.estimates.apply(self.holding(sample, universe, holdings), universe)
        region = self.constraints.compile(
            sample.tickers, universe, sample.holdings, sample.held_elsewhere
        )
        if (forecast := self.forecast) is not None:
            sample = PathSample.of(sample, forecast.outlook(sample, seed), forecast.step)
            region = PathRegion.of(region, forecast.periods) if forecast.periods > 1 else region
        return Problem(self.objectives, sample, region, self.limits)

    def holding(
        self, sample: Sample, universe: pd.Index | None, holdings: Holdings | None
    ) -> Sample:
        """The sample with these weights held, and interest on what the budget leaves in cash."""
        budget, rate = self.constraints.budget, sample.risk_free / sample.periods_per_year
        if rate and budget != 1:
            sample = replace(sample, cash_rate=rate, budget=budget)
        if self.constraints.margin is not None:
            terms = BacktestConfig(self.costs).ledger_params(
                sample.tickers, sample.periods_per_year
            )
            sample = replace(
                sample, cash_rate=rate, financing=terms.financing, short_fee=terms.short_fee
            )
        if holdings is None:
            return sample
        weights = _checked(holdings, sample.tickers if universe is None else universe)
        own = np.array([weights.pop(ticker, 0.0) for ticker in sample.tickers.tolist()])
        return replace(sample, holdings=own, held_elsewhere=sum(map(abs, weights.values())))

    def from_cash(self) -> "Mandate":
        """The same with no limit on turnover, which a first purchase could not meet."""
        kept = {
            x: y
            for x, y in (self.constraints.limits or {}).items()
            if getattr(x, "name", x) != "turnover"
        }
        constraints = replace(self.constraints, max_turnover=None, limits=kept)
        return Mandate(
            self.given, constraints, self.estimates, self.horizon, self.forecast, self.costs
        )

    def describe(self) -> str:
        """The constraints and limits in a line, for a page."""
        return "; ".join(
            [
                self.constraints.describe(),
                *(str(x) for x in self.limits if x.objective.name != MarginUse.name),
            ]
        )

    def _measured(self, objective: BaseObjective, sign: int = 0) -> BaseObjective:
        if self.forecast is None:
            return over_horizon(objective, self.horizon)
        return over_path(objective, self.forecast.step, self.costs.rate, sign)

    def _limits(self, name: ObjectiveLike, limit: object) -> list[Limit]:
        own = matching_axes(name, axes_of(self.objectives)) if isinstance(name, str) else []
        objective = self.given[own[0]] if len(own) == 1 else get_objective(name)
        same = self.objectives[own[0]] if len(own) == 1 and not self.forecast else None
        levels = limit_bounds(axes_of([objective])[0], limit)  # type: ignore[arg-type]
        if levels[0] > levels[1]:
            raise ValueError(f"The limit on {objective.name} must be (least, most), not {limit}.")
        return [
            Limit(same or self._measured(objective, sign), sign, x)
            for sign, x in zip((-1, 1), levels, strict=True)
            if np.isfinite(x)
        ]


def _checked(holdings: Holdings, tickers: pd.Index) -> dict[str, float]:
    if not hasattr(holdings, "keys"):
        raise TypeError("holdings must be weights by ticker, in a dict or a Series.")
    weights: dict[str, float] = {}
    known = set(tickers.tolist())
    if isinstance(holdings, pd.Series):  # its own items() are slow
        pairs = list(zip(holdings.index.tolist(), holdings.tolist(), strict=True))
    else:
        pairs = list(holdings.items())
    for ticker, weight in pairs:
        if checks.number(f"The holding of {ticker}", weight):
            if str(ticker) not in known:
                raise DataError(f"holdings has {ticker}, which is not among the assets.")
            weights[str(ticker)] = weights.get(str(ticker), 0.0) + weight
    return weights
