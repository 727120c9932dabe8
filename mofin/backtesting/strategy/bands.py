"""Rebalancing bands: a target is traded only once the account has drifted far enough from it."""

from collections.abc import Mapping

import pandas as pd

from mofin.backtesting.strategy.account import Book
from mofin.backtesting.strategy.base import Policy, is_policy
from mofin.backtesting.strategy.decisions import Compromise, Decision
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
        band: Some weight must be further than this from its target, or None for no band. An empty
            account always trades.
    """
    return fitted if band is None else _WithinBand(fitted, band)


class _WithinBand(Policy):
    def __init__(self, fitted: Policy | Decision, band: float) -> None:
        self._fitted = fitted
        self._band = band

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
        drift = held.sub(pd.Series(target, dtype=float).rename(str), fill_value=0).abs().max()
        return decision if drift > self._band or not held.any() else None
