"""Spreads: how far a basket is from its usual level, as a z-score, bar by bar."""

import copy
import math
from collections import deque
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from mofin.backtesting import DailyBars
from mofin.core import Floats, Parameterised, checks
from mofin.pairs.trading.hedges import KalmanHedge, ols_weights

_HALF_LIFE = DailyBars(7, fewest=2)
_ROLLING_WINDOW = DailyBars(60, fewest=12)
# Slower than a spread worth trading reverts.
_KALMAN_MEMORY = DailyBars(126, fewest=24)
_FEWEST_ROLLING_BARS = 3
_NO_VARIANCE = 1e-18


class Spread(Parameterised):
    """Turns a basket's value, Σ w·ln(price), into z-scores. Subclass it with `fit` and `update`.

    Each basket gets its own copy, which may keep whatever it likes in attributes. It is shown one
    bar at a time, so it cannot look ahead.

    Attributes:
        weights: Those to trade in now, with Σ|w| = 1: (legs,).
        reads_legs: Whether it works on each leg's price. Defining `update_legs` sets it.
    """

    weights: Floats
    reads_legs: ClassVar[bool] = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.reads_legs = cls.reads_legs or cls.update_legs is not Spread.update_legs

    def fit(self, values: Floats) -> Floats:
        """Return the z-score of each formation bar, or NaN where there is none yet: (bars,).

        Args:
            values: The basket's value at those bars: (bars,).
        """
        raise TypeError(f"{type(self).__name__} must define fit(values) and update(value).")

    def update(self, value: float) -> float:
        """Return the z-score of the next bar. Bars on which a leg has no price are left out.

        Args:
            value: The basket's value at that bar.
        """
        raise TypeError(f"{type(self).__name__} must define fit(values) and update(value).")

    def fit_legs(self, log_prices: Floats) -> Floats:
        """Return the z-score of each formation bar, from the legs' own prices: (bars,).

        Args:
            log_prices: (bars, legs). It may change `weights`, which start as the basket's.
        """
        return self.fit(log_prices @ self.weights)

    def update_legs(self, log_prices: Floats) -> float:
        """Return the z-score of the next bar, from the legs' own prices.

        Args:
            log_prices: (legs,). It may change `weights`.
        """
        return self.update(float(log_prices @ self.weights))

    def detrended(self, log_prices: Floats) -> Floats:
        """Return prices less the moving mean that it measures from, for objectives to score.

        Args:
            log_prices: (assets, bars). They are returned as they are if its mean is fixed.
        """
        return log_prices

    def describe(self) -> str:
        """Return it in a few words, for a page."""
        return type(self).__name__

    def on_bars_of(self, periods_per_year: float) -> Self:
        """Return a copy whose default windows suit a market's bars.

        Args:
            periods_per_year: The market's bars in a year.
        """
        fitted = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, DailyBars):
                setattr(fitted, name, value.on_bars_of(periods_per_year))
        return fitted


class FixedSpread(Spread):
    """The distance from the formation's mean, in the formation's standard deviations."""

    saved_as = "fixed_spread"

    def fit(self, values: Floats) -> Floats:
        self._mean = float(values.mean())
        self._deviation = float(values.std(ddof=1)) or math.nan
        return (values - self._mean) / self._deviation

    def update(self, value: float) -> float:
        return (value - self._mean) / self._deviation

    def describe(self) -> str:
        return "fixed at the formation's mean"


class ForgettingSpread(Spread):
    """The basket's recent return, with older bars fading: s_t = a·s_(t−1) + its log return.

    z is s over its deviation in the formation. A lasting move is forgotten, so it cannot hold a
    position open for ever.

    Args:
        half_life: The bars after which half of a move is forgotten: 7 if they are daily.
    """

    saved_as = "forgetting_spread"

    def __init__(self, half_life: float = _HALF_LIFE) -> None:
        checks.positive("half_life", half_life)
        self.half_life = half_life

    def fit(self, values: Floats) -> Floats:
        sums: Floats = self.detrended(values[None])[0]
        self._kept: float = 0.5 ** (1 / self.half_life)
        self._sum = float(sums[-1])
        self._value = float(values[-1])
        self._deviation = math.sqrt(sums @ sums / len(sums)) or math.nan
        return sums / self._deviation

    def update(self, value: float) -> float:
        self._sum = self._kept * self._sum + (value - self._value)
        self._value = value
        return self._sum / self._deviation

    def detrended(self, log_prices: Floats) -> Floats:
        from mofin.pairs.trading.filters import forgetting_sums

        return forgetting_sums(np.array(log_prices, order="C"), 0.5 ** (1 / self.half_life))

    def describe(self) -> str:
        return f"forgetting, with a half-life of {self.half_life:g} bars"


class RollingSpread(Spread):
    """The distance from the mean of the last bars, in their standard deviations.

    Args:
        window: How many bars, the current one among them: 60 if they are daily. Until there
            are so many it takes all there are, from the middle of the formation on.
    """

    saved_as = "rolling_spread"

    def __init__(self, window: int = _ROLLING_WINDOW) -> None:
        checks.whole_number("window", window, _FEWEST_ROLLING_BARS)
        self.window = window

    def fit(self, values: Floats) -> Floats:
        # Running sums keep their digits only near zero.
        self._origin = float(values[-1])
        values = values - self._origin
        recent = values[-self.window :]
        self._recent = deque(recent.tolist())
        self._total = float(recent.sum())
        self._squares = float(recent @ recent)

        counts = self._counts(len(values))
        means = self._running_sums(values) / counts
        squared_gaps = self._running_sums(values**2) - counts * means**2
        # What a basket gains from z is estimated on these scores, so it needs enough of them.
        fewest = min(self.window, len(values) // 2)
        is_known = (counts >= fewest) & (squared_gaps > _NO_VARIANCE)
        deviations = np.sqrt(squared_gaps / np.where(is_known, counts - 1, np.nan))
        return np.asarray((values - means) / deviations)

    def update(self, value: float) -> float:
        value -= self._origin
        leaving = self._recent.popleft() if len(self._recent) == self.window else 0.0
        self._recent.append(value)
        self._total += value - leaving
        self._squares += value * value - leaving * leaving
        mean = self._total / len(self._recent)
        squared_gaps = self._squares - self._total * mean
        if squared_gaps <= _NO_VARIANCE:
            return 0.0
        return (value - mean) / math.sqrt(squared_gaps / (len(self._recent) - 1))

    def detrended(self, log_prices: Floats) -> Floats:
        means: Floats = self._running_sums(log_prices) / self._counts(log_prices.shape[1])
        return np.asarray(log_prices - means)

    def describe(self) -> str:
        return f"rolling over {self.window} bars"

    def _counts(self, bars: int) -> Floats:
        return np.asarray(np.minimum(np.arange(1.0, bars + 1), self.window))

    def _running_sums(self, values: Floats) -> Floats:
        sums = values.cumsum(axis=-1)
        sums[..., self.window :] -= sums[..., : -self.window].copy()
        return sums


class RebasedSpread(Spread):
    """The distance method's spread: prices rebased to 1, and afresh when trading starts."""

    saved_as = "rebased_spread"

    def fit_legs(self, log_prices: Floats) -> Floats:
        self._base = log_prices[-1]
        spread = np.expm1(log_prices - log_prices[0]) @ self.weights
        self._deviation = float(spread.std(ddof=1))
        # The last formation bar is the new base.
        return np.append(spread[:-1] / self._deviation, 0.0)

    def update_legs(self, log_prices: Floats) -> float:
        return float(np.expm1(log_prices - self._base) @ self.weights / self._deviation)

    def describe(self) -> str:
        return "of prices rebased when trading starts"


class KalmanSpread(Spread):
    """The forecast error of a hedge that starts at the formation's regression and then adapts.

    The first leg is explained by the others, and the basket's own weights are set aside.

    Args:
        memory: About how many bars the hedge remembers: 126 if they are daily.
    """

    saved_as = "kalman_spread"

    def __init__(self, memory: float = _KALMAN_MEMORY) -> None:
        checks.number("memory", memory, 2)
        self.memory = memory

    def fit_legs(self, log_prices: Floats) -> Floats:
        ratios = ols_weights(log_prices)
        self.weights = ratios / np.abs(ratios).sum()

        bars = len(log_prices)
        self._centre = log_prices.mean(axis=0)
        centred = log_prices - self._centre
        regressors = np.column_stack([centred[:, 1:], np.ones(bars)])
        residual_variance = float((centred @ ratios).var())
        # The uncertainty of a regression on as many bars as the filter remembers.
        inverse_moments = np.linalg.pinv(regressors.T @ regressors / bars)
        steady_covariance = residual_variance * inverse_moments / self.memory
        self._hedge = KalmanHedge(
            coefficients=np.append(-ratios[1:], 0.0),
            covariance=steady_covariance,
            process_noise=steady_covariance / self.memory,
            observation_noise=residual_variance,
        )
        return FixedSpread().fit(log_prices @ self.weights)

    def update_legs(self, log_prices: Floats) -> float:
        error, deviation = self._hedge.update(log_prices - self._centre)
        ratios = np.append(1.0, -self._hedge.coefficients[:-1])
        self.weights = ratios / np.abs(ratios).sum()
        return error / deviation

    def describe(self) -> str:
        return f"of a Kalman hedge that remembers {self.memory:g} bars"


SPREADS: dict[str, Callable[..., Spread]] = {
    "fixed": FixedSpread,
    "forgetting": ForgettingSpread,
    "rolling": RollingSpread,
    "kalman": KalmanSpread,
    "rebased": RebasedSpread,
}
