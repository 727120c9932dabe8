"""How likely it is that one ticker, the anchor, is a mix of a few others plus AR(1) noise."""

from typing import NamedTuple, Self

import numpy as np

from mofin.core import Floats, Indices
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation import regression
from mofin.pairs.universe import Universe

# The half-lives in bars that a spread may have, all equally likely beforehand.
_HALF_LIVES = np.array([0.5, 1, 2, 3.5, 6, 10, 16, 25, 40])
# The share of itself that a spread keeps from bar to bar. The last is a random walk's.
PERSISTENCES = np.append(0.5 ** (1 / _HALF_LIVES), 1.0)
# The least share of its own variance that a leg counts as unexplained.
_MIN_RESIDUAL = 1e-10
# Legs that are truly tied together hedge day-to-day moves, and chance fits to prices do not. So
# the odds of a tie are taken to grow as this power of 1 / the unhedged share of the deviation.
_HEDGING_REWARD = 2.0
# What each leg costs in log likelihood, when weights are fitted to prices in spite of returns.
_FREE_WEIGHT_PENALTY = 2.0


class Fits(NamedTuple):
    """The log likelihoods of some baskets' anchors, less a penalty for each hedge.

    Attributes:
        reverting: If the spread reverts, averaged over the half-lives: (baskets,).
        wandering: If it is a random walk: (baskets,).
        hedges: How many legs there are beside the anchor: (baskets,).
    """

    reverting: Floats
    wandering: Floats
    hedges: Indices


class Evidence(NamedTuple):
    """How far the bars favour each basket's reverting spread, as log likelihood ratios.

    Attributes:
        reversion: Over a random walk: (baskets,).
        hedging: Over the anchor with no hedge at all: (baskets,).
        log_odds: `reversion`, plus a reward for `hedging`: (baskets,).
    """

    reversion: Floats
    hedging: Floats
    log_odds: Floats

    @classmethod
    def of(cls, universe: Universe, anchors: Indices, fits: Fits) -> Self:
        """Return the evidence for some baskets, whose rivals are those with the same anchor.

        Args:
            universe: The prices.
            anchors: The ticker that each basket explains: (baskets,).
            fits: The baskets' likelihoods.
        """
        unhedged = fit_legs(universe, np.arange(len(universe.tickers))[:, None], False)
        best_walk = unhedged.wandering.copy()
        np.maximum.at(best_walk, anchors, fits.wandering)
        # If the noise is the anchor's own, the same weights hedge its returns and its price, and
        # must do so better than any hedge that leaves a random walk.
        with_own_noise = fits.reverting - best_walk[anchors]
        # If the noise moves with the hedges, returns mislead, and the spread is judged alone.
        free_weights = _FREE_WEIGHT_PENALTY * (fits.hedges + 1)
        with_shared_noise = fits.reverting - fits.wandering - free_weights
        reversion = np.maximum(with_own_noise, with_shared_noise)
        hedging = fits.reverting - np.maximum(unhedged.reverting, unhedged.wandering)[anchors]
        return cls(reversion, hedging, reversion + _HEDGING_REWARD * hedging / len(universe.dates))


def fit_legs(universe: Universe, legs: Indices, dollar_neutral: bool) -> Fits:
    """Return the likelihoods of some legs, with the best weights at each persistence.

    Args:
        universe: The prices.
        legs: Positions among its tickers, with the anchor first: (baskets, slots).
        dollar_neutral: Whether the weights must sum to about zero.
    """
    moves = regression.covariance_blocks(universe.return_covariance, legs)
    if dollar_neutral:
        moves = regression.penalising_net(moves, legs)
    levels = regression.covariance_blocks(universe.price_covariance, legs)
    is_used = legs != NO_LEG
    first, last = _ends(universe)[:, legs] * is_used

    def products(row: int, column: int) -> Floats:
        moments = (
            moves[:, row, column],
            levels[:, row, column],
            first[:, row] * first[:, column] + last[:, row] * last[:, column],
            first[:, row] * last[:, column] + last[:, row] * first[:, column],
        )
        return np.column_stack(moments) @ _moment_weights(len(universe.dates))

    # Gaussian elimination of the hedges, last first, for all baskets and persistences at once.
    slots = legs.shape[1]
    left = [[products(row, column) for column in range(row + 1)] for row in range(slots)]
    floors = [_MIN_RESIDUAL * left[slot][slot] for slot in range(slots)]
    for hedge in range(slots - 1, 0, -1):
        pivot = np.maximum(left[hedge][hedge], floors[hedge])
        for row in range(hedge):
            ratio = left[hedge][row] / pivot
            for column in range(row + 1):
                left[row][column] -= ratio * left[hedge][column]
    return _fits(universe, legs, np.maximum(left[0][0], floors[0]))


def fit_baskets(universe: Universe, baskets: Baskets, anchors: Indices) -> Fits:
    """Return the likelihoods of some baskets, with their weights as they are.

    Args:
        universe: The prices.
        baskets: Their weights may have any scale.
        anchors: The ticker that each one explains, which is one of its legs: (baskets,).
    """
    legs, weights = baskets
    per_anchor = weights / weights[legs == anchors[:, None]][:, None]

    def variance(covariance: Floats) -> Floats:
        blocks = regression.covariance_blocks(covariance, legs)
        return np.asarray(np.einsum("bi,bij,bj->b", per_anchor, blocks, per_anchor))

    first, last = (_ends(universe)[:, legs] * per_anchor).sum(axis=2)
    moments = (
        variance(universe.return_covariance),
        variance(universe.price_covariance),
        first**2 + last**2,
        2 * first * last,
    )
    squares = np.column_stack(moments) @ _moment_weights(len(universe.dates))
    floor = _MIN_RESIDUAL * universe.return_covariance.diagonal()[anchors, None]
    return _fits(universe, legs, np.maximum(squares, floor))


def _ends(universe: Universe) -> Floats:
    """Return the first and the last log prices, less their means: (2, assets)."""
    log_prices = universe.log_prices
    return np.asarray(log_prices[:, [0, -1]].T - log_prices.mean(axis=1))


def _weight_of_the_mean(bars: int) -> Floats:
    """Return how many bars' worth of evidence there is on a spread's mean, times 1 + φ."""
    return np.asarray(bars * (1 - PERSISTENCES) + 2 * PERSISTENCES)


def _moment_weights(bars: int) -> Floats:
    """Return what turns four moments of a spread into its squared innovations: (4, persistences).

    The moments are the variances of its changes and of its level, first² + last², and
    2·first·last. The sum is exact for a stationary AR(1) around its best-fitting mean.
    """
    kept = PERSISTENCES
    drift = kept / (bars - 1)  # which the variance of the changes leaves out
    better_mean = kept**2 * (1 - kept) / _weight_of_the_mean(bars)
    return np.array(
        [
            kept * (bars - 2),
            (1 - kept) ** 2 * (bars - 1),
            kept * (1 - kept) + drift - better_mean,
            -drift - better_mean,
        ]
    )


def _fits(universe: Universe, legs: Indices, squares: Floats) -> Fits:
    """Return the fits, from each anchor's sum of squared innovations: (baskets, persistences)."""
    bars = len(universe.dates)
    # With the spread's mean integrated out, a random walk is the limit of slow reversion.
    for_the_mean = np.log((1 + PERSISTENCES) / _weight_of_the_mean(bars)) / 2
    likelihoods = for_the_mean - (bars - 1) / 2 * np.log(squares)

    # The extended BIC: hedges pay for their weights, and for having been picked among the others.
    hedges = (legs != NO_LEG).sum(axis=1) - 1
    others = np.bincount(universe.group)[universe.group[legs[:, 0]]] - 1
    penalty = hedges * np.log(bars) / 2
    for hedge in range(legs.shape[1] - 1):
        penalty += np.log(np.where(hedge < hedges, (others - hedge) / (hedge + 1), 1))

    best = likelihoods[:, :-1].max(axis=1)
    reverting = best + np.log(np.exp(likelihoods[:, :-1] - best[:, None]).mean(axis=1))
    return Fits(reverting - penalty, likelihoods[:, -1] - penalty, hedges)
