"""What is worth tuning in each kind of strategy, and how to build one from parameters."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from mofin.backtesting import Costs, DailyBars, Strategy, trader_of_version_1
from mofin.core import checks, listing
from mofin.market import Market

# Keywords that the builders below set themselves, so that a space may not.
_RESERVED = (
    "costs",
    "delay",
    "seed",
    "preference",
    "constraints",
    "estimates",
    "optimizer",
    "test",
)

# The longest windows. The shortest are a half and a sixth of these, which must still be usable.
_USUAL_FORMATION = DailyBars(504, fewest=184)
_USUAL_LOOKBACK = DailyBars(756, fewest=120)
_FRONTIER_POINTS = 20
_OF_BANDS = ("entry", "exit", "stop", "max_hold")
_FEWEST_TOP_COUNT = 12
_MOST_BASKETS = 200
# An agent's lookback ranges over these bars at the least, however short the market.
_SHORTEST_TRAINING = (160, 200)


@dataclass(frozen=True)
class Tunable:
    """A family of strategies.

    Attributes:
        space: The range or the choices of each parameter, as `mofin.tune` takes them.
        build: From one value of each parameter, as keywords, to a strategy.
        window: The parameter that says how many bars it needs before it can trade.
        keywords: Every parameter that a user's space may name, with its type.
        version_1: The family as stored studies of format version 1 have it, if that differs.
    """

    space: dict[str, Any]
    build: Callable[..., Strategy]
    window: str
    keywords: dict[str, Any]
    version_1: "Tunable | None" = None

    def is_fractional(self, name: str) -> bool:
        """Return whether a parameter takes the numbers between whole ones.

        Args:
            name: Any name.
        """
        return self._takes(name, float)

    def check_space(self, space: Mapping[str, Any]) -> None:
        """Refuse an unknown parameter, and a word for a switch, since even "no" would turn it on.

        Args:
            space: The range or the choices of each parameter.
        """
        for name, values in space.items():
            checks.one_of("parameter", name, self.keywords)
            if self._takes(name, bool) and isinstance(values, list | tuple):
                for value in values:
                    if isinstance(value, str):
                        raise ValueError(f"{name} must be True or False, not {value!r}.")

    def _takes(self, name: str, kind: type) -> bool:
        annotation = self.keywords.get(name)
        return annotation is kind or kind in get_args(annotation)


@dataclass(frozen=True)
class StrategyKind:
    """A kind of strategy that `tune_strategy` knows.

    Attributes:
        tunable: From the bars to tune on, the costs, the delay, the seed and the bars in a year
            that its windows should suit, to its family.
        default_objectives: What it is tuned for unless told, joined by commas.
    """

    tunable: Callable[[Market, Costs, int, int, float], Tunable]
    default_objectives: str


def _pairs(
    earlier: Market, costs: Costs, delay: int, seed: int, periods_per_year: float
) -> Tunable:
    """The windows and bands of a `Trader`."""
    from mofin.pairs import Trader

    longest = _longest_window(earlier, _USUAL_FORMATION.on_bars_of(periods_per_year))
    space = {
        "method": ["cointegration", "distance", "nsga2"],
        "count": (2, 12),
        "formation": (longest // 2, longest),
        "trading": (longest // 12, longest // 3),
        "entry": (1.0, 3.0),
        "exit": (0.0, 0.9),
        "stop": (3.5, 6.0),
    }

    def build(**parameters: Any) -> Strategy:
        if parameters.get("rule", "bands") != "bands":
            parameters = {
                name: value for name, value in parameters.items() if name not in _OF_BANDS
            }
        return Trader(costs=costs, seed=seed, **parameters)

    keywords = _keywords(space, Trader)

    def build_as_version_1(**parameters: Any) -> Strategy:
        return build(**trader_of_version_1(parameters))

    version_1 = Tunable(space, build_as_version_1, "formation", keywords)
    tickers = int(earlier.close.count(axis=1).median())
    space = space | {
        "count": (2, min(max(tickers, _FEWEST_TOP_COUNT), _MOST_BASKETS), "log"),
        "spread": ["forgetting", "fixed"],
    }
    return Tunable(space, build, "formation", keywords, version_1)


def check_bands_are_used(given: Mapping[str, Any]) -> None:
    """Refuse levels of bands in a space whose every rule would ignore them.

    Args:
        given: The user's own part of a space.
    """
    levels = [name for name in _OF_BANDS if name in given]
    if levels and "bands" not in given.get("rule", ["bands"]):
        raise ValueError(
            f'{listing(levels)} would change nothing without the rule "bands". Another rule takes '
            "its own settings, as in mofin.pairs.OptimalBands(stop=4)."
        )


def _portfolio(
    earlier: Market, costs: Costs, delay: int, seed: int, periods_per_year: float
) -> Tunable:
    """The risk that `Rebalance` sets against return, how much it minds it, and its estimates."""
    from mofin.portfolio import Constraints, Estimates, Rebalance

    def build(
        risk: str,
        caution: float,
        max_weight: float,
        mean: str,
        covariance: str,
        scenarios: str = "filtered",
        **others: Any,
    ) -> Strategy:
        others.setdefault("points", _FRONTIER_POINTS)
        return Rebalance(
            ["return", risk],
            preference={"return": 1 - caution, risk: caution},
            constraints=Constraints(max_weight=max_weight),
            estimates=Estimates(mean=mean, covariance=covariance, scenarios=scenarios),
            seed=seed,
            **others,
        )

    longest = _longest_window(earlier, _USUAL_LOOKBACK.on_bars_of(periods_per_year))
    usual_assets = max(earlier.close.count(axis=1).median(), 1)
    twice_equal_weight = float(2 / usual_assets)
    space = {
        "risk": ["volatility", "semideviation", "cvar"],
        "caution": (0.2, 1.0),
        "max_weight": (min(twice_equal_weight, 0.9), 1.0, "log"),
        "mean": ["sample", "shrunk"],
        "lookback": (longest // 6, longest),
        "every": ["month", "quarter"],
    }
    forward = space | {"mean": ["posterior", "shrunk", "sample"], "covariance": ["dynamic"]}
    keywords = _keywords(forward, Rebalance)
    on_history = partial(build, covariance="sample", scenarios="historical")
    version_1 = Tunable(space, on_history, "lookback", keywords)
    return Tunable(forward, build, "lookback", keywords, version_1)


def _agent(
    earlier: Market, costs: Costs, delay: int, seed: int, periods_per_year: float
) -> Tunable:
    """What a direct agent sees and fears. It is trained anew every quarter of the earlier bars."""
    from mofin.rl import Retrain, train

    quarter = len(earlier) // 4
    half = len(earlier) // 2

    def build(risk: str, caution: float, **others: Any) -> Strategy:
        others.setdefault("every", quarter)
        return Retrain(
            ["log_return", risk],
            preference=[1 - caution, caution],
            costs=costs,
            delay=delay,
            seed=seed,
            **others,
        )

    shortest, longest = _SHORTEST_TRAINING
    space = {
        "risk": ["variance", "downside_risk"],
        "caution": (0.0, 0.8),
        "window": (2, 30),
        "balance": ["fixed", "cagrad", "pcgrad", "nash"],
        "short": [False, True],
        "lookback": (max(quarter, shortest), max(half, longest)),
    }
    keywords = _keywords(space, Retrain, train)
    version_1 = Tunable(space, partial(build, network="mlp"), "lookback", keywords)
    return Tunable(space | {"network": ["shared"]}, build, "lookback", keywords, version_1)


def _keywords(space: dict[str, Any], *functions: Callable[..., Any]) -> dict[str, Any]:
    """The types of the names in a space, and of the other keywords that these functions take."""
    types = {name: type(values[0]) for name, values in space.items()}
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            is_free = parameter.kind is parameter.KEYWORD_ONLY and name not in _RESERVED
            if is_free:
                types.setdefault(name, parameter.annotation)
    return types


def _longest_window(earlier: Market, usual: int) -> int:
    """A window that leaves three fifths of the bars to trade on."""
    return min(usual, len(earlier) * 2 // 5)


STRATEGY_KINDS = {
    "pairs": StrategyKind(_pairs, "sharpe,max_drawdown"),
    "portfolio": StrategyKind(_portfolio, "sharpe,max_drawdown"),
    # An agent may stay in cash, which has no Sharpe ratio.
    "agent": StrategyKind(_agent, "cagr,max_drawdown"),
}
