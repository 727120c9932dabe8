"""The table of a pairs backtest's baskets, with a chart of each one's spread and trades."""

import numpy as np
import pandas as pd

from mofin.objectives import MONEY
from mofin.pairs.records import PairsRecords
from mofin.reporting import Figure, Gallery, Table, format_value, series, style, table_of

# The charts share a budget of points, which keeps the page small.
_MAX_POINTS_ON_PAGE = 250_000
_POINTS_PER_CHART = (100, 1500)

# The colour and symbol that mark each of a round trip's dates.
_MARKERS = {"opened": (style.HIGHLIGHT, "circle"), "closed": (style.INK, "x")}


def basket_gallery(
    records: PairsRecords, baskets: pd.DataFrame, round_trips: pd.DataFrame
) -> Gallery:
    """Return a row and a chart for each basket, with the latest basket picked.

    Args:
        records: The baskets' legs and z-scores, and the levels to draw.
        baskets: `PairsBacktest.baskets`, with at least one row.
        round_trips: `PairsBacktest.round_trips`.
    """
    spreads_of = {str(name): rows for name, rows in records.spreads.groupby("basket")}
    trips_of = {str(name): rows for name, rows in round_trips.groupby("basket")}
    max_points = int(np.clip(_MAX_POINTS_ON_PAGE // len(baskets), *_POINTS_PER_CHART))
    figures = []
    for name, formed in zip(baskets.index, baskets["formed"], strict=True):
        z = spreads_of[name].set_index("date")["z"]
        figure = series.z_scores(z.to_frame("spread"), records.chart_levels, max_points)
        series.shade(figure, formed, z.index[-1], "trading")
        if name in trips_of:
            _mark_trips(figure, z, trips_of[name])
        figures.append(figure)
    caption = "Click a basket to see its spread. The bars after its formation are shaded."
    table = _baskets_table(baskets, records.legs)
    return Gallery(table, figures, caption, selected=len(figures) - 1)


def _baskets_table(baskets: pd.DataFrame, legs: pd.DataFrame) -> Table:
    leg_texts = legs["ticker"] + legs["weight"].map(" {:+.0%}".format)
    table = baskets.assign(weights=leg_texts.groupby(legs["basket"]).agg(", ".join))
    columns = ["formed", "weights", "p_value", "significant", "round_trips", "profit"]
    return table_of(table[columns], "Baskets", {"profit": MONEY})


def _mark_trips(figure: Figure, z: pd.Series, trips: pd.DataFrame) -> None:
    """Mark on a spread's chart where its round trips opened and closed."""
    for event, (colour, symbol) in _MARKERS.items():
        dated = trips.dropna(subset=event)
        if dated.empty:
            continue
        z_then = z.dropna().reindex(pd.DatetimeIndex(dated[event]), method="ffill")
        labels = [
            f"{side}, {reason}: {format_value(profit, MONEY)}"
            for side, reason, profit in dated[["side", "reason", "profit"]].itertuples(index=False)
        ]
        figure["data"].append(series.marks(z_then, event, colour, symbol, labels))
