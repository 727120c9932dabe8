"""Bandits with several losses, and a strategy that splits capital with them."""

from mofin.bandits._market_of import market_of
from mofin.bandits.allocator import DEFAULT_MIN_HISTORY, Allocator
from mofin.bandits.bandit import Bandit
from mofin.bandits.contextual import ContextualGini
from mofin.bandits.methods import METHODS
from mofin.bandits.molp import MOLP, best_mixture
from mofin.bandits.ogde import MOOGDE
from mofin.bandits.results import AllocatorBacktest
from mofin.bandits.ucb import ParetoUCB1
from mofin.pareto import generalized_gini, lorenz

__all__ = [
    "DEFAULT_MIN_HISTORY",
    "METHODS",
    "MOLP",
    "MOOGDE",
    "Allocator",
    "AllocatorBacktest",
    "Bandit",
    "ContextualGini",
    "ParetoUCB1",
    "best_mixture",
    "generalized_gini",
    "lorenz",
    "market_of",
]
