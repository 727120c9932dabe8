"""Objectives that measure the weights themselves, and the trades that lead to them."""

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear, Quadratic
from mofin.objectives.gradient import Gradient
from mofin.objectives.linear import LinearObjective
from mofin.objectives.measures.returns import Return
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample, TradeCosts
from mofin.objectives.units import ANNUAL, ANNUAL_TURNOVER, FRACTION, NO_UNIT

_BASIS_POINTS = 10_000.0  # in the whole


class Concentration(BaseObjective):
    """Σw², the Herfindahl index."""

    name = "concentration"
    title = "Concentration"
    meaning = "The sum of squared weights: 1 for a single asset, and 0.1 for ten equal ones"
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
    """½·Σ|w − holdings|, the size of one rebalancing."""

    name = "turnover"
    title = "Turnover"
    meaning = "The share of the portfolio that is replaced: half of all that is bought and sold"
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
    title = Turnover.title
    meaning = Turnover.meaning
    direction = "min"
    unit = ANNUAL_TURNOVER
    definition = "Half of the value traded in a year, over equity"
    needs = frozenset({Need.TRADES})
    is_built_in = True

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year / 2 * batch.mean

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(mean=batch.sample.periods_per_year / 2)


class NetReturn(LinearObjective):
    """The annual return less the cost of trading from the holdings.

    Args:
        setting: One rate of cost, in basis points. Unless it is given the costs are the sample's,
            by asset and with any impact.
    """

    name = "net_return"
    title = "Return after costs"
    meaning = "The mean return, less the cost of trading to this portfolio"
    direction = "max"
    unit = ANNUAL
    definition = "Return less the cost of trading there, spread over a year or the horizon"
    needs = frozenset({Need.WEIGHTS, Need.HOLDINGS})
    parameter = Parameter("basis points", default=5.0, low=0.0, high=_BASIS_POINTS)
    reads_horizon = True
    reads_means = True

    def __init__(self, setting: float | None = None) -> None:
        super().__init__(setting)
        self.reads_trade_costs = setting is None

    def form(self, sample: Sample) -> Linear:
        costs = sample.trade_costs
        if costs is None or not self.reads_trade_costs:
            costs = TradeCosts(self.setting / _BASIS_POINTS)
        trades_a_year = sample.periods_per_year if sample.horizon > 1 else 1
        rates = costs.rates * trades_a_year
        gross = Return().form(sample)
        constant = gross.constant - float(np.mean(rates)) * sample.held_elsewhere
        impact = -costs.impact * trades_a_year
        return Linear(gross.coefficients, trading=-rates, constant=constant, impact=impact)
