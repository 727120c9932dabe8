"""The base of objectives that are linear in the weights and in the size of trades."""

import numpy as np

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample

_BLUR = 0.01  # the weight over which a smoothing of 1 rounds the kink at no trade


class LinearObjective(BaseObjective):
    """An objective that is its own form. One that is long-only counts shorts by their size."""

    def form(self, sample: Sample) -> Linear:
        raise NotImplementedError

    def value(self, batch: Batch) -> Floats:
        form = self.form(batch.sample)
        traded = np.abs(batch.weights - batch.sample.held).sum(axis=1) if form.trading else 0
        amounts = np.abs(batch.weights) if form.long_only else batch.weights
        return np.asarray(amounts @ form.coefficients + form.trading * traded + form.constant)

    def gradient(self, batch: Batch) -> Gradient:
        form = self.form(batch.sample)
        slope = np.zeros_like(batch.weights)
        if form.trading:
            slope += form.trading * trade_sides(batch.weights - batch.sample.held, batch.smoothing)
        slope += form.coefficients * (np.where(batch.weights < 0, -1, 1) if form.long_only else 1)
        return Gradient(weights=slope)


def trade_sides(trades: Floats, smoothing: float) -> Floats:
    """The slope of a trade's size: its sign, rounded off near no trade."""
    return np.asarray((trades / (_BLUR * smoothing + 1e-30)).clip(-1, 1))
