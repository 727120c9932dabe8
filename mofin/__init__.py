"""mofin: multi-objective finance research."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from mofin import backtesting, balancing, bandits, pairs, portfolio, rl, tuning, workflows
    from mofin.backtesting import (
        Backtest,
        Close,
        Costs,
        Hold,
        Margin,
        Order,
        Policy,
        Strategy,
        backtest,
        check_lookahead,
        compare,
        orders,
    )
    from mofin.core.errors import DataError, InfeasibleError, MofinError
    from mofin.forecasting import Forecast
    from mofin.market import Market, Moments, load
    from mofin.market.yahoo import download
    from mofin.objectives import Objective, Score
    from mofin.pareto import Front, Goal
    from mofin.portfolio import Constraints, Estimates, frontier
    from mofin.tuning import tune

__all__ = [
    "Backtest",
    "Close",
    "Constraints",
    "Costs",
    "DataError",
    "Estimates",
    "Forecast",
    "Front",
    "Goal",
    "Hold",
    "InfeasibleError",
    "Margin",
    "Market",
    "MofinError",
    "Moments",
    "Objective",
    "Order",
    "Policy",
    "Score",
    "Strategy",
    "backtest",
    "backtesting",
    "balancing",
    "bandits",
    "check_lookahead",
    "compare",
    "download",
    "frontier",
    "load",
    "orders",
    "pairs",
    "portfolio",
    "rl",
    "tune",
    "tuning",
    "workflows",
]

# Names load on first use, which keeps `import mofin` and `mofin --help` quick.
_EXPORTS = {
    "backtesting": "Backtest Close Costs Hold Margin Order Policy Strategy backtest "
    "check_lookahead compare orders",
    "core.errors": "DataError InfeasibleError MofinError",
    "forecasting": "Forecast",
    "market": "Market Moments load",
    "market.yahoo": "download",
    "objectives": "Objective Score",
    "pareto": "Front Goal",
    "portfolio": "Constraints Estimates frontier",
    "tuning": "tune",
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # hidden, or type checkers would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(import_module(f"mofin.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"mofin.{name}")
        raise AttributeError(f"module 'mofin' has no attribute {name!r}")
