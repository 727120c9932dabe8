"""Many portfolios at once, with the sums that their objectives share."""

from functools import cached_property

import numpy as np

from mofin.core import Floats
from mofin.objectives.sample import Sample

# A standard deviation per bar below this is rounding in the prices, not risk.
NO_RISK = 1e-12
_LEAST_GROWTH = 1e-9
_MOST_SINGLE_PRECISION_BARS = 4096  # more would leave too few bits to sort by


class Batch:
    """Portfolios on a sample, given as rows of weights or as rows of returns.

    Args:
        sample: The data that they are measured on.
        weights: (portfolios, assets).
        series: Their returns, (portfolios, bars), in place of weights.
        smoothing: How far gradients may blur a kink, in standard deviations. Zero is exact.

    Attributes:
        parts: For a path of weights, a batch for each period, which all objectives share.
    """

    def __init__(
        self,
        sample: Sample,
        weights: Floats | None = None,
        *,
        series: Floats | None = None,
        smoothing: float = 0.0,
    ) -> None:
        self.sample = sample
        self.smoothing = smoothing
        self.parts: list[Batch] = []
        self._weights = weights
        self._lowest_by_count: dict[int, Floats] = {}
        self._by_horizon: dict[int, Batch] = {}
        if series is not None:
            self.series = series

    @property
    def weights(self) -> Floats:
        """The weights, (portfolios, assets)."""
        if self._weights is None:
            raise ValueError("This objective reads weights, and only returns are known.")
        return self._weights

    @cached_property
    def series(self) -> Floats:
        """The returns, (portfolios, bars)."""
        series = self._weighted_returns()
        return series + self._carry[:, None] if self.sample.has_carry else series

    def _weighted_returns(self) -> Floats:
        return self.weights @ self.sample.returns.T

    @property
    def _carry(self) -> Floats:
        """What cash earns, less what borrowing money and shares costs."""
        sample = self.sample
        earned = (1 - self.weights.sum(axis=1)) * sample.cash_rate
        if np.ndim(sample.short_fee):
            fees = np.maximum(-self.weights, 0) @ np.asarray(sample.short_fee)
            earned -= sample.financing * self.debt + fees
        elif sample.financing or sample.short_fee:
            earned -= sample.financing * self.debt + sample.short_fee * self.short
        return np.asarray(earned)

    @cached_property
    def short(self) -> Floats:
        """The size of the short positions, (portfolios,)."""
        return np.asarray(np.maximum(-self.weights, 0).sum(axis=1))

    @cached_property
    def debt(self) -> Floats:
        """The long positions beyond equity, (portfolios,)."""
        return np.asarray(np.maximum(self.weights.sum(axis=1) + self.short - 1, 0))

    def borrowing_slope(self, of_debt: float, of_shorts: float | Floats) -> Floats:
        """Return the derivative of a mix of `debt` and `short`, (portfolios, assets).

        Args:
            of_debt: The coefficient of `debt` in the mix.
            of_shorts: The coefficient of `short`, or that of each asset's part of it.
        """
        of_longs = np.where(self.debt > 0, of_debt, 0.0)
        slope = np.where(self.weights < 0, -of_shorts, of_longs[:, None])
        return slope.astype(self.weights.dtype)

    @property
    def bars(self) -> int:
        """The length of each series."""
        return self.series.shape[1] if self._weights is None else len(self.sample.returns)

    @cached_property
    def mean(self) -> Floats:
        """The expected return per bar, (portfolios,). It follows any stated means."""
        if self._weights is None:
            return np.asarray(self.series.mean(axis=1))
        return self._weights @ self.sample.mean + self._carry

    @cached_property
    def variance(self) -> Floats:
        """The variance per bar, (portfolios,). It follows any stated covariance."""
        if not self.sample.has_stated_risk:
            bessel_correction = self.bars / (self.bars - 1) if self.bars > 1 else np.nan
            return self.m2 * bessel_correction
        return np.asarray(np.vecdot(self.weights, self.covariances).clip(min=0))

    @cached_property
    def covariances(self) -> Floats:
        """Each portfolio's covariance with each asset, (portfolios, assets)."""
        return self.weights @ self.sample.risk_model

    @cached_property
    def centred(self) -> Floats:
        """Each series less its own mean, (portfolios, bars)."""
        has_series = "series" in vars(self)  # then a subtraction saves a matrix product
        if self._weights is None or has_series:
            return np.asarray(self.series - self.series.mean(axis=1, keepdims=True))
        return self._weights @ self.sample.centred.T

    @cached_property
    def squares(self) -> Floats:
        """The centred series squared, (portfolios, bars)."""
        return np.square(self.centred)

    @cached_property
    def m2(self) -> Floats:
        """The second central moment, (portfolios,)."""
        return mean_product(self.centred, self.centred)

    @cached_property
    def m3(self) -> Floats:
        """The third central moment, (portfolios,)."""
        return mean_product(self.squares, self.centred)

    @cached_property
    def m4(self) -> Floats:
        """The fourth central moment, (portfolios,)."""
        return mean_product(self.squares, self.squares)

    @cached_property
    def growth(self) -> Floats:
        """1 + return, (portfolios, bars). It stops at 0, or two total losses would be a gain."""
        return np.maximum(self.series + 1, 0)

    @property
    def growth_above_zero(self) -> Floats:
        """`growth` to divide by, in which a total loss leaves a crumb."""
        return np.maximum(self.growth, _LEAST_GROWTH)

    def over(self, bars: int) -> "Batch":
        """Return the same portfolios, on returns over a holding period.

        Args:
            bars: The holding period.
        """
        if bars not in self._by_horizon:
            self._by_horizon[bars] = self.on_sample(self.sample.over(bars))
        return self._by_horizon[bars]

    @cached_property
    def active(self) -> "Batch":
        """The same portfolios less the centre of the sample's `active_risk`."""
        assert self.sample.active_risk is not None
        centre = self.sample.active_risk.centre.astype(self.weights.dtype, copy=False)
        return Batch(self.sample, self.weights - centre)

    @cached_property
    def active_variance(self) -> Floats:
        """The variance per bar of `active`, (portfolios,)."""
        return self.active.variance

    def on_sample(self, sample: Sample) -> "Batch":
        """Return the same portfolios on other data.

        Args:
            sample: Data on the same assets.
        """
        return Batch(sample, self.weights, smoothing=self.smoothing)

    @cached_property
    def ordered(self) -> Floats:
        """Each series sorted, (portfolios, bars)."""
        return np.sort(self.series, axis=1)

    def unordered(self, by_rank: Floats) -> Floats:
        """Return values that belong to the places in `ordered`, put back at their bars.

        Args:
            by_rank: (portfolios, bars). The values of near ties may be swapped.
        """
        # Each return carries its bar in its last bits, since a sort is far quicker than an argsort.
        precision = self.series.dtype if self.bars <= _MOST_SINGLE_PRECISION_BARS else float
        keys = self.series.astype(precision, order="C")
        bits = keys.view(f"i{keys.itemsize}")
        bar_mask = 2 ** (self.bars - 1).bit_length() - 1
        bits &= ~bar_mask
        bits |= np.arange(self.bars, dtype=bits.dtype)
        keys.sort(axis=1)
        row_starts = self.bars * np.arange(len(keys))[:, None]
        flat_places = np.minimum(bits & bar_mask, self.bars - 1) + row_starts
        at_bars = np.zeros(keys.size, by_rank.dtype)
        at_bars[flat_places.ravel()] = by_rank.ravel()
        return at_bars.reshape(keys.shape)

    def lowest(self, count: int) -> Floats:
        """Return the lowest returns of each series, (portfolios, count), with the highest last.

        Args:
            count: How many.
        """
        if count not in self._lowest_by_count:
            self._lowest_by_count[count] = np.partition(self.series, count - 1, axis=1)[:, :count]
        return self._lowest_by_count[count]


def mean_product(left: Floats, right: Floats) -> Floats:
    """Return the mean of left·right along each row, (portfolios,).

    Args:
        left: (portfolios, bars).
        right: In the same shape.
    """
    return np.asarray(np.vecdot(left, right) / left.shape[1])


def nan_if_riskless(risk: Floats) -> Floats:
    """Return a risk to divide by: NaN where there is none, so that no ratio wins by having none.

    Args:
        risk: A standard deviation or the like, in any shape.
    """
    return np.where(risk > NO_RISK, risk, np.nan)
