"""A backtest's trades and events, as tables to sort and search."""

import pandas as pd

from mofin.objectives import MONEY, PRICE, SHARES
from mofin.reporting import Column, LongTable, SortableTable

_MOST_TRADES = 150_000  # which add 2 MB to a page


def trades_table(trades: pd.DataFrame, tag_label: str) -> LongTable:
    """Return the trades, the latest first.

    Args:
        trades: `Backtest.trades`.
        tag_label: What the tags of its orders name.
    """
    shown = trades.tail(_MOST_TRADES).sort_values("date", ascending=False, kind="stable")
    columns = [
        Column("Date", shown["date"]),
        Column("Ticker", shown["ticker"]),
        Column("Shares", shown["shares"], SHARES, "Bought, or sold if there is a minus."),
        Column("Price", shown["price"], PRICE, "The close, adjusted for splits and dividends."),
        Column("Value", shown["value"], MONEY),
        Column("Cost", shown["cost"], MONEY, "Commission, slippage and any market impact."),
        Column("Reason", shown["reason"]),
    ]
    if (shown["tag"] != "").any():
        columns.append(Column(tag_label, shown["tag"]))
    caption = f"All {len(trades):,}, netted by date and ticker."
    if len(shown) < len(trades):
        caption = (
            f"The latest {len(shown):,} of {len(trades):,}, which is all that a page has room for. "
            "A saved run's trades.csv has every one."
        )
    return LongTable(SortableTable("Trades", columns, caption if len(trades) else ""))


def events_table(events: pd.DataFrame) -> LongTable:
    """Return the events, the latest first.

    Args:
        events: `Backtest.events`.
    """
    columns = [Column(str(name).capitalize(), values) for name, values in events[::-1].items()]
    return LongTable(SortableTable("Events", columns, "What happened besides trades."))
