"""A basket's z-score, bar by bar, and the weights to trade it in."""

import numpy as np

from mofin.core import Floats
from mofin.pairs.baskets import BasketRules
from mofin.pairs.hedges import KalmanHedge, static_weights

# The Kalman hedge forgets over about this many bars: slower than a spread worth trading reverts.
_KALMAN_MEMORY = 126


class LogSpread:
    """Fixed weights on log prices, against the formation's mean and deviation.

    Attributes:
        formation: The z-scores of the formation bars.
    """

    adapts = False

    def __init__(self, levels: Floats, weights: Floats) -> None:
        self.weights = weights / np.abs(weights).sum()
        spread = levels @ self.weights
        self._mean, self.deviation = spread.mean(), float(spread.std(ddof=1))
        self.formation: Floats = (spread - self._mean) / (self.deviation or np.nan)

    @property
    def is_hedged(self) -> bool:
        """Whether the weights are balanced enough to be a spread, and not a bet on one side."""
        return bool(abs(self.weights.sum()) <= BasketRules.max_net + 1e-9)

    def update(self, levels: Floats) -> float:
        """The z-score of a later bar's log prices."""
        return float((levels @ self.weights - self._mean) / self.deviation)


class RebasedSpread(LogSpread):
    """The distance method's: two prices rebased to 1, afresh when trading starts."""

    def __init__(self, levels: Floats) -> None:
        self.weights, self._base = np.array([0.5, -0.5]), levels[-1]
        spread = np.exp(levels - levels[0]) @ self.weights
        self.deviation = float(spread.std(ddof=1))
        self.formation = np.append(spread[:-1] / self.deviation, 0.0)

    def update(self, levels: Floats) -> float:
        return float(np.exp(levels - self._base) @ self.weights / self.deviation)


class KalmanSpread(LogSpread):
    """The forecast error of a hedge that starts at the formation's regression and then adapts."""

    adapts = True

    def __init__(self, levels: Floats) -> None:
        ratios = static_weights(levels, "ols")
        super().__init__(levels, ratios)
        self._centre = levels.mean(axis=0)
        centred = levels - self._centre
        inputs, noise = (
            np.column_stack([centred[:, 1:], np.ones(len(levels))]),
            float((centred @ ratios).var()),
        )
        settled = noise * np.linalg.pinv(inputs.T @ inputs / len(levels)) / _KALMAN_MEMORY
        self._hedge = KalmanHedge(
            np.append(-ratios[1:], 0.0), settled, settled / _KALMAN_MEMORY, noise
        )

    def update(self, levels: Floats) -> float:
        centred = levels - self._centre
        error, deviation = self._hedge.update(centred[0], centred[1:])
        ratios = np.append(1.0, -self._hedge.state[:-1])
        self.weights = ratios / np.abs(ratios).sum()
        return error / deviation
