import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mofin import Front, InfeasibleError
from mofin.pareto import Axis
from mofin.pareto.indicators import hypervolume, non_dominated
from mofin.pareto.scalarisers import generalized_gini
from mofin.pareto.thinning import thin_front


def front_of(rows, **directions):
    scores = pd.DataFrame(rows, columns=list(directions), dtype=float)
    solutions = pd.DataFrame({"id": range(len(scores))})
    return Front(scores, solutions, [Axis(*pair) for pair in directions.items()])


@pytest.fixture
def front():
    # Scaled losses: (1, 0), (0.6, 0.1), (0.45, 0.45), (0.1, 0.7), (0, 1).
    rows = [(0, 1), (4, 2), (5.5, 5.5), (9, 8), (10, 11)]
    return front_of(rows, gain="max", **{"cvar:0.99": "min"})


@pytest.mark.parametrize(
    ("arguments", "row"),
    [
        ({}, 1),
        ({"rule": "knee"}, 1),
        ({"rule": "tchebycheff"}, 2),
        ({"rule": "gini"}, 1),
        ({"rule": "gain"}, 4),
        ({"rule": "cvar"}, 0),
        ({"rule": "gain", "limits": {"cvar": 8}}, 3),
        ({"rule": "cvar:0.99", "limits": {"gain": 5}}, 2),
        ({"rule": "gain", "limits": {"gain": (None, 5)}}, 1),
        ({"rule": "weighted", "preference": {"gain": 2, "cvar": 1}}, 3),
        ({"preference": {"gain": 1, "cvar": 2}}, 1),
        ({"preference": {"gain": 1}}, 4),
    ],
)
def test_choosing(front, arguments, row):
    chosen = front.choose(**arguments)
    assert (chosen.name, chosen["id"]) == (row, row)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (
            {"limits": {"cvar": 0.5}},
            InfeasibleError,
            "at most 0.5: on this front it runs from 1 to 11",
        ),
        ({"limits": {"cvar": 2, "gain": 9}}, InfeasibleError, "other limits it runs from 0 to 4"),
        ({"rule": "kne"}, ValueError, "Did you mean 'knee'"),
        ({"limits": {"sharpe": 1}}, ValueError, "not one of this front's objectives"),
        ({"preference": {"gain": -1}}, ValueError, "at least 0"),
        ({"preference": {"gain": 0, "cvar": 0}}, ValueError, "above zero"),
        ({"rule": "gain", "preference": {"gain": 1}}, ValueError, "no room"),
    ],
)
def test_bad_choices(front, arguments, error, message):
    with pytest.raises(error, match=message):
        front.choose(**arguments)


def test_undefined_rows_are_kept_but_never_chosen():
    front = front_of([(np.nan, 0), (1, 3), (2, 2), (np.inf, -5)], a="min", b="min")
    assert len(front) == 4
    assert front.choose("b").name == 2
    assert front.hypervolume([4, 4]) == 5
    assert non_dominated(front.scores.to_numpy()).tolist() == [False, True, True, False]


def test_hypervolume_by_hand():
    front = front_of([(1, -3), (2, -2), (3, -1)], a="min", b="max")
    assert front.hypervolume([4, -4]) == front.hypervolume({"b": -4, "a": 4}) == 6
    assert front.hypervolume() == pytest.approx(1.21 - 0.75)
    assert front.hypervolume([0, 0]) == 0
    with pytest.raises(ValueError, match="each of a, b"):
        front.hypervolume({"a": 4})


@pytest.mark.parametrize(("objectives", "tolerance"), [(3, 1e-12), (6, 1e-12), (8, 0.02)])
def test_hypervolume_agrees_with_inclusion_and_exclusion(objectives, tolerance):
    units = 10.0 ** np.arange(objectives)
    losses = np.random.default_rng(0).uniform(0, 0.7, (6, objectives)) * units
    expected = sum(
        -((-1) ** size) * np.prod(units - np.max(subset, axis=0))
        for size in range(1, 7)
        for subset in itertools.combinations(losses, size)
    )
    assert hypervolume(losses, units) == pytest.approx(expected, rel=tolerance)


def test_gini_by_hand():
    losses = np.array([[1, 0], [0, 1], [0.5, 0.5]])
    assert generalized_gini(losses).tolist() == [1, 1, 0.75]


@given(st.integers(2, 6), st.integers(2, 60), st.integers(0, 99))
def test_thinning_gives_distinct_points_with_the_ends(objectives, count, seed):
    rng = np.random.default_rng(seed)
    losses = rng.dirichlet(np.ones(objectives), 61)
    chosen = thin_front(losses, count, rng, rays_each=2)
    assert len(set(chosen)) == count
    assert count < objectives or set(losses.argmin(axis=0)) <= set(chosen)


def test_thinning_is_close_to_the_best_subset():
    rng = np.random.default_rng(0)
    losses = rng.dirichlet(np.ones(3), 14)
    losses = (losses - losses.min(axis=0)) / np.ptp(losses, axis=0)
    ends = set(losses.argmin(axis=0))
    subsets = [list(rows) for rows in itertools.combinations(range(14), 7) if ends <= set(rows)]
    best = max(hypervolume(losses[rows]) for rows in subsets)
    assert hypervolume(losses[thin_front(losses, 7, rng)]) > 0.98 * best
