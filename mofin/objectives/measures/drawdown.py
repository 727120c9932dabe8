"""Objectives that measure the worst stretches."""

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives.base import BaseObjective, PathRule
from mofin.objectives.batch import Batch
from mofin.objectives.forms import TailDrawdown
from mofin.objectives.gradient import Gradient
from mofin.objectives.measures.tails import ConditionalValueAtRisk
from mofin.objectives.sample import Sample
from mofin.objectives.units import FRACTION


class ConditionalDrawdownAtRisk(BaseObjective):
    """CDaR: the CVaR of the drawdowns of summed returns."""

    name = "cdar"
    title = "CDaR {level}"
    meaning = "The mean of the deepest {tail} of drawdowns, with returns summed and not compounded"
    direction = "min"
    unit = FRACTION
    definition = (
        "The mean of the worst 1 - level of drawdowns, of summed and not compounded returns"
    )
    parameter = ConditionalValueAtRisk.parameter
    path_rule = PathRule.UNDEFINED

    @property
    def _cvar(self) -> ConditionalValueAtRisk:
        return ConditionalValueAtRisk(self.setting)

    def value(self, batch: Batch) -> Floats:
        falls, _ = self._falls(batch)
        return self._cvar.value(falls)

    def gradient(self, batch: Batch) -> Gradient:
        falls, peaks = self._falls(batch)
        by_fall = np.asarray(self._cvar.gradient(falls).series)
        # A fall is the sum of the returns since its peak: it counts from there up to its own bar.
        changes = _after_a_zero(-by_fall)
        rows, bars = by_fall.nonzero()
        np.add.at(changes, (rows, peaks[rows, bars]), by_fall[rows, bars])
        return Gradient(series=changes.cumsum(axis=1)[:, :-1])

    def form(self, sample: Sample) -> TailDrawdown:
        returns = sample.with_constant(sample.interest)
        levels = np.pad(returns.cumsum(axis=0), [(1, 0), (0, 0)])
        return TailDrawdown(levels, self._cvar.tail(len(returns)))

    def _falls(self, batch: Batch) -> tuple[Batch, Indices]:
        """The falls as a batch's series, and how many bars had passed at each one's peak."""
        falls, peaks = falls_from_peak(_after_a_zero(batch.series.cumsum(axis=1)))
        return Batch(batch.sample, series=falls[:, 1:]), peaks[:, 1:]


class MaxDrawdown(BaseObjective):
    """The largest of `drawdowns`."""

    name = "max_drawdown"
    title = "Max drawdown"
    meaning = "The largest fall in value from an earlier peak"
    direction = "min"
    unit = FRACTION
    definition = "The largest fall of compounded wealth from a peak, the start included"
    path_rule = PathRule.UNDEFINED

    def value(self, batch: Batch) -> Floats:
        return np.asarray(drawdowns(batch.growth).max(axis=1))

    def gradient(self, batch: Batch) -> Gradient:
        # It is 1 less the product of the growth from the peak to the trough.
        falls = drawdowns(batch.growth)
        bars = np.arange(batch.bars)
        until_trough = bars <= falls.argmax(axis=1, keepdims=True)
        peak = np.where(until_trough & (falls == 0), bars, -1).max(axis=1, keepdims=True)
        is_falling = until_trough & (bars > peak)
        wealth_left = 1 - falls.max(axis=1, keepdims=True)
        return Gradient(series=is_falling * -wealth_left / batch.growth_above_zero)


def falls_from_peak(levels: Floats) -> tuple[Floats, Indices]:
    """Return each level less the greatest so far, and the position of that peak.

    Args:
        levels: Summed returns, (..., bars). Both results have this shape.
    """
    falls = levels - np.maximum.accumulate(levels, axis=-1)
    peaks_here = np.where(falls == 0, np.arange(levels.shape[-1]), 0)
    return falls, np.maximum.accumulate(peaks_here, axis=-1)


def drawdowns(growth: Floats) -> Floats:
    """Return how far wealth lies below its peak after each bar, as a fraction of that peak.

    Args:
        growth: 1 + return, (..., bars). Wealth starts at 1, which counts as a peak.
    """
    wealth = np.cumprod(growth, axis=-1)
    peak = np.maximum(np.maximum.accumulate(wealth, axis=-1), 1)
    return np.asarray(1 - wealth / peak)


def _after_a_zero(rows: Floats) -> Floats:
    return np.pad(rows, [(0, 0), (1, 0)])
