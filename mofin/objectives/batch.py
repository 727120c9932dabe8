"""Many portfolios at once, with the sums that their objectives share."""

from functools import cached_property

import numpy as np

from mofin.core import Floats
from mofin.objectives.sample import Sample

# A standard deviation per bar below this is rounding in the prices, not risk.
NO_RISK = 1e-12
_SINGLE_BARS = 4096  # more would leave single precision too few bits to sort by


class Batch:
    """Portfolios on a sample, given as rows of weights or as rows of returns.

    Attributes:
        smoothing: How far gradients may blur a kink, in standard deviations. Zero is exact.
    """

    def __init__(
        self,
        sample: Sample,
        weights: Floats | None = None,
        *,
        series: Floats | None = None,
        smoothing: float = 0.0,
    ) -> None:
        self.sample, self.smoothing = sample, smoothing
        self._weights = weights
        self._lowest: dict[int, Floats] = {}
        self.parts: list[Batch] = []  # for a path of weights, its periods
        self._longer: dict[int, Batch] = {}
        if series is not None:
            self.series = series

    @property
    def weights(self) -> Floats:
        """Portfolios by assets."""
        if self._weights is None:
            raise ValueError("This objective reads weights, and only returns are known.")
        return self._weights

    @cached_property
    def series(self) -> Floats:
        """Portfolios by bars: the return series x."""
        series: Floats = self.weights @ self.sample.returns.T
        return series + self._interest[:, None] if self.sample.has_carry else series

    @property
    def _interest(self) -> Floats:
        """What cash earns, less what borrowing money and shares costs."""
        sample = self.sample
        earned = (1 - self.weights.sum(axis=1)) * sample.cash_rate
        if sample.financing or sample.short_fee:
            earned -= sample.financing * self.debt + sample.short_fee * self.short
        return np.asarray(earned)

    @cached_property
    def short(self) -> Floats:
        """The size of the short positions."""
        return np.asarray(np.maximum(-self.weights, 0).sum(axis=1))

    @cached_property
    def debt(self) -> Floats:
        """The long positions beyond equity."""
        return np.asarray(np.maximum(self.weights.sum(axis=1) + self.short - 1, 0))

    def borrowing_slope(self, of_debt: float, of_shorts: float) -> Floats:
        """The derivative of a mix of `debt` and `short` by the weights."""
        slope = np.where(self.weights < 0, -of_shorts, of_debt * (self.debt > 0)[:, None])
        return slope.astype(self.weights.dtype)

    @property
    def bars(self) -> int:
        """The length of each series."""
        return self.series.shape[1] if self._weights is None else len(self.sample.returns)

    @cached_property
    def mean(self) -> Floats:
        """The expected return per bar, which follows the sample's means if they were stated."""
        if self._weights is None:
            return np.asarray(self.series.mean(axis=1))
        return self._weights @ self.sample.mean + self._interest

    @cached_property
    def variance(self) -> Floats:
        """The variance per bar, which follows the sample's covariance if it was stated."""
        if self.sample.stated_covariance is None:
            return self.m2 * (self.bars / (self.bars - 1) if self.bars > 1 else np.nan)
        return np.asarray(np.vecdot(self.weights, self.covariances).clip(min=0))

    @cached_property
    def covariances(self) -> Floats:
        """Each portfolio's covariance with each asset."""
        return self.weights @ self.sample.covariance

    @cached_property
    def centred(self) -> Floats:
        """Each series less its own mean."""
        if self._weights is None or "series" in vars(self):
            return np.asarray(self.series - self.series.mean(axis=1, keepdims=True))
        return self._weights @ self.sample.centred.T

    @cached_property
    def squares(self) -> Floats:
        """The centred series, squared."""
        return np.square(self.centred)

    @cached_property
    def m2(self) -> Floats:
        """The second central moment."""
        return mean_product(self.centred, self.centred)

    @cached_property
    def m3(self) -> Floats:
        """The third central moment."""
        return mean_product(self.squares, self.centred)

    @cached_property
    def m4(self) -> Floats:
        """The fourth central moment."""
        return mean_product(self.squares, self.squares)

    @cached_property
    def growth(self) -> Floats:
        """1 + x, and never below zero: two bars that each lose everything do not make a gain."""
        return np.maximum(self.series + 1, 0)

    def over(self, bars: int) -> "Batch":
        """The same portfolios, on returns over this many bars."""
        if bars not in self._longer:
            self._longer[bars] = self.on_sample(self.sample.over(bars))
        return self._longer[bars]

    def on_sample(self, sample: Sample) -> "Batch":
        return self._on(sample)

    def _on(self, sample: Sample) -> "Batch":  # TRANSITIONAL
        return Batch(sample, self.weights, smoothing=self.smoothing)

    @cached_property
    def ordered(self) -> Floats:
        """Each series, sorted."""
        return np.sort(self.series, axis=1)

    def unordered(self, by_rank: Floats) -> Floats:
        """Values for the places in `ordered`, put back at their bars. Near ties may be swapped."""
        # Each return carries its bar in its last bits, since a sort is far quicker than an argsort.
        keys = self.series.astype(self.series.dtype if self.bars <= _SINGLE_BARS else float, "C")
        bits, mask = keys.view(f"i{keys.itemsize}"), 2 ** (self.bars - 1).bit_length() - 1
        bits &= ~mask
        bits |= np.arange(self.bars, dtype=bits.dtype)
        keys.sort(axis=1)
        places = np.minimum(bits & mask, self.bars - 1) + self.bars * np.arange(len(keys))[:, None]
        at_bars = np.zeros(keys.size, by_rank.dtype)
        at_bars[places.ravel()] = by_rank.ravel()
        return at_bars.reshape(keys.shape)

    def lowest(self, count: int) -> Floats:
        """The `count` lowest returns of each series, with the highest of them last."""
        if count not in self._lowest:
            self._lowest[count] = np.partition(self.series, count - 1, axis=1)[:, :count]
        return self._lowest[count]


def mean_product(left: Floats, right: Floats) -> Floats:
    """The mean of left·right along each row."""
    return np.asarray(np.vecdot(left, right) / left.shape[1])


def nan_if_riskless(risk: Floats) -> Floats:
    """A risk to divide by. It is NaN where there is none, so that no ratio wins by having none."""
    return np.where(risk > NO_RISK, risk, np.nan)
