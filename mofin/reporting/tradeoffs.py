"""The figure of points that are scored on several objectives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle

import pandas as pd

from mofin.reporting import style
from mofin.reporting.blocks import Coordinates, Figure, Trace
from mofin.reporting.projections import Dimension, projection_for

_HOLLOW_SYMBOLS = ("circle-open", "square-open", "diamond-open")
# Symbols that a 3-D scatter has too.
_LANDMARK_SYMBOLS = ("cross", "x", "square-open", "diamond-open", "square")
_HEIGHT_WITH_LANDMARKS = 600  # in pixels, since their legend takes several lines


@dataclass(frozen=True, eq=False)
class Stretch:
    """The scores on one stretch of bars. Each table has named rows, and a column per objective.

    Attributes:
        name: What the bars are called, such as "holdout".
        points: The scores of the front.
        baselines: The scores of plain alternatives.
        others: The scores of named sets of further points.
    """

    name: str
    points: pd.DataFrame
    baselines: pd.DataFrame
    others: Mapping[str, pd.DataFrame] = field(default_factory=dict)


class Tradeoffs:
    """A scatter for two objectives, a 3-D scatter for three, and parallel coordinates beyond.

    Args:
        dimensions: The objectives, in the order of the tables' columns.
        fitted: The scores on the bars that chose the points.
        holdout: The scores of the same points on later bars, if there are any.
        components: The scores of single assets, which are drawn for scale.
        joined: Whether to join the points by a line, as those of an exact front are.
        expected: The scores to expect of the same points, if there are any.
        landmarks: The scores of named points to mark beside the fitted ones.
    """

    def __init__(
        self,
        dimensions: Sequence[Dimension],
        fitted: Stretch,
        holdout: Stretch | None,
        components: pd.DataFrame,
        joined: bool,
        expected: Stretch | None = None,
        landmarks: pd.DataFrame | None = None,
    ) -> None:
        self._fitted = fitted
        self._holdout = holdout
        self._components = components
        self._joined = joined
        self._expected = expected
        self._landmarks = components.iloc[:0] if landmarks is None else landmarks
        self._stretches = [each for each in (fitted, holdout, expected) if each is not None]
        shown = [] if landmarks is None else [landmarks]
        for stretch in self._stretches:
            shown += [stretch.points, stretch.baselines, *stretch.others.values()]
        self._projection = projection_for(dimensions, pd.concat(shown))

    def figure(self, selected: int) -> Figure:
        """Return the figure, whose last trace marks the selected point.

        Args:
            selected: The position of that point.
        """
        traces = [
            *self._component_traces(),
            *self._other_traces(),
            *self._front_traces(),
            *self._baseline_traces(),
            *self._landmark_traces(),
            self._highlight_trace(selected),
        ]
        layout = self._projection.layout()
        if len(self._landmarks):
            layout["height"] = _HEIGHT_WITH_LANDMARKS
        return {"data": traces, "layout": layout}

    def highlight(self, row: int) -> Coordinates:
        """Return where one point is marked: in sample, on any holdout and as expected, with gaps.

        Args:
            row: The point's position.
        """
        places, *further = [
            self._projection.coordinates(stretch.points.to_numpy(float)[[row]])
            for stretch in self._stretches
        ]
        for mark in further:
            places = {axis: [*places[axis], None, *mark[axis]] for axis in places}
        return places

    def _component_traces(self) -> list[Trace]:
        return [] if self._components.empty else [self._projection.components(self._components)]

    def _other_traces(self) -> list[Trace]:
        """Faint and hollow, in the colour of their stretch."""
        traces = []
        for stretch, colour in ((self._fitted, style.MAIN), (self._holdout, style.HOLDOUT)):
            if stretch is None:
                continue
            symbols = dict(zip(sorted(stretch.others), cycle(_HOLLOW_SYMBOLS)))
            for name, scores in stretch.others.items():
                legend = f"{name}, {stretch.name}"
                trace = self._projection.trace(
                    scores, legend, colour, size=7, symbol=symbols[name], opacity=0.5
                )
                traces.append(trace | {"mode": "markers"})
        return traces

    def _front_traces(self) -> list[Trace]:
        draw = self._projection.front
        fitted = self._fitted
        alone = self._holdout is None
        name = "frontier" if len(self._stretches) == 1 else fitted.name
        traces = draw(fitted.points, name, style.MAIN, self._joined, alone)
        if holdout := self._holdout:
            traces += draw(holdout.points, holdout.name, style.HOLDOUT, self._joined, alone=False)
        if (expected := self._expected) and self._projection.has_room_for_expected:
            traces += draw(
                expected.points, expected.name, style.EXPECTED, self._joined, alone=False
            )
        return traces

    def _baseline_traces(self) -> list[Trace]:
        traces = self._marks(self._fitted.baselines, "", "diamond")
        if holdout := self._holdout:
            traces += self._marks(holdout.baselines, f", {holdout.name}", "square")
        if (expected := self._expected) and self._projection.has_room_for_expected:
            traces += self._marks(expected.baselines, f", {expected.name}", "diamond-open")
        return traces

    def _landmark_traces(self) -> list[Trace]:
        traces = []
        for row, symbol in zip(range(len(self._landmarks)), cycle(_LANDMARK_SYMBOLS)):
            scores = self._landmarks.iloc[[row]]
            trace = self._projection.trace(scores, scores.index[0], style.INK, 9, symbol=symbol)
            trace["line"] |= {"width": 1, "dash": "dot"}
            traces.append(trace)
        return traces

    def _marks(self, baselines: pd.DataFrame, suffix: str, symbol: str) -> list[Trace]:
        """A trace for each baseline, which has the same colour on every stretch."""
        traces = []
        for row, colour in zip(range(len(baselines)), cycle(style.OTHERS)):
            legend = f"{baselines.index[row]}{suffix}"
            scores = baselines.iloc[[row]]
            traces.append(self._projection.trace(scores, legend, colour, size=11, symbol=symbol))
        return traces

    def _highlight_trace(self, selected: int) -> Trace:
        scores = self._fitted.points.iloc[[selected]]
        trace = self._projection.trace(scores, "selected", style.HIGHLIGHT, size=13)
        trace |= {"hoverinfo": "skip", "hovertext": None, **self.highlight(selected)}
        if len(self._stretches) > 1:
            self._projection.ring_further(trace, [stretch.name for stretch in self._stretches[1:]])
        return trace
