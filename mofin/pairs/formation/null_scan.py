"""The scan of a null market, which tests in full only the pairs that could look stationary.

A q-value needs only the number of null pairs below each statistic. Every pair that a rough test
ranks near the top is tested, and the others with a chance that falls with their rank. Each then
counts for one over its chance, as in Horvitz and Thompson (1952), so that number is unbiased.
"""

import numpy as np

from mofin.core import Floats, Indices
from mofin.pairs.formation.pair_statistics import engle_granger, hedge_ratios_of, schwert_max_lags
from mofin.pairs.formation.significance import WeightedTests
from mofin.pairs.universe import Universe

# The ranks that are sure to be tested: the larger of a number, and a share of the pairs.
_SURE_RANKS = 2000
_SURE_SHARE = 0.0125
_LONG_HORIZON = 16  # in bars; it stands in for an ADF regression with many lags
_BARS_BETWEEN_STARTS = 3


def null_scan(
    null: Universe, pairs: Indices, lags: int | None, n_jobs: int, rng: np.random.Generator
) -> WeightedTests:
    """Return the ADF statistics of enough pairs to stand for them all.

    Args:
        null: A sign-flipped market.
        pairs: Positions among its tickers: (pairs, 2).
        lags: Lagged changes in the ADF regression, or None to choose them by AIC for each pair.
        n_jobs: Threads; −1 means every core.
        rng: Draws the pairs.
    """
    chances = chances_of_a_test(null, pairs, lags)
    is_drawn = rng.random(len(pairs)) < chances
    adf = engle_granger(null, pairs[is_drawn], lags, n_jobs).residuals.adf
    return WeightedTests(adf, 1 / chances[is_drawn])


def chances_of_a_test(universe: Universe, pairs: Indices, lags: int | None) -> Floats:
    """Return the chance that `null_scan` would test each pair, were this its market: (pairs,).

    Args:
        universe: The prices.
        pairs: Positions among its tickers: (pairs, 2).
        lags: Lagged changes in the ADF regression, or None to choose them by AIC for each pair.
    """
    sure_ranks = max(_SURE_RANKS, _SURE_SHARE * len(pairs))
    if len(pairs) <= sure_ranks:
        return np.ones(len(pairs))
    # A regression with lags drops that many first bars, which matters if they hold a crash.
    most_lags = schwert_max_lags(len(universe.dates))
    starts = list(range(0, most_lags + 1, _BARS_BETWEEN_STARTS)) if lags is None else [lags]
    short = _rough_statistics(universe, pairs, 1, starts)
    long = _rough_statistics(universe, pairs, _LONG_HORIZON, starts[:1])
    ranks = np.minimum(_ranks(short), _ranks(long))
    return np.asarray(np.minimum(sure_ranks / ranks, 1))


def _rough_statistics(
    universe: Universe, pairs: Indices, horizon: int, starts: list[int]
) -> Floats:
    """Return the Phillips-Perron statistic of each pair's residual, with no pass over its bars.

    It is the lowest from any of the starts, with the long-run variance of changes over `horizon`.
    """
    a, b = np.ascontiguousarray(pairs.T)
    hedge_ratios = hedge_ratios_of(universe, pairs)
    cells = a * len(universe.tickers) + b

    def squares_of_residuals(series: Floats) -> Floats:
        products = series @ series.T
        own = products.diagonal().copy()
        return np.asarray(
            own[a] + hedge_ratios * (hedge_ratios * own[b] - 2 * products.take(cells))
        )

    def squared_residuals(values: Floats) -> Floats:
        return np.asarray((values[a] - hedge_ratios * values[b]) ** 2)

    levels = universe.log_prices - universe.log_prices.mean(axis=1, keepdims=True)
    changes = levels[:, horizon:] - levels[:, :-horizon]
    last = squared_residuals(levels[:, -1].copy())
    level_squares = np.zeros(len(pairs))
    change_squares = np.zeros(len(pairs))
    lowest = np.full(len(pairs), np.inf)
    stop = None
    for start in reversed(starts):
        level_squares += squares_of_residuals(levels[:, start:stop])
        change_squares += squares_of_residuals(changes[:, start:stop])
        stop = start
        variance = change_squares / horizon / (changes.shape[1] - start)
        pull = (
            last - squared_residuals(levels[:, start].copy()) - (levels.shape[1] - start) * variance
        )
        with np.errstate(divide="ignore", invalid="ignore"):  # collinear legs
            lowest = np.fmin(lowest, pull / (2 * np.sqrt(variance * level_squares)))
    return lowest


def _ranks(values: Floats) -> Floats:
    """Return 1 for the lowest, 2 for the next, and so on."""
    ranks = np.empty(len(values))
    ranks[np.argsort(values)] = np.arange(1, len(values) + 1)
    return ranks
