"""The list of trades, read off the changes in holdings."""

import numpy as np
import pandas as pd

from mofin.backtesting.engine.order_queue import DELISTED, MARGIN_CALL


def list_trades(
    shares: pd.DataFrame,
    prices: pd.DataFrame,
    fills: pd.DataFrame,
    events: pd.DataFrame,
    cost_rate: float,
) -> pd.DataFrame:
    """What was traded, netted per date and ticker, and why."""
    changes = np.diff(shares.to_numpy(), axis=0, prepend=0)
    bars, assets = changes.nonzero()
    traded, price = changes[bars, assets], prices.ffill().to_numpy()[bars, assets]
    # The ledger trades without a price only to close an asset that has gone silent.
    why = np.isnan(prices.to_numpy()[bars, assets]).astype(int)
    for code, kind in ((3, MARGIN_CALL), (2, "ruin")):
        why[shares.index[bars].isin(events.loc[events["kind"] == kind, "date"])] = code
    trades = pd.DataFrame(
        {
            "date": shares.index[bars],
            "ticker": shares.columns[assets],
            "shares": traded,
            "price": price,
            "value": traded * price,
            "cost": np.abs(traded * price) * cost_rate,
            "tag": "",
            "reason": pd.Index(["rebalance", DELISTED, "ruin", MARGIN_CALL])[why],
        }
    )
    if len(fills):
        keys = pd.MultiIndex.from_frame(trades[["date", "ticker"]])
        for column in ("tag", "reason"):
            words: dict[tuple[object, object], dict[str, None]] = {}
            for date, ticker, word in fills[["date", "ticker", column]].itertuples(index=False):
                words.setdefault((date, ticker), {})[word] = None
            joined = pd.Series({key: "; ".join(filter(None, x)) for key, x in words.items()})
            found = joined.reindex(keys).set_axis(trades.index)
            trades[column] = found.where(found.notna() & (why != 2), trades[column])
    return trades
