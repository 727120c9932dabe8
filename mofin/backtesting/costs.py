"""What trading and carrying positions cost.

A cost model's settings are fields of `Costs`, which `BacktestConfig.ledger_params` passes to the
ledger. Its formula is `trade_cost` in `engine/ledger.py`, repeated in the ledger's differentiable
twin. `Costs.rate` is the flat estimate that optimizers and searches plan with.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Parameterised, checks

_BPS = 1e4  # basis points in a whole
_MOST_BPS = 1_000


@dataclass(frozen=True)
class Costs(Parameterised):
    """Trading costs in basis points of traded value, and carrying costs as annual fractions.

    Args:
        commission_bps: The broker's fee, on absolute traded value, netted per ticker.
        slippage_bps: What is lost to the spread, on the same traded value.
        short_fee: Paid on the value of short positions.
        financing_spread: Paid, over the risk-free rate, on long positions beyond equity.
    """

    saved_as = "costs"

    commission_bps: float = 1.0
    slippage_bps: float = 4.0
    short_fee: float = 0.005
    financing_spread: float = 0.015

    def __post_init__(self) -> None:
        largest = {
            "commission_bps": _MOST_BPS,
            "slippage_bps": _MOST_BPS,
            "short_fee": 1,
            "financing_spread": 1,
        }
        for name, most in largest.items():
            object.__setattr__(self, name, checks.number(name, getattr(self, name), 0, most))

    @classmethod
    def none(cls) -> Self:
        """Return costs of zero."""
        return cls(commission_bps=0, slippage_bps=0, short_fee=0, financing_spread=0)

    @classmethod
    def checked(cls, costs: object) -> Self:
        """Return a user's argument, if it is a `Costs`.

        Args:
            costs: Whatever was passed as `costs`.
        """
        if not isinstance(costs, cls):
            raise TypeError("costs must be a mofin.Costs(...); mofin.Costs.none() has none.")
        return costs

    @property
    def rate(self) -> float:
        """The fraction of traded value that a trade costs."""
        return (self.commission_bps + self.slippage_bps) / _BPS

    def rates(self, tickers: pd.Index) -> Floats:
        """Return the fraction of traded value that a trade in each asset costs: (assets,).

        Args:
            tickers: The assets.
        """
        return np.full(len(tickers), self.rate)

    def itemise(self, paid: pd.DataFrame) -> pd.DataFrame:
        """Return each bar's trading costs in money, with a column for each kind.

        Args:
            paid: What the ledger charged, dates by tickers.
        """
        rates = self.rates(paid.columns)
        commission_share = self.commission_bps / _BPS / np.where(rates > 0, rates, np.inf)
        amounts = paid.to_numpy()
        kinds = {
            "commission": amounts @ commission_share,
            "slippage": amounts @ (1 - commission_share),
        }
        return pd.DataFrame(kinds, paid.index)

    def describe(self) -> str:
        """Return the costs in a line, for a page."""
        if self == self.none():
            return "none"
        return (
            f"{self.commission_bps:g} bp commission, {self.slippage_bps:g} bp slippage, "
            f"{self.short_fee:.2%} a year on shorts, {self.financing_spread:.2%} on borrowing"
        )


DEFAULT_COSTS = Costs()
