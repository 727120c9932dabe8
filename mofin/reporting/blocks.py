"""What a page is made of. Text is plain text: it is escaped when the page is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# A plotly figure as plain data, which is far quicker to build than plotly's objects.
Figure = dict[str, Any]


@dataclass(frozen=True)
class Facts:
    """Short labelled statements."""

    items: Mapping[str, str]


@dataclass(frozen=True)
class Notes:
    """What the reader should know before trusting the page."""

    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Rows of text. The columns in `words` hold words, and the others numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    words: Sequence[int] = (0,)


@dataclass(frozen=True)
class Chart:
    """A figure under a title."""

    title: str
    figure: Figure
    caption: str = ""


@dataclass(frozen=True)
class Explorer:
    """A chart and a table of points. Picking a point in either shows what is known of it.

    The chart's marks carry their point's position as `customdata`, and its last trace is the
    highlight. Each point is a mapping of `name`, `highlight` (that trace's coordinates), `scores`
    (text), `parts` (name, value, text, and perhaps low, high and their text), perhaps a `remark`
    on those and, if there is a `history`, `curve` (its last trace's y).
    """

    chart: Chart
    table: Table
    comparison: Table  # its second column is filled with the picked point's scores
    points: Sequence[Mapping[str, Any]]
    selected: int
    parts_title: str
    history: Chart | None


@dataclass(frozen=True)
class Row:
    """Two blocks side by side, where the screen is wide enough."""

    blocks: Sequence[Table | Chart]
    wide_first: bool = False


@dataclass(frozen=True)
class Gallery:
    """A table with a figure for each row, which is drawn when the row is picked."""

    table: Table
    figures: Sequence[Figure]
    caption: str
    selected: int = 0


Block = Facts | Notes | Table | Chart | Row | Explorer | Gallery


@dataclass(frozen=True)
class Page:
    """A title and blocks, from top to bottom. A page among them is a chapter."""

    title: str
    subtitle: str
    blocks: "Sequence[Block | Page]"
