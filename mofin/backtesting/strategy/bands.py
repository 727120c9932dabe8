"""Rebalancing bands: a target is traded only once the account has drifted far enough from it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.base import Policy, is_policy
from mofin.backtesting.strategy.decisions import (
    ByTicker,
    Compromise,
    Decision,
    Hold,
    in_market_order,
)
from mofin.backtesting.strategy.targets import targets_from
from mofin.market import Market


def weights_to_trade_from(book: Book) -> pd.Series:
    """Return the account's weights as they have drifted, or a target that has yet to trade.

    Args:
        book: The account.
    """
    targets = [decision for decision in book.pending if isinstance(decision, pd.Series)]
    return targets[-1] if targets else book.weights


def within_band(fitted: Policy | Decision, band: float | None) -> Policy | Decision:
    """Return a fit whose targets are dropped while they are within a band of what is held.

    Args:
        fitted: A policy, or a decision to take once.
        band: Some weight, or the cash, must be further than this from its target, or None for no
            band. An empty account always trades.
    """
    return fitted if band is None else _WithinBand(fitted, band)


class _WithinBand(Policy):
    def __init__(self, fitted: Policy | Decision, band: float) -> None:
        self._fitted = fitted
        self._band = band

    def plan(self, market: Market, start: pd.Timestamp) -> None:
        """Drift is known only bar by bar, so a plan is kept and handed out by `decide`."""
        if is_policy(self._fitted) and hasattr(self._fitted, "plan"):
            table = self._fitted.plan(market, start)  # type: ignore[union-attr]
            if table is not None:
                self._fitted = _RowByRow(table, market, start)

    def decide(self, past: Market, book: Book) -> Decision:
        decision: Decision
        if is_policy(self._fitted):
            decision = self._fitted.decide(past, book)  # type: ignore[union-attr]
        else:
            decision = self._fitted  # type: ignore[assignment]
            self._fitted = None
        target = decision.weights if isinstance(decision, Compromise) else decision
        if not isinstance(target, Mapping | pd.Series):
            return decision
        held = weights_to_trade_from(book)
        if not (held.any() and self._is_near(held, target)):
            return decision
        if isinstance(decision, Compromise):
            return Hold(f"The account is within its band of a compromise. {decision.reason}")
        return None

    def _is_near(self, held: pd.Series, target: ByTicker) -> bool:
        columns = {ticker: column for column, ticker in enumerate(held.index)}
        gaps = held.to_numpy() - in_market_order(target, columns, "target weights", blank=0.0)
        # Cash is a position too: a deposit, spread over many assets, moves none of them far.
        return bool(max(np.abs(gaps).max(), abs(gaps.sum())) <= self._band)


class _RowByRow(Policy):
    """Gives the latest row of a plan that it has not given or passed yet."""

    def __init__(self, table: pd.DataFrame, market: Market, start: pd.Timestamp) -> None:
        self._dates = market.dates
        self._tickers = market.close.columns
        columns = {ticker: column for column, ticker in enumerate(market.tickers)}
        self._targets = targets_from(table, self._dates, columns)
        self._next_bar = int(self._dates.searchsorted(start))
        self._has_begun = False

    def decide(self, past: Market, book: Book) -> Decision:
        # An empty account starts with the row that is in force.
        first = self._next_bar if self._has_begun or book.share_array.any() else 0
        self._has_begun = True
        self._next_bar = int(self._dates.searchsorted(book.date)) + 1
        due = self._targets.between(first, self._next_bar)
        return pd.Series(due.weights[:, -1], self._tickers) if len(due.bars) else None
