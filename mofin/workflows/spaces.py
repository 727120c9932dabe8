"""What is worth tuning in each kind of strategy, and how to build one from parameters."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from mofin.backtesting import Costs, Strategy
from mofin.market import Market

_FEWEST_TO_TRAIN = 160
_SET_HERE = ("costs", "delay", "seed", "preference", "constraints", "estimates", "test")


class Tunable(NamedTuple):
    """A space, a function from parameters to a strategy, its window, and all that it takes."""

    space: dict[str, Any]
    build: Callable[..., Strategy]
    history: str
    keywords: list[str]


def pairs(earlier: Market, costs: Costs, delay: int, seed: int) -> Tunable:
    """The windows and bands of a `Trader`."""
    from mofin.pairs import Trader

    longest = _longest(earlier, 504)
    space = {
        "method": ["cointegration", "distance", "nsga2"],
        "count": (2, 12),
        "formation": (longest // 2, longest),
        "trading": (longest // 12, longest // 3),
        "entry": (1.0, 3.0),
        "exit": (0.0, 0.9),
        "stop": (3.5, 6.0),
    }
    build = partial(Trader, costs=costs, seed=seed)
    return Tunable(space, build, "formation", _keywords(space, Trader))


def portfolio(earlier: Market, costs: Costs, delay: int, seed: int) -> Tunable:
    """The risk that `Rebalance` sets against return, how much it minds it, and its estimates."""
    from mofin.portfolio import Constraints, Estimates, Rebalance

    def build(risk: str, caution: float, max_weight: float, mean: str, **own: Any) -> Strategy:
        own.setdefault("points", 20)
        return Rebalance(
            ["return", risk],
            preference={"return": 1 - caution, risk: caution},
            constraints=Constraints(max_weight=max_weight),
            estimates=Estimates(mean=mean),
            seed=seed,
            **own,
        )

    longest, listed = _longest(earlier, 756), max(earlier.close.count(axis=1).median(), 1)
    space = {
        "risk": ["volatility", "semideviation", "cvar"],
        "caution": (0.2, 1.0),
        "max_weight": (min(float(2 / listed), 0.9), 1.0, "log"),
        "mean": ["sample", "shrunk"],
        "lookback": (longest // 6, longest),
        "every": ["month", "quarter"],
    }
    return Tunable(space, build, "lookback", _keywords(space, Rebalance))


def agent(earlier: Market, costs: Costs, delay: int, seed: int) -> Tunable:
    """What a direct agent sees and fears. It is trained anew every quarter of the earlier bars."""
    rl = import_module("mofin.rl")

    def build(risk: str, caution: float, **own: Any) -> Strategy:
        rules = {"costs": costs, "delay": delay, "seed": seed, "every": len(earlier) // 4}
        built: Strategy = rl.Retrain(
            ["log_return", risk], preference=[1 - caution, caution], **rules | own
        )
        return built

    space = {
        "risk": ["variance", "downside_risk"],
        "caution": (0.0, 0.8),
        "window": (2, 30),
        "balance": ["fixed", "cagrad", "pcgrad", "nash"],
        "short": [False, True],
        "lookback": (max(len(earlier) // 4, _FEWEST_TO_TRAIN), max(len(earlier) // 2, 200)),
    }
    return Tunable(space, build, "lookback", _keywords(space, rl.Retrain, rl.train))


def default_objectives(kind: str) -> str:
    """An agent may stay in cash, which has no Sharpe ratio."""
    return f"{'cagr' if kind == 'agent' else 'sharpe'},max_drawdown"


def _keywords(space: dict[str, Any], *takers: Callable[..., Any]) -> list[str]:
    found = (p for taker in takers for p in inspect.signature(taker).parameters.values())
    names = [p.name for p in found if p.kind is p.KEYWORD_ONLY and p.name not in _SET_HERE]
    return [*dict.fromkeys([*space, *names])]


def _longest(earlier: Market, usual: int) -> int:
    """A window that leaves most of the bars to trade on."""
    return min(usual, len(earlier) * 2 // 5)


KINDS = {kind.__name__: kind for kind in (pairs, portfolio, agent)}
