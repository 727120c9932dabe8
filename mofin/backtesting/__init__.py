"""One ledger, the Strategy protocol, walk-forward runs and what their results are worth."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.backtesting._backtest import backtest
from mofin.backtesting._backtest_variants import Variants, backtest_variants
from mofin.backtesting._capacity import capacity
from mofin.backtesting.analysis._compare import compare
from mofin.backtesting.analysis.comparison import Comparison
from mofin.backtesting.analysis.lookahead import check_lookahead
from mofin.backtesting.analysis.merged_notes import merged_notes
from mofin.backtesting.analysis.metrics import METRIC_UNITS, RETURN_SERIES_NEEDS, PerformanceMetrics
from mofin.backtesting.analysis.migrations import strategy_from_version_1, trader_of_version_1
from mofin.backtesting.analysis.packing import pack_backtests, unpack_backtest
from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.analysis.significance import (
    block_resamples,
    deflated_sharpes,
    overfitting_probability,
)
from mofin.backtesting.capacity_curve import CapacityCurve
from mofin.backtesting.config import BacktestConfig, LedgerParams
from mofin.backtesting.cost_notes import notes_on_named_tickers
from mofin.backtesting.costs import DEFAULT_COSTS, CostQuote, Costs
from mofin.backtesting.data_settings import DataSettings, bar_size_of
from mofin.backtesting.events import EventKind
from mofin.backtesting.live._orders import orders
from mofin.backtesting.live.order_table import Orders
from mofin.backtesting.margin import DebtMargin, Margin, MarginRule, Requirement
from mofin.backtesting.report.attribution_tables import attribution_finding, attribution_table
from mofin.backtesting.report.metric_words import luck_clause
from mofin.backtesting.report.summary_tables import (
    benchmark_tables,
    performance_table,
    trading_table,
)
from mofin.backtesting.report.tear_sheet import (
    compare_with_baselines,
    tear_sheet,
    verdict,
)
from mofin.backtesting.report.verdict import EQUAL_WEIGHT
from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.bands import weights_to_trade_from
from mofin.backtesting.strategy.base import Policy, Strategy
from mofin.backtesting.strategy.baselines import (
    BuyAndHold,
    ConstantMix,
    EqualWeight,
    InverseVolatility,
    StrategyLike,
)
from mofin.backtesting.strategy.decisions import Close, Compromise, Decision, Hold, Order
from mofin.backtesting.strategy.schedule import Schedule
from mofin.backtesting.strategy.windows import DailyBars

# The ledger loads numba, which opening a saved result does not need.
if TYPE_CHECKING:
    from mofin.backtesting.engine import ledger
else:
    __getattr__, __dir__ = lazy_exports(__name__, {"engine.ledger": ["ledger"]})

__all__ = [
    "DEFAULT_COSTS",
    "EQUAL_WEIGHT",
    "METRIC_UNITS",
    "RETURN_SERIES_NEEDS",
    "Backtest",
    "BacktestConfig",
    "Book",
    "BuyAndHold",
    "CapacityCurve",
    "Close",
    "Comparison",
    "Compromise",
    "ConstantMix",
    "CostQuote",
    "Costs",
    "DailyBars",
    "DataSettings",
    "DebtMargin",
    "Decision",
    "EqualWeight",
    "EventKind",
    "Hold",
    "InverseVolatility",
    "LedgerParams",
    "Margin",
    "MarginRule",
    "Order",
    "Orders",
    "PerformanceMetrics",
    "Policy",
    "Requirement",
    "Schedule",
    "Strategy",
    "StrategyLike",
    "Variants",
    "attribution_finding",
    "attribution_table",
    "backtest",
    "backtest_variants",
    "bar_size_of",
    "benchmark_tables",
    "block_resamples",
    "capacity",
    "check_lookahead",
    "compare",
    "compare_with_baselines",
    "deflated_sharpes",
    "ledger",
    "luck_clause",
    "merged_notes",
    "notes_on_named_tickers",
    "orders",
    "overfitting_probability",
    "pack_backtests",
    "performance_table",
    "strategy_from_version_1",
    "tear_sheet",
    "trader_of_version_1",
    "trading_table",
    "unpack_backtest",
    "verdict",
    "weights_to_trade_from",
]
