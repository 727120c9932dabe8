"""A batch of accounts stepping through one market on the ledger. Both environments are this."""

from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import BacktestConfig, Costs, ledger
from mofin.core import DataError, Floats, Indices, Mask
from mofin.market import Market, closing_bars, rates_on
from mofin.rl.step import Estimates, Step
from mofin.rl.task import Scaler, Task, inputs_of


class Episodes:
    """Each account starts with 1 in cash at its own bar, and ends at its own later one."""

    def __init__(
        self,
        market: Market,
        task: Task,
        count: int,
        costs: Costs,
        features: pd.DataFrame | None = None,
        scaler: Scaler | None = None,
        flat_at_close: bool = False,
    ) -> None:
        self.task, self.first, self.last = task, task.window, len(market) - 1
        if self.last <= self.first:
            raise DataError(
                f"A window of {task.window} needs {task.window + 2} bars, and {market} has fewer."
            )
        inputs = inputs_of(market, features, task)
        self._scaled = (scaler or Scaler.running(inputs, task.assets))(inputs)
        self._prices, self._estimates = (
            np.ascontiguousarray(ledger.with_delistings(market.close.to_numpy(), task.patience)),
            Estimates(market),
        )
        self._rates = (
            np.append(0, rates_on(market.dates[1:], market.risk_free)) / task.periods_per_year
        )
        self._may_hold = ~closing_bars(market.dates) if flat_at_close else None
        self._terms = BacktestConfig(costs).ledger_params(
            market.close.columns, task.periods_per_year
        )
        self._books = ledger.Books.in_cash(count, task.assets, 1.0)
        self.bars, self._ends = np.zeros((2, count), np.intp)
        self.weights: Floats = np.zeros((count, task.assets))
        self._queue = np.zeros((task.pending, count, task.assets))
        self._state = np.zeros((len(task.start_state), count))
        self.equity: Floats = np.ones(count)
        self._solvent = True

    def begin(self, rows: Indices, starts: Indices | int, ends: Indices | int) -> None:
        """Start these accounts afresh."""
        self.bars[rows], self._ends[rows] = starts, ends
        self._books.reopen(rows, self._prices[self.bars[rows]], 1.0)
        self.weights[rows], self.equity[rows], self._queue[:, rows] = 0, 1, 0
        self._state[:, rows] = self.task.start_state[:, None]

    def observe(self) -> Floats:
        """What each account sees at its bar."""
        return self.task.observe(self._scaled, self.bars, self.weights, self._queue, self._state)

    def step(self, actions: Any) -> tuple[Floats, Mask, Mask]:
        """Act at each account's bar and move to the next. Give rewards, ruin and who has ended."""
        return self.step_to(self.task.weights(actions))

    def step_to(self, due: Floats) -> tuple[Floats, Mask, Mask]:
        """The same for any target weights. `latest` is then what the rewards were told."""
        task, books = self.task, self._books
        if len(due) != len(self.bars):
            raise ValueError(f"Expected {len(self.bars)} action(s) for {task.assets} asset(s).")
        if task.pending:
            due, self._queue = self._queue[0], np.concatenate([self._queue[1:], due[None]])
        bars = np.minimum(self.bars + 1, self._ends)
        if self._may_hold is not None:
            due = due * self._may_hold[bars if task.delay else self.bars, None]
        prices, rates = self._prices.take(bars, axis=0), self._rates.take(bars)
        weights = ledger.step(
            books, prices, rates, ledger.WEIGHTS, due, self._terms, not task.delay
        )
        equity = books.account[:, ledger.EQUITY].copy()
        before = self.equity if self._solvent else np.where(self.equity > 0, self.equity, np.inf)
        self.latest = Step(
            (equity - self.equity) / before,
            equity,
            books.account[:, ledger.TRADED] / before,
            weights,
            self.weights,
            lambda name: getattr(self._estimates, name)[bars],
        )
        self.bars, self.equity, self.weights = bars, equity, weights
        ruined = equity <= 0
        self._solvent = not np.count_nonzero(ruined)  # or else a ruined account must earn nothing
        return task.pay(self.latest, self._state), ruined, (bars == self._ends) > ruined
