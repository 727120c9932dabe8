"""Each arm's three costs at each bar: return forgone, downside and its own trading costs.

They are in one unit, so that the Gini index can rank them: times the bars in a year, each is an
annual fraction of capital.
"""

import numpy as np
import pandas as pd

from mofin.core import Floats

PARTS = ("return", "downside", "cost")


def silences(close: pd.DataFrame) -> Floats:
    """How many bars ago each arm last had a price, and infinity before its first."""
    bars = np.arange(len(close), dtype=float)[:, None]
    return np.asarray(bars - np.maximum.accumulate(np.where(close.isna(), -np.inf, bars), axis=0))


def bar_costs(close: pd.DataFrame, own_costs: pd.DataFrame | None, periods: float) -> Floats:
    """Costs by bar, arm and part. They are NaN where an arm has no return."""
    net = (close / close.ffill().shift() - 1).to_numpy()
    paid = np.where(np.isnan(net), np.nan, _aligned(own_costs, close))
    # A return across a hole counts once, at the size that one bar of it would have.
    spans = np.roll(silences(close), 1, axis=0) + 1
    # A normal return loses σ/√(2π) on average, so this reads as a volatility.
    downside = np.maximum(-net, 0) * np.sqrt(2 * np.pi / periods / spans)
    return np.stack([-(net + paid) / spans, downside, paid / spans], axis=-1)


def equal_weight(costs: Floats) -> Floats:
    """The mean over the arms that have a return, by bar and part."""
    return np.asarray(np.nansum(costs, axis=1) / np.maximum((~np.isnan(costs)).sum(axis=1), 1))


def excess(costs: Floats) -> Floats:
    """The costs less equal weight's, which puts the three parts on one level."""
    return costs - equal_weight(costs)[:, None]


def _aligned(own_costs: pd.DataFrame | None, close: pd.DataFrame) -> Floats:
    if own_costs is None:
        return np.zeros(close.shape)
    return own_costs.reindex(index=close.index, columns=close.columns).fillna(0).to_numpy()
