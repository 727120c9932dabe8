"""Figures of values through time."""

import calendar
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import evenly_spaced
from mofin.objectives import NO_UNIT, Unit
from mofin.reporting import style
from mofin.reporting.blocks import Figure, Table, Trace

DIGITS = 5  # of each value on a line
_MONTHS = 12
_FULL_COLOUR_QUANTILE = 0.95  # so that one wild month does not wash out the rest
_FULL_COLOUR_IF_FLAT = 0.01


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
    dates = _positions(table.index)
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


def _positions(index: pd.Index) -> list[Any]:
    """Dates become the text of their local time, and numbers stay as they are."""
    if isinstance(index, pd.DatetimeIndex):
        index = (index if index.tz is None else index.tz_localize(None)).astype(str)
    return index.tolist()


def _time_layout(y_axis: dict[str, Any]) -> dict[str, Any]:
    return style.layout(hovermode="x unified", showlegend=True, xaxis=style.axis(), yaxis=y_axis)


def z_scores(
    table: pd.DataFrame, bands: list[float], most: int, events: Sequence[pd.Timestamp] = ()
) -> Figure:
    """Return a figure of standardised values, with dotted lines on both sides of zero.

    Args:
        table: One column of z-scores by date.
        bands: The distances from zero of the dotted lines.
        most: How many evenly spaced dates to draw at most.
        events: Dates to draw as well, so that their marks lie on the line.
    """
    is_drawn = table.index.isin(events)
    is_drawn[evenly_spaced(len(table), most)] = True
    figure = lines(table[is_drawn].round(2), [style.MAIN], "z-score")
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
    return {
        "type": "scatter",
        "name": style.label(name),
        "x": _positions(values.index),
        "y": style.numbers(values.to_numpy(), DIGITS),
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


def with_others(weights: pd.DataFrame, named: pd.Index) -> pd.DataFrame:
    """Return some columns of weights, and then the total of the others on each side.

    Args:
        weights: A column per ticker.
        named: The tickers that keep their own columns, in order.
    """
    rest = weights.drop(columns=named)
    others = {
        "others, long": rest.clip(lower=0).sum(axis=1),
        "others, short": rest.clip(upper=0).sum(axis=1),
    }
    return pd.concat([weights[named], pd.DataFrame(others)], axis=1)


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


def calendar_of(returns: pd.Series, title: str, caption: str = "") -> Table:
    """Return a table of each month's compounded return, with a row per year and its total.

    Args:
        returns: Simple returns by date.
        title: The table's heading.
        caption: A sentence under the heading.
    """
    dates = pd.DatetimeIndex(returns.index)
    growth = (returns + 1).clip(lower=0)
    by_month = growth.groupby([dates.year, dates.month]).prod()
    grid = by_month.unstack().reindex(columns=range(1, _MONTHS + 1))
    monthly = (grid - 1).to_numpy()
    yearly = grid.prod(axis=1) - 1
    # The total comes first, where a narrow screen shows it.
    values = np.column_stack([yearly, monthly])
    # A year moves about √12 times as far as a month, and is coloured to match.
    sizes = np.column_stack([yearly / _MONTHS**0.5, monthly])
    full_colour = float(np.nanquantile(np.abs(monthly), _FULL_COLOUR_QUANTILE))
    shades = (sizes / (full_colour or _FULL_COLOUR_IF_FLAT)).clip(-1, 1)
    rows = [
        [str(year), *("" if np.isnan(cell) else f"{cell:z.1%}" for cell in row)]
        for year, row in zip(grid.index, values, strict=True)
    ]
    return Table(
        title,
        ["", "Year", *calendar.month_abbr[1:]],
        rows,
        caption,
        shades=[[None, *style.numbers(row, digits=2)] for row in shades],
    )
