"""Where rows of scores are drawn: on a plane, in a cube or on parallel axes."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.reporting import style
from mofin.reporting.blocks import Trace
from mofin.reporting.explorer import Brush
from mofin.reporting.numbers import format_value
from mofin.reporting.terms import Term

# A trace's values by the name of their axis. None is a gap.
Coordinates = dict[str, list[float | None]]

_CUBE_MARKER_SCALE = 0.6  # plotly draws markers larger in 3-D
_LINE_OPACITY = 0.45
_AXIS_LETTERS = 12  # in a line of a parallel axis's label


class Dimension(NamedTuple):
    """One objective as a figure shows it.

    Attributes:
        term: Its label and unit.
        direction: "min" or "max".
    """

    term: Term
    direction: str

    @property
    def title(self) -> str:
        """The label, and which way is better."""
        return f"{self.term.label} ({'lower' if self.direction == 'min' else 'higher'} is better)"


class Projection(ABC):
    """A way to place scores in a figure, with the traces and the layout that suit it.

    Args:
        dimensions: The objectives, in the order of the columns of scores.

    Attributes:
        name: What a reader picks it by.
        brushes: The objectives that a box on it limits.
    """

    name = "All objectives"
    brushes: Sequence[Brush] = ()

    def __init__(self, dimensions: Sequence[Dimension]) -> None:
        self.dimensions = dimensions

    @abstractmethod
    def coordinates(self, scores: Floats) -> Coordinates:
        """Return where some points are drawn.

        Args:
            scores: (points, objectives).
        """

    @abstractmethod
    def layout(self) -> dict[str, Any]:
        """Return the figure's plotly layout."""

    def trace(
        self, scores: pd.DataFrame, name: object, colour: str, size: float, **marker: Any
    ) -> Trace:
        """Return one trace of points.

        Args:
            scores: Named points by objectives.
            name: The trace's entry in the legend.
            colour: Its colour.
            size: The size of its markers.
            **marker: Further plotly settings of the markers.
        """
        return {
            "type": "scatter",
            "mode": "markers",
            "name": style.label(name),
            **self.coordinates(scores.to_numpy(float)),
            "marker": {"color": colour, "size": size, **marker},
            "line": {"color": colour, "width": 2},
            "hoverinfo": "text",
            "hovertext": self._for_each_mark(self._hover_texts(scores)),
        }

    def front(self, scores: pd.DataFrame, name: str, colour: str, symbol: str = "circle") -> Trace:
        """Return the trace of a front, whose marks carry their row's position as `customdata`.

        Args:
            scores: Named points by objectives.
            name: The front's entry in the legend.
            colour: Its colour.
            symbol: The plotly symbol of its marks.
        """
        trace = self.trace(scores, name, colour, size=7, symbol=symbol)
        trace["line"]["width"] = 1
        return trace | {"customdata": self._for_each_mark(range(len(scores)))}

    def labelled(self, trace: Trace, labels: Sequence[object], colour: str) -> Trace:
        """Return a trace with a label beside each point.

        Args:
            trace: The points.
            labels: A label for each.
            colour: That of the labels.
        """
        return trace | {
            "mode": "markers+text",
            "text": [style.label(label) for label in labels],
            "textposition": "top center",
            "textfont": {"color": colour, "size": 10},
        }

    def _for_each_mark(self, of_points: Sequence[Any]) -> list[Any]:
        return list(of_points)

    def _hover_texts(self, scores: pd.DataFrame) -> list[str]:
        lines = [[f"<b>{style.label(name)}</b>" for name in scores.index]]
        for (term, _), column in zip(self.dimensions, scores.to_numpy(float).T, strict=True):
            label = style.label(term.label)
            lines.append(
                [f"{label}: {format_value(score, term.unit)}" for score in column.tolist()]
            )
        return ["<br>".join(of_point) for of_point in zip(*lines, strict=True)]


class Plane(Projection):
    """A scatter of two objectives. The first rises up the page, unless only it is a risk.

    Args:
        dimensions: The objectives, in the order of the columns of scores.
        first: The position of one objective to draw.
        second: That of the other.

    Attributes:
        unseen: The position of the first objective that has no axis, if there is one.
    """

    def __init__(self, dimensions: Sequence[Dimension], first: int = 0, second: int = 1) -> None:
        super().__init__(dimensions)
        directions = (dimensions[first].direction, dimensions[second].direction)
        self._across, self._up = (
            (first, second) if directions == ("min", "max") else (second, first)
        )
        self.name = (
            f"{dimensions[self._up].term.label} against {dimensions[self._across].term.noun}"
        )
        self.brushes = [Brush(self._across, "x"), Brush(self._up, "y")]
        self.unseen = min(set(range(len(dimensions))) - {first, second}, default=None)

    def coordinates(self, scores: Floats) -> Coordinates:
        return {
            "x": style.numbers(scores[:, self._across]),
            "y": style.numbers(scores[:, self._up]),
        }

    def layout(self) -> dict[str, Any]:
        across = self.dimensions[self._across]
        up = self.dimensions[self._up]
        return style.layout(
            xaxis=style.axis(across.title, across.term.unit),
            yaxis=style.axis(up.title, up.term.unit),
        )


class Cube(Projection):
    """A 3-D scatter of three objectives, in which the first rises up the page."""

    _COLUMN_OF_AXIS = (("x", 1), ("y", 2), ("z", 0))

    def coordinates(self, scores: Floats) -> Coordinates:
        return {axis: style.numbers(scores[:, column]) for axis, column in self._COLUMN_OF_AXIS}

    def layout(self) -> dict[str, Any]:
        scene: dict[str, Any] = {}
        for axis, column in self._COLUMN_OF_AXIS:
            term = self.dimensions[column].term
            settings = style.axis(term.label, term.unit)
            del settings["automargin"]  # a scene has no margins
            scene[f"{axis}axis"] = settings
        scene["aspectmode"] = "cube"
        scene["camera"] = {
            "eye": {"x": -1.1, "y": -1.6, "z": 0.35},
            "center": {"x": 0, "y": 0, "z": -0.15},
        }
        return style.layout(scene=scene, margin={"l": 0, "r": 0, "t": 30, "b": 0})

    def trace(
        self, scores: pd.DataFrame, name: object, colour: str, size: float, **marker: Any
    ) -> Trace:
        trace = super().trace(scores, name, colour, size * _CUBE_MARKER_SCALE, **marker)
        return trace | {"type": "scatter3d"}


class ParallelAxes(Projection):
    """An upright axis for each of any number of objectives, with better always higher.

    A point is a line across them, and a gap follows it in its trace.

    Args:
        dimensions: The objectives, in the order of the columns of scores.
        shown: The scores of all the points that the axes must span.
    """

    name = "All objectives, side by side"

    def __init__(self, dimensions: Sequence[Dimension], shown: pd.DataFrame) -> None:
        super().__init__(dimensions)
        finite = shown.replace([np.inf, -np.inf], np.nan)
        low = finite.min().fillna(0).to_numpy(float)
        high = finite.max().fillna(0).to_numpy(float)
        high = np.where(high > low, high, low + 1)
        is_maximised = [dimension.direction == "max" for dimension in dimensions]
        self._worst = np.where(is_maximised, low, high)
        self._best = np.where(is_maximised, high, low)
        ends = zip(self._worst.tolist(), self._best.tolist(), strict=True)
        self.brushes = [Brush(place, "y", place, *scores) for place, scores in enumerate(ends)]

    def coordinates(self, scores: Floats) -> Coordinates:
        heights = (scores - self._worst) / (self._best - self._worst)
        gaps = np.full(len(scores), np.nan)
        return {
            "x": [*range(len(self.dimensions)), None] * len(scores),
            "y": style.numbers(np.column_stack([heights, gaps]).ravel(), digits=4),
        }

    def layout(self) -> dict[str, Any]:
        count = len(self.dimensions)
        lines = [
            textwrap.wrap(dimension.term.label, _AXIS_LETTERS) for dimension in self.dimensions
        ]
        across = style.axis(
            zeroline=False,
            gridcolor=style.ZERO_LINE,
            tickangle=0,
            tickvals=list(range(count)),
            ticktext=["<br>".join(map(style.label, label)) for label in lines],
            range=[-0.3, count - 0.7],
        )
        up = style.axis(
            "worse ← → better", range=[-0.1, 1.1], showgrid=False, zeroline=False, tickvals=[]
        )
        return style.layout(xaxis=across, yaxis=up, annotations=self._end_labels())

    def trace(
        self, scores: pd.DataFrame, name: object, colour: str, size: float, **marker: Any
    ) -> Trace:
        return super().trace(scores, name, colour, size, **marker) | {"mode": "lines+markers"}

    def front(self, scores: pd.DataFrame, name: str, colour: str, symbol: str = "circle") -> Trace:
        trace = super().front(scores, name, colour, symbol)
        trace["marker"]["size"] = 5
        return trace | {"opacity": _LINE_OPACITY}

    def labelled(self, trace: Trace, labels: Sequence[object], colour: str) -> Trace:
        return trace  # there is no room among the lines

    def _for_each_mark(self, of_points: Sequence[Any]) -> list[Any]:
        return [value for value in of_points for _ in range(len(self.dimensions) + 1)]

    def _end_labels(self) -> list[dict[str, Any]]:
        """The worst score under each axis, and the best above it."""
        label = {"showarrow": False, "bgcolor": style.PAPER}
        return [
            label | {"x": place, "y": height, "text": format_value(scores[place], term.unit)}
            for place, (term, _) in enumerate(self.dimensions)
            for height, scores in ((-0.05, self._worst), (1.05, self._best))
        ]
