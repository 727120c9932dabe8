"""Round trips: each position of each basket, from its entry to its exit, read off the fills."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

_COLUMNS = [
    "basket",
    "side",
    "opened",
    "closed",
    "bars",
    "reason",
    "capital",
    "gross_profit",
    "costs",
]


class _Fill(NamedTuple):
    bar: int
    ticker: str
    shares: float
    price: float
    cost: float
    reason: str


@dataclass
class _Position:
    """A basket's position, with its fills by ticker. A leg opens in one fill and closes in one."""

    tag: str
    entries: dict[str, _Fill] = field(default_factory=dict)
    exits: dict[str, _Fill] = field(default_factory=dict)

    @property
    def is_closed(self) -> bool:
        return len(self.exits) == len(self.entries)


def list_round_trips(
    fills: pd.DataFrame, legs: pd.DataFrame, prices: pd.DataFrame, short_fee: float
) -> pd.DataFrame:
    """Return a row per position, in the order of opening.

    Args:
        fills: `Backtest.fills`, with each leg's own trading cost.
        legs: `PairsRecords.legs`, which say which way is long.
        prices: The backtest's closes, by date and ticker.
        short_fee: The cost of borrowing for one bar, as a fraction of the value sold short.
    """
    marks = prices.ffill()
    first_legs = legs.drop_duplicates("basket").set_index("basket")
    rows = []
    for position in _positions(fills, prices.index):
        first_leg = first_legs.loc[position.tag].to_dict()
        is_long = position.entries[first_leg["ticker"]].shares * first_leg["weight"] > 0
        rows.append(_round_trip(position, is_long, marks, short_fee))
    trips = pd.DataFrame(rows, columns=_COLUMNS)
    trips = trips.astype({"capital": float, "gross_profit": float, "costs": float})
    trips["profit"] = trips["gross_profit"] - trips["costs"]
    trips["return"] = trips["profit"] / trips["capital"]
    return trips.sort_values("opened", kind="stable", ignore_index=True)


def _positions(fills: pd.DataFrame, dates: pd.Index) -> Iterator[_Position]:
    """Yield each basket's positions. One begins with the first fill after the basket was flat."""
    numbered = fills.assign(bar=dates.get_indexer(pd.Index(fills["date"])))
    columns = ["bar", "ticker", "shares", "price", "cost", "reason"]
    for tag, own_fills in numbered.groupby("tag"):
        position = _Position(str(tag))
        for row in own_fills[columns].itertuples(index=False):
            fill = _Fill(*row)
            if fill.ticker not in position.entries:
                position.entries[fill.ticker] = fill
                continue
            position.exits[fill.ticker] = fill
            if position.is_closed:
                yield position
                position = _Position(str(tag))
        if position.entries:
            yield position


def _round_trip(
    position: _Position, is_long: bool, marks: pd.DataFrame, short_fee: float
) -> dict[str, object]:
    """Return a position's row. Legs that are still open are valued at the last bar."""
    entries = list(position.entries.values())
    exits = list(position.exits.values())
    opened = entries[0].bar
    last_bar = len(marks) - 1

    price_changes = []
    short_value = 0.0  # summed over the bars that it was carried
    for entry in entries:
        leg_exit = position.exits.get(entry.ticker)
        until = last_bar if leg_exit is None else leg_exit.bar
        path = marks[entry.ticker].to_numpy()[opened : until + 1]
        price_changes.append(path[-1] - path[0])
        short_value += max(-entry.shares, 0) * path[:-1].sum()

    shares = np.array([entry.shares for entry in entries])
    entry_prices = np.array([entry.price for entry in entries])
    trading_costs = sum(fill.cost for fill in entries + exits)
    ended = exits[-1].bar if position.is_closed else last_bar
    return {
        "basket": position.tag,
        "side": "long" if is_long else "short",
        "opened": marks.index[opened],
        "closed": marks.index[ended] if position.is_closed else pd.NaT,
        "bars": ended - opened,
        "reason": exits[-1].reason if position.is_closed else "open",
        "capital": np.abs(shares) @ entry_prices,
        "gross_profit": shares @ price_changes,
        "costs": trading_costs + short_fee * short_value,
    }
