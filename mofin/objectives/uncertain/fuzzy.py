"""A portfolio's returns as an LR fuzzy number, after Saborido et al. (2016)."""

from abc import abstractmethod
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch, nan_if_riskless
from mofin.objectives.gradient import Gradient
from mofin.objectives.units import PER_BAR, RATIO

_LEVELS = np.array([0.05, 0.25, 0.40, 0.60, 0.75, 0.95])
_RANKS_BLURRED = 0.1  # the share of ranks over which a smoothing of 1 spreads a percentile
_STEP = 1e-5  # of a finite difference, as a share of the range of the percentiles
_LEAST_STEP = 1e-30
_TINY = 1e-300  # stands for zero, to divide by or to take the logarithm of


class FuzzyNumber(NamedTuple):
    """An LR fuzzy number for each portfolio, in the paper's letters.

    Attributes:
        a: Where its core begins.
        b: Where its core ends.
        c: The width of its left side.
        d: The width of its right side.
        over_p: 1/p, where membership falls as 1 − t^p along the left side.
        over_q: 1/q, likewise along the right side.
    """

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    over_p: Floats
    over_q: Floats

    @classmethod
    def fitted(cls, percentiles: Floats) -> Self:
        """Return the number whose core is P40 to P60, and whose quartiles have membership ½.

        Args:
            percentiles: P5, P25, P40, P60, P75 and P95 of the returns, (..., 6).
        """
        p5, p25, p40, p60, p75, p95 = np.moveaxis(percentiles, -1, 0)
        left = p40 - p5
        right = p95 - p60
        over_p = _inverse_shape(p40 - p25, left)
        over_q = _inverse_shape(p75 - p60, right)
        return cls(p40, p60, left, right, over_p, over_q)

    def sides(self, power: int) -> tuple[Floats, Floats]:
        """Return L_k = c^k·p/(p + k), and R_k likewise: the moments of the sides' widths over α.

        Args:
            power: k.
        """
        left = self.c**power / (1 + power * self.over_p)
        right = self.d**power / (1 + power * self.over_q)
        return left, right

    def mean(self) -> Floats:
        """Return the midpoint of its α-cuts, averaged over α."""
        left, right = self.sides(1)
        return (self.a + self.b + right - left) / 2

    def downside_risk(self) -> Floats:
        """Return the width of its α-cuts, averaged over α."""
        left, right = self.sides(1)
        return self.b - self.a + left + right

    def skewness(self) -> Floats:
        """Return the third moment of the ends of its α-cuts, over the cube of that width."""
        l1, r1 = self.sides(1)
        l2, r2 = self.sides(2)
        l3, r3 = self.sides(3)
        mean = self.mean()
        start = self.a - mean
        end = self.b - mean
        # The binomial expansions of (start − left side)³ and (end + right side)³.
        of_left_ends = start**3 - 3 * start**2 * l1 + 3 * start * l2 - l3
        of_both_ends = of_left_ends + end**3 + 3 * end**2 * r1 + 3 * end * r2 + r3
        return np.asarray(of_both_ends / 2 / nan_if_riskless(self.downside_risk()) ** 3)


def _inverse_shape(to_quartile: Floats, side: Floats) -> Floats:
    """The 1/p at which (to_quartile / side)^p is ½."""
    return -np.log2(np.clip(to_quartile / np.maximum(side, _TINY), _TINY, 1))


class _Fuzzy(BaseObjective):
    bundle = "fuzzy"
    reads_horizon = True

    @abstractmethod
    def of_number(self, number: FuzzyNumber) -> Floats:
        """Its value for fuzzy numbers of any shape."""

    def value(self, batch: Batch) -> Floats:
        return self.of_number(FuzzyNumber.fitted(_percentiles(batch)))

    def gradient(self, batch: Batch) -> Gradient:
        # Six numbers set the value, so finite differences give its slopes by those.
        percentiles = _percentiles(batch)[:, None]
        step = _STEP * np.ptp(percentiles, axis=2) + _LEAST_STEP
        shifts = step[..., None] * np.eye(len(_LEVELS))
        up, down = self.of_number(FuzzyNumber.fitted(percentiles + np.array([shifts, -shifts])))
        dtype = batch.series.dtype
        by_percentile = ((up - down) / (2 * step)).astype(dtype)
        width = max(round(_RANKS_BLURRED * batch.smoothing * batch.bars), 1)
        return Gradient(ordered=by_percentile @ _rank_weights(batch.bars, width, dtype))


class FuzzyReturn(_Fuzzy):
    """`FuzzyNumber.mean` of the portfolio's returns."""

    name = "fuzzy_return"
    title = "Fuzzy return"
    meaning = "The mean of a fuzzy number that is fitted to the percentiles of returns"
    direction = "max"
    unit = PER_BAR
    definition = "The possibilistic mean of a fuzzy number fitted to the returns' percentiles"
    reads_past_growth = True

    def of_number(self, number: FuzzyNumber) -> Floats:
        return number.mean()


class FuzzyDownsideRisk(_Fuzzy):
    """`FuzzyNumber.downside_risk` of the portfolio's returns."""

    name = "fuzzy_downside_risk"
    title = "Fuzzy risk"
    meaning = "The mean width of a fuzzy number that is fitted to the percentiles of returns"
    direction = "min"
    unit = PER_BAR
    definition = "The mean width of that fuzzy number"

    def of_number(self, number: FuzzyNumber) -> Floats:
        return number.downside_risk()


class FuzzySkewness(_Fuzzy):
    """`FuzzyNumber.skewness` of the portfolio's returns."""

    name = "fuzzy_skewness"
    title = "Fuzzy skewness"
    meaning = "How far a fuzzy number that is fitted to the returns leans towards gains"
    direction = "max"
    unit = RATIO
    definition = "The third moment of that fuzzy number, over its mean width cubed"
    is_scale_free = True

    def of_number(self, number: FuzzyNumber) -> Floats:
        return number.skewness()


def _percentiles(batch: Batch) -> Floats:
    """Interpolated from the sorted returns that the batch shares: (portfolios, 6)."""
    ranks = _LEVELS * (batch.bars - 1)
    below = batch.ordered[:, np.floor(ranks).astype(int)].astype(float)
    above = batch.ordered[:, np.ceil(ranks).astype(int)].astype(float)
    return np.asarray(below + ranks % 1 * (above - below))


@cache
def _rank_weights(bars: int, width: int, dtype: np.dtype) -> Floats:
    """How much each rank counts in each percentile: (6, bars). A width of 1 interpolates."""
    distance = np.abs(np.arange(bars) - _LEVELS[:, None] * (bars - 1))
    nearness = np.maximum(width - distance, 0)
    return np.asarray(nearness / nearness.sum(axis=1, keepdims=True), dtype)
