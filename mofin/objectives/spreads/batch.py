"""Many baskets at once, with the statistics of their spreads: s = Σ w·ln(price), less its mean."""

from functools import cached_property
from typing import Final, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.objectives.batch import Batch
from mofin.objectives.sample import Sample

MOST_LEGS = 6  # MacKinnon's tables end here
DEFAULT_LAGS = 1
_NO_TICKERS = pd.Index([])
_FIVE_PERCENT = 1  # its place among MacKinnon's critical values at 1%, 5% and 10%


class SpreadStatistics(NamedTuple):
    """The statistics of many spreads. Each field is (baskets,).

    Attributes:
        volatility: The spread's standard deviation.
        crossings: How many times it changes sign.
        magnitude: Its farthest distance from its mean.
        move: The standard deviation of one bar's change.
        reversion: λ in Δs = c + λs.
        dickey_fuller: The t statistic of that λ.
        adf: The augmented Dickey-Fuller statistic, with no constant.
        lags: How many lagged changes its regression has.
    """

    volatility: Floats
    crossings: Floats
    magnitude: Floats
    move: Floats
    reversion: Floats
    dickey_fuller: Floats
    adf: Floats
    lags: Floats

    @classmethod
    def of(
        cls, levels: Floats, legs: Indices, weights: Floats, lags: int = 0, by_aic: bool = False
    ) -> Self:
        """Return the statistics of some baskets' spreads.

        Args:
            levels: Log prices, (assets, bars).
            legs: The rows of `levels` in each basket, (baskets, legs).
            weights: Their weights, (baskets, legs). An unused leg weighs 0.
            lags: How many lagged changes the ADF regression has.
            by_aic: Whether to take the best number by AIC, up to `lags`.
        """
        from mofin.objectives.spreads.kernel import statistics  # numba is slow to import

        # Any other layout would be compiled again.
        layout: Final = ("C_CONTIGUOUS", "WRITEABLE")
        levels = np.require(levels, float, layout)
        legs = np.require(legs, np.intp, layout)
        weights = np.require(weights, float, layout)
        return cls(*statistics(levels, legs, weights, lags, by_aic))

    @property
    def half_life(self) -> Floats:
        """−ln 2/λ in bars, and infinite where nothing pulls the spread back."""
        with np.errstate(divide="ignore"):
            return np.where(self.reversion >= 0, np.inf, -np.log(2) / self.reversion)


class Spreads(Batch):
    """Baskets. Its `series` are the spreads themselves, which is what a user's own objective gets.

    Args:
        levels: Log prices, (assets, bars).
        periods_per_year: How many bars make a year.
        legs: The rows of `levels` in each basket, (baskets, legs).
        weights: Their weights, (baskets, legs). An unused leg weighs 0.
        plain: The same baskets on the prices themselves, if `levels` have a moving mean taken off.
    """

    def __init__(
        self,
        levels: Floats,
        periods_per_year: float,
        legs: Indices,
        weights: Floats,
        plain: "Spreads | None" = None,
    ) -> None:
        super().__init__(Sample(_NO_TICKERS, periods_per_year))
        self.levels = levels
        self.legs = legs
        self.leg_weights = weights
        self._plain = plain
        self._statistics_by_lags: dict[int, SpreadStatistics] = {}

    @property
    def plain(self) -> "Spreads":
        """The spreads to test for reversion, which any spread less its moving mean would show."""
        return self if self._plain is None else self._plain

    @cached_property
    def series(self) -> Floats:
        spreads = np.zeros((len(self.legs), self.levels.shape[1]))
        for assets, weights in zip(self.legs.T, self.leg_weights.T, strict=True):
            spreads += weights[:, None] * self.levels[assets]
        return np.asarray(spreads - spreads.mean(axis=1, keepdims=True))

    def statistics(self, lags: int = DEFAULT_LAGS) -> SpreadStatistics:
        """Return all the statistics of the spreads.

        Args:
            lags: How many lagged changes the ADF regression has.
        """
        if lags not in self._statistics_by_lags:
            found = SpreadStatistics.of(self.levels, self.legs, self.leg_weights, lags)
            self._statistics_by_lags[lags] = found
        return self._statistics_by_lags[lags]

    def adf_margin(self, lags: int = DEFAULT_LAGS) -> Floats:
        """Return each basket's ADF statistic less the 5% critical value for its number of legs.

        Args:
            lags: How many lagged changes the ADF regression has.
        """
        from statsmodels.tsa.adfvalues import mackinnoncrit

        steps = self.levels.shape[1] - 1
        sizes = range(1, self.legs.shape[1] + 1)
        critical = np.array([mackinnoncrit(size, "c", steps)[_FIVE_PERCENT] for size in sizes])
        legs_used = (self.leg_weights != 0).sum(axis=1)
        return np.asarray(self.statistics(lags).adf - critical[legs_used - 1])
