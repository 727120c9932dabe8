"""Tracking error, beta and the prior against a benchmark of weights."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.objectives import Batch, FactorCovariance, Need, get_objective, sample_of
from mofin.portfolio import Rebalance
from mofin.portfolio.estimation.prior import balanced_aversion

TRACKING = get_objective("tracking_error")


def one_factor(bars, assets, seed=0):
    rng = np.random.default_rng(seed)
    common = rng.normal(3e-4, 0.01, (bars + 1, 1)) * rng.uniform(0.6, 1.4, assets)
    returns = common + rng.normal(0, 0.015, (bars + 1, assets))
    dates = pd.bdate_range("2015-01-01", periods=bars + 1)
    return pd.DataFrame(
        100 * (1 + returns).cumprod(axis=0), dates, [f"S{i}" for i in range(assets)]
    )


@pytest.fixture(scope="module")
def market():
    """Its index changes its weights completely each quarter."""
    close = one_factor(400, 8)
    dates = close.index[::63]
    weights = np.random.default_rng(1).dirichlet(np.ones(8), len(dates))
    return mofin.load(close, benchmark_weights=pd.DataFrame(weights, dates, close.columns))


@pytest.mark.parametrize("estimates", ["historical", "forward"])
@pytest.mark.parametrize("horizon", [1, 5])
def test_the_benchmark_is_the_end_of_the_front_and_scores_zero(market, estimates, horizon):
    front = mofin.frontier(
        market, ["return", "tracking_error"], points=4, estimates=estimates, horizon=horizon
    )
    assert front.exact
    assert front.baselines.loc["benchmark", "tracking_error"] == pytest.approx(0, abs=1e-12)
    nearest = front.choose("tracking_error")
    np.testing.assert_allclose(nearest, market.benchmark_weights.iloc[-1], atol=1e-7)


def test_scores_follow_the_stated_covariance(market):
    annual = pd.DataFrame(
        np.diag(np.linspace(0.02, 0.09, 8)) + 0.02, market.tickers, market.tickers
    )
    front = mofin.frontier(
        market,
        ["return", "tracking_error"],
        points=4,
        estimates=mofin.Estimates(covariance=annual),
        constraints=mofin.Constraints(limits={"beta_gap": 0.05}),
    )
    index = market.benchmark_weights.iloc[-1]
    active = front.solutions - index
    by_hand = np.sqrt((active @ annual * active).sum(axis=1))
    np.testing.assert_allclose(front.scores["tracking_error"], by_hand, atol=1e-10)
    betas = front.solutions @ annual @ index / (index @ annual @ index)
    np.testing.assert_allclose(front.details["beta_gap"], (betas - 1).abs(), atol=1e-10)
    assert (betas - 1).abs().max() < 0.05 + 1e-8
    alone = np.eye(8) - index.to_numpy()
    by_hand = np.sqrt(np.vecdot(alone @ annual.to_numpy(), alone))
    np.testing.assert_allclose(front.components["tracking_error"], by_hand)


@pytest.mark.parametrize("kept", [8, 6])
@pytest.mark.parametrize("in_factors", [False, True])
def test_form_and_gradient_agree_with_the_value(market, kept, in_factors):
    sample = sample_of(market.select(market.tickers[:kept]), {Need.BENCHMARK})
    rng = np.random.default_rng(2)
    if in_factors:
        model = FactorCovariance(rng.normal(size=(kept, 2)), np.eye(2) / 1e4, np.full(kept, 1e-4))
        sample = replace(sample, factor_model=model)
    weights = rng.dirichlet(np.ones(kept))
    form = TRACKING.form(sample)
    assert isinstance(form.matrix, FactorCovariance) == in_factors
    point = np.append(weights, 1)
    variance = sample.periods_per_year * point @ form.dense() @ point
    assert TRACKING.of(sample, weights) == pytest.approx(variance**0.5)
    for objective in (TRACKING, get_objective("beta_gap")):
        batch = Batch(sample, weights[None])
        moved = objective.value(Batch(sample, weights + 1e-7 * np.eye(kept)))
        slope = (moved - objective.value(batch)) / 1e-7
        np.testing.assert_allclose(objective.gradient(batch).in_weights(batch)[0], slope, atol=1e-5)


@pytest.mark.parametrize(("bars", "assets", "kept"), [(500, 12, 8), (500, 60, 20), (150, 260, 200)])
def test_members_that_are_left_out_still_count(bars, assets, kept):
    """What it plans is what later bars show, even with more assets than bars."""
    close = one_factor(bars + 2000, assets, seed=3)
    index = pd.Series(np.random.default_rng(4).dirichlet(np.full(assets, 5)), close.columns)
    whole = mofin.load(close, benchmark_weights=index)
    sample = sample_of(whole.bars(0, bars).select(close.columns[:kept]), {Need.BENCHMARK})
    later = whole.returns.iloc[bars:]
    rescaled = sample.benchmark_weights / sample.benchmark_weights.sum()
    for weights in (rescaled, sample.active_risk.centre):
        realised = (later.iloc[:, :kept] @ weights - later @ index).std() * 252**0.5
        assert TRACKING.of(sample, weights) == pytest.approx(realised, rel=0.2)
    assert any(f"{100 * index.iloc[kept:].sum():.3g}% of the" in note for note in sample.notes)


def test_a_member_that_is_a_mix_of_the_assets_is_tracked_by_them():
    returns = one_factor(300, 4).pct_change().fillna(0)
    returns["FUND"] = 0.7 * returns["S0"] + 0.3 * returns["S1"]
    whole = mofin.load(100 * (1 + returns).cumprod(), benchmark_weights={"FUND": 1})
    front = mofin.frontier(
        whole.select(["S0", "S1", "S2", "S3"]), "return,tracking_error", points=3
    )
    np.testing.assert_allclose(front.choose("tracking_error"), [0.7, 0.3, 0, 0], atol=1e-4)


def test_a_backtest_names_a_member_with_too_short_a_history():
    close = one_factor(260, 5)
    close.iloc[:90, 4] = np.nan
    weights = pd.DataFrame([[1, 1, 1, 1, 0], [1, 1, 1, 1, 1]], close.index[[0, 95]], close.columns)
    strategy = Rebalance("return,tracking_error", choose="tracking_error", lookback=100)
    result = mofin.backtest(mofin.load(close, benchmark_weights=weights), strategy)
    (note,) = [note for note in result.notes if "could not hold all of the benchmark" in note]
    assert "S4" in note


def test_a_saved_front_and_a_holdout_keep_the_benchmark(market, tmp_path):
    front = mofin.frontier(market, points=9)
    front.save(tmp_path / "front")
    active = front.solutions - market.benchmark_weights.iloc[-1]
    nearest = (active @ market.returns.cov() * active).sum(axis=1).idxmin()
    assert mofin.Front.load(tmp_path / "front").choose("tracking_error").name == nearest

    front = mofin.frontier(market, ["return", "tracking_error"], points=3, holdout=0.25)
    later = front.holdout_returns["0"]
    realised = (later - market.benchmark.pct_change().loc[later.index]).std() * 252**0.5
    assert front.holdout["tracking_error"].iloc[0] == pytest.approx(realised)


def test_the_prior_and_the_balanced_rule_start_from_the_benchmark(market):
    sample = mofin.Estimates(mean="posterior").apply(sample_of(market))
    index = market.benchmark_weights.iloc[-1].to_numpy()
    volatility = (market.returns @ index).std()
    assert balanced_aversion(sample) == pytest.approx(0.4 / 252**0.5 / volatility)
    implied = mofin.Estimates(mean="equilibrium").apply(sample_of(market)).mean
    np.testing.assert_allclose(implied, 2.5 * market.returns.cov() @ index)
    front = mofin.frontier(market, estimates="forward", points=3)
    assert "the benchmark's weights" in front.facts["Estimates"]
    assert not any("equal weights stand" in note for note in front.notes)
