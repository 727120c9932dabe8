"""The rule "balanced", and choosing by an objective that is no axis, or by a row."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, DataError, Estimates, Front, InfeasibleError
from mofin.portfolio import as_estimates
from mofin.portfolio.default_choice import looking_forward
from tests.helpers import PORTFOLIO_OBJECTIVES, cvar, prices_from, random_prices

PRICES = random_prices(seed=3, bars=400)
RETURNS = PRICES.pct_change().dropna()
ESG = mofin.Score("esg", dict(zip(PRICES, range(6), strict=True)))
MEANS = pd.Series([0.03, 0.05, 0.07, 0.09, 0.11, 0.2], PRICES.columns)
COVARIANCE = RETURNS.cov() * 252


def by_hand(front):
    """μᵀw − δ·wᵀΣw, with δ = 0.4 over the volatility of equal weight."""
    weights = front.solutions.to_numpy()
    aversion = 0.4 / np.sqrt(COVARIANCE.to_numpy().mean())
    variances = np.einsum("ri,ij,rj->r", weights, COVARIANCE, weights)
    return pd.Series(weights @ MEANS - aversion * variances)


@pytest.mark.parametrize("objectives", ["return,volatility", "return,cvar"])
def test_balanced_has_the_greatest_utility_on_what_the_user_stated(objectives):
    stated = Estimates(mean=MEANS, covariance=COVARIANCE)
    front = mofin.frontier(PRICES, objectives, estimates=stated, points=40)
    utilities = by_hand(front)
    np.testing.assert_allclose(front.expectations.utilities, utilities, atol=1e-12)
    assert 0 < front.choose().name == front.choose("balanced").name == utilities.idxmax() < 39

    floor = front.scores["return"][utilities.idxmax() + 3]
    within = utilities[front.scores["return"] >= floor]
    assert front.choose(limits={"return": floor}).name == within.idxmax()
    with pytest.raises(InfeasibleError, match="No point has return at least 0.9"):
        front.choose(limits={"return": 0.9})


def test_moments_are_read_as_annual_and_as_given():
    front = mofin.frontier(mofin.Moments(MEANS, COVARIANCE), points=40)
    assert front.choose().name == by_hand(front).idxmax()
    pd.testing.assert_frame_equal(front.expected, front.scores)
    with pytest.raises(DataError, match="Choosing by cvar needs prices"):
        front.choose("cvar")


@pytest.mark.parametrize("seed", range(4))
def test_the_default_is_no_bet_on_a_lucky_asset(seed):
    returns = np.random.default_rng(seed).normal(0.0003, 0.015, (750, 12))
    returns[:, 0] += 0.002 - returns[:, 0].mean()
    front = mofin.frontier(prices_from(returns))
    assert front.choose()["S0"] < 0.15 < 0.25 < front.choose("knee")["S0"]


def test_the_sample_from_2018():
    front = mofin.frontier(mofin.load("sample:stocks", start="2018"))
    assert front.choose("knee")[["LLY", "AMD"]].round(2).tolist() == [0.68, 0.29]
    assert front.choose().max() < 0.25


def test_a_preference_and_goals_keep_their_own_rules():
    front = mofin.frontier(PRICES, points=20)
    assert front.choice(preference={"return": 0.8}).rule == "tchebycheff"
    assert front.choice(goals={"return": 0.1}).rule == "goals"
    with pytest.raises(ValueError, match="balanced portfolio leaves no room for a preference"):
        front.choose("balanced", preference={"return": 0.8})


@pytest.mark.parametrize(
    ("objectives", "rule", "is_noted"),
    [
        (["volatility", "cvar"], "balanced", False),
        (["fuzzy"], "balanced", False),
        (["intervals"], "balanced", False),
        (["return", "tracking_error"], "balanced", True),
        (["return", "volatility", ESG], "balanced", True),
        ([ESG, "volatility"], "knee", False),
        ([ESG, "tracking_error"], "knee", False),
    ],
)
def test_the_default_by_objectives(objectives, rule, is_noted):
    front = mofin.frontier(PRICES, objectives, points=8, effort=0.05)
    assert front.default_rule == rule
    assert front.choose().name == front.choose(rule).name
    assert any("to count in the choice" in note for note in front.notes) == is_noted


def test_an_axis_called_balanced_is_meant_only_if_named():
    own = mofin.Score("balanced", ESG.scores)
    front = mofin.frontier(PRICES, ["return", "volatility", own], points=20, effort=0.05)
    assert front.choose().name == front.expectations.utilities.idxmax()
    assert front.choose("balanced").name == front.scores["balanced"].idxmax()


def test_a_path_keeps_the_knee_and_its_forecast():
    front = mofin.frontier(PRICES, forecast=mofin.Forecast(), points=8, effort=0.05)
    assert front.choose().name == front.choose("knee").name
    pd.testing.assert_frame_equal(front.expected, front.scores)
    assert front.choose("concentration").name == (front.solutions**2).sum(axis=1).idxmin()


def test_on_margin_the_utility_pays_for_borrowing():
    stated = Estimates(mean=MEANS * 4, covariance=COVARIANCE)
    borrowing = Constraints(margin=mofin.Margin(), max_weight=2)
    front = mofin.frontier(PRICES, estimates=stated, constraints=borrowing, points=12, effort=0.1)
    assert front.solutions.sum(axis=1).max() > 1.2
    aversion = 0.4 / np.sqrt(COVARIANCE.to_numpy().mean())
    utilities = front.scores["return"] - aversion * front.scores["volatility"] ** 2
    np.testing.assert_allclose(front.expectations.utilities, utilities, atol=1e-10)


def test_only_what_was_left_to_history_looks_forward():
    forward = as_estimates("forward")
    assert looking_forward(forward) is forward
    assert looking_forward(Estimates()).get_params() == forward.get_params()
    assert looking_forward(Estimates(mean="sample")).mean == "posterior"
    with_views = looking_forward(Estimates(views=["S0 = 9%"]))
    assert (with_views.mean, with_views.covariance) == (None, "dynamic")
    picked = looking_forward(Estimates(covariance="ledoit_wolf"))
    assert (picked.mean, picked.covariance) == ("posterior", "ledoit_wolf")


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.0, 0.08])
def test_any_objective_chooses_as_its_formula_does(rate):
    front = mofin.frontier(mofin.Market(PRICES, risk_free=rate), points=60)
    series = RETURNS @ front.solutions.T
    sharpes = (252 * series.mean() - rate) / series.std()
    assert front.choose("sharpe").name == sharpes.idxmax()
    assert front.choose("cvar:0.9").name == series.apply(cvar, level=0.9).idxmin()
    assert front.choose(ESG).name == (front.solutions @ ESG.scores).idxmax()
    active = series.sub(RETURNS.mean(axis=1), axis=0)
    assert front.choose("tracking_error").name == active.std().idxmin()
    cap = front.scores["volatility"][5]
    assert front.choose("sharpe", limits={"volatility": cap}).name == sharpes[:6].idxmax()


def test_a_losing_ratio_does_not_reward_risk():
    front = mofin.frontier(mofin.Market(PRICES, risk_free=0.9), points=30)
    merits = (front.scores["return"] - 0.9) * front.scores["volatility"]
    assert front.choose("sharpe").name == merits.idxmax() < 29


def test_what_cannot_be_scored_is_named():
    front = mofin.frontier(PRICES, points=5)
    with pytest.raises(DataError, match="Choosing by turnover needs holdings"):
        front.choose("turnover")
    with pytest.raises(DataError, match="Choosing by liquidity needs volumes"):
        front.choose("liquidity")
    with pytest.raises(ValueError, match="Unknown rule 'sharp'. Did you mean 'sharpe'"):
        front.choose("sharp")


@pytest.mark.parametrize(
    "keywords", [{}, {"estimates": "forward", "horizon": 5}, {"holdout": 0.3}], ids=str
)
def test_a_loaded_front_scores_as_a_fresh_one(keywords, tmp_path):
    market = mofin.Market(PRICES, volume=PRICES * 1e3, benchmark=PRICES["S1"], risk_free=0.03)
    front = mofin.frontier(market, points=10, holdings={"S0": 1}, **keywords)
    front.make_ranges = None
    pickle.loads(pickle.dumps(front)).save(tmp_path)
    loaded = Front.load(tmp_path)
    assert loaded.choose().name == front.choose("balanced").name
    for name in [*PORTFOLIO_OBJECTIVES, "cvar:0.99"]:
        objective = mofin.objectives.get_objective(name)
        fresh = front.rescoring.merits(objective)
        np.testing.assert_allclose(loaded.rescoring.merits(objective), fresh, 1e-9, 1e-14)
        assert loaded.choose(name).name == front.choose(name).name


def test_a_row_is_chosen_by_its_label():
    front = mofin.frontier(PRICES, points=10)
    pd.testing.assert_series_equal(front.choose(row=7), front.solutions.loc[7])
    assert front.choose(row=0).name == 0
    with pytest.raises(ValueError, match="no row 10. Its rows run from 0 to 9"):
        front.choose(row=10)
    with pytest.raises(ValueError, match="but not both"):
        front.choose("knee", row=7)


def test_a_released_front_keeps_the_knee(tmp_path):
    released = Front.load(Path(__file__).parents[1] / "pareto" / "format_1")
    released.save(tmp_path)
    for front in (released, Front.load(tmp_path)):
        assert front.choice().rule == "knee"
        assert front.expected is None
        with pytest.raises(DataError, match="needs forward estimates, and this front has none"):
            front.choose("balanced")
        with pytest.raises(DataError, match="keeps no data to score its rows on sortino"):
            front.choose("sortino")
