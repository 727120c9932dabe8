"""The charts on the pages of backtests, each from a plain table by date."""

from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import counted
from mofin.objectives import ANNUAL, FRACTION, MONEY, drawdowns
from mofin.reporting import Chart, Table, series, style

_MOST_DATES = 1500
_MOST_WEIGHT_DATES = 500
_MOST_HOLDINGS = 12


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
    return Chart("Equity", series.lines(_thinned(equity), _colours(equity), **scale), caption)


def drawdown_chart(returns: pd.DataFrame) -> Chart:
    """Return a chart of the falls from each peak.

    Args:
        returns: Dates by names.
    """
    growth = np.maximum(returns.to_numpy().T + 1, 0)
    falls = pd.DataFrame(-drawdowns(growth).T, returns.index, returns.columns)
    deepest_dates = pd.Index(falls.idxmin().unique())
    shown = falls.loc[_thinned(falls).index.union(deepest_dates)]
    figure = series.lines(shown, _colours(returns), unit=FRACTION)
    return Chart("Drawdown", figure, "From the last peak.")


def volatility_chart(returns: pd.DataFrame, periods_per_year: float) -> Chart:
    """Return a chart of volatility over half a year, or less if the run is short.

    Args:
        returns: Dates by names.
        periods_per_year: Bars in a year.
    """
    window = max(min(round(periods_per_year / 2), len(returns) // 4), 2)
    volatility = returns.rolling(window).std() * periods_per_year**0.5
    figure = series.lines(_thinned(volatility), _colours(returns), unit=ANNUAL, rangemode="tozero")
    caption = f"Over {counted(window, 'bar')}, in {ANNUAL.label}."
    return Chart("Rolling volatility", figure, caption)


def monthly_chart(returns: pd.Series) -> Table:
    """Return a calendar of monthly returns.

    Args:
        returns: By date.
    """
    return series.calendar_of(returns, "Monthly returns", "After costs.")


def weights_chart(weights: pd.DataFrame) -> Chart:
    """Return a chart of the largest holdings, with the rest added up.

    Args:
        weights: Dates by tickers.
    """
    sizes = weights.abs().mean().sort_values(ascending=False, kind="stable")
    held = sizes.index[sizes > 0]
    shown = series.evenly_thinned(weights, _MOST_WEIGHT_DATES)
    rest = shown[held[_MOST_HOLDINGS:]]
    sides = {
        "others, long": rest.clip(lower=0).sum(axis=1),
        "others, short": rest.clip(upper=0).sum(axis=1),
    }
    others = pd.DataFrame({name: side for name, side in sides.items() if side.any()})
    table = pd.concat([shown[held[:_MOST_HOLDINGS]], others], axis=1)
    caption = "Of equity, as they drift between trades."
    return Chart("Weights", series.stacked(table, FRACTION), caption)


def costs_chart(costs: pd.DataFrame) -> Chart:
    """Return a chart of the costs paid so far.

    Args:
        costs: Each bar's, dates by kinds.
    """
    figure = series.stacked(_thinned(costs.cumsum()), MONEY)
    return Chart("Costs so far", figure, "In the capital's currency.")


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    return series.evenly_thinned(table, _MOST_DATES)


def _colours(table: pd.DataFrame) -> list[str]:
    return list(islice(cycle([style.MAIN, *style.OTHERS]), table.shape[1]))
