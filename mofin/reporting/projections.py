"""Where rows of scores are drawn: on a plane, in a cube or on parallel axes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, evenly_spaced
from mofin.objectives import Unit
from mofin.reporting import style
from mofin.reporting.blocks import Coordinates, Trace
from mofin.reporting.numbers import format_value

_MOST_LABELLED = 30
_MOST_LINES = 300
_CUBE_MARKER_SCALE = 0.6  # plotly draws markers larger in 3-D
_FAINTEST_LINE = 0.2
_LINE_OPACITY_RANGE = 0.55
_BESIDE_AXIS = 0.03  # of the gap between two parallel axes


class Dimension(NamedTuple):
    """One objective as a figure shows it.

    Attributes:
        name: The objective's name.
        direction: "min" or "max".
        unit: The unit of its scores.
    """

    name: str
    direction: str
    unit: Unit

    @property
    def title(self) -> str:
        """The name, its unit and which way is better."""
        better = "lower is better" if self.direction == "min" else "higher is better"
        hint = f"{self.unit.label}, {better}" if self.unit else better
        return f"{self.name} ({hint})"


class Projection(ABC):
    """A way to place scores in a figure, with the traces and the layout that suit it.

    Args:
        dimensions: The objectives, in the order of the columns of scores.

    Attributes:
        has_room_for_expected: Whether every point's expected scores are drawn, and not just the
            selected one's.
    """

    has_room_for_expected = True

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
        rows = zip(scores.index, scores.to_numpy(), strict=True)
        return {
            "type": "scatter",
            "mode": "markers",
            "name": style.label(name),
            **self.coordinates(scores.to_numpy(float)),
            "marker": {"color": colour, "size": size, **marker},
            "line": {"color": colour, "width": 3},
            "hoverinfo": "text",
            "hovertext": [self._hover_text(label, row) for label, row in rows],
        }

    def front(
        self, scores: pd.DataFrame, name: str, colour: str, joined: bool, alone: bool
    ) -> list[Trace]:
        """Return the traces of a front, whose marks carry their row's position as `customdata`.

        Args:
            scores: Named points by objectives.
            name: The front's entry in the legend.
            colour: Its colour.
            joined: Whether every point between two neighbours is on the front too.
            alone: Whether it is the only front in the figure, so that colour is free to use.
        """
        trace = self.trace(scores, name, colour, size=7)
        trace["customdata"] = list(range(len(scores)))
        if joined:
            trace["mode"] = "lines+markers"
            trace["line"]["width"] = 1
        return [trace]

    def components(self, scores: pd.DataFrame) -> Trace:
        """Return the faint trace of single assets, which gives the front its scale.

        Args:
            scores: Assets by objectives.
        """
        trace = self._faint_components(scores)
        if len(scores) <= _MOST_LABELLED:
            trace["mode"] = "markers+text"
            trace["text"] = [style.label(name) for name in scores.index]
            trace["textposition"] = "top center"
            trace["textfont"] = {"color": style.MUTED, "size": 10}
        return trace

    def ring_further(self, highlight: Trace, names: Sequence[str]) -> None:
        """Tell the selected point's further marks, such as the holdout's, from its first one.

        Args:
            highlight: The trace of the marks, with a gap between each two. It is changed in place.
            names: What each mark after the first is called.
        """
        symbols = ["circle"]
        widths = [0]
        for _ in names:
            symbols += ["circle", "circle-open"]
            widths += [0, 3]
        highlight["marker"]["symbol"] = symbols
        highlight["marker"]["line"] = {"width": widths}
        highlight["name"] = f"selected (ring: {', '.join(names)})"

    def _faint_components(self, scores: pd.DataFrame) -> Trace:
        trace = self.trace(scores, "single assets", style.MUTED, size=6, opacity=0.6)
        return trace | {"mode": "markers"}

    def _hover_text(self, name: object, scores: Floats) -> str:
        lines = [f"<b>{style.label(name)}</b>"]
        for dimension, score in zip(self.dimensions, scores, strict=True):
            lines.append(style.label(f"{dimension.name}: {format_value(score, dimension.unit)}"))
        return "<br>".join(lines)


class Plane(Projection):
    """A scatter of two objectives."""

    def coordinates(self, scores: Floats) -> Coordinates:
        across, up = self._columns()
        return {"x": style.numbers(scores[:, across]), "y": style.numbers(scores[:, up])}

    def layout(self) -> dict[str, Any]:
        across, up = (self.dimensions[column] for column in self._columns())
        return style.layout(
            xaxis=style.axis(across.title, across.unit), yaxis=style.axis(up.title, up.unit)
        )

    def _columns(self) -> tuple[int, int]:
        """The first objective rises up the page, unless it is a risk set against a reward."""
        directions = [dimension.direction for dimension in self.dimensions]
        return (0, 1) if directions == ["min", "max"] else (1, 0)


class Cube(Projection):
    """A 3-D scatter of three objectives, in which the first rises up the page."""

    _COLUMN_OF_AXIS = (("x", 1), ("y", 2), ("z", 0))

    def coordinates(self, scores: Floats) -> Coordinates:
        return {axis: style.numbers(scores[:, column]) for axis, column in self._COLUMN_OF_AXIS}

    def layout(self) -> dict[str, Any]:
        scene: dict[str, Any] = {}
        for axis, column in self._COLUMN_OF_AXIS:
            dimension = self.dimensions[column]
            settings = style.axis(dimension.name, dimension.unit)
            del settings["automargin"]  # a scene has no margins
            scene[f"{axis}axis"] = settings
        scene["aspectmode"] = "cube"
        scene["camera"] = {
            "eye": {"x": -1.1, "y": -1.6, "z": 0.35},
            "center": {"x": 0, "y": 0, "z": -0.15},
        }
        margin = {"l": 0, "r": 0, "t": 30, "b": 0}
        return style.layout(scene=scene, margin=margin, uirevision="keep")

    def trace(
        self, scores: pd.DataFrame, name: object, colour: str, size: float, **marker: Any
    ) -> Trace:
        trace = super().trace(scores, name, colour, size * _CUBE_MARKER_SCALE, **marker)
        return trace | {"type": "scatter3d"}

    def front(
        self, scores: pd.DataFrame, name: str, colour: str, joined: bool, alone: bool
    ) -> list[Trace]:
        (trace,) = super().front(scores, name, colour, joined and not alone, alone)
        if alone:  # shading by height gives depth
            trace["marker"] |= {"color": trace["z"], "colorscale": style.SCALE}
        return [trace]

    def ring_further(self, highlight: Trace, names: Sequence[str]) -> None:
        super().ring_further(highlight, names)
        highlight["marker"]["line"] = {}  # 3-D markers cannot each have their own width


class ParallelAxes(Projection):
    """An upright axis for each of any number of objectives, with better always higher.

    Args:
        dimensions: The objectives, in the order of the columns of scores.
        shown: The scores of all the points that the axes must span.
    """

    has_room_for_expected = False

    def __init__(self, dimensions: Sequence[Dimension], shown: pd.DataFrame) -> None:
        super().__init__(dimensions)
        finite = shown.replace([np.inf, -np.inf], np.nan)
        self._low = finite.min().to_numpy(float)
        self._high = finite.max().to_numpy(float)

    def coordinates(self, scores: Floats) -> Coordinates:
        places = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
        return {"x": style.numbers(places.ravel()), "y": style.numbers(self._heights(scores).flat)}

    def layout(self) -> dict[str, Any]:
        count = len(self.dimensions)
        across = style.axis(
            zeroline=False,
            tickvals=list(range(count)),
            ticktext=[style.label(dimension.name) for dimension in self.dimensions],
            range=[-0.3, count - 0.7],
        )
        up = style.axis(
            "worse ← → better", range=[-0.1, 1.1], showgrid=False, zeroline=False, tickvals=[]
        )
        return style.layout(xaxis=across, yaxis=up, annotations=self._end_labels())

    def trace(
        self, scores: pd.DataFrame, name: object, colour: str, size: float, **marker: Any
    ) -> Trace:
        trace = super().trace(scores, name, colour, size, **marker)
        trace["mode"] = "lines+markers"
        trace["hovertext"] = np.repeat(trace["hovertext"], len(self.dimensions)).tolist()
        return trace

    def front(
        self, scores: pd.DataFrame, name: str, colour: str, joined: bool, alone: bool
    ) -> list[Trace]:
        # A line for each point, darker where it is better in the first objective.
        rows = evenly_spaced(len(scores), _MOST_LINES)
        shades = np.nan_to_num(self._heights(scores.to_numpy(float))[:, 0])
        traces = []
        for row in rows:
            trace = self.trace(scores.iloc[[row]], name, colour, size=6)
            trace["line"]["width"] = 1
            trace["opacity"] = round(_FAINTEST_LINE + _LINE_OPACITY_RANGE * float(shades[row]), 2)
            trace["legendgroup"] = name
            trace["showlegend"] = row == rows[-1]
            trace["customdata"] = [row] * len(self.dimensions)
            traces.append(trace)
        return traces

    def components(self, scores: pd.DataFrame) -> Trace:
        trace = self._faint_components(scores)
        trace["x"] = [place + _BESIDE_AXIS for place in trace["x"]]  # so that they hide no line
        return trace

    def ring_further(self, highlight: Trace, names: Sequence[str]) -> None:
        # Each is a line with a mark on every axis, and a gap follows it.
        count = len(self.dimensions)
        places = range((count + 1) * (len(names) + 1) - 1)
        symbols = ["circle" if place < count else "circle-open" for place in places]
        highlight["marker"]["symbol"] = symbols
        highlight["name"] = f"selected (rings: {', '.join(names)})"

    def _heights(self, scores: Floats) -> Floats:
        """Scores from the worst shown, 0, to the best, 1: (points, objectives)."""
        span = np.where(self._high > self._low, self._high - self._low, 1.0)
        rising: Floats = (scores - self._low) / span
        is_maximised = np.array([dimension.direction == "max" for dimension in self.dimensions])
        return np.where(is_maximised, rising, 1 - rising)

    def _end_labels(self) -> list[dict[str, Any]]:
        """The worst score under each axis, and the best above it."""
        labels = []
        for place, dimension in enumerate(self.dimensions):
            worst = self._low[place]
            best = self._high[place]
            if dimension.direction == "min":
                worst, best = best, worst
            for height, score in ((-0.05, worst), (1.05, best)):
                text = format_value(score, dimension.unit)
                labels.append(
                    {"x": place, "y": height, "text": text, "showarrow": False, "bgcolor": "white"}
                )
        return labels


def projection_for(dimensions: Sequence[Dimension], shown: pd.DataFrame) -> Projection:
    """Return a plane for two objectives, a cube for three, and parallel axes otherwise.

    Args:
        dimensions: The objectives, in the order of the columns of scores.
        shown: The scores of all the points that the figure must span.
    """
    if len(dimensions) == 2:
        return Plane(dimensions)
    if len(dimensions) == 3:
        return Cube(dimensions)
    return ParallelAxes(dimensions, shown)
