"""The list of trades, read off the changes in holdings."""

import numpy as np
import pandas as pd

from mofin.backtesting.events import EventKind
from mofin.core import Indices
from mofin.market import is_priced

_MOST_WORDS = 4  # tags or reasons that a netted trade names; the rest are counted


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
    if len(fills) and len(trades):
        # The row of each fill's trade, or −1 if the legs of that date and ticker cancelled out.
        rows = np.full(changes.shape, -1, np.int32)
        rows[bars, assets] = np.where(is_ruin, -1, np.arange(len(trades)))
        fill_bars = shares.index.get_indexer(pd.Index(fills["date"]))
        fill_rows = rows[fill_bars, shares.columns.get_indexer(pd.Index(fills["ticker"]))]
        for column in ("tag", "reason"):
            words = trades[column].to_numpy(object, copy=True)
            _join_into(words, fill_rows.astype(np.intp), fills[column])
            trades[column] = pd.Series(words, dtype=trades[column].dtype)
    return trades


def _join_into(joined: np.ndarray, rows: Indices, words: pd.Series) -> None:
    """Give each trade the distinct words of the legs that were netted in it."""
    codes, distinct = pd.factorize(words)
    names = distinct.to_numpy(object)
    joined[rows[rows >= 0]] = ""
    is_first = ~pd.Index(rows * len(names) + codes).duplicated()
    kept = np.flatnonzero(is_first & (rows >= 0) & (names != "")[codes])
    kept = kept[np.argsort(rows[kept], kind="stable")]
    named_rows, starts, counts = np.unique(rows[kept], return_index=True, return_counts=True)
    in_order = names[codes[kept]]
    joined[named_rows] = in_order[starts]
    for place in range(1, _MOST_WORDS):
        has_more = counts > place
        joined[named_rows[has_more]] += "; " + in_order[starts[has_more] + place]
    is_long = counts > _MOST_WORDS
    rests = [f" and {rest:,} more" for rest in (counts[is_long] - _MOST_WORDS).tolist()]
    joined[named_rows[is_long]] += np.array(rests, object)
