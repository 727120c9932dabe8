"""Gradients in whichever terms an objective finds easiest, and the chain rule for the rest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mofin.core import Floats
from mofin.objectives.batch import Batch


@dataclass(frozen=True)
class Gradient:
    """Partial derivatives by the `Batch` attributes of the same names. None stands for zero.

    Gradients are mixed in these terms and carried to the weights once, so any number of
    objectives costs one matrix product, and the moments cost one pass over the bars.

    Attributes:
        mean: By the mean return: (portfolios,), or one number for all.
        variance: By the variance: (portfolios,), or one number for all.
        m2: By the second central moment, (portfolios,).
        m3: By the third, (portfolios,).
        m4: By the fourth, (portfolios,).
        series: By each bar's return, (portfolios, bars).
        ordered: By each return after sorting, (portfolios, bars).
        weights: By the weights directly, (portfolios, assets).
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
        """Return a weighted sum of gradients.

        Args:
            terms: Each gradient with its factor, (portfolios,).
        """
        total: dict[str, Floats] = {}
        for gradient, factor in terms:
            for name, partial in vars(gradient).items():
                if partial is not None:
                    term = partial * (factor[:, None] if np.ndim(partial) == 2 else factor)
                    total[name] = term + total[name] if name in total else term
        return cls(**total)

    def in_series(self, batch: Batch) -> Floats:
        """Return the derivative by each bar's return, (portfolios, bars).

        Args:
            batch: The portfolios at which it was taken, given as return series.
        """
        slope = self._by_bar(batch, self.variance)
        if slope is None:
            slope = np.zeros_like(batch.series)
        return slope if self.mean is None else slope + _column(self.mean) / batch.bars

    def in_weights(self, batch: Batch) -> Floats:
        """Return the derivative by each weight, (portfolios, assets).

        Args:
            batch: The portfolios at which it was taken, given as weights.
        """
        sample = batch.sample
        is_covariance_stated = sample.has_stated_risk
        by_bar = self._by_bar(batch, None if is_covariance_stated else self.variance)
        total = np.zeros_like(batch.weights) if by_bar is None else by_bar @ sample.returns
        if self.mean is not None:
            total += _column(self.mean) * sample.mean
        if is_covariance_stated and self.variance is not None:
            total += 2 * _column(self.variance) * batch.covariances
        if sample.has_carry:  # which moves every bar's return alike
            by_level = 0 if by_bar is None else by_bar.sum(axis=1, keepdims=True)
            if self.mean is not None:
                by_level = by_level + _column(self.mean)
            carry = sample.cash_rate + batch.borrowing_slope(sample.financing, sample.short_fee)
            total -= by_level * carry
        if self.weights is not None:
            total += self.weights
        return total

    def _by_bar(self, batch: Batch, by_variance: Floats | float | None) -> Floats | None:
        """All that passes through the bars, but for the mean; None if nothing does."""
        direct = self.series
        if self.ordered is not None:
            direct = batch.unordered(self.ordered) + (0 if direct is None else direct)
        if all(partial is None for partial in (by_variance, self.m2, self.m3, self.m4)):
            return direct
        slope = self._through_moments(batch, by_variance)
        if direct is not None:
            slope += direct
        return slope

    def _through_moments(self, batch: Batch, by_variance: Floats | float | None) -> Floats:
        # d m_k / dx = k (c^(k−1) − m_(k−1)) / T for the centred series c, summed by Horner's rule.
        bars = batch.bars
        centred = batch.centred
        zero = np.zeros_like(batch.m2)

        def by_portfolio(partial: Floats | float | None) -> Floats:
            return zero if partial is None else partial + zero

        by_sum_of_squares = by_portfolio(self.m2) / bars + by_portfolio(by_variance) / (bars - 1)
        linear = _column(2 * by_sum_of_squares)
        if self.m3 is None and self.m4 is None:
            return linear * centred
        by_m3 = by_portfolio(self.m3)
        by_m4 = by_portfolio(self.m4)
        slope = _column(4 * by_m4 / bars) * centred
        slope += _column(3 * by_m3 / bars)
        slope *= centred
        slope += linear
        slope *= centred
        slope -= _column((3 * by_m3 * batch.m2 + 4 * by_m4 * batch.m3) / bars)
        return slope


def _column(values: Floats | float) -> Floats:
    return np.reshape(values, (-1, 1))
