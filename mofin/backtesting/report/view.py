"""What pages and tables read of a backtest, which cannot be imported here: it imports them."""

from typing import Protocol

import pandas as pd

from mofin.backtesting.analysis.benchmark import BacktestBenchmark
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.capacity_curve import CapacityCurve
from mofin.backtesting.config import BacktestConfig
from mofin.pareto import Groupings
from mofin.reporting import Block, Command


class BacktestView(Protocol):
    """What a page reads of a `Backtest`, which explains each part."""

    name: str
    config: BacktestConfig
    facts: dict[str, str]
    notes: list[str]
    accounts: pd.DataFrame
    fills: pd.DataFrame
    events: pd.DataFrame
    prices: pd.DataFrame
    benchmark: BacktestBenchmark | None
    groups: Groupings

    @property
    def equity(self) -> pd.Series: ...
    @property
    def returns(self) -> pd.Series: ...
    @property
    def weights(self) -> pd.DataFrame: ...
    @property
    def trades(self) -> pd.DataFrame: ...
    @property
    def costs(self) -> pd.DataFrame: ...
    @property
    def capacity(self) -> CapacityCurve | None: ...
    @property
    def baselines(self) -> pd.DataFrame: ...
    @property
    def metrics(self) -> PerformanceMetrics: ...
    def returns_of(self, equity: pd.Series) -> pd.Series: ...
    def summary(self) -> pd.Series: ...
    def attribution(self, by: str | None = None) -> pd.DataFrame: ...
    @property
    def trades_spreads(self) -> bool:
        """Whether it is judged against cash whatever its net exposure was."""

    def finding(self, verdict: str) -> str: ...
    def orders_command(self) -> Command | None: ...
    def own_blocks(self) -> list[Block]: ...
