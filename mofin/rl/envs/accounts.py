"""A batch of accounts stepping through one market on the ledger. Both environments are this."""

from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import BacktestConfig, Costs, ledger
from mofin.core import DataError, Floats, Indices, Mask
from mofin.market import Market, closing_bars
from mofin.rl.envs.features import Scaler, market_inputs
from mofin.rl.envs.halts import HaltReplay, halted
from mofin.rl.envs.observations import build_observations
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.envs.step import Step, TrailingEstimates

_CAPITAL = 1.0


class Accounts:
    """Each account starts with 1 in cash at its own bar, and ends at its own later one.

    Args:
        market: The prices.
        env_spec: The observations, actions and rewards.
        count: How many accounts there are.
        costs: What trading and carrying positions cost.
        capital: The money that 1 stands for, which matters only to market impact.
        features: What `checked_features` gave.
        scaler: Fixed scales for the inputs. Unless given, each bar is scaled by the bars so far.
        flat_at_close: Hold nothing after each day's last bar.
        with_hindsight: Never sell an asset whose price will resume, as the record of a backtest
            shows it. That is for scoring orders already decided: no agent may observe it.

    Attributes:
        halted_bars: Where some asset counts as delisted, and has a later price: (bars,).
        first_bar: The first bar that has a whole window, and so can be decided at.
        last_bar: The market's last.
        bars: Where each account is, (accounts,).
        equity: Of each account, (accounts,).
        weights: What each holds, (accounts, assets).
        last_step: What the rewards were told at the last step.
    """

    last_step: Step

    def __init__(
        self,
        market: Market,
        env_spec: EnvSpec,
        count: int,
        costs: Costs,
        *,
        capital: float = BacktestConfig.capital,
        features: pd.DataFrame | None = None,
        scaler: Scaler | None = None,
        flat_at_close: bool = False,
        with_hindsight: bool = False,
    ) -> None:
        window = env_spec.window
        assets = env_spec.assets
        self.env_spec = env_spec
        self.first_bar = window
        self.last_bar = len(market) - 1
        if self.last_bar <= self.first_bar:
            raise DataError(
                f"A window of {window} needs {window + 2} bars, and {market} has fewer."
            )

        inputs = market_inputs(market, features, env_spec.delist_after)
        if scaler is None:
            scaler = Scaler.expanding(inputs, assets)
        self._inputs = scaler(inputs)
        prices = ledger.with_delistings(market.close.to_numpy(), env_spec.delist_after)
        is_halted = halted(prices)
        self.halted_bars: Mask = np.asarray(is_halted.any(axis=1))
        if with_hindsight:
            prices = np.where(is_halted, np.nan, prices)
        self._prices = np.require(prices, requirements=["C", "W"])  # one layout, compiled once
        self._estimates = TrailingEstimates(market)
        annual_rates = np.append(0, market.cash_rates(market.dates, env_spec.periods_per_year))
        self._cash_rates = annual_rates / env_spec.periods_per_year
        self._is_member = None if market.members is None else market.members.to_numpy()
        self._may_hold = ~closing_bars(market.dates) if flat_at_close else None
        params = BacktestConfig(costs).ledger_params(market, env_spec.periods_per_year, window)
        self._ledger_params = params.in_units_of(capital)

        self._halts = None
        if self.halted_bars.any() and not with_hindsight:
            self._halts = HaltReplay(
                self._prices, self._cash_rates, self._ledger_params, at_once=not env_spec.delay
            )

        self._books = ledger.Books.in_cash(count, assets, _CAPITAL)
        self.bars: Indices = np.zeros(count, np.intp)
        self.equity: Floats = np.full(count, _CAPITAL)
        self.weights: Floats = np.zeros((count, assets))
        self._end_bars = np.zeros(count, np.intp)
        self._pending_orders = np.zeros((env_spec.pending_orders, count, assets))
        self._reward_state = np.zeros((len(env_spec.initial_reward_state), count))

    def __len__(self) -> int:
        return len(self.bars)

    @property
    def costs_paid(self) -> Floats:
        """The trading costs that the ledger charged at the last step, in money: (accounts,)."""
        return np.asarray(self._books.paid.sum(axis=1))

    def reset(self, rows: Indices, starts: Indices | int, ends: Indices | int) -> None:
        """Start some accounts afresh in cash.

        Args:
            rows: Which accounts.
            starts: The bar of the first decision of each, or of all.
            ends: The last bar of each, or of all.
        """
        self.bars[rows] = starts
        self._end_bars[rows] = ends
        self._books.reopen(rows, self._prices[self.bars[rows]], _CAPITAL)
        if self._halts is not None:
            self._halts.forget(rows)
        self.equity[rows] = _CAPITAL
        self.weights[rows] = 0
        self._pending_orders[:, rows] = 0
        self._reward_state[:, rows] = self.env_spec.initial_reward_state[:, None]

    def observe(self) -> Floats:
        """Return what each account sees at its bar, (accounts, values)."""
        return build_observations(
            self._inputs,
            self.env_spec.window,
            self.bars,
            self.weights,
            self._pending_orders,
            self._reward_state,
        )

    def step(self, actions: Any) -> tuple[Floats, Mask, Mask]:
        """Act at each account's bar, and move to the next.

        Args:
            actions: One for each account.

        Returns:
            What `step_to_weights` does.
        """
        return self.step_to_weights(self.env_spec.target_weights(actions))

    def step_to_weights(self, targets: Floats) -> tuple[Floats, Mask, Mask]:
        """Order any weights at each account's bar, and move to the next.

        Args:
            targets: (accounts, assets).

        Returns:
            The rewards, (accounts, objectives); which accounts are ruined; and which others have
            reached their last bar.
        """
        spec = self.env_spec
        if len(targets) != len(self.bars):
            raise ValueError(f"Expected {len(self.bars)} action(s) for {spec.assets} asset(s).")
        next_bars = np.minimum(self.bars + 1, self._end_bars)
        orders = self._orders_due(targets, next_bars)
        if self._halts is not None:
            self._halts.before_step(self._books, next_bars, orders)
        returns, equity, turnover, weights = ledger.step(
            self._books,
            self._prices,
            self._cash_rates,
            next_bars,
            orders,
            self._ledger_params,
            not spec.delay,
            self.equity,
        )
        self.last_step = Step(
            returns, equity, turnover, weights, self.weights, self._estimates, next_bars
        )
        self.bars = next_bars
        self.equity = equity
        self.weights = weights
        ruined = equity <= 0.0
        ended = next_bars == self._end_bars
        if np.count_nonzero(ruined):
            ended &= ~ruined
        return spec.compute_rewards(self.last_step, self._reward_state), ruined, ended

    def _orders_due(self, targets: Floats, next_bars: Indices) -> Floats:
        """The weights to trade in this step. With a long delay, `targets` join the queue."""
        due = targets
        if self.env_spec.pending_orders:
            due = self._pending_orders[0]
            self._pending_orders = np.concatenate([self._pending_orders[1:], targets[None]])
        if self._is_member is not None:
            decision_bars = np.maximum(self.bars - self.env_spec.pending_orders, 0)
            due = due * self._is_member[decision_bars]
        if self._may_hold is not None:
            trade_bars = next_bars if self.env_spec.delay else self.bars
            due = due * self._may_hold[trade_bars, None]
        return due
