import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from skfolio import RiskMeasure
from skfolio.optimization import MeanRisk

import mofin
from tests.helpers import (
    RISKS,
    assert_valid_front,
    or_library,
    prices_from,
    random_prices,
    random_returns,
)

SKFOLIO = {
    "variance": {"risk_measure": RiskMeasure.VARIANCE},
    "volatility": {"risk_measure": RiskMeasure.STANDARD_DEVIATION},
    "semideviation": {"risk_measure": RiskMeasure.SEMI_DEVIATION},
    "downside_risk": {"risk_measure": RiskMeasure.SEMI_DEVIATION, "min_acceptable_return": 0.0},
    "cvar": {"risk_measure": RiskMeasure.CVAR, "solver": "HIGHS"},
}


@pytest.mark.parametrize("risk", SKFOLIO)
@pytest.mark.parametrize("bounds", [(0, 1), (0.01, 0.15), (-0.1, 0.3)])
def test_no_point_is_riskier_than_skfolios(stocks, risk, bounds):
    market = stocks.between("2021")
    limits = mofin.Constraints(min_weight=bounds[0], max_weight=bounds[1])
    front = mofin.frontier(market, ["return", risk], points=6, constraints=limits)
    assert front.exact
    assert len(front) == 6
    assert_valid_front(front, *bounds)
    returns = market.returns.to_numpy()
    targets = front.scores["return"].to_numpy()[:-1] / 252
    model = MeanRisk(
        min_return=targets, min_weights=bounds[0], max_weights=bounds[1], **SKFOLIO[risk]
    )
    theirs = np.array([RISKS[risk](returns @ w) for w in model.fit(returns).weights_])
    ours = np.array([RISKS[risk](returns @ w) for w in front.solutions.to_numpy()])
    np.testing.assert_allclose(front.scores[risk], ours, rtol=1e-10)
    assert (ours[:-1] <= theirs * (1 + 1e-6)).all()
    np.testing.assert_allclose(ours[:-1], theirs, rtol=1e-3)


@pytest.mark.parametrize("instance", range(1, 6))
def test_or_library_frontiers(test_data, instance):
    moments = or_library(test_data, instance)
    covariance = moments.covariance.to_numpy()
    published = np.loadtxt(test_data / f"orlib/portef{instance}.txt")

    front = mofin.frontier(moments, ["return", "variance"], points=5000)
    assert front.exact
    # Weights are linear in return between corners, so they interpolate where variance would not.
    held = front.solutions.to_numpy().T
    weights = np.array([np.interp(published[:, 0], front.scores["return"], w) for w in held]).T
    ours = ((weights @ covariance) * weights).sum(axis=1)
    np.testing.assert_allclose(ours, published[:, 1], rtol=1e-6)


def test_two_assets_match_the_closed_form():
    mean = pd.Series({"A": 0.05, "B": 0.10})
    covariance = pd.DataFrame([[0.09, 0.01], [0.01, 0.04]], index=["B", "A"], columns=["B", "A"])
    front = mofin.frontier(mofin.Moments(mean, covariance), ["return", "variance"], points=3)
    least = (0.04 - 0.01) / (0.04 + 0.09 - 0.02)
    np.testing.assert_allclose(front.solutions["B"], [least, (1 + least) / 2, 1], rtol=1e-6)
    assert front.scores.iloc[-1].tolist() == pytest.approx([0.10, 0.09])


def awkward_problem(seed):
    """Random returns and limits, with the ties and singularities that break solvers."""
    rng = np.random.default_rng(seed)
    bars, assets = rng.choice([4, 12, 60, 200]), rng.choice([3, 8, 30])
    returns = random_returns(seed, bars, assets)
    flaws = [
        lambda: np.copyto(returns[:, 1], returns[:, 0]),
        lambda: np.copyto(returns[:, 2], 0),
        lambda: np.copyto(returns[:, -1], 1e-4),
        lambda: np.copyto(returns[:, 0], 1e-4 + returns[:, 0] / 300),
        lambda: np.copyto(returns[:, 1], returns[:, 2] + 1e-6 * rng.standard_normal(bars)),
        lambda: np.copyto(returns[:, 1], -returns[:, 0]),
        lambda: np.copyto(returns[:, :2], returns[:, :2] - returns[:, :2].mean(axis=0) + 0.01),
        lambda: np.copyto(returns, returns.round(2)),
    ]
    for flaw in rng.permutation(len(flaws))[: rng.integers(4)]:
        flaws[flaw]()
    lower = rng.choice([0, 0, 0, 0.3 / assets, -0.2])
    upper = rng.choice([1, 1, 0.5, 2 / assets])
    group = (None, None) if rng.random() < 0.6 else (0.3, 0.6)
    return prices_from(returns), lower, upper, group


def convex_risk(risk, x, bars):
    if risk == "cvar":
        edge = cp.Variable()
        return edge + cp.sum(cp.pos(-x - edge)) / (0.05 * bars)
    centred = x if risk == "downside_risk" else x - cp.sum(x) / bars
    return cp.norm(centred if risk == "volatility" else cp.neg(centred))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("risk", ["volatility", "semideviation", "downside_risk", "cvar"])
@pytest.mark.parametrize("seed", range(40))
def test_awkward_problems_match_an_interior_point_solver(seed, risk):
    prices, lower, upper, group = awkward_problem(seed)
    returns = prices.pct_change().to_numpy()[1:]
    members = prices.columns[: (prices.shape[1] + 1) // 2]
    limits = mofin.Constraints(
        min_weight=lower,
        max_weight=upper,
        groups=dict.fromkeys(members, "G"),
        group_limits={"G": group},
    )
    front = mofin.frontier(prices, ["return", risk], points=5, constraints=limits)
    assert front.exact
    assert_valid_front(front, lower, upper)

    w, target = cp.Variable(prices.shape[1]), cp.Parameter()
    x = 100 * returns @ w
    region = [cp.sum(w) == 1, w >= lower, w <= upper]
    if group[0]:
        region += [cp.sum(w[: len(members)]) >= group[0], cp.sum(w[: len(members)]) <= group[1]]
        assert front.solutions[members].sum(axis=1).between(0.3 - 1e-9, 0.6 + 1e-9).all()
    gain = 2.52 * cp.sum(x) / len(returns)
    tight = {"solver": "CLARABEL", "tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}
    highest = cp.Problem(cp.Maximize(gain), region).solve(**tight)
    assert front.scores["return"].max() == pytest.approx(highest, abs=1e-7)
    problem = cp.Problem(cp.Minimize(convex_risk(risk, x, len(returns))), [*region, gain >= target])
    for wanted, ours in [(-100, front.scores[risk].min()), *front.scores.to_numpy()[:-1]]:
        target.value = wanted
        problem.solve(**tight)
        theirs = RISKS[risk](returns @ w.value)
        assert ours <= theirs + 1e-6 * abs(theirs) + 1e-8


@pytest.mark.parametrize("risk", RISKS)
def test_ties_at_the_safe_end_go_to_the_higher_return(risk):
    returns = np.column_stack([random_returns(0, 60, 1) + 0.003, np.zeros(60), np.full(60, 1e-4)])
    front = mofin.frontier(prices_from(returns, "ABC"), ["return", risk], points=10)
    assert len(front) == 10
    assert front.solutions["B"].max() < 1e-6


@pytest.mark.parametrize("risk", RISKS)
def test_ties_at_the_top_go_to_the_lower_risk(risk):
    swings = np.tile([0.02, -0.02], 20)
    returns = np.column_stack([0.002 + swings, 0.002 - swings, swings / 10])
    front = mofin.frontier(prices_from(returns, "ABC"), ["return", risk])
    assert len(front) == 1
    assert front.scores["return"].item() == pytest.approx(0.504)
    assert front.scores[risk].item() < 1e-7


def test_order_and_scale_of_prices_change_nothing():
    prices = random_prices(3)
    plain = mofin.frontier(prices, ["return", "cvar"], points=7)
    other = mofin.frontier(prices.iloc[::-1, ::-1] * 10, ["cvar", "return"], points=7)
    pd.testing.assert_frame_equal(
        other.solutions[prices.columns], plain.solutions, atol=1e-8, check_names=False
    )


def test_liquidity_against_variance_is_exact_only_without_shorts():
    market = mofin.load("sample:ohlcv", start="2012-06")
    front = mofin.frontier(market, ["liquidity", "variance"], points=5)
    assert front.exact
    assert front.solutions.iloc[-1].idxmax() == market.traded_value.median().idxmax()
    shorts = mofin.Constraints(min_weight=-0.2)
    with pytest.raises(ValueError, match="no exact method"):
        mofin.frontier(market, ["liquidity", "variance"], constraints=shorts, method="exact")


@pytest.mark.parametrize("seed", range(5))
def test_ties_in_a_tail_that_is_not_riskless_go_to_the_higher_return(seed):
    returns = random_returns(seed, 100, 3)
    # A twin of each asset earns more on a bar that is in no tail.
    returns[0] = 0.05
    twins = returns.copy()
    twins[0] = 0.06
    front = mofin.frontier(prices_from(np.hstack([returns, twins])), ["return", "cvar"], points=3)
    assert front.solutions.iloc[0, :3].sum() < 1e-5
