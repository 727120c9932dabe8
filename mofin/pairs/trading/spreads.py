"""Spreads: a basket's z-score, bar by bar, and the weights to trade it in.

To add one, subclass `Spread`. List it in `HEDGES`, or make it a formation method's `spread_type`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from mofin.core import Floats
from mofin.pairs.baskets import DEFAULT_MAX_NET, NET_TOLERANCE
from mofin.pairs.trading.hedges import STATIC_HEDGES, HedgeEstimator, KalmanHedge, ols_weights

# The Kalman hedge forgets over about this many bars: slower than a spread worth trading reverts.
_KALMAN_MEMORY = 126


class Spread(ABC):
    """A basket's spread, fitted on its formation window and then followed through later bars.

    Args:
        log_prices: Of its legs in the formation window: (bars, legs).
        weights: Those that the formation method gave. A spread may fit its own: (legs,).

    Attributes:
        weights: Those to trade in now, with Σ|w| = 1: (legs,).
        formation_z: The z-scores of the formation bars: (bars,).
    """

    weights: Floats
    formation_z: Floats

    @abstractmethod
    def __init__(self, log_prices: Floats, weights: Floats) -> None: ...

    @abstractmethod
    def update(self, log_prices: Floats) -> float:
        """Return the z-score of the next bar.

        Args:
            log_prices: Of its legs at that bar, none of them missing: (legs,).
        """

    @property
    def is_hedged(self) -> bool:
        """Whether the weights are balanced enough to be a spread, and not a bet on one side."""
        return bool(abs(self.weights.sum()) <= DEFAULT_MAX_NET + NET_TOLERANCE)

    @property
    def can_enter(self) -> bool:
        """Whether a position may be opened in the present weights."""
        return True


class LogSpread(Spread):
    """Fixed weights on log prices, against the formation's mean and standard deviation.

    Args:
        log_prices: Of its legs in the formation window: (bars, legs).
        weights: Of any scale: (legs,).

    Attributes:
        deviation: The spread's standard deviation in the formation window.
    """

    def __init__(self, log_prices: Floats, weights: Floats) -> None:
        self.weights = weights / np.abs(weights).sum()
        spread = log_prices @ self.weights
        self._mean = spread.mean()
        self.deviation = float(spread.std(ddof=1))
        self.formation_z = (spread - self._mean) / (self.deviation or np.nan)

    def update(self, log_prices: Floats) -> float:
        return float((log_prices @ self.weights - self._mean) / self.deviation)


class RefittedSpread(LogSpread):
    """A log spread whose fixed weights are fitted afresh on the whole formation window.

    Args:
        log_prices: Of its legs in the formation window: (bars, legs).
        weights: The formation method's, which are set aside.
        estimator: Gives the new weights from the log prices.
    """

    def __init__(self, log_prices: Floats, weights: Floats, estimator: HedgeEstimator) -> None:
        super().__init__(log_prices, estimator(log_prices))


class RebasedSpread(Spread):
    """The distance method's spread: prices rebased to 1, and afresh when trading starts.

    Args:
        log_prices: Of its legs in the formation window: (bars, legs).
        weights: With Σ|w| = 1 and Σw = 0, so that the spread starts at zero: (legs,).
    """

    def __init__(self, log_prices: Floats, weights: Floats) -> None:
        self.weights = weights
        self._base = log_prices[-1]
        spread = np.exp(log_prices - log_prices[0]) @ weights
        self._deviation = float(spread.std(ddof=1))
        # The last formation bar is the new base.
        self.formation_z = np.append(spread[:-1] / self._deviation, 0.0)

    def update(self, log_prices: Floats) -> float:
        return float(np.exp(log_prices - self._base) @ self.weights / self._deviation)


class KalmanSpread(Spread):
    """The forecast error of a hedge that starts at the formation's regression and then adapts.

    Args:
        log_prices: Of its legs in the formation window: (bars, legs).
        weights: The formation method's, which are set aside.
    """

    def __init__(self, log_prices: Floats, weights: Floats) -> None:
        ratios = ols_weights(log_prices)
        initial = LogSpread(log_prices, ratios)
        self.weights = initial.weights
        self.formation_z = initial.formation_z

        bars = len(log_prices)
        self._centre = log_prices.mean(axis=0)
        centred = log_prices - self._centre
        regressors = np.column_stack([centred[:, 1:], np.ones(bars)])
        residual_variance = float((centred @ ratios).var())
        # The uncertainty of a regression on as many bars as the filter remembers.
        inverse_moments = np.linalg.pinv(regressors.T @ regressors / bars)
        steady_covariance = residual_variance * inverse_moments / _KALMAN_MEMORY
        self._hedge = KalmanHedge(
            coefficients=np.append(-ratios[1:], 0.0),
            covariance=steady_covariance,
            process_noise=steady_covariance / _KALMAN_MEMORY,
            observation_noise=residual_variance,
        )

    @property
    def can_enter(self) -> bool:
        # Its weights may have drifted to one side since the formation.
        return self.is_hedged

    def update(self, log_prices: Floats) -> float:
        error, deviation = self._hedge.update(log_prices - self._centre)
        ratios = np.append(1.0, -self._hedge.coefficients[:-1])
        self.weights = ratios / np.abs(ratios).sum()
        return error / deviation


# Makes a spread from a formation window's log prices and weights, as a subclass of Spread does.
SpreadFactory = Callable[[Floats, Floats], Spread]

# The spreads that `Trader(hedge=...)` names.
HEDGES: dict[str, SpreadFactory] = {
    name: partial(RefittedSpread, estimator=estimator) for name, estimator in STATIC_HEDGES.items()
}
HEDGES["kalman"] = KalmanSpread
