"""Dynamic weight averaging."""

import numpy as np

from mofin.balancing.learning import Learner, softmax
from mofin.core import Floats, checks


class DWA(Learner):
    """Favours the losses that have lately fallen least, after Liu et al. (2019).

        w = m·softmax(r/τ),  r_i = ℓ_i(t−1)/ℓ_i(t−2)

    ℓ(t) is the mean loss over the t-th period. Every weight is 1 until two periods have passed.

    Args:
        temperature: τ. Larger makes the weights more even.
        period: How many steps make one period.
    """

    name = "dwa"

    def __init__(self, temperature: float = 2.0, period: int = 1) -> None:
        self.temperature = checks.positive("temperature", temperature)
        self.period = checks.whole_number("period", period, least=1)

    def start(self, losses: Floats) -> None:
        self._weights: Floats = np.ones_like(losses)
        self._total: Floats = np.zeros_like(losses)
        self._last_total: Floats | None = None
        self._steps = 0

    def step(self, gram: Floats, losses: Floats) -> Floats:
        weights = self._weights
        self._total += losses
        self._steps += 1
        if self._steps % self.period == 0:
            self._close_period()
        return weights

    def _close_period(self) -> None:
        if self._last_total is not None:
            ratios = self._total / self._last_total
            self._weights = len(ratios) * softmax(ratios / self.temperature)
        self._last_total = self._total
        self._total = np.zeros_like(self._total)
