"""From a row of `tune_strategy`'s front back to its strategy and its backtest."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from mofin.backtesting import (
    Backtest,
    Strategy,
    backtest,
    pack_backtests,
    strategy_from_version_1,
    unpack_backtest,
)
from mofin.core import DataError, NotSavableError, store
from mofin.market import MarketLike, as_market
from mofin.pareto import Front
from mofin.workflows.strategies import strategy_from_saved

_ATTACHMENT = "strategies"
_VERSION = 2
_BACKTESTS = "backtests"


def attach_rows(front: Front, results: Sequence[Backtest]) -> None:
    """Keep each row's strategy and backtest in the front, so that orders can follow any row.

    Args:
        front: A front of settings.
        results: The holdout backtest of each row, in order.
    """
    rows = [result.saved_strategy for result in results]
    front.attachments[_ATTACHMENT] = {"version": _VERSION, "rows": rows}
    with suppress(NotSavableError):  # costs with a user's own code
        front.attachments[_BACKTESTS] = pack_backtests(results)


def kept_backtest(front: Front, row: pd.Series | Hashable) -> Backtest | None:
    """Return one row's holdout backtest, or None if the front keeps none.

    Args:
        front: A front of settings.
        row: What `front.choose()` gives, or a row's label.
    """
    if _BACKTESTS not in front.attachments:
        return None
    return unpack_backtest(front.attachments[_BACKTESTS], front.position_of(row))


def strategy_of(front: Front, row: pd.Series | Hashable) -> Strategy:
    """Return the strategy of one row, to backtest or to ask for orders.

    Args:
        front: What `tune_strategy` gave.
        row: What `front.choose()` gives, or a row's label.
    """
    if _ATTACHMENT not in front.attachments:
        raise ValueError("This front did not come from tune_strategy.")
    attached = front.attachments[_ATTACHMENT]
    if isinstance(attached, list):  # version 1 was the bare rows
        attached = {"version": 1, "rows": attached}
    source = "This front's list of strategies"
    content = store.upgraded(attached, source, attached["version"], _VERSION, {1: _from_version_1})
    saved = content["rows"][front.position_of(row)]
    if saved is None:
        raise DataError(
            "This row's strategy used your own code, table or features, which are not saved."
        )
    return strategy_from_saved(saved)


def _from_version_1(old: store.Content) -> store.Content:
    """Each row was a class's name and its keywords."""
    return {"rows": [strategy_from_version_1(*row) for row in old["rows"]]}


def holdout_backtest(
    market: MarketLike, front: Front, row: pd.Series | Hashable, **options: Any
) -> Backtest:
    """Return the backtest of one row on the holdout. Once saved, it can be followed by orders.

    Args:
        market: The prices that the front was tuned and judged on.
        front: What `tune_strategy` gave.
        row: What `front.choose()` gives, or a row's label.
        options: Keywords of `mofin.backtest`. The costs, delay and capital are the tuning's unless
            given, or the defaults if the front keeps no backtests.
    """
    strategy = strategy_of(front, row)
    if front.holdout_returns is None:
        raise DataError("This front has no returns on its holdout, so its dates are not known.")
    market = as_market(market)
    tuned_on = market.dates[market.dates < front.holdout_returns.index[0]]
    if tuned_on.empty:
        raise DataError(
            "This market has no bar before the holdout. Give the one that was tuned on."
        )
    if (kept := kept_backtest(front, row)) is not None:
        options = kept.config.get_params() | options
    return backtest(market, strategy, start=tuned_on[-1], **options)
