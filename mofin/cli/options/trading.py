"""The options that say how trades are made."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options.common import Cluster, option
from mofin.cli.options.costs import PANEL, CostOptions
from mofin.cli.output.terminal import shows_progress

if TYPE_CHECKING:
    from mofin.backtesting import Backtest, StrategyLike
    from mofin.market import Market


@dataclass(frozen=True)
class TradingOptions(CostOptions):
    """Costs, delay and capital."""

    delay: Annotated[int, option(PANEL, "BARS", "From a decision to its trade.")] = 1
    capital: Annotated[float, option(PANEL, "MONEY", "The cash to start with.")] = 1e6
    trade_from: Annotated[
        str | None, option(PANEL, "DATE", "Start trading here; earlier bars serve as history.")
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
