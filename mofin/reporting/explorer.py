"""The block in which a reader narrows a set of points, picks one, and takes it away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mofin.core import Floats
from mofin.reporting import style
from mofin.reporting.blocks import Chart, Command, Figure, Table
from mofin.reporting.sortable import Column, SortableTable


class PartRange(NamedTuple):
    """Where a part's size might as well have been.

    Attributes:
        low: The low end.
        high: The high end.
        text: The range, as it is shown.
    """

    low: float
    high: float
    text: str


class Part(NamedTuple):
    """One thing that a point is made of, such as a position or a parameter.

    Attributes:
        name: A ticker, an objective or a parameter.
        size: The length of its bar on a page, or None for no bar.
        text: Its value, as it is shown.
        range: Its whisker. Either all of a list's parts have one, or none has.
    """

    name: str
    size: float | None
    text: str
    range: PartRange | None = None


class PartList(NamedTuple):
    """Some parts under a heading.

    Attributes:
        title: The heading.
        parts: All of them.
        remark: A sentence under them.
    """

    title: str
    parts: Sequence[Part]
    remark: str = ""


class Brush(NamedTuple):
    """How a box that is dragged over a chart limits one objective.

    Attributes:
        objective: Its position among the criteria.
        axis: "x" or "y": the side of the box that limits it.
        place: Among parallel axes, the x that the box must cover. Otherwise None.
        at_zero: The score at 0 on that axis.
        at_one: The score at 1.
    """

    objective: int
    axis: str
    place: int | None = None
    at_zero: float = 0.0
    at_one: float = 1.0


class View(NamedTuple):
    """One way to draw all the points.

    Attributes:
        name: What the reader picks it by.
        figure: Marks that can be picked carry their point's position as `customdata`.
        brushes: The objectives that a box limits.
    """

    name: str
    figure: Figure
    brushes: Sequence[Brush]


@dataclass(frozen=True, eq=False)
class Criterion:
    """A figure that the reader can limit, and perhaps care more or less about.

    Attributes:
        name: Its key in the page's address, which keeps the reader's settings.
        column: Its label and values.
        losses: For an objective, each point's place from the best, 0, to the worst, 1. (points,)
        limit: The least and the most that the run itself allowed. None is an open side.
        share: Its share of the run's own preference, if there was one.
    """

    name: str
    column: Column
    losses: Floats | None = None
    limit: tuple[float | None, float | None] = (None, None)
    share: float | None = None

    @property
    def scale(self) -> int:
        """What a value is multiplied by to be typed: 100 for a percentage."""
        return 100 if self.column.unit.is_percentage else 1

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it."""
        losses = None if self.losses is None else style.numbers(self.losses, digits=12)
        return self.column.to_json() | {"scale": self.scale, "losses": losses}


@dataclass(frozen=True)
class ExplorerPoint:
    """What an `Explorer` shows of one point when it is picked.

    Attributes:
        label: Its row's label, which the page's address keeps.
        name: Its heading.
        verdict: How it did beside a baseline, in a sentence.
        scores: Its scores beside the baselines'. All points' tables have the same shape.
        part_lists: What it is made of.
        command: What to type to use it.
        download: Its rows of CSV, with their header.
        breakdowns: Further tables of it, whose last column is a share. All points have the same
            titles and headers.
        curve: The values of the last trace of the explorer's history, if it has one.
    """

    label: str
    name: str
    verdict: str
    scores: Table
    part_lists: Sequence[PartList]
    command: Command
    download: Sequence[Sequence[object]]
    breakdowns: Sequence[Table] = ()
    curve: Sequence[float | None] | None = None

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it. Parts have no keys, as there are thousands."""
        return {
            "label": self.label,
            "name": self.name,
            "verdict": self.verdict,
            "tables": [table.rows for table in (self.scores, *self.breakdowns)],
            "partLists": self.part_lists,
            "command": self.command.text,
            "download": self.download,
            "curve": self.curve,
        }


@dataclass(frozen=True)
class Explorer:
    """A chart and a table of points. Picking a point in either shows what is known of it.

    Attributes:
        title: The heading of the chart.
        caption: A sentence under it.
        noun: What one point is called.
        views: The ways to draw the points. The first is shown at first.
        criteria: What narrows the points. The objectives come first, in their order.
        table: A row per point.
        points: What is shown of each point when it is picked.
        selected: The position of the point that is picked at first.
        download_title: What a point's download holds, such as "Weights".
        composition: A chart of what the points hold, side by side. Its last trace has their
            positions as `customdata`.
        history: A chart whose last trace is the picked point's curve.
    """

    title: str
    caption: str
    noun: str
    views: Sequence[View]
    criteria: Sequence[Criterion]
    table: SortableTable
    points: Sequence[ExplorerPoint]
    selected: int
    download_title: str
    composition: Chart | None = None
    history: Chart | None = None

    def to_json(self) -> Mapping[str, Any]:
        """Return it as the page's script reads it."""
        return {
            "noun": self.noun,
            "views": [view._asdict() for view in self.views],
            "criteria": [criterion.to_json() for criterion in self.criteria],
            "table": self.table.to_json(),
            "points": [point.to_json() for point in self.points],
            "selected": self.selected,
            "composition": None if self.composition is None else self.composition.figure,
            "history": None if self.history is None else self.history.figure,
        }
