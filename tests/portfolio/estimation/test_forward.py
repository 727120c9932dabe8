"""Forward estimates, and the one distribution that any estimates make."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import OAS, MinCovDet

import mofin
from mofin import DataError, Estimates
from mofin.backtesting import block_resamples
from mofin.backtesting.analysis.migrations import strategy_from_version_1
from mofin.cli.options.estimates import EstimateOptions
from mofin.core import NotSavableError, from_saved
from mofin.objectives import Need, Sample, get_objective, over_horizon
from mofin.portfolio import Rebalance, as_estimates
from mofin.portfolio.estimation.prior import balanced_aversion
from mofin.portfolio.estimation.volatility import filtered
from tests.helpers import prices_from, random_prices, random_returns

FORWARD = as_estimates("forward")
KINDS = {
    "forward": FORWARD,
    "ledoit_wolf": Estimates(covariance="ledoit_wolf"),
    "dynamic": Estimates(covariance="dynamic"),
    "posterior": Estimates(mean="posterior"),
    "filtered": Estimates(scenarios="filtered"),
    "views": Estimates(views="S0 = 8%"),
    "sklearn": Estimates(covariance=OAS()),
    "functions": Estimates(covariance=lambda past: past.cov(), mean=lambda past: past.median()),
}


def sample_of(returns, periods_per_year=252, **more):
    tickers = pd.Index([f"S{i}" for i in range(returns.shape[1])])
    dates = pd.date_range("2000", periods=len(returns))
    return Sample(tickers, periods_per_year, returns, dates, **more)


def value(name, sample, weights):
    return get_objective(name).of(sample, np.asarray(weights, float))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("horizon", [1, 10])
def test_scenarios_have_the_estimated_moments(kind, horizon):
    real = sample_of(random_returns(0, 400))
    found = KINDS[kind].apply(real)
    held = found.over(horizon) if horizon > 1 else found
    np.testing.assert_allclose(held.returns.mean(axis=0), horizon * found.mean, atol=1e-12)
    np.testing.assert_allclose(np.cov(held.returns, rowvar=False), held.covariance, atol=1e-12)
    assert found.observed.returns is real.returns
    np.testing.assert_array_equal(found.observed.covariance, real.covariance)
    np.testing.assert_allclose(held.in_single_precision().returns, held.returns, atol=1e-7)


def test_tails_follow_a_stated_mean_and_covariance_unless_told_not_to():
    real = sample_of(random_returns(1))
    table = pd.DataFrame(4 * 252 * real.covariance, real.tickers, real.tickers)
    stated = Estimates(covariance=table, mean=dict.fromkeys(real.tickers, 0.0))
    weights = np.arange(6) / 15
    expected = 2 * (value("cvar", real, weights) + weights @ real.mean)
    assert value("cvar", stated.apply(real), weights) == pytest.approx(expected)
    raw = replace(stated, scenarios="historical").apply(real)
    assert value("cvar", raw, weights) == value("cvar", real, weights)


@pytest.mark.parametrize("bars", [2, 3, 20, 29, 30, 31, 32, 200])
def test_any_shape_gives_finite_estimates_with_the_right_variances(bars):
    returns = random_returns(2, bars, 30)
    returns[:, 0] = 0  # halted throughout
    returns[:, 1] = 1e-4  # a deposit
    returns[:, 2] = returns[:, 3]
    for estimates in (FORWARD, KINDS["ledoit_wolf"], KINDS["filtered"]):
        found = estimates.apply(sample_of(returns))
        assert np.linalg.eigvalsh(found.covariance).min() > -1e-15
        variances = found.returns.var(axis=0, ddof=1)
        np.testing.assert_allclose(variances, found.covariance.diagonal(), atol=1e-15)
        np.testing.assert_allclose(found.returns[:, :2], returns[:, :2], atol=1e-12)


@pytest.mark.parametrize("returns", [np.zeros((50, 3)), random_returns(0, 50, 1)])
def test_one_asset_or_none_that_moves(returns):
    found = FORWARD.apply(sample_of(returns))
    assert np.isfinite([*found.mean, *found.returns.ravel(), balanced_aversion(found)]).all()


def test_with_more_assets_than_bars_portfolios_keep_their_risk_in_any_order():
    real = sample_of(random_returns(3, 150, 400))
    found = FORWARD.apply(real)
    equal = np.full(400, 1 / 400)
    assert (found.returns @ equal).var() == pytest.approx(equal @ found.covariance @ equal, rel=0.1)
    backwards = replace(real, tickers=real.tickers[::-1], history=real.returns[:, ::-1])
    np.testing.assert_allclose(FORWARD.apply(backwards).returns[:, ::-1], found.returns, atol=1e-8)


@pytest.mark.parametrize("half_life", [1, 30])
def test_the_filter_is_the_plain_recursion(half_life):
    returns = random_returns(4, 700, 2)
    returns[100, 0] = 0.5
    centred = returns - returns.mean(axis=0)
    window = returns.var(axis=0, ddof=1)
    recent = window
    surprises = []
    for row in centred:
        surprises.append(row / np.sqrt(0.75 * recent + 0.25 * window))
        recent = recent + (1 - 0.5 ** (1 / half_life)) * (np.minimum(row**2, 25 * window) - recent)
    found = filtered(sample_of(returns), half_life)
    np.testing.assert_allclose(found.surprises, surprises)
    np.testing.assert_allclose(found.deviations**2, 0.75 * recent + 0.25 * window)


def stormy_at_the_end():
    returns = random_returns(5, 756, 4)
    returns[-120:, 0] *= 3
    return sample_of(returns)


@pytest.mark.parametrize("kind", ["forward", "dynamic", "filtered"])
def test_risk_is_that_of_today(kind):
    real = stormy_at_the_end()
    found = KINDS[kind].apply(real)
    for risk in ("volatility", "cvar", "downside_risk"):
        assert value(risk, found, [1, 0, 0, 0]) > 1.35 * value(risk, real, [1, 0, 0, 0])


def test_a_resample_keeps_the_dynamics():
    real = stormy_at_the_end()
    today = FORWARD.apply(real).covariance[0, 0]
    ratios = []
    for bars in block_resamples(756, 30, np.random.default_rng(0)):
        drawn = replace(real, history=real.returns[bars], dates=real.dates[bars])
        ratios.append(FORWARD.apply(drawn).covariance[0, 0] / today)
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def test_posterior_means_lie_near_an_equilibrium_above_the_rate():
    returns = random_returns(6, 756)
    returns[:, 0] += 0.002  # a past winner, by 50% a year
    real = sample_of(returns, risk_free=0.03)
    found = FORWARD.apply(real)
    equal = np.full(6, 1 / 6)
    assert value("sharpe", found, equal) == pytest.approx(0.4, abs=0.01)
    volatility = value("volatility", found, equal)
    prior = 0.03 + 0.4 * 252 * found.covariance @ equal / volatility
    assert 0 < 252 * found.mean[0] - prior[0] < 0.01
    assert 252 * balanced_aversion(found) * volatility == pytest.approx(0.4 * 252)


def test_a_century_of_evidence_moves_a_mean_as_bayes_says():
    returns = np.random.default_rng(0).normal(0, 0.2, (400, 200))
    returns[:, 0] += 0.5 - returns[:, 0].mean()
    table = pd.DataFrame(0.04 * np.eye(200), *[sample_of(returns).tickers] * 2)
    found = Estimates(covariance=table, mean="posterior").apply(sample_of(returns, 1))
    # The prior's doubt, 0.05², equals the noise of 400 years, so the mean moves halfway.
    assert found.mean[0] - found.mean.mean() == pytest.approx(0.25, abs=0.005)


@pytest.mark.parametrize("horizon", [1, 5])
@pytest.mark.parametrize("mix", [None, [0.6, 0.4, 0, 0, 0, 0]])
def test_what_tracked_the_benchmark_still_does(mix, horizon):
    returns = random_returns(7)
    weights = np.full(6, 1 / 6) if mix is None else np.array(mix)
    real = sample_of(returns, benchmark=returns @ weights, benchmark_is_equal_weight=mix is None)
    found = FORWARD.apply(real)
    tracking = over_horizon(get_objective("tracking_error"), horizon)
    assert tracking.of(found, weights) < (1e-8 if horizon == 1 else 0.005)
    active = np.eye(6)[5] - weights
    expected = np.sqrt(252 * active @ found.covariance @ active)
    assert tracking.of(found, np.eye(6)[5]) == pytest.approx(expected, rel=1e-3)


def test_a_benchmark_of_other_assets_keeps_its_own_risk():
    returns = random_returns(8, 120, 100)
    benchmark = returns.mean(axis=1) + np.random.default_rng(0).normal(0, 0.004, 120)
    real = sample_of(returns, benchmark=benchmark, benchmark_is_equal_weight=False)
    found = value("tracking_error", FORWARD.apply(real), np.full(100, 0.01))
    assert found == pytest.approx(0.004 * 252**0.5, rel=0.25)


def test_a_holdout_and_the_charts_show_real_bars():
    prices = random_prices(9, 400)
    front = mofin.frontier(prices, ["return", "cvar"], estimates="forward", holdout=0.25, points=5)
    real = prices.pct_change() @ front.solutions.T
    np.testing.assert_allclose(front.returns, real.loc[front.returns.index], atol=1e-12)
    later = real.loc[front.holdout_returns.index]
    np.testing.assert_allclose(front.holdout["return"], 252 * later.mean())


@pytest.mark.parametrize("kind", ["forward", "sklearn", "functions"])
def test_later_prices_change_no_decision(kind):
    returns = random_returns(10, 220)
    changed = np.vstack([returns[:170], 3 * returns[170:][::-1]])
    strategy = Rebalance(["return", "cvar"], estimates=KINDS[kind], lookback=100, points=5)
    first, second = (mofin.backtest(prices_from(x), strategy).weights for x in (returns, changed))
    cut = prices_from(returns).index[170]
    pd.testing.assert_frame_equal(first.loc[:cut], second.loc[:cut])
    assert not np.allclose(first.iloc[-1], second.iloc[-1])


def test_half_lives_fit_the_bars():
    lives = [FORWARD.on_bars_of(year).half_life for year in (252, 52, 12, 252 * 100)]
    assert lives == [30, 12, 12, 300]


def test_own_estimators_are_left_as_they_were_and_align_by_ticker():
    real = sample_of(random_returns(11))
    estimator = OAS()
    found = Estimates(covariance=estimator, mean=lambda past: past.mean()[::-1]).apply(real)
    np.testing.assert_allclose(found.covariance, OAS().fit(real.returns).covariance_)
    np.testing.assert_allclose(found.mean, real.mean)
    assert not hasattr(estimator, "covariance_")
    robust = Estimates(covariance=MinCovDet())
    np.testing.assert_array_equal(robust.apply(real).covariance, robust.apply(real).covariance)
    with pytest.raises(NotSavableError):
        robust.to_saved()
    assert pickle.loads(pickle.dumps(found)).returns.shape == real.returns.shape


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariance": lambda past: 252 * past.cov()}, "do not annualise"),
        ({"mean": lambda past: 252 * past.mean()}, "do not annualise"),
        ({"mean": lambda past: np.full(6, 0.08)}, "do not annualise"),
        ({"covariance": lambda past: past.var()}, "must have .6, 6."),
        ({"covariance": lambda past: -past.cov()}, "cannot be used"),
        ({"mean": lambda past: past.mean().drop("S2")}, "nothing for S2"),
        ({"mean": lambda past: past.mean() * np.nan}, "not a finite number"),
        ({"mean": lambda past: None}, "must have"),
    ],
)
def test_a_wrong_answer_is_refused(keywords, message):
    with pytest.raises(DataError, match=message):
        Estimates(**keywords).apply(sample_of(random_returns(12)))


def test_mistakes_in_asking():
    with pytest.raises(TypeError, match=r"OAS\(\)"):
        Estimates(covariance=OAS)
    with pytest.raises(ValueError, match="forward"):
        as_estimates("forwards")
    with pytest.raises(ValueError, match="risk_aversion"):
        Estimates(mean="posterior", risk_aversion=3)
    moments = mofin.Moments(pd.Series({"A": 0.1}), pd.DataFrame({"A": {"A": 0.04}}))
    with pytest.raises(DataError, match="give prices"):
        mofin.frontier(moments, estimates="forward")


def test_flags_change_one_piece_of_the_named_estimates():
    assert EstimateOptions().estimates() is None
    assert EstimateOptions("forward").estimates() == "forward"
    found = EstimateOptions("forward", covariance="ledoit_wolf").estimates()
    assert (found.covariance, found.mean, found.scenarios) == (
        "ledoit_wolf",
        "posterior",
        "filtered",
    )
    assert Need.RISK_FREE in found.needs


def test_a_run_of_version_1_still_reads_the_real_bars():
    recipe = {"objectives": ["return", "cvar"], "estimates": {"covariance": "ledoit_wolf"}}
    strategy = from_saved(strategy_from_version_1("mofin.Rebalance", recipe))
    real = sample_of(random_returns(13))
    assert strategy.estimates.apply(real).returns is real.returns
