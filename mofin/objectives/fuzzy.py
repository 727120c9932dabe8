"""A portfolio's returns as an LR fuzzy number, after Saborido et al. (2016)."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch, nan_if_riskless
from mofin.objectives.gradient import Gradient
from mofin.objectives.units import (
    PER_BAR,
    RATIO,
)

_LEVELS = np.array([0.05, 0.25, 0.40, 0.60, 0.75, 0.95])
_RANKS_BLURRED = 0.1  # the share of ranks over which a smoothing of 1 spreads a percentile
_NUDGE = 1e-5


class FuzzyNumber(NamedTuple):
    """A core from a to b, spreads c and d, and the inverses of the shapes of its sides."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    over_p: Floats
    over_q: Floats

    @classmethod
    def fitted(cls, percentiles: Floats) -> Self:
        """From P5, P25, P40, P60, P75 and P95 on the last axis. The quartiles have membership ½."""
        low, lower, a, b, upper, high = np.moveaxis(percentiles, -1, 0)

        def shape(part: Floats, spread: Floats) -> Floats:
            return -np.log2(np.clip(part / np.maximum(spread, 1e-300), 1e-300, 1))

        return cls(a, b, a - low, high - b, shape(a - lower, a - low), shape(upper - b, high - b))

    def sides(self, power: int) -> tuple[Floats, Floats]:
        """L_k = c^k·p/(p + k), and R_k likewise."""
        return self.c**power / (1 + power * self.over_p), self.d**power / (1 + power * self.over_q)

    def mean(self) -> Floats:
        """The midpoint of its α-cuts, averaged over α."""
        left, right = self.sides(1)
        return (self.a + self.b + right - left) / 2

    def downside_risk(self) -> Floats:
        """The width of its α-cuts, averaged over α."""
        left, right = self.sides(1)
        return self.b - self.a + left + right

    def skewness(self) -> Floats:
        """The third moment of the ends of its α-cuts, over the cube of that width."""
        (l1, r1), (l2, r2), (l3, r3) = map(self.sides, (1, 2, 3))
        mean = self.mean()
        x, y = self.a - mean, self.b - mean
        third = x**3 - 3 * x**2 * l1 + 3 * x * l2 - l3 + y**3 + 3 * y**2 * r1 + 3 * y * r2 + r3
        return np.asarray(third / 2 / nan_if_riskless(self.downside_risk()) ** 3)


class _Fuzzy(BaseObjective):
    reads_horizon = True
    bundle = "fuzzy"

    def of_number(self, number: FuzzyNumber) -> Floats:
        raise NotImplementedError

    def value(self, batch: Batch) -> Floats:
        return self.of_number(FuzzyNumber.fitted(_percentiles(batch)))

    def gradient(self, batch: Batch) -> Gradient:
        # Six numbers set the value, so differences give its slopes by those.
        percentiles = _percentiles(batch)[:, None]
        sizes = _NUDGE * np.ptp(percentiles, axis=2) + 1e-30
        nudges = sizes[..., None] * np.eye(len(_LEVELS))
        up, down = self.of_number(FuzzyNumber.fitted(percentiles + np.array([nudges, -nudges])))
        width = max(round(_RANKS_BLURRED * batch.smoothing * batch.bars), 1)
        by_rank = ((up - down) / (2 * sizes)).astype(batch.series.dtype) @ _rank_weights(
            batch.bars, width, batch.series.dtype
        )
        return Gradient(ordered=by_rank)


class FuzzyReturn(_Fuzzy):
    name = "fuzzy_return"
    direction = "max"
    unit = PER_BAR
    definition = "The possibilistic mean of a fuzzy number fitted to the returns' percentiles"
    of_number = staticmethod(FuzzyNumber.mean)  # type: ignore[assignment]
    reads_past_growth = True


class FuzzyDownsideRisk(_Fuzzy):
    name = "fuzzy_downside_risk"
    direction = "min"
    unit = PER_BAR
    definition = "The mean width of that fuzzy number"
    of_number = staticmethod(FuzzyNumber.downside_risk)  # type: ignore[assignment]


class FuzzySkewness(_Fuzzy):
    name = "fuzzy_skewness"
    direction = "max"
    unit = RATIO
    definition = "The third moment of that fuzzy number, over its mean width cubed"
    of_number = staticmethod(FuzzyNumber.skewness)  # type: ignore[assignment]
    is_scale_free = True


def _percentiles(batch: Batch) -> Floats:
    places = _LEVELS * (batch.bars - 1)
    below, above = (
        batch.ordered[:, x.astype(int)].astype(float) for x in (np.floor(places), np.ceil(places))
    )
    return np.asarray(below + places % 1 * (above - below))


@cache
def _rank_weights(bars: int, width: int, dtype: np.dtype) -> Floats:
    """How much each rank counts in each percentile. A width of 1 is linear interpolation."""
    nearness = np.maximum(width - np.abs(np.arange(bars) - _LEVELS[:, None] * (bars - 1)), 0)
    return np.asarray(nearness / nearness.sum(axis=1, keepdims=True), dtype)
