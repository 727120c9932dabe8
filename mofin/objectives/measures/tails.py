"""Objectives that measure the worst bars."""

import math
from typing import ClassVar

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import NO_RISK, Batch
from mofin.objectives.forms import TailLoss
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample
from mofin.objectives.units import PER_BAR

_TAIL_DECIMALS = 9  # in floating point, (1 − 0.95)·100 exceeds 5


class _Tail(BaseObjective):
    direction = "min"
    unit = PER_BAR
    parameter: ClassVar[Parameter | None] = Parameter("level", default=0.95, low=0.5, high=1.0)
    reads_horizon = True

    def tail(self, bars: int) -> float:
        """How many of these bars lie beyond the level. It may be fractional."""
        return max(round((1 - self.setting) * bars, _TAIL_DECIMALS), 1.0)

    def worst(self, batch: Batch) -> Floats:
        """The returns in the tail, (portfolios, ⌈tail⌉), with the one at its edge last."""
        return batch.lowest(math.ceil(self.tail(batch.bars)))


class ValueAtRisk(_Tail):
    """VaR: minus the ⌈(1 − level)·T⌉-th smallest of T returns."""

    name = "value_at_risk"
    title = "VaR {level}"
    meaning = "Value at risk: the loss that the worst {tail} of {spans} reach or exceed"
    definition = "The loss that the worst 1 - level of bars reach or exceed"

    def value(self, batch: Batch) -> Floats:
        return 0 - self.worst(batch)[:, -1]  # a bare minus would give −0.0

    def gradient(self, batch: Batch) -> Gradient:
        # One bar sets the value and says little about where to go, so its neighbours share in it
        # by a triangular kernel.
        distance = batch.series - self.worst(batch)[:, -1:]
        bandwidth = np.maximum(batch.smoothing * np.sqrt(batch.m2), NO_RISK)
        kernel = np.abs(distance, out=distance)
        kernel -= bandwidth[:, None]
        np.minimum(kernel, 0, out=kernel)
        kernel /= -kernel.sum(axis=1, keepdims=True)
        return Gradient(series=kernel)


class ConditionalValueAtRisk(_Tail):
    """CVaR, or expected shortfall: the mean loss in the worst (1 − level)·T of T bars."""

    name = "cvar"
    title = "CVaR {level}"
    meaning = "The mean loss in the worst {tail} of {spans}"
    definition = "The mean loss in the worst 1 - level of bars"

    def value(self, batch: Batch) -> Floats:
        return mean_loss(self.worst(batch), self.tail(batch.bars))

    def gradient(self, batch: Batch) -> Gradient:
        series = batch.series
        tail = self.tail(batch.bars)
        edge = self.worst(batch)[:, -1:]
        beyond = (series < edge).astype(series.dtype)
        # The bars at the edge share what is left of the tail.
        at_edge = (series == edge).astype(series.dtype)
        at_edge *= (tail - beyond.sum(axis=1, keepdims=True)) / at_edge.sum(axis=1, keepdims=True)
        return Gradient(series=(beyond + at_edge) / -tail)

    def form(self, sample: Sample) -> TailLoss:
        return TailLoss(sample.returns, self.tail(len(sample.returns)))


class WorstLoss(ConditionalValueAtRisk):
    """CVaR with a tail of one bar."""

    name = "worst_loss"
    title = "Worst loss"
    meaning = "The largest loss in {span}"
    definition = "The loss in the worst bar"
    parameter = None

    def tail(self, bars: int) -> float:
        return 1


def mean_loss(worst: Floats, tail: float) -> Floats:
    """Return the mean loss over a tail of bars, in which the bar at the edge counts in part.

    Args:
        worst: The lowest returns, (..., ⌈tail⌉), with the highest of them last.
        tail: How many bars to average. It may be fractional.
    """
    left_out_of_edge = worst.shape[-1] - tail
    return np.asarray((left_out_of_edge * worst[..., -1] - worst.sum(axis=-1)) / tail)
