"""What rewards are told about one bar."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices
from mofin.market import Market

LEAST_GROWTH = 1e-6  # so that ruin is a large loss, and not an infinite one
_ESTIMATE_BARS = 63
_FEWEST_BARS_FOR_BETA = 5


class TrailingEstimates:
    """Estimates for each bar and asset, which use no later bar. Each is computed on first use.

    Args:
        market: The bars that the accounts step through.
    """

    def __init__(self, market: Market) -> None:
        self._market = market

    @cached_property
    def betas(self) -> Floats:
        """Against the benchmark, or else equal weight; 1 until there is history: (bars, assets)."""
        market = self._market
        returns = market.returns
        if market.benchmark is None:
            index_returns = market.mean_over_members(returns)
        else:
            index_returns = market.benchmark.dropna().pct_change()
        index_returns = index_returns.reindex(returns.index)
        span = 2 * _ESTIMATE_BARS
        covariances = returns.ewm(span=span, min_periods=_FEWEST_BARS_FOR_BETA).cov(index_returns)
        betas = pd.DataFrame(covariances).div(index_returns.ewm(span=span).var(), axis=0)
        by_bar: Floats = betas.reindex(market.dates).to_numpy()
        return np.nan_to_num(by_bar, nan=1, posinf=1, neginf=1)

    @cached_property
    def traded_values(self) -> Floats:
        """The median traded value of recent bars: (bars, assets)."""
        traded = self._market.traded_value
        if traded is None:
            raise DataError("liquidity needs volumes, and this market has only prices.")
        return traded.rolling(_ESTIMATE_BARS, min_periods=1).median().fillna(0).to_numpy()


@dataclass(eq=False)
class Step:
    """One bar of a batch of accounts.

    Attributes:
        returns: The net simple return, (accounts,).
        equity: After the bar, as a multiple of starting capital, (accounts,).
        turnover: The fraction of equity traded, (accounts,).
        weights: After the bar, (accounts, assets).
        weights_before: Before the bar, (accounts, assets).
    """

    returns: Floats
    equity: Floats
    turnover: Floats
    weights: Floats
    weights_before: Floats
    # A backtest has neither the estimates nor each account's place in them.
    _estimates: TrailingEstimates | None = None
    _bars: Indices | None = None

    @property
    def log_returns(self) -> Floats:
        """ln(1 + return): (accounts,)."""
        return np.log1p(np.maximum(self.returns, LEAST_GROWTH - 1))

    @property
    def betas(self) -> Floats:
        """Each asset's trailing beta: (accounts, assets)."""
        return self._estimates_for("betas").betas[self._bars]

    @property
    def traded_values(self) -> Floats:
        """Each asset's trailing median traded value: (accounts, assets)."""
        return self._estimates_for("traded_values").traded_values[self._bars]

    def _estimates_for(self, wanted: str) -> TrailingEstimates:
        if self._estimates is None:
            raise ValueError(
                f"A reward with a state cannot read {wanted}, which a backtest does not keep."
            )
        return self._estimates
