"""Objectives that measure the shape of returns."""

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch, nan_if_riskless
from mofin.objectives.gradient import Gradient
from mofin.objectives.units import Unit

_OF_ONE_BAR = Unit("of one-bar returns")


class Skewness(BaseObjective):
    """m₃/m₂^1.5, for the central moments m."""

    name = "skewness"
    title = "Skewness"
    meaning = "Above zero when large gains outweigh large losses, and below it when losses do"
    direction = "max"
    unit = _OF_ONE_BAR
    definition = "Third central moment over the second to the power 1.5"
    reads_horizon = True
    is_scale_free = True
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        return batch.m3 / _deviation(batch) ** 3

    def gradient(self, batch: Batch) -> Gradient:
        deviation = _deviation(batch)
        return Gradient(m2=-1.5 * self.value(batch) / deviation**2, m3=deviation**-3)


class Kurtosis(BaseObjective):
    """m₄/m₂², for the central moments m."""

    name = "kurtosis"
    title = "Kurtosis"
    meaning = "How common extreme returns are; a normal distribution has 3"
    direction = "min"
    unit = _OF_ONE_BAR
    definition = "Fourth central moment over the second squared; 3 for a normal"
    reads_horizon = True
    is_scale_free = True
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        return batch.m4 / _deviation(batch) ** 4

    def gradient(self, batch: Batch) -> Gradient:
        deviation = _deviation(batch)
        return Gradient(m2=-2 * self.value(batch) / deviation**2, m4=deviation**-4)


def _deviation(batch: Batch) -> Floats:
    return nan_if_riskless(np.sqrt(batch.m2))
