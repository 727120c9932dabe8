import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, InfeasibleError
from tests.helpers import random_prices

GROUPS = {"A": "Tech", "B": "Tech", "C": "Energy"}


@pytest.mark.parametrize("seed", range(30))
def test_projection_and_best_match_a_convex_solver(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 25)
    tickers = pd.Index([f"S{i}" for i in range(size)])
    inside = rng.dirichlet(np.ones(size))
    lower = inside - rng.choice([0, 0.05, 0.5], size)
    upper = inside + rng.choice([0, 0.05, 0.5], size)
    groups = pd.Series(rng.choice(list("XYZ"), size), tickers)
    sums = pd.Series(inside, tickers).groupby(groups).sum().iloc[:2]
    limits = {
        name: (x - rng.choice([0, 0.1]), x + rng.choice([0, 0.1])) for name, x in sums.items()
    }
    feasible_set = Constraints(
        min_weight=pd.Series(lower, tickers),
        max_weight=pd.Series(upper, tickers),
        groups=groups,
        group_limits=limits,
    ).compile(tickers)
    w = cp.Variable(size)
    allowed = [cp.sum(w) == 1, w >= lower, w <= upper]
    for name, (low, high) in limits.items():
        held = (groups == name).to_numpy(float) @ w
        allowed += [held >= low, held <= high]

    points = rng.standard_normal((3, size)) * [[0.01], [1], [30]]
    projected = feasible_set.project(points)
    assert feasible_set.violation(projected).max() < 1e-11
    assert feasible_set.violation(points).min() > 1e-3
    for point, ours in zip(points, projected, strict=True):
        # The projection is the one allowed point that is farthest along (point − projection).
        reach = cp.Problem(cp.Maximize((point - ours) @ w), allowed).solve(solver="HIGHS")
        assert (point - ours) @ ours == pytest.approx(reach, abs=1e-8)
        best = feasible_set.greedy_maximum(point)
        assert feasible_set.violation(best[None]).item() < 1e-11
        highest = cp.Problem(cp.Maximize(point @ w), allowed).solve(solver="HIGHS")
        assert point @ best == pytest.approx(highest, abs=1e-8)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_weight": 0.3}, "max_weight lets 3 assets hold only 0.9"),
        ({"min_weight": 0.4}, "min_weight makes 3 assets hold 1.2"),
        ({"min_weight": {"B": 0.5}, "max_weight": 0.4}, "above max_weight for B"),
        ({"group_limits": {"Tech": (0.6, 0.5)}}, "at least 0.6 but at most 0.5"),
        ({"max_weight": 0.5, "group_limits": {"Energy": (0.6, None)}}, "Energy must hold 0.6"),
        ({"min_weight": 0.2, "group_limits": {"Tech": (None, 0.3)}}, "Tech may hold 0.3"),
        ({"group_limits": {"Tech": (0, 0.4), "Energy": (0, 0.4)}}, "Tech, Energy.*at most 0.8"),
        ({"group_limits": {"Tech": (0.6, 1), "Energy": (0.6, 1)}}, "at least 1.2"),
    ],
)
def test_impossible_constraints_name_the_conflict(limits, message):
    prices = random_prices(assets=3, tickers="ABC")
    with pytest.raises(InfeasibleError, match=message):
        mofin.frontier(prices, constraints=Constraints(groups=GROUPS, **limits))


@pytest.mark.parametrize(
    ("limits", "error", "message"),
    [
        ({"max_weight": 20}, ValueError, "0.2 means 20%"),
        ({"max_weight": 5}, ValueError, "0.2 means 20%"),
        ({"groups": {"X": [["A"], "B"]}}, TypeError, "each ticker's group"),
        (
            {"groups": {"a!": "X", "B": "X"}, "group_limits": {"X": (0, 0.3)}},
            ValueError,
            "calls it 'A'",
        ),
        ({"max_weight": "0.2"}, TypeError, "must be a number"),
        ({"max_weight": float("nan")}, ValueError, "finite"),
        ({"max_weight": {"AA": 0.2}}, ValueError, "names AA, not in the data"),
        ({"group_limits": {"Tech": (0, 1)}}, ValueError, "Pass groups too"),
        ({"groups": GROUPS, "group_limits": {"Teck": (0, 1)}}, ValueError, "Did you mean 'Tech'"),
        ({"groups": GROUPS, "group_limits": {"Tech": 0.3}}, TypeError, "pair"),
        (
            {"groups": {"z": "X"}, "group_limits": {"X": (0, 0.3)}},
            ValueError,
            "none of the tickers",
        ),
    ],
)
def test_mistaken_constraints_are_refused(limits, error, message):
    with pytest.raises(error, match=message):
        mofin.frontier(random_prices(assets=3, tickers="ABC"), constraints=Constraints(**limits))
