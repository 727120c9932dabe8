"""Objectives that measure what a portfolio is exposed to."""

import numpy as np

from mofin.core import DataError, Floats
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import NO_RISK, Batch
from mofin.objectives.forms import Linear, Quadratic, TailLoss
from mofin.objectives.gradient import Gradient
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import (
    ANNUAL,
    MONEY_PER_BAR,
    Unit,
)


class Liquidity(LinearObjective):
    name = "liquidity"
    direction = "max"
    unit = MONEY_PER_BAR
    definition = "Median traded value of each asset, weighted by the size of its position"
    needs = frozenset({Need.HISTORY, Need.TRADED_VALUE, Need.WEIGHTS})

    def form(self, sample: Sample) -> Linear:
        return Linear(_traded_value(sample), long_only=True)


class BetaGap(BaseObjective):
    name = "beta_gap"
    direction = "min"
    unit = Unit("beta")
    definition = "Distance of beta from a target, against the benchmark or else equal weight"
    needs = frozenset({Need.HISTORY, Need.BENCHMARK})
    parameter = Parameter("target", 1.0, -np.inf, np.inf)

    def value(self, batch: Batch) -> Floats:
        return np.abs(batch.series @ _beta_loadings(batch.sample) - self.setting)

    def gradient(self, batch: Batch) -> Gradient:
        loadings = _beta_loadings(batch.sample)
        return Gradient(series=np.outer(np.sign(batch.series @ loadings - self.setting), loadings))

    def form(self, sample: Sample) -> TailLoss:
        loadings = _beta_loadings(sample)
        gap = np.append(loadings @ sample.returns, -self.setting)
        return TailLoss(np.array([gap, -gap]), 1)


class TrackingError(BaseObjective):
    name = "tracking_error"
    direction = "min"
    unit = ANNUAL
    definition = "Volatility of the return less the benchmark's, or else equal weight's"
    needs = frozenset({Need.HISTORY, Need.BENCHMARK})
    reads_horizon = True

    def value(self, batch: Batch) -> Floats:
        gaps = _gaps(batch)
        return np.asarray(np.sqrt(_annual(batch) * np.vecdot(gaps, gaps)))

    def gradient(self, batch: Batch) -> Gradient:
        risk = np.maximum(self.value(batch), NO_RISK)
        return Gradient(series=_gaps(batch) * (_annual(batch) / risk)[:, None])

    def form(self, sample: Sample) -> Quadratic:
        both = np.column_stack([sample.centred, -_centred_benchmark(sample)])
        return Quadratic(both.T @ both)


def _gaps(batch: Batch) -> Floats:
    return batch.centred - _centred_benchmark(batch.sample)


def _annual(batch: Batch) -> float:
    return batch.sample.periods_per_year / (batch.bars - 1)


def _centred_benchmark(sample: Sample) -> Floats:
    if sample.benchmark is None:
        raise DataError("This objective needs a benchmark.")
    return np.asarray(sample.benchmark - sample.benchmark.mean())


def _traded_value(sample: Sample) -> Floats:
    if sample.traded_value is None:
        raise DataError("liquidity needs volumes.")
    return sample.traded_value


def _beta_loadings(sample: Sample) -> Floats:
    """The vector whose product with a return series is its beta."""
    centred = _centred_benchmark(sample)
    if centred.std() <= NO_RISK:
        raise DataError("beta_gap needs a benchmark whose price moves.")
    return np.asarray(centred / (centred @ centred))
