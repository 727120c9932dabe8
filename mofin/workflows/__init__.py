"""Jobs that join several of portfolios, pairs, agents, tuning and bandits."""

from mofin.workflows.tuned import tune_strategy

__all__ = ["tune_strategy"]
