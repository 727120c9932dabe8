"""`SavedRun`: orders from a saved frontier, backtest or agent."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from mofin.backtesting import Backtest, DataSettings, Orders, Strategy, orders
from mofin.core import DataError, PathLike, listing
from mofin.market import Holdings, Market, MarketLike, as_holdings, as_market
from mofin.pareto import Front, Goals, Limits
from mofin.workflows.runs.cautions import once_each
from mofin.workflows.runs.choice import RowChoice
from mofin.workflows.runs.opening import open_latest_result
from mofin.workflows.runs.record import RunRecord
from mofin.workflows.runs.results import SavedResult
from mofin.workflows.runs.trading_plan import TradingPlan
from mofin.workflows.strategies import reads_benchmark, reads_benchmark_weights, reads_signals

if TYPE_CHECKING:
    from mofin.rl import Agent


class SavedRun:
    """The result that was last saved in a folder, ready to follow. Get one from `SavedRun.open`.

    Args:
        result: What the folder holds.
        choice: The row of a front to follow, or the preference of an agent.
        features: An agent's features, (dates, features), continued to later dates.
    """

    def __init__(
        self, result: SavedResult, choice: RowChoice, features: pd.DataFrame | None
    ) -> None:
        self._result = result
        self._choice = choice
        self._features = features
        self._data_settings = result.data_settings()

    @classmethod
    def open(
        cls,
        folder: PathLike,
        rule: str | None = None,
        *,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
        row: Hashable | None = None,
        features: pd.DataFrame | None = None,
    ) -> Self:
        """Return the run in a folder. Opening it runs no code of the folder's.

        Unless another is asked for, a front is followed at the row that its run chose.

        Args:
            folder: Where a command's --out, a result's `save`, `save_front` or `save_backtest`
                wrote it.
            rule: For a front: an objective's name, or a rule of `Front.choose` such as "knee".
            limits: For a front: the worst acceptable score by objective, or (least, most).
            preference: For a front or a conditioned agent: each objective's share. Those that are
                not named split what is left of 1.
            goals: For a front: a target or a `Goal` by objective.
            row: For a front: a row's label, in place of those four.
            features: For agents that read features: the same columns, up to the latest date.
        """
        choice = RowChoice(rule, limits, preference, goals, row)
        return cls(open_latest_result(Path(folder).expanduser()), choice, features)

    @property
    def record(self) -> RunRecord | None:
        """How it was made. None if it was saved without a record, or has been replaced since."""
        return self._result.record

    @property
    def data_settings(self) -> DataSettings:
        """How it read its prices, as far as that is known."""
        return self._data_settings

    def with_data_settings(self, settings: DataSettings) -> Self:
        """Return the same run, with other settings for later prices to take.

        Args:
            settings: Usually `dataclasses.replace(run.data_settings, ...)`.
        """
        changed = copy.copy(self)
        changed._data_settings = settings
        return changed

    def with_tickers(self, tickers: Iterable[str]) -> Self:
        """Return the same run, with its shared agent trading other assets.

        Args:
            tickers: All that it is to trade, which it need never have seen.
        """
        agent = self.agent.with_tickers(tickers)
        changed = copy.copy(self)
        changed.agent = agent
        changed._plan = replace(self._plan, strategy=agent, tickers=agent.tickers)
        return changed

    @property
    def description(self) -> str:
        """What its orders follow, in a line."""
        return self._plan.description

    @property
    def strategy(self) -> Strategy | pd.Series:
        """What its orders follow: a strategy, an agent, or a portfolio's weights by ticker."""
        return self._plan.strategy

    @property
    def subject(self) -> Backtest | Front:
        """Its backtest, or its frontier of portfolios with the row to follow as `chosen`."""
        return self._result.subject(self._choice)

    @cached_property
    def agent(self) -> "Agent":
        """Its agent. It is an error if the run holds none."""
        return self._result.agent(self._choice, self._features)

    def orders(
        self,
        market: MarketLike,
        *,
        holdings: Holdings | None = None,
        cash: float = 0.0,
        inherit_settings: bool = True,
        n_jobs: int = 1,
        progress: bool = False,
    ) -> Orders:
        """Return the whole shares to trade next, under the run's costs, margin and delisting rule.

        Args:
            market: Prices up to the latest close. Tickers that the run did not know, and bars
                before its first, are left out, unless those tickers are among its `members`.
            holdings: The shares you hold, by ticker and negative if short, or a file of positions.
            cash: The cash you hold, proceeds of short sales included.
            inherit_settings: Where the market has no risk-free rate, benchmark or stated bars in
                a year, take the run's own.
            n_jobs: Processes for the fits; −1 means every core.
            progress: Show a bar on stderr.

        Returns:
            The table of `mofin.orders`: a row per ticker to trade. Its notes repeat the run's
            cautions.

        Raises:
            DataError: If the bars are of another size than the run's, or the data lacks the
                run's members, or a benchmark that its strategy is measured against.
        """
        plan = self._plan
        market = self._market(market, inherit_settings)
        holdings = as_holdings(holdings, market.tickers)
        market = plan.market_as_known(market, holdings.index)
        self._check_members(market)
        self.data_settings.check_bar_size(market)
        self._check_signals(market)
        self._check_benchmark_weights(market)
        if inherit_settings:
            self._check_benchmark(market)
        trades = orders(
            market,
            plan.strategy,
            holdings=holdings,
            cash=cash,
            costs=plan.config.costs,
            margin=plan.config.margin,
            delist_after=plan.config.delist_after,
            start=plan.start,
            n_jobs=n_jobs,
            progress=progress,
        )
        trades.attrs["notes"] = once_each([*trades.attrs["notes"], *plan.cautions])
        return trades

    def evaluate(
        self, market: MarketLike, *, inherit_settings: bool = True, **options: Any
    ) -> Backtest:
        """Return a backtest of its agent on the bars after those that it learnt from.

        Args:
            market: Prices that include the agent's tickers.
            inherit_settings: Where the market has no risk-free rate, benchmark or stated bars in
                a year, take the run's own.
            options: Keywords of `mofin.backtest`. The costs and delay are the agent's unless given.
        """
        agent = self.agent
        market = self._market(market, inherit_settings)
        self._check_members(market)
        agent.prepare(market.close.columns)
        market = market.select(agent.tickers)
        self.data_settings.check_bar_size(market)
        return agent.test(market, **options)

    def __repr__(self) -> str:
        return f"SavedRun({self._result.folder})"

    @cached_property
    def _plan(self) -> TradingPlan:
        return self._result.trading_plan(self._choice, self._features)

    def _check_signals(self, market: Market) -> None:
        """Without its signals, a strategy that learns anew would learn something else."""
        lacking = [name for name in self.data_settings.signals or () if name not in market.signals]
        if lacking and reads_signals(self.strategy):
            raise DataError(
                f"The run's strategy learns from signals that this data lacks: {listing(lacking)}. "
                "Give them again, by signals= or --signal NAME=FILE."
            )

    def _check_members(self, market: Market) -> None:
        """Who has joined or left since the run is in no file of its own."""
        if self.data_settings.has_members and market.membership is None:
            raise DataError(
                "The run held only members of its universe, and this data names none. Give them "
                "again, up to date, by members= or --members FILE."
            )

    def _check_benchmark_weights(self, market: Market) -> None:
        settings = self.data_settings
        had_weights = settings.has_dated_weights or settings.benchmark_weights
        if not had_weights or market.whole_benchmark is not None:
            return
        if reads_benchmark_weights(self.strategy):
            tickers = listing(settings.benchmark_weights or ())
            raise DataError(
                "The run's strategy is measured against benchmark weights, which this data lacks. "
                "Give them again, by benchmark_weights= or --benchmark-weights"
                + (f", with the prices of {tickers}." if tickers else " FILE.")
            )

    def _check_benchmark(self, market: Market) -> None:
        """Without its own benchmark, a strategy would be measured against equal weight."""
        ticker = self.data_settings.benchmark
        if ticker is not None and market.benchmark is None and reads_benchmark(self.strategy):
            raise DataError(
                f"The run's strategy is measured against {ticker}, which this data lacks. Add its "
                "prices, or name another benchmark."
            )

    def _market(self, market: MarketLike, inherit_settings: bool) -> Market:
        market = as_market(market)
        return self.data_settings.apply_to(market) if inherit_settings else market
