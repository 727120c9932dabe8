"""Each trait is checked against what the objective's values really do."""

from dataclasses import replace

import numpy as np
import pytest

import mofin
from mofin.core import NotSavableError, from_saved, to_saved
from mofin.objectives import (
    ANNUAL_TURNOVER,
    VOCABULARY,
    Batch,
    Need,
    PathRule,
    get_objective,
    over_horizon,
    resolve_objectives,
    sample_of,
)
from tests.helpers import random_prices

NAMES = [name for name, kind in VOCABULARY.items() if Need.SPREAD not in kind.needs]
TRAITS = [
    "reads_assets",
    "reads_means",
    "reads_covariance",
    "reads_past_growth",
    "is_scale_free",
    "path_rule",
    "stake",
]
WEIGHTS = np.array([0.3, 0.25, 0.2, 0.1, 0.1, 0.05])


@pytest.fixture(scope="module")
def sample():
    close = random_prices(1, bars=333)
    market = mofin.Market(close, volume=1e6 / close * np.arange(1, 7))
    found = sample_of(market, [Need.BENCHMARK, Need.TRADED_VALUE])
    return replace(found, holdings=np.full(6, 0.15))


def traits_of(objective):
    return {name: getattr(objective, name) for name in TRAITS}


def is_unchanged(objective, sample, other_sample, other_weights=WEIGHTS):
    before = objective.of(sample, WEIGHTS)
    return objective.of(other_sample, other_weights) == pytest.approx(before, rel=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_only_those_that_say_so_follow_the_estimates(name, sample):
    objective = get_objective(name)
    other_means = replace(sample, stated_mean=sample.mean + 0.01)
    other_covariance = replace(sample, stated_covariance=2 * sample.covariance)
    assert objective.reads_means != is_unchanged(objective, sample, other_means)
    assert objective.reads_covariance != is_unchanged(objective, sample, other_covariance)


@pytest.mark.parametrize("name", NAMES)
def test_only_scale_free_objectives_ignore_leverage(name, sample):
    objective = get_objective(name)
    assert objective.is_scale_free == is_unchanged(objective, sample, sample, 2 * WEIGHTS)


@pytest.mark.parametrize("name", NAMES)
def test_those_that_need_bars_in_order_have_no_rule_for_a_path(name, sample):
    objective = get_objective(name)
    order = np.random.default_rng(0).permutation(len(sample.returns))
    shuffled = replace(sample, history=sample.returns[order], benchmark=sample.benchmark[order])
    ignores_order = is_unchanged(objective, sample, shuffled)
    assert ignores_order or objective.path_rule is PathRule.UNDEFINED


@pytest.mark.parametrize("name", ["wealth", "profit"])
def test_those_that_compound_are_wealth_less_their_stake(name, sample):
    objective = get_objective(name)
    wealth = np.prod(1 + sample.returns @ WEIGHTS)
    assert objective.path_rule is PathRule.COMPOUND
    assert objective.of(sample, WEIGHTS) == pytest.approx(wealth - objective.stake)


@pytest.mark.parametrize("name", ["profit", "sharpe", "cdar", "turnover", "fuzzy"])
def test_a_users_objective_takes_nothing_from_its_name(name):
    (own,) = resolve_objectives([mofin.Objective(name, sum, "max")])
    assert traits_of(own) == traits_of(mofin.Objective("anything", sum, "max"))
    assert own.for_account() is own
    with pytest.raises(NotSavableError):
        to_saved(own)


def test_a_horizon_keeps_the_traits():
    sharpe = get_objective("sharpe")
    monthly = over_horizon(sharpe, 21)
    assert traits_of(monthly) == traits_of(sharpe)
    assert monthly.needs == {Need.RISK_FREE, Need.HISTORY}


def test_an_accounts_turnover_is_a_years(sample):
    turnover = get_objective("turnover").for_account()
    traded = np.array([[0.2, 0.0, 0.0, 0.2]])
    assert turnover.value(Batch(sample, series=traded)) == pytest.approx([252 * 0.1 / 2])
    assert turnover.unit is ANNUAL_TURNOVER


def test_bundles_stand_for_their_members():
    names = [objective.name for objective in resolve_objectives("fuzzy,intervals:4")]
    assert names[:3] == ["fuzzy_return", "fuzzy_downside_risk", "fuzzy_skewness"]
    assert names[3:] == ["return_low:4", "return_high:4", "volatility_low:4", "volatility_high:4"]


def test_a_built_in_is_saved_as_its_name_and_a_score_whole():
    assert to_saved(get_objective("cvar:0.99")) == "cvar:0.99"
    score = mofin.Score("carbon", {"A": 0.1, "B": 0.3}, "min", unit="fraction", by_size=True)
    again = from_saved(to_saved(score))
    assert (again.name, again.direction, again.by_size) == ("carbon", "min", True)
    assert again.scores.to_dict() == {"A": 0.1, "B": 0.3}
    assert again.unit.is_percentage


def test_a_benchmark_called_equal_weight_is_still_the_users_own():
    index = random_prices(2, assets=1).iloc[:, 0].rename("equal weight")
    market = mofin.Market(random_prices(1), benchmark=index)
    weekly = sample_of(market, [Need.BENCHMARK]).over(5)
    np.testing.assert_allclose(weekly.benchmark, index.pct_change(5).dropna(), atol=1e-12)
