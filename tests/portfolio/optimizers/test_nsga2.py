import random

import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.sms import SMSEMOA
from scipy import stats

import mofin
from tests.helpers import (
    PORTFOLIO_OBJECTIVES,
    RISKS,
    assert_valid_front,
    prices_from,
    random_prices,
    random_returns,
)


def hypervolume_share(front, best):
    """The hypervolume of one front over that of a better one, on the better one's scale."""
    low, high = best.scores.min(), best.scores.max()
    rising = np.array([direction == "max" for direction in best.directions.values()])
    reference = np.where(rising, low - 0.1 * (high - low), high + 0.1 * (high - low))
    return front.hypervolume(reference) / best.hypervolume(reference)


def volatility(x):
    return np.sqrt(252) * x.std(axis=-1, ddof=1)


def volatility_gradient(x):
    return 252 * (x - x.mean(axis=-1, keepdims=True)) / (x.shape[-1] - 1) / volatility(x)[:, None]


@pytest.mark.parametrize(("gradient", "share"), [(volatility_gradient, 0.998), (None, 0.99)])
def test_a_users_objective_reaches_the_exact_frontier(stocks, gradient, share):
    front = mofin.frontier(stocks, ["return", mofin.Objective("mine", volatility, "min", gradient)])
    assert not front.exact
    assert_valid_front(front)
    assert len(front) == 100
    assert hypervolume_share(front, mofin.frontier(stocks)) > share


def test_the_search_matches_a_fine_grid_on_a_rough_problem():
    returns = random_returns(5, assets=3)
    steps = np.array([(i, j, 150 - i - j) for i in range(151) for j in range(151 - i)]) / 150
    x = steps @ returns.T
    scores = pd.DataFrame({"value_at_risk": -np.sort(x)[:, 12], "skewness": stats.skew(x, axis=1)})
    front = mofin.frontier(prices_from(returns), ["value_at_risk", "skewness"])
    grid = mofin.Front(scores, pd.DataFrame(steps), front.objectives)
    assert hypervolume_share(front, grid) > 0.99


def test_a_count_with_no_slope_beats_plain_nsga2(stocks):
    objectives = ["return", mofin.Objective("losing_days", lambda x: (x < 0).mean(axis=-1), "min")]
    front = mofin.frontier(stocks, objectives)
    plain = mofin.frontier(stocks, objectives, method=NSGA2(), effort=0.25)
    losing = (stocks.returns @ front.solutions.T < 0).mean()
    np.testing.assert_allclose(front.scores["losing_days"], losing)
    assert hypervolume_share(front, plain) > 1


@pytest.mark.parametrize("name", [name for name in PORTFOLIO_OBJECTIVES if name != "return"])
def test_every_objective_is_improved_beyond_the_plain_choices(name):
    market = mofin.load("sample:ohlcv", start="2012-06")
    quick = {"method": "nsga2", "points": 20, "effort": 0.3}
    front = mofin.frontier(market, ["return", name], holdings={"IBM": 0.6, "MSFT": 0.4}, **quick)
    assert_valid_front(front)
    sign = 1 if front.directions[name] == "min" else -1
    plain = pd.concat([front.baselines, front.components])[name]
    assert (sign * front.scores[name]).min() <= (sign * plain).min() + 1e-9 * plain.abs().max()


def test_ten_objectives(stocks):
    names = "return,sharpe,sortino,volatility,downside_risk,value_at_risk,cvar,skewness,kurtosis"
    front = mofin.frontier(stocks, f"{names},max_drawdown", points=30, effort=0.3)
    assert_valid_front(front)
    assert front.scores.shape == (30, 10)
    assert 0 < front.hypervolume() < 1.1**10
    assert front.scores["return"].max() == pytest.approx(252 * stocks.returns.mean().max())


@pytest.mark.parametrize("method", ["nsga2", SMSEMOA(pop_size=20)], ids=["ours", "pymoo"])
def test_searches_keep_to_the_constraints(stocks, method):
    limits = mofin.Constraints(
        min_weight=-0.05,
        max_weight=0.2,
        groups={"AAPL": "Tech", "AMD": "Tech", "MSFT": "Tech", "XOM": "Energy"},
        group_limits={"Tech": (0.1, 0.15), "Energy": (0.05, None)},
    )
    names = ["return", "cvar", "skewness"]
    front = mofin.frontier(stocks, names, constraints=limits, method=method, effort=0.1)
    assert_valid_front(front, -0.05, 0.2)
    assert (
        front.solutions[["AAPL", "AMD", "MSFT"]].sum(axis=1).between(0.1 - 1e-9, 0.15 + 1e-9).all()
    )
    assert front.solutions["XOM"].min() >= 0.05 - 1e-9
    x = stocks.returns.to_numpy() @ front.solutions.iloc[0].to_numpy()
    assert front.scores.iloc[0].tolist() == pytest.approx(
        [252 * x.mean(), RISKS["cvar"](x), stats.skew(x)]
    )


def test_a_seed_fixes_the_result_and_global_state_is_left_alone(capsys):
    prices, names = random_prices(), ["return", "value_at_risk", "kurtosis"]
    before = np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    first, again, other = (
        mofin.frontier(prices, names, seed=seed, effort=0.3) for seed in (1, 1, 2)
    )
    pd.testing.assert_frame_equal(first.solutions, again.solutions, check_exact=True)
    assert not first.solutions.equals(other.solutions)
    assert (np.random.get_state()[1] == before[0]).all()  # noqa: NPY002
    assert random.getstate() == before[1]
    assert capsys.readouterr() == ("", "")
    pd.testing.assert_frame_equal(prices, random_prices())


def test_cash_never_wins_a_ratio_by_having_no_risk():
    returns = np.column_stack([random_returns(0, assets=2), np.zeros(250)])
    front = mofin.frontier(prices_from(returns, "ABC"), ["sharpe", "volatility"])
    assert front.solutions["C"].max() < 1
    assert front.scores["sharpe"].max() < 10


def test_a_riskless_asset_that_pays_sets_the_risk_free_rate():
    returns = random_returns(0, assets=3)
    prices = prices_from(np.column_stack([returns, np.full(250, 1e-4)])).round(6)
    front = mofin.frontier(prices, ["return", "sharpe"])
    without = mofin.frontier(mofin.load(prices_from(returns), risk_free=0.0252), "return,sharpe")
    assert front.scores["sharpe"].max() == pytest.approx(without.scores["sharpe"].max(), rel=1e-3)
    assert front.facts["Risk-free rate"] == "2.52%"


def test_the_best_sharpe_ratio_with_shorts_is_the_tangency_portfolios():
    returns = random_returns(1) + 0.002
    tangent = np.linalg.solve(np.cov(returns.T), returns.mean(axis=0))
    limits = mofin.Constraints(min_weight=-2, max_weight=3)
    front = mofin.frontier(
        prices_from(returns), "sharpe,max_drawdown", constraints=limits, effort=0.1
    )
    assert front.scores["sharpe"].max() == pytest.approx(
        np.sqrt(252 * returns.mean(axis=0) @ tangent)
    )
    assert "times the capital" in front.notes[-1]
