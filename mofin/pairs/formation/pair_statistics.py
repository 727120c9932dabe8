"""Measures of many pairs at once: the Engle-Granger test, distances and caveats."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, limits, parallel_map
from mofin.objectives import SpreadStatistics
from mofin.pairs.universe import TooFewTickersError, Universe

_PAIRS_AT_ONCE = 4000
_COLLINEAR_R_SQUARED = 1 - 100 * np.sqrt(np.finfo(float).eps)  # as in statsmodels


class Caveat(IntEnum):
    """Why a pair's test may mislead, from the mildest reason to the gravest."""

    NONE = 0
    SAME_SIDE = 1
    NARROW = 2
    STALE = 3
    DUPLICATE = 4


class EngleGranger(NamedTuple):
    """The regression of log `a` on log `b`, for each pair.

    Attributes:
        hedge_ratios: The slopes: (pairs,).
        residuals: The statistics of each residual. `adf` is −∞ where the legs are collinear.
    """

    hedge_ratios: Floats
    residuals: SpreadStatistics


def all_pairs(universe: Universe) -> Indices:
    """Return the positions of every two tickers that share a group: (pairs, 2).

    Args:
        universe: The tickers and their groups.
    """
    group_sizes = np.bincount(universe.group).tolist()
    count = sum(math.comb(size, 2) for size in group_sizes)
    if count > limits.MAX_PAIRS:
        raise ValueError(
            f"That is {count:,} pairs, and a scan takes {limits.MAX_PAIRS:,}. Use groups."
        )
    if not count:
        raise TooFewTickersError("No two tickers share a group.")
    return np.argwhere(np.triu(np.equal.outer(universe.group, universe.group), 1))


def hedge_ratios_of(universe: Universe, pairs: Indices) -> Floats:
    """Return the slope of log `a` on log `b`: (pairs,).

    Args:
        universe: The prices.
        pairs: The positions of `a` and `b` among its tickers: (pairs, 2).
    """
    covariance = universe.price_covariance
    a, b = pairs.T
    return np.asarray(covariance[a, b] / covariance[b, b])


def engle_granger(
    universe: Universe, pairs: Indices, lags: int | None = None, n_jobs: int = 1
) -> EngleGranger:
    """Return each pair's hedge ratio, and the statistics of its residual.

    Args:
        universe: The prices.
        pairs: The positions of `a` and `b` among its tickers: (pairs, 2).
        lags: Lagged changes in the ADF regression, or None to choose them by AIC for each pair.
        n_jobs: Threads; −1 means every core.
    """
    covariance = universe.price_covariance
    a, b = pairs.T
    hedge_ratios = hedge_ratios_of(universe, pairs)
    max_lags = schwert_max_lags(len(universe.dates)) if lags is None else lags
    statistics = np.empty((len(SpreadStatistics._fields), len(pairs)))

    def test_chunk(start: int) -> None:
        chunk = slice(start, start + _PAIRS_AT_ONCE)
        weights = np.column_stack([np.ones_like(hedge_ratios[chunk]), -hedge_ratios[chunk]])
        statistics[:, chunk] = SpreadStatistics.of(
            universe.log_prices, pairs[chunk], weights, max_lags, by_aic=lags is None
        )

    starts = range(0, len(pairs), _PAIRS_AT_ONCE)
    parallel_map(test_chunk, starts, len(starts), n_jobs, threads=True)
    residuals = SpreadStatistics(*statistics)
    is_collinear = hedge_ratios * covariance[a, b] >= _COLLINEAR_R_SQUARED * covariance[a, a]
    residuals.adf[is_collinear] = -np.inf
    return EngleGranger(hedge_ratios, residuals)


def distances(universe: Universe, pairs: Indices) -> Floats:
    """Return the sum of squared differences between each pair's prices, rebased to 1: (pairs,).

    Args:
        universe: The prices.
        pairs: Positions among its tickers: (pairs, 2).
    """
    growth = np.expm1(universe.log_prices - universe.log_prices[:, :1])
    products = growth @ growth.T
    squares = products.diagonal()
    between_all = (np.add.outer(squares, squares) - 2 * products).clip(min=0)
    return np.asarray(between_all[pairs[:, 0], pairs[:, 1]])


def caveats_of(universe: Universe, pairs: Indices, test: EngleGranger) -> Indices:
    """Return the gravest `Caveat` that applies to each pair: (pairs,).

    Args:
        universe: The prices.
        pairs: Positions among its tickers: (pairs, 2).
        test: Those pairs' regressions.
    """
    a, b = pairs.T
    residuals = test.residuals
    gross = 1 + np.abs(test.hedge_ratios)
    gravest_first = {
        Caveat.DUPLICATE: (universe.family[a] == universe.family[b]) | np.isinf(residuals.adf),
        Caveat.STALE: universe.is_stale[a] | universe.is_stale[b],
        Caveat.NARROW: universe.is_too_narrow(residuals.volatility / gross, residuals.move / gross),
        Caveat.SAME_SIDE: test.hedge_ratios <= 0,
    }
    return np.select(list(gravest_first.values()), list(gravest_first), default=Caveat.NONE)


def schwert_max_lags(bars: int) -> int:
    """Return the most lags that AIC may choose, by the rule that statsmodels uses.

    Args:
        bars: How many the series has.
    """
    return min(math.ceil(12 * (bars / 100) ** 0.25), bars // 2 - 1)
