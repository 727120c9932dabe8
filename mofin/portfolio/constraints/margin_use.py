"""An initial margin, as a limit on a frontier."""

import numpy as np

from mofin.backtesting import MarginRule
from mofin.core import Floats
from mofin.objectives import FRACTION, BaseObjective, Batch, Gradient, Need


class MarginUse(BaseObjective):
    """The equity that a broker asks for to open a portfolio, which may be at most 1.

    Args:
        margin: The broker's rules.
    """

    name = "margin_use"
    direction = "min"
    unit = FRACTION
    definition = "The share of equity that the initial margin takes"
    needs = frozenset({Need.WEIGHTS})

    def __init__(self, margin: MarginRule) -> None:
        self._required = margin.to_open

    def value(self, batch: Batch) -> Floats:
        return np.asarray(self._required.use(batch.weights.T))

    def gradient(self, batch: Batch) -> Gradient:
        on_long, on_debt, on_short = self._required
        slope = batch.borrowing_slope(on_debt, on_short)
        slope[batch.weights >= 0] += on_long
        return Gradient(weights=slope)
