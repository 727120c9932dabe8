"""A chart of what was held, at the finest level at which it can show all of it."""

import numpy as np
import pandas as pd

from mofin.objectives import FRACTION
from mofin.pareto import Groupings
from mofin.reporting import Chart, Figure, series, style

_MOST_DATES = 500
_MOST_AREAS = len(style.MANY)
_LARGEST = 10  # positions, whose total shows concentration
_UNGROUPED = "in no group"
_MOST_UNNAMED = 0.1  # of all that was held, which one area may lump together


def holdings_chart(weights: pd.DataFrame, groups: Groupings) -> Chart:
    """Return a chart by ticker if a few hold nearly all, or else by group, or else by side.

    Args:
        weights: Dates by the tickers that were ever held.
        groups: Each ticker's group, by grouping.
    """
    shown = series.evenly_thinned(weights, _MOST_DATES)
    if weights.shape[1] <= _MOST_AREAS:
        figure, what = _areas(shown), "Each position"
    elif (with_rest := _largest_and_rest(shown)) is not None:
        figure, what = _areas(with_rest), "The largest positions"
    elif grouped := _by_group(shown, groups):
        name, totals = grouped
        figure, what = _areas(totals), f"The net weight of each {name}"
    else:
        figure, what = _exposures(shown), f"Totals of the {weights.shape[1]:,} assets ever held"
    # The table beside it gives the numbers, which no tooltip has room for.
    for trace in figure["data"]:
        trace["hoverinfo"] = "x"
    figure["layout"]["hovermode"] = "x"
    caption = f"{what}, as a share of equity. Click a date to list all that was held then."
    return Chart("Holdings", figure, caption)


def _areas(weights: pd.DataFrame) -> Figure:
    largest_first = np.argsort(-weights.abs().mean().to_numpy(), kind="stable")
    figure = series.stacked(weights.iloc[:, largest_first], FRACTION)
    figure["layout"]["legend"]["traceorder"] = "normal"
    return figure


def _largest_and_rest(weights: pd.DataFrame) -> pd.DataFrame | None:
    """The largest positions and the rest's total on each side, if that rest is small."""
    sizes = weights.abs().sum()
    largest = sizes.nlargest(_MOST_AREAS - 2).index
    if sizes.drop(largest).sum() >= _MOST_UNNAMED * sizes.sum():
        return None
    return series.with_others(weights, largest)


def _by_group(weights: pd.DataFrame, groups: Groupings) -> tuple[str, pd.DataFrame] | None:
    """The first grouping that has few enough groups, and covers most of what was held."""
    sizes = weights.abs().sum()
    for name, group_of in groups.items():
        labels = np.array([group_of.get(ticker, _UNGROUPED) for ticker in weights.columns])
        covers_most = sizes[labels == _UNGROUPED].sum() < _MOST_UNNAMED * sizes.sum()
        if covers_most and len(set(labels)) <= _MOST_AREAS:
            return name, weights.T.groupby(labels).sum().T
    return None


def _exposures(weights: pd.DataFrame) -> Figure:
    totals = {"long": weights.clip(lower=0).sum(axis=1)}
    if (weights.to_numpy() < 0).any():
        totals["short"] = weights.clip(upper=0).sum(axis=1)
        totals["net"] = weights.sum(axis=1)
    largest = np.sort(np.abs(weights.to_numpy()), axis=1)[:, -_LARGEST:].sum(axis=1)
    totals[f"{_LARGEST} largest positions"] = pd.Series(largest, weights.index)
    colours = [style.MAIN, *style.OTHERS]
    return series.lines(pd.DataFrame(totals), colours, unit=FRACTION, rangemode="tozero")
