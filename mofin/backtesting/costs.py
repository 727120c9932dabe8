"""What trading and carrying positions cost.

A cost model's settings are fields of `Costs`, which `BacktestConfig.ledger_params` passes to the
ledger. Its formula is `trade_cost` in `engine/ledger.py`, repeated in the ledger's differentiable
twin. Optimizers and searches plan with `Costs.quote`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.backtesting.by_asset import (
    OTHERS,
    ByAsset,
    checked_levels,
    describe_levels,
    highest_level,
    level_of_others,
    levels_of,
)
from mofin.backtesting.liquidity import unit_impact
from mofin.core import Floats, Parameterised, checks
from mofin.market import Market

_BPS = 1e4  # basis points in a whole
# The costs that may differ by asset, and the most that each can be.
_MOST = {"commission_bps": 1_000, "slippage_bps": 1_000, "short_fee": 1, "impact": 100}


class CostQuote(NamedTuple):
    """What trading costs on one date. Trading x costs `rates * |x| + impact * |x| ** 1.5`.

    Both x and its cost are in money, or in fractions of equity after `for_equity`.

    Attributes:
        tickers: The assets.
        rates: Commission and slippage, as fractions of traded value: (assets,).
        impact: The coefficients of market impact, or zeros without it: (assets,).
    """

    tickers: pd.Index
    rates: Floats
    impact: Floats

    @property
    def is_free(self) -> bool:
        """Whether no trade costs anything."""
        return not (self.rates.any() or self.impact.any())

    def select(self, tickers: pd.Index) -> "CostQuote":
        """Return the quote of some of its assets.

        Args:
            tickers: Those, in the order that is wanted.
        """
        places = self.tickers.get_indexer(tickers)
        if (places < 0).any():
            raise KeyError(f"No cost is quoted for {tickers[places < 0][0]}.")
        return CostQuote(tickers, self.rates[places], self.impact[places])

    def for_equity(self, equity: float) -> "CostQuote":
        """Return the quote for changes of weight, with costs as fractions of equity.

        Args:
            equity: The account's value.
        """
        return self._replace(impact=self.impact * np.sqrt(max(equity, 0.0)))

    def average_rates(self, trades: Floats | float) -> Floats:
        """Return each trade's whole cost as a fraction of its size: (..., assets).

        Args:
            trades: (..., assets), or one size for all.
        """
        return np.asarray(self.rates + self.impact * np.sqrt(np.abs(trades)))


@dataclass(frozen=True)
class Costs(Parameterised):
    """Trading costs in basis points of traded value, and carrying costs as annual fractions.

    All but `financing_spread` may be given by ticker, as in `{"AAPL": 1, "*": 4}`. An asset that
    is not named has the number of "*", or else the default.

    Args:
        commission_bps: The broker's fee, on absolute traded value, netted per ticker.
        slippage_bps: What is lost to the spread, on the same traded value.
        short_fee: Paid on the value of short positions.
        financing_spread: Paid, over the risk-free rate, on long positions beyond equity.
        impact: Trading a value q also costs impact × σ × |q| × √(|q| / V), where σ is the asset's
            trailing volatility a bar and V its trailing median traded value. It needs volumes.
    """

    saved_as = "costs"

    commission_bps: ByAsset = 1.0
    slippage_bps: ByAsset = 4.0
    short_fee: ByAsset = 0.005
    financing_spread: float = 0.015
    impact: ByAsset = 0.0

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            levels = checked_levels(name, getattr(self, name), getattr(Costs, name), most)
            object.__setattr__(self, name, levels)
        spread = checks.number("financing_spread", self.financing_spread, 0, 1)
        object.__setattr__(self, "financing_spread", spread)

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
        """The fraction of traded value that a trade costs before impact, in an unnamed asset."""
        return (level_of_others(self.commission_bps) + level_of_others(self.slippage_bps)) / _BPS

    @property
    def lowest_rate(self) -> float:
        """The least `rate` of any asset, named or not: what no trade can cost less than."""
        return float(self.rates(pd.Index([*self.named_tickers, OTHERS])).min())

    @property
    def usual_short_fee(self) -> float:
        """The short fee of an asset that is not named."""
        return level_of_others(self.short_fee)

    @property
    def is_flat(self) -> bool:
        """Whether `rate` and `usual_short_fee` hold for every asset, at any size."""
        return not (self.has_impact or self.named_tickers)

    @property
    def has_impact(self) -> bool:
        """Whether larger trades cost more for each unit, so that the account's size matters."""
        return highest_level(self.impact) > 0

    @property
    def trades_are_free(self) -> bool:
        """Whether no trade in any asset costs anything."""
        return not any(map(highest_level, (self.commission_bps, self.slippage_bps, self.impact)))

    @property
    def named_tickers(self) -> list[str]:
        """The assets that have some cost of their own."""
        by_asset = [getattr(self, name) for name in _MOST]
        named = {ticker for levels in by_asset if isinstance(levels, Mapping) for ticker in levels}
        return sorted(named - {OTHERS})

    def rates(self, tickers: pd.Index) -> Floats:
        """Return the fraction of traded value that a trade costs before impact: (assets,).

        Args:
            tickers: The assets.
        """
        commission = levels_of(self.commission_bps, tickers)
        return (commission + levels_of(self.slippage_bps, tickers)) / _BPS

    def short_fees(self, tickers: pd.Index) -> Floats:
        """Return the fraction of its value that a short position pays in a year: (assets,).

        Args:
            tickers: The assets.
        """
        return levels_of(self.short_fee, tickers)

    def impact_by_bar(self, market: Market, first: int = 0) -> Floats:
        """Return what |q|^1.5 is multiplied by in a trade's cost: (bars from `first`, assets).

        Args:
            market: The prices and volumes, history included. No row reads a later bar.
            first: The first bar that is wanted.
        """
        tickers = market.close.columns
        if not self.has_impact:
            return np.zeros((len(market) - first, len(tickers)))
        return levels_of(self.impact, tickers) * unit_impact(market, first)

    def quote(self, market: Market) -> CostQuote:
        """Return what trading each asset costs at a market's last bar, to plan with.

        Args:
            market: The bars that are known. With impact it needs volumes.
        """
        tickers = market.close.columns
        (impact,) = self.impact_by_bar(market, len(market) - 1)
        return CostQuote(tickers, self.rates(tickers), impact)

    def itemise(
        self, paid: pd.DataFrame, shares: pd.DataFrame, prices: pd.DataFrame
    ) -> pd.DataFrame:
        """Return each bar's trading costs in money, with a column for each kind that is charged.

        Args:
            paid: What the ledger charged, dates by tickers.
            shares: The holdings after each bar, likewise.
            prices: The closes, likewise.
        """
        rates = self.rates(paid.columns)
        commission = levels_of(self.commission_bps, paid.columns)
        commission_share = commission / _BPS / np.where(rates > 0, rates, np.inf)
        amounts = paid.to_numpy()
        impact = {}
        if self.has_impact:
            # A bar's trades in an asset are charged net, as one.
            bought = np.diff(shares.to_numpy(), axis=0, prepend=0)
            at_rates = rates * np.abs(bought * prices.ffill().fillna(0).to_numpy())
            amounts = np.minimum(amounts, at_rates)
            impact["impact"] = (paid.to_numpy() - amounts).sum(axis=1)
        kinds = {
            "commission": amounts @ commission_share,
            "slippage": amounts @ (1 - commission_share),
        }
        return pd.DataFrame(kinds | impact, paid.index)

    def describe(self) -> str:
        """Return the costs in a line, for a page."""
        if self == self.none():
            return "none"
        parts = [
            f"{describe_levels(self.commission_bps, 'g')} bp commission",
            f"{describe_levels(self.slippage_bps, 'g')} bp slippage",
        ]
        if self.has_impact:
            parts.append(f"square-root impact of {describe_levels(self.impact, 'g')}")
        parts.append(f"{describe_levels(self.short_fee, '.2%')} a year on shorts")
        parts.append(f"{self.financing_spread:.2%} on borrowing")
        return ", ".join(parts)


DEFAULT_COSTS = Costs()
