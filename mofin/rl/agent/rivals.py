"""The plain strategies that an agent is compared with, besides equal weight."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from mofin.backtesting import BuyAndHold, Strategy
from mofin.core import Floats
from mofin.market import Market
from mofin.rl.inputs.statistics import LONG_HALF_LIFE, SHORT_HALF_LIFE, MarketStatistics


class _FromStatistics(Strategy):
    """Weights that are known for all bars at once."""

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame:
        statistics = MarketStatistics(market, delist_after=self.delist_after)
        return pd.DataFrame(self._weights(statistics), market.dates, market.close.columns)

    @abstractmethod
    def _weights(self, statistics: MarketStatistics) -> Floats:
        """(bars, assets)."""


class _LeastVariance(_FromStatistics):
    def _weights(self, statistics: MarketStatistics) -> Floats:
        return statistics.least_variance


class _VolatilityTarget(_FromStatistics):
    """Equal weight, cut back while its recent volatility is above its usual level."""

    def _weights(self, statistics: MarketStatistics) -> Floats:
        returns = statistics.of_market
        size = np.sqrt(returns.variance(LONG_HALF_LIFE) / returns.variance(SHORT_HALF_LIFE))
        return np.asarray(statistics.equal_weights * np.fmin(size, 1))


def rivals_of_agents(assets: int | None = None) -> dict[str, Strategy]:
    """Return them by name. None of them borrows or sells short.

    Args:
        assets: How many the agent trades, if that is known. One has no least variance.
    """
    rivals: dict[str, Strategy] = {}
    if assets != 1:
        rivals["least variance"] = _LeastVariance(every="month")
    rivals["volatility target"] = _VolatilityTarget(every="week")
    rivals["buy and hold"] = BuyAndHold()
    return rivals
