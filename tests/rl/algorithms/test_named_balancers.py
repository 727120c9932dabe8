"""`balanced_backward` with a balancer's name."""

import gc
import weakref

import numpy as np
import pytest
import torch

from mofin import balancing
from mofin.rl import balanced_backward

CENTRES = torch.tensor([[1.0, 0, 2], [-3, 1, 0], [0, -1, -1]])


def step(point, balancer):
    point.grad = None
    losses = list((point - CENTRES).square().sum(dim=1))
    weights = balanced_backward(losses, iter([point]), balancer).weights
    with torch.no_grad():
        point -= 0.01 * point.grad
    return weights


def new_point():
    return torch.full((3,), 0.5, requires_grad=True)


@pytest.mark.parametrize("name", [*balancing.BALANCERS, "gradnorm+cagrad"])
def test_a_name_is_one_balancer_for_each_model(name):
    first, second, third = new_point(), new_point(), new_point()
    kept = balancing.get(name)
    for _ in range(25):
        expected = step(third, kept)
        np.testing.assert_array_equal(step(first, name), expected)
        np.testing.assert_array_equal(step(second, name), expected)


def test_the_memory_matters_and_keeps_no_model_alive():
    named, afresh = new_point(), new_point()
    for _ in range(5):
        remembered = step(named, "famo")
        forgotten = step(afresh, balancing.get("famo"))
    assert np.abs(remembered - forgotten).max() > 1e-3
    alive = weakref.ref(named)
    del named
    gc.collect()
    assert alive() is None


def test_bad_input_is_named():
    point = new_point()
    with pytest.raises(ValueError, match="cagrad"):
        step(point, "cagard")
    with pytest.raises(TypeError, match="a name or an instance"):
        step(point, None)
    hidden = point * 2
    with pytest.raises(ValueError, match="computed anew"):
        balanced_backward([hidden.sum()], [hidden], "famo")
    with pytest.raises(ValueError, match="No parameter"):
        balanced_backward([hidden.sum()], iter([]), "famo")
