"""How a table fits a terminal: headings wrap, then the last column, and then it is split."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rich.cells import cell_len

if TYPE_CHECKING:
    from mofin.reporting import Table

# Widths, in characters.
_COLUMN_GAP = 3
_NARROWEST_WRAPPED_COLUMN = 16


def table_width(widths: list[int]) -> int:
    """Return the width of a table.

    Args:
        widths: Those of its columns.
    """
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1)


def column_widths(table: "Table", available: int) -> list[int]:
    """Return the width of each column. Together they may be more than is available.

    Args:
        table: Its cells, as text.
        available: The width of the terminal.
    """
    columns = range(len(table.header))
    cells = [max((cell_len(row[column]) for row in table.rows), default=0) for column in columns]
    headings = list(map(cell_len, table.header))
    widths = list(map(max, cells, headings))
    narrowest = list(map(max, cells, map(_longest_word, table.header)))
    for most in range(max(headings), -1, -1):
        widths = [
            max(least, min(width, most)) for least, width in zip(narrowest, widths, strict=True)
        ]
        if table_width(widths) <= available:
            break
    if columns[-1] in table.words:
        room = available - table_width([*widths[:-1], 0])
        widths[-1] = min(widths[-1], max(room, _NARROWEST_WRAPPED_COLUMN))
    return widths


def parts_that_fit(table: "Table", available: int) -> list["Table"]:
    """Return a table as one or more of about equal width, which each have the rows' names.

    Args:
        table: Its cells, as text.
        available: The width of the terminal.
    """
    first_number = next((n for n in range(len(table.header)) if n not in table.words), 1)
    names = range(max(first_number, 1))
    # "buy" has no heading. Said again, it would read as a second order.
    repeated = [column for column in names if table.header[column]] or names
    others = range(len(names), len(table.header))
    for count in range(1, len(others) + 1):
        size = -(-len(others) // count)
        first, *rest = [others[start : start + size] for start in range(0, len(others), size)]
        parts = [_with_columns(table, [*names, *first])]
        parts += [_with_columns(table, [*repeated, *group]) for group in rest]
        widths = [column_widths(part, available) for part in parts]
        if max(map(table_width, widths)) <= available:
            return parts
    return [table]


def _with_columns(table: "Table", columns: list[int]) -> "Table":
    rows = [[row[column] for column in columns] for row in table.rows]
    last = len(table.header) - 1
    if last in table.words and last not in columns:
        for cells, row in zip(rows, table.rows, strict=True):
            cells[0] = cells[0] or row[last]  # a baseline has a name there, and no number
    header = [table.header[column] for column in columns]
    words = [place for place, column in enumerate(columns) if column in table.words]
    return replace(table, header=header, rows=rows, words=words)


def _longest_word(text: str) -> int:
    return max(map(cell_len, text.split()), default=0)
