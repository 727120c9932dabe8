"""Batched regressions of each basket's first leg on its others, from covariances alone."""

import numpy as np
from numba import njit

from mofin.core import Floats, Indices
from mofin.pairs.baskets import NO_LEG
from mofin.pairs.universe import Universe


def fitted_weights(
    universe: Universe, legs: Indices, persistence: Floats | float, neutral: bool
) -> Floats:
    """Least-squares weights for a spread that keeps this share of itself from bar to bar.

    At 0 that regresses levels, at 1 returns, and in between it is generalised least squares.
    """
    share = np.reshape(persistence, (-1, 1, 1))
    blocks = share * _blocks(universe.change_covariance, legs)
    blocks += (1 - share) ** 2 * _blocks(universe.level_covariance, legs)
    if neutral:
        used = legs != NO_LEG
        blocks += 1e4 * blocks[:, :1, :1] * used[:, :, None] * used[:, None]
    return np.asarray(_inverse(blocks)[:, 0] * (legs != NO_LEG))


def without_weakest(covariance: Floats, legs: Indices) -> Indices:
    """Drop the leg that explains least of the first."""
    precision = _inverse(_blocks(covariance, legs))
    strength = precision[:, 0] ** 2 / precision.diagonal(axis1=1, axis2=2)
    weakest = 1 + np.where(legs == NO_LEG, np.inf, strength)[:, 1:].argmin(axis=1)
    return without(legs, weakest)


def without(legs: Indices, places: Indices) -> Indices:
    """Drop one place of each basket, and close the gap."""
    kept = np.arange(legs.shape[1]) != places[:, None]
    return np.column_stack([legs[kept].reshape(len(legs), -1), np.full(len(legs), NO_LEG)])


@njit(cache=True, nogil=True, error_model="numpy")
def with_another(
    covariance: Floats, group: Indices, family: Indices, legs: Indices, skips: Indices
) -> Indices:
    """Add the asset that best explains what is left of the first leg, after skipping a few.

    A basket that is full, or whose group has nothing more to offer, stays as it is.
    """
    size, grown = len(covariance), legs.copy()
    basis, variances = np.empty((legs.shape[1], size)), np.diag(covariance)
    shared, own, gain = np.empty(size), np.empty(size), np.empty(size)
    for row in range(len(legs)):
        first, count = legs[row, 0], (legs[row] >= 0).sum()
        if count == legs.shape[1]:
            continue
        for asset in range(size):
            shared[asset], own[asset] = covariance[first, asset], variances[asset]
        for place in range(1, count):  # Gram-Schmidt, on all assets at once
            leg, vector = legs[row, place], basis[place]
            for asset in range(size):
                vector[asset] = covariance[leg, asset]
            for earlier in range(1, place):
                overlap = basis[earlier, leg]
                for asset in range(size):
                    vector[asset] -= overlap * basis[earlier, asset]
            scale = 1 / np.sqrt(max(vector[leg], 1e-9 * variances[leg]))
            loading = vector[first] * scale
            for asset in range(size):
                vector[asset] *= scale
                shared[asset] -= loading * vector[asset]
                own[asset] -= vector[asset] ** 2
        for asset in range(size):
            explained = shared[asset] ** 2 / max(own[asset], 1e-6 * variances[asset])
            gain[asset] = explained if group[asset] == group[first] else -1.0
        for place in range(count):
            taken = family[legs[row, place]]
            for asset in range(size):
                gain[asset] = -1.0 if family[asset] == taken else gain[asset]
        for _ in range(skips[row] + 1):
            best, most = -1, -0.5
            for asset in range(size):
                if gain[asset] > most:
                    best, most = asset, gain[asset]
            if best >= 0:
                grown[row, count], gain[best] = best, -1.0
    return grown


def _blocks(covariance: Floats, legs: Indices) -> Floats:
    """Each basket's covariance, where an unused place is independent of the rest."""
    used = legs != NO_LEG
    blocks = covariance[legs[:, :, None], legs[:, None]]
    return np.where(used[:, :, None] & used[:, None], blocks, np.eye(legs.shape[1]))


def _inverse(blocks: Floats) -> Floats:
    return np.linalg.inv(
        blocks * (1 + 1e-10 * np.eye(blocks.shape[1])) + 1e-30 * np.eye(blocks.shape[1])
    )
