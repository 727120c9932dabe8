"""Return and risk as intervals that trailing windows span, after He et al. (2022).

An interval is two objectives, so dominance compares both of its ends.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives.base import BaseObjective, Parameter, PathRule
from mofin.objectives.batch import NO_RISK, Batch
from mofin.objectives.forms import Linear, Quadratic
from mofin.objectives.gradient import Gradient
from mofin.objectives.measures.returns import Return
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import ANNUAL

_LOW = -1
_HIGH = 1
_SHORTEST_WINDOW = 2


class _IntervalEnd(BaseObjective):
    """With k windows, they hold the last 1/k of the bars, the last 2/k, and so on up to all."""

    unit = ANNUAL
    parameter = Parameter("windows", default=3, low=1, high=21, whole=True)
    bundle = "intervals"
    path_rule = PathRule.UNDEFINED
    side: ClassVar[int]

    def _window_lengths(self, bars: int) -> Indices:
        count = int(self.setting)
        return np.array(
            [max(bars * part // count, _SHORTEST_WINDOW) for part in range(1, count + 1)]
        )


class _ReturnEnd(_IntervalEnd):
    direction = "max"
    needs = frozenset({Need.HISTORY, Need.WEIGHTS})
    reads_assets = True
    reads_means = True

    def value(self, batch: Batch) -> Floats:
        shift, radius = self._around_mean(batch.sample)
        return np.asarray(
            Return().value(batch) + batch.weights @ shift + np.abs(batch.weights) @ radius
        )

    def gradient(self, batch: Batch) -> Gradient:
        shift, radius = self._around_mean(batch.sample)
        slope = shift + np.where(batch.weights < 0, -radius, radius)
        return Gradient(mean=batch.sample.periods_per_year, weights=slope)

    def form(self, sample: Sample) -> Linear:
        shift, radius = self._around_mean(sample)
        plain = Return().form(sample)
        coefficients = plain.coefficients + shift + radius
        return Linear(coefficients, long_only=bool(radius.any()), constant=plain.constant)

    def _around_mean(self, sample: Sample) -> tuple[Floats, Floats]:
        """Each asset's centre less its mean over all the bars, and its radius towards this end."""
        sums = sample.trailing_sums
        lengths = self._window_lengths(len(sample.returns))
        means = sample.periods_per_year * sums[lengths - 1] / lengths[:, None].astype(sums.dtype)
        low = means.min(axis=0)
        high = means.max(axis=0)
        return (low + high) / 2 - means[-1], self.side * (high - low) / 2


class ReturnLow(_ReturnEnd):
    """The low end of the interval of return."""

    name = "return_low"
    title = "Low-end return"
    meaning = "The return if each asset repeats its worst of {setting} past windows"
    side = _LOW
    definition = "Return if each asset earns the mean of the window that is worst for the position"


class ReturnHigh(_ReturnEnd):
    """The high end of the interval of return."""

    name = "return_high"
    title = "High-end return"
    meaning = "The return if each asset repeats its best of {setting} past windows"
    side = _HIGH
    definition = "Return if each asset earns the mean of the window that is best for the position"


class _Window(NamedTuple):
    """The window at one end of each portfolio's interval. Each field is (portfolios,)."""

    volatility: Floats
    length: Indices
    mean: Floats


class _VolatilityEnd(_IntervalEnd):
    direction = "min"
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        return self._window(batch).volatility

    def gradient(self, batch: Batch) -> Gradient:
        window = self._window(batch)
        is_inside = np.arange(batch.bars, 0, -1) <= window.length[:, None]
        risk = np.maximum(window.volatility, NO_RISK)
        scale = batch.sample.periods_per_year / (window.length - 1) / risk
        slope = batch.centred - window.mean[:, None]
        slope *= is_inside
        slope *= scale[:, None]
        return Gradient(series=slope)

    def form(self, sample: Sample) -> Quadratic | None:
        return Quadratic(sample.centred.T @ sample.centred) if self.setting == 1 else None

    def _window(self, batch: Batch) -> _Window:
        lengths = self._window_lengths(batch.bars)
        windows = [batch.centred[:, -length:] for length in lengths]
        means = np.column_stack([window.mean(axis=1) for window in windows])
        squares = np.column_stack([np.vecdot(window, window) for window in windows])
        variances = np.maximum(squares - lengths * means**2, 0) / (lengths - 1)
        rows = np.arange(len(means))
        extreme = (self.side * variances).argmax(axis=1)
        volatility = np.sqrt(batch.sample.periods_per_year * variances[rows, extreme])
        return _Window(volatility, lengths[extreme], means[rows, extreme])


class VolatilityLow(_VolatilityEnd):
    """The low end of the interval of volatility."""

    name = "volatility_low"
    title = "Low-end volatility"
    meaning = "The volatility in the calmest of {setting} past windows"
    side = _LOW
    definition = "The least volatility of the trailing windows"


class VolatilityHigh(_VolatilityEnd):
    """The high end of the interval of volatility."""

    name = "volatility_high"
    title = "High-end volatility"
    meaning = "The volatility in the wildest of {setting} past windows"
    side = _HIGH
    definition = "The greatest volatility of the trailing windows"
