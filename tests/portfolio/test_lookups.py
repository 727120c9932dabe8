"""A new estimator, model or method is one class and one entry, and unknown names are refused."""

import numpy as np
import pytest

import mofin
from mofin.core import NoteKind, kind_of
from mofin.forecasting import MODELS
from mofin.forecasting.models import Model
from mofin.portfolio import COVARIANCES, MEANS, METHODS, Rebalance
from mofin.portfolio.estimation.base import Estimate
from mofin.portfolio.estimation.covariance import CovarianceEstimator
from mofin.portfolio.estimation.expected_returns import MeanEstimator
from mofin.portfolio.optimizers.dispatch import Method
from mofin.portfolio.problem import Solution
from tests.helpers import random_prices

PRICES = random_prices(assets=3)
RETURNS = PRICES.pct_change().dropna()


class Diagonal(CovarianceEstimator):
    name = "diagonal"

    def estimate(self, sample):
        return Estimate(np.diag(sample.returns.var(axis=0)), ("Correlations are ignored.",))

    def describe(self, of_moments):
        return "variances alone"


class Median(MeanEstimator):
    name = "median"

    def estimate(self, sample):
        return Estimate(np.median(sample.returns, axis=0))

    def describe(self, of_moments):
        return "medians"


class LastPeriod(Model):
    name = "last"

    def predict(self, inputs, targets, later_inputs, settings):
        return np.repeat(later_inputs[..., -1:], settings.periods, axis=2)


class SingleAssets(Method):
    def solve(self, problem, settings):
        return Solution(np.eye(problem.feasible_set.dimension), False, "each asset alone")


def test_a_new_covariance_and_a_new_mean(monkeypatch):
    monkeypatch.setitem(COVARIANCES, Diagonal.name, Diagonal)
    monkeypatch.setitem(MEANS, Median.name, Median)
    estimates = mofin.Estimates(covariance="diagonal", mean="median")
    front = mofin.frontier(PRICES, estimates=estimates, points=3)
    precisions = 1 / RETURNS.var()
    np.testing.assert_allclose(front.choose("volatility"), precisions / precisions.sum(), atol=1e-6)
    assert front.scores["return"].max() == pytest.approx(252 * RETURNS.median().max())
    assert front.facts["Estimates"] == "medians; variances alone"
    assert front.notes[0] == "Correlations are ignored."
    assert kind_of(front.notes[0]) is NoteKind.METHOD

    with pytest.raises(ValueError, match="diagonal"):
        mofin.Estimates(covariance="diagnal")
    moments = mofin.Moments(252 * RETURNS.mean(), 252 * RETURNS.cov())
    with pytest.raises(mofin.DataError, match="not enough for diagonal, median"):
        mofin.frontier(moments, estimates=estimates)


def test_a_new_forecast_model(monkeypatch):
    monkeypatch.setitem(MODELS, LastPeriod.name, LastPeriod)
    forecast = mofin.Forecast("last", periods=1, step=1)
    front = mofin.frontier(PRICES, forecast=forecast, costs=mofin.Costs.none(), points=3)
    assert front.scores["wealth"].max() == pytest.approx(1 + RETURNS.iloc[-1].max())
    assert front.facts["Forecast"] == "last, for 1 period of 1 day"


def test_a_new_method(monkeypatch):
    monkeypatch.setitem(METHODS, "singles", SingleAssets())
    assert mofin.frontier(PRICES, method="singles").facts["Method"].startswith("each asset alone")
    weights = Rebalance(choose="volatility", method="singles").fit(mofin.Market(PRICES))
    assert weights[RETURNS.std().idxmin()] == 1


@pytest.mark.parametrize(
    "make",
    [
        lambda: mofin.Estimates(covariance="unheard_of"),
        lambda: mofin.Estimates(mean="unheard_of"),
        lambda: mofin.Forecast("unheard_of"),
        lambda: Rebalance(method="unheard_of"),
    ],
)
def test_an_unknown_name_is_refused_before_any_data_is_read(make):
    with pytest.raises(ValueError, match=r"Unknown \w+ 'unheard_of'"):
        make()
