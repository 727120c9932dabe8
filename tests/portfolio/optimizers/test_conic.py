"""Fronts under limits on risks, with impact or in factor form, against cvxpy."""

import tracemalloc
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.objectives import (
    FactorCovariance,
    Linear,
    Quadratic,
    Sample,
    TailDrawdown,
    get_objective,
    sample_of,
)
from mofin.portfolio.constraints.limits import AT_MOST, ObjectiveLimit
from mofin.portfolio.optimizers.conic import cones, drawdown_bars, interior_point
from mofin.portfolio.optimizers.conic.levels import risk_limits
from mofin.portfolio.optimizers.conic.program import Result, RiskLimit
from mofin.portfolio.optimizers.convex.problem import ConvexProblem
from mofin.portfolio.optimizers.convex.utility import greatest_utility
from mofin.portfolio.problem import Problem
from tests.helpers import prices_from

# cvxpy is asked for far more digits than are compared, and sometimes stops short of them.
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")

YEAR = 252
BARS = 160
TIGHT = {"solver": "CLARABEL", "tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
RISKS = (
    "volatility",
    "variance",
    "tracking_error",
    "semideviation",
    "downside_risk",
    "cvar",
    "mad",
    "worst_loss",
    "cdar",
)


def drawn_returns(rng, assets, bars=BARS):
    common = rng.standard_t(5, (bars, 2)) @ rng.normal([[0.8], [0]], 0.3, (2, assets))
    own = rng.standard_t(5, (bars, assets)) * rng.uniform(0.5, 1.5, assets)
    return 0.007 * (common + own) + rng.normal(4e-4, 3e-4, assets)


def risk_of(name, returns, weights):
    """The risk as a cvxpy expression, from its definition."""
    bars = len(returns)
    series = returns @ weights
    centred = (returns - returns.mean(axis=0)) @ weights
    if name in ("volatility", "variance"):
        volatility = cp.norm(centred) * np.sqrt(YEAR / (bars - 1))
        return volatility if name == "volatility" else cp.square(volatility)
    if name == "tracking_error":
        return risk_of("volatility", returns, weights - 1 / returns.shape[1])
    if name in ("semideviation", "downside_risk"):
        return (
            cp.norm(cp.neg(centred if name == "semideviation" else series)) * (YEAR / bars) ** 0.5
        )
    if name == "mad":
        return cp.norm1(centred) / bars
    if name == "worst_loss":
        return cp.max(-series)
    if name == "cdar":
        levels = cp.hstack([np.zeros(1), cp.cumsum(series)])
        series = (levels - cp.cummax(levels))[1:]
    return cp.sum_largest(-series, bars // 20) / (bars // 20)


def value_of(name, returns, weights):
    return float(risk_of(name, returns, cp.Constant(weights)).value)


def least(loss, constraints):
    return cp.Problem(cp.Minimize(loss), constraints).solve(**TIGHT)


def check_random_mandate(seed, risks=RISKS, points=4):
    rng = np.random.default_rng(seed)
    assets = int(rng.integers(4, 25))
    returns = drawn_returns(rng, assets)
    prices = prices_from(returns)
    risk, *limited = rng.choice(risks, min(rng.integers(2, 5), len(risks)), False).tolist()
    held = rng.dirichlet(np.full(assets, 3.0))
    weights = cp.Variable(assets)
    keywords = {"min_weight": rng.choice([0, -0.2]), "max_weight": rng.choice([0.6, 1.0])}
    within = [cp.sum(weights) == 1, weights >= keywords["min_weight"]]
    within.append(weights <= keywords["max_weight"])
    if keywords["min_weight"] and rng.random() < 0.5:
        keywords["max_leverage"] = 1.3
        within.append(cp.norm1(weights) <= 1.3)
    if rng.random() < 0.4:
        keywords["max_turnover"] = 0.3
        within.append(cp.norm1(weights - held) <= 0.6)
    # The holdings meet every limit, and only just.
    limits = {name: value_of(name, returns, held) * rng.uniform(1, 1.2) for name in limited}
    within += [risk_of(name, returns, weights) / most <= 1 for name, most in limits.items()]

    front = mofin.frontier(
        prices,
        ["return", risk],
        points=points,
        constraints=mofin.Constraints(limits=limits, **keywords),
        holdings=pd.Series(held, prices.columns),
        method="exact",
    )
    assert front.exact
    gain = YEAR * returns.mean(axis=0) @ weights
    assert front.scores["return"].max() == pytest.approx(-least(-gain, within), rel=1e-6, abs=1e-7)
    for row, found in enumerate(front.solutions.to_numpy()):
        weights.value = found
        assert max(np.max(limit.violation()) for limit in within) < 1e-7
        if 0 < row == len(front) - 1:  # the front is upright there
            continue
        ours = value_of(risk, returns, found)
        target = [gain >= float(gain.value)] if row else []
        unit = max(ours, 1e-3)
        theirs = unit * least(risk_of(risk, returns, weights) / unit, within + target)
        assert ours == pytest.approx(theirs, rel=1e-6, abs=1e-7 * (ours < 1e-5))


@pytest.mark.parametrize("seed", range(12))
def test_random_limits_on_risks_agree_with_cvxpy(seed):
    check_random_mandate(seed)


@pytest.mark.parametrize("seed", range(6))
def test_close_points_under_quadratic_limits_agree_with_cvxpy(seed):
    check_random_mandate(seed, ("variance", "tracking_error"), points=12)


@pytest.mark.parametrize("seed", range(4))
def test_drawdowns_on_some_of_the_bars_agree_with_cvxpy_on_all(seed, monkeypatch):
    solve_cones = drawdown_bars.solve_cones

    def only_if_shortened(program):
        forms = [*program.losses, *(limit.form for limit in program.limits)]
        assert all(len(form.matrix) <= BARS for form in forms if isinstance(form, TailDrawdown))
        return solve_cones(program)

    monkeypatch.setattr(drawdown_bars, "solve_cones", only_if_shortened)
    check_random_mandate(seed, ("cdar", "volatility"))


@pytest.mark.parametrize("seed", range(12, 18))
def test_clarabel_takes_what_the_tailored_method_cannot_prove(seed, monkeypatch):
    def fails(program, guess, known=None):
        return Result(guess, proven=False), None

    monkeypatch.setattr(interior_point, "solve_interior", fails)
    check_random_mandate(seed)


@pytest.mark.parametrize("risk", ["variance", "cvar"])
def test_a_tracking_limit_needs_no_fallback_and_leaves_exact_zeros(stocks, risk, monkeypatch):
    monkeypatch.delattr(cones, "solve_cones")
    limits = mofin.Constraints(limits={"tracking_error": 0.05})
    front = mofin.frontier(stocks.between("2021"), ["return", risk], points=8, constraints=limits)
    weights = front.solutions.to_numpy()
    assert front.exact
    assert (weights == 0).any()
    assert weights[weights > 0].min() > 1e-9


def test_limits_that_conflict_are_named():
    prices = prices_from(drawn_returns(np.random.default_rng(0), 10))
    safest = mofin.frontier(prices, points=2).scores["volatility"].min()
    limits = mofin.Constraints(limits={"tracking_error": 0.005, "volatility": safest * 1.001})
    with pytest.raises(
        mofin.InfeasibleError, match=r"tracking_error at most.*volatility.*can reach"
    ):
        mofin.frontier(prices, ["return", "cvar"], constraints=limits)
    alone = mofin.Constraints(limits={"volatility": safest / 2})
    with pytest.raises(mofin.InfeasibleError, match=f"runs from {safest:.6g}"):
        mofin.frontier(prices, ["return", "cvar"], constraints=alone)


@pytest.mark.parametrize("name", ["cvar", "mad", "volatility", "variance", "downside_risk:0.001"])
def test_a_level_allows_for_cash_and_for_the_horizon(name):
    returns = drawn_returns(np.random.default_rng(1), 6)
    tickers = pd.Index(list("ABCDEF"))
    sample = Sample(tickers, YEAR, returns, cash_rate=2e-4, budget=0.7)
    objective = mofin.objectives.over_horizon(get_objective(name), 3)
    allowed = mofin.Constraints(budget=0.7).compile(tickers)
    level = objective.of(sample, np.full(6, 0.7 / 6))
    limits = risk_limits(Problem([], sample, allowed, [ObjectiveLimit(objective, AT_MOST, level)]))
    variance = Quadratic(sample.covariance)
    convex = ConvexProblem(Linear(sample.mean), variance, allowed, risk_limits=limits)
    assert objective.of(sample, convex.weights([convex.max_return])[0]) == pytest.approx(level)


def drawn_model(rng, assets, factors=3):
    loadings = rng.normal(0.3, 0.5, (assets, factors))
    mixing = rng.normal(0, 0.005, (factors, factors))
    return FactorCovariance(loadings, mixing @ mixing.T, rng.uniform(1e-4, 4e-4, assets))


def factor_variance(model, weights):
    exposures = model.loadings.T @ weights
    return cp.quad_form(exposures, model.factor_covariance) + model.specific @ cp.square(weights)


def test_a_factor_covariance_multiplies_like_its_matrix():
    rng = np.random.default_rng(2)
    model = drawn_model(rng, 7)
    matrix = model.loadings @ model.factor_covariance @ model.loadings.T + np.diag(model.specific)
    weights = rng.normal(size=(2, 7))
    np.testing.assert_allclose(model.dense(), matrix)
    np.testing.assert_allclose(weights @ model, weights @ matrix)
    np.testing.assert_allclose(model @ weights.T, matrix @ weights.T)
    np.testing.assert_allclose(model.scaled(3).variances(), 3 * matrix.diagonal())


@pytest.mark.parametrize("is_active", [False, True])
@pytest.mark.parametrize("keywords", [{}, {"min_weight": -0.02, "max_leverage": 1.6}])
def test_a_front_in_factor_form_agrees_with_cvxpy(keywords, is_active):
    rng = np.random.default_rng(3)
    assets = 400
    model = drawn_model(rng, assets)
    mean = rng.normal(0, 1, assets)
    allowed = mofin.Constraints(max_weight=0.05, **keywords).compile(pd.Index(map(str, range(400))))
    centre = rng.dirichlet(np.ones(assets)) * is_active
    allowed = replace(allowed, holdings=rng.dirichlet(np.ones(assets)), max_traded=0.8)
    convex = ConvexProblem(Linear(mean), Quadratic(model, centre), allowed)
    optima = convex.sweep(4)
    assert all(optimum.proven for optimum in optima)
    weights = cp.Variable(assets)
    within = [cp.sum(weights) == 1, weights >= allowed.lower, weights <= 0.05]
    within += [cp.norm1(weights) <= 1.6, cp.norm1(weights - allowed.holdings) <= 0.8]
    for found in convex.weights(optima)[:-1]:
        ours = (found - centre) @ model.dense() @ (found - centre)
        target = mean @ weights >= mean @ found
        variance = factor_variance(model, weights - centre)
        assert least(variance / ours, [*within, target]) == pytest.approx(1)


def test_a_factor_model_is_never_multiplied_out():
    assets = 2000
    prices = prices_from(drawn_returns(np.random.default_rng(4), assets, bars=40))
    estimates = mofin.Estimates(covariance="factor", factors=3)
    shorts = mofin.Constraints(min_weight=-0.02, max_weight=0.02)
    mofin.frontier(prices.iloc[:, :400], points=3, estimates=estimates, constraints=shorts)
    tracemalloc.start()
    try:
        front = mofin.frontier(prices, points=3, estimates=estimates, constraints=shorts)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert front.exact
    assert peak < 4 * assets**2  # half of one matrix


@pytest.mark.parametrize("by_clarabel", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_utility_with_costs_impact_and_a_tracking_limit(seed, by_clarabel, monkeypatch):
    if by_clarabel:
        monkeypatch.setattr(
            interior_point,
            "solve_interior",
            lambda program, guess, known: (Result(guess, False), 0),
        )
    rng = np.random.default_rng(seed)
    assets = 12
    model = drawn_model(rng, assets)
    mean = rng.normal(4e-4, 4e-4, assets)
    rates = rng.uniform(0, 2e-4, assets)
    impact = rng.uniform(0, 1e-3, assets) * (seed > 0)
    held, index = rng.dirichlet(np.ones(assets), 2)
    held[0] += 0.3  # above its cap, so it must be sold
    held[1] -= 0.3
    limits = mofin.Constraints(min_weight=-0.1, max_weight=0.25, max_leverage=1.1)
    allowed = replace(limits.compile(pd.Index(map(str, range(assets)))), holdings=held)
    tracking = RiskLimit(Quadratic(model, index), 0.06**2 / YEAR)
    gain = Linear(mean, trading=-rates, impact=-impact)
    found = greatest_utility(gain, model, 2.0, allowed, risk_limits=[tracking])

    weights = cp.Variable(assets)
    trades = cp.abs(weights - held)
    utility = mean @ weights - rates @ trades - impact @ cp.power(trades, 1.5)
    utility = 1e3 * (utility - 2 * factor_variance(model, weights))
    within = [cp.sum(weights) == 1, weights >= -0.1, weights <= 0.25, cp.norm1(weights) <= 1.1]
    within.append(factor_variance(model, weights - index) / tracking.most <= 1)
    theirs = -least(-utility, within)
    weights.value = found
    assert utility.value == pytest.approx(theirs, abs=1e-6)
    assert max(np.max(limit.violation()) for limit in within) < 1e-8


def test_a_front_net_of_impact_agrees_with_cvxpy():
    rng = np.random.default_rng(5)
    returns = drawn_returns(rng, 10)
    mean = YEAR * returns.mean(axis=0)
    held = rng.dirichlet(np.ones(10))
    impact = rng.uniform(0.1, 0.5, 10)
    allowed = replace(mofin.Constraints().compile(pd.Index(map(str, range(10)))), holdings=held)
    gain = Linear(mean, trading=-0.01, impact=-impact)
    convex = ConvexProblem(gain, Quadratic(np.cov(returns.T)), allowed)
    weights = cp.Variable(10)
    trades = cp.abs(weights - held)
    net = mean @ weights - 0.01 * cp.sum(trades) - impact @ cp.power(trades, 1.5)
    within = [cp.sum(weights) == 1, weights >= 0]
    for found in convex.weights(convex.sweep(4))[1:]:
        most = value_of("volatility", returns, found)
        theirs = -least(-net, [*within, risk_of("volatility", returns, weights) <= most])
        weights.value = found
        assert net.value == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("choose", ["return", "volatility", "balanced"])
def test_rebalance_solves_once_and_holds_the_limit(choose, monkeypatch):
    monkeypatch.delattr(ConvexProblem, "sweep")
    returns = drawn_returns(np.random.default_rng(6), 8)
    limits = mofin.Constraints(limits={"tracking_error": 0.001, "cvar": 0.05})
    prices = prices_from(returns)
    strategy = mofin.portfolio.Rebalance(
        choose=choose, constraints=limits, estimates="forward", costs=mofin.Costs(0, 0)
    )
    found = strategy.fit(mofin.load(prices))
    sample = sample_of(mofin.load(prices), strategy.needs)
    sample = mofin.portfolio.as_estimates("forward").apply(sample, None)
    assert get_objective("tracking_error").of(sample, found.to_numpy()) == pytest.approx(0.001)


def test_the_nearest_portfolio_keeps_the_first_limit_and_comes_closest_to_the_next():
    returns = drawn_returns(np.random.default_rng(7), 10)
    limits = mofin.Constraints(limits={"tracking_error": 0.01, "cvar": 0.001})
    strategy = mofin.portfolio.Rebalance(
        choose="return", constraints=limits, estimates="historical"
    )
    found = strategy.fit(mofin.load(prices_from(returns))).weights.to_numpy()
    weights = cp.Variable(10)
    within = [cp.sum(weights) == 1, weights >= 0]
    within.append(risk_of("tracking_error", returns, weights) <= 0.01)
    theirs = least(100 * risk_of("cvar", returns, weights), within) / 100
    assert value_of("cvar", returns, found) == pytest.approx(theirs, rel=1e-6)


@pytest.mark.parametrize("optimizer", ["min_volatility", "max_sharpe"])
def test_optimizers_take_a_tracking_limit(optimizer):
    returns = drawn_returns(np.random.default_rng(8), 10) + 1e-3
    limits = mofin.Constraints(limits={"tracking_error": 0.01})
    prices = prices_from(returns)
    found = mofin.optimize(prices, optimizer, constraints=limits, estimates="historical").to_numpy()
    # Weights times a scale, which for a ratio is free, so that the return can be fixed.
    scaled = cp.Variable(10, nonneg=True)
    scale = cp.sum(scaled)
    reward = YEAR * returns.mean(axis=0) if optimizer == "max_sharpe" else np.ones(10)
    within = [
        reward @ scaled == 1,
        risk_of("volatility", returns, scaled - scale / 10) <= scale / 100,
    ]
    theirs = least(risk_of("volatility", returns, scaled), within)
    assert value_of("volatility", returns, found) / (reward @ found) == pytest.approx(theirs)
    assert value_of("tracking_error", returns, found) == pytest.approx(0.01)
