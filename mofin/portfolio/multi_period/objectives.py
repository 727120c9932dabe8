"""Objectives of a whole path of weights."""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats
from mofin.objectives import (
    BaseObjective,
    Batch,
    Form,
    Gradient,
    Linear,
    Need,
    PathRule,
    Sample,
    TradeCosts,
    WrappedObjective,
    trade_sides,
)
from mofin.portfolio.multi_period.scenarios import period_batches, period_samples

_NOT_FORECAST = {Need.BENCHMARK: "benchmark", Need.HOLDINGS: "holdings"}


class _Growth(NamedTuple):
    factors: Floats  # (periods, paths)
    trades: Floats  # (periods, paths, assets)


class TerminalWealth(WrappedObjective):
    """`wealth` or `profit` if the forecasts come true, after the cost of every trade.

    With forecasts μ_t and a cost rate c, wealth is Π(1 + μ_t·w_t − c·Σ|w_t − w_{t−1}|), where w_0
    is the holdings. Where costs differ by asset or have impact, those of the first date stand for
    every period. Drift within a period is left out.

    Args:
        inner: The objective that compounds. Its stake is taken off the wealth.
        step: The bars in a period.
        cost_rate: c, for assets outside the sample, and for all if it has no `trade_costs`.
    """

    def __init__(self, inner: BaseObjective, step: int, cost_rate: float) -> None:
        super().__init__(inner)
        self.unit = inner.unit.over_period(step)
        self.definition = f"{inner.definition}, if the forecasts hold, after trading costs"
        self.needs = inner.needs - {Need.HISTORY}  # it reads the forecasts alone
        self._cost_rate = cost_rate

    def value(self, batch: Batch) -> Floats:
        return np.asarray(self._growth(batch).factors.prod(axis=0) - self.inner.stake)

    def gradient(self, batch: Batch) -> Gradient:
        growth = self._growth(batch)
        # The derivative of wealth by one period's growth is the product of the others'.
        by_growth = growth.factors.prod(axis=0) / growth.factors
        sides = trade_sides(growth.trades, batch.smoothing)
        costs = self._costs(period_samples(batch.sample)[0])
        rates = costs.rates
        if np.any(costs.impact):
            rates = rates + 1.5 * costs.impact * np.sqrt(np.abs(growth.trades))
        marginal_costs = rates * by_growth[..., None] * sides
        # A weight is paid for in its own period's trade, and is where the next one starts from.
        marginal_savings = [*marginal_costs[1:], 0]
        slopes = []
        for period, step in enumerate(period_batches(batch)):
            earned = Gradient(mean=by_growth[period]).in_weights(step)
            slopes.append(earned - marginal_costs[period] + marginal_savings[period])
        return Gradient(weights=np.hstack(slopes))

    def form(self, sample: Sample) -> Linear | None:
        first, *later = period_samples(sample)
        if later:
            return None
        constant = 1 - self.inner.stake + first.interest - self._cost_rate * first.held_elsewhere
        costs = self._costs(first)
        return Linear(first.mean, trading=-costs.rates, constant=constant, impact=-costs.impact)

    def _costs(self, sample: Sample) -> TradeCosts:
        return sample.trade_costs or TradeCosts(self._cost_rate)

    def _growth(self, batch: Batch) -> _Growth:
        steps = period_batches(batch)
        first = steps[0].sample
        holdings = np.broadcast_to(first.held, steps[0].weights.shape)
        trades = np.diff([holdings, *(step.weights for step in steps)], axis=0)
        costs = self._costs(first)
        paid = Linear(first.mean, trading=costs.rates, impact=costs.impact).of_trades(trades)
        paid[0] += self._cost_rate * first.held_elsewhere
        means = np.array([step.mean for step in steps])
        return _Growth(1 + means - paid, trades)


class AcrossPeriods(WrappedObjective):
    """An objective's mean over the periods, each on its own scenarios; or its worst of them.

    Args:
        inner: The objective of one period.
        step: The bars in a period.
        limit_sign: For a limit, which must hold in every period, its sign. The value is then that
            of the period with the greatest sign·objective.
    """

    def __init__(self, inner: BaseObjective, step: int, limit_sign: int | None = None) -> None:
        super().__init__(inner)
        self.unit = inner.unit.over_period(step)
        self.definition = f"{inner.definition}, on the scenarios; the mean over the periods"
        self._step = step
        self._limit_sign = limit_sign

    def value(self, batch: Batch) -> Floats:
        values = self._values(batch)
        return np.asarray((values * self._period_factors(values)).sum(axis=0))

    def gradient(self, batch: Batch) -> Gradient:
        factors = self._period_factors(self._values(batch))
        slopes = []
        for step, factor in zip(period_batches(batch), factors, strict=True):
            gradient = self.inner.gradient(step)
            if gradient is None:
                raise ValueError(f"A forecast's path needs the gradient of {self.name}.")
            slopes.append(gradient.in_weights(step) * factor[:, None])
        return Gradient(weights=np.hstack(slopes))

    def form(self, sample: Sample) -> Form | None:
        first, *later = period_samples(sample)
        return None if later else self.inner.form(first)

    def for_ranking(self) -> BaseObjective:
        ranking = self.inner.for_ranking()
        if ranking is self.inner:
            return self
        return AcrossPeriods(ranking, self._step, self._limit_sign)

    def _values(self, batch: Batch) -> Floats:
        """Return the inner objective's values: (periods, paths)."""
        return np.array([self.inner.value(step) for step in period_batches(batch)])

    def _period_factors(self, values: Floats) -> Floats:
        """Return what each of those values counts for. A path's factors sum to 1."""
        if self._limit_sign is None:
            return np.full_like(values, 1 / len(values))
        worst_periods = (self._limit_sign * values).argmax(axis=0)
        return np.asarray(np.arange(len(values))[:, None] == worst_periods, values.dtype)


def over_path(
    objective: BaseObjective, step: int, cost_rate: float, limit_sign: int | None = None
) -> BaseObjective:
    """Return an objective as it is measured on a path, by its `path_rule`.

    Args:
        objective: The objective of one period.
        step: The bars in a period.
        cost_rate: The cost of trading, as a fraction of the value traded.
        limit_sign: If it is being limited, the limit's sign: it is then that of the worst period.

    Raises:
        ValueError: If it reads something that a forecast's scenarios lack.
    """
    for need, noun in _NOT_FORECAST.items():
        if need in objective.needs:
            raise ValueError(
                f"{objective.name} reads the {noun}, which a forecast does not plan for. Its "
                "wealth is already net of trading costs."
            )
    match objective.path_rule:
        case PathRule.COMPOUND:
            return TerminalWealth(objective, step, cost_rate)
        case PathRule.MEAN:
            return AcrossPeriods(objective, step, limit_sign)
        case PathRule.UNDEFINED:
            raise ValueError(f"{objective.name} needs bars in order, and scenarios have none.")
