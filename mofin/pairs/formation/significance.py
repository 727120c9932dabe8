"""Tests of stationarity that allow for shifting volatility and for having searched."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Mask
from mofin.objectives import SpreadStatistics

SIGNIFICANCE_LEVEL = 0.05

_MIN_FLIPS = 1999
# With more spreads, false discovery control needs smaller p-values than 1,999 flips can give.
_FLIPS_PER_SPREAD = 100
# Beyond this many spreads, each is flipped only until this many copies have looked as stationary.
_MOST_FLIPPED_IN_FULL = 200
_COPIES_TO_FAIL = 10
_FIRST_FLIPS = 32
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


class WeightedTests(NamedTuple):
    """The tests of one market, or a sample of them.

    Attributes:
        statistics: Lower is more significant: (tests,).
        weights: One over the chance that a sample has each test: (tests,).
    """

    statistics: Floats
    weights: Floats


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


def calibrated_q_values(observed: WeightedTests, nulls: Iterable[WeightedTests]) -> Floats:
    """Return the share of discoveries at or below each statistic that null markets give as well.

    One discovery is added to the nulls', so that no q-value claims more than their number shows.
    It has the mean weight of the real ones, since a null's sample may have missed the like of them.

    Args:
        observed: Every test of the real market.
        nulls: A sample of the same tests on each null market.
    """
    order = np.argsort(observed.statistics)
    thresholds = observed.statistics[order]
    discoveries = np.arange(1, len(thresholds) + 1)
    null_discoveries = observed.weights[order].cumsum() / discoveries
    markets = 1
    for null in nulls:
        first_passed = np.searchsorted(thresholds, null.statistics)
        null_discoveries += np.bincount(first_passed, null.weights, len(order) + 1).cumsum()[:-1]
        markets += 1
    false_discovery_rates = np.minimum(null_discoveries / markets / discoveries, 1)
    # A q-value is the lowest rate of any threshold that lets its test through.
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(false_discovery_rates[::-1])[::-1]
    return q_values


def sign_flip_test(spreads: Floats, rng: np.random.Generator) -> SignFlipTest:
    """Return how stationary each spread is, among copies whose changes have random signs.

    With more than 200 spreads the p-values are sequential: as valid, coarser, and far quicker.

    Args:
        spreads: Their weights must have been fixed before these bars: (spreads, bars).
        rng: Draws the signs.
    """
    count, bars = spreads.shape
    observed = _dickey_fuller(spreads)
    if count > _MOST_FLIPPED_IN_FULL:
        return SignFlipTest(observed, _sequential_p_values(spreads, observed, rng))
    flips = max(_MIN_FLIPS, _FLIPS_PER_SPREAD * count)
    flips_at_once = max(_CELLS_AT_ONCE // bars, 1)
    as_stationary = np.ones(count)  # the spread itself is one
    for done in range(0, flips, flips_at_once):
        signs = rng.choice([-1.0, 1.0], (min(flips_at_once, flips - done), bars))
        for row, spread in enumerate(spreads):
            as_stationary[row] += _is_copy_as_stationary(spread, observed[row], signs).sum()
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


def _sequential_p_values(spreads: Floats, observed: Floats, rng: np.random.Generator) -> Floats:
    """Return Besag and Clifford's p-values: _COPIES_TO_FAIL over the flips that it took to fail.

    A spread that has not failed when the flips end gets the highest p-value that it could still
    come to, so they may end at any time. They do once all such spreads would pass false discovery
    control together, at a rate of 1 / _FLIPS_PER_SPREAD.
    """
    count, bars = spreads.shape
    most_at_once = max(_CELLS_AT_ONCE // bars, 1)
    to_fail = np.full(count, _COPIES_TO_FAIL)
    flips_taken = np.zeros(count)
    standing = np.arange(count)
    flips = 0
    while len(standing) and flips * len(standing) < _FLIPS_PER_SPREAD * _COPIES_TO_FAIL * count:
        at_once = min(max(flips // 2, _FIRST_FLIPS), most_at_once)
        signs = rng.choice([-1.0, 1.0], (at_once, bars))
        for row in standing:
            (failures,) = _is_copy_as_stationary(spreads[row], observed[row], signs).nonzero()
            failures = failures[: to_fail[row]]
            to_fail[row] -= len(failures)
            flips_taken[row] += at_once if to_fail[row] else failures[-1] + 1
        flips += at_once
        (standing,) = to_fail.nonzero()
    return np.asarray(_COPIES_TO_FAIL / (flips_taken + to_fail))


def _is_copy_as_stationary(spread: Floats, observed: float, signs: Floats) -> Mask:
    """Return whether the spread looks as stationary with each row of signs on its changes."""
    copies = np.cumsum(signs * np.diff(spread, prepend=spread[0]), axis=1)
    # Negated, so that an undefined statistic counts against the spread.
    return ~(_dickey_fuller(copies) > observed)


def _dickey_fuller(series: Floats) -> Floats:
    """Return the statistic of each row, taken as a basket of one leg."""
    legs = np.arange(len(series))[:, None]
    return SpreadStatistics.of(series, legs, np.ones(legs.shape)).dickey_fuller
