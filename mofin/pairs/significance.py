"""Tests of stationarity that allow for shifting volatility and for having searched."""

from collections.abc import Iterable

import numpy as np

from mofin.core import Floats
from mofin.objectives import SpreadStatistics

_FEWEST_FLIPS = 1999
_CELLS_AT_ONCE = 2_000_000


def engle_granger_p_values(adf: Floats) -> Floats:
    """MacKinnon's p-values for two series and a constant, from statsmodels' tables."""
    from scipy.special import ndtr
    from statsmodels.tsa import adfvalues as tables

    inside = np.clip(adf, tables.tau_min_c[1], tables.tau_max_c[1])
    small, large = (
        np.polyval(x[1][::-1], inside) for x in (tables.tau_c_smallp, tables.tau_c_largep)
    )
    p_values = ndtr(np.where(inside <= tables.tau_star_c[1], small, large))
    return np.where(adf < inside, 0.0, np.where(adf > inside, 1.0, p_values))


def calibrated_q_values(observed: Floats, nulls: Iterable[Floats]) -> Floats:
    """The share of discoveries at or below each statistic that null markets would give as well.

    One discovery is added to the nulls', so that no q-value claims more than their number shows.
    """
    order = np.argsort(observed)
    ordered, false, markets = observed[order], np.ones(len(observed)), 1
    for null in nulls:
        false += np.searchsorted(np.sort(null), ordered, side="right")
        markets += 1
    rates = false / markets / np.arange(1, len(ordered) + 1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(np.minimum(rates, 1)[::-1])[::-1]
    return q_values


def frozen_p_values(spreads: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each spread's Dickey-Fuller statistic, with a constant and no lag, and its p-value.

    The p-value ranks it among copies whose changes have random signs. The spreads' weights must
    have been fixed before these bars.
    """
    flips, bars = max(_FEWEST_FLIPS, 100 * len(spreads)), spreads.shape[1]
    observed, beaten = _dickey_fuller(spreads), np.ones(len(spreads))
    at_once = max(_CELLS_AT_ONCE // bars, 1)
    for done in range(0, flips, at_once):
        signs = rng.choice([-1.0, 1.0], (min(at_once, flips - done), bars))
        for row, spread in enumerate(spreads):
            paths = np.cumsum(signs * np.diff(spread, prepend=spread[0]), axis=1)
            beaten[row] += (~(_dickey_fuller(paths) > observed[row])).sum()
    return observed, beaten / (flips + 1)


def false_discovery_q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values."""
    from statsmodels.stats.multitest import fdrcorrection

    return np.asarray(fdrcorrection(p_values)[1]) if len(p_values) else p_values


def _dickey_fuller(paths: Floats) -> Floats:
    alone = np.arange(len(paths))[:, None]
    return SpreadStatistics.of(paths, alone, np.ones(alone.shape)).dickey_fuller
