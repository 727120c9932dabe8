"""A sortable table as text, so that a terminal and a page can share its columns."""

from mofin.reporting.blocks import Table
from mofin.reporting.numbers import format_value
from mofin.reporting.sortable import SortableTable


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
