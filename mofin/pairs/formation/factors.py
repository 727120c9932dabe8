"""Each stock against factors, after Avellaneda and Lee (2010): ETFs, or principal components."""

import numpy as np

from mofin.core import Floats, Indices, Mask
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation.regression import covariance_blocks
from mofin.pairs.universe import Universe

MOST_COMPONENTS = 15
# An eigenportfolio holds every ticker, so a few stand in for it.
_STAND_INS = 10
_ANCHORS_AT_ONCE = 256
_LEAST_UNEXPLAINED = 1e-6  # of a hedge's variance, given the hedges before it
_LEAST_T_STATISTIC = 2.0


def against_funds(universe: Universe, funds: Indices, most_hedges: int) -> Baskets:
    """Return every other ticker, less its regression on the funds that best explain its returns.

    Args:
        universe: The tickers and bars to fit on.
        funds: The positions of the funds among its tickers.
        most_hedges: The most funds in one basket.
    """
    covariance = universe.return_covariance
    is_fund = np.isin(np.arange(len(covariance)), funds)
    anchors = np.flatnonzero(~is_fund)
    # A further fund must explain more than chance would.
    least_gain = covariance.diagonal() * _LEAST_T_STATISTIC**2 / len(universe.dates)
    hedges, slopes = _replicate(universe, anchors, covariance, is_fund, most_hedges, least_gain)
    return _baskets(anchors, hedges, slopes)


def against_components(universe: Universe, count: int | None) -> Baskets:
    """Return every ticker, less a few others that track its part in the principal components.

    Args:
        universe: The tickers and bars to fit on.
        count: How many components. None takes those that stand out from noise.
    """
    covariance = universe.return_covariance
    deviations = np.sqrt(covariance.diagonal())
    eigenvalues, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    if count is None:
        noise_edge = (1 + np.sqrt(len(covariance) / len(universe.dates))) ** 2  # Marchenko-Pastur
        count = int(np.clip((eigenvalues > noise_edge).sum(), 1, MOST_COMPONENTS))
    loadings = deviations[:, None] * vectors[:, -count:] * np.sqrt(eigenvalues[-count:].clip(min=0))
    systematic = loadings @ loadings.T

    anchors = np.arange(len(covariance))
    everything = np.ones(len(covariance), bool)
    least_gain = systematic.diagonal() / len(universe.dates)
    hedges, slopes = _replicate(universe, anchors, systematic, everything, _STAND_INS, least_gain)
    # Regression shrinks a noisy hedge. Scale it up until no exposure to that part is left.
    hedged = (slopes * systematic[anchors[:, None], hedges]).sum(axis=1)
    slopes *= (systematic.diagonal() / np.where(hedged > 0, hedged, np.inf))[:, None]
    return _baskets(anchors, hedges, slopes)


def _replicate(
    universe: Universe,
    anchors: Indices,
    targets: Floats,
    may_hedge: Mask,
    most: int,
    least_gain: Floats,
) -> tuple[Indices, Floats]:
    """Return each anchor's hedges by forward selection, and their slopes: (anchors, most) both.

    `targets` has the covariance of what each ticker must hedge with every ticker's returns.
    """
    hedges = np.full((len(anchors), most), NO_LEG)
    for first in range(0, len(anchors), _ANCHORS_AT_ONCE):
        rows = slice(first, first + _ANCHORS_AT_ONCE)
        own = anchors[rows]
        is_allowed = may_hedge & (universe.family != universe.family[own, None])
        covariance = universe.return_covariance
        hedges[rows] = _forward_selection(
            covariance, targets[own], is_allowed, most, least_gain[own]
        )

    is_used = hedges != NO_LEG
    blocks = covariance_blocks(universe.return_covariance, hedges)
    explained = targets[anchors[:, None], hedges] * is_used
    return hedges, np.linalg.solve(blocks, explained[..., None])[..., 0]


def _forward_selection(
    covariance: Floats, targets: Floats, is_allowed: Mask, most: int, least_gain: Floats
) -> Indices:
    """Return the assets that explain most of each target, one after another, by Gram-Schmidt."""
    rows = np.arange(len(targets))
    hedges = np.full((len(targets), most), NO_LEG)
    basis = np.zeros((most, *targets.shape))
    unexplained = np.tile(covariance.diagonal(), (len(targets), 1))
    floor = _LEAST_UNEXPLAINED * covariance.diagonal()
    is_growing = np.ones(len(targets), bool)
    for slot in range(most):
        gains = targets**2 / np.maximum(unexplained, floor) * (is_allowed & (unexplained > floor))
        best = gains.argmax(axis=1)
        is_growing &= gains[rows, best] > least_gain
        hedges[is_growing, slot] = best[is_growing]
        overlap = np.einsum("sa,san->an", basis[:slot, rows, best], basis[:slot])
        scale = np.sqrt(np.maximum(unexplained[rows, best], floor[best]))[:, None]
        basis[slot] = (covariance[best] - overlap) / scale * is_growing[:, None]
        targets = targets - targets[rows, best][:, None] / scale * basis[slot]
        unexplained -= basis[slot] ** 2
    return hedges


def _baskets(anchors: Indices, hedges: Indices, slopes: Floats) -> Baskets:
    has_hedge = slopes.any(axis=1)
    weights = np.column_stack([np.ones(len(anchors)), -slopes])[has_hedge]
    legs = np.column_stack([anchors, hedges])[has_hedge]
    return Baskets(legs, weights / np.abs(weights).sum(axis=1, keepdims=True))
