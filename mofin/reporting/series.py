"""Figures of values through time."""

import calendar
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import evenly_spaced
from mofin.reporting import style
from mofin.reporting.blocks import Figure


def evenly_thinned(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most this many rows, with the first and the last."""
    return table.iloc[evenly_spaced(len(table), most)]


def lines(
    table: pd.DataFrame, colours: list[str], title: str = "", unit: str = "", **y_axis: Any
) -> Figure:
    """A line for each column, over the dates or numbers in the index."""
    index = table.index
    dates = (
        index.tz_localize(None).astype(str) if isinstance(index, pd.DatetimeIndex) else index
    ).tolist()
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": style.label(name),
            "x": dates,
            "y": style.numbers(values, 5),
            "line": {"color": colour, "width": 1.6},
        }
        for (name, values), colour in zip(table.items(), colours, strict=False)
    ]
    axes = {"xaxis": style.axis(), "yaxis": style.axis(title, unit, **y_axis)}
    return {"data": traces, "layout": style.layout(hovermode="x unified", showlegend=True, **axes)}


def z_scores(table: pd.DataFrame, bands: list[float], most: int) -> Figure:
    """Standardised values, with a dotted line at each distance from zero in `bands`."""
    figure = lines(evenly_thinned(table, most).round(2), [style.MAIN], "z-score")
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
    look = {"line": {"color": style.MUTED, "width": 1, "dash": "dot"}}
    levels = [side * band for band in bands for side in (1, -1)]
    figure["layout"] |= {
        "shapes": [across | look | {"y0": y, "y1": y} for y in levels],
        "hovermode": "closest",
    }
    return figure


def marks(
    values: pd.Series, name: str, colour: str, symbol: str, words: list[str]
) -> dict[str, Any]:
    """A trace of events on a line."""
    trace: dict[str, Any] = lines(values.to_frame(name), [colour])["data"][0]
    look = {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": 9}}
    return trace | look | {"hovertext": [style.label(text) for text in words]}


def shade(figure: Figure, start: pd.Timestamp, end: pd.Timestamp, name: str = "") -> None:
    """Set a stretch of dates apart."""
    x0, x1 = (str(date.tz_localize(None)) for date in (start, end))
    box = {"type": "rect", "x0": x0, "x1": x1, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    look = {"fillcolor": "rgba(156,54,181,0.08)", "line": {"width": 0}}
    label = {"label": {"text": style.label(name), "textposition": "top left"}}
    figure["layout"].setdefault("shapes", []).append(box | look | label)


def stacked(table: pd.DataFrame, unit: str) -> Figure:
    """Areas stacked over the dates in the index, with negative values stacked downwards."""
    colours = list(islice(cycle(style.MANY), table.shape[1]))
    traces = []
    for side, part in (("above", table.clip(lower=0)), ("below", table.clip(upper=0))):
        used = part.any().to_numpy()
        first_use = used if side == "above" else ~(table > 0).any().to_numpy()
        for column, trace in enumerate(lines(part, colours)["data"]):
            if used[column]:
                look = {"line": {"width": 0}, "fillcolor": colours[column], "stackgroup": side}
                legend = {"legendgroup": str(column), "showlegend": bool(first_use[column])}
                traces.append(trace | look | legend)
    return {"data": traces, "layout": lines(table.iloc[:, :0], [], unit=unit)["layout"]}


def calendar_of(returns: pd.Series) -> Figure:
    """A grid of years by months, each with its compounded return, and the year's beside them."""
    dates, growth = pd.DatetimeIndex(returns.index), (returns + 1).clip(lower=0)
    grid = growth.groupby([dates.year, dates.month]).prod().unstack().reindex(columns=range(1, 13))
    years = grid.prod(axis=1) - 1
    cells = (grid - 1).to_numpy()
    reach = float(np.nanquantile(np.abs(cells), 0.95)) or 0.01
    # A year moves about √12 times as far as a month, and is coloured to match.
    shades, values = (np.column_stack([cells, years / scale]) for scale in (12**0.5, 1))
    heat = {
        "type": "heatmap",
        "x": [*calendar.month_abbr[1:], "Year"],
        "y": [str(year) for year in grid.index],
        "z": [style.numbers(row) for row in shades],
        "text": [["" if np.isnan(x) else f"{x:z.1%}" for x in row] for row in values],
        "texttemplate": "%{text}",
        "textfont": {"color": style.INK, "size": 12},
        "hoverinfo": "skip",
        "colorscale": [[0, "#f08c8c"], [0.5, "#f8f9fa"], [1, "#74c69d"]],
        "zmin": -reach,
        "zmax": reach,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    plain: dict[str, Any] = {"type": "category", "showgrid": False}
    axes = {
        "xaxis": style.axis(side="top", **plain),
        "yaxis": style.axis(autorange="reversed", dtick=1, **plain),
    }
    margin = {"l": 48, "r": 8, "t": 30, "b": 4}
    return {
        "data": [heat],
        "layout": style.layout(height=34 + 24 * len(grid), margin=margin, **axes),
    }
