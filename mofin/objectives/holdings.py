"""Objectives that measure the weights themselves, and the trades that lead to them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks, listing
from mofin.market import as_tickers
from mofin.objectives.base import ANNUAL, FRACTION, BaseObjective, Direction, Parameter
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear, Quadratic
from mofin.objectives.gradient import Gradient
from mofin.objectives.linear import LinearObjective
from mofin.objectives.returns import Return
from mofin.objectives.sample import Sample


class Concentration(BaseObjective):
    name, direction, unit = "concentration", "min", ""
    definition = "The sum of squared weights, which is 1/n for n equal ones"
    needs = ("weights",)

    def value(self, batch: Batch) -> Floats:
        return np.asarray(np.vecdot(batch.weights, batch.weights))

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(weights=2 * batch.weights)

    def form(self, sample: Sample) -> Quadratic:
        return Quadratic(np.eye(len(sample.tickers)))


class Turnover(LinearObjective):
    name, direction, unit = "turnover", "min", FRACTION
    definition = "Half of the weight bought and sold to get there from the current holdings"
    needs = ("weights", "holdings")

    def form(self, sample: Sample) -> Linear:
        return Linear(np.zeros_like(sample.held), trading=0.5, constant=sample.held_elsewhere / 2)


class NetReturn(LinearObjective):
    name, direction, unit = "net_return", "max", ANNUAL
    definition = "Return less the cost of trading there, spread over a year or the horizon"
    needs = ("weights", "holdings")
    parameter = Parameter("basis points", 5.0, 0.0, 10_000.0)
    reads_horizon = True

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

    needs = ("weights",)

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
        self.name, self.direction, self.unit, self.by_size = name, direction, unit, by_size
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
