"""Saved runs, and the jobs that join several of portfolios, pairs, agents, tuning and bandits."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports

# Each job loads only the packages that it joins, so saving a frontier stays quick.
if TYPE_CHECKING:
    from mofin.workflows.agents.frontier import agent_frontier, static_portfolios
    from mofin.workflows.agents.seeds import BestOfSeeds, train_best_of_seeds
    from mofin.workflows.runs.choice import NotAFrontError, RowChoice
    from mofin.workflows.runs.commands import orders_command
    from mofin.workflows.runs.record import RunRecord
    from mofin.workflows.runs.saved_run import SavedRun
    from mofin.workflows.runs.saving import CHOSEN_FOLDER, save_backtest, save_front, save_tables
    from mofin.workflows.tuning._tune_strategy import tune_strategy
    from mofin.workflows.tuning.rows import holdout_backtest, strategy_of
    from mofin.workflows.tuning.spaces import STRATEGY_KINDS
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "agents.frontier": ["agent_frontier", "static_portfolios"],
            "agents.seeds": ["BestOfSeeds", "train_best_of_seeds"],
            "runs.choice": ["NotAFrontError", "RowChoice"],
            "runs.commands": ["orders_command"],
            "runs.record": ["RunRecord"],
            "runs.saved_run": ["SavedRun"],
            "runs.saving": ["CHOSEN_FOLDER", "save_backtest", "save_front", "save_tables"],
            "tuning._tune_strategy": ["tune_strategy"],
            "tuning.rows": ["holdout_backtest", "strategy_of"],
            "tuning.spaces": ["STRATEGY_KINDS"],
        },
    )

__all__ = [
    "CHOSEN_FOLDER",
    "STRATEGY_KINDS",
    "BestOfSeeds",
    "NotAFrontError",
    "RowChoice",
    "RunRecord",
    "SavedRun",
    "agent_frontier",
    "holdout_backtest",
    "orders_command",
    "save_backtest",
    "save_front",
    "save_tables",
    "static_portfolios",
    "strategy_of",
    "train_best_of_seeds",
    "tune_strategy",
]
