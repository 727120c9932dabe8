"""The charts on the pages of backtests, each from a plain table by date."""

from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import bars_in_words
from mofin.objectives import ANNUAL, FRACTION, MONEY, drawdowns
from mofin.reporting import Chart, Figure, Table, format_value, series, style, term_for

_MOST_DATES = 1500


def equity_chart(equity: pd.DataFrame, caption: str) -> Chart:
    """Return a chart of equity, on a log scale unless that would hide a ruin.

    Args:
        equity: Dates by names.
        caption: What the curves are.
    """
    scale: dict[str, Any] = {}
    if equity.to_numpy().min() > 0:
        scale = style.log_scale(equity)
        caption += " The scale is logarithmic."
    return Chart("Equity", _lines(_thinned(equity), **scale), caption)


def drawdown_chart(returns: pd.DataFrame) -> Chart:
    """Return a chart of the falls from each peak.

    Args:
        returns: Dates by names.
    """
    growth = np.maximum(returns.to_numpy().T + 1, 0)
    falls = pd.DataFrame(-drawdowns(growth).T, returns.index, returns.columns)
    deepest_dates = pd.Index(falls.idxmin().unique())
    shown = falls.loc[_thinned(falls).index.union(deepest_dates)]
    figure = _lines(shown, unit=FRACTION)
    return Chart("Drawdown", figure, "From the last peak.")


def volatility_chart(returns: pd.DataFrame, periods_per_year: float) -> Chart:
    """Return a chart of volatility over half a year, or less if the run is short.

    Args:
        returns: Dates by names.
        periods_per_year: Bars in a year.
    """
    window = max(min(round(periods_per_year / 2), len(returns) // 4), 2)
    volatility = returns.rolling(window).std() * periods_per_year**0.5
    figure = _lines(_thinned(volatility), unit=ANNUAL, rangemode="tozero")
    caption = f"Over {bars_in_words(window, periods_per_year)}, in {ANNUAL.label}."
    return Chart("Rolling volatility", figure, caption)


def monthly_chart(returns: pd.Series) -> Table:
    """Return a calendar of monthly returns.

    Args:
        returns: By date.
    """
    return series.calendar_of(returns, "Monthly returns", "After costs.")


def costs_chart(costs: pd.DataFrame) -> Chart:
    """Return a chart of the costs paid so far.

    Args:
        costs: Each bar's, dates by kinds.
    """
    so_far = costs.cumsum().rename(columns=lambda kind: term_for(kind).label)
    figure = series.stacked(_thinned(so_far), MONEY)
    total = format_value(float(costs.to_numpy().sum()), MONEY)
    return Chart("Costs so far", figure, f"{total} in all, in the capital's currency.")


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    return series.evenly_thinned(table, _MOST_DATES)


def _lines(table: pd.DataFrame, **y_axis: Any) -> Figure:
    """The first line is the subject, and shows through the others where they run together."""
    colours = list(islice(cycle([style.MAIN, *style.OTHERS]), table.shape[1]))
    figure = series.lines(table, colours, **y_axis)
    figure["data"][0]["line"]["width"] = 2
    for trace in figure["data"][1:]:
        trace["line"]["width"] = 1
    return figure
