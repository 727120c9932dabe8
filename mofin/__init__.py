"""mofin: multi-objective finance research."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names load on first use, which keeps `import mofin` and `mofin --help` quick.
if TYPE_CHECKING:
    from mofin import backtesting, balancing, bandits, pairs, portfolio, rl, tuning, workflows
    from mofin.backtesting import (
        Backtest,
        BacktestConfig,
        Close,
        Costs,
        DebtMargin,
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
    from mofin.core import DataError, DataWarning, InfeasibleError, MofinError
    from mofin.forecasting import Forecast
    from mofin.market import Market, Moments, download, load
    from mofin.objectives import Objective, Score
    from mofin.pareto import Front, Goal
    from mofin.portfolio import Constraints, Estimates, frontier, optimize, stress
    from mofin.tuning import tune
else:
    from mofin._lazy import lazy_exports

    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "backtesting": [
                "Backtest",
                "BacktestConfig",
                "Close",
                "Costs",
                "DebtMargin",
                "Hold",
                "Margin",
                "Order",
                "Policy",
                "Strategy",
                "backtest",
                "check_lookahead",
                "compare",
                "orders",
            ],
            "core": ["DataError", "DataWarning", "InfeasibleError", "MofinError"],
            "forecasting": ["Forecast"],
            "market": ["Market", "Moments", "download", "load"],
            "objectives": ["Objective", "Score"],
            "pareto": ["Front", "Goal"],
            "portfolio": ["Constraints", "Estimates", "frontier", "optimize", "stress"],
            "tuning": ["tune"],
        },
    )

__all__ = [
    "Backtest",
    "BacktestConfig",
    "Close",
    "Constraints",
    "Costs",
    "DataError",
    "DataWarning",
    "DebtMargin",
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
    "optimize",
    "orders",
    "pairs",
    "portfolio",
    "rl",
    "stress",
    "tune",
    "tuning",
    "workflows",
]
