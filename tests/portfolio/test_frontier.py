import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import NoteKind, kind_of
from tests.helpers import RISKS, assert_valid_front, prices_from, random_prices, random_returns

BASE = random_returns(0, 80, 4)
AWKWARD = {
    "identical columns": np.hstack([BASE, BASE[:, :2]]),
    "all columns identical": np.tile(BASE[:, :1], 3),
    "fewer bars than assets": random_returns(1, 8, 40),
    "a constant price": np.column_stack([BASE, np.zeros(80)]),
    "equal means": BASE - BASE.mean(axis=0) + 0.001,
    "all means negative": BASE - BASE.mean(axis=0) - [0.001, 0.002, 0.003, 0.004],
    "a single asset": BASE[:, :1],
}
MIXES = [*(f"return,{risk}" for risk in RISKS), "return,value_at_risk", "sharpe,skewness,kurtosis"]


@pytest.mark.parametrize("objectives", MIXES)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_markets_give_a_valid_front(case, objectives):
    returns = AWKWARD[case]
    front = mofin.frontier(prices_from(returns), objectives, points=20, effort=0.2)
    assert_valid_front(front)
    assert front.exact == (objectives.split(",")[1] in RISKS)
    assert front.choose("knee").sum() == pytest.approx(1)
    assert front.hypervolume() > 0
    if "return" in objectives:
        assert front.scores["return"].max() == pytest.approx(252 * returns.mean(axis=0).max())
    if case in ("a single asset", "all columns identical") or (
        case == "equal means" and front.exact
    ):
        assert len(front) == 1


def test_defaults_and_baselines():
    prices = random_prices()
    front = mofin.frontier(prices, holdings={"S1": 0.5, "S0": 0.25})
    returns = prices.pct_change().dropna()
    assert front.directions == {"return": "max", "volatility": "min"}
    assert front.solutions.columns.tolist() == prices.columns.tolist()
    assert len(front) == 100
    np.testing.assert_allclose(front.components["volatility"], returns.std() * np.sqrt(252))
    expected = [returns.mean().mean(), returns["S1"].mean() / 2 + returns["S0"].mean() / 4]
    np.testing.assert_allclose(front.baselines["return"], 252 * np.array(expected))
    np.testing.assert_allclose(front.returns, returns @ front.solutions.T, atol=1e-15)


def test_bounds_that_leave_one_portfolio():
    for limits in (mofin.Constraints(max_weight=1 / 3), mofin.Constraints(min_weight=1 / 3)):
        for objectives in MIXES:
            front = mofin.frontier(random_prices(assets=3), objectives, constraints=limits)
            np.testing.assert_allclose(front.solutions, [[1 / 3] * 3])


def test_a_bound_may_name_a_ticker_that_was_dropped():
    prices = random_prices(assets=3, tickers="ABC")
    prices.iloc[:100, 2] = np.nan
    limits = mofin.Constraints(max_weight={"A": 0.1, "C": 0.2})
    front = mofin.frontier(prices, constraints=limits, missing="drop")
    assert front.solutions.columns.tolist() == ["A", "B"]
    assert front.solutions["A"].max() <= 0.1
    with pytest.raises(mofin.InfeasibleError, match="asks for C"):
        mofin.frontier(prices, constraints=mofin.Constraints(min_weight={"C": 0.2}), missing="drop")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"objectives": ["return"]}, ValueError, "2 to 10 objectives, not 1"),
        ({"objectives": [f"cvar:0.{n}" for n in range(80, 91)]}, ValueError, "not 11"),
        ({"objectives": ["return", np.mean]}, TypeError, "mofin.Objective"),
        ({"objectives": "return,skewness", "method": "exact"}, ValueError, "no exact method"),
        ({"objectives": "return,liquidity"}, mofin.DataError, "needs volumes"),
        ({"objectives": {"return": "min", "cvar": "max"}}, TypeError, "own direction"),
        ({"method": "nsga"}, ValueError, "Did you mean 'nsga2'"),
        ({"method": 3}, TypeError, "pymoo algorithm"),
        ({"points": 1}, ValueError, "at least 2"),
        ({"points": 10**9}, ValueError, "at most 5,000"),
        ({"points": 2.5}, TypeError, "whole number"),
        ({"missing": "fill"}, ValueError, "Unknown missing"),
        ({"constraints": {"max_weight": 0.5}}, TypeError, "mofin.Constraints"),
        ({"holdings": {"ZZZ": 1.0}}, mofin.DataError, "ZZZ"),
        ({"holdings": {"S0": 150}}, ValueError, "not shares"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        mofin.frontier(random_prices(), **arguments)


def test_an_objective_that_is_never_defined_is_named():
    with pytest.raises(mofin.DataError, match="finite sharpe"):
        mofin.frontier(prices_from(np.zeros((30, 2))), ["return", "sharpe"])


def test_moments_are_used_as_given():
    returns = pd.DataFrame(random_returns(0))
    moments = mofin.Moments(252 * returns.mean(), 252 * returns.cov())
    from_moments = mofin.frontier(moments, points=5).scores
    pd.testing.assert_frame_equal(from_moments, mofin.frontier(random_prices(0), points=5).scores)
    assert_valid_front(mofin.frontier(moments, "return,variance,sharpe"))
    with pytest.raises(mofin.DataError, match="not enough for cvar"):
        mofin.frontier(moments, "return,cvar")


@pytest.mark.parametrize(
    ("matrix", "labels", "message"),
    [
        ([[1, 2], [2, 1]], "AB", "least eigenvalue is -1"),
        ([[1, 0.5], [0.1, 1]], "AB", "not symmetric"),
        ([[1, 0], [0, np.nan]], "AB", "moments of B"),
        ([[1, 0], [0, 1]], "AC", "B, C"),
    ],
)
def test_bad_moments(matrix, labels, message):
    with pytest.raises(mofin.DataError, match=message):
        mofin.Moments(pd.Series({"A": 0.1, "B": 0.2}), pd.DataFrame(matrix, [*labels], [*labels]))


def test_an_asset_that_ends_in_a_monthly_holdout_cuts_no_month_from_it():
    prices = random_prices(0, 100, 3, freq="ME")
    prices.iloc[-6:, 0] = np.nan
    assert len(mofin.frontier(prices, holdout=0.3).holdout_returns) == 30


@pytest.mark.parametrize(
    "options",
    [
        {"holdout": 0.2, "holdings": {"S0": 0.5}, "horizon": 2},
        {"estimates": mofin.Estimates(mean="shrunk", covariance="ewma", half_life=1)},
        {"forecast": mofin.Forecast("mean", periods=1, step=2)},
    ],
)
def test_every_note_has_a_kind_and_one_says_that_it_is_in_sample(options):
    prices = random_prices(assets=3)
    if "holdout" in options:
        prices.iloc[220:, 2] = np.nan
    kinds = [kind_of(note) for note in mofin.frontier(prices, points=3, **options).notes]
    assert len(kinds) >= 3
    assert NoteKind.UNSPECIFIED not in kinds
    assert kinds.count(NoteKind.HINDSIGHT) == 1


def test_a_saved_front_keeps_its_costs_and_margin(tmp_path, stocks):
    costs = mofin.Costs(commission_bps=30)
    margin = mofin.Margin(0.6)
    borrowing = mofin.Constraints(margin=margin)
    few = stocks.select(stocks.tickers[:3])
    front = mofin.frontier(few, constraints=borrowing, costs=costs, points=3, effort=0.02)
    front.make_ranges = None
    front.save(tmp_path / "front")
    config = mofin.portfolio.config_of(mofin.Front.load(tmp_path / "front"))
    assert (config.costs, config.margin) == (costs, margin)


def test_a_limited_objective_keeps_its_column_whatever_its_name(stocks):
    score = mofin.Score("assets", dict.fromkeys(stocks.tickers, 7.5), "max")
    front = mofin.frontier(stocks, constraints=mofin.Constraints(limits={score: 1}), points=3)
    assert front.details["assets"].tolist() == pytest.approx([7.5] * 3)
    assert front.details["portfolio_assets"].iloc[-1] == 1


def test_resamples_are_solved_by_the_same_method(stocks, monkeypatch):
    few = stocks.select(stocks.tickers[:3])
    front = mofin.frontier(few, method="nsga2", points=3, effort=0.02)
    monkeypatch.setattr(mofin.portfolio.METHODS["auto"].__class__, "solve", None)
    assert front.stability(front.choose())["high"].max() > 0
