"""The table of a pairs backtest's baskets, with a chart of each one's spread and front."""

from collections import defaultdict

import numpy as np
import pandas as pd

from mofin.core import Indices
from mofin.pairs.records import PairsRecords
from mofin.pairs.report.basket_charts import Trip, add_front, weights_label, z_figure
from mofin.pairs.report.trade_tables import columns_of
from mofin.reporting import Gallery, SortableTable

# The charts share a budget of points, which keeps the page small.
_MOST_BASKETS = 600
_MAX_POINTS_ON_PAGE = 90_000
_POINTS_PER_CHART = (100, 1500)
_EXTREMES = 100  # of the best, and of the worst
_PROFIT_DECIMALS = 4


def basket_gallery(
    records: PairsRecords,
    baskets: pd.DataFrame,
    round_trips: pd.DataFrame,
    tickers: list[str],
    periods_per_year: float,
) -> Gallery:
    """Return a row for every basket, the latest first, and charts of as many as a page can hold.

    Args:
        records: The baskets' legs, z-scores and fronts.
        baskets: `PairsBacktest.baskets`, with at least one row.
        round_trips: `PairsBacktest.round_trips`.
        tickers: All the market's.
        periods_per_year: Bars in a year.
    """
    still_open = round_trips[round_trips["closed"].isna()].set_index("basket")["side"]
    listed = baskets.assign(now=still_open.reindex(baskets.index, fill_value="")).reset_index()
    rows = _rows_to_draw(listed)
    drawn = baskets.iloc[rows]
    trips_of = trips_by_basket(round_trips[round_trips["basket"].isin(drawn.index)])
    most = int(np.clip(_MAX_POINTS_ON_PAGE // len(drawn), *_POINTS_PER_CHART))
    figures = []
    for row, name, formed in zip(rows.tolist(), drawn.index, drawn["formed"], strict=True):
        figure = z_figure(records.z_of(row), formed, records.levels_of(row), trips_of[name], most)
        if front := records.front_of(row, tickers):
            add_front(figure, front, records.axes, periods_per_year)
        figures.append(figure)

    caption = (
        "The z-score is the spread's distance from its mean, in standard deviations. The rule "
        "acts at the dotted lines, in the shaded time after the basket was formed."
    )
    if len(records.fronts):
        caption += " The second panel has a line for each basket that it was chosen among."
    order = np.argsort(-pd.factorize(listed["formed"])[0], kind="stable")
    places = np.argsort(order)[rows].tolist()
    return Gallery(
        _baskets_table(listed.iloc[order], len(drawn)),
        figures,
        caption,
        selected=min(places),
        rows=places,
        remarks=[f"Legs: {weights_label(records.basket(row))}." for row in rows.tolist()],
        undrawn="The page has no room for its chart. In Python, result.plot_basket(name) draws it.",
    )


def _baskets_table(listed: pd.DataFrame, drawn: int) -> SortableTable:
    names = ["basket", "profit", "round_trips", "now"]
    if listed["p_value"].notna().any():
        names += ["p_value", "significant"]
        is_tested = listed["p_value"].notna()
        listed = listed.assign(significant=listed["significant"].astype(object).where(is_tested))
    caption = (
        "Each is named by the date of its formation, its number then, and its tickers. "
        "Click a heading to sort, and a basket to see its spread."
    )
    if drawn < len(listed):
        caption += (
            f" {drawn:,} of {len(listed):,} have a chart: those that made and lost most, then "
            "those that are open, then the latest."
        )
    listed = listed.assign(profit=listed["profit"].round(_PROFIT_DECIMALS))
    return SortableTable("Baskets", columns_of(listed, names), caption)


def trips_by_basket(round_trips: pd.DataFrame) -> defaultdict[str, list[Trip]]:
    """Return each basket's round trips, by its name.

    Args:
        round_trips: Rows of `PairsBacktest.round_trips`.
    """
    trips = defaultdict(list)
    for name, *fields in round_trips[["basket", *Trip._fields]].itertuples(index=False):
        trips[name].append(Trip(*fields))
    return trips


def _rows_to_draw(baskets: pd.DataFrame) -> Indices:
    by_profit = np.argsort(baskets["profit"].to_numpy(), kind="stable")
    latest_first = np.argsort(-pd.factorize(baskets["formed"])[0], kind="stable")
    is_open = (baskets["now"] != "").to_numpy()
    wanted = [
        by_profit[:_EXTREMES],
        by_profit[-_EXTREMES:],
        latest_first[is_open[latest_first]],
        latest_first,
    ]
    return np.sort(pd.unique(np.concatenate(wanted))[:_MOST_BASKETS])
