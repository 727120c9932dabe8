"""The options that say how trades are made."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import mofin
from mofin.cli.options.common import Cluster, option
from mofin.cli.options.parsing import parse_fraction
from mofin.cli.output.terminal import shows_progress

if TYPE_CHECKING:
    from mofin.backtesting import Backtest, Costs, StrategyLike
    from mofin.market import Market

_PANEL = "Trading"


@dataclass(frozen=True)
class TradingOptions:
    """Costs, delay and capital."""

    commission_bps: Annotated[float, option(_PANEL, "BP", "On traded value.")] = 1.0
    slippage_bps: Annotated[float, option(_PANEL, "BP", "On traded value.")] = 4.0
    short_fee: Annotated[str, option(_PANEL, "RATE", "A year, on short positions.")] = "0.5%"
    financing_spread: Annotated[
        str, option(_PANEL, "RATE", "A year, over the risk-free rate, on borrowing.")
    ] = "1.5%"
    no_costs: Annotated[bool, option(_PANEL, None, "Set all four to zero.", "--no-costs")] = False
    delay: Annotated[int, option(_PANEL, "BARS", "From a decision to its trade.")] = 1
    capital: Annotated[float, option(_PANEL, "MONEY", "The cash to start with.")] = 1e6
    trade_from: Annotated[
        str | None, option(_PANEL, "DATE", "Start trading here; earlier bars serve as history.")
    ] = None
    jobs: Annotated[int, option(_PANEL, "N", "Processes for the fits; -1 is every core.")] = 1
    cluster: Cluster = None

    def costs(self) -> "Costs":
        """Return the same costs, for the library."""
        costs = mofin.Costs(
            commission_bps=self.commission_bps,
            slippage_bps=self.slippage_bps,
            short_fee=parse_fraction(self.short_fee, "--short-fee"),
            financing_spread=parse_fraction(self.financing_spread, "--financing-spread"),
        )
        if self.no_costs and costs != mofin.Costs():
            raise ValueError("Give --no-costs or a cost, not both.")
        return costs.none() if self.no_costs else costs

    def backtest(self, market: "Market", strategy: "StrategyLike") -> "Backtest":
        """Return a strategy's backtest under these options.

        Args:
            market: The prices.
            strategy: Whatever `mofin.backtest` takes.
        """
        return mofin.backtest(
            market,
            strategy,
            costs=self.costs(),
            delay=self.delay,
            capital=self.capital,
            start=self.trade_from,
            n_jobs=self.jobs,
            progress=shows_progress(),
        )
