"""mofin's own strategies, built again from what was saved of them."""

from collections.abc import Mapping, Set
from importlib import import_module
from typing import Any

from mofin.backtesting import Strategy
from mofin.core import from_saved
from mofin.objectives import Need

# `from_saved` knows a class once it has been imported. These load on demand, since some are slow
# to import and one needs an extra. The baselines come with `mofin.backtesting`.
_CLASSES = {
    "allocator": ("mofin.bandits", "Allocator"),
    "frontier_point": ("mofin.portfolio", "FrontierPoint"),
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
    if saved["type"] == "retrain":
        import_module("mofin.portfolio")  # for its constraints, which `mofin.rl` does not import
    strategy: Strategy = from_saved(saved)
    return strategy


def reads_benchmark(strategy: object) -> bool:
    """Return whether one of mofin's own strategies decides by the market's benchmark.

    Args:
        strategy: What a saved run follows. Fixed weights and trained agents read none.
    """
    needs_of = _NEEDS.get(getattr(strategy, "saved_as", ""))
    return needs_of is not None and Need.BENCHMARK in needs_of(strategy)


def reads_benchmark_weights(strategy: object) -> bool:
    """Return whether one of mofin's own strategies may decide by the market's benchmark weights.

    Args:
        strategy: What a saved run follows. Its objectives, limits or estimates may each read them.
    """
    kind = getattr(strategy, "saved_as", "")
    return reads_benchmark(strategy) if kind == "trader" else kind in _NEEDS


def reads_signals(strategy: Any) -> bool:
    """Return whether one of mofin's own strategies learns from whatever signals it is given.

    Args:
        strategy: What a saved run follows. A trained agent asks for its own by name.
    """
    return getattr(strategy, "saved_as", "") == "retrain" and strategy.options.network == "shared"


def _needs_of_rebalance(strategy: Any) -> Set[Need]:
    return frozenset(strategy.needs)


def _needs_of_retrain(strategy: Any) -> Set[Need]:
    from mofin.rl import objectives_for, portfolio_objectives

    objectives = portfolio_objectives(objectives_for(strategy.method, strategy.objectives))
    return {need for objective in objectives for need in objective.needs}


def _needs_of_trader(strategy: Any) -> Set[Need]:
    return {Need.BENCHMARK} if strategy.sizing.neutral == "beta" else set()


# The strategies that may read a benchmark.
_NEEDS = {
    "frontier_point": _needs_of_rebalance,
    "rebalance": _needs_of_rebalance,
    "retrain": _needs_of_retrain,
    "trader": _needs_of_trader,
}
