"""Plain strategies, which any other has to beat."""

from typing import Any

import pandas as pd

from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.decisions import ByTicker, Decision, Hold
from mofin.backtesting.strategy.windows import DailyBars
from mofin.core import Note, NoteKind
from mofin.market import Market, date_label, in_timezone_of
from mofin.objectives import NO_RISK
from mofin.pareto import CHOSEN_UNTIL

StrategyLike = Strategy | pd.DataFrame | ByTicker

_A_YEAR = DailyBars(252, fewest=24)
_GIVEN = Note(
    "The weights were given. If these dates helped to choose them, the result is in sample.",
    NoteKind.HINDSIGHT,
)


class EqualWeight(Strategy):
    """The same weight in every asset that is trading.

    Args:
        every: When to rebalance: "day", "week", "month", "quarter", "year", "never" or bars.
        band: Rebalance then only if some weight has drifted further than this from its target.
    """

    saved_as = "equal_weight"
    remembers_money = False

    def __init__(self, every: str | int = "month", band: float | None = None) -> None:
        super().__init__(every=every, band=band)

    def fit(self, past: Market) -> Decision:
        return _equal_weights(past)

    def describe(self) -> str:
        return "equal weight"


class InverseVolatility(Strategy):
    """Weights in proportion to 1 / volatility. A price that has not moved gets none.

    Args:
        lookback: The returns that volatility is measured on: a year of daily bars unless given.
        every: When to rebalance: "day", "week", "month", "quarter", "year", "never" or bars.
        band: Rebalance then only if some weight has drifted further than this from its target.
    """

    saved_as = "inverse_volatility"
    remembers_money = False

    def __init__(
        self, lookback: int = _A_YEAR, every: str | int = "month", band: float | None = None
    ) -> None:
        super().__init__(every=every, lookback=lookback, band=band)

    def fit(self, past: Market) -> Decision:
        volatility = past.returns.std()
        inverse: pd.Series = 1 / volatility[volatility > NO_RISK]
        if inverse.empty:
            return Hold("No price has moved.")
        return inverse.div(inverse.sum())

    def describe(self) -> str:
        return "inverse volatility"


class _FixedWeights(Strategy):
    """Says whether given weights are in sample: for certain, if they are a row of a frontier."""

    def __init__(
        self, weights: ByTicker | None, every: str | int, band: float | None = None
    ) -> None:
        super().__init__(every=every, band=band)
        self.picks_assets = weights is None
        self._are_given = weights is not None
        self._chosen_until = getattr(weights, "attrs", {}).get(CHOSEN_UNTIL)

    def cautions(self) -> list[str]:
        return [_GIVEN] if self._are_given and self._chosen_until is None else []

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        if self._chosen_until is not None:
            result.notes.append(_on_hindsight(result, pd.Timestamp(self._chosen_until)))
        return result


def _on_hindsight(result: Backtest, chosen_until: pd.Timestamp) -> Note:
    dates = pd.DatetimeIndex(result.returns.index)
    chosen_until = in_timezone_of(dates, chosen_until)
    known = int((dates <= chosen_until).sum())
    if not known:
        return _GIVEN  # a look at the frontier's holdout may still have chosen them
    text = (
        f"In sample: a frontier chose these weights on prices up to {date_label(chosen_until)}, "
        f"so {known:,} of these {len(dates):,} returns had the help of hindsight. For a fair test, "
        "start on that date, or use Rebalance."
    )
    return Note(text, NoteKind.HINDSIGHT)


class ConstantMix(_FixedWeights):
    """Trade back to the same weights on a schedule.

    Args:
        weights: Fractions of equity, by ticker.
        every: When to rebalance: "day", "week", "month", "quarter", "year", "never" or bars.
        band: Rebalance then only if some weight has drifted further than this from its target.
    """

    saved_as = "constant_mix"
    remembers_money = False

    def __init__(
        self, weights: ByTicker, every: str | int = "month", band: float | None = None
    ) -> None:
        super().__init__(weights, every, band)
        self.weights = pd.Series(weights, dtype=float)

    def fit(self, past: Market) -> Decision:
        return self.weights

    def describe(self) -> str:
        return "fixed weights"


class BuyAndHold(_FixedWeights):
    """Buy once and never trade again.

    Args:
        weights: Fractions of equity, by ticker. They are equal unless given.
    """

    saved_as = "buy_and_hold"

    def __init__(self, weights: ByTicker | None = None) -> None:
        super().__init__(weights, "never")
        self.weights = None if weights is None else pd.Series(weights, dtype=float)

    def fit(self, past: Market) -> Decision:
        return _equal_weights(past) if self.weights is None else self.weights

    def describe(self) -> str:
        return "buy and hold"


class GivenTargets(Strategy):
    """Follow target weights that were worked out beforehand.

    Args:
        table: The weights, decision dates by tickers.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def describe(self) -> str:
        return "given target weights"

    def cautions(self) -> list[str]:
        return [_GIVEN]


def _equal_weights(market: Market) -> dict[str, float]:
    return dict.fromkeys(market.tickers, 1 / len(market.tickers))


def as_strategy(strategy: Any) -> Strategy:
    """Return the Strategy that a user's argument stands for.

    Args:
        strategy: A Strategy, a table of target weights by date, or one set of weights by ticker.
    """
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
