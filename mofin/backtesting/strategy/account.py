"""What a policy knows of its own account."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from mofin.backtesting.strategy.decisions import Decision
from mofin.core import Floats


class Fill(NamedTuple):
    """One leg of a share order, as it was filled.

    Attributes:
        date: The bar.
        ticker: The asset.
        shares: Bought, or sold if negative.
        price: The adjusted close.
        tag: The position that it belongs to.
        reason: Why it was ordered.
    """

    date: pd.Timestamp
    ticker: str
    shares: float
    price: float
    tag: str
    reason: str


@dataclass(eq=False)
class Book:
    """The account at the close of a bar, after that bar's trades.

    Attributes:
        date: The bar.
        cash: The money held, proceeds of short sales included.
        equity: The cash plus the value of all positions.
        positions: The shares held under each tag, by ticker.
        pending: Decisions that have not traded yet, oldest first.
        fills: Every share order filled so far.
        memory: Yours to keep anything in. Unlike a policy, it lasts through refits.
        share_array: `shares` as a NumPy array, in the order of the market's tickers: (assets,).
        price_array: `prices` in the same way, but with 0 before an asset's first: (assets,).
    """

    date: pd.Timestamp
    cash: float
    equity: float
    positions: Mapping[str, Mapping[str, float]]
    pending: Sequence[Decision]
    fills: Sequence[Fill]
    memory: dict[str, Any]
    share_array: Floats
    price_array: Floats
    _tickers: pd.Index

    @cached_property
    def shares(self) -> pd.Series:
        """Shares held, by ticker."""
        return pd.Series(self.share_array, self._tickers)

    @cached_property
    def weights(self) -> pd.Series:
        """Each position as a fraction of equity, as it has drifted."""
        return pd.Series(self.share_array * self.price_array / self.equity, self._tickers)

    @cached_property
    def prices(self) -> pd.Series:
        """The last price of each ticker, and NaN before its first."""
        return pd.Series(self.price_array, self._tickers).where(self.price_array > 0)
