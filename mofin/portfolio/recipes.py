"""Build a strategy again from what a saved backtest recorded of it."""

from typing import Any

from mofin.backtesting.baselines import BuyAndHold, ConstantMix, EqualWeight, InverseVolatility
from mofin.backtesting.strategy import Strategy
from mofin.core.errors import DataError
from mofin.portfolio.constraints import Constraints
from mofin.portfolio.rebalance import Rebalance

_KINDS: dict[str, type[Strategy]] = {
    f"mofin.{kind.__name__}": kind
    for kind in (BuyAndHold, ConstantMix, EqualWeight, InverseVolatility, Rebalance)
}


def rebuild(kind: str, recipe: dict[str, Any] | None) -> Strategy:
    """One of mofin's own strategies, from its keywords."""
    if recipe is None or kind not in _KINDS:
        raise DataError(
            "This run's strategy was your own code or table, which is not saved. Call "
            "mofin.orders(market, strategy) in Python."
        )
    if "constraints" in recipe:
        recipe = recipe | {"constraints": Constraints(**recipe["constraints"])}
    return _KINDS[kind](**recipe)
