"""The look that all figures share, and data made safe to put in one."""

import html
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
EXPECTED = "#15aabf"
# For a few lines beside the main one, and for many stacked areas.
OTHERS = ("#12866f", "#b08800", "#9c36b5", "#5c6773", "#c2255c", "#0c8599")
MANY = (
    *("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#76b7b2", "#edc948", "#b07aa1"),
    *("#ff9da7", "#9c755f", "#a0cbe8", "#8cd17d", "#d4a6c8", "#b6992d", "#499894"),
    *("#ffbe7d", "#d37295", "#d7b5a6", "#6b6ecf", "#637939", "#ad494a"),
)
SCALE = ((0, "#b5d4ff"), (0.5, MAIN), (1, "#0a2a66"))
PAPER = "white"
FAINT = "#c9dcfa"
# What each colour becomes on a dark page. The others serve on both.
DARK = {
    PAPER: "#161b22",
    INK: "#dfe5ec",
    GRID: "#272e38",
    ZERO_LINE: "#46505c",
    FAINT: "#24406b",
    MAIN: "#58a6ff",
    HIGHLIGHT: "#ff8f4d",
    HOLDOUT: "#d08be6",
    EXPECTED: "#2fb8c6",
    OTHERS[0]: "#3dc7a4",
    OTHERS[1]: "#dcb63c",
    OTHERS[3]: "#9aa6b3",
    OTHERS[4]: "#f06595",
    SCALE[0][1]: "#1f3f70",
    SCALE[2][1]: "#e3efff",
}

_EXACT_POWERS = 22  # of ten, in floating point
# Logarithmic ticks stand at 1, 2 and 5 times a power of ten, or at the powers alone, once the
# highest value is this many times the lowest.
_LOG_TICKS = ((1000, 1), (5, "D2"))


def log_scale(values: ArrayLike) -> dict[str, Any]:
    """Return the settings of a logarithmic axis whose ticks keep apart.

    Args:
        values: What it must span.
    """
    drawn = np.asarray(values, dtype=float)
    drawn = drawn[drawn > 0]
    span = drawn.max() / drawn.min() if drawn.size else 1
    settings = {"type": "log", "tickformat": ",.6~r", "minorloglabels": "complete", "nticks": 6}
    steps = [step for least, step in _LOG_TICKS if span >= least]
    return settings | {"dtick": steps[0]} if steps else settings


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
        digits: How many significant digits to keep. Those before the decimal point are all kept.
    """
    cells = np.asarray(values, dtype=float)
    is_known = np.isfinite(cells)
    sizes = np.abs(np.where(is_known & (cells != 0), cells, 1))
    decimals = (digits - 1 - np.floor(np.log10(sizes))).clip(0, _EXACT_POWERS)
    rounded = (np.round(cells * 10**decimals) / 10**decimals).astype(object)
    rounded[~is_known] = None
    return list(rounded)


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
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "margin": {"l": 64, "r": 20, "t": 36, "b": 48},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "align": "left", "font": {"color": INK}},
        **extra,
    }
