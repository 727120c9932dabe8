"""Objectives that measure a basket's spread: s = Σ w·ln(price), less its mean."""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import Batch
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import (
    FRACTION,
    Unit,
)

MOST_LEGS = 6  # MacKinnon's tables end here
DEFAULT_LAGS = 1


class SpreadStatistics(NamedTuple):
    """A value per spread."""

    volatility: Floats
    crossings: Floats
    magnitude: Floats
    move: Floats  # the standard deviation of one bar's change
    reversion: Floats  # λ in Δs = c + λs
    dickey_fuller: Floats  # its t statistic
    adf: Floats
    lags: Floats

    @classmethod
    def of(
        cls, levels: Floats, legs: Indices, weights: Floats, lags: int = 0, by_aic: bool = False
    ) -> Self:
        """Of the spreads that weigh these rows of `levels`, which is assets by bars."""
        from mofin.objectives.spread_kernel import statistics  # numba is slow to import

        levels, weights = (np.require(x, float, ["C", "W"]) for x in (levels, weights))
        return cls(
            *statistics(levels, np.require(legs, np.intp, ["C", "W"]), weights, lags, by_aic)
        )

    @property
    def half_life(self) -> Floats:
        """−ln 2/λ in bars, and infinite where nothing pulls the spread back."""
        with np.errstate(divide="ignore"):
            return np.where(self.reversion >= 0, np.inf, -np.log(2) / self.reversion)


class Spreads(Batch):
    """Baskets, each a row of asset positions and a row of weights; an unused leg weighs 0.

    Its `series` are the spreads themselves, which is what a user's own objective gets.
    """

    def __init__(
        self, levels: Floats, periods_per_year: float, legs: Indices, weights: Floats
    ) -> None:
        super().__init__(Sample(_NO_TICKERS, periods_per_year))
        self.levels, self.legs, self.leg_weights = levels, legs, weights
        self._statistics: dict[int, SpreadStatistics] = {}

    @cached_property
    def series(self) -> Floats:
        spreads = np.zeros((len(self.legs), self.levels.shape[1]))
        for legs, weights in zip(self.legs.T, self.leg_weights.T, strict=True):
            spreads += weights[:, None] * self.levels[legs]
        return np.asarray(spreads - spreads.mean(axis=1, keepdims=True))

    def statistics(self, lags: int = DEFAULT_LAGS) -> SpreadStatistics:
        """All the statistics, with this many lags in the ADF regression."""
        if lags not in self._statistics:
            self._statistics[lags] = SpreadStatistics.of(
                self.levels, self.legs, self.leg_weights, lags
            )
        return self._statistics[lags]

    def adf_margin(self, lags: int = DEFAULT_LAGS) -> Floats:
        """The ADF statistic less its 5% critical value for each basket's number of legs."""
        from statsmodels.tsa.adfvalues import mackinnoncrit

        steps = self.levels.shape[1] - 1
        critical = [mackinnoncrit(legs, "c", steps)[1] for legs in range(1, self.legs.shape[1] + 1)]
        sizes = (self.leg_weights != 0).sum(axis=1)
        return np.asarray(self.statistics(lags).adf - np.array(critical)[sizes - 1])


_NO_TICKERS = pd.Index([])


class SpreadObjective(BaseObjective):
    """An objective of baskets, for `mofin.pairs`."""

    needs = frozenset({Need.SPREAD})
    measures_spreads = True

    def value(self, batch: Batch) -> Floats:
        if not isinstance(batch, Spreads):
            raise ValueError(f"{self.name} measures a basket's spread. Use mofin.pairs.search.")
        return self.of_spreads(batch)

    @abstractmethod
    def of_spreads(self, spreads: Spreads) -> Floats:
        """One value per basket."""


class SpreadVolatility(SpreadObjective):
    name = "spread_volatility"
    direction = "max"
    unit = FRACTION
    definition = "Pairs: the standard deviation of the spread, which is the room for profit"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.statistics().volatility


class ZeroCrossings(SpreadObjective):
    name = "zero_crossings"
    direction = "max"
    unit = Unit("a year")
    definition = "Pairs: how often the spread crosses its mean"

    def of_spreads(self, spreads: Spreads) -> Floats:
        years = (spreads.levels.shape[1] - 1) / spreads.sample.periods_per_year
        return np.asarray(spreads.statistics().crossings / years)


class SpreadMagnitude(SpreadObjective):
    name = "spread_magnitude"
    direction = "min"
    unit = FRACTION
    definition = "Pairs: the spread's farthest distance from its mean"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.statistics().magnitude


class Adf(SpreadObjective):
    name = "adf"
    direction = "min"
    unit = Unit("t statistic")
    definition = "Pairs: the augmented Dickey-Fuller statistic; lower is more stationary"
    parameter = Parameter("lags", DEFAULT_LAGS, 0, 11, whole=True)

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.statistics(int(self.setting)).adf


class AdfMargin(Adf):
    name = "adf_margin"
    definition = "Pairs: adf less its 5% critical value for that many legs"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.adf_margin(int(self.setting))


class HalfLife(SpreadObjective):
    name = "half_life"
    direction = "min"
    unit = Unit("bars")
    definition = "Pairs: the time for a gap in the spread to halve"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.statistics().half_life
