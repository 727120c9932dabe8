"""Tests of stationarity that allow for shifting volatility and for having searched."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mofin.core import Floats
from mofin.objectives import SpreadStatistics

SIGNIFICANCE_LEVEL = 0.05

_MIN_FLIPS = 1999
# With more spreads, false discovery control needs smaller p-values than 1,999 flips can give.
_FLIPS_PER_SPREAD = 100
_CELLS_AT_ONCE = 2_000_000
_TWO_SERIES = 1  # their row in MacKinnon's tables


class SignFlipTest(NamedTuple):
    """The outcome of `sign_flip_test`.

    Attributes:
        statistics: Dickey-Fuller's, with a constant and no lag: (spreads,).
        p_values: The share of sign-flipped copies that look as stationary: (spreads,).
    """

    statistics: Floats
    p_values: Floats


def engle_granger_p_values(adf: Floats) -> Floats:
    """Return MacKinnon's p-values for two series and a constant, from statsmodels' tables.

    Args:
        adf: The ADF statistic of each pair's residual.
    """
    from scipy.special import ndtr
    from statsmodels.tsa import adfvalues as tables

    lowest = tables.tau_min_c[_TWO_SERIES]
    highest = tables.tau_max_c[_TWO_SERIES]
    within = np.clip(adf, lowest, highest)
    # One polynomial fits the small p-values, and another the large.
    small = np.polyval(tables.tau_c_smallp[_TWO_SERIES][::-1], within)
    large = np.polyval(tables.tau_c_largep[_TWO_SERIES][::-1], within)
    p_values: Floats = ndtr(np.where(within <= tables.tau_star_c[_TWO_SERIES], small, large))
    p_values[adf < lowest] = 0.0
    p_values[adf > highest] = 1.0
    return p_values


def calibrated_q_values(observed: Floats, nulls: Iterable[Floats]) -> Floats:
    """Return the share of discoveries at or below each statistic that null markets give as well.

    One discovery is added to the nulls', so that no q-value claims more than their number shows.

    Args:
        observed: A statistic for each test, where lower is more significant: (tests,).
        nulls: The same statistics on each null market.
    """
    order = np.argsort(observed)
    thresholds = observed[order]
    null_discoveries = np.ones(len(observed))
    markets = 1
    for null in nulls:
        null_discoveries += np.searchsorted(np.sort(null), thresholds, side="right")
        markets += 1
    discoveries = np.arange(1, len(thresholds) + 1)
    false_discovery_rates = np.minimum(null_discoveries / markets / discoveries, 1)
    # A q-value is the lowest rate of any threshold that lets its test through.
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(false_discovery_rates[::-1])[::-1]
    return q_values


def sign_flip_test(spreads: Floats, rng: np.random.Generator) -> SignFlipTest:
    """Return how stationary each spread is, among copies whose changes have random signs.

    Args:
        spreads: Their weights must have been fixed before these bars: (spreads, bars).
        rng: Draws the signs.
    """
    count, bars = spreads.shape
    flips = max(_MIN_FLIPS, _FLIPS_PER_SPREAD * count)
    flips_at_once = max(_CELLS_AT_ONCE // bars, 1)
    observed = _dickey_fuller(spreads)
    as_stationary = np.ones(count)  # the spread itself is one
    for done in range(0, flips, flips_at_once):
        signs = rng.choice([-1.0, 1.0], (min(flips_at_once, flips - done), bars))
        for row, spread in enumerate(spreads):
            copies = np.cumsum(signs * np.diff(spread, prepend=spread[0]), axis=1)
            # Negated, so that an undefined statistic counts against the spread.
            as_stationary[row] += (~(_dickey_fuller(copies) > observed[row])).sum()
    return SignFlipTest(observed, as_stationary / (flips + 1))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Return q-values: the false discovery rate at which each test passes.

    Args:
        p_values: One for each test.
    """
    from statsmodels.stats.multitest import fdrcorrection

    if not len(p_values):
        return p_values
    _, q_values = fdrcorrection(p_values)
    return np.asarray(q_values)


def _dickey_fuller(series: Floats) -> Floats:
    """Return the statistic of each row, taken as a basket of one leg."""
    legs = np.arange(len(series))[:, None]
    return SpreadStatistics.of(series, legs, np.ones(legs.shape)).dickey_fuller
