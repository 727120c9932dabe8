"""A front's figures: its trade-offs, what its solutions hold, and how they did through time."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import evenly_spaced
from mofin.objectives import FRACTION
from mofin.pareto.data import FrontData
from mofin.pareto.kinds import PORTFOLIO
from mofin.pareto.report.parts import joined_parts
from mofin.pareto.report.promises import PromisedTradeoffs
from mofin.reporting import (
    Chart,
    Dimension,
    Drawing,
    Stretch,
    Tradeoffs,
    format_value,
    series,
    style,
    term_for,
)

# A page holds a curve for every solution, so a large front gets fewer dates in each.
_MOST_CURVE_VALUES = 100_000
_FEWEST_DATES = 100
_MOST_DATES = 1000
_MOST_AREAS = 18
_TICKS = 6
_HOLDINGS_IN_TIP = 8


class HistoryChart(NamedTuple):
    """A chart of the selected solution through time.

    Attributes:
        chart: The chart, whose last trace is the selected solution.
        curves: For each solution, the values of that trace when it is selected.
    """

    chart: Chart
    curves: list[list[float | None]]


def solution_name(front: FrontData, label: Hashable) -> str:
    """Return what a page calls one solution, such as "Portfolio 7".

    Args:
        front: The front.
        label: The solution's label in the index of `solutions`.
    """
    return f"{front.kind.noun.capitalize()} {label}"


def tradeoffs_of(front: FrontData) -> Drawing:
    """Return the drawing of a front's scores, of those to expect, and of those on any holdout.

    Args:
        front: The front.
    """
    terms = front.terms
    dimensions = [Dimension(terms[axis.name], axis.direction) for axis in front.objectives]
    if front.promised is not None:
        return PromisedTradeoffs(dimensions, front)

    def named(scores: pd.DataFrame) -> pd.DataFrame:
        return scores.rename(index=lambda label: solution_name(front, label))

    def or_empty(scores: pd.DataFrame | None) -> pd.DataFrame:
        return front.scores.iloc[:0] if scores is None else scores

    landmarks = None if front.landmarks is None else front.landmarks.scores
    fitted = Stretch(
        front.stretches[0], named(front.scores), or_empty(front.baselines), front.others
    )
    holdout = None
    if front.holdout is not None:
        baselines = or_empty(front.holdout_baselines)
        holdout = Stretch(front.stretches[1], named(front.holdout), baselines, front.holdout_others)
    expected = None
    if ahead := front.shown_expectations:
        expected = Stretch("expected", named(ahead.scores), ahead.baselines)
    return Tradeoffs(
        dimensions,
        fitted,
        holdout,
        or_empty(front.components),
        joined=front.exact,
        expected=expected,
        landmarks=or_empty(landmarks).rename(index=lambda name: term_for(name).label),
    )


def composition_chart(front: FrontData) -> Chart | None:
    """Return the chart of how weights change along a front, or None if its rows hold none.

    Args:
        front: The front.
    """
    weights = front.solutions if front.kind.holds_weights else front.holdings
    if weights is None or len(front) < 2:
        return None
    risks = [axis for axis in front.objectives if axis.direction == "min"]
    along = (risks or front.objectives)[0].name
    term = front.terms[along]
    order = np.argsort(front.scores[along].to_numpy(float), kind="stable")
    in_order = weights.iloc[order].reset_index(drop=True)

    figure = series.stacked(_with_others(in_order), FRACTION)
    if not front.exact:  # nothing between two rows is on the front
        for area in figure["data"]:
            area["line"]["shape"] = "hvh"
    tips = []
    for place, row in enumerate(order):
        held = PORTFOLIO.parts(in_order.iloc[place], _HOLDINGS_IN_TIP)
        name = style.label(solution_name(front, front.scores.index[row]))
        lines = [style.label(joined_parts([part])) for part in held]
        tips.append("<br>".join([f"<b>{name}</b>", *lines]))
    places = list(range(len(order)))
    pointers = {"type": "scatter", "mode": "none", "showlegend": False, "hovertext": tips}
    figure["data"].append(
        pointers | {"x": places, "y": [0] * len(order), "customdata": order.tolist()}
    )

    ticks = evenly_spaced(len(order), _TICKS)
    scores = front.scores[along].to_numpy(float)[order[ticks]].tolist()
    texts = [format_value(score, term.unit) for score in scores]
    figure["layout"]["xaxis"] = style.axis(term.label, tickvals=ticks, ticktext=texts)
    title = f"How the {'weights' if front.kind.holds_weights else 'holdings'} change"
    caption = f"All {front.kind.noun}s side by side, in order of {term.noun}. Click to pick one."
    return Chart(title, figure, caption)


def _with_others(weights: pd.DataFrame) -> pd.DataFrame:
    """The assets that matter most, from those held at the left end, and the rest by side."""
    sizes = weights.abs()
    largest = sizes.sum().nlargest(_MOST_AREAS)
    named = largest.index[largest > 0]
    centres = sizes[named].mul(sizes.index, axis=0).sum() / largest[named]
    return series.with_others(weights, centres.sort_values().index)


def history_chart(front: FrontData, selected: int) -> HistoryChart | None:
    """Return the chart of wealth or of a spread, or None if the front has no returns.

    Args:
        front: The front.
        selected: The position of the solution to draw first.
    """
    if front.returns is None:
        return None
    returns = pd.concat([front.returns, front.baseline_returns], axis=1)
    if front.holdout_returns is not None:
        returns = pd.concat([returns, front.holdout_returns.set_axis(returns.columns, axis=1)])

    history = front.kind.history
    most_dates = int(np.clip(_MOST_CURVE_VALUES // len(front), _FEWEST_DATES, _MOST_DATES))
    curves = series.evenly_thinned(history.curves(returns, len(front.returns)), most_dates)
    solutions = curves.iloc[:, : len(front)]
    figure = history.figure(solutions.iloc[:, selected], curves.iloc[:, len(front) :])

    caption = "On the same data as the scores."
    if front.holdout_returns is not None:
        series.shade(figure, front.returns.index[-1], returns.index[-1], front.stretches[1])
        caption = (
            f"The unshaded time chose the {front.kind.noun}s, and the shaded time judges them."
        )
    values = [style.numbers(curve, series.DIGITS) for _, curve in solutions.items()]
    return HistoryChart(Chart(history.title, figure, caption), values)
