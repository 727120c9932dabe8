"""Objectives that measure growth."""

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, PathRule
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample
from mofin.objectives.units import ANNUAL, FRACTION, Unit


class Return(BaseObjective):
    """P·mean(x), for returns x and P bars a year."""

    name = "return"
    title = "Return"
    meaning = "The mean return, without compounding"
    direction = "max"
    unit = ANNUAL
    definition = "Mean return per bar, times bars per year"
    needs = frozenset()
    reads_means = True

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year * batch.mean

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(mean=batch.sample.periods_per_year)

    def form(self, sample: Sample) -> Linear:
        return Linear(
            sample.periods_per_year * sample.mean,
            constant=sample.periods_per_year * sample.interest,
        )


class LogReturn(BaseObjective):
    """P·mean(ln(1 + x)), the rate of compound growth."""

    name = "log_return"
    title = "Log return"
    meaning = "The continuously compounded rate of growth"
    direction = "max"
    unit = ANNUAL
    definition = "Mean of ln(1 + return), times bars per year"
    reads_past_growth = True

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year * _log_wealth(batch) / batch.bars

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(series=batch.sample.periods_per_year / batch.bars / batch.growth_above_zero)


class Wealth(BaseObjective):
    """Π(1 + x) over the returns x."""

    name = "wealth"
    title = "Growth of 1"
    meaning = "What 1 grows to over the whole period"
    direction = "max"
    unit = Unit("multiple")
    definition = "What 1 grows to over the period"
    reads_past_growth = True
    path_rule = PathRule.COMPOUND

    def value(self, batch: Batch) -> Floats:
        return np.exp(_log_wealth(batch))

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(series=np.exp(_log_wealth(batch))[:, None] / batch.growth_above_zero)


class Profit(Wealth):
    """Π(1 + x) − 1 over the returns x."""

    name = "profit"
    title = "Total return"
    meaning = "The compounded return over the whole period"
    direction = "max"
    unit = FRACTION
    definition = "Compounded return over the period"
    stake = 1.0

    def value(self, batch: Batch) -> Floats:
        return np.expm1(_log_wealth(batch))


def _log_wealth(batch: Batch) -> Floats:
    with np.errstate(divide="ignore"):  # ruin is −inf
        return np.asarray(np.log1p(np.maximum(batch.series, -1)).sum(axis=1))
