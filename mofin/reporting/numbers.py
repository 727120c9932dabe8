"""Numbers as people read them, in terminals and on pages."""

import math
from collections.abc import Mapping

import pandas as pd

from mofin.market import date_label
from mofin.reporting.blocks import Table

SMALLEST_SHOWN = 5e-5  # a weight that rounds to 0.01%
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


def is_fraction(unit: str) -> bool:
    """Whether values in this unit are shown as percentages."""
    return unit.startswith("fraction")


def unit_label(unit: str) -> str:
    """The unit of the shown value: "% a year" for "fraction a year"."""
    return unit.replace("fraction", "%", 1) if is_fraction(unit) else unit


def format_value(value: object, unit: str = "") -> str:
    """A value to about four digits."""
    if isinstance(value, pd.Timestamp):
        return date_label(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return f"{value:,}" if type(value) is int else "" if value is None else str(value)
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    if is_fraction(unit):
        return f"{value * 100:z.3g}%" if 1e-8 < abs(value) < 1e-3 else f"{value:z,.2%}"
    if unit == "money":
        return f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.2f}"
    for size, suffix in _SUFFIXES:
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:z#.4g}"


def table_of(frame: pd.DataFrame, title: str, units: Mapping[str, str], caption: str = "") -> Table:
    """A DataFrame's columns as text, each number in its unit."""
    units_in_order = [units.get(name, "") for name in frame.columns]
    rows = [list(map(format_value, row, units_in_order)) for row in frame.itertuples(index=False)]
    words = [place for place, kind in enumerate(frame.dtypes) if kind.kind not in "iuf"]
    return Table(title, list(frame.columns), rows, caption, words)


def largest_weights(weights: pd.Series, most: int) -> pd.Series:
    """The biggest positions by size, without those that round to nothing."""
    held = weights[weights.abs() >= SMALLEST_SHOWN]
    return held.iloc[(-held.abs()).argsort(kind="stable").iloc[:most]]
