"""Plain strategies, which any other has to beat."""

from typing import Any

import pandas as pd

from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.decisions import ByTicker, Decision, Hold
from mofin.market import Market
from mofin.objectives import NO_RISK

_GIVEN = "The weights were given. If these bars helped to choose them, the result is in sample."


class EqualWeight(Strategy):
    """The same weight in every asset that is trading."""

    def __init__(self, every: str | int = "month") -> None:
        super().__init__(every=every)

    def fit(self, past: Market) -> Decision:
        return dict.fromkeys(past.tickers, 1 / len(past.tickers))

    def describe(self) -> str:
        return "equal weight"

    def recipe(self) -> dict[str, Any]:
        return {"every": self.every}


class InverseVolatility(Strategy):
    """Weights in proportion to 1 / volatility. A price that has not moved gets none."""

    def __init__(self, lookback: int = 252, every: str | int = "month") -> None:
        super().__init__(every=every, lookback=lookback)

    def fit(self, past: Market) -> Decision:
        volatility = past.returns.std()
        inverse = 1 / volatility[volatility > NO_RISK]
        return inverse / inverse.sum() if len(inverse) else Hold("No price has moved.")

    def describe(self) -> str:
        return "inverse volatility"

    def recipe(self) -> dict[str, Any]:
        return {"lookback": self.lookback, "every": self.every}


class ConstantMix(Strategy):
    """Trade back to the same weights on a schedule."""

    def __init__(self, weights: ByTicker, every: str | int = "month") -> None:
        super().__init__(every=every)
        self.weights = pd.Series(weights, dtype=float)

    def fit(self, past: Market) -> Decision:
        return self.weights

    def describe(self) -> str:
        return "fixed weights"

    def cautions(self) -> list[str]:
        return [_GIVEN]

    def recipe(self) -> dict[str, Any]:
        return {"weights": self.weights.fillna(0).to_dict(), "every": self.every}


class BuyAndHold(Strategy):
    """Buy once and never trade again: these weights, or else equal ones."""

    every = "never"

    def __init__(self, weights: ByTicker | None = None) -> None:
        self._first = EqualWeight() if weights is None else ConstantMix(weights)

    def fit(self, past: Market) -> Decision:
        return self._first.fit(past)

    def describe(self) -> str:
        return "buy and hold"

    def cautions(self) -> list[str]:
        return self._first.cautions()

    def recipe(self) -> dict[str, Any]:
        return {"weights": self._first.recipe().get("weights")}


class GivenTargets(Strategy):
    """A DataFrame of target weights by decision date."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def describe(self) -> str:
        return "given target weights"

    def cautions(self) -> list[str]:
        return [_GIVEN]


def as_strategy(strategy: Any) -> Strategy:
    """Accept a table of target weights, or one set of weights, wherever a strategy is taken."""
    if isinstance(strategy, Strategy):
        return strategy
    if isinstance(strategy, pd.DataFrame):
        return GivenTargets(strategy)
    if isinstance(strategy, pd.Series) and isinstance(strategy.index, pd.DatetimeIndex):
        raise TypeError("For one asset's weights by date, pass weights.to_frame(ticker).")
    if isinstance(strategy, pd.Series | dict):
        return ConstantMix(strategy)
    if isinstance(strategy, type) and issubclass(strategy, Strategy):
        raise TypeError(f"Pass an instance, {strategy.__name__}(), not the class.")
    raise TypeError(
        "A strategy is a mofin.Strategy, a DataFrame of target weights by date, or weights by "
        f"ticker, not {type(strategy).__name__}."
    )
