"""Objectives that measure growth."""

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import ANNUAL, FRACTION, BaseObjective
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample


class Return(BaseObjective):
    name, direction, unit = "return", "max", ANNUAL
    definition = "Mean return per bar, times bars per year"
    needs = ()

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
    name, direction, unit = "log_return", "max", ANNUAL
    definition = "Mean of ln(1 + return), times bars per year"

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year * _log_wealth(batch) / batch.bars

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(series=batch.sample.periods_per_year / batch.bars / batch.growth)


class Wealth(BaseObjective):
    name, direction, unit = "wealth", "max", "multiple"
    definition = "What 1 grows to over the period"

    def value(self, batch: Batch) -> Floats:
        return np.exp(_log_wealth(batch))

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(series=np.exp(_log_wealth(batch))[:, None] / batch.growth)


class Profit(Wealth):
    name, direction, unit = "profit", "max", FRACTION
    definition = "Compounded return over the period"

    def value(self, batch: Batch) -> Floats:
        return np.expm1(_log_wealth(batch))


def _log_wealth(batch: Batch) -> Floats:
    with np.errstate(divide="ignore"):  # ruin is −inf
        return np.asarray(np.log1p(np.maximum(batch.series, -1)).sum(axis=1))
