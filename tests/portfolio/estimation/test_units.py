"""Stated numbers that are plainly not annual fractions are refused, and no others."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Estimates
from mofin.objectives import Sample

VOLATILITIES = pd.Series({"A": 0.2, "B": 0.3, "C": 0.25, "BOND": 0.05, "BILL": 0.003})
MEANS = pd.Series({"A": 0.08, "B": 0.12, "C": 0.1, "BOND": 0.03, "BILL": 0.02})


def sample_of(year, tickers=VOLATILITIES.index):
    noise = np.random.default_rng(0).standard_normal((6 * year, len(tickers)))
    noise -= noise.mean(axis=0)
    returns = MEANS[tickers].values / year + noise * VOLATILITIES[tickers].values / year**0.5
    return Sample(pd.Index(tickers), year, returns)


def covariance_of(sample):
    return pd.DataFrame(np.cov(sample.returns.T), sample.tickers, sample.tickers)


@pytest.mark.parametrize("year", [4, 12, 52, 252, 8760])
@pytest.mark.parametrize("tickers", [VOLATILITIES.index, ["BOND", "BILL"]])
def test_per_bar_and_percent_are_refused_on_any_bars(year, tickers):
    sample = sample_of(year, tickers)
    per_bar = covariance_of(sample)
    mistakes = [
        ({"covariance": per_bar}, "not annual"),
        ({"covariance": per_bar * year * 100}, "percentages"),
        ({"covariance": per_bar * year * 1e4}, "percentages"),
        ({"mean": MEANS / year}, "not annual"),
        ({"mean": MEANS * 100}, "Write fractions"),
    ]
    for stated, message in mistakes:
        with pytest.raises(mofin.DataError, match=message):
            Estimates(**stated).apply(sample)
    found = Estimates(covariance=per_bar * year, mean=MEANS).apply(sample)
    np.testing.assert_allclose(found.mean, MEANS[tickers] / year)


@pytest.mark.parametrize(
    "stated",
    [
        {"covariance": covariance_of(sample_of(252)) * 21},  # monthly
        {"covariance": covariance_of(sample_of(252)) * 1e4},  # daily, in percent
        {"mean": dict.fromkeys(MEANS.index, 0.0003) | {"BOND": 0.0001}},
        {"views": "A = 0.04%"},
        {"views": {"A": 0.0004}},
        {"views": "BOND = 0.8"},
    ],
)
def test_other_plain_mistakes(stated):
    with pytest.raises(mofin.DataError):
        Estimates(**stated).apply(sample_of(252))


@pytest.mark.parametrize("year", [12, 52, 252])
@pytest.mark.parametrize(
    "mean",
    [
        [0, 0, 0, 0, 0],
        [0.01, -0.005, 0.02, 0, 0],
        [0.001, -0.001, 0, 0, 0],
        [0.004, 0.003, 0.002, 0.001, 0],
        [0.02, 0.02, 0.02, 0.02, 0.02],
        [0, 0, 0, 0.001, 0.0002],
        [0.6, 0.9, -0.3, 0.05, 0.05],
    ],
)
def test_modest_alphas_and_bold_forecasts_pass(year, mean):
    found = Estimates(mean=pd.Series(mean, MEANS.index)).apply(sample_of(year))
    np.testing.assert_allclose(found.mean * year, mean)


@pytest.mark.parametrize(
    "view", ["A = 0", "A = 0.1%", "A - B = 0.02%", "BILL = 0.01%", "BILL = 0.05", "BOND = 80%"]
)
def test_small_or_plainly_meant_views_pass(view):
    assert Estimates(views=view).apply(sample_of(252)).stated_mean is not None


def test_moments_are_taken_as_given():
    sample = sample_of(252)
    moments = mofin.Moments(MEANS, covariance_of(sample) * 252)
    stated = Estimates(mean=MEANS * 100, covariance=covariance_of(sample), views="A = 8")
    assert len(mofin.frontier(moments, estimates=stated, points=3)) == 3


@pytest.mark.parametrize("tickers", [["SPY", "QQQ", "EEM"], ["SHY", "TLT", "IEF", "LQD"]])
def test_long_run_figures_pass_in_every_crash_and_calm(test_data, tickers):
    prices = pd.read_csv(test_data / "etfs.csv.gz", index_col=0, parse_dates=True)
    returns = prices[tickers].dropna().pct_change().dropna()
    stated = Estimates(mean=returns.mean() * 252, covariance=returns.cov() * 252)
    for bars in (20, 60, 252):
        for end in range(bars, len(returns), 21):
            window = Sample(returns.columns, 252, returns.to_numpy()[end - bars : end])
            np.testing.assert_allclose(stated.apply(window).mean, returns.mean())
