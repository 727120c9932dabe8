from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from mofin.bandits import best_mixture, generalized_gini, lorenz
from mofin.bandits.ogde import project_onto_simplex
from mofin.bandits.program import GiniProgram
from mofin.pareto import gini_gradient

vectors = arrays(float, 4, elements=st.floats(-1, 1))
falling = arrays(float, 4, elements=st.floats(0.01, 1)).map(lambda w: np.sort(w)[::-1])
quickly = settings(max_examples=50, deadline=None)


@quickly
@given(vectors, falling)
def test_gini_is_the_worst_pairing_and_a_sum_over_the_lorenz_vector(losses, weights):
    gini = generalized_gini(losses, weights)
    assert gini == pytest.approx(max(weights @ order for order in permutations(losses)))
    assert gini == pytest.approx(-np.diff(weights, append=0) @ lorenz(losses))


@quickly
@given(vectors)
def test_lorenz_holds_the_greatest_sum_of_each_size(losses):
    subsets = np.array([*product([0, 1], repeat=4)])
    greatest = [(subsets[subsets.sum(axis=1) == size] @ losses).max() for size in range(1, 5)]
    assert lorenz(losses) == pytest.approx(greatest)


@quickly
@given(vectors, vectors, falling, st.floats(0, 1))
def test_gini_is_convex_and_above_its_subgradient(one, other, weights, share):
    first, second = generalized_gini(np.array([one, other]), weights)
    mixed = generalized_gini(share * one + (1 - share) * other, weights)
    assert mixed <= share * first + (1 - share) * second + 1e-12
    assert second >= first + gini_gradient(one, weights) @ (other - one) - 1e-12


@quickly
@given(vectors, falling, st.floats(0, 1))
def test_evening_out_two_losses_never_hurts(losses, weights, share):
    evened = losses + share * (losses[1] - losses[0]) * np.array([1, -1, 0, 0])
    assert (lorenz(evened) <= lorenz(losses) + 1e-12).all()
    assert generalized_gini(evened, weights) <= generalized_gini(losses, weights) + 1e-12


@quickly
@given(vectors, st.floats(0, 0.25))
def test_no_corner_is_at_an_acute_angle_to_the_projection(point, floor):
    nearest = project_onto_simplex(point, floor)
    assert nearest.sum() == pytest.approx(1)
    assert nearest.min() >= floor
    corners = floor + (1 - 4 * floor) * np.eye(4)
    assert ((corners - nearest) @ (point - nearest)).max() <= 1e-12


@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_a_mixture_beats_both_arms(unit):
    assert best_mixture(unit * np.eye(2), [1, 0.5]) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("weights", [[1, 0.5, 0.25], [1, 0, 0], [2, 2, 2]])
def test_the_warm_program_equals_a_minimax_over_every_order(weights):
    rng, weights = np.random.default_rng(0), np.array(weights, float)
    program = GiniProgram(6, weights)
    for _ in range(25):
        means, floor = rng.random((6, 3)).round(1), rng.choice([0, 0.05])
        available = rng.permutation(6) < rng.integers(1, 7)
        rows = [[*means @ order, -1] for order in permutations(weights)]
        bounds = [(floor, 1) if x else (0, 0) for x in available] + [(None, None)]
        least = linprog([0] * 6 + [1], rows, [0] * 6, [[1] * 6 + [0]], [1], bounds).fun
        mixture = program.solve(means, available, floor)
        assert generalized_gini(mixture @ means, weights) == pytest.approx(least)
        assert not mixture[~available].any()
