"""Telling an anchor's own ties from hedges that only stand in for its sector.

A true mix leaves noise that no other ticker explains. Stand-ins leave some of the sector behind,
and their spreads revert mostly by chance.
"""

import numpy as np

from mofin.core import Floats, Indices
from mofin.pairs.baskets import NO_LEG
from mofin.pairs.formation.regression import covariance_blocks
from mofin.pairs.universe import Universe

# The odds of a tie fall as this power of what all other tickers explain, as a multiple of chance.
_POWER_OF_ALL_OTHERS = 3.0
# They also fall by the likelihood ratio of one more hedge. Its log counts up to this much, so that
# a spread that plainly reverts is still picked.
_MOST_FOR_ONE_MORE = 4.0
# The least share of its own variance that a ticker counts as unexplained.
_MIN_RESIDUAL = 1e-10
_CELLS_AT_ONCE = 1_000_000


def stand_in_penalties(universe: Universe, legs: Indices) -> Floats:
    """Return how much to lower each basket's log odds, for what its hedges leave: (baskets,).

    Args:
        universe: The prices.
        legs: Positions among its tickers, with the anchor first: (baskets, slots).
    """
    parts = 1 + legs.size * len(universe.tickers) // _CELLS_AT_ONCE
    return np.concatenate([_penalties(universe, part) for part in np.array_split(legs, parts)])


def _penalties(universe: Universe, legs: Indices) -> Floats:
    explained = _explained_shares(universe.return_covariance, legs)
    is_other = np.ones((len(legs), len(universe.tickers)), dtype=bool)
    rows, slots = (legs != NO_LEG).nonzero()
    is_other[rows, legs[rows, slots]] = False
    # By chance, each ticker's share of the hedged anchor is about what the hedges leave of it.
    shared = (len(universe.dates) - 1) * explained[:, 0] * is_other
    by_chance = np.maximum(1 - explained[:, 1:].sum(axis=1), _MIN_RESIDUAL)

    all_others = shared.sum(axis=1) / np.maximum((by_chance * is_other).sum(axis=1), _MIN_RESIDUAL)
    with np.errstate(over="ignore"):
        likelihood_ratios = np.exp(shared / by_chance / 2)
    one_more = np.minimum(np.log(likelihood_ratios.mean(axis=1)), _MOST_FOR_ONE_MORE)
    return np.asarray(_POWER_OF_ALL_OTHERS * np.log(np.maximum(all_others, 1)) + one_more)


def _explained_shares(covariance: Floats, legs: Indices) -> Floats:
    """Return the share of each ticker's variance that each leg adds to those after it.

    The shape is (baskets, slots, assets).
    """
    blocks = covariance_blocks(covariance, legs)
    blocks *= 1 + _MIN_RESIDUAL * np.eye(legs.shape[1])
    is_used = legs != NO_LEG
    deviations = np.sqrt(covariance.diagonal())
    with_tickers = covariance[legs] * is_used[:, :, None] / deviations
    # Cholesky's factor leaves what is new in each leg given those before, so the order is reversed.
    whitening = np.linalg.inv(np.linalg.cholesky(blocks[:, ::-1, ::-1]))
    return np.asarray((whitening @ with_tickers[:, ::-1])[:, ::-1] ** 2)
