"""Steps of the rules with state, worked by hand."""

from math import exp, log

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mofin.balancing import get

LEARNERS = ["dwa", "dtp", "uncertainty", "gradnorm", "famo"]


def steps(balancer, losses, gram=None):
    return np.array([balancer.weights(gram, row) for row in losses])


def shares(*values):
    return np.array(values) / sum(values)


def test_dwa_compares_the_last_two_periods():
    losses = [[3, 1], [5, 3], [1, 2], [3, 2], [9, 9], [9, 9]]  # means (4, 2), then (2, 2)
    weights = steps(get("dwa", period=2), losses)
    assert_allclose(weights[:4], 1)
    assert_allclose(weights[4:], [2 * shares(exp(0.5 / 2), exp(1 / 2))] * 2)


def test_dtp_turns_to_the_loss_that_rose():
    weights = steps(get("dtp", focus=2, learning_rate=0.5), [[3, 1], [1, 3]])
    assert_allclose(weights[0], log(2) / 4)
    # Progress goes from ½ halfway to (¾, ¼).
    assert_allclose(weights[1], [-(0.375**2) * log(0.625), -(0.625**2) * log(0.375)])


def test_uncertainty_heads_for_half_the_inverse_loss():
    weights = steps(get("uncertainty", learning_rate=0.1), [[4, 0.25]] * 400)
    # Adam's first step is as long as its learning rate.
    assert_allclose(weights[:2], [[0.5, 0.5], [0.5 * exp(-0.1), 0.5 * exp(0.1)]], rtol=1e-6)
    assert_allclose(weights[-1], [1 / 8, 2], rtol=1e-3)


def test_gradnorm_evens_out_lengths():
    weights = steps(get("gradnorm", learning_rate=0.1), [[1, 1]] * 100, np.diag([1e6, 1]))
    assert_allclose(weights[0], 2 * shares(exp(-0.1), exp(0.1)))
    assert_allclose(weights[-1], 2 * shares(1, 1000))


def test_gradnorm_favours_the_slower_loss():
    weights = steps(get("gradnorm", learning_rate=5), [[2, 8], [2, 2]], np.eye(2))
    assert_allclose(weights, [[1, 1], 2 * shares(4**1.5, 1)])


def test_gradnorm_does_not_pour_weight_into_a_zero_gradient():
    weights = steps(get("gradnorm"), [[1, 1, 1]] * 100, np.diag([9, 0, 1]))
    assert_allclose(weights[-1], [0.5, 1, 1.5])


def test_famo_turns_from_the_loss_that_fell():
    weights = steps(get("famo", floor=[-1, 0], learning_rate=0.1), [[1, 4], [0, 4]])
    assert_allclose(weights, [shares(1 / 2, 1 / 4), shares(exp(-0.1), exp(0.1) / 4)], rtol=1e-6)


def test_random_weights_are_a_softmax_of_seeded_normals():
    powers = np.exp(np.random.default_rng(5).standard_normal((2, 3)))
    assert_allclose(steps(get("random", seed=5), np.ones((2, 3))), [shares(*row) for row in powers])


@pytest.mark.parametrize("name", LEARNERS)
def test_a_preference_multiplies_the_weights(name):
    plain, tilted, gram = get(name), get(name), np.diag([1, 2, 3])
    for losses in np.random.default_rng(0).uniform(1, 2, (5, 3)):
        expected = plain.weights(gram, losses) * [2, 1, 0]
        assert_allclose(tilted.weights(gram, losses, [4, 2, 0]), expected)


@pytest.mark.parametrize("name", LEARNERS)
def test_bad_losses_are_refused(name):
    balancer = get(name)
    with pytest.raises(ValueError, match=f"{name} needs losses above"):
        balancer.weights(np.eye(2), [1, 0])
    balancer.weights(np.eye(3), [1, 2, 3])
    with pytest.raises(ValueError, match="learnt from 3 objectives, not 2"):
        balancer.weights(np.eye(2), [1, 2])
