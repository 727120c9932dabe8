"""Means and covariances that carry less noise than the plain ones. All are per bar."""

import numpy as np

from mofin.core import Floats
from mofin.objectives import CASH_LIKE, Sample


def ledoit_wolf(sample: Sample) -> Floats:
    """The covariance, shrunk towards equal variances and no correlation (Ledoit and Wolf 2004).

    Cash-like assets keep their own variance, or a Treasury bill would get a stock's risk.
    """
    from sklearn.covariance import ledoit_wolf_shrinkage

    centred, risky = sample.centred, sample.relative_risks > CASH_LIKE
    covariance = centred.T @ centred / len(centred)
    if not risky.any():
        return covariance
    share = float(np.clip(ledoit_wolf_shrinkage(centred[:, risky], assume_centered=True), 0, 1))
    variances = covariance.diagonal()
    target = np.where(risky, variances[risky].mean(), variances)
    return np.asarray((1 - share) * covariance + share * np.diag(target))


def recency_weights(sample: Sample, half_life: float) -> Floats:
    """A weight for each bar that halves every `half_life` bars back. They sum to 1."""
    # Ages follow the dates, so that a bootstrap's shuffled bars still favour the recent ones.
    bars = len(sample.returns)
    places = np.arange(bars) if sample.dates is None else sample.dates.argsort(kind="stable")
    weights = 0.5 ** ((bars - 1 - places.argsort()) / half_life)
    return np.asarray(weights / weights.sum())


def weighted_covariance(sample: Sample, weights: Floats) -> Floats:
    """The unbiased covariance about the weighted mean."""
    return np.atleast_2d(np.cov(sample.returns, rowvar=False, aweights=weights))


def bayes_stein(sample: Sample) -> tuple[Floats, float]:
    """Means moved towards their average, and the share of the way that they went (Jorion 1986).

    The share is (N + 2) / (N + 2 + T·dᵀΣ⁻¹d) for gaps d from the average. Σ is Ledoit and Wolf's,
    which has an inverse with more assets than bars. Cash-like assets keep their own mean.
    """
    mean, risky = sample.returns.mean(axis=0), sample.relative_risks > CASH_LIKE
    if (count := int(risky.sum())) < 2:
        return mean, 0.0
    gaps, covariance = mean[risky] - mean[risky].mean(), ledoit_wolf(sample)[np.ix_(risky, risky)]
    covariance[np.diag_indices(count)] *= 1 + 1e-12  # two bars leave nothing to shrink by
    distance = len(sample.returns) * float(gaps @ np.linalg.solve(covariance, gaps))
    share = (count + 2) / (count + 2 + distance)
    mean[risky] -= share * gaps
    return mean, share
