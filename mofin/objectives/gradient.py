"""Gradients in whichever terms an objective finds easiest, and the chain rule for the rest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mofin.core import Floats
from mofin.objectives.batch import Batch


@dataclass(frozen=True)
class Gradient:
    """Partial derivatives by the `Batch` attributes of the same names, a row per portfolio.

    Gradients are mixed in these terms and carried to the weights once, so any number of
    objectives costs one matrix product, and the moments cost one pass over the bars.
    """

    mean: Floats | float | None = None
    variance: Floats | float | None = None
    m2: Floats | None = None
    m3: Floats | None = None
    m4: Floats | None = None
    series: Floats | None = None
    ordered: Floats | None = None
    weights: Floats | None = None

    @classmethod
    def mix(cls, terms: Iterable[tuple["Gradient", Floats]]) -> "Gradient":
        """The sum of gradients, each times a factor per portfolio."""
        total: dict[str, Floats] = {}
        for gradient, factor in terms:
            for name, part in vars(gradient).items():
                if part is not None:
                    term = part * (factor[:, None] if np.ndim(part) == 2 else factor)
                    total[name] = term + total[name] if name in total else term
        return cls(**total)

    def in_series(self, batch: Batch) -> Floats:
        """dF/dx for portfolios given as return series."""
        slope = self._through_bars(batch, self.variance)
        if slope is None:
            slope = np.zeros_like(batch.series)
        return slope if self.mean is None else slope + _column(self.mean) / batch.bars

    def in_weights(self, batch: Batch) -> Floats:
        """dF/dw for portfolios given as weights."""
        sample = batch.sample
        stated = sample.stated_covariance is not None
        slope = self._through_bars(batch, None if stated else self.variance)
        total = np.zeros_like(batch.weights) if slope is None else slope @ sample.returns
        if self.mean is not None:
            total += _column(self.mean) * sample.mean
        if stated and self.variance is not None:
            total += 2 * _column(self.variance) * batch.covariances
        if sample.has_carry:  # which moves every bar's return alike
            level = 0 if slope is None else slope.sum(axis=1, keepdims=True)
            level = level + (0 if self.mean is None else _column(self.mean))
            carry = sample.cash_rate + batch.borrowing_slope(sample.financing, sample.short_fee)
            total -= level * carry
        if self.weights is not None:
            total += self.weights
        return total

    def _through_bars(self, batch: Batch, variance: Floats | float | None) -> Floats | None:
        series = self.series
        if self.ordered is not None:
            series = batch.unordered(self.ordered) + (0 if series is None else series)
        if all(part is None for part in (variance, self.m2, self.m3, self.m4)):
            return series
        # d m_k / dx = k (c^(k−1) − m_(k−1)) / T for the centred series c, summed by Horner's rule.
        bars, centred, zero = batch.bars, batch.centred, np.zeros_like(batch.m2)
        m2, m3, m4, variance = (
            zero if part is None else part + zero for part in (self.m2, self.m3, self.m4, variance)
        )
        linear = _column(2 * (m2 / bars + variance / (bars - 1)))
        if self.m3 is None and self.m4 is None:
            slope = linear * centred
        else:
            slope = _column(4 * m4 / bars) * centred
            slope += _column(3 * m3 / bars)
            slope *= centred
            slope += linear
            slope *= centred
            slope -= _column((3 * m3 * batch.m2 + 4 * m4 * batch.m3) / bars)
        if series is not None:
            slope += series
        return slope


def _column(values: Floats | float) -> Floats:
    return np.reshape(values, (-1, 1))
