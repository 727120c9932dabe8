"""A realised frontier beside the one that was promised, as a figure and as a table."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.pareto.data import FrontData
from mofin.reporting import (
    Coordinates,
    Dimension,
    Figure,
    Table,
    Trace,
    format_value,
    projection_for,
    style,
)

_PROMISE = "#6b7683"
_JOIN = "#b4bcc6"
_WHISKER = "#c9dcfa"
_MOST_NUMBERED = 25
_HEIGHT = 540
_LINE_LETTERS = 105
_LINE_PIXELS = 17
_TITLE_PIXELS = 48
_LEGEND_PIXELS = 52


class PromisedTradeoffs:
    """Each point as it turned out, joined to its promise. Hollow is promised, and solid realised.

    Args:
        front: One with `promised` scores.
    """

    def __init__(self, front: FrontData) -> None:
        assert front.promised is not None
        names = [f"{front.kind.noun.capitalize()} {label}" for label in front.scores.index]
        self._front = front
        self._realised = front.scores.set_axis(names)
        self._promised = front.promised.set_axis([f"{name}, as promised" for name in names])
        self._baselines = _or_empty(front.baselines, front)
        self._promised_baselines = _or_empty(front.promised_baselines, front)
        dimensions = [Dimension(axis.name, axis.direction, axis.unit) for axis in front.objectives]
        shown = [self._realised, self._promised, self._baselines, self._promised_baselines]
        self._projection = projection_for(dimensions, pd.concat(shown))
        self._is_plane = len(dimensions) == 2
        self._is_parallel = len(dimensions) > 3

    def figure(self, selected: int) -> Figure:
        """Return the figure, whose last trace marks the selected point.

        Args:
            selected: The position of that point.
        """
        traces = [
            *self._interval_traces(),
            *self._join_traces(),
            *self._promised_traces(),
            *self._realised_traces(),
            *self._baseline_traces(),
            self._highlight_trace(selected),
        ]
        return {"data": traces, "layout": self._projection.layout() | {"height": _HEIGHT}}

    def highlight(self, row: int) -> Coordinates:
        """Return where one point is marked.

        Args:
            row: The point's position.
        """
        return self._projection.coordinates(self._realised.to_numpy(float)[[row]])

    def _promised_traces(self) -> list[Trace]:
        traces = self._projection.front(self._promised, "promised", _PROMISE, self._is_plane, False)
        for trace in traces:
            trace["line"] |= {"dash": "dash", "width": 1.2}
            trace["marker"] |= self._hollow("circle", _PROMISE)
            trace["legendrank"] = 1
            trace["opacity"] = 1
        return traces

    def _realised_traces(self) -> list[Trace]:
        name = "realised, after costs"
        traces = self._projection.front(self._realised, name, style.MAIN, self._is_plane, False)
        for trace in traces:
            trace["legendrank"] = 2
            trace["opacity"] = 1
        if self._is_parallel:
            return traces
        (trace,) = traces
        trace["line"]["width"] = 2.5
        if len(self._realised) <= _MOST_NUMBERED:
            trace["mode"] += "+text"
            trace["text"] = [style.label(label) for label in self._front.scores.index]
            if self._is_plane:
                trace["marker"] |= {"size": 17, "line": {"color": "white", "width": 1}}
                trace["textfont"] = {"color": "white", "size": 10}
        return traces

    def _baseline_traces(self) -> list[Trace]:
        traces = []
        for name, colour in zip(self._baselines.index, cycle(style.OTHERS)):
            scores = self._baselines.loc[[name]]
            traces.append(self._projection.trace(scores, name, colour, size=13, symbol="diamond"))
            if name in self._promised_baselines.index and not self._is_parallel:
                promise = self._promised_baselines.loc[[name]].set_axis([f"{name}, as promised"])
                trace = self._projection.trace(promise, name, colour, size=9)
                trace["marker"] |= self._hollow("diamond", colour)
                traces.append(trace | {"showlegend": False})
        return traces

    def _join_traces(self) -> list[Trace]:
        if self._is_parallel:  # there each point is a line already
            return []
        kept = self._baselines.loc[self._promised_baselines.index]
        starts = np.vstack([self._promised, self._promised_baselines])
        trace = self._segments(starts, np.vstack([self._realised, kept]), "", _JOIN, width=1)
        return [trace | {"showlegend": False}]

    def _interval_traces(self) -> list[Trace]:
        """A cross through each realised point, with an arm along each objective."""
        review = self._front.review
        if review is None or self._is_parallel or review.low.isna().all(axis=None):
            return []
        scores = self._realised.to_numpy(float)
        arms = np.eye(scores.shape[1], dtype=bool)
        starts = np.vstack([np.where(arm, review.low, scores) for arm in arms])
        ends = np.vstack([np.where(arm, review.high, scores) for arm in arms])
        trace = self._segments(starts, ends, f"{review.level:.0%} intervals", _WHISKER, width=3)
        return [trace | {"legendrank": 3}]

    def _segments(self, starts: Floats, ends: Floats, name: str, colour: str, width: int) -> Trace:
        """One trace of separate lines. Both ends are (lines, objectives)."""
        gaps = np.full(starts.shape, np.nan)
        path = np.stack([starts, ends, gaps], axis=1).reshape(-1, starts.shape[1])
        trace = self._projection.trace(self._realised.iloc[:0], name, colour, size=0)
        trace |= {"mode": "lines", "hoverinfo": "skip", "line": {"color": colour, "width": width}}
        return trace | self._projection.coordinates(path)

    def _highlight_trace(self, selected: int) -> Trace:
        scores = self._realised.iloc[[selected]]
        trace = self._projection.trace(scores, "selected", style.HIGHLIGHT, size=13)
        if self._is_plane:
            trace["marker"] |= {"size": 22, "symbol": "circle-open", "line": {"width": 2.5}}
        return trace | {"hoverinfo": "skip", "hovertext": None}

    def _hollow(self, symbol: str, colour: str) -> dict[str, Any]:
        if self._is_plane:
            return {"symbol": symbol, "color": "white", "line": {"color": colour, "width": 1.5}}
        return {"symbol": f"{symbol}-open"}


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
