"""mofin's own strategies, built again from what they wrote down."""

from importlib import import_module
from typing import Any

from mofin.backtesting import Strategy
from mofin.bandits import Allocator
from mofin.core import DataError
from mofin.pairs import Trader
from mofin.portfolio import (
    BuyAndHold,
    ConstantMix,
    EqualWeight,
    InverseVolatility,
    Rebalance,
)

_KINDS: dict[str, type[Strategy]] = {
    f"mofin.{kind.__name__}": kind
    for kind in (
        Allocator,
        BuyAndHold,
        ConstantMix,
        EqualWeight,
        InverseVolatility,
        Rebalance,
        Trader,
    )
}


def rebuilt(kind: str, recipe: dict[str, Any] | None) -> Strategy:
    """The strategy that a backtest's settings name."""
    if recipe is None and kind == "mofin.Allocator":
        raise DataError(
            "This run splits capital among strategies, which have no shares to order. Give each "
            "its share of the cash."
        )
    build_strategy = (
        import_module("mofin.rl").Retrain if kind == "mofin.Retrain" else _KINDS.get(kind)
    )
    if recipe is None or build_strategy is None:
        raise DataError(
            "This run's strategy used your own code, table or features, which are not saved. Call "
            "mofin.orders(market, strategy) in Python."
        )
    built: Strategy = build_strategy.from_recipe(**recipe)
    return built
