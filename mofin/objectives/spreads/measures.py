"""Objectives that measure a basket's spread."""

from abc import abstractmethod

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import Batch
from mofin.objectives.needs import Need
from mofin.objectives.spreads.batch import DEFAULT_LAGS, Spreads
from mofin.objectives.units import BARS, FRACTION, Unit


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
        """Return its value for each basket, (baskets,).

        Args:
            spreads: The baskets.
        """


class SpreadVolatility(SpreadObjective):
    """std(s), for the spread s."""

    name = "spread_volatility"
    title = "Spread volatility"
    meaning = "How widely the spread swings, which is the room for profit"
    direction = "max"
    unit = FRACTION
    definition = "Pairs: the standard deviation of the spread, which is the room for profit"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.statistics().volatility


class ZeroCrossings(SpreadObjective):
    """The spread's changes of sign in a year."""

    name = "zero_crossings"
    title = "Mean crossings"
    meaning = "How often the spread crosses its mean"
    direction = "max"
    unit = Unit("a year")
    definition = "Pairs: how often the spread crosses its mean"

    def of_spreads(self, spreads: Spreads) -> Floats:
        years = (spreads.levels.shape[1] - 1) / spreads.sample.periods_per_year
        return np.asarray(spreads.statistics().crossings / years)


class SpreadMagnitude(SpreadObjective):
    """max |s|, for the spread s."""

    name = "spread_magnitude"
    title = "Widest spread"
    meaning = "The farthest that the spread strayed from its mean"
    direction = "min"
    unit = FRACTION
    definition = "Pairs: the spread's farthest distance from its mean"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.statistics().magnitude


class Adf(SpreadObjective):
    """The t statistic of the level in the augmented Dickey-Fuller regression."""

    name = "adf"
    title = "ADF statistic"
    meaning = "The Dickey-Fuller test of whether the spread returns to its mean; lower is stronger"
    direction = "min"
    unit = Unit("t statistic")
    definition = "Pairs: the augmented Dickey-Fuller statistic; lower is more stationary"
    parameter = Parameter("lags", default=DEFAULT_LAGS, low=0, high=11, whole=True)

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.plain.statistics(int(self.setting)).adf


class AdfMargin(Adf):
    """The ADF statistic on a scale where baskets of any size compare."""

    name = "adf_margin"
    title = "ADF margin"
    meaning = (
        "The Dickey-Fuller test of mean reversion, less its pass mark at 5%; below zero passes"
    )
    definition = "Pairs: adf less its 5% critical value for that many legs"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.plain.adf_margin(int(self.setting))


class HalfLife(SpreadObjective):
    """−ln 2/λ, from the regression Δs = c + λs."""

    name = "half_life"
    title = "Half-life"
    meaning = "How long a gap in the spread takes to halve"
    direction = "min"
    unit = BARS
    definition = "Pairs: the time for a gap in the spread to halve"

    def of_spreads(self, spreads: Spreads) -> Floats:
        return spreads.plain.statistics().half_life
