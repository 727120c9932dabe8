"""An initial margin, as a limit on a frontier."""

import numpy as np

from mofin.backtesting import Margin
from mofin.core import Floats
from mofin.objectives import FRACTION, BaseObjective, Batch, Gradient, Need


class MarginUse(BaseObjective):
    """margin.long·debt + margin.short·short value, which may be at most 1.

    Args:
        margin: The broker's rules.
    """

    name = "margin_use"
    direction = "min"
    unit = FRACTION
    definition = "The share of equity that the initial margin takes"
    needs = frozenset({Need.WEIGHTS})

    def __init__(self, margin: Margin) -> None:
        self._margin = margin

    def value(self, batch: Batch) -> Floats:
        return np.asarray(self._margin.long * batch.debt + self._margin.short * batch.short)

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(weights=batch.borrowing_slope(self._margin.long, self._margin.short))
