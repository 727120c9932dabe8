"""Objectives that measure the worst bars and the worst stretch."""

import math
from typing import ClassVar

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives.base import BaseObjective, Parameter, PathRule
from mofin.objectives.batch import NO_RISK, Batch
from mofin.objectives.forms import TailDrawdown, TailLoss
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample
from mofin.objectives.units import (
    FRACTION,
    PER_BAR,
)


class _Tail(BaseObjective):
    direction = "min"
    unit = PER_BAR
    reads_horizon = True
    parameter: ClassVar[Parameter | None] = Parameter("level", 0.95, 0.5, 1.0)

    def tail(self, bars: int) -> float:
        """How many bars lie beyond the level. Rounded, since (1 − 0.95)·100 exceeds 5."""
        return max(round((1 - self.setting) * bars, 9), 1.0)

    def worst(self, batch: Batch) -> Floats:
        return batch.lowest(math.ceil(self.tail(batch.bars)))


class ValueAtRisk(_Tail):
    name = "value_at_risk"
    definition = "The loss that the worst 1 − level of bars reach or exceed"

    def value(self, batch: Batch) -> Floats:
        return 0 - self.worst(batch)[:, -1]

    def gradient(self, batch: Batch) -> Gradient:
        # One bar sets the value and says little about where to go, so its neighbours share in it.
        distance = batch.series - self.worst(batch)[:, -1:]
        bandwidth = np.maximum(batch.smoothing * np.sqrt(batch.m2), NO_RISK)
        kernel = np.abs(distance, out=distance)
        kernel -= bandwidth[:, None]
        np.minimum(kernel, 0, out=kernel)
        kernel /= -kernel.sum(axis=1, keepdims=True)
        return Gradient(series=kernel)


class ConditionalValueAtRisk(_Tail):
    name = "cvar"
    definition = "The mean loss in the worst 1 − level of bars"

    def value(self, batch: Batch) -> Floats:
        return mean_loss(self.worst(batch), self.tail(batch.bars))

    def gradient(self, batch: Batch) -> Gradient:
        series, tail = batch.series, self.tail(batch.bars)
        edge = self.worst(batch)[:, -1:]
        below, on = (series < edge).astype(series.dtype), (series == edge).astype(series.dtype)
        on *= (tail - below.sum(axis=1, keepdims=True)) / on.sum(axis=1, keepdims=True)
        return Gradient(series=(below + on) / -tail)

    def form(self, sample: Sample) -> TailLoss:
        return TailLoss(sample.returns, self.tail(len(sample.returns)))


class WorstLoss(ConditionalValueAtRisk):
    name = "worst_loss"
    definition = "The loss in the worst bar"
    parameter = None

    def tail(self, bars: int) -> float:
        return 1


class ConditionalDrawdownAtRisk(BaseObjective):
    name = "cdar"
    direction = "min"
    unit = FRACTION
    definition = (
        "The mean of the worst 1 − level of drawdowns, of summed and not compounded returns"
    )
    parameter = ConditionalValueAtRisk.parameter
    path_rule = PathRule.UNDEFINED

    def value(self, batch: Batch) -> Floats:
        return ConditionalValueAtRisk(self.setting).value(self._falls(batch)[0])

    def gradient(self, batch: Batch) -> Gradient:
        falls, peaks = self._falls(batch)
        by_fall = np.asarray(ConditionalValueAtRisk(self.setting).gradient(falls).series)
        # A fall is the sum of the returns since its peak: it counts from there up to its own bar.
        changes = np.pad(-by_fall, [(0, 0), (1, 0)])
        rows, bars = by_fall.nonzero()
        np.add.at(changes, (rows, peaks[rows, bars]), by_fall[rows, bars])
        return Gradient(series=changes.cumsum(axis=1)[:, :-1])

    def form(self, sample: Sample) -> TailDrawdown:
        returns = np.pad(
            sample.returns, [(0, 0), (0, bool(sample.interest))], constant_values=sample.interest
        )
        tail = ConditionalValueAtRisk(self.setting).tail(len(returns))
        return TailDrawdown(np.pad(returns.cumsum(axis=0), [(1, 0), (0, 0)]), tail)

    def _falls(self, batch: Batch) -> tuple[Batch, Indices]:
        falls, peaks = falls_from_peak(np.pad(batch.series.cumsum(axis=1), [(0, 0), (1, 0)]))
        return Batch(batch.sample, series=falls[:, 1:]), peaks[:, 1:]


class MaxDrawdown(BaseObjective):
    name = "max_drawdown"
    direction = "min"
    unit = FRACTION
    definition = "The largest fall of compounded wealth from a peak, the start included"
    path_rule = PathRule.UNDEFINED

    def value(self, batch: Batch) -> Floats:
        return np.asarray(drawdowns(batch.growth).max(axis=1))

    def gradient(self, batch: Batch) -> Gradient:
        falls, bars = drawdowns(batch.growth), np.arange(batch.bars)
        until_trough = bars <= falls.argmax(axis=1, keepdims=True)
        peak = np.where(until_trough & (falls == 0), bars, -1).max(axis=1, keepdims=True)
        left = 1 - falls.max(axis=1, keepdims=True)
        return Gradient(series=(until_trough & (bars > peak)) * -left / batch.growth)


def mean_loss(worst: Floats, tail: float) -> Floats:
    """The mean loss over `tail` bars, from the ⌈tail⌉ lowest returns with the highest last."""
    return np.asarray(((worst.shape[-1] - tail) * worst[..., -1] - worst.sum(axis=-1)) / tail)


def falls_from_peak(levels: Floats) -> tuple[Floats, Indices]:
    """Each level less the greatest so far along the last axis, and where that one was."""
    falls = levels - np.maximum.accumulate(levels, axis=-1)
    return falls, np.maximum.accumulate((falls == 0) * np.arange(levels.shape[-1]), axis=-1)


def drawdowns(growth: Floats) -> Floats:
    """How far wealth lies below its peak after each bar, from 1 + return along the last axis."""
    wealth = np.cumprod(growth, axis=-1)
    return np.asarray(1 - wealth / np.maximum(np.maximum.accumulate(wealth, axis=-1), 1))
