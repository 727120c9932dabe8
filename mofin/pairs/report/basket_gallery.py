"""The table of a pairs backtest's baskets, with a chart of each one's spread and front."""

from collections import defaultdict

import numpy as np
import pandas as pd

from mofin.core import Indices
from mofin.objectives import MONEY
from mofin.pairs.records import PairsRecords
from mofin.pairs.report.basket_charts import Trip, add_front, weights_label, z_figure
from mofin.reporting import Gallery, sortable_table_of

# The charts share a budget of points, which keeps the page small.
_MOST_BASKETS = 600
_MAX_POINTS_ON_PAGE = 90_000
_POINTS_PER_CHART = (100, 1500)
_FEWEST_EXTREMES = 50


def basket_gallery(
    records: PairsRecords, baskets: pd.DataFrame, round_trips: pd.DataFrame, tickers: list[str]
) -> Gallery:
    """Return a row and a chart for each basket that is shown, with the latest picked.

    Args:
        records: The baskets' legs, z-scores and fronts.
        baskets: `PairsBacktest.baskets`, with at least one row.
        round_trips: `PairsBacktest.round_trips`.
        tickers: All the market's.
    """
    rows = _rows_to_show(baskets)
    shown = baskets.iloc[rows]
    trips_of = trips_by_basket(round_trips[round_trips["basket"].isin(shown.index)])
    most = int(np.clip(_MAX_POINTS_ON_PAGE // len(shown), *_POINTS_PER_CHART))
    figures = []
    for row, name, formed in zip(rows.tolist(), shown.index, shown["formed"], strict=True):
        figure = z_figure(records.z_of(row), formed, records.levels_of(row), trips_of[name], most)
        if front := records.front_of(row, tickers):
            add_front(figure, front, records.axes)
        figures.append(figure)

    caption = "Click a basket to see its spread. The bars after its formation are shaded."
    if len(records.fronts):
        caption += " Beside it is the front that it was chosen from, with a line for each basket."
    weights = [weights_label(records.basket(row)) for row in rows.tolist()]
    columns = ["formed", "weights", "p_value", "significant", "round_trips", "profit"]
    if baskets["p_value"].isna().all():
        columns = ["formed", "weights", "round_trips", "profit"]
    about = ""
    if len(shown) < len(baskets):
        about = (
            f"{len(shown):,} of {len(baskets):,}: the latest formed, and those that made and lost "
            "most. baskets.csv has all, and result.plot_basket(name) draws any."
        )
    table = sortable_table_of(
        shown.assign(weights=weights)[columns], "Baskets", {"profit": MONEY}, about
    )
    return Gallery(table, figures, caption, selected=len(figures) - 1)


def trips_by_basket(round_trips: pd.DataFrame) -> defaultdict[str, list[Trip]]:
    """Return each basket's round trips, by its name.

    Args:
        round_trips: Rows of `PairsBacktest.round_trips`.
    """
    trips = defaultdict(list)
    for name, *fields in round_trips[["basket", *Trip._fields]].itertuples(index=False):
        trips[name].append(Trip(*fields))
    return trips


def _rows_to_show(baskets: pd.DataFrame) -> Indices:
    if len(baskets) <= _MOST_BASKETS:
        return np.arange(len(baskets))
    in_last_formation = int((baskets["formed"] == baskets["formed"].iloc[-1]).sum())
    latest = int(np.clip(in_last_formation, _MOST_BASKETS // 2, _MOST_BASKETS - _FEWEST_EXTREMES))
    earlier_profits = baskets["profit"].to_numpy()[:-latest]
    extremes = np.argsort(-np.abs(earlier_profits), kind="stable")[: _MOST_BASKETS - latest]
    return np.append(np.sort(extremes), np.arange(len(baskets) - latest, len(baskets)))
