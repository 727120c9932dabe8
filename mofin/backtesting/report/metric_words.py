"""A backtest's metrics as people read them: their labels, their values and their intervals."""

from collections.abc import Iterable

import pandas as pd

from mofin.backtesting.analysis.metrics import METRIC_UNITS
from mofin.reporting import Column, Term, format_value, term_for


def metric_term(metric: str, periods_per_year: float | None) -> Term:
    """Return a metric's label, explanation and unit.

    Args:
        metric: A name in a backtest's summary.
        periods_per_year: Bars in a year.
    """
    return term_for(metric, periods_per_year, unit=METRIC_UNITS[metric])


def metric_columns(figures: pd.DataFrame, periods_per_year: float | None) -> list[Column]:
    """Return figures under their labels, each in its unit.

    Args:
        figures: A column for each of some metrics.
        periods_per_year: Bars in a year.
    """
    return [
        Column.of(metric_term(str(name), periods_per_year), values)
        for name, values in figures.items()
    ]


def explanations(terms: Iterable[Term]) -> dict[str, str]:
    """Return what each label means, as a `Table` takes it.

    Args:
        terms: Those of a table's rows or columns.
    """
    return {term.label: term.explanation for term in terms if term.explanation}


def metric_text(metric: str, value: float) -> str:
    """Return a figure in its metric's unit.

    Args:
        metric: A name in a backtest's summary.
        value: The figure.
    """
    return format_value(float(value), METRIC_UNITS[metric])


def interval_text(intervals: pd.DataFrame, metric: str) -> str:
    """Return one metric's interval, as in "4.10% to 9.30%".

    Args:
        intervals: Metrics by `low` and `high`.
        metric: Which row.
    """
    low = metric_text(metric, intervals["low"][metric])
    high = metric_text(metric, intervals["high"][metric])
    return f"{low} to {high}"


def luck_clause(low: float, high: float) -> str:
    """Return the words that say whether a difference could be luck.

    Args:
        low: The low end of its interval.
        high: The high end.
    """
    return "which is more than luck explains" if low * high > 0 else "which luck could explain"
