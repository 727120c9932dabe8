"""Figures of points scored on several objectives."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, evenly_spaced
from mofin.reporting import style
from mofin.reporting.blocks import Figure
from mofin.reporting.numbers import format_value, unit_label

_MOST_LABELLED = 30
_MOST_LINES = 300
_HOLLOW = ("circle-open", "square-open", "diamond-open")


class Dimension(NamedTuple):
    """One objective as a figure shows it."""

    name: str
    direction: str
    unit: str

    @property
    def title(self) -> str:
        """The name, its unit and which way is better."""
        better = "lower" if self.direction == "min" else "higher"
        return f"{self.name} ({', '.join(filter(None, [unit_label(self.unit), better]))} is better)"


class Tradeoffs:
    """A scatter for two objectives, a 3-D scatter for three, and parallel coordinates beyond.

    Tables have a column per dimension. Baselines and components are drawn for scale. `later` has
    the scores of the same points and baselines on a holdout. `others` are named sets of further
    points, on the first stretch and on the holdout.
    """

    def __init__(
        self,
        dimensions: Sequence[Dimension],
        points: pd.DataFrame,
        baselines: pd.DataFrame,
        components: pd.DataFrame,
        joined: bool,
        later: tuple[pd.DataFrame, pd.DataFrame] | None = None,
        others: Sequence[Mapping[str, pd.DataFrame]] = (),
        stretches: Sequence[str] = ("in sample", "holdout"),
    ) -> None:
        self._others, self._stretches = others, stretches
        self._dimensions, self._joined = dimensions, joined
        self._points, self._baselines, self._components = points, baselines, components
        self._parallel = len(dimensions) not in (2, 3)
        self._later = later
        shown = pd.concat(
            [points, baselines, *(later or ()), *(x for sets in others for x in sets.values())]
        ).replace([np.inf, -np.inf], np.nan)
        self._low, self._high = shown.min().to_numpy(float), shown.max().to_numpy(float)
        # The first objective rises up the page, unless it is a risk set against a reward.
        order = [*range(1, len(dimensions)), 0]
        self._order = [0, 1] if [d.direction for d in dimensions] == ["min", "max"] else order

    def figure(self, selected: int) -> Figure:
        """The figure, whose last trace marks the selected point."""
        front = self._front(
            self._points, self._stretches[0] if self._later else "frontier", style.MAIN
        )
        marks = [
            self._trace(self._baselines.iloc[[row]], name, colour, size=11, symbol="diamond")
            for (row, name), colour in zip(enumerate(self._baselines.index), cycle(style.OTHERS))
        ]
        if self._later:
            front += self._front(self._later[0], self._stretches[1], style.HOLDOUT)
            marks += [
                self._trace(
                    self._later[1].iloc[[row]],
                    f"{name}, {self._stretches[1]}",
                    colour,
                    size=11,
                    symbol="square",
                )
                for (row, name), colour in zip(enumerate(self._later[1].index), cycle(style.OTHERS))
            ]
        highlight = self._trace(self._points.iloc[[selected]], "selected", style.HIGHLIGHT, size=13)
        highlight |= {"hoverinfo": "skip", "hovertext": None, **self.highlight(selected)}
        if self._later and not self._parallel:
            highlight["marker"]["symbol"] = ["circle", "circle", "circle-open"]
            highlight["marker"]["line"] = {"width": [0, 0, 3]} if len(self._order) == 2 else {}
            highlight["name"] = f"selected (ring: {self._stretches[1]})"
        data = [*self._scale_marks(), *self._other_marks(), *front, *marks, highlight]
        return {"data": data, "layout": self._layout()}

    def highlight(self, row: int) -> dict[str, list[float | None]]:
        """Where one point is marked, in sample and on any holdout."""
        places = self._coordinates(self._points.to_numpy(float)[[row]])
        if self._later:
            later = self._coordinates(self._later[0].to_numpy(float)[[row]])
            places = {axis: [*places[axis], None, *later[axis]] for axis in places}
        return places

    def _coordinates(self, scores: Floats) -> dict[str, list[float | None]]:
        """Where rows of scores are drawn."""
        if not self._parallel:
            return {
                a: style.numbers(scores[:, i]) for a, i in zip("xyz", self._order, strict=False)
            }
        places = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
        return {"x": style.numbers(places.ravel()), "y": style.numbers(self._heights(scores).flat)}

    def _heights(self, scores: Floats) -> Floats:
        span = np.where(self._high > self._low, self._high - self._low, 1.0)
        rising: Floats = (scores - self._low) / span
        upright = np.array([d.direction == "max" for d in self._dimensions])
        return np.where(upright, rising, 1 - rising)

    def _trace(
        self, table: pd.DataFrame, name: object, colour: str, size: float, **marker: Any
    ) -> dict[str, Any]:
        spatial = len(self._dimensions) == 3
        hover = [self._hover(row, x) for row, x in zip(table.index, table.to_numpy(), strict=True)]
        return {
            "type": "scatter3d" if spatial else "scatter",
            "mode": "lines+markers" if self._parallel else "markers",
            "name": style.label(name),
            **self._coordinates(table.to_numpy(float)),
            "marker": {"color": colour, "size": size * (0.6 if spatial else 1), **marker},
            "line": {"color": colour, "width": 3},
            "hoverinfo": "text",
            "hovertext": np.repeat(hover, len(self._dimensions) if self._parallel else 1).tolist(),
        }

    def _hover(self, name: object, scores: Iterable[float]) -> str:
        pairs = zip(self._dimensions, scores, strict=True)
        lines = [style.label(f"{d.name}: {format_value(x, d.unit)}") for d, x in pairs]
        return "<br>".join([f"<b>{style.label(name)}</b>", *lines])

    def _front(self, points: pd.DataFrame, name: str, colour: str) -> list[dict[str, Any]]:
        if self._parallel:
            return self._lines(points, name, colour)
        trace = self._trace(points, name, colour, size=7)
        trace["customdata"] = list(range(len(points)))
        if len(self._dimensions) == 3 and not self._later:
            trace["marker"] |= {"color": trace["z"], "colorscale": style.SCALE}
        elif self._joined:
            trace |= {"mode": "lines+markers", "line": {"color": colour, "width": 1}}
        return [trace]

    def _lines(self, points: pd.DataFrame, name: str, colour: str) -> list[dict[str, Any]]:
        """A trace per point, darker where it is better in the first objective."""
        rows = evenly_spaced(len(points), _MOST_LINES)
        shades = np.nan_to_num(self._heights(points.to_numpy(float))[:, 0])
        traces = []
        for row in rows:
            trace = self._trace(points.iloc[[row]], name, colour, size=6)
            trace["line"]["width"] = 1
            trace |= {"opacity": round(0.2 + 0.55 * float(shades[row]), 2), "legendgroup": name}
            trace |= {"showlegend": row == rows[-1], "customdata": [row] * len(self._dimensions)}
            traces.append(trace)
        return traces

    def _other_marks(self) -> list[dict[str, Any]]:
        """Faint and hollow, in the colour of their stretch."""
        traces = []
        for sets, stretch, colour in zip(
            self._others, self._stretches, (style.MAIN, style.HOLDOUT), strict=False
        ):
            for name, table in sets.items():
                symbol = _HOLLOW[sorted(sets).index(name) % len(_HOLLOW)]
                trace = self._trace(
                    table, f"{name}, {stretch}", colour, size=7, symbol=symbol, opacity=0.5
                )
                traces.append(trace | {"mode": "markers"})
        return traces

    def _scale_marks(self) -> list[dict[str, Any]]:
        if self._components.empty:
            return []
        trace = self._trace(self._components, "single assets", style.MUTED, size=6, opacity=0.6)
        trace["mode"] = "markers"
        if self._parallel:  # beside each axis, so that they hide no line
            trace["x"] = [place + 0.03 for place in trace["x"]]
        elif len(self._components) <= _MOST_LABELLED:
            trace |= {
                "mode": "markers+text",
                "text": [style.label(name) for name in self._components.index],
                "textposition": "top center",
                "textfont": {"color": style.MUTED, "size": 10},
            }
        return [trace]

    def _layout(self) -> dict[str, Any]:
        if self._parallel:
            return self._parallel_layout()
        shown = [self._dimensions[i] for i in self._order]
        if len(shown) == 2:
            x, y = (style.axis(d.title, d.unit) for d in shown)
            return style.layout(xaxis=x, yaxis=y)
        scene = {f"{a}axis": style.axis(d.name, d.unit) for a, d in zip("xyz", shown, strict=True)}
        for axis in scene.values():
            del axis["automargin"]  # a scene has no margins
        view = {
            "aspectmode": "cube",
            "camera": {
                "eye": {"x": -1.1, "y": -1.6, "z": 0.35},
                "center": {"x": 0, "y": 0, "z": -0.15},
            },
        }
        margin = {"l": 0, "r": 0, "t": 30, "b": 0}
        return style.layout(scene=scene | view, margin=margin, uirevision="keep")

    def _parallel_layout(self) -> dict[str, Any]:
        ends = []
        for place, dimension in enumerate(self._dimensions):
            values = [self._low[place], self._high[place]][
                :: 1 if dimension.direction == "max" else -1
            ]
            ends += [
                {
                    "x": place,
                    "y": y,
                    "text": format_value(value, dimension.unit),
                    "showarrow": False,
                }
                for y, value in zip((-0.05, 1.05), values, strict=True)
            ]
        count = len(self._dimensions)
        names = [style.label(dimension.name) for dimension in self._dimensions]
        ticks: dict[str, Any] = {
            "tickvals": list(range(count)),
            "ticktext": names,
            "range": [-0.3, count - 0.7],
        }
        return style.layout(
            xaxis=style.axis(zeroline=False, **ticks),
            yaxis=style.axis(
                "worse ← → better", range=[-0.1, 1.1], showgrid=False, zeroline=False, tickvals=[]
            ),
            annotations=[end | {"bgcolor": "white"} for end in ends],
        )
