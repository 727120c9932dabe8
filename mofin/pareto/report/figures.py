"""A front's figures: its trade-offs, and its solutions through time."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.pareto.data import FrontData
from mofin.pareto.report.promises import PromisedTradeoffs
from mofin.reporting import Chart, Dimension, Stretch, Tradeoffs, series, style

# A page holds a curve for every solution, so a large front gets fewer dates in each.
_MOST_CURVE_VALUES = 100_000
_FEWEST_DATES = 100
_MOST_DATES = 1000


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


def tradeoffs_of(front: FrontData) -> Tradeoffs | PromisedTradeoffs:
    """Return the drawing of a front's scores, of those to expect, and of those on any holdout.

    Args:
        front: The front.
    """
    if front.promised is not None:
        return PromisedTradeoffs(front)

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
        [Dimension(axis.name, axis.direction, axis.unit) for axis in front.objectives],
        fitted,
        holdout,
        or_empty(front.components),
        joined=front.exact,
        expected=expected,
        landmarks=landmarks,
    )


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

    caption = "On the same bars as the scores."
    if front.holdout_returns is not None:
        series.shade(figure, front.returns.index[-1], returns.index[-1], front.stretches[1])
        caption = f"The unshaded bars chose the {front.kind.noun}s, and the shaded ones judge them."
    values = [style.numbers(curve, series.DIGITS) for _, curve in solutions.items()]
    return HistoryChart(Chart(history.title, figure, caption), values)
