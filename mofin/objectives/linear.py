"""The base of objectives that are linear in the weights and in the size of trades."""

from abc import abstractmethod

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch
from mofin.objectives.forms import IMPACT_POWER, Linear
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample

_BLUR = 0.01  # the weight over which a smoothing of 1 rounds the kink at no trade
_TINY = 1e-30  # stands for no smoothing, to divide by


class LinearObjective(BaseObjective):
    """An objective that is its own form. One that is long-only counts shorts by their size."""

    @abstractmethod
    def form(self, sample: Sample) -> Linear: ...

    def value(self, batch: Batch) -> Floats:
        form = self.form(batch.sample)
        of_trades = form.of_trades(batch.weights - batch.sample.held) if form.trades else 0
        amounts = np.abs(batch.weights) if form.long_only else batch.weights
        return np.asarray(amounts @ form.coefficients + of_trades + form.constant)

    def gradient(self, batch: Batch) -> Gradient:
        form = self.form(batch.sample)
        slope = np.zeros_like(batch.weights)
        if form.trades:
            trades = batch.weights - batch.sample.held
            rates = form.trading
            if form.has_impact:
                rates = rates + IMPACT_POWER * form.impact * np.sqrt(np.abs(trades))
            slope += rates * trade_sides(trades, batch.smoothing)
        sides = np.where(batch.weights < 0, -1, 1) if form.long_only else 1
        slope += form.coefficients * sides
        return Gradient(weights=slope)


def trade_sides(trades: Floats, smoothing: float) -> Floats:
    """Return the slope of each trade's size: its sign, rounded off near no trade.

    Args:
        trades: Changes of weight, in any shape.
        smoothing: The batch's smoothing. Zero gives the exact sign.
    """
    return np.asarray((trades / (_BLUR * smoothing + _TINY)).clip(-1, 1))
