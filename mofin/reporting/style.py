"""The look that all figures share, and data made safe to put in one."""

import html
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mofin.objectives import NO_UNIT, Unit

INK = "#1c2530"
MUTED = "#8a94a0"
GRID = "#e8ebef"
ZERO_LINE = "#c9cfd6"
MAIN = "#1f6feb"
HIGHLIGHT = "#e8590c"
HOLDOUT = "#9c36b5"
EXPECTED = "#74b3ef"
# For a few lines beside the main one, and for many stacked areas.
OTHERS = ("#12866f", "#b08800", "#9c36b5", "#5c6773", "#c2255c", "#0c8599")
MANY = (
    *("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#76b7b2", "#edc948", "#b07aa1"),
    *("#ff9da7", "#9c755f", "#a0cbe8", "#8cd17d", "#d4a6c8", "#d0d4d9", "#8a94a0"),
)
SCALE = [[0, "#9ec5fe"], [0.5, MAIN], [1, "#0a2a66"]]

LOG_SCALE: dict[str, Any] = {
    "type": "log",
    "tickformat": ",.3~f",
    "minorloglabels": "complete",
    "nticks": 5,
}


def label(text: object) -> str:
    """Return text that plotly will show as typed: it reads tags, and %{...} in hover templates.

    Args:
        text: Anything that has a string, such as a user's ticker.
    """
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def numbers(values: ArrayLike, digits: int = 6) -> list[float | None]:
    """Return rounded values as JSON can hold them, with None for NaN and infinity.

    Args:
        values: The numbers, (count,).
        digits: How many significant digits to keep.
    """
    cells = np.asarray(values, dtype=float).tolist()
    return [float(f"{cell:.{digits}g}") if math.isfinite(cell) else None for cell in cells]


def axis(title: str = "", unit: Unit = NO_UNIT, **extra: Any) -> dict[str, Any]:
    """Return a plotly axis.

    Args:
        title: Its label.
        unit: The unit of its values, which says whether ticks are percentages.
        **extra: Further plotly settings, which override these.
    """
    settings = {
        "title": {"text": label(title)},
        "gridcolor": GRID,
        "zerolinecolor": ZERO_LINE,
        "exponentformat": "B",
        "automargin": True,
    }
    if unit.is_percentage:
        settings |= {"tickformat": ",.3~%", "hoverformat": ",.2%"}
    return settings | extra


def layout(**extra: Any) -> dict[str, Any]:
    """Return a plotly layout.

    Args:
        **extra: Further plotly settings, which override these.
    """
    return {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 64, "r": 20, "t": 36, "b": 48},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "align": "left", "font": {"color": INK}},
        **extra,
    }
