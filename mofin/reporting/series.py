"""Figures of values through time."""

import calendar
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import evenly_spaced
from mofin.objectives import NO_UNIT, Unit
from mofin.reporting import style
from mofin.reporting.blocks import Figure, Trace

DIGITS = 5  # of each value on a line
_MONTHS = 12
_FULL_COLOUR_QUANTILE = 0.95  # so that one wild month does not wash out the rest
_FULL_COLOUR_IF_FLAT = 0.01
_CALENDAR_HEADER_PIXELS = 34
_CALENDAR_ROW_PIXELS = 24


def evenly_thinned(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """Return evenly spaced rows of a table, with the first and the last.

    Args:
        table: The rows.
        most: How many to keep at most.
    """
    return table.iloc[evenly_spaced(len(table), most)]


def lines(
    table: pd.DataFrame, colours: list[str], title: str = "", unit: Unit = NO_UNIT, **y_axis: Any
) -> Figure:
    """Return a figure with a line for each column.

    Args:
        table: Values over the dates or numbers in its index.
        colours: A colour per line. Columns beyond them are not drawn.
        title: The label of the vertical axis.
        unit: The unit of the values.
        **y_axis: Further plotly settings of the vertical axis.
    """
    index = table.index
    if isinstance(index, pd.DatetimeIndex):
        index = index.tz_localize(None).astype(str)
    dates = index.tolist()
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": style.label(name),
            "x": dates,
            "y": style.numbers(values, DIGITS),
            "line": {"color": colour, "width": 1.6},
        }
        for (name, values), colour in zip(table.items(), colours, strict=False)
    ]
    return {"data": traces, "layout": _time_layout(style.axis(title, unit, **y_axis))}


def _time_layout(y_axis: dict[str, Any]) -> dict[str, Any]:
    return style.layout(hovermode="x unified", showlegend=True, xaxis=style.axis(), yaxis=y_axis)


def z_scores(table: pd.DataFrame, bands: list[float], most: int) -> Figure:
    """Return a figure of standardised values, with dotted lines on both sides of zero.

    Args:
        table: One column of z-scores by date.
        bands: The distances from zero of the dotted lines.
        most: How many dates to draw at most.
    """
    figure = lines(evenly_thinned(table, most).round(2), [style.MAIN], "z-score")
    dotted = {
        "type": "line",
        "xref": "x domain",
        "x0": 0,
        "x1": 1,
        "line": {"color": style.MUTED, "width": 1, "dash": "dot"},
    }
    levels = [side * band for band in bands for side in (1, -1)]
    figure["layout"]["shapes"] = [dotted | {"y0": level, "y1": level} for level in levels]
    figure["layout"]["hovermode"] = "closest"
    return figure


def marks(values: pd.Series, name: str, colour: str, symbol: str, words: list[str]) -> Trace:
    """Return a trace of events on a line.

    Args:
        values: The height of each mark, by date.
        name: Their entry in the legend.
        colour: Their colour.
        symbol: Their plotly symbol, such as "circle".
        words: The text of each when the pointer is on it.
    """
    trace: Trace = lines(values.to_frame(name), [colour])["data"][0]
    return trace | {
        "mode": "markers",
        "marker": {"color": colour, "symbol": symbol, "size": 9},
        "hovertext": [style.label(text) for text in words],
    }


def shade(figure: Figure, start: pd.Timestamp, end: pd.Timestamp, name: str = "") -> None:
    """Set a stretch of dates apart.

    Args:
        figure: The figure, which is changed in place.
        start: The first date of the stretch.
        end: Its last date.
        name: Its label.
    """
    box = {
        "type": "rect",
        "x0": str(start.tz_localize(None)),
        "x1": str(end.tz_localize(None)),
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "layer": "below",
        "fillcolor": "rgba(156,54,181,0.08)",
        "line": {"width": 0},
        "label": {"text": style.label(name), "textposition": "top left"},
    }
    figure["layout"].setdefault("shapes", []).append(box)


def stacked(table: pd.DataFrame, unit: Unit) -> Figure:
    """Return a figure of stacked areas, with negative values stacked downwards.

    Args:
        table: A column per area, by date.
        unit: The unit of the values.
    """
    # A column that changes sign has an area on each side, and only the first is in the legend.
    is_ever_positive = (table > 0).any().to_numpy()
    above = _areas(table.clip(lower=0), "above", in_legend=is_ever_positive)
    below = _areas(table.clip(upper=0), "below", in_legend=~is_ever_positive)
    return {"data": above + below, "layout": _time_layout(style.axis(unit=unit))}


def _areas(table: pd.DataFrame, side: str, in_legend: np.ndarray) -> list[Trace]:
    colours = list(islice(cycle(style.MANY), table.shape[1]))
    is_used = table.any().to_numpy()
    areas = []
    for column, trace in enumerate(lines(table, colours)["data"]):
        if is_used[column]:
            trace["line"] = {"width": 0}
            trace["fillcolor"] = colours[column]
            trace["stackgroup"] = side
            trace["legendgroup"] = str(column)
            trace["showlegend"] = bool(in_legend[column])
            areas.append(trace)
    return areas


def calendar_of(returns: pd.Series) -> Figure:
    """Return a grid of each month's compounded return, with a row per year and its total.

    Args:
        returns: Simple returns by date.
    """
    dates = pd.DatetimeIndex(returns.index)
    growth = (returns + 1).clip(lower=0)
    by_month = growth.groupby([dates.year, dates.month]).prod()
    grid = by_month.unstack().reindex(columns=range(1, _MONTHS + 1))
    monthly = (grid - 1).to_numpy()
    yearly = grid.prod(axis=1) - 1
    values = np.column_stack([monthly, yearly])
    # A year moves about √12 times as far as a month, and is coloured to match.
    shades = np.column_stack([monthly, yearly / _MONTHS**0.5])
    full_colour = float(np.nanquantile(np.abs(monthly), _FULL_COLOUR_QUANTILE))
    full_colour = full_colour or _FULL_COLOUR_IF_FLAT
    heatmap = {
        "type": "heatmap",
        "x": [*calendar.month_abbr[1:], "Year"],
        "y": [str(year) for year in grid.index],
        "z": [style.numbers(row) for row in shades],
        "text": [["" if np.isnan(cell) else f"{cell:z.1%}" for cell in row] for row in values],
        "texttemplate": "%{text}",
        "textfont": {"color": style.INK, "size": 12},
        "hoverinfo": "skip",
        "colorscale": [[0, "#f08c8c"], [0.5, "#f8f9fa"], [1, "#74c69d"]],
        "zmin": -full_colour,
        "zmax": full_colour,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    layout = style.layout(
        height=_CALENDAR_HEADER_PIXELS + _CALENDAR_ROW_PIXELS * len(grid),
        margin={"l": 48, "r": 8, "t": 30, "b": 4},
        xaxis=style.axis(side="top", type="category", showgrid=False),
        yaxis=style.axis(autorange="reversed", dtick=1, type="category", showgrid=False),
    )
    return {"data": [heatmap], "layout": layout}
