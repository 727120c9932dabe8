"""The figure of a front's scores, with those on later bars and those to expect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple

import pandas as pd

from mofin.reporting import style
from mofin.reporting.blocks import Trace
from mofin.reporting.drawing import Drawing
from mofin.reporting.projections import Dimension, ParallelAxes, Plane, Projection

_HOLLOW_SYMBOLS = ("diamond-open", "circle-open", "square-open")
_MOST_LABELLED = 30
_FEW_POINTS = 30  # so few that a second set of them hides nothing
_HIDDEN = {"visible": "legendonly"}  # until its entry in the legend is clicked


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


class _Look(NamedTuple):
    """Stretches differ in shape as well as colour, for paper and for the colour-blind."""

    colour: str
    symbol: str
    dash: str


_FITTED = _Look(style.MAIN, "circle", "solid")
_HOLDOUT = _Look(style.HOLDOUT, "square-open", "dash")
_EXPECTED = _Look(style.EXPECTED, "circle-open", "dot")


class Tradeoffs(Drawing):
    """A front beside its baselines, on each stretch of bars.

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
        expected: Stretch | None,
        landmarks: pd.DataFrame,
    ) -> None:
        self._fitted = fitted
        self._components = components
        self._joined = joined
        self._landmarks = landmarks
        drawn = ((expected, _EXPECTED), (holdout, _HOLDOUT), (fitted, _FITTED))
        self._stretches = [(stretch, look) for stretch, look in drawn if stretch is not None]
        beside = [landmarks]
        for stretch, _ in self._stretches:
            beside += [stretch.points, stretch.baselines, *stretch.others.values()]
        super().__init__(dimensions, fitted.points, beside)

    def traces(self, projection: Projection) -> list[Trace]:
        traces = self._component_traces(projection)
        for rank, (stretch, look) in enumerate(self._stretches):
            own = [
                self._front_trace(projection, stretch, look),
                *self._baseline_traces(projection, stretch, look),
            ]
            own = [trace | {"legendrank": len(self._stretches) - rank} for trace in own]
            own = self._other_traces(projection, stretch, look) + own
            if stretch is not self._fitted and self._is_crowded(projection):
                own = [trace | _HIDDEN for trace in own]
            traces += own
        return traces + self._landmark_traces(projection)

    def _is_crowded(self, projection: Projection) -> bool:
        """Curves lie apart, but clouds and bundles of lines hide each other."""
        return len(projection.dimensions) > 2 and len(self._fitted.points) > _FEW_POINTS

    def _named(self, scores: pd.DataFrame, stretch: Stretch) -> pd.DataFrame:
        return scores.rename(index=lambda name: f"{name}, {stretch.name}")

    def _component_traces(self, projection: Projection) -> list[Trace]:
        scores = self._components
        if scores.empty or isinstance(projection, ParallelAxes):
            return []
        trace = projection.trace(scores, "single assets", style.MUTED, size=5, opacity=0.6)
        if len(scores) <= _MOST_LABELLED:
            trace = projection.labelled(trace, scores.index.tolist(), style.MUTED)
        elif len(projection.dimensions) > 2:  # they would squeeze the front into a corner
            trace |= _HIDDEN
        return [trace]

    def _other_traces(self, projection: Projection, stretch: Stretch, look: _Look) -> list[Trace]:
        """Faint and hollow, in the colour of their stretch."""
        symbols = dict(zip(sorted(stretch.others), cycle(_HOLLOW_SYMBOLS)))
        traces = []
        for name, scores in stretch.others.items():
            trace = projection.trace(
                self._named(scores, stretch),
                f"{name}, {stretch.name}",
                look.colour,
                size=6,
                symbol=symbols[name],
                opacity=0.4,
            )
            traces.append(trace | {"mode": "markers"})
        return traces

    def _front_trace(self, projection: Projection, stretch: Stretch, look: _Look) -> Trace:
        scores = self._named(stretch.points, stretch)
        trace = projection.front(scores, stretch.name, look.colour, look.symbol)
        trace["legendgroup"] = stretch.name
        trace["line"]["dash"] = look.dash
        if stretch is not self._fitted:
            trace["marker"]["size"] *= 0.8
        if not isinstance(projection, Plane):
            return trace
        if self._joined:
            trace["mode"] = "lines+markers"
        if stretch is self._fitted and projection.unseen is not None:
            trace["marker"] |= _shading(scores, projection.dimensions, projection.unseen)
        return trace

    def _baseline_traces(
        self, projection: Projection, stretch: Stretch, look: _Look
    ) -> list[Trace]:
        """Diamonds that come and go with their stretch. Where they are lines, each has a colour."""
        scores = self._named(stretch.baselines, stretch)
        if scores.empty:
            return []
        if not isinstance(projection, ParallelAxes):
            names = stretch.baselines.index.tolist()
            legend = names[0] if len(names) == 1 else "baselines"
            trace = projection.trace(scores, legend, look.colour, size=12, symbol="diamond")
            trace["marker"]["line"] = {"color": style.INK, "width": 1.5}
            if stretch is not self._fitted:
                return [trace | {"legendgroup": stretch.name, "showlegend": False}]
            return [trace if len(names) == 1 else projection.labelled(trace, names, style.INK)]
        traces = []
        for row, colour in zip(range(len(scores)), cycle(style.OTHERS)):
            name = stretch.baselines.index[row]
            trace = projection.trace(scores.iloc[[row]], name, colour, size=10, symbol="diamond")
            trace["line"]["dash"] = look.dash
            if stretch is not self._fitted:
                trace |= {"legendgroup": stretch.name, "showlegend": False}
            traces.append(trace)
        return traces

    def _landmark_traces(self, projection: Projection) -> list[Trace]:
        if self._landmarks.empty:
            return []
        scores = self._named(self._landmarks, self._fitted)
        trace = projection.trace(scores, "well-known portfolios", style.INK, size=7, symbol="cross")
        trace["line"] |= {"width": 1, "dash": "dot"}
        return [trace | _HIDDEN if isinstance(projection, ParallelAxes) else trace]


def _shading(scores: pd.DataFrame, dimensions: Sequence[Dimension], column: int) -> Trace:
    """The markers' settings that show an objective without an axis. Stronger is better."""
    term, direction = dimensions[column]
    title = {"text": style.label(term.label), "side": "right"}
    bar = {"title": title, "thickness": 8, "outlinewidth": 0, "len": 0.8}
    if term.unit.is_percentage:
        bar["tickformat"] = ",.3~%"
    return {
        "size": 8,
        "color": style.numbers(scores.iloc[:, column]),
        "colorscale": style.SCALE,
        "reversescale": direction == "min",
        "colorbar": bar,
    }
