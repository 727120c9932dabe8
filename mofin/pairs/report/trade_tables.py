"""The tables of a pairs backtest's trades: its round trips, what is open, and what is ordered."""

from collections.abc import Iterable

import pandas as pd

from mofin.core import counted
from mofin.objectives import FRACTION, MONEY, NO_UNIT, SHARES
from mofin.reporting import Column, LongTable, SortableTable, Term, term_for

_TERMS = {
    "basket": Term("Basket", "", NO_UNIT),
    "baskets": Term("Baskets", "", NO_UNIT),
    "group": Term("", "", NO_UNIT),
    "ticker": Term("Ticker", "", NO_UNIT),
    "shares": Term("Shares", "", SHARES),
    "value": Term("Value", "", MONEY),
    "reason": Term("Reason", "", NO_UNIT),
    "opened": Term("Opened", "", NO_UNIT),
    "closed": Term("Closed", "", NO_UNIT),
    "now": Term("Open", "Its side after the last bar, if it has a position.", NO_UNIT),
    "side": Term("Side", "Long holds the legs as listed, and short holds their reverse.", NO_UNIT),
    "round_trips": Term("Round trips", "Positions, each from its entry to its exit.", NO_UNIT),
    "winning": Term("Winning", "The share of round trips that made a profit.", FRACTION),
    "capital": Term("Capital", "The legs' gross value at entry.", MONEY),
    "costs": Term("Costs", "What its own legs cost, before netting with other baskets.", MONEY),
    "profit": Term("Profit", "In money, after each basket's own costs.", MONEY),
    "return": Term("Return", "Profit over the legs' gross value at entry.", FRACTION),
    "mean_return": Term("Mean return", "Of a round trip, on its gross value at entry.", FRACTION),
}


def columns_of(
    frame: pd.DataFrame, names: Iterable[str], periods_per_year: float | None = None
) -> list[Column]:
    """Return some columns of a pairs backtest's tables, under their labels.

    Args:
        frame: Such as `baskets` or `round_trips`.
        names: Which columns, in order.
        periods_per_year: Bars in a year.
    """
    return [
        Column.of(_TERMS.get(name) or term_for(name, periods_per_year), frame[name])
        for name in names
    ]


def round_trips_table(round_trips: pd.DataFrame, periods_per_year: float) -> LongTable:
    """Return every round trip, the latest first.

    Args:
        round_trips: `PairsBacktest.round_trips`.
        periods_per_year: Bars in a year.
    """
    shown = round_trips[::-1].rename(columns={"bars": "bars_held"})
    names = ["basket", "profit", "return", "side", "opened", "closed", "bars_held", "reason"]
    columns = columns_of(shown, [*names, "capital", "costs"], periods_per_year)
    caption = "Each position, from entry to exit. One that is open is valued at the last prices."
    return LongTable(SortableTable("Round trips", columns, caption))


def legs_table(title: str, legs: pd.DataFrame, last_date: str, most: int | None) -> SortableTable:
    """Return the legs that are held or ordered.

    Args:
        title: The heading.
        legs: A row per basket and ticker.
        last_date: That of the backtest's last bar.
        most: With more legs than this, they are netted by ticker.
    """
    caption = f"{counted(len(legs), 'leg')} after {last_date}"
    if most is not None and len(legs) > most:
        caption += f", of {counted(legs['basket'].nunique(), 'basket')}, netted by ticker"
        legs = legs.groupby("ticker", as_index=False).sum(numeric_only=True)
    return SortableTable(title, columns_of(legs, legs.columns), f"{caption}.")
