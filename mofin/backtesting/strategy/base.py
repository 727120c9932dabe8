"""The two phases of a strategy: fit on the past, then decide bar by bar."""

from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from mofin.backtesting.costs import Costs
from mofin.backtesting.margin import Margin
from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.decisions import Decision
from mofin.market import Market

if TYPE_CHECKING:
    from mofin.backtesting.analysis.result import Backtest


class Policy:
    """Decides in order, bar by bar, until the strategy is fitted again."""

    def decide(self, past: Market, book: Book) -> Decision:
        """Target weights by ticker, share orders, or None. `past` ends at the bar just closed."""
        raise TypeError(f"{type(self).__name__} must define fit(past) or decide(past, book).")

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame | None:
        """The fast path, in place of `decide`: target weights for the dates from `start` on.

        `market` runs to the end of the stretch, so each row must use only the bars up to its own
        date. `mofin.check_lookahead` tests that.
        """
        return None


class Strategy(Policy):
    """Subclass this, and define `fit`, `decide` or both.

    Settings can be class attributes or keywords of the constructor.

    Attributes:
        every: When to fit again: on the first bar of each "day", "week", "month", "quarter" or
            "year"; every so many bars; or "never". Monthly unless given. With no `fit` of its
            own, this is when it decides, and that is at every bar unless given.
        lookback: How many returns of the past it sees, or None for all of them.
        min_history: How many returns an asset needs before `fit` sees it, and the market before
            the first fit. It is `lookback` unless given.
        forgets: Set it if each policy closes what the last one held and remembers no amount of
            money. `mofin.orders` then replays only the last two fits, and closes any holding that
            no tagged position explains.
        reads_holdings: Set it if its targets depend on what is held. Between its decisions,
            `mofin.orders` then leaves an invested account alone.
        flat_at_close: Target weights that fall due on a day's last bar become zero.
        margin: The rules that it was planned for, which a backtest then enforces.
        learnt_until: The last bar that it was made from, if it comes ready fitted. A backtest
            starts there.
    """

    every: str | int | None = None
    lookback: int | None = None
    min_history: int | None = None
    forgets = False
    reads_holdings = False
    flat_at_close = False
    margin: Margin | None = None
    learnt_until: pd.Timestamp | None = None

    def __init__(self, **settings: Any) -> None:
        for name, value in settings.items():
            if name not in ("every", "lookback", "min_history"):
                raise TypeError(f"{type(self).__name__} has no setting {name!r}.")
            setattr(self, name, value)

    def prepare(self, tickers: pd.Index) -> None:
        """Learn the names of all the market's tickers before a fit, which may see fewer."""

    def fit(self, past: Market) -> Policy | Decision:
        """A policy for the next stretch, or just a decision, such as weights, to act on once.

        Each fit runs on its own copy of the strategy, perhaps in another process, so it may set
        attributes and return `self`, but cannot see an earlier fit.
        """
        return self

    def rivals(self) -> "dict[str, Strategy]":
        """Baselines to show beside it, other than equal weight."""
        return {}

    def review(self, result: "Backtest", memory: dict[str, Any]) -> "Backtest":
        """Add to its own backtest, from what its policies left in `book.memory`."""
        return result

    def describe(self) -> str:
        """The strategy in a line, for a page."""
        return type(self).__name__

    def cautions(self) -> list[str]:
        """What a reader of its results should know."""
        return []

    def order_cautions(self, market: Market) -> list[str]:
        """What someone about to trade on its orders should know."""
        return []

    def recipe(self) -> dict[str, Any] | None:
        """Keywords, as JSON, that build it again when a saved run is asked for orders."""
        return None

    @classmethod
    def from_recipe(cls, **recipe: Any) -> Self:
        """Build again what `recipe` wrote down."""
        if isinstance(recipe.get("costs"), dict):
            recipe["costs"] = Costs(**recipe["costs"])
        return cls(**recipe)
