"""Rows of returns that have an estimated mean and covariance, in place of the real bars."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.objectives.factor_covariance import Covariance, FactorCovariance

_NO_SPREAD = 1e-12  # a standard deviation that is only rounding
_NO_DIRECTION = 1e-10  # an eigenvalue or a singular value, as a share of the largest
# A Gram matrix squares the condition. Above this share of its largest eigenvalue, five digits hold.
_WELL_SEEN = 1e-10
_RIDGES = 10.0 ** np.arange(-12, 2, 0.5)  # as shares of the mean eigenvalue
_FILLING_SEED = 0


class ScenarioRows(NamedTuple):
    """What might happen in one bar. There is a row for each real bar, in the same order.

    Attributes:
        returns: The assets' returns, (bars, assets).
        benchmark: The benchmark's, (bars,), if the sample has one.
    """

    returns: Floats
    benchmark: Floats | None


class Scenarios:
    """Rows that are made when first read, since a fit on moments alone never reads them.

    Args:
        make: Gives the rows.
    """

    def __init__(self, make: Callable[[], ScenarioRows]) -> None:
        self._make = make

    @cached_property
    def rows(self) -> ScenarioRows:
        """The rows."""
        return self._make()


def with_moments(
    rows: Floats, mean: Floats, covariance: Covariance | None, tickers: pd.Index
) -> Floats:
    """Return the rows nearest to these that have a mean and a covariance: (bars, assets).

    For standardised rows X and the wanted correlation LLᵀ, they are the orthogonal factor of XL
    times Lᵀ (orthogonal Procrustes). A crash stays a crash, on its own date. With more bars than
    assets the covariance is met exactly. Otherwise the variances are, and the correlations within
    sampling error. No asset loses more than everything.

    Args:
        rows: Returns, at any scale for each asset if a covariance is given. (bars, assets)
        mean: The wanted mean, (assets,).
        covariance: The wanted covariance, (assets, assets), or None to keep that of the rows.
        tickers: The assets, so that the result does not depend on their order.
    """
    centred = rows - rows.mean(axis=0)
    if covariance is not None:
        deviations = np.sqrt(covariance.diagonal().clip(min=0))
        order = tickers.argsort()
        risky = order[deviations[order] > _NO_SPREAD]
        scale = deviations[risky]
        matched = np.zeros_like(centred)
        if len(risky) and isinstance(covariance, FactorCovariance):
            matched[:, risky] = scale * _with_factors(centred[:, risky], covariance.among(risky))
        elif len(risky) and isinstance(covariance, np.ndarray):
            correlation = covariance[np.ix_(risky, risky)] / np.outer(scale, scale)
            matched[:, risky] = scale * _with_correlation(centred[:, risky], correlation)
        centred = matched
    return np.asarray(np.maximum(centred + mean, -1))


def benchmark_beside(scenarios: Floats, returns: Floats, benchmark: Floats) -> Floats:
    """Return what a benchmark does in some scenarios, (bars,).

    It is the mix of the assets that explains its real returns, plus what that leaves unexplained.
    So a portfolio that tracks it exactly on the real bars does so in the scenarios.

    Args:
        scenarios: The assets' returns in the scenarios, (bars, assets).
        returns: Their real returns, in the same shape.
        benchmark: The benchmark's real returns, (bars,).
    """
    mix = _ridge_fit(returns - returns.mean(axis=0), benchmark - benchmark.mean())
    return np.asarray(benchmark + (scenarios - returns) @ mix)


def _with_correlation(centred: Floats, correlation: Floats) -> Floats:
    factor = _factor_of(correlation)  # (assets, directions)
    white = _nearest_white(_standardised(centred) @ factor)
    return _standardised(np.sqrt(len(centred) - 1) * white @ factor.T)


def _with_factors(centred: Floats, model: FactorCovariance) -> Floats:
    """The same, where L is the loadings beside a diagonal, and is never written out."""
    deviations = np.sqrt(model.variances())
    common = model.root() / deviations[:, None]  # (assets, factors)
    own = np.sqrt(model.specific) / deviations
    rows = _standardised(centred)
    white = _nearest_white(np.hstack([rows @ common, rows * own]))
    of_factors, of_assets = np.hsplit(white, [common.shape[1]])
    return _standardised(of_factors @ common.T + of_assets * own)


def _nearest_white(projected: Floats) -> Floats:
    """Return the orthogonal factor of some rows, in their shape: (bars, directions)."""
    left, right = _singular_vectors(projected)
    white = left @ right  # (bars, directions)
    if len(right) < projected.shape[1]:
        white += _unseen_directions(left, right)
    return np.asarray(white)


def _singular_vectors(centred: Floats) -> tuple[Floats, Floats]:
    """Return the left and the right ones of the directions that the rows move in.

    The eigenvectors of the smaller Gram matrix give them far sooner, where it is well conditioned.
    """
    bars, directions = centred.shape
    is_tall = bars > directions
    tall = centred if is_tall else centred.T
    rank = min(bars - 1, directions)  # centring takes one
    squares, vectors = np.linalg.eigh(tall.T @ tall)
    if squares[-rank] > _WELL_SEEN * squares[-1]:
        short_side = vectors[:, -rank:]
        long_side = tall @ (short_side / np.sqrt(squares[-rank:]))
        return (long_side, short_side.T) if is_tall else (short_side, long_side.T)
    left, sizes, right = np.linalg.svd(centred, full_matrices=False)
    is_seen = sizes > _NO_DIRECTION * sizes[0]
    return left[:, is_seen], right[is_seen]


def _unseen_directions(left: Floats, right: Floats) -> Floats:
    """Return normal draws for the mixes of assets that have risk, but never moved in the rows."""
    bars, seen = left.shape
    directions = right.shape[1]
    draws = np.random.default_rng(_FILLING_SEED).standard_normal((bars, directions))
    draws -= draws.mean(axis=0)
    draws -= draws @ right.T @ right
    if directions >= bars:
        return np.asarray(draws / np.sqrt(bars - 1))
    # There are bars enough to make them uncorrelated with the rest, and with each other.
    draws -= left @ (left.T @ draws)
    new_left, _, new_right = np.linalg.svd(draws, full_matrices=False)
    return np.asarray(new_left[:, : directions - seen] @ new_right[: directions - seen])


def _factor_of(correlation: Floats) -> Floats:
    try:
        factor = np.linalg.cholesky(correlation)
        if factor.diagonal().min() ** 2 > _NO_DIRECTION:
            return np.asarray(factor)
    except np.linalg.LinAlgError:
        pass
    values, vectors = np.linalg.eigh(correlation)
    has_risk = values > _NO_DIRECTION * values[-1]
    return np.asarray(vectors[:, has_risk] * np.sqrt(values[has_risk]))


def _standardised(centred: Floats) -> Floats:
    deviations = centred.std(axis=0, ddof=1)
    return np.asarray(centred / np.where(deviations > _NO_SPREAD, deviations, np.inf))


def _ridge_fit(centred: Floats, target: Floats) -> Floats:
    """Return a regression's coefficients, with the ridge that generalised cross-validation likes.

    Plain least squares would be mostly noise with nearly as many assets as bars.
    """
    left, sizes, right = np.linalg.svd(centred, full_matrices=False)
    if sizes[0] <= _NO_SPREAD:
        return np.zeros(centred.shape[1])
    along = left.T @ target
    beyond = np.square(target - left @ along).sum()
    ridges = _RIDGES[:, None] * np.mean(sizes**2)
    left_out = ridges / (sizes**2 + ridges)  # (ridges, directions)
    errors = beyond + np.square(left_out * along).sum(axis=1)
    freedom = len(target) - 1 - len(sizes) + left_out.sum(axis=1)
    best = ridges[np.argmin(errors / np.maximum(freedom, _NO_SPREAD) ** 2)]
    return np.asarray(right.T @ (along * sizes / (sizes**2 + best)))
