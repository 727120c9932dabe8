"""The worst falls of a series of returns, with their dates."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, bar_size
from mofin.market import date_label
from mofin.objectives import FRACTION, drawdowns
from mofin.reporting import Table, format_value

_MOST_FALLS = 5
_ROUNDING = 1e-12  # a fall this small is none
_TERMS = {
    "Fall": "From the peak to the lowest point before that peak was regained.",
    "Recovered": "The first date back at the peak.",
    "Under water": "The trading time from the peak to the recovery, or to the end of the run.",
}
_TRADING_TIME = "Only trading time is counted."
_HEADER = ("Fall", "Peak", "Low", "Recovered", "Under water")


class Fall(NamedTuple):
    """One drawdown. Each moment counts the returns up to it, so 0 is the start.

    Attributes:
        depth: The fraction of the peak that was lost.
        peak: The last moment at the peak.
        low: The lowest moment.
        recovered: The first moment back at the peak, or None.
    """

    depth: float
    peak: int
    low: int
    recovered: int | None


def worst_falls(returns: Floats, most: int) -> list[Fall]:
    """Return the deepest drawdowns that do not overlap, the deepest first.

    Args:
        returns: Simple returns, (bars,).
        most: How many at most.
    """
    depths = np.append(0, drawdowns(np.maximum(returns + 1, 0)))
    peaks = np.flatnonzero(depths <= _ROUNDING)
    deepest = np.maximum.reduceat(depths, peaks)
    falls = []
    for place in np.argsort(-deepest, kind="stable")[:most].tolist():
        if deepest[place] > _ROUNDING:
            peak = int(peaks[place])
            recovered = int(peaks[place + 1]) if place + 1 < len(peaks) else None
            low = peak + int(depths[peak:recovered].argmax())
            falls.append(Fall(float(deepest[place]), peak, low, recovered))
    return falls


def drawdowns_table(returns: pd.DataFrame, start: pd.Timestamp, periods_per_year: float) -> Table:
    """Return a strategy's worst falls, and what its baselines made meanwhile.

    Args:
        returns: Dates by names, with the strategy first.
        start: The date before the first return.
        periods_per_year: Bars in a year.
    """
    rows = []
    for fall in worst_falls(returns.iloc[:, 0].to_numpy(), _MOST_FALLS):
        meanwhile = (returns.iloc[fall.peak : fall.low, 1:] + 1).prod() - 1
        cells = _cells(fall, returns.index, date_label(start), periods_per_year)
        rows.append([*cells, *(format_value(float(made), FRACTION) for made in meanwhile)])
    caption = f"Beside each is the baseline's return from that peak to that low. {_TRADING_TIME}"
    header = [*_HEADER, *returns.columns[1:]]
    return Table("Worst drawdowns", header, rows, caption if rows else "None.", (), _TERMS)


def worst_of_each(returns: pd.DataFrame, periods_per_year: float | None) -> Table:
    """Return the worst fall of each of several backtests.

    Args:
        returns: Dates by names.
        periods_per_year: Bars in a year.
    """
    rows = [
        [str(name), *_cells(fall, returns.index, "the start", periods_per_year)]
        for name, own in returns.items()
        for fall in worst_falls(own.to_numpy(), 1)
    ]
    return Table(
        "Worst drawdowns",
        ["", *_HEADER],
        rows,
        f"The deepest of each. {_TRADING_TIME}",
        terms=_TERMS,
    )


def _cells(fall: Fall, dates: pd.Index, start: str, periods_per_year: float | None) -> list[str]:
    def date_of(moment: int) -> str:
        return date_label(dates[moment - 1]) if moment else start

    end = len(dates) if fall.recovered is None else fall.recovered
    return [
        format_value(fall.depth, FRACTION),
        date_of(fall.peak),
        date_of(fall.low),
        "not yet" if fall.recovered is None else date_of(fall.recovered),
        bar_size(periods_per_year).counted(end - fall.peak),
    ]
