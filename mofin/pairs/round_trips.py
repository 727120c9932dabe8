"""Round trips: each position of each basket, from flat to flat, read off the fills."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices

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
_CANCELS_OUT = 1e-9  # a leg that a fill shrinks to this share of that fill is closed
_ROUNDING = 1e-13  # and so is one that is left with this share of its largest fill


class _Fills(NamedTuple):
    """The fills, by basket and then in time. Each array is (fills,).

    Attributes:
        rows: Where each is in `Backtest.fills`.
        bars: When it filled.
        assets: The position of its ticker among the prices.
        before: The shares that its basket held of that ticker before it.
        after: The same after it.
        until: The bar of that leg's next fill, or else the last bar.
        trips: The number of its round trip, which never falls.
        open_legs: How many legs its basket holds after it.
    """

    rows: Indices
    bars: Indices
    assets: Indices
    before: Floats
    after: Floats
    until: Indices
    trips: Indices
    open_legs: Indices


def list_round_trips(
    fills: pd.DataFrame, legs: pd.DataFrame, prices: pd.DataFrame, short_fees: Floats
) -> pd.DataFrame:
    """Return a row per position, from flat to flat, in the order of opening.

    A position may be resized on the way. Its `capital` is its largest gross value at any fill that
    added to it. One that is still open is valued at the last bar.

    Args:
        fills: `Backtest.fills`, with each leg's own trading cost.
        legs: `PairsRecords.legs`, which say which way is long.
        prices: The backtest's closes, by date and ticker.
        short_fees: The cost of borrowing for one bar, as a fraction of short value: (assets,).
    """
    if fills.empty:
        trips = pd.DataFrame([], columns=_COLUMNS)
        trips = trips.astype({"capital": float, "gross_profit": float, "costs": float})
    else:
        trips = _trips(fills, legs, prices, short_fees)
    trips["profit"] = trips["gross_profit"] - trips["costs"]
    trips["return"] = trips["profit"] / trips["capital"]
    return trips.sort_values("opened", kind="stable", ignore_index=True)


def _trips(
    table: pd.DataFrame, legs: pd.DataFrame, prices: pd.DataFrame, short_fees: Floats
) -> pd.DataFrame:
    fills = _traced(table, prices)
    firsts = np.flatnonzero(np.diff(fills.trips, prepend=-1))
    lasts = np.append(firsts[1:], len(table)) - 1
    is_closed = fills.open_legs[lasts] == 0
    opened = fills.bars[firsts]
    ended = np.where(is_closed, fills.bars[lasts], len(prices) - 1)
    tags = pd.Index(table["tag"].take(fills.rows[firsts]))

    marks = prices.ffill().fillna(0).to_numpy()
    moves = marks[fills.until, fills.assets] - marks[fills.bars, fills.assets]
    earlier_marks = marks.cumsum(axis=0) - marks
    carried = earlier_marks[fills.until, fills.assets] - earlier_marks[fills.bars, fills.assets]
    fees = short_fees[fills.assets] * np.maximum(-fills.after, 0) * carried
    columns = {
        "basket": tags,
        "side": _sides(fills, tags, legs, prices.columns),
        "opened": prices.index[opened],
        "closed": prices.index[ended].where(is_closed),
        "bars": ended - opened,
        "reason": pd.Index(table["reason"].take(fills.rows[lasts])).where(is_closed, "open"),
        "capital": _capital(fills, marks),
        "gross_profit": np.bincount(fills.trips, fills.after * moves),
        "costs": np.bincount(fills.trips, table["cost"].to_numpy()[fills.rows] + fees),
    }
    return pd.DataFrame(columns)


def _traced(table: pd.DataFrame, prices: pd.DataFrame) -> _Fills:
    """Follow each leg of each basket through its fills."""
    baskets, _ = pd.factorize(table["tag"], sort=True)
    rows = np.argsort(baskets, kind="stable")
    baskets = baskets[rows]
    bars = prices.index.get_indexer(pd.Index(table["date"]))[rows]
    ticker_codes, tickers = pd.factorize(table["ticker"])
    assets = prices.columns.get_indexer(tickers)[ticker_codes[rows]]
    shares = table["shares"].to_numpy()[rows]

    leg_numbers = baskets * prices.shape[1] + assets
    by_leg = pd.DataFrame({"shares": shares, "size": np.abs(shares), "bar": bars}).groupby(
        leg_numbers, sort=False
    )
    after = by_leg["shares"].cumsum().to_numpy()
    dust = _CANCELS_OUT * np.abs(shares) + _ROUNDING * by_leg["size"].cummax().to_numpy()
    after = np.where(np.abs(after) <= dust, 0.0, after)
    before = np.where(np.abs(after - shares) <= dust, 0.0, after - shares)
    until = by_leg["bar"].shift(-1, fill_value=len(prices) - 1).to_numpy()

    legs_opened = (after != 0).astype(int) - (before != 0)
    open_legs = pd.Series(legs_opened).groupby(baskets, sort=False).cumsum().to_numpy()
    begins = np.append(True, (open_legs[:-1] == 0) | (np.diff(baskets) != 0))
    return _Fills(rows, bars, assets, before, after, until, begins.cumsum() - 1, open_legs)


def _sides(fills: _Fills, tags: pd.Index, legs: pd.DataFrame, tickers: pd.Index) -> list[str]:
    """Whether each trip opened its basket's first leg the way that its weight points."""
    first_legs = legs.drop_duplicates("basket").set_index("basket").loc[tags]
    first_assets = tickers.get_indexer(pd.Index(first_legs["ticker"]))
    rows = np.flatnonzero(fills.assets == first_assets[fills.trips])
    trips, earliest = np.unique(fills.trips[rows], return_index=True)
    entered = np.zeros(len(tags))
    entered[trips] = fills.after[rows[earliest]]
    is_long = entered * first_legs["weight"].to_numpy() > 0
    return ["long" if flag else "short" for flag in is_long.tolist()]


def _capital(fills: _Fills, marks: Floats) -> Floats:
    """Each trip's largest gross value at any fill that added to it: (trips,)."""
    bars, assets = marks.shape
    count = len(fills.trips)
    adding = np.flatnonzero(np.abs(fills.after) > np.abs(fills.before))
    moments = fills.trips[adding] * bars + fills.bars[adding]
    entries = adding[np.diff(moments, append=-1) != 0]  # the last such fill of a trip at each bar

    # Each fill sets a leg's shares for the entries from it up to the leg's next fill in the trip.
    by_leg = pd.Series(np.arange(count)).groupby(fills.trips * assets + fills.assets, sort=False)
    trip_ends = np.bincount(fills.trips).cumsum()[fills.trips]
    replaced_at = np.minimum(by_leg.shift(-1, fill_value=count).to_numpy(), trip_ends)
    entries_before = np.append(0, np.bincount(entries, minlength=count).cumsum())
    spans = entries_before[replaced_at] - entries_before[:-1]
    held = np.repeat(np.arange(count), spans)
    entry = entries_before[held] + np.arange(len(held)) - (spans.cumsum() - spans)[held]
    values = np.abs(fills.after[held]) * marks[fills.bars[entries[entry]], fills.assets[held]]

    capital = np.zeros(fills.trips[-1] + 1)
    np.maximum.at(capital, fills.trips[entries], np.bincount(entry, values, len(entries)))
    return capital
