"""What a page is made of. Text is plain text: it is escaped when the page is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mofin.reporting.sortable import SortableTable

# A plotly figure as plain data, which is far quicker to build than plotly's objects.
Figure = dict[str, Any]
Trace = dict[str, Any]
# A trace's values by the name of their axis. None is a gap.
Coordinates = dict[str, list[float | None]]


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
class PartRange:
    """Where a part's size might as well have been.

    Attributes:
        low: The low end.
        high: The high end.
        text: The range, as it is shown.
    """

    low: float
    high: float
    text: str


@dataclass(frozen=True)
class Part:
    """One thing that a point is made of, such as a position or a parameter.

    Attributes:
        name: A ticker, an objective or a parameter.
        size: The length of its bar on a page, or None for no bar.
        text: Its value, as it is shown.
        range: Its whisker. Either all of a point's parts have one, or none has.
    """

    name: str
    size: float | None
    text: str
    range: PartRange | None = None

    def to_json(self) -> list[str | float | None]:
        """Return it as the page's script reads it: without keys, as a page holds thousands."""
        cells: list[str | float | None] = [self.name, self.size, self.text]
        if self.range is not None:
            cells += [self.range.low, self.range.high, self.range.text]
        return cells


@dataclass(frozen=True)
class ExplorerPoint:
    """What an `Explorer` shows of one point when it is picked.

    Attributes:
        name: Its heading.
        highlight: Where the last trace of the explorer's chart moves to.
        scores: Its column of the explorer's comparison.
        parts: What it is made of.
        remark: A sentence under the parts.
        curve: The values of the last trace of the explorer's history, if it has one.
    """

    name: str
    highlight: Coordinates
    scores: Sequence[str]
    parts: Sequence[Part]
    remark: str = ""
    curve: Sequence[float | None] | None = None

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it."""
        point: dict[str, Any] = {
            "name": self.name,
            "highlight": self.highlight,
            "scores": self.scores,
            "parts": [part.to_json() for part in self.parts],
            "remark": self.remark,
        }
        if self.curve is not None:
            point["curve"] = self.curve
        return point


@dataclass(frozen=True)
class Explorer:
    """A chart and a table of points. Picking a point in either shows what is known of it.

    Attributes:
        chart: Its marks carry their point's position as `customdata`, and its last trace is the
            highlight.
        table: A row per point.
        comparison: A table whose second column is filled with the picked point's scores.
        points: What is shown of each point when it is picked.
        selected: The position of the point that is picked at first.
        parts_title: The heading of the picked point's parts.
        history: A chart whose last trace is the picked point's curve.
    """

    chart: Chart
    table: Table
    comparison: Table
    points: Sequence[ExplorerPoint]
    selected: int
    parts_title: str
    history: Chart | None

    def to_json(self) -> dict[str, Any]:
        """Return its points as the page's script reads them."""
        return {"points": [point.to_json() for point in self.points], "selected": self.selected}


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
        figures: A figure per row.
        caption: A sentence above the figure.
        selected: The position of the row that is picked at first.
    """

    table: SortableTable
    figures: Sequence[Figure]
    caption: str
    selected: int = 0

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it."""
        return {"table": self.table.to_json(), "figures": self.figures, "selected": self.selected}


Block = Facts | Notes | Table | SortableTable | Chart | Command | Row | Explorer | Gallery


@dataclass(frozen=True)
class Page:
    """A whole report.

    Attributes:
        title: The heading.
        subtitle: A line under it.
        blocks: The content, from top to bottom. A page among them is a chapter.
        finding: What it shows, in a sentence or two. It stands first.
    """

    title: str
    subtitle: str
    blocks: "Sequence[Block | Page]"
    finding: str = ""
