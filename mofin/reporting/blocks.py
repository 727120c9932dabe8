"""What a page is made of. Text is plain text: it is escaped when the page is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mofin.reporting.sortable import SortableTable

# A plotly figure as plain data, which is far quicker to build than plotly's objects.
Figure = dict[str, Any]
Trace = dict[str, Any]


@dataclass(frozen=True)
class Facts:
    """Short labelled statements.

    Attributes:
        items: The statements by label.
    """

    items: Mapping[str, str]


@dataclass(frozen=True)
class Notes:
    """What the reader should know before trusting the page.

    Attributes:
        items: A sentence or two each.
    """

    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Rows of text.

    Attributes:
        title: The heading.
        header: The name of each column.
        rows: The cells of each row.
        caption: A sentence under the heading.
        words: The positions of the columns that hold words. The others hold numbers.
        terms: What a heading or a row's first cell means, by its text. A page explains it there.
        shades: If given, each cell's colour: from −1 for red to 1 for green, or None for none.
        muted: The positions of the rows that are only there to compare with.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    words: Sequence[int] = (0,)
    terms: Mapping[str, str] = field(default_factory=dict)
    shades: Sequence[Sequence[float | None]] = ()
    muted: Sequence[int] = ()


@dataclass(frozen=True)
class Command:
    """Something to type, with a button that copies it.

    Attributes:
        title: What it does.
        text: The command, or a line of Python.
        caption: A sentence under it.
    """

    title: str
    text: str
    caption: str = ""


@dataclass(frozen=True)
class Chart:
    """A figure under a title.

    Attributes:
        title: The heading.
        figure: The plotly figure, as plain data.
        caption: A sentence under the heading.
    """

    title: str
    figure: Figure
    caption: str = ""


@dataclass(frozen=True)
class Row:
    """Two blocks side by side, where the screen is wide enough.

    Attributes:
        blocks: The left one and the right one.
        wide_first: Whether the left one gets more of the width.
    """

    blocks: Sequence[Table | SortableTable | Chart]
    wide_first: bool = False


@dataclass(frozen=True)
class Gallery:
    """A table with a figure for each row, which is drawn when the row is picked.

    Attributes:
        table: The rows to pick from.
        figures: A figure per row, or per row of `rows`.
        caption: A sentence above the figure.
        selected: The position of the row that is picked at first.
        rows: The position of each figure's row, if only some rows have one.
        names: Each figure's heading. It is its row's first cell unless given.
        remarks: A sentence for each figure, if given.
        undrawn: What is said of a row that has no figure.
    """

    table: SortableTable
    figures: Sequence[Figure]
    caption: str
    selected: int = 0
    rows: Sequence[int] = ()
    names: Sequence[str] = ()
    remarks: Sequence[str] = ()
    undrawn: str = ""

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it."""
        rows = self.rows or list(range(len(self.figures)))
        return vars(self) | {"table": self.table.to_json(), "rows": rows}
