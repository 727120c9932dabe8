"""Figures for a result's `plot`."""

from typing import TYPE_CHECKING

import pandas as pd

from mofin.objectives import Unit
from mofin.reporting import style
from mofin.reporting.blocks import Figure

if TYPE_CHECKING:
    from plotly import graph_objects


def plotted(figure: Figure) -> "graph_objects.Figure":
    """Return a figure as plotly's own object, which a notebook draws.

    Args:
        figure: The figure as plain data.
    """
    from plotly import graph_objects

    return graph_objects.Figure(figure)


def bars(table: pd.DataFrame, title: str, unit: Unit) -> Figure:
    """Return a figure with a group of bars for each row.

    Args:
        table: A column for each colour of bar. A missing value has no bar.
        title: The label of the vertical axis.
        unit: The unit of the values.
    """
    names = [style.label(name) for name in table.index]
    traces = [
        {
            "type": "bar",
            "name": style.label(name),
            "x": names,
            "y": style.numbers(values),
            "marker": {"color": colour},
        }
        for (name, values), colour in zip(
            table.items(), [style.MAIN, style.HIGHLIGHT, *style.OTHERS], strict=False
        )
    ]
    layout = style.layout(xaxis=style.axis(type="category"), yaxis=style.axis(title, unit))
    return {"data": traces, "layout": layout}
