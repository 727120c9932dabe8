"""The map into the limits, against SciPy and finite differences."""

import numpy as np
import pytest
from scipy.optimize import minimize

from mofin import Constraints
from mofin.rl.inputs.limits import WeightLimits

TICKERS = ["A", "B", "C", "D", "E", "F"]
LIMITS = {
    "long": WeightLimits.default(short=False),
    "short": WeightLimits.default(short=True),
    "invested": WeightLimits.of(Constraints(), TICKERS),
    "capped": WeightLimits.of(
        Constraints(min_weight={"B": 0.1}, max_weight={"A": 0.05, "*": 0.4}), TICKERS
    ),
    "neutral": WeightLimits.of(Constraints(min_weight=-0.5, budget=0, max_leverage=1), TICKERS),
    "leveraged": WeightLimits.of(Constraints(min_weight=-0.5, max_leverage=1.6), TICKERS),
}


def raw_weights(bars=60):
    """From far inside the limits to far outside. One asset cannot trade on every third bar."""
    sizes = np.geomspace(0.02, 5, bars)[:, None]
    raw = sizes * np.random.default_rng(0).normal(size=(bars, len(TICKERS)))
    tradable = np.ones(raw.shape, bool)
    tradable[::3, -1] = False
    return raw, tradable


def bounds_of(limits):
    lower = [limits.min_weight.get(name, limits.min_weight.get("*", -np.inf)) for name in TICKERS]
    upper = [limits.max_weight.get(name, limits.max_weight.get("*", np.inf)) for name in TICKERS]
    return np.array(lower), np.array(upper)


@pytest.mark.parametrize("name", LIMITS)
def test_any_weights_come_within_the_limits_and_then_stay(name):
    limits = LIMITS[name]
    raw, tradable = raw_weights()
    weights = limits.project(raw, tradable, TICKERS).weights
    lower, upper = bounds_of(limits)
    assert (weights >= lower - 1e-12).all()
    assert (weights <= upper + 1e-12).all()
    assert not weights[~tradable].any()
    assert np.abs(weights).sum(axis=1).max() <= (limits.max_leverage or np.inf) + 1e-9
    if limits.budget is not None:
        np.testing.assert_allclose(weights.sum(axis=1), limits.budget, atol=1e-9)
    again = limits.project(weights, tradable, TICKERS).weights
    np.testing.assert_allclose(again, weights, atol=1e-9)


@pytest.mark.parametrize("name", ["invested", "capped"])
def test_under_a_budget_they_are_the_nearest_that_scipy_finds(name):
    limits = LIMITS[name]
    raw, tradable = raw_weights(bars=12)
    weights = limits.project(raw, tradable, TICKERS).weights
    for wanted, can_trade, found in zip(raw, tradable, weights, strict=True):
        nearest = minimize(
            lambda point, wanted=wanted: np.square(point - wanted).sum(),
            np.zeros(len(TICKERS)),
            jac=lambda point, wanted=wanted: 2 * (point - wanted),
            bounds=np.transpose(np.array(bounds_of(limits)) * can_trade),
            constraints={"type": "eq", "fun": lambda point: point.sum() - 1},
            tol=1e-12,
        )
        np.testing.assert_allclose(found, nearest.x, atol=1e-6)


@pytest.mark.parametrize("name", ["long", "short"])
def test_with_no_budget_they_are_the_nearest_that_scipy_finds(name):
    raw, tradable = raw_weights(bars=12)
    weights = LIMITS[name].project(raw, tradable, TICKERS).weights
    # The nearest weights keep each sign, so only their sizes are searched for.
    signs = np.sign(raw) if name == "short" else np.ones(raw.shape)
    for wanted, can_trade, found in zip(signs * raw, tradable, signs * weights, strict=True):
        nearest = minimize(
            lambda sizes, wanted=wanted: np.square(sizes - wanted).sum(),
            np.zeros(len(TICKERS)),
            jac=lambda sizes, wanted=wanted: 2 * (sizes - wanted),
            bounds=[(0, most) for most in can_trade.astype(float)],
            constraints={"type": "ineq", "fun": lambda sizes: 1 - sizes.sum()},
            tol=1e-12,
        )
        np.testing.assert_allclose(found, nearest.x, atol=1e-6)


@pytest.mark.parametrize("name", LIMITS)
def test_the_gradient_is_that_of_finite_differences(name):
    limits = LIMITS[name]
    raw, tradable = raw_weights()
    slopes = np.random.default_rng(1).normal(size=raw.shape)

    def values(moved):
        return np.vecdot(slopes, limits.project(moved, tradable, TICKERS).weights)

    step = 1e-6
    moves = step * np.eye(len(TICKERS))
    expected = np.transpose([values(raw + move) - values(raw - move) for move in moves]) / step / 2
    gradient = limits.backward(slopes, limits.project(raw, tradable, TICKERS))
    np.testing.assert_allclose(gradient, expected, atol=1e-5)
    assert np.abs(expected).max() > 0.5


def test_too_few_tradable_assets_for_the_budget_each_hold_their_cap():
    limits = WeightLimits.of(Constraints(max_weight=0.3), TICKERS)
    tradable = np.array([[True, True, False, False], [False] * 4])
    weights = limits.project(np.zeros((2, 4)), tradable, "ABCD").weights
    np.testing.assert_allclose(weights, [[0.3, 0.3, 0, 0], [0, 0, 0, 0]])
