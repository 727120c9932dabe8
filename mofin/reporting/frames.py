"""A DataFrame as a table of text."""

from collections.abc import Mapping

import pandas as pd

from mofin.objectives import NO_UNIT, as_unit
from mofin.reporting.blocks import Table
from mofin.reporting.numbers import format_value

_NUMERIC_KINDS = "iuf"  # NumPy's codes for integers and floats


def table_of(frame: pd.DataFrame, title: str, units: Mapping[str, str], caption: str = "") -> Table:
    """Return a DataFrame's columns as a table of text, with each number in its unit.

    Args:
        frame: The values. Its index is not shown.
        title: The table's heading.
        units: A `Unit` or its text by column. Other columns are shown as plain numbers.
        caption: A sentence under the heading.
    """
    column_units = [as_unit(units.get(name, NO_UNIT)) for name in frame.columns]
    rows = [list(map(format_value, row, column_units)) for row in frame.itertuples(index=False)]
    words = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind not in _NUMERIC_KINDS]
    return Table(title, list(frame.columns), rows, caption, words)
