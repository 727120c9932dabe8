"""The chart of one basket: its z-score and trades, beside its front or under its prices."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.objectives import MONEY
from mofin.pairs.baskets import AnchorFront, FormedBasket, labelled
from mofin.pareto import Axis, MinMaxScale
from mofin.reporting import Figure, format_value, series, style

# The colour and symbol that mark each of a round trip's dates.
_MARKERS = {"opened": (style.HIGHLIGHT, "circle"), "closed": (style.INK, "x")}
_MOST_LEGS_SHOWN = 6
_TALL = 560  # pixels


class Trip(NamedTuple):
    """What a chart shows of a round trip.

    Attributes:
        opened: The date of its entry.
        closed: That of its exit, or NaT.
        side: "long" or "short".
        reason: Why it closed.
        profit: In money.
    """

    opened: pd.Timestamp
    closed: pd.Timestamp
    side: str
    reason: str
    profit: float


def z_figure(
    z: pd.Series, formed: pd.Timestamp, levels: list[float], trips: Sequence[Trip], most: int
) -> Figure:
    """Return a spread's z-score, with its trading window shaded and its round trips marked.

    Args:
        z: By date.
        formed: The last bar of its formation.
        levels: Those of |z| at which the rule acts.
        trips: Its round trips.
        most: How many dates to draw at most, beside those of its trades.
    """
    events = [date for trip in trips for date in (trip.opened, trip.closed) if pd.notna(date)]
    figure = series.z_scores(z.to_frame("spread"), levels, most, events)
    series.shade(figure, formed, z.index[-1], "trading")
    known = z.dropna() if trips else z
    for event, (colour, symbol) in _MARKERS.items():
        dated = [trip for trip in trips if getattr(trip, event) is not pd.NaT]
        if not dated:
            continue
        dates = pd.DatetimeIndex([getattr(trip, event) for trip in dated])
        z_then = known.to_numpy()[known.index.searchsorted(dates, side="right") - 1]
        labels = [f"{x.side}, {x.reason}: {format_value(x.profit, MONEY)}" for x in dated]
        figure["data"].append(series.marks(pd.Series(z_then, dates), event, colour, symbol, labels))
    return figure


def add_front(
    figure: Figure, front: AnchorFront, axes: Sequence[Axis], periods_per_year: float
) -> None:
    """Draw a basket's front beside its z-score: a line for each basket, across the objectives.

    Args:
        figure: From `z_figure`. It is changed in place.
        front: The baskets that the traded one was chosen among.
        axes: Their objectives.
        periods_per_year: Bars in a year.
    """
    losses = front.scores * [axis.sign for axis in axes]
    heights = (1 - MinMaxScale.of(losses)(losses)).round(2)
    places = list(range(len(axes)))
    names = [weights_label(basket) for basket in labelled(front.tickers, front.baskets)]
    others = [row for row in range(len(heights)) if row != front.chosen]
    lines = {
        "others on its front": (others, style.MUTED, 1),
        "traded": ([front.chosen], style.MAIN, 3),
    }
    for name, (rows, colour, width) in lines.items():
        figure["data"].append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": name,
                "xaxis": "x2",
                "yaxis": "y2",
                "x": [*places, None] * len(rows),
                "y": [height for row in rows for height in [*heights[row].tolist(), None]],
                # Each line is named once, at its first point, which keeps the page small.
                "hovertext": [
                    x for row in rows for x in [style.label(names[row])] + [""] * len(axes)
                ],
                "hoverinfo": "text",
                "line": {"color": colour, "width": width},
                "marker": {"size": 3 + width},
            }
        )
    layout = figure["layout"]
    layout["xaxis"]["domain"] = [0, 0.56]
    labels = [_tick_label(axis, periods_per_year) for axis in axes]
    layout["xaxis2"] = style.axis(
        domain=[0.64, 1], anchor="y2", tickvals=places, ticktext=labels, tickangle=0
    )
    layout["yaxis2"] = style.axis(anchor="x2", tickvals=[0, 1], ticktext=["worst", "best"])


@lru_cache(maxsize=64)  # hundreds of charts share them
def _tick_label(axis: Axis, periods_per_year: float) -> str:
    return style.label(axis.term(periods_per_year).label).replace(" ", "<br>")


def add_prices(figure: Figure, prices: pd.DataFrame) -> None:
    """Draw a basket's legs above its z-score, each from 100.

    Args:
        figure: From `z_figure`. It is changed in place.
        prices: Dates by legs.
    """
    rebased = 100 * prices / prices.bfill().iloc[0]
    colours = list(islice(cycle(style.MANY), prices.shape[1]))
    figure["data"] += [trace | {"yaxis": "y3"} for trace in series.lines(rebased, colours)["data"]]
    layout = figure["layout"]
    layout["height"] = _TALL
    layout["yaxis"]["domain"] = [0, 0.48]
    layout["yaxis3"] = style.axis("price, from 100", domain=[0.54, 1], anchor="x")


def weights_label(basket: FormedBasket) -> str:
    """Return a basket's legs in a line, such as "KO +50%, PEP -50%".

    Args:
        basket: Its first few legs are shown.
    """
    weights = np.asarray(basket.weights).tolist()
    legs = [
        f"{ticker} {weight:+.0%}" for ticker, weight in zip(basket.tickers, weights, strict=True)
    ]
    if len(legs) > _MOST_LEGS_SHOWN:
        legs[_MOST_LEGS_SHOWN - 1 :] = [f"{len(legs) - _MOST_LEGS_SHOWN + 1} more"]
    return ", ".join(legs)
