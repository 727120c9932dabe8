"""The two fits of a factor model Σ = BFBᵀ + D. Neither makes a matrix of assets by assets."""

import math
from collections.abc import Sequence

import numpy as np

from mofin.core import DataError, Floats, listing
from mofin.objectives import NO_RISK, FactorCovariance

_MOST_COMPONENTS_CHOSEN = 20
_SMALL_SIDE = 150  # with no more bars or assets than this, a whole decomposition is the quicker
_LEAST_SPECIFIC = 1e-6  # of an asset's variance, so that the covariance has an inverse
_COLLINEAR = 1e-6  # a singular value of standardised factors, as a share of the largest


def principal_components(centred: Floats, count: int | None) -> FactorCovariance:
    """Return the model whose factors are the principal components of the correlation.

    Each gives up the variance of the average component that is left out, which noise alone would
    have given it (Tipping and Bishop 1999). Every asset keeps its own total variance. Loadings have
    a root mean square of 1 and a positive sum, so the first are much like betas.

    Args:
        centred: Returns less their means, (bars, assets).
        count: How many factors. None takes those that stand above noise (Marchenko and Pastur),
            from 1 to 20. It is always fewer than the assets, and than the bars less one.
    """
    bars, assets = centred.shape
    deviations = np.sqrt(np.einsum("ba,ba->a", centred, centred) / (bars - 1))
    moves = deviations > NO_RISK
    moving = int(moves.sum())
    wanted = max(min(count or _MOST_COMPONENTS_CHOSEN, moving - 1, bars - 2), 1)
    if not moving:
        return FactorCovariance(np.zeros((assets, 1)), np.zeros((1, 1)), deviations**2, ("PC1",))

    scale = np.where(moves, deviations, np.inf) * math.sqrt(bars - 1)
    variances, directions = _largest_components(centred / scale, wanted)
    if count is None:
        noise_edge = (1 + math.sqrt(moving / bars)) ** 2
        wanted = max(int((variances > noise_edge).sum()), 1)
        variances, directions = variances[:wanted], directions[:, :wanted]
    noise = (moving - variances.sum()) / max(moving - wanted, 1)

    loadings = directions * deviations[:, None]
    sizes = np.sqrt(np.mean(loadings**2, axis=0)).clip(min=NO_RISK)
    loadings /= np.where(loadings.sum(axis=0) < 0, -sizes, sizes)
    factor_variances = (variances - noise).clip(min=0) * sizes**2
    specific = deviations**2 - loadings**2 @ factor_variances
    return FactorCovariance(
        loadings,
        np.diag(factor_variances),
        np.maximum(specific, _LEAST_SPECIFIC * deviations**2),
        tuple(f"PC{number}" for number in range(1, wanted + 1)),
    )


def regressed_on(returns: Floats, factors: Floats, names: Sequence[str]) -> FactorCovariance:
    """Return the model from each asset's least-squares regression on some factors.

    Args:
        returns: (bars, assets)
        factors: Their returns over the same bars, (bars, factors).
        names: What they are called.

    Raises:
        DataError: If a factor never moves, or is a mix of the others.
    """
    bars, count = factors.shape
    factors = factors - factors.mean(axis=0)
    returns = returns - returns.mean(axis=0)
    sizes = np.linalg.norm(factors, axis=0)
    if still := [name for name, size in zip(names, sizes, strict=True) if size <= NO_RISK]:
        raise DataError(f"The factor {listing(still)} never moves on these bars. Leave it out.")
    left, singular, right = np.linalg.svd(factors / sizes, full_matrices=False)
    if singular[-1] < _COLLINEAR * singular[0]:
        involved = np.array(names)[np.abs(right[-1]) > math.sqrt(_COLLINEAR)]
        raise DataError(f"One of the factors {listing(involved)} repeats the others. Leave it out.")
    explained = left.T @ returns
    loadings = (explained.T / singular) @ right / sizes
    residuals = returns - left @ explained
    specific = np.einsum("ba,ba->a", residuals, residuals) / (bars - count - 1)
    return FactorCovariance(
        loadings,
        factors.T @ factors / (bars - 1),
        np.maximum(specific, _LEAST_SPECIFIC * returns.var(axis=0)),
        tuple(names),
    )


def _largest_components(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of rowsᵀrows, (count,), and their vectors, (assets, count)."""
    side = min(rows.shape)
    if side <= max(_SMALL_SIDE, 4 * count):
        _, singular, right = np.linalg.svd(rows, full_matrices=False)
    else:
        from scipy.sparse.linalg import svds

        start = np.random.default_rng(0).standard_normal(side)
        _, singular, right = svds(rows, count, v0=start)
    largest = np.argsort(-singular, kind="stable")[:count]
    return singular[largest] ** 2, right[largest].T
