from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from skfolio import measures

import mofin
from mofin.core import UnknownNameError
from mofin.objectives import (
    Batch,
    Need,
    Sample,
    get_objective,
    over_horizon,
    resolve_objectives,
    sample_of,
)
from tests.helpers import PORTFOLIO_OBJECTIVES, RISKS, prices_from, random_prices, random_returns

ALL_NEEDS = (Need.RISK_FREE, Need.BENCHMARK, Need.TRADED_VALUE)
NAMES = [
    *PORTFOLIO_OBJECTIVES,
    "cvar:0.99",
    "value_at_risk:0.9",
    "downside_risk:0.001",
    "beta_gap:0.2",
]
OF_SERIES = [name for name in NAMES if Need.WEIGHTS not in get_objective(name).needs]


@pytest.fixture(scope="module")
def sample():
    close = random_prices(1, bars=333)
    market = mofin.Market(close, volume=1e6 / close * np.arange(1, 7), risk_free=0.03)
    return replace(sample_of(market, ALL_NEEDS), holdings=np.full(6, 0.15))


@pytest.fixture(scope="module")
def weights():
    return np.random.default_rng(0).dirichlet(np.ones(6), 4) * 1.6 - 0.1


def value_of(name, returns, **market):
    sample = sample_of(mofin.load(prices_from(returns), **market), [Need.RISK_FREE])
    return get_objective(name).value(Batch(sample, np.ones((1, 1))))[0]


def peer_values(x, benchmark):
    shrink = np.sqrt(252 * (len(x) - 1) / len(x))  # skfolio divides by T − 1
    downside = shrink * measures.semi_deviation(x, min_acceptable_return=0)
    return {
        "return": 252 * measures.mean(x),
        "log_return": 252 * np.log(stats.gmean(1 + x)),
        "wealth": np.prod(1 + x),
        "profit": np.prod(1 + x) - 1,
        "sharpe": (252 * x.mean() - 0.03) / (np.sqrt(252) * stats.tstd(x)),
        "sortino": (252 * x.mean() - 0.03) / downside,
        "variance": 252 * measures.variance(x),
        "volatility": np.sqrt(252) * measures.standard_deviation(x),
        "downside_risk": downside,
        "downside_risk:0.001": shrink * measures.semi_deviation(x, min_acceptable_return=0.001),
        "semideviation": shrink * measures.semi_deviation(x),
        "value_at_risk": -np.quantile(x, 0.05, method="inverted_cdf"),
        "value_at_risk:0.9": -np.quantile(x, 0.1, method="inverted_cdf"),
        "cvar": measures.cvar(x),
        "cvar:0.99": measures.cvar(x, beta=0.99),
        "max_drawdown": measures.max_drawdown(measures.get_drawdowns(np.r_[0, x], compounded=True)),
        "mad": measures.mean_absolute_deviation(x),
        "worst_loss": measures.worst_realization(x),
        "cdar": measures.cdar(measures.get_drawdowns(x, compounded=False)),
        "tracking_error": np.sqrt(252) * stats.tstd(x - benchmark),
        "skewness": stats.skew(x),
        "kurtosis": stats.kurtosis(x, fisher=False),
        "beta_gap": abs(stats.linregress(benchmark, x).slope - 1),
        "beta_gap:0.2": abs(stats.linregress(benchmark, x).slope - 0.2),
    }


@pytest.mark.parametrize("name", [x for x in OF_SERIES if get_objective(x).bundle is None])
def test_values_agree_with_scipy_and_skfolio(name, sample, weights):
    returns = random_returns(1, bars=333)
    expected = [peer_values(returns @ w, returns.mean(axis=1))[name] for w in weights]
    objective = get_objective(name)
    np.testing.assert_allclose(objective.value(Batch(sample, weights)), expected, rtol=1e-9)
    from_series = Batch(sample, series=weights @ returns.T)
    np.testing.assert_allclose(objective.value(from_series), expected, rtol=1e-9)


def differences(value, at, step=1e-7):
    nudges = step * np.eye(at.shape[1])
    return np.array([(value(row + nudges) - value(row - nudges)) / (2 * step) for row in at])


@pytest.mark.parametrize("horizon", [1, 5])
@pytest.mark.parametrize("name", NAMES)
def test_gradients_agree_with_finite_differences(name, horizon, sample, weights):
    objective, batch = over_horizon(get_objective(name), horizon), Batch(sample, weights)
    expected = differences(lambda w: objective.value(Batch(sample, w)), weights)
    found = objective.gradient(batch).in_weights(batch)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("name", OF_SERIES)
def test_gradients_in_the_series_agree_with_finite_differences(name, sample, weights):
    objective, series = get_objective(name), weights @ sample.returns.T
    batch = Batch(sample, series=series)
    expected = differences(lambda x: objective.value(Batch(sample, series=x)), series, step=1e-8)
    found = objective.gradient(batch).in_series(batch)
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("name", ["return", "variance", "volatility", "sharpe"])
def test_stated_moments_have_gradients_too(name, weights):
    returns = pd.DataFrame(random_returns(2))
    sample = Sample.of_moments(mofin.Moments(returns.mean(), returns.cov(), risk_free=1e-4))
    objective, batch = get_objective(name), Batch(sample, weights)
    expected = differences(lambda w: objective.value(Batch(sample, w)), weights)
    np.testing.assert_allclose(objective.gradient(batch).in_weights(batch), expected, rtol=1e-5)


def test_the_tail_of_100_bars_is_exactly_five():
    returns = np.random.default_rng(0).permutation(np.arange(-50, 50) / 1000)
    assert value_of("value_at_risk", returns) == pytest.approx(0.046)
    assert value_of("cvar", returns) == pytest.approx(0.048)


@pytest.mark.parametrize("bars", [2, 7, 19, 20, 21, 130])
def test_cvar_is_the_minimum_that_defines_it(bars):
    returns = random_returns(bars, bars, 1)[:, 0]
    assert value_of("cvar", returns) == pytest.approx(RISKS["cvar"](returns))


def test_a_drawdown_may_start_at_the_first_price():
    assert value_of("max_drawdown", [-0.1, -0.1, 0.5, -0.05]) == pytest.approx(0.19)


def test_ruin_is_final():
    sample = Sample(pd.Index(["A"]), 252, np.zeros((3, 1)))
    batch = Batch(sample, series=np.array([[-1.5, -3.0, 0.1]]))
    values = [
        get_objective(name).value(batch)[0] for name in ("wealth", "max_drawdown", "log_return")
    ]
    assert values == [0, 1, -np.inf]


@pytest.mark.parametrize("name", ["sharpe", "sortino", "skewness", "kurtosis"])
def test_no_risk_gives_no_ratio(name):
    assert np.isnan(value_of(name, np.full(50, 0.0002)))


def test_a_series_of_rates_is_averaged_over_the_bars():
    returns = [0.01, -0.02, 0.03, 0.0]
    rates = pd.Series([0.02, 0.06], pd.to_datetime(["2019-12-01", "2020-01-07"]))
    expected = (252 * 0.005 - 0.03) / (np.std(returns, ddof=1) * np.sqrt(252))
    assert value_of("sharpe", returns, risk_free=rates) == pytest.approx(expected)


def test_liquidity_uses_quoted_prices_and_the_size_of_positions():
    close = prices_from(np.zeros((2, 2)), "AB")
    volume = pd.DataFrame({"A": [1, 2, 90], "B": [10, 10, 10]}, index=close.index)
    sample = sample_of(mofin.Market(close, volume=volume, unadjusted=2 * close), ALL_NEEDS)
    found = get_objective("liquidity").value(Batch(sample, np.array([[1.5, -0.5]])))
    assert found == pytest.approx([1.5 * 400 + 0.5 * 2000])


def test_beta_is_measured_against_the_benchmark_on_shared_dates():
    index = random_returns(0, assets=1)
    prices = prices_from(np.hstack([2 * index, index / 2]), "AB")
    market = mofin.load(prices, benchmark=prices_from(index)["S0"].iloc[3:])
    sample = sample_of(market, [Need.BENCHMARK])
    assert get_objective("beta_gap").value(Batch(sample, np.eye(2))) == pytest.approx([1, 0.5])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("var", "'variance' or 'value_at_risk'"),
        ("VaR:0.99", "'variance' or 'value_at_risk'"),
        ("volatilty", "Did you mean 'volatility'"),
        ("cvar:95", "between 0.5 and 1"),
        ("cvar:0.05", "as in 'cvar:0.95'"),
        ("cvar:nan", "between 0.5 and 1"),
        ("return:2", "takes no parameter"),
        ("cvar,cvar:0.95", "listed twice"),
    ],
)
def test_bad_names_say_what_is_wrong(typed, message):
    with pytest.raises(ValueError, match=message):
        resolve_objectives(typed)


def test_an_unknown_name_has_its_own_type_of_error():
    with pytest.raises(UnknownNameError):
        get_objective("volatilty")


def test_a_users_function_cannot_disturb_other_objectives(sample, weights):
    def median(x):
        x.sort(axis=-1)
        return x[:, x.shape[1] // 2]

    batch = Batch(sample, weights)
    expected = np.median(batch.series, axis=1)
    np.testing.assert_array_equal(mofin.Objective("median", median, "max").value(batch), expected)
    np.testing.assert_array_equal(batch.series, weights @ sample.returns.T)


def test_a_function_that_is_not_batched_is_explained(sample, weights):
    with pytest.raises(ValueError, match="axis=-1"):
        mofin.Objective("mean", np.mean, "max").value(Batch(sample, weights))
