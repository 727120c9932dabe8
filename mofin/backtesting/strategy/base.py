"""The two phases of a strategy: fit on the past, then decide bar by bar."""

import copy
from typing import Any, Self

import pandas as pd

from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.margin import MarginRule
from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.decisions import Decision, Hold
from mofin.backtesting.strategy.windows import DailyBars
from mofin.core import Parameterised, checks
from mofin.market import Market, default_delist_after

_SCHEDULE_SETTINGS = ("every", "lookback", "min_history", "band")


class Policy:
    """Decides in order, bar by bar, until the strategy is fitted again."""

    def decide(self, past: Market, book: Book) -> Decision:
        """Return target weights by ticker, share orders, a `Hold` or None.

        Args:
            past: The market up to the bar just closed.
            book: The account at that close.
        """
        raise TypeError(f"{type(self).__name__} must define fit(past) or decide(past, book).")

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame | None:
        """Decide a whole stretch at once, which is far quicker than `decide`.

        Args:
            market: It runs to the end of the stretch, so each row of the answer must use only the
                bars up to its own date. `mofin.check_lookahead` tests that.
            start: The first date of the stretch.

        Returns:
            Target weights, dates by tickers, or None to be asked by `decide`.
        """
        return None


def is_policy(fitted: object) -> bool:
    """Return whether a fit gave a policy, which need not subclass `Policy`, and not a decision.

    Args:
        fitted: What `Strategy.fit` returned.
    """
    if isinstance(fitted, pd.Series):  # its attributes are tickers, and slow to look for
        return False
    return hasattr(fitted, "decide") or hasattr(fitted, "plan")


class Strategy(Policy, Parameterised):
    """Subclass this, and define `fit`, `decide` or both.

    Args:
        **settings: Any of `every`, `lookback`, `min_history` and `band`, to replace the class's.

    Attributes:
        every: When to fit again: on the first bar of each "day", "week", "month", "quarter" or
            "year"; every so many bars; or "never". Monthly unless given. With no `fit` of its
            own, this is when it decides, and that is at every bar unless given.
        lookback: How many returns of the past it sees, or None for all of them.
        min_history: How many returns an asset needs before `fit` sees it, and the market before
            the first fit. It is `lookback` unless given.
        band: Trade to a target only if some weight, or the cash, is further from it than this, as
            0.05 for five points. None always trades.
        forgets: Set it if it holds only tagged positions and remembers no amount of money.
            `mofin.orders` then replays it once, and closes any holding that no tagged position
            explains.
        replayed_fits: How many of its last fits `mofin.orders` replays, if it `forgets`. Two are
            enough if each policy closes what the last one held. None replays the whole run, which
            positions need if they can outlive any number of fits.
        reads_holdings: Set it if its targets depend on what is held. Between its decisions,
            `mofin.orders` then leaves an invested account alone.
        stays_near_holdings: Set it if it stops short of its ideal to save costs, so that accounts
            which follow it differ. Between its fits, `mofin.orders` then asks what the last one
            makes of the real account.
        remembers_money: Unset it if its decisions do not depend on the size of the account.
            `mofin.orders` then replays it once, and not a second time at the real account's size.
        picks_assets: Unset it if `fit` gives the same answer whatever assets it is shown. Its first
            fit then does not wait for an exchange that is shut as the data begins.
        flat_at_close: Target weights that fall due on a day's last bar become zero.
        margin: The rules that it was planned for, which a backtest then enforces.
        learnt_until: The last bar that it was made from, if it comes ready fitted. A backtest
            starts there.
        delist_after: Set by each run: the bars without a price after which it closes an asset.
    """

    every: str | int | None = None
    lookback: int | None = None
    min_history: int | None = None
    band: float | None = None
    forgets = False
    replayed_fits: int | None = 2
    reads_holdings = False
    stays_near_holdings = False
    remembers_money = True
    picks_assets = True
    flat_at_close = False
    margin: MarginRule | None = None
    learnt_until: pd.Timestamp | None = None
    delist_after: int | None = None

    def __init__(self, **settings: Any) -> None:
        for name, value in settings.items():
            if name not in _SCHEDULE_SETTINGS:
                raise TypeError(f"{type(self).__name__} has no setting {name!r}.")
            setattr(self, name, value)
        if self.band is not None:
            checks.positive("band", self.band, 1)

    def get_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SCHEDULE_SETTINGS}

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        """Return a copy that knows a run's rules, with each `DailyBars` fitted to its bars.

        Args:
            periods_per_year: The market's bars in a year.
            delist_after: The run's, or None for the default.
        """
        bound = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, DailyBars):
                vars(bound)[name] = value.on_bars_of(periods_per_year)
        vars(bound)["delist_after"] = delist_after or default_delist_after(periods_per_year)
        return bound

    def planning_for(self, config: BacktestConfig) -> Self:
        """Return the strategy that plans with a run's costs or delay, where it was given none.

        Args:
            config: The rules of the run.
        """
        return self

    def prepare(self, tickers: pd.Index) -> None:
        """Learn the names of all the market's tickers before a fit, which may see fewer.

        Args:
            tickers: Every ticker, listed yet or not.
        """

    def fit(self, past: Market) -> Policy | Decision:
        """Return a policy for the next stretch, or a decision, such as weights, to act on once.

        Each fit runs on its own copy of the strategy, perhaps in another process, so it may set
        attributes and return `self`, but cannot see an earlier fit.

        Args:
            past: The last `lookback` returns of the assets that have `min_history` of them, and
                are members now if the market has `members`.
        """
        return self

    def without_assets(self, reason: str) -> Policy | Decision:
        """Return what takes the place of a fit when no asset is ready for one: a `Hold`.

        A strategy whose positions outlive their fit returns a policy that goes on managing them.

        Args:
            reason: Why none is ready.
        """
        return Hold(reason)

    def rivals(self) -> "dict[str, Strategy]":
        """Return baselines, by name, to show beside it. Equal weight is always shown."""
        return {}

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        """Return its own backtest, with any notes or tables that it wants to add.

        Args:
            result: The finished backtest.
            memory: What its policies left in `book.memory`.
        """
        return result

    def resuming(self, result: Backtest) -> Self:
        """Return the strategy that gives orders for a saved run of this one.

        Args:
            result: That run, from which it may take fits that it must not make afresh.
        """
        return self

    def describe(self) -> str:
        """Return the strategy in a line, for a page."""
        return type(self).__name__

    def cautions(self) -> list[str]:
        """Return what a reader of its results should know."""
        return []

    def order_cautions(self, market: Market) -> list[str]:
        """Return what someone about to trade on its orders should know.

        Args:
            market: The prices that the orders are made from.
        """
        return []
