import cvxpy as cp
import numpy as np
import pytest

import mofin
from mofin.portfolio.constraints import general_projection
from tests.helpers import seeds
from tests.portfolio.constraints.equity_mandates import ESTIMATES, KINDS, TIGHT, random_mandate

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def risks_of(mandate):
    """Each risk for cvxpy, in percent a bar, and what turns that into mofin's score."""
    sample, w = mandate.sample, mandate.weights
    root = 100 * np.linalg.cholesky(sample.factor_model.dense()).T
    annual = np.sqrt(sample.periods_per_year) / 100
    losses = -100 * sample.returns @ w
    return {
        "volatility": (cp.norm(root @ w), annual),
        "tracking_error": (cp.norm(root @ (w - mandate.benchmark)), annual),
        "cvar": (
            cp.sum_largest(losses, len(sample.returns) // 20) / (len(sample.returns) // 20),
            0.01,
        ),
    }


def gap_to_cvxpy(mandate, risk, limited=()):
    """The most by which a front's risk, or its highest return, differs in relative terms."""
    w = mandate.weights
    risks = risks_of(mandate)
    gain = 100 * mandate.sample.mean @ w
    objective = risks["volatility" if risk == "variance" else risk][0]

    def optimum(goal, *further):
        return cp.Problem(goal, [*mandate.region, *further]).solve(**TIGHT)

    # Each limit lies between the least risk and that at the highest return, so that it binds.
    for name in limited:
        expression, scale = risks[name]
        optimum(cp.Maximize(gain))
        at_top = expression.value
        level = (optimum(cp.Minimize(expression)) + at_top) / 2
        mandate.region.append(expression <= level)
        mandate.keywords.setdefault("limits", {})[name] = level * scale

    front = mofin.frontier(
        mandate.market,
        ["return", risk],
        constraints=mandate.constraints,
        estimates=ESTIMATES,
        holdings=mandate.holdings,
        points=5,
    )
    assert front.exact
    portfolios = front.solutions.to_numpy()
    portfolios = portfolios[np.argsort(portfolios @ mandate.sample.mean)]
    assert mandate.worst_breach(portfolios) < 1e-7

    power = 2 if risk == "variance" else 1
    gains = 100 * portfolios @ mandate.sample.mean
    gaps = [gains[-1] / optimum(cp.Maximize(gain)) - 1]
    for weights, target in zip(portfolios[:-1], [-100, *gains[1:-1]], strict=True):
        w.value = weights
        ours = objective.value
        gaps.append((ours / optimum(cp.Minimize(objective), gain >= target)) ** power - 1)
    return np.abs(gaps).max()


@pytest.mark.parametrize("risk", ["variance", "cvar"])
@pytest.mark.parametrize("seed", seeds(6, 40))
def test_fronts_under_linear_limits_match_cvxpy(seed, risk):
    assert gap_to_cvxpy(random_mandate(seed), risk) < 1e-6


@pytest.mark.parametrize("risk", ["variance", "cvar"])
@pytest.mark.parametrize("seed", seeds(6, 40))
def test_fronts_under_limits_on_risks_match_cvxpy(seed, risk):
    rng = np.random.default_rng(seed)
    limited = rng.permutation(["tracking_error", "volatility", "cvar"])[: rng.integers(1, 4)]
    assert gap_to_cvxpy(random_mandate(100 + seed), risk, limited.tolist()) < 1e-6


@pytest.mark.parametrize("seed", seeds(6, 40))
def test_the_projection_is_the_nearest_allowed_portfolio(seed):
    mandate = random_mandate(seed)
    allowed = mandate.feasible_set()
    rng = np.random.default_rng(seed)
    points = mandate.benchmark + rng.normal(0, [[0.003], [0.05], [1]], (3, allowed.dimension))
    limits = general_projection.sparse_limits(
        allowed.rows, allowed.max_leverage, allowed.max_traded, allowed.holdings
    )
    ours = general_projection.project(points, allowed.lower[None], allowed.upper[None], limits)
    assert mandate.worst_breach(ours) < 1e-10
    for point, weights in zip(points, ours, strict=True):
        distance = cp.sum_squares(mandate.weights - point)
        cp.Problem(cp.Minimize(distance), mandate.region).solve(**TIGHT)
        np.testing.assert_allclose(weights, mandate.weights.value, atol=1e-6)


def front_of(mandate, objectives=("return", "variance"), **settings):
    settings = {"estimates": ESTIMATES, "points": 12, "effort": 0.3, **settings}
    constraints = mandate.constraints
    return mofin.frontier(
        mandate.market, objectives, constraints=constraints, holdings=mandate.holdings, **settings
    )


@pytest.mark.parametrize("seed", seeds(1, 4))
def test_a_search_keeps_every_limit_and_comes_near_the_exact_front(seed):
    mandate = random_mandate(seed, KINDS, assets=25)
    searched = front_of(mandate, method="nsga2")
    exact = front_of(mandate, points=200).scores.sort_values("return")
    assert len(searched) == 12
    assert mandate.worst_breach(searched.solutions.to_numpy()) < 1e-8
    least = np.interp(searched.scores["return"], exact["return"], exact["variance"])
    assert np.median(searched.scores["variance"] / least) < 1.01


@pytest.mark.parametrize("risk", ["variance", "value_at_risk"])
def test_few_assets_keep_every_limit(risk):
    mandate = random_mandate(3, ["active groups", "exposure"], assets=25)
    mandate.keywords |= {"max_assets": 6, "min_position": 0.03}
    weights = front_of(mandate, ["return", risk]).solutions.to_numpy()
    assert len(weights) > 5
    assert np.count_nonzero(weights, axis=1).max() <= 6
    assert mandate.worst_breach(weights) < 1e-8


def test_a_path_keeps_every_limit():
    mandate = random_mandate(0, ["groups", "active", "active groups"], assets=12)
    forecast = mofin.Forecast("mean", periods=2, step=5)
    paths = front_of(mandate, ["wealth", "volatility"], forecast=forecast, estimates=None)
    assert len(paths) > 5
    assert mandate.worst_breach(paths.solutions.to_numpy().reshape(-1, 12)) < 1e-8


@pytest.mark.parametrize(
    "optimizer", ["min_volatility", "max_sharpe", "max_diversification", "risk_parity"]
)
@pytest.mark.parametrize("seed", range(3))
def test_named_optimizers_keep_every_limit(seed, optimizer):
    mandate = random_mandate(seed, KINDS[:5])
    chosen = mofin.optimize(
        mandate.market, optimizer, constraints=mandate.constraints, estimates=ESTIMATES
    )
    weights = chosen.reindex(mandate.market.tickers, fill_value=0).to_numpy()
    assert mandate.worst_breach([weights]) < 1e-8
