"""Figures of values through time."""

from typing import Any

import numpy as np
import pandas as pd

from mofin.reporting import style
from mofin.reporting.blocks import Figure


def evenly_thinned(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most this many rows, with the first and the last."""
    return table.iloc[np.unique(np.linspace(0, len(table) - 1, most).round().astype(int))]


def lines(
    table: pd.DataFrame, colours: list[str], title: str = "", unit: str = "", **y_axis: Any
) -> Figure:
    """A line for each column, over the dates in the index."""
    dates = pd.DatetimeIndex(table.index).tz_localize(None).astype(str).tolist()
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
