"""Jobs that join several of portfolios, pairs, agents, tuning and bandits."""

from mofin.workflows.tuned import strategy_of, tune_strategy

__all__ = ["strategy_of", "tune_strategy"]
