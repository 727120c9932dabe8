"""A realised frontier beside the one that was promised, as a figure and as a table."""

import textwrap
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.pareto.data import FrontData
from mofin.reporting import (
    Dimension,
    Drawing,
    Figure,
    ParallelAxes,
    Plane,
    Projection,
    Table,
    Trace,
    format_value,
    style,
)

_MOST_NUMBERED = 25
_HEIGHT = 540
_LINE_LETTERS = 105
_LINE_PIXELS = 17
_TITLE_PIXELS = 48
_LEGEND_PIXELS = 52


class PromisedTradeoffs(Drawing):
    """Each point as it turned out, joined to its promise. Hollow is promised, and solid realised.

    Args:
        dimensions: The objectives, in the order of the columns of scores.
        front: One with `promised` scores.
    """

    def __init__(self, dimensions: Sequence[Dimension], front: FrontData) -> None:
        assert front.promised is not None
        names = [f"{front.kind.noun.capitalize()} {label}" for label in front.scores.index]
        self._front = front
        self._realised = front.scores.set_axis([f"{name}, as realised" for name in names])
        self._promised = front.promised.set_axis([f"{name}, as promised" for name in names])
        self._baselines = _or_empty(front.baselines, front)
        self._promised_baselines = _or_empty(front.promised_baselines, front)
        beside = [self._promised, self._baselines, self._promised_baselines]
        super().__init__(dimensions, self._realised, beside)

    def traces(self, projection: Projection) -> list[Trace]:
        traces = [self._promised_trace(projection), self._realised_trace(projection)]
        if not isinstance(projection, ParallelAxes):  # there each point is a line already
            traces = [*self._interval_traces(projection), self._join_trace(projection), *traces]
        return traces + self._baseline_traces(projection)

    def _promised_trace(self, projection: Projection) -> Trace:
        trace = projection.front(self._promised, "promised", style.MUTED, "circle-open")
        trace["line"] |= {"dash": "dash", "width": 1.2}
        if len(projection.dimensions) == 2:
            trace["mode"] = "lines+markers"
        return trace | {"legendrank": 1, "opacity": 1}

    def _realised_trace(self, projection: Projection) -> Trace:
        trace = projection.front(self._realised, "realised, after costs", style.MAIN)
        trace |= {"legendrank": 2, "opacity": 1}
        if len(projection.dimensions) == 2:
            trace["mode"] = "lines+markers"
            trace["line"]["width"] = 2.5
        if len(self._realised) <= _MOST_NUMBERED and not isinstance(projection, ParallelAxes):
            trace["mode"] += "+text"
            trace["text"] = [style.label(label) for label in self._front.scores.index]
            if isinstance(projection, Plane):
                trace["marker"] |= {"size": 17, "line": {"color": style.PAPER, "width": 1}}
                trace["textfont"] = {"color": style.PAPER, "size": 10}
        return trace

    def _baseline_traces(self, projection: Projection) -> list[Trace]:
        traces = []
        for name, colour in zip(self._baselines.index, cycle(style.OTHERS)):
            scores = self._baselines.loc[[name]]
            traces.append(projection.trace(scores, name, colour, size=13, symbol="diamond"))
            if name in self._promised_baselines.index and not isinstance(projection, ParallelAxes):
                promise = self._promised_baselines.loc[[name]].set_axis([f"{name}, as promised"])
                trace = projection.trace(promise, name, colour, size=9, symbol="diamond-open")
                traces.append(trace | {"showlegend": False})
        return traces

    def _join_trace(self, projection: Projection) -> Trace:
        kept = self._baselines.loc[self._promised_baselines.index]
        starts = np.vstack([self._promised, self._promised_baselines])
        trace = self._segments(projection, starts, np.vstack([self._realised, kept]))
        return trace | {"showlegend": False, "line": {"color": style.ZERO_LINE, "width": 1}}

    def _interval_traces(self, projection: Projection) -> list[Trace]:
        """A cross through each realised point, with an arm along each objective."""
        review = self._front.review
        if review is None or review.low.isna().all(axis=None):
            return []
        scores = self._realised.to_numpy(float)
        arms = np.eye(scores.shape[1], dtype=bool)
        starts = np.vstack([np.where(arm, review.low, scores) for arm in arms])
        ends = np.vstack([np.where(arm, review.high, scores) for arm in arms])
        look = {"legendrank": 3, "line": {"color": style.FAINT, "width": 3}}
        named = {"name": f"{review.level:.0%} intervals"}
        return [self._segments(projection, starts, ends) | look | named]

    def _segments(self, projection: Projection, starts: Floats, ends: Floats) -> Trace:
        """One trace of separate lines. Both ends are (lines, objectives)."""
        gaps = np.full(starts.shape, np.nan)
        path = np.stack([starts, ends, gaps], axis=1).reshape(-1, starts.shape[1])
        trace = projection.trace(self._realised.iloc[:0], "", style.MUTED, size=0)
        return trace | {"mode": "lines", "hoverinfo": "skip"} | projection.coordinates(path)


def _or_empty(scores: pd.DataFrame | None, front: FrontData) -> pd.DataFrame:
    return front.scores.iloc[:0] if scores is None else scores


def with_finding(figure: Figure, front: FrontData) -> Figure:
    """Return a figure that stands alone, under a title and its front's finding if it has one.

    Args:
        figure: The front's trade-offs.
        front: The front.
    """
    if front.review is None:
        return figure
    lines = textwrap.wrap(front.review.finding, _LINE_LETTERS)
    top = _TITLE_PIXELS + _LINE_PIXELS * len(lines) + _LEGEND_PIXELS
    finding = {"text": "<br>".join(map(style.label, lines)), "font": {"size": 12}}
    title = {"text": "<b>Promised and realised</b>", "subtitle": finding, "font": {"size": 17}}
    place = {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": _TITLE_PIXELS // 2}}
    layout = figure["layout"]
    margin = layout["margin"] | {"t": top}
    headed = layout | {"title": title | place, "margin": margin, "height": _HEIGHT + top}
    return figure | {"layout": headed}


def promise_tables(front: FrontData) -> list[Table]:
    """Return the table of each score beside its promise and its interval, if there are promises.

    Args:
        front: The front.
    """
    review = front.review
    if front.promised is None or review is None:
        return []
    header = ["#"]
    columns: list[Sequence[str]] = [[str(label) for label in front.scores.index]]
    for axis in front.objectives:
        promised, realised, low, high = (
            [format_value(value, axis.unit) for value in table[axis.name].tolist()]
            for table in (front.promised, front.scores, review.low, review.high)
        )
        header += [front.terms[axis.name].qualified("promised"), "Realised"]
        columns += [promised, realised]
        if review.low[axis.name].notna().any():
            header.append(f"{review.level:.0%} interval")
            columns.append([f"{least} to {most}" for least, most in zip(low, high, strict=True)])
    caption = "A promise is what the fits expected of the weights that they chose, before costs."
    return [
        Table("Each score beside its promise", header, list(zip(*columns, strict=True)), caption)
    ]
