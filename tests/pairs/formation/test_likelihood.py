import numpy as np
import pytest

import mofin
from mofin.pairs.baskets import Baskets
from mofin.pairs.formation.likelihood import PERSISTENCES, fit_baskets, fit_legs
from mofin.pairs.formation.stand_ins import stand_in_penalties
from mofin.pairs.universe import Universe
from tests.pairs.markets import planted, walks

BARS = 120
LEGS = np.array([[3, 0, 5, -1], [1, 4, -1, -1], [2, 0, 1, 4]])


@pytest.fixture(scope="module")
def universe():
    return Universe.of(mofin.load(walks(0, bars=BARS, assets=8)))


def residuals(target, regressors):
    return target - regressors @ np.linalg.lstsq(regressors, target, rcond=None)[0]


def reversion_by_gls(target, hedges):
    """The log likelihood ratio, from the AR(1) process's whole covariance matrix."""
    lags = np.abs(np.subtract.outer(np.arange(BARS), np.arange(BARS)))
    likelihoods = []
    for persistence in PERSISTENCES[:-1]:
        factor = np.linalg.cholesky(persistence**lags / (1 - persistence**2))
        white = np.linalg.solve(factor, np.column_stack([target, np.ones(BARS), hedges]))
        squares = (residuals(white[:, 0], white[:, 1:]) ** 2).sum()
        determinants = np.log(factor.diagonal()).sum() + np.log(np.linalg.norm(white[:, 1]))
        likelihoods.append(-determinants - (BARS - 1) / 2 * np.log(squares))
    walk = (residuals(np.diff(target), np.diff(hedges, axis=0)) ** 2).sum()
    return np.log(np.exp(np.array(likelihoods) + (BARS - 1) / 2 * np.log(walk)).mean())


def test_likelihoods_agree_with_generalised_least_squares(universe):
    fits = fit_legs(universe, LEGS, dollar_neutral=False)
    prices = [universe.log_prices[legs[legs >= 0]].T for legs in LEGS]
    expected = [reversion_by_gls(x[:, 0], x[:, 1:]) for x in prices]
    np.testing.assert_allclose(fits.reverting - fits.wandering, expected, atol=1e-8)

    weights = np.random.default_rng(0).normal(size=LEGS.shape) * (LEGS >= 0)
    fixed = fit_baskets(universe, Baskets(LEGS, weights), LEGS[:, 1])
    spreads = universe.spreads(LEGS, weights).series
    expected = [reversion_by_gls(spread, np.empty((BARS, 0))) for spread in spreads]
    np.testing.assert_allclose(fixed.reverting - fixed.wandering, expected, atol=1e-8)


def test_true_hedges_leave_nothing_to_explain_and_stand_ins_do():
    prices, (truth,) = planted(walks(1, assets=60), 1, count=1)
    (target,) = prices.columns[~np.isclose(prices, walks(1, assets=60)).all(axis=0)]
    hedges = sorted(truth - {target})
    stand_ins = sorted(set(prices) - truth)[: len(hedges)]
    legs = np.array([prices.columns.get_indexer([target, *x]) for x in (hedges, stand_ins)])
    true, false = stand_in_penalties(Universe.of(mofin.load(prices)), legs)
    assert true < 2.5
    assert false > 8
