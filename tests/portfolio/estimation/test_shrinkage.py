"""Nonlinear shrinkage, against known covariances."""

import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf

from mofin.portfolio.estimation.shrinkage import quadratic_inverse_shrinkage


def shrunk(returns):
    count = len(returns) - 1
    return quadratic_inverse_shrinkage((returns - returns.mean(axis=0)) / count**0.5, count)


def drawn(bars, assets, seed=0):
    """Ledoit and Wolf's test case: a fifth of the eigenvalues are 1, two fifths 3, the rest 10."""
    truth = np.repeat([1.0, 3, 3, 10, 10], assets // 5)
    return np.random.default_rng(seed).normal(size=(bars, assets)) * truth**0.5, np.diag(truth)


@pytest.mark.parametrize(("bars", "assets"), [(600, 200), (240, 200), (201, 200), (100, 200)])
def test_it_gains_nearly_all_that_knowing_the_truth_would(bars, assets):
    returns, truth = drawn(bars, assets)
    plain = np.cov(returns, rowvar=False)
    vectors = np.linalg.eigh(plain)[1]
    oracle = (vectors * np.diag(vectors.T @ truth @ vectors)) @ vectors.T

    def loss(estimate):
        return np.square(estimate - truth).sum()

    found = shrunk(returns)
    assert (loss(plain) - loss(found)) / (loss(plain) - loss(oracle)) > 0.9
    assert np.linalg.eigvalsh(found).min() > 0
    assert found.trace() == pytest.approx(plain.trace())
    np.testing.assert_allclose(found @ plain, plain @ found, atol=1e-8)  # the same eigenvectors


def test_it_keeps_a_hedge_that_linear_shrinkage_loses():
    rng = np.random.default_rng(0)
    returns = rng.normal(size=(300, 60))
    returns[:, 1] = returns[:, 0] + 0.05 * rng.normal(size=300)
    hedge = np.r_[1, -1, np.zeros(58)]
    assert hedge @ shrunk(returns) @ hedge == pytest.approx(0.05**2, rel=0.5)
    assert hedge @ ledoit_wolf(returns)[0] @ hedge > 0.5


def test_with_many_bars_it_is_the_sample_covariance():
    returns, _ = drawn(50_000, 5)
    np.testing.assert_allclose(shrunk(returns), np.cov(returns, rowvar=False), atol=0.1)


def test_copies_stay_copies():
    returns, _ = drawn(200, 10)
    found = shrunk(np.column_stack([returns, returns[:, 0]]))
    np.testing.assert_allclose(found[0], found[-1], atol=1e-9)
