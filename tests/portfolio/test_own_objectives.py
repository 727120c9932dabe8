"""A user's own objective behaves the same whatever it is called, a built-in's name included."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, Estimates, Forecast, Margin, Objective, Score
from mofin.core import NoteKind, kind_of
from mofin.objectives import VOCABULARY, Batch, sample_of
from mofin.portfolio import Mandate, Rebalance
from tests.helpers import random_prices

PRICES = random_prices(assets=3)
QUICK = {"points": 6, "effort": 0.02}
# Each is tried beside the built-in volatility, whose name it therefore cannot share.
TAKEN_NAMES = [name for name in [*VOCABULARY, "margin_use"] if name != "volatility"]


def mean_return(name):
    return Objective(
        name,
        lambda x: x.mean(axis=-1),
        "max",
        gradient=lambda x: np.full_like(x, 1 / x.shape[-1]),
    )


@pytest.mark.parametrize("name", TAKEN_NAMES)
def test_a_forecast_calls_it_on_each_periods_scenarios(name):
    forecast = Forecast("mean", periods=2, step=1)
    mandate = Mandate([mean_return(name), "volatility"], forecast=forecast)
    problem = mandate.problem(sample_of(mofin.Market(PRICES)), None)
    first_asset_then_last = np.array([[1.0, 0, 0, 0, 0, 1]])
    (value,) = problem.objectives[0].value(Batch(problem.sample, first_asset_then_last))
    assert value == pytest.approx(PRICES.pct_change().mean().iloc[[0, 2]].mean())


def test_a_forecasts_front_is_the_same_for_one_called_profit():
    def front(name):
        forecast = Forecast("mean", periods=2, step=1)
        return mofin.frontier(PRICES, [mean_return(name), "variance"], forecast=forecast, **QUICK)

    called_profit = front("profit")
    called_mine = front("mine")
    np.testing.assert_array_equal(called_profit.scores, called_mine.scores)
    assert called_profit.notes == called_mine.notes


@pytest.mark.parametrize("name", TAKEN_NAMES)
def test_it_reads_estimates_only_through_the_scenarios(name):
    shrunk = {"mean": "shrunk", "covariance": "ledoit_wolf"}
    (on_bars,) = Estimates(**shrunk).cautions([mean_return(name)])
    assert on_bars.startswith(f"Behind {name} are the real returns, moved")
    estimates = Estimates(**shrunk, scenarios="historical")
    _, on_means, on_covariance = estimates.cautions([mean_return(name)])
    assert on_means.startswith("The expected returns change nothing")
    assert on_covariance.startswith("The covariance estimate changes nothing")


@pytest.mark.parametrize("name", ["sharpe", "skewness", "margin_use", "gross_exposure"])
def test_on_margin_it_may_gain_from_investing_more(name):
    borrowing = Constraints(margin=mofin.DebtMargin(), max_weight=3)
    front = mofin.frontier(
        PRICES, [mean_return(name), "volatility"], constraints=borrowing, **QUICK
    )
    assert front.solutions.sum(axis=1).max() > 2
    assert name in front.tables["knees"].table


def test_a_limit_on_one_called_margin_use_is_described():
    constraints = Constraints(margin=Margin(), limits={mean_return("margin_use"): 0.001})
    description = Mandate("return,volatility", constraints).describe()
    assert description.endswith("; margin_use at least 0.001")


@pytest.mark.parametrize("is_a_column", [True, False])
def test_a_limit_on_one_called_turnover_binds_the_first_purchase(is_a_column):
    own = Score("turnover", {"S0": 1, "S1": 0, "S2": 0}, "min")
    objectives = [own, "volatility"] if is_a_column else ["return", "volatility"]
    limits = {"turnover" if is_a_column else own: 0.05}
    constraints = Constraints(max_turnover=0.1, limits=limits)
    strategy = Rebalance(objectives, choose="volatility", constraints=constraints, lookback=100)
    targets = mofin.backtest(PRICES, strategy, costs=mofin.Costs.none()).weights
    first_purchase = targets[targets.sum(axis=1) > 0].iloc[0]
    assert first_purchase["S0"] == pytest.approx(0.05)


def test_the_built_in_turnover_does_not_bind_the_first_purchase_in_any_spelling():
    mandate = Mandate("return,volatility", Constraints(limits={"Turnover": 0.1, "cvar": 0.05}))
    assert [str(limit) for limit in mandate.from_cash().limits] == ["cvar at most 0.05"]


def test_two_without_gradients_may_share_a_name():
    def front(limit_name):
        loss_rate = Objective("losses", lambda x: (x < 0).mean(axis=-1), "min")
        mean_loss = Objective(limit_name, lambda x: np.maximum(-x, 0).mean(axis=-1), "min")
        constraints = Constraints(limits={mean_loss: 0.003})
        return mofin.frontier(PRICES, ["return", loss_rate], constraints=constraints, **QUICK)

    pd.testing.assert_frame_equal(front("losses").solutions, front("other").solutions)


@pytest.mark.parametrize("forecast", [None, Forecast()])
def test_fixed_scores_are_hindsight_under_a_forecast_too(forecast):
    rating = Score("rating", {"S0": 1, "S1": 2, "S2": 3})
    (caution,) = Rebalance([rating, "volatility"], forecast=forecast).cautions()
    assert caution.startswith("The same rating served on every date")
    assert kind_of(caution) is NoteKind.HINDSIGHT
