"""Objectives that measure the weights themselves, and the trades that lead to them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks, listing
from mofin.market import as_tickers
from mofin.objectives.base import BaseObjective, Direction, Parameter
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear, Quadratic
from mofin.objectives.gradient import Gradient
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.returns import Return
from mofin.objectives.sample import Sample
from mofin.objectives.units import (
    ANNUAL,
    ANNUAL_TURNOVER,
    FRACTION,
    NO_UNIT,
    as_unit,
)


class Concentration(BaseObjective):
    name = "concentration"
    direction = "min"
    unit = NO_UNIT
    definition = "The sum of squared weights, which is 1/n for n equal ones"
    needs = frozenset({Need.WEIGHTS})

    def value(self, batch: Batch) -> Floats:
        return np.asarray(np.vecdot(batch.weights, batch.weights))

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(weights=2 * batch.weights)

    def form(self, sample: Sample) -> Quadratic:
        return Quadratic(np.eye(len(sample.tickers)))


class Turnover(LinearObjective):
    name = "turnover"
    direction = "min"
    unit = FRACTION
    definition = "Half of the weight bought and sold to get there from the current holdings"
    needs = frozenset({Need.WEIGHTS, Need.HOLDINGS})

    def form(self, sample: Sample) -> Linear:
        return Linear(np.zeros_like(sample.held), trading=0.5, constant=sample.held_elsewhere / 2)

    def for_account(self) -> BaseObjective:
        return AnnualTurnover()


class AnnualTurnover(BaseObjective):
    """Turnover as a backtest's summary has it. Its series is the equity traded at each bar."""

    name = "turnover"
    direction = "min"
    unit = ANNUAL_TURNOVER
    definition = "Half of the value traded in a year, over equity"
    needs = frozenset({Need.TRADES})

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year / 2 * batch.mean

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(mean=batch.sample.periods_per_year / 2)


class NetReturn(LinearObjective):
    name = "net_return"
    direction = "max"
    unit = ANNUAL
    definition = "Return less the cost of trading there, spread over a year or the horizon"
    needs = frozenset({Need.WEIGHTS, Need.HOLDINGS})
    parameter = Parameter("basis points", 5.0, 0.0, 10_000.0)
    reads_horizon = True
    reads_means = True

    def form(self, sample: Sample) -> Linear:
        trades_a_year = sample.periods_per_year if sample.horizon > 1 else 1
        gross, rate = Return().form(sample), self.setting / 1e4 * trades_a_year
        constant = gross.constant - rate * sample.held_elsewhere
        return Linear(gross.coefficients, trading=-rate, constant=constant)


class Score(LinearObjective):
    """A weighted sum of a number for each asset, such as an ESG rating or a yield.

    With `by_size`, a short position counts as a long one would.

    Example:
        >>> Score("esg", {"AAPL": 72, "XOM": 41}, "max")
        <objective esg: max>
    """

    needs = frozenset({Need.WEIGHTS})
    has_fixed_scores = True

    saved_as = "score"

    def __init__(
        self,
        name: str,
        scores: "Mapping[str, float] | pd.Series",
        direction: Direction = "max",
        *,
        unit: str = "",
        by_size: bool = False,
    ) -> None:
        if not isinstance(name, str) or not name.strip() or not hasattr(scores, "items"):
            raise TypeError("A score is a name and numbers by ticker, in a dict or a Series.")
        checks.one_of("direction", direction, ("min", "max"))
        self.name = name
        self.direction = direction
        self.unit = as_unit(unit)
        self.by_size = by_size
        self.definition = "The weighted sum of the assets' scores"
        known = [(ticker, x) for ticker, x in scores.items() if not pd.isna(x)]
        values = [checks.number(f"The {name} of {ticker}", x) for ticker, x in known]
        self.scores = pd.Series(values, as_tickers(pd.Index([x for x, _ in known])), dtype=float)
        self._aligned: tuple[pd.Index, Linear] | None = None

    def form(self, sample: Sample) -> Linear:
        if self._aligned is None or self._aligned[0] is not sample.tickers:
            values = self.scores.reindex(sample.tickers)
            if values.isna().any():
                raise DataError(
                    f"There is no {self.name} for {listing(sample.tickers[values.isna()])}. Give "
                    "one, or leave those tickers out."
                )
            self._aligned = sample.tickers, Linear(values.to_numpy(), self.by_size)
        return self._aligned[1]
