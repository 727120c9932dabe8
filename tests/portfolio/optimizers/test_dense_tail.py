"""The dense simplex method, against the textbook linear program in scipy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import mofin
from mofin.portfolio.optimizers.convex import dense_tail, problem
from mofin.portfolio.optimizers.convex.hinge_simplex import HingeSimplex
from tests.helpers import assert_valid_front, prices_from, random_returns
from tests.portfolio.optimizers.test_convex import awkward_problem


@pytest.fixture
def no_sparse_solver(monkeypatch):
    monkeypatch.delattr(problem, "TailSolver")
    monkeypatch.delattr(dense_tail, "TailSolver")


@pytest.fixture
def always_dense(monkeypatch, no_sparse_solver):
    monkeypatch.setattr(problem, "_LONG_TAIL", 0)


def least_risk(returns, risk, annual_return, bounds, leverage=1e3, group=(-1e3, 1e3)):
    """Over the weights, their sizes, the tail's edge and each bar's loss beyond it."""
    bars, assets = returns.shape
    if risk == "mad":
        scenarios, edge, of_loss = returns - returns.mean(axis=0), (0, 0), 2 / bars
    else:
        scenarios, edge, of_loss = returns, (None, None), 1 / max(0.05 * bars, 1)
    same = np.eye(assets)
    members = np.arange(assets)[None] < (assets + 1) // 2
    rows = sparse.bmat(
        [
            [-100 * scenarios, None, -np.ones((bars, 1)), -sparse.eye(bars)],
            [same, -same, None, None],
            [-same, -same, None, None],
            [None, np.ones((1, assets)), None, None],
            [np.vstack([-252 * returns.mean(axis=0), -1.0 * members, members]), None, None, None],
        ]
    )
    found = linprog(
        np.concatenate([np.zeros(2 * assets), [1], np.full(bars, of_loss)]),
        rows,
        np.append(np.zeros(bars + 2 * assets), [leverage, -annual_return, -group[0], group[1]]),
        [np.arange(rows.shape[1]) < assets],
        [1],
        [bounds] * assets + [(0, None)] * assets + [edge] + [(0, None)] * bars,
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    return found.fun / 100


def assert_is_the_least(front, returns, risk, bounds, **limits):
    assert front.exact
    assert_valid_front(front, *bounds)
    for wanted, ours in [(-100, front.scores[risk].min()), *front.scores.to_numpy()[1:-1]]:
        theirs = least_risk(returns, risk, wanted, bounds, **limits)
        assert ours == pytest.approx(theirs, rel=2e-7, abs=1e-10)


@pytest.mark.parametrize(
    ("risk", "bars", "assets", "bounds"),
    [
        ("cvar", 6000, 6, (0, 1)),
        ("mad", 1500, 6, (0, 1)),
        ("cvar", 200, 70, (-0.05, 1)),
        ("mad", 150, 70, (-0.05, 0.06)),
        ("cvar", 200, 100, (0, 0.02)),
    ],
)
def test_many_bars_or_many_assets_held(no_sparse_solver, risk, bars, assets, bounds):
    returns = random_returns(bars, bars, assets)
    limits = mofin.Constraints(min_weight=bounds[0], max_weight=bounds[1])
    front = mofin.frontier(prices_from(returns), ["return", risk], points=3, constraints=limits)
    assert len(front) == 3
    assert_is_the_least(front, returns, risk, bounds)


@pytest.mark.parametrize("risk", ["cvar", "mad"])
@pytest.mark.parametrize("seed", range(20))
def test_ties_and_singular_returns(always_dense, seed, risk):
    prices, lower, upper, group = awkward_problem(seed)
    limits = mofin.Constraints(
        min_weight=lower,
        max_weight=upper,
        max_leverage=1.4 if lower < 0 else None,
        groups=dict.fromkeys(prices.columns[: (prices.shape[1] + 1) // 2], "G"),
        group_limits={"G": group},
    )
    front = mofin.frontier(prices, ["return", risk], points=4, constraints=limits)
    returns = prices.pct_change().to_numpy()[1:]
    group = group if group[0] else (-1e3, 1e3)
    assert_is_the_least(front, returns, risk, (lower, upper), leverage=1.4, group=group)


@pytest.mark.parametrize("long_tail", [0, np.inf], ids=["dense", "sparse"])
@pytest.mark.parametrize("seed", range(4))
def test_of_many_portfolios_without_risk_the_best_is_kept(monkeypatch, seed, long_tail):
    monkeypatch.setattr(problem, "_LONG_TAIL", long_tail)
    returns = random_returns(seed, 4, 30)
    front = mofin.frontier(prices_from(returns), ["return", "mad"], points=4)
    steady = np.vstack([np.ones(30), returns - returns.mean(axis=0)])
    best = linprog(-252 * returns.mean(axis=0), A_eq=steady, b_eq=[1, 0, 0, 0, 0])
    assert len(front) == 4
    assert front.scores["return"].min() == pytest.approx(-best.fun, abs=1e-6)


def test_a_point_that_is_not_proven_goes_to_the_other_solver(monkeypatch):
    def stops_at_once(simplex):
        simplex._survey()
        return True

    monkeypatch.setattr(HingeSimplex, "solve", stops_at_once)
    returns = random_returns(0, 300, 6)
    front = mofin.frontier(prices_from(returns), ["return", "mad"], points=3)
    assert_is_the_least(front, returns, "mad", (0, 1))


def test_a_stall_of_highs_loses_no_point():
    prices, lower, upper, group = awkward_problem(0)
    limits = mofin.Constraints(
        min_weight=lower,
        max_weight=upper,
        groups=dict.fromkeys(prices.columns[:4], "G"),
        group_limits={"G": group},
    )
    front = mofin.frontier(prices, ["return", "cvar:0.8"], points=6, constraints=limits)
    assert front.exact
    assert len(front) == 6
