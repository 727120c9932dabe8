"""What rewards are told about one bar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats
from mofin.market import Market

_ESTIMATE_BARS = 63
_LEAST_GROWTH = 1e-6  # so that ruin is a large loss, and not an infinite one


class Estimates:
    """Trailing estimates for each bar and asset, which use no later bar."""

    def __init__(self, market: Market) -> None:
        self._market = market

    @cached_property
    def betas(self) -> Floats:
        """Against the benchmark, or else equal weight; 1 until there is history."""
        market, returns = self._market, self._market.returns
        index = (
            returns.mean(axis=1)
            if market.benchmark is None
            else market.benchmark.dropna().pct_change()
        )
        index = index.reindex(returns.index)
        recent = returns.ewm(span=2 * _ESTIMATE_BARS, min_periods=5)
        betas = pd.DataFrame(recent.cov(index)).div(
            index.ewm(span=2 * _ESTIMATE_BARS).var(), axis=0
        )
        known: Floats = betas.reindex(market.dates).to_numpy()
        return np.nan_to_num(known, nan=1, posinf=1, neginf=1)

    @cached_property
    def traded_values(self) -> Floats:
        """The median of recent bars."""
        if (traded := self._market.traded_value) is None:
            raise DataError("liquidity needs volumes, and this market has only prices.")
        return traded.rolling(_ESTIMATE_BARS, min_periods=1).median().fillna(0).to_numpy()


@dataclass(eq=False)
class Step:
    """One bar of a batch of accounts. Every array has a row per account.

    Attributes:
        returns: The net simple return.
        equity: After the bar, as a multiple of starting capital.
        turnover: The fraction of equity traded.
        weights, weights_before: By asset, after and before the bar.
    """

    returns: Floats
    equity: Floats
    turnover: Floats
    weights: Floats
    weights_before: Floats
    _estimate: Callable[[str], Floats]

    @property
    def log_returns(self) -> Floats:
        """ln(1 + return)."""
        return np.log1p(np.maximum(self.returns, _LEAST_GROWTH - 1))

    @property
    def betas(self) -> Floats:
        """Each asset's trailing beta."""
        return self._estimate("betas")

    @property
    def traded_values(self) -> Floats:
        """Each asset's trailing median traded value."""
        return self._estimate("traded_values")
