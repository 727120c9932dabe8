"""One ledger, the Strategy protocol, walk-forward runs and what their results are worth."""

from mofin.backtesting.baselines import BuyAndHold, ConstantMix, EqualWeight, InverseVolatility
from mofin.backtesting.book import Book
from mofin.backtesting.comparison import Comparison, compare
from mofin.backtesting.costs import Costs
from mofin.backtesting.decisions import Close, Hold, Order
from mofin.backtesting.lookahead import check_lookahead
from mofin.backtesting.margin import Margin
from mofin.backtesting.next_orders import orders
from mofin.backtesting.result import Backtest
from mofin.backtesting.running import backtest
from mofin.backtesting.strategy import Policy, Strategy

__all__ = [
    "Backtest",
    "Book",
    "BuyAndHold",
    "Close",
    "Comparison",
    "ConstantMix",
    "Costs",
    "EqualWeight",
    "Hold",
    "InverseVolatility",
    "Margin",
    "Order",
    "Policy",
    "Strategy",
    "backtest",
    "check_lookahead",
    "compare",
    "orders",
]
