"""The options that say how trades are made."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options.common import Cluster, option
from mofin.cli.options.costs import PANEL, CostOptions
from mofin.cli.output.terminal import shows_progress

if TYPE_CHECKING:
    from mofin.backtesting import Backtest, Costs, StrategyLike
    from mofin.market import Market


@dataclass(frozen=True)
class TradingOptions(CostOptions):
    """Costs, delay and capital."""

    delay: Annotated[int, option(PANEL, "DAYS", "The wait from a decision to its trade.")] = 1
    capital: Annotated[float, option(PANEL, "MONEY", "The cash to start with.")] = 1e6
    trade_from: Annotated[
        str | None, option(PANEL, "DATE", "Start trading here; earlier dates serve as history.")
    ] = None
    jobs: Annotated[int, option(PANEL, "N", "Processes for the fits; -1 is every core.")] = 1
    cluster: Cluster = None

    def backtest(
        self, market: "Market", strategy: "StrategyLike", in_sample: bool = False
    ) -> "Backtest":
        """Return a strategy's backtest under these options.

        Args:
            market: The prices.
            strategy: Whatever `mofin.backtest` takes.
            in_sample: Allow the bars that the strategy was chosen on.
        """
        return mofin.backtest(market, strategy, in_sample=in_sample, **self.keywords())

    def keywords(self) -> dict[str, Any]:
        """Return the keywords that `mofin.backtest` and `portfolio.walk_forward` take."""
        return {
            "costs": self.costs(),
            "delay": self.delay,
            "capital": self.capital,
            "start": self.trade_from,
            "n_jobs": self.jobs,
            "progress": shows_progress(),
        }


@dataclass(frozen=True)
class BacktestOptions(TradingOptions):
    """The same for one backtest, which may also be run with other capitals."""

    capacity: Annotated[
        bool,
        option(
            PANEL,
            None,
            "Find the capital at which the excess return is gone. It implies --impact 1.",
            "--capacity",
        ),
    ] = False
    capacity_against: Annotated[
        str | None, option(PANEL, "WHAT", "benchmark or cash: the benchmark if there is one.")
    ] = None

    def __post_init__(self) -> None:
        if self.capacity_against is not None and not self.capacity:
            raise ValueError("--capacity-against needs --capacity.")

    def costs(self, usual: "Costs | None" = None) -> "Costs":
        costs = super().costs(usual)
        return replace(costs, impact=1.0) if self.capacity and not self.impact else costs

    def backtest(
        self, market: "Market", strategy: "StrategyLike", in_sample: bool = False
    ) -> "Backtest":
        if not self.capacity:
            return super().backtest(market, strategy, in_sample)
        from mofin.backtesting import capacity

        return capacity(
            market, strategy, against=self.capacity_against, in_sample=in_sample, **self.keywords()
        )
