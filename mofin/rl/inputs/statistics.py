"""Running statistics of a market. The value at a bar uses only the bars up to it."""

from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices, Mask
from mofin.market import Market, default_delist_after, is_listed, is_priced
from mofin.rl.envs.features import features_at
from mofin.rl.inputs.least_variance import least_variance_weights

WARM_UP_BARS = 20  # the returns that an asset needs before its inputs count
INPUT_LIMIT = 4.0  # every input is clipped to this many standard deviations
SHORT_HALF_LIFE = 20
LONG_HALF_LIFE = 250

_LARGEST_RETURN = 0.5  # so that one bad price cannot fill a volatility for years
_LEAST_MOVING_SHARE = 0.2  # of the recent bars, for a price that is not stale
_LEAST_RELATIVE_VOLATILITY = 0.05  # of the market's, so that 1 / volatility stays in bounds


def running_mean(values: Floats, half_life: float) -> Floats:
    """Return the exponential mean of each column so far, skipping NaN: (bars, columns).

    Args:
        values: (bars, columns).
        half_life: The bars after which a value counts half.
    """
    table = pd.DataFrame(values, copy=False)
    return table.ewm(halflife=half_life, ignore_na=True).mean().to_numpy()


def lagged(values: Floats, bars: int, fill: float = 0.0) -> Floats:
    """Return the values of some bars earlier, in the same shape.

    Args:
        values: With bars first.
        bars: How many earlier.
        fill: What stands for the bars before the first.
    """
    earlier = np.full_like(values, fill)
    earlier[bars:] = values[: max(len(values) - bars, 0)]
    return earlier


class ReturnSeries:
    """Returns, with their volatility.

    Args:
        returns: NaN where there is none: (bars, columns).
        least_volatility: A floor under the volatility: a number, or (bars, 1).
    """

    def __init__(self, returns: Floats, least_volatility: Floats | float = 1e-12) -> None:
        self.returns = returns
        self._least_volatility = least_volatility
        self._variances: dict[float, Floats] = {}

    def variance(self, half_life: float) -> Floats:
        """Return the running mean of squared returns: (bars, columns).

        Args:
            half_life: The bars after which a return counts half.
        """
        if half_life not in self._variances:
            variance = running_mean(self.returns**2, half_life)
            self._variances[half_life] = np.maximum(variance, self._least_volatility**2)
        return self._variances[half_life]

    @cached_property
    def volatility(self) -> Floats:
        """A forecast for the next bar, half from recent bars and half from older ones."""
        return np.sqrt((self.variance(SHORT_HALF_LIFE) + self.variance(LONG_HALF_LIFE)) / 2)

    @cached_property
    def standardised(self) -> Floats:
        """Each return over the volatility forecast before it, clipped, and 0 where unknown."""
        scores = self.returns / lagged(self.volatility, 1, np.nan)
        return np.nan_to_num(scores, copy=False).clip(-INPUT_LIMIT, INPUT_LIMIT)


class WeightsRule(Protocol):
    """A `Tilt`, as far as the statistics need to know it."""

    def weights(self, statistics: "MarketStatistics") -> Floats: ...


class MarketStatistics:
    """What the inputs of a shared policy are made from. Each part is computed on first use.

    Args:
        market: The prices, with as much history as there is.
        features: The user's own columns by date, or None.
        delist_after: The bars without a price after which an asset is no longer held.
        periods_per_year: The bars in a year, if the market's own count would look ahead.

    Attributes:
        tradable: Which assets are listed members, with a price that still moves: (bars, assets).
        seasoned: Which of those have enough history and risk for their inputs: (bars, assets).
        equal_weights: The same weight in each tradable asset: (bars, assets).
        of_market: The returns of those weights.
        of_assets: Each asset's own returns.
    """

    def __init__(
        self,
        market: Market,
        features: pd.DataFrame | None = None,
        delist_after: int | None = None,
        periods_per_year: float | None = None,
    ) -> None:
        self.market = market
        self.features = features
        self.periods_per_year = periods_per_year or market.periods_per_year
        self._tilt_weights: dict[WeightsRule, Floats] = {}
        close = market.close.to_numpy()
        before = lagged(market.close.ffill().to_numpy(), 1, np.nan)
        returns = close / np.where(before > 0, before, np.nan) - 1
        returns = returns.clip(-_LARGEST_RETURN, _LARGEST_RETURN)
        usual_wait = default_delist_after(self.periods_per_year)
        wait = delist_after or usual_wait
        self.tradable = is_listed(close, wait)
        # A halted price does not move either, and is waited for as long as the run says.
        self.tradable &= _is_moving(close, returns, max(wait, usual_wait))
        if market.members is not None:
            self.tradable &= market.members.to_numpy()
        has_return = ~np.isnan(returns)
        self.seasoned = self.tradable & (has_return.cumsum(axis=0) >= WARM_UP_BARS)
        self.equal_weights = self.tradable / np.maximum(self.tradable.sum(axis=1, keepdims=True), 1)

        held = lagged(self.equal_weights, 1)
        market_returns = np.nansum(held * returns, axis=1, keepdims=True)
        market_returns[~(has_return & (held > 0)).any(axis=1)] = np.nan
        self.of_market = ReturnSeries(market_returns)
        self._least_volatility = _LEAST_RELATIVE_VOLATILITY * self.of_market.volatility
        self.of_assets = ReturnSeries(returns, self._least_volatility)
        # A fund of bills is all but cash. Sized by its volatility, it would swamp every other bet.
        self.seasoned &= self.of_assets.variance(LONG_HALF_LIFE) > self._least_volatility**2

    def weights_of(self, tilt: WeightsRule) -> Floats:
        """Return a tilt's weights in single precision, computed once: (bars, assets).

        Args:
            tilt: Anything that makes weights from these statistics.
        """
        if tilt not in self._tilt_weights:
            self._tilt_weights[tilt] = np.ascontiguousarray(tilt.weights(self), np.float32)
        return self._tilt_weights[tilt]

    def overrule(self, tilt: WeightsRule, bars: Indices, weights: Floats) -> None:
        """Make `weights_of` give other weights for a tilt at some bars.

        Args:
            tilt: One that was fitted on those bars, and would flatter them.
            bars: Their positions.
            weights: What stands for its weights there: (bars, assets).
        """
        self.weights_of(tilt)[bars] = weights

    @cached_property
    def beta(self) -> Floats:
        """Each asset's beta to equal weight, which starts at 1: (bars, assets)."""
        returns = self.of_assets.returns
        market = self.of_market.returns
        covariance = running_mean(returns * market, LONG_HALF_LIFE)
        variance = running_mean(np.where(np.isnan(returns), np.nan, market**2), LONG_HALF_LIFE)
        measured = np.divide(covariance, variance, out=np.ones_like(variance), where=variance > 0)
        seen = (~np.isnan(returns)).cumsum(axis=0)
        return np.asarray(1 + (measured - 1) * seen / (seen + WARM_UP_BARS))

    @cached_property
    def of_residuals(self) -> ReturnSeries:
        """Each asset's returns, less its beta times the market's."""
        explained = lagged(self.beta, 1, 1.0) * self.of_market.returns
        return ReturnSeries(self.of_assets.returns - explained, self._least_volatility)

    @cached_property
    def least_variance(self) -> Floats:
        """The long-only portfolio of least variance, refitted each month: (bars, assets)."""
        return least_variance_weights(
            self.of_assets.returns, self.tradable, self.market.dates, self.periods_per_year
        )

    @cached_property
    def feature_table(self) -> pd.DataFrame:
        """The user's features as they were known at each bar."""
        names = pd.Index([]) if self.features is None else self.features.columns
        values = features_at(self.features, self.market.dates)
        return pd.DataFrame(values, self.market.dates, names)


def _is_moving(close: Floats, returns: Floats, frozen_after: int) -> Mask:
    """Where a price has neither frozen nor been unchanged on nearly all recent bars."""
    if not (returns == 0).any():
        return np.ones(close.shape, bool)
    changes = np.where(is_priced(close) & (returns != 0), 1.0, np.nan)
    moved_lately = is_listed(changes, frozen_after)
    moving_share = running_mean(np.where(np.isnan(returns), np.nan, returns != 0), LONG_HALF_LIFE)
    is_young = (~np.isnan(returns)).cumsum(axis=0) < WARM_UP_BARS
    return np.asarray(moved_lately & (is_young | (moving_share > _LEAST_MOVING_SHARE)))
