"""mofin's own strategies, built again from what they wrote down."""

from importlib import import_module
from typing import Any

from mofin.backtesting import Strategy
from mofin.core import DataError, from_saved

_HOMES = {"allocator": "bandits", "rebalance": "portfolio", "retrain": "rl", "trader": "pairs"}


def rebuilt(saved: dict[str, Any] | None, why_not_saved: str = "") -> Strategy:
    """The strategy that a backtest saved."""
    if saved is None:
        raise DataError(f"{why_not_saved} Call mofin.orders(market, strategy) in Python.".strip())
    # A class is known to `from_saved` once it has been imported.
    package = import_module(f"mofin.{_HOMES.get(saved['type'], 'backtesting')}")
    getattr(package, "Retrain", None)
    strategy: Strategy = from_saved(saved)
    return strategy
