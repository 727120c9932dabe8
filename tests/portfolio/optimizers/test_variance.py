"""Runs of variance solves, and a covariance that is multiplied out only in part."""

import cvxpy as cp
import numpy as np
import pytest

import mofin
from mofin.objectives import Sample
from tests.helpers import assert_valid_front, prices_from, random_returns


@pytest.mark.parametrize(
    ("bars", "assets", "most", "leverage"),
    [(300, 12, 1, 1), (300, 60, 0.2, 1), (300, 160, 1, 1), (90, 160, 0.2, 1), (300, 160, 0.3, 1.3)],
)
def test_points_within_a_run_match_an_interior_point_solver(
    monkeypatch, bars, assets, most, leverage
):
    if assets > 150:
        monkeypatch.delattr(Sample, "covariance")
    returns = random_returns(assets, bars, assets)
    least = 0 if leverage == 1 else -0.1
    limits = mofin.Constraints(
        min_weight=least, max_weight=most, max_leverage=leverage if least else None
    )
    front = mofin.frontier(prices_from(returns), ["return", "variance"], constraints=limits)
    assert front.exact
    assert len(front) == 100
    assert_valid_front(front, least, most)
    np.testing.assert_allclose(np.diff(front.scores["return"], 2), 0, atol=1e-9)

    w = cp.Variable(assets)
    variance = cp.sum_squares(100 * (returns - returns.mean(axis=0)) @ w) / (bars - 1)
    region = [cp.sum(w) == 1, w >= least, w <= most] + [cp.norm1(w) <= leverage] * bool(least)
    for wanted, ours in front.scores.to_numpy()[[17, 88]]:
        reaches = 252 * returns.mean(axis=0) @ w >= wanted
        theirs = cp.Problem(cp.Minimize(variance), [*region, reaches]).solve(solver="CLARABEL")
        assert ours == pytest.approx(theirs * 252 / 1e4, rel=2e-6)


def test_fronts_do_not_share_the_names_of_their_labels():
    prices = prices_from(random_returns(0, 60, 4))
    first = mofin.frontier(prices, points=2)
    first.scores.columns.name = first.details.columns.name = "mine"
    second = mofin.frontier(prices, points=2)
    assert second.scores.columns.name is second.details.columns.name is None
