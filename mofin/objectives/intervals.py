"""Return and risk as intervals that trailing windows span, after He et al. (2022).

An interval is two objectives, so dominance compares both of its ends.
"""

from typing import ClassVar

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, Parameter, PathRule
from mofin.objectives.batch import NO_RISK, Batch
from mofin.objectives.forms import Linear, Quadratic
from mofin.objectives.gradient import Gradient
from mofin.objectives.needs import Need
from mofin.objectives.returns import Return
from mofin.objectives.sample import Sample
from mofin.objectives.units import (
    ANNUAL,
)


class _End(BaseObjective):
    """With k windows, they hold the last 1/k of the bars, the last 2/k, and so on up to all."""

    unit = ANNUAL
    parameter = Parameter("windows", 3, 1, 21, whole=True)
    bundle = "intervals"
    path_rule = PathRule.UNDEFINED
    side: ClassVar[int]

    def lengths(self, bars: int) -> list[int]:
        count = int(self.setting)
        return [max(bars * part // count, 2) for part in range(1, count + 1)]


class _ReturnEnd(_End):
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
        (shift, radius), plain = self._around_mean(sample), Return().form(sample)
        return Linear(
            plain.coefficients + shift + radius, bool(radius.any()), constant=plain.constant
        )

    def _around_mean(self, sample: Sample) -> tuple[Floats, Floats]:
        """Each asset's centre less its mean over all the bars, and its radius towards this end."""
        sums, lengths = sample.trailing_sums, np.array(self.lengths(len(sample.returns)))
        means = sample.periods_per_year * sums[lengths - 1] / lengths[:, None].astype(sums.dtype)
        low, high = means.min(axis=0), means.max(axis=0)
        return (low + high) / 2 - means[-1], self.side * (high - low) / 2


class ReturnLow(_ReturnEnd):
    name = "return_low"
    side = -1
    definition = "Return if each asset earns the mean of the window that is worst for the position"


class ReturnHigh(_ReturnEnd):
    name = "return_high"
    side = 1
    definition = "Return if each asset earns the mean of the window that is best for the position"


class _VolatilityEnd(_End):
    direction = "min"

    def value(self, batch: Batch) -> Floats:
        return self._window(batch)[0]

    def gradient(self, batch: Batch) -> Gradient:
        risk, lengths, means = self._window(batch)
        slope = batch.centred - means[:, None]
        slope *= np.arange(batch.bars, 0, -1) <= lengths[:, None]
        slope *= (batch.sample.periods_per_year / (lengths - 1) / np.maximum(risk, NO_RISK))[
            :, None
        ]
        return Gradient(series=slope)

    def form(self, sample: Sample) -> Quadratic | None:
        return Quadratic(sample.centred.T @ sample.centred) if self.setting == 1 else None

    def _window(self, batch: Batch) -> tuple[Floats, np.ndarray, Floats]:
        """The volatility, length and mean of the window at this end."""
        lengths = np.array(self.lengths(batch.bars))
        tails = [batch.centred[:, -length:] for length in lengths]
        means = np.column_stack([tail.mean(axis=1) for tail in tails])
        squares = np.column_stack([np.vecdot(tail, tail) for tail in tails])
        variances = np.maximum(squares - lengths * means**2, 0) / (lengths - 1)
        end = np.arange(len(means)), (self.side * variances).argmax(axis=1)
        return np.sqrt(batch.sample.periods_per_year * variances[end]), lengths[end[1]], means[end]


class VolatilityLow(_VolatilityEnd):
    name = "volatility_low"
    side = -1
    definition = "The least volatility of the trailing windows"


class VolatilityHigh(_VolatilityEnd):
    name = "volatility_high"
    side = 1
    definition = "The greatest volatility of the trailing windows"
