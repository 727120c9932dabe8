"""The figure of points that are scored on several objectives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle

import pandas as pd

from mofin.reporting import style
from mofin.reporting.blocks import Coordinates, Figure, Trace
from mofin.reporting.projections import Dimension, projection_for

_HOLLOW_SYMBOLS = ("circle-open", "square-open", "diamond-open")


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
    """

    def __init__(
        self,
        dimensions: Sequence[Dimension],
        fitted: Stretch,
        holdout: Stretch | None,
        components: pd.DataFrame,
        joined: bool,
    ) -> None:
        self._fitted = fitted
        self._holdout = holdout
        self._components = components
        self._joined = joined
        shown = []
        for stretch in [fitted] if holdout is None else [fitted, holdout]:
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
            self._highlight_trace(selected),
        ]
        return {"data": traces, "layout": self._projection.layout()}

    def highlight(self, row: int) -> Coordinates:
        """Return where one point is marked: in sample and then, after a gap, on any holdout.

        Args:
            row: The point's position.
        """
        places = self._projection.coordinates(self._fitted.points.to_numpy(float)[[row]])
        if self._holdout is None:
            return places
        later = self._projection.coordinates(self._holdout.points.to_numpy(float)[[row]])
        return {axis: [*places[axis], None, *later[axis]] for axis in places}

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
        holdout = self._holdout
        if holdout is None:
            return draw(fitted.points, "frontier", style.MAIN, self._joined, alone=True)
        return [
            *draw(fitted.points, fitted.name, style.MAIN, self._joined, alone=False),
            *draw(holdout.points, holdout.name, style.HOLDOUT, self._joined, alone=False),
        ]

    def _baseline_traces(self) -> list[Trace]:
        traces = self._marks(self._fitted.baselines, "", "diamond")
        if self._holdout is not None:
            traces += self._marks(self._holdout.baselines, f", {self._holdout.name}", "square")
        return traces

    def _marks(self, baselines: pd.DataFrame, suffix: str, symbol: str) -> list[Trace]:
        """A trace for each baseline, which has the same colour on both stretches."""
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
        if self._holdout is not None:
            self._projection.ring_holdout(trace, self._holdout.name)
        return trace
