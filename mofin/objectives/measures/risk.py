"""Objectives that measure dispersion, on both sides or only below."""

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import NO_RISK, Batch, mean_product
from mofin.objectives.forms import Quadratic, SampleVariance, SquaredShortfall, TailLoss
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample
from mofin.objectives.units import ANNUAL, PER_BAR, Unit

_MANY_ASSETS = 150  # from which a frontier needs only a small part of the covariance


class Variance(BaseObjective):
    """P·var(x), for returns x and P bars a year."""

    name = "variance"
    title = "Variance"
    meaning = "The square of volatility, which is how widely returns swing"
    direction = "min"
    unit = Unit("squared fraction a year")
    definition = "Sample variance of returns, times bars per year"
    needs = frozenset()
    reads_horizon = True
    reads_covariance = True

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year * batch.variance

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(variance=batch.sample.periods_per_year)

    def form(self, sample: Sample) -> Quadratic:
        if sample.has_stated_risk or len(sample.tickers) < _MANY_ASSETS:
            return Quadratic(sample.risk_model)
        return SampleVariance(sample)


class Volatility(Variance):
    """√(P·var(x))."""

    name = "volatility"
    title = "Volatility"
    meaning = "How widely returns swing: their standard deviation"
    direction = "min"
    unit = ANNUAL
    definition = "Square root of variance"

    def value(self, batch: Batch) -> Floats:
        return np.sqrt(super().value(batch))

    def gradient(self, batch: Batch) -> Gradient:
        risk = np.maximum(self.value(batch), NO_RISK)
        return Gradient(variance=batch.sample.periods_per_year / (2 * risk))


class DownsideRisk(BaseObjective):
    """√(P·mean(min(x − τ, 0)²)) for a threshold τ."""

    name = "downside_risk"
    title = "Downside risk"
    meaning = "Like volatility, but counting only returns below {level} in {span}"
    direction = "min"
    unit = ANNUAL
    definition = "Annualised root mean square of returns below a threshold per bar"
    parameter = Parameter("threshold", default=0.0, low=-1.0, high=1.0)
    reads_horizon = True

    def value(self, batch: Batch) -> Floats:
        return _annual_root_mean_square(self._shortfall(batch), batch)

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(series=_root_mean_square_slope(self._shortfall(batch), batch))

    def form(self, sample: Sample) -> SquaredShortfall:
        return SquaredShortfall(sample.with_constant(sample.interest - self.setting))

    def _shortfall(self, batch: Batch) -> Floats:
        return np.asarray(np.minimum(batch.series - self.setting, 0))


class Semideviation(BaseObjective):
    """Downside risk with the mean return as its threshold."""

    name = "semideviation"
    title = "Semideviation"
    meaning = "Like volatility, but counting only returns below their mean"
    direction = "min"
    unit = ANNUAL
    definition = "Annualised root mean square of returns below their mean"
    reads_horizon = True
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        return _annual_root_mean_square(np.minimum(batch.centred, 0), batch)

    def gradient(self, batch: Batch) -> Gradient:
        slope = _root_mean_square_slope(np.minimum(batch.centred, 0), batch)
        return Gradient(series=slope - slope.mean(axis=1, keepdims=True))

    def form(self, sample: Sample) -> SquaredShortfall:
        return SquaredShortfall(sample.centred)


class MeanAbsoluteDeviation(BaseObjective):
    """mean(|x − mean(x)|)."""

    name = "mad"
    title = "Mean deviation"
    meaning = "How far the return in {span} is from its mean, on average"
    direction = "min"
    unit = PER_BAR
    definition = "Mean distance of returns from their mean"
    reads_horizon = True
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        return np.asarray(np.abs(batch.centred).mean(axis=1))

    def gradient(self, batch: Batch) -> Gradient:
        sides = np.sign(batch.centred)
        return Gradient(series=(sides - sides.mean(axis=1, keepdims=True)) / batch.bars)

    def form(self, sample: Sample) -> TailLoss:
        # Among T deviations and T zeros, the T worst are the shortfalls, which make up half of it.
        bars = len(sample.centred)
        return TailLoss(np.pad(sample.centred, [(0, bars), (0, 0)]), bars)


def _annual_root_mean_square(shortfall: Floats, batch: Batch) -> Floats:
    return np.asarray(np.sqrt(batch.sample.periods_per_year * mean_product(shortfall, shortfall)))


def _root_mean_square_slope(shortfall: Floats, batch: Batch) -> Floats:
    risk = np.maximum(_annual_root_mean_square(shortfall, batch), NO_RISK)
    scale = batch.sample.periods_per_year / batch.bars / risk
    return np.asarray(shortfall * scale[:, None])
