"""The list of trades, read off the changes in holdings."""

from collections import defaultdict

import numpy as np
import pandas as pd

from mofin.backtesting.events import EventKind
from mofin.market import is_priced


def list_trades(
    shares: pd.DataFrame,
    prices: pd.DataFrame,
    paid: pd.DataFrame,
    fills: pd.DataFrame,
    events: pd.DataFrame,
) -> pd.DataFrame:
    """Return what was traded and why, netted to a row per date and ticker.

    Args:
        shares: The holdings after each bar, dates by tickers.
        prices: The closes, dates by tickers.
        paid: The trading costs, dates by tickers.
        fills: The legs of share orders, which give tags and reasons.
        events: The run's events, which give the reasons of forced sales.
    """
    changes = np.diff(shares.to_numpy(), axis=0, prepend=0)
    bars, assets = changes.nonzero()
    traded = changes[bars, assets]
    price = prices.ffill().to_numpy()[bars, assets]
    dates = shares.index[bars]

    def during(kind: EventKind) -> np.ndarray:
        return dates.isin(events.loc[events["kind"] == kind, "date"])

    is_ruin = during(EventKind.RUIN)
    # The first that holds is the reason. Only a delisting trades without a price.
    reasons = {
        EventKind.RUIN.value: is_ruin,
        EventKind.MARGIN_CALL.value: during(EventKind.MARGIN_CALL),
        EventKind.DELISTED.value: ~is_priced(prices.to_numpy()[bars, assets]),
        "rebalance": np.ones(len(bars), bool),
    }
    trades = pd.DataFrame(
        {
            "date": dates,
            "ticker": shares.columns[assets],
            "shares": traded,
            "price": price,
            "value": traded * price,
            "cost": paid.to_numpy()[bars, assets],
            "tag": "",
            "reason": pd.Index(list(reasons))[np.argmax(list(reasons.values()), axis=0)],
        }
    )
    if len(fills):
        keys = pd.MultiIndex.from_frame(trades[["date", "ticker"]])
        for column in ("tag", "reason"):
            words = _joined_by_trade(fills, column).reindex(keys).set_axis(trades.index)
            trades[column] = words.where(words.notna() & ~is_ruin, trades[column])
    return trades


def _joined_by_trade(fills: pd.DataFrame, column: str) -> pd.Series:
    """The distinct words of the legs that were netted, by date and ticker."""
    words = defaultdict(list)
    for date, ticker, word in fills[["date", "ticker", column]].itertuples(index=False):
        words[date, ticker].append(word)
    return pd.Series(
        {trade: "; ".join(filter(None, dict.fromkeys(found))) for trade, found in words.items()}
    )
