"""A trained network as a policy: it sees in a backtest just what it saw in the environment."""

from typing import NoReturn

import numpy as np
import pandas as pd

from mofin.backtesting import Book, Policy
from mofin.backtesting.costs import DEFAULT_COSTS
from mofin.backtesting.decisions import Decision
from mofin.core.arrays import Floats
from mofin.market import Market
from mofin.rl.network import Network
from mofin.rl.step import Step
from mofin.rl.task import Scaler, Task, features_at, log_returns


class Acting(Policy):
    """Keeps the rewards' states up to date from the book, and asks the network at every bar."""

    def __init__(
        self,
        tickers: list[str],
        task: Task,
        scaler: Scaler,
        network: Network,
        features: pd.DataFrame | None,
    ) -> None:
        self._tickers, self._task, self._scaler, self._network = tickers, task, scaler, network
        self._features, self._state = features, task.start_state[:, None].copy()
        self._pending: Floats = np.zeros((task.pending, 1, task.assets))
        self._patience = DEFAULT_COSTS.terms(task.periods_per_year).patience
        self._before: tuple[float, Floats] | None = None

    def decide(self, past: Market, book: Book) -> Decision:
        task = self._task
        if self._before is None:
            self._places, self._capital = (
                past.close.columns.get_indexer(pd.Index(self._tickers)),
                book.equity,
            )
        weights = np.array([book.weights.to_numpy()[self._places]])
        if self._before is not None:
            equity, held = self._before
            grown, unknown = np.array([book.equity]), np.array([np.nan])
            step = Step(
                grown / equity - 1, grown / self._capital, unknown, weights, held, _not_known
            )
            task.pay(step, self._state, only_to_update=True)
        self._before = book.equity, weights
        prices = past.close.to_numpy()[:, self._places]
        returns = log_returns(prices)[-task.window :]
        features = (
            features_at(self._features, past.dates[-1:])
            if self._features is not None
            else np.empty((1, 0))
        )
        scaled = self._scaler(np.hstack([returns, np.repeat(features, task.window, axis=0)]))
        seen = task.observe(
            scaled, np.array([task.window - 1]), weights, self._pending, self._state
        )
        target = task.weights(self._network(seen))
        self._pending = np.concatenate([self._pending, target[None]])[1:]
        trading = ~np.isnan(prices[-self._patience :]).all(axis=0)
        return dict(zip(self._tickers, (target[0] * trading).tolist(), strict=True))


def _not_known(name: str) -> NoReturn:
    raise ValueError(f"A reward with a state cannot read {name}, which a backtest does not keep.")
