"""mofin's own strategies, built again from what was saved of them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from mofin.backtesting import Strategy
from mofin.core import from_saved

# `from_saved` knows a class once it has been imported. These load on demand, since some are slow
# to import and one needs an extra. The baselines come with `mofin.backtesting`.
_CLASSES = {
    "allocator": ("mofin.bandits", "Allocator"),
    "rebalance": ("mofin.portfolio", "Rebalance"),
    "retrain": ("mofin.rl", "Retrain"),
    "trader": ("mofin.pairs", "Trader"),
}


def strategy_from_saved(saved: Mapping[str, Any]) -> Strategy:
    """Return a saved strategy.

    Args:
        saved: A backtest's `saved_strategy`.
    """
    if saved["type"] in _CLASSES:
        package, name = _CLASSES[saved["type"]]
        getattr(import_module(package), name)
    strategy: Strategy = from_saved(saved)
    return strategy
