"""Tables as text, so that a terminal and a page can share their columns."""

from collections.abc import Mapping

import pandas as pd

from mofin.reporting.blocks import Table
from mofin.reporting.numbers import format_value
from mofin.reporting.sortable import SortableTable, sortable_table_of


def written_out(table: SortableTable) -> Table:
    """Return a table with each cell as text.

    Args:
        table: A short one.
    """
    cells = [
        [format_value(value, column.unit) for value in column.values.tolist()]
        for column in table.columns
    ]
    return Table(
        table.title,
        [column.label for column in table.columns],
        [list(row) for row in zip(*cells, strict=True)],
        table.caption,
        [place for place, column in enumerate(table.columns) if not column.holds_numbers],
        table.terms,
    )


def table_of(frame: pd.DataFrame, title: str, units: Mapping[str, str], caption: str = "") -> Table:
    """Return a DataFrame's columns as a table of text, with each number in its unit.

    Args:
        frame: The values. Its index is not shown.
        title: The table's heading.
        units: A `Unit` or its text by column. Other columns are shown as plain numbers.
        caption: A sentence under the heading.
    """
    return written_out(sortable_table_of(frame, title, units, caption))
