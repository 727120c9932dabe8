"""Jobs that join several of portfolios, pairs, agents, tuning and bandits."""

from mofin.workflows.recipes import rebuilt
from mofin.workflows.spaces import KINDS, default_objectives
from mofin.workflows.static_rivals import static_portfolios
from mofin.workflows.tuned import strategy_of, tune_strategy

__all__ = [
    "KINDS",
    "default_objectives",
    "rebuilt",
    "static_portfolios",
    "strategy_of",
    "tune_strategy",
]
