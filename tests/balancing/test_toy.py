"""The two-task toy problem of Liu et al. (2021), whose valleys trap the plain mean."""

from math import log, tanh

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mofin.balancing import get

STARTS = [(-8.5, 7.5), (-8.5, -5.0), (9.0, 9.0)]


def task(x, y, side):
    """One task's loss and gradient: side 1 is the first task, and −1 the second."""
    gate = tanh(abs(y) / 2)
    gate_slope = (1 - gate**2) / 2
    if y > 0:
        offset = (-x - 7 * side) / 2 + side * tanh(y)
        height = log(max(abs(offset), 5e-6)) + 6
        steepness = gate / offset if abs(offset) > 5e-6 else 0
        across = steepness * side * (1 - tanh(y) ** 2)
        return gate * height, (-steepness / 2, across + gate_slope * height)
    height = ((7 * side - x) ** 2 + 0.1 * (y + 8) ** 2) / 10 - 20
    return gate * height, (gate * (x - 7 * side) / 5, gate * (y + 8) / 50 - gate_slope * height)


def descend(name, start):
    """Run Adam at 1e-3 for 100,000 steps, or until a thousand of them go nowhere."""
    balancer, point, mean, square = get(name), np.array(start), 0, 0
    checkpoint = point
    for step in range(1, 100_001):
        gradients = np.array([task(*point.tolist(), side)[1] for side in (1, -1)])
        update = balancer.weights(gradients.dot(gradients.T)).dot(gradients)
        mean, square = 0.9 * mean + 0.1 * update, 0.999 * square + 0.001 * update**2
        size = np.sqrt(square / (1 - 0.999**step)) + 1e-8
        point = point - 1e-3 / (1 - 0.9**step) * mean / size
        if step % 1000 == 0:
            if np.abs(point - checkpoint).max() < 1e-4:
                break
            checkpoint = point
    return point


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("side", [1, -1])
def test_gradients_match_finite_differences(start, side):
    slopes = [
        (task(*start + nudge, side)[0] - task(*start - nudge, side)[0]) / 2e-6
        for nudge in 1e-6 * np.eye(2)
    ]
    assert_allclose(task(*start, side)[1], slopes, atol=1e-7)


@pytest.mark.slow
def test_the_mean_sticks_in_both_valleys():
    left, below, right = (descend("fixed", start) for start in STARTS)
    assert_allclose([left[1], right[1]], 2, atol=0.7)
    assert_allclose(below, [0, -8.36], atol=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("name", ["mgda", "pcgrad"])
def test_mgda_and_pcgrad_stop_on_the_pareto_set(name, start):
    x, y = descend(name, start)
    assert abs(x) <= 7.01
    assert y == pytest.approx(-8.4, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("start", STARTS)
def test_cagrad_finds_the_minimum_of_the_mean(start):
    assert_allclose(descend("cagrad", start), [0, -8.36], atol=0.02)
