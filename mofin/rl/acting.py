"""A trained network as a policy: it sees in a backtest just what it saw in the environment."""

from typing import TYPE_CHECKING, NoReturn

import numpy as np
import pandas as pd

from mofin.backtesting import Book, Decision, Policy
from mofin.core import Floats
from mofin.market import Market
from mofin.rl.network import WARM_UP
from mofin.rl.step import Step
from mofin.rl.task import features_at, inputs_of, log_returns, nearest_weights

if TYPE_CHECKING:
    from mofin.rl.agent import Agent


class Acting(Policy):
    """Keeps the rewards' states up to date from the book, and asks the network at every bar."""

    def __init__(self, agent: "Agent") -> None:
        self._agent, task = agent, agent.task
        self._state = task.start_state[:, None].copy()
        self._pending: Floats = np.zeros((task.pending, 1, task.assets))
        self._before: tuple[float, Floats] | None = None

    def decide(self, past: Market, book: Book) -> Decision:
        agent, task = self._agent, self._agent.task
        if self._before is None:
            self._places, self._capital = (
                past.close.columns.get_indexer(pd.Index(agent.tickers)),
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
        prices = past.close.to_numpy()[-task.window - task.patience - 1 :, self._places]
        returns = log_returns(prices, task.patience)[-task.window :]
        features = (
            features_at(agent.features, past.dates[-1:])
            if agent.features is not None
            else np.empty((1, 0))
        )
        scaled = agent.scaler(np.hstack([returns, np.repeat(features, task.window, axis=0)]))
        seen = task.observe(
            scaled, np.array([task.window - 1]), weights, self._pending, self._state
        )
        trading = ~np.isnan(prices[-task.patience :]).all(axis=0)
        target = task.weights(agent.network(seen)) * trading
        self._pending = np.concatenate([self._pending, target[None]])[1:]
        return dict(zip(agent.tickers, target[0].tolist(), strict=True))


class Planning(Policy):
    """For a network that sees only the market, and so decides a whole stretch at once."""

    def __init__(self, agent: "Agent") -> None:
        self._agent = agent

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame:
        agent, task = self._agent, self._agent.task
        market, first = market.select(agent.tickers), int(market.dates.searchsorted(start))
        scaled = agent.scaler(inputs_of(market, agent.features, task))
        warm_up = 0 if agent.network.memory is None else min(WARM_UP, first - task.window)
        seen = task.view(scaled, np.arange(first - warm_up, len(market)))
        trading = still_trading(market, task.patience).iloc[first:]
        return trading.mul(nearest_weights(agent.network(seen)[warm_up:], task.short))


def still_trading(market: Market, patience: int) -> pd.DataFrame:
    """Where an asset has had a price recently enough for the ledger to hold it."""
    return market.close.ffill(limit=patience - 1).notna()


def _not_known(name: str) -> NoReturn:
    raise ValueError(f"A reward with a state cannot read {name}, which a backtest does not keep.")
