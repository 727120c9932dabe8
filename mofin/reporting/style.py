"""The look that all figures share, and data made safe to put in one."""

import html
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mofin.reporting.numbers import is_fraction

INK, MUTED, GRID = "#1c2530", "#8a94a0", "#e8ebef"
MAIN, HIGHLIGHT, HOLDOUT = "#1f6feb", "#e8590c", "#9c36b5"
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
    """Text that plotly will show as typed: it reads tags, and %{...} in hover templates."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def numbers(values: ArrayLike, digits: int = 6) -> list[float | None]:
    """Rounded values as JSON can hold them."""
    cells = np.asarray(values, dtype=float).tolist()
    return [float(f"{x:.{digits}g}") if x - x == 0 else None for x in cells]


def axis(title: str = "", unit: str = "", **extra: Any) -> dict[str, Any]:
    """An axis that shows fractions as percentages."""
    ticks = {"tickformat": ",.3~%", "hoverformat": ",.2%"} if is_fraction(unit) else {}
    lines = {
        "gridcolor": GRID,
        "zerolinecolor": "#c9cfd6",
        "exponentformat": "B",
        "automargin": True,
    }
    return {"title": {"text": label(title)}, **lines, **ticks, **extra}


def layout(**extra: Any) -> dict[str, Any]:
    """A figure's layout."""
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
