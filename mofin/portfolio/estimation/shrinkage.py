"""Nonlinear shrinkage of a covariance: the quadratic-inverse rule of Ledoit and Wolf (2022).

It keeps the sample's eigenvectors, and moves each eigenvalue towards its neighbours by as much as
sampling error has spread them. Linear shrinkage moves all towards their mean, which gives a hedge
between two like bond funds a risk that it does not have.
"""

import numpy as np

from mofin.core import Floats

_BANDWIDTH_POWER = 0.35
_NO_VARIANCE = 1e-12  # an eigenvalue, as a share of the largest


def quadratic_inverse_shrinkage(rows: Floats, observations: float) -> Floats:
    """Return the shrunk `rows.T @ rows`, with the same trace: (assets, assets).

    Args:
        rows: Centred returns, each times the root of its weight. (bars, assets)
        observations: How many independent rows they are worth, less one for the centring.
    """
    bars, assets = rows.shape
    values, vectors = _spectrum(rows)
    if not len(values):
        return np.zeros((assets, assets))
    # Where the bars could have shown risk and did not, as between two copies, there is none.
    is_short_of_bars = len(values) >= bars - 1
    dimension = assets if is_short_of_bars else len(values)
    count = max(int(observations), 1)
    if dimension > count:
        count = min(count, len(values))

    shrunk, of_the_rest = _shrunk_eigenvalues(values[-count:], dimension, count)
    shrunk = np.pad(shrunk, (len(values) - len(shrunk), 0), constant_values=of_the_rest)
    unseen = of_the_rest if dimension > len(values) else 0.0
    covariance = (vectors * (shrunk - unseen)) @ vectors.T
    covariance[np.diag_indices(assets)] += unseen
    covariance += covariance.T
    return np.asarray(covariance * (values.sum() / covariance.trace()))


def _spectrum(rows: Floats) -> tuple[Floats, Floats]:
    """Return the positive eigenvalues of `rows.T @ rows` in rising order, and their vectors."""
    is_wide = rows.shape[1] > len(rows)  # then the other product is smaller, with the same values
    values, vectors = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    is_positive = values > _NO_VARIANCE * values[-1]
    values = values[is_positive]
    vectors = vectors[:, is_positive]
    return values, rows.T @ vectors / np.sqrt(values) if is_wide else vectors


def _shrunk_eigenvalues(values: Floats, dimension: int, count: int) -> tuple[Floats, float]:
    """Return these eigenvalues shrunk, and the one for all directions beyond the observations."""
    ratio = dimension / count
    bandwidth = (min(ratio, 1 / ratio) ** 2 / dimension) ** _BANDWIDTH_POWER
    inverses = 1 / values
    gaps = inverses - inverses[:, None]
    kernel = inverses / (gaps**2 + (bandwidth * inverses) ** 2)
    stein = (kernel * gaps).mean(axis=1)
    conjugate = (kernel * bandwidth * inverses).mean(axis=1)
    amplitude = stein**2 + conjugate**2
    if dimension > count:
        return values / amplitude, 1 / ((ratio - 1) * inverses.mean())
    divisor = (1 - ratio) ** 2 + 2 * ratio * (1 - ratio) * stein + ratio**2 * amplitude
    return values / divisor, 0.0
