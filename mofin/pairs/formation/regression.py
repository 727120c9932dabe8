"""Batched regressions of each basket's first leg on its others, from covariances alone."""

import numpy as np

from mofin.core import Floats, Indices, compiled
from mofin.pairs.baskets import NO_LEG
from mofin.pairs.universe import TooFewTickersError, Universe

# Forward selection overshoots by this many legs, for backward selection to take away.
_SPARE_LEGS = 3
# The penalty on (Σw)² that makes weights dollar-neutral, in units of the first leg's variance.
_NET_PENALTY = 1e4
# Added to a diagonal, so that collinear legs can be inverted.
_RELATIVE_RIDGE = 1e-10
_ABSOLUTE_RIDGE = 1e-30
# The least share of its own variance that a leg, or a candidate for one, counts as unexplained.
_MIN_LEG_RESIDUAL = 1e-9
_MIN_CANDIDATE_RESIDUAL = 1e-6
# Below every real gain, since those are variances.
_INELIGIBLE = -1.0


def regression_weights(
    universe: Universe, legs: Indices, persistence: Floats | float, dollar_neutral: bool
) -> Floats:
    """Return least-squares weights, of any scale, for spreads that are AR(1): (baskets, slots).

    Args:
        universe: The prices.
        legs: Positions among its tickers, with the leg to explain first: (baskets, slots).
        persistence: The share of itself that a spread keeps from bar to bar, for all baskets or
            for each. At 0 this regresses prices, at 1 returns, and in between it is generalised
            least squares.
        dollar_neutral: Whether the weights must sum to about zero.
    """
    kept = np.reshape(persistence, (-1, 1, 1))
    is_used = legs != NO_LEG
    blocks = kept * covariance_blocks(universe.return_covariance, legs)
    blocks += (1 - kept) ** 2 * covariance_blocks(universe.price_covariance, legs)
    if dollar_neutral:
        blocks = penalising_net(blocks, legs)
    return np.asarray(_precision(blocks)[:, 0] * is_used)


def penalising_net(blocks: Floats, legs: Indices) -> Floats:
    """Return covariances under which least squares gives dollar-neutral weights.

    Args:
        blocks: Each basket's covariance: (baskets, slots, slots).
        legs: Positions among the assets: (baskets, slots).
    """
    is_used = legs != NO_LEG
    penalty = _NET_PENALTY * blocks[:, :1, :1] * is_used[:, :, None] * is_used[:, None]
    return np.asarray(blocks + penalty)


def check_has_pairs(universe: Universe) -> None:
    """Refuse a universe in which no ticker has another to be regressed on.

    Args:
        universe: Says which tickers may share a basket.
    """
    families_in_groups = set(zip(universe.group, universe.family, strict=True))
    if len(families_in_groups) == len(set(universe.group)):
        raise TooFewTickersError("No two tickers share a group without being duplicates.")


def stepwise_selection(universe: Universe, covariance: Floats, slots: int) -> Indices:
    """Return every stage of forward and then backward selection that fits: (baskets, slots).

    Each ticker in turn is the first leg, which the others explain.

    Args:
        universe: Says which tickers may share a basket.
        covariance: What the regressions are on: (assets, assets).
        slots: The most legs in a basket.
    """
    assets = len(universe.tickers)
    widest = slots + _SPARE_LEGS
    legs = np.full((assets, widest), NO_LEG)
    legs[:, 0] = np.arange(assets)

    def grown(legs: Indices, skips: int) -> Indices:
        passed_over = np.full(len(legs), skips)
        return add_best_leg(covariance, universe.group, universe.family, legs, passed_over)

    # Each asset's second and third best partners make pairs too.
    stages = [grown(legs, skips) for skips in (1, 2)]
    for _ in range(widest - 1):
        legs = grown(legs, 0)
        stages.append(legs)
    for _ in range(widest - 2):
        legs = drop_weakest_leg(covariance, legs)
        stages.append(legs)

    distinct = np.unique(np.vstack(stages), axis=0)
    is_small_enough = distinct[:, slots] == NO_LEG
    return distinct[is_small_enough, :slots]


def drop_weakest_leg(covariance: Floats, legs: Indices) -> Indices:
    """Return the baskets without the leg that explains least of the first: backward selection.

    Args:
        covariance: (assets, assets).
        legs: Positions among the assets, with unused slots last: (baskets, slots).
    """
    baskets, slots = legs.shape
    precision = _precision(covariance_blocks(covariance, legs))
    strength = precision[:, 0] ** 2 / precision.diagonal(axis1=1, axis2=2)
    weakest = 1 + np.where(legs == NO_LEG, np.inf, strength)[:, 1:].argmin(axis=1)
    is_kept = np.arange(slots) != weakest[:, None]
    return np.column_stack([legs[is_kept].reshape(baskets, -1), np.full(baskets, NO_LEG)])


def add_best_leg(
    covariance: Floats, group: Indices, family: Indices, legs: Indices, skips: Indices
) -> Indices:
    """Return the baskets with the asset that best explains the first leg's residual added.

    This is a step of forward selection. A basket that is full, or whose group has nothing more to
    offer, stays as it is.

    Args:
        covariance: (assets, assets).
        group: A number that a basket's legs must share: (assets,).
        family: A number that no two of its legs may share: (assets,).
        legs: Positions among the assets, with unused slots last: (baskets, slots).
        skips: How many of the best assets to pass over: (baskets,).
    """
    grown = legs.copy()
    counts = (legs >= 0).sum(axis=1)
    basis = np.empty((legs.shape[1], len(covariance)))
    variances = covariance.diagonal().copy()
    partial, residual, gain = np.empty((3, len(covariance)))
    _add_legs(
        covariance, variances, group, family, counts, skips, basis, partial, residual, gain, grown
    )
    return grown


@compiled(error_model="numpy")
def _add_legs(
    covariance: Floats,
    variances: Floats,
    group: Indices,
    family: Indices,
    counts: Indices,
    skips: Indices,
    basis: Floats,
    partial_covariance: Floats,
    residual_variance: Floats,
    gain: Floats,
    legs: Indices,
) -> None:
    """Write a leg after each basket's `counts`. From `basis` to `gain` is scratch space."""
    for row in range(len(legs)):
        count = counts[row]
        if count == len(basis):
            continue
        basket = legs[row, :count]
        _partial_out(covariance, variances, basket, basis, partial_covariance, residual_variance)
        own_group = group[basket[0]]
        for asset in range(len(gain)):
            residual = max(residual_variance[asset], _MIN_CANDIDATE_RESIDUAL * variances[asset])
            explained = partial_covariance[asset] * partial_covariance[asset] / residual
            gain[asset] = explained if group[asset] == own_group else _INELIGIBLE
        for slot in range(count):
            taken = family[basket[slot]]
            for asset in range(len(gain)):
                gain[asset] = _INELIGIBLE if family[asset] == taken else gain[asset]
        legs[row, count] = _best_after_skipping(gain, skips[row])


@compiled(inline="always")
def _partial_out(
    covariance: Floats,
    variances: Floats,
    basket: Indices,
    basis: Floats,
    partial_covariance: Floats,
    residual_variance: Floats,
) -> None:
    """Regress the basket's other legs out of every asset at once, by Gram-Schmidt.

    This fills in what is left of each asset's covariance with the first leg, and of its own
    variance. `basis` is scratch space: (slots, assets).
    """
    assets = len(covariance)
    first = basket[0]
    for asset in range(assets):
        partial_covariance[asset] = covariance[first, asset]
        residual_variance[asset] = variances[asset]
    for slot in range(1, len(basket)):
        leg = basket[slot]
        vector = basis[slot]
        for asset in range(assets):
            vector[asset] = covariance[leg, asset]
        for earlier in range(1, slot):
            overlap = basis[earlier, leg]
            for asset in range(assets):
                vector[asset] -= overlap * basis[earlier, asset]
        scale = 1 / np.sqrt(max(vector[leg], _MIN_LEG_RESIDUAL * variances[leg]))
        loading = vector[first] * scale
        for asset in range(assets):
            vector[asset] *= scale
            partial_covariance[asset] -= loading * vector[asset]
            residual_variance[asset] -= vector[asset] * vector[asset]


@compiled(inline="always")
def _best_after_skipping(gain: Floats, skips: int) -> int:
    """Return the asset of that rank in `gain`, or the last eligible one, or else NO_LEG."""
    chosen = NO_LEG
    for _ in range(skips + 1):
        best = NO_LEG
        best_gain = _INELIGIBLE
        for asset in range(len(gain)):
            if gain[asset] > best_gain:
                best = asset
                best_gain = gain[asset]
        if best != NO_LEG:
            chosen = best
            gain[best] = _INELIGIBLE
    return chosen


def covariance_blocks(covariance: Floats, legs: Indices) -> Floats:
    """Return each basket's covariance, with unused slots independent: (baskets, slots, slots).

    Args:
        covariance: (assets, assets).
        legs: Positions among the assets: (baskets, slots).
    """
    is_used = legs != NO_LEG
    blocks = covariance[legs[:, :, None], legs[:, None]]
    return np.where(is_used[:, :, None] & is_used[:, None], blocks, np.eye(legs.shape[1]))


def _precision(blocks: Floats) -> Floats:
    identity = np.eye(blocks.shape[1])
    return np.linalg.inv(blocks * (1 + _RELATIVE_RIDGE * identity) + _ABSOLUTE_RIDGE * identity)
