"""A trained network as a policy: it sees in a backtest just what it saw in the environment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import Book, Decision, Policy
from mofin.core import Floats
from mofin.market import Market, is_listed, listed_at_end
from mofin.rl.agent.networks import Network
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.envs.actions import projected_weights
from mofin.rl.envs.features import (
    Features,
    Scaler,
    features_at,
    features_on,
    log_returns,
    market_inputs,
)
from mofin.rl.envs.observations import build_observations
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.envs.step import Step
from mofin.rl.inputs.statistics import MarketStatistics


@dataclass(eq=False, repr=False)
class NetworkPolicy(Policy):
    """A network, and all that it takes to show it a market.

    As in training, it sees only the bars on which one of its own tickers has a price, and decides
    once it has a whole window of them.

    Attributes:
        network: From observations, (accounts, values), to an action for each.
        tickers: What it trades, in the order of its inputs.
        env_spec: The observations and actions that it was trained on.
        scaler: The scales of its inputs.
        features: The user's own columns, a function of the market that gives them, or None.
        delist_after: The run's: it orders no asset that has gone this many bars without a price.
    """

    network: Callable[[Floats], Any]
    tickers: list[str]
    env_spec: EnvSpec
    scaler: Scaler
    features: Features
    delist_after: int


class MarketPolicy(NetworkPolicy):
    """For a network that sees only the market, and so decides a whole stretch at once."""

    network: Network

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame:
        spec = self.env_spec
        market = market.select(self.tickers)
        first = max(int(market.dates.searchsorted(start)), spec.window)
        if first >= len(market):
            return market.close.iloc[:0]
        warm_up = min(self.network.warm_up, first - spec.window)
        features = features_on(self.features, market, spec.periods_per_year, allow_empty=True)
        inputs = self.scaler(market_inputs(market, features, spec.delist_after))
        observations = spec.observe_market(inputs, np.arange(first - warm_up, len(market)))
        outputs = self.network.outputs_in_pieces(observations)
        weights = projected_weights(outputs[warm_up:], spec.short)
        listed = is_listed(market.close.to_numpy(), self.delist_after)[first:]
        return pd.DataFrame(weights * listed, market.dates[first:], market.close.columns)


@dataclass(eq=False, repr=False)
class SharedPolicy(Policy):
    """For a network whose weights are shared across assets. It reads all of the history given.

    Attributes:
        network: It gives the weights.
        tickers: What it trades.
        features: The user's own columns, a function of the market that gives them, or None.
        periods_per_year: The bars in a year of its training.
        delist_after: The run's: it orders no asset that has gone this many bars without a price.
    """

    network: SharedNetwork
    tickers: list[str]
    features: Features
    periods_per_year: float
    delist_after: int

    def statistics_of(self, market: Market) -> MarketStatistics:
        """Return what its inputs are made from.

        Args:
            market: Prices that include its tickers.
        """
        market = market.select(self.tickers)
        features = features_on(self.features, market, self.periods_per_year, allow_empty=True)
        return MarketStatistics(market, features, self.delist_after, self.periods_per_year)

    def plan(self, market: Market, start: pd.Timestamp) -> pd.DataFrame:
        statistics = self.statistics_of(market)
        close = statistics.market.close
        bars = slice(int(close.index.searchsorted(start)), None)
        weights = self.network.weights(statistics, bars)
        return pd.DataFrame(weights, close.index[bars], close.columns)


class AccountPolicy(NetworkPolicy):
    """For a network that also sees its account, and so is asked at every bar."""

    _last_weights: Floats | None = None  # (1, assets), once it has decided
    _pending_orders: Floats

    def decide(self, past: Market, book: Book) -> Decision:
        spec = self.env_spec
        if self._last_weights is None:
            self._start(past, book)
        prices = self._recent_prices(past)
        if prices is None:
            return None
        weights = np.array([book.weights.to_numpy()[self._columns]])
        self._follow_account(book.equity, weights)
        observation = build_observations(
            self._inputs(prices, past),
            spec.window,
            np.array([spec.window - 1]),
            weights,
            self._pending_orders,
            self._reward_state,
        )
        wanted = spec.target_weights(self.network(observation))
        target = wanted * listed_at_end(prices, self.delist_after)
        pending = self._shown_as_pending(wanted, target)
        self._pending_orders = np.concatenate([self._pending_orders, pending[None]])[1:]
        return dict(zip(self.tickers, target[0].tolist(), strict=True))

    def _shown_as_pending(self, wanted: Floats, ordered: Floats) -> Floats:
        """What it sees of an order until that trades. Assets with no price are not ordered."""
        return ordered

    def _start(self, past: Market, book: Book) -> None:
        spec = self.env_spec
        self._columns = past.close.columns.get_indexer(pd.Index(self.tickers))
        self._capital = book.equity
        self._last_equity = book.equity
        self._reward_state = spec.initial_reward_state[:, None].copy()
        self._pending_orders = np.zeros((spec.pending_orders, 1, spec.assets))

    def _recent_prices(self, past: Market) -> Floats | None:
        """Its own latest bars, (bars, assets), or None if it has no decision to make at this."""
        spec = self.env_spec
        wanted = spec.window + max(spec.delist_after, self.delist_after) + 1
        close = past.close.to_numpy()
        prices = close[-wanted:, self._columns]
        is_shut = np.isnan(prices).all(axis=1)
        if is_shut[-1]:
            return None
        if is_shut.any():
            prices = close[:, self._columns]
            prices = prices[~np.isnan(prices).all(axis=1)][-wanted:]
        return prices if len(prices) > spec.window else None

    def _follow_account(self, equity: float, weights: Floats) -> None:
        """Bring the rewards' states up to date with the bar that has just closed."""
        if self._last_weights is not None:
            step = Step(
                returns=np.array([equity]) / self._last_equity - 1,
                equity=np.array([equity]) / self._capital,
                turnover=np.array([np.nan]),  # a backtest does not give a policy its turnover
                weights=weights,
                weights_before=self._last_weights,
            )
            self.env_spec.update_reward_state(step, self._reward_state)
            if np.isnan(self._reward_state).any():
                raise ValueError(
                    "A reward's state is NaN. It cannot read turnover, which a backtest does not "
                    "give a policy."
                )
        self._last_equity = equity
        self._last_weights = weights

    def _inputs(self, prices: Floats, past: Market) -> Floats:
        """The window's scaled returns beside the latest features: (window, assets + features)."""
        window = self.env_spec.window
        inputs = log_returns(prices, self.env_spec.delist_after)[-window:]
        if self.features is not None:
            own = past.select(self.tickers) if callable(self.features) else past
            features = features_on(
                self.features, own, self.env_spec.periods_per_year, allow_empty=True
            )
            latest = features_at(features, past.dates[-1:])
            inputs = np.hstack([inputs, np.repeat(latest, window, axis=0)])
        return self.scaler(inputs)
