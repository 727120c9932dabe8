import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints
from mofin.portfolio import OPTIMIZERS, ConstantMix, RiskParity, optimized_front


def test_the_weights_know_their_date_and_rate(stocks):
    weights = mofin.optimize(stocks.between("2018", "2020"), "hrp")
    assert weights.attrs["risk_free"] == 0
    assert pd.Timestamp(weights.attrs["chosen_until"]) == pd.Timestamp("2020-12-31")
    notes = mofin.backtest(stocks, ConstantMix(weights)).notes
    assert any("on prices up to 2020-12-31" in note for note in notes)


def test_orders_buy_the_weights(stocks):
    weights = mofin.optimize(stocks, "risk_parity")
    orders = mofin.orders(stocks, weights, cash=1e8)
    np.testing.assert_allclose(orders["weight"][weights.index], weights, atol=2e-4)


def test_only_a_portfolio_that_reads_means_is_warned_of_them(stocks):
    def is_warned(name):
        return any(
            "historical means" in note for note in mofin.optimize(stocks, name).attrs["notes"]
        )

    assert [name for name in OPTIMIZERS if is_warned(name)] == ["max_sharpe"]


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize(
    "estimates", ["forward", mofin.Estimates(covariance="ledoit_wolf")], ids=["forward", "shrunk"]
)
def test_estimates_reach_every_optimizer(stocks, name, estimates):
    given = []

    def keep(inputs):
        given.append(mofin.Moments(inputs.mean, inputs.covariance, risk_free=inputs.risk_free))
        return {"KO": 1}

    mofin.optimize(stocks, keep, estimates=estimates)
    weights = mofin.optimize(stocks, name, estimates=estimates)
    np.testing.assert_allclose(weights, mofin.optimize(given[0], name), atol=1e-6)
    assert np.abs(weights - mofin.optimize(stocks, name)).max() > 1e-5


def test_a_late_listing_is_dropped_or_trimmed_to(stocks):
    prices = stocks.close.copy()
    prices.loc[:"2020", "AMD"] = np.nan
    with pytest.raises(mofin.DataError, match="AMD"):
        mofin.optimize(prices, "risk_parity", missing="error")
    budgets = {"AMD": 3, "*": 1}
    dropped = mofin.optimize(prices, "risk_parity", missing="drop", budgets=budgets)
    np.testing.assert_allclose(dropped, mofin.optimize(prices.drop(columns="AMD"), "risk_parity"))
    assert any("AMD" in note for note in dropped.attrs["notes"])
    trimmed = mofin.optimize(prices, "risk_parity", missing="trim")
    np.testing.assert_allclose(trimmed, mofin.optimize(prices.loc["2021":], "risk_parity"))


def test_a_cash_like_fund_is_not_the_best_sharpe_ratio_and_is_pointed_out_elsewhere(stocks):
    returns = np.random.default_rng(0).normal(0.03 / 252, 0.0008, len(stocks.dates))
    prices = stocks.close.assign(BILLS=100 * np.cumprod(1 + returns))
    assert mofin.optimize(prices, "max_sharpe")["BILLS"] < 0.01
    assert any(
        "BILLS, which is nearly cash" in note
        for note in mofin.optimize(prices, "hrp").attrs["notes"]
    )


def test_a_front_of_one_row_is_fitted_without_its_holdout(stocks):
    front = optimized_front(stocks, "max_sharpe", holdout="2022-01-01")
    expected = mofin.optimize(stocks.between("2018", "2021"), "max_sharpe")
    np.testing.assert_allclose(front.chosen_solution(), expected)
    assert len(front.holdout) == 1


@pytest.mark.parametrize(
    ("name", "settings", "error", "words"),
    [
        ("risk_party", {}, ValueError, "risk_parity"),
        ("hrp", {"linkage": "wart"}, ValueError, "ward"),
        ("hrp", {"budgets": {"KO": 1}}, ValueError, "hrp takes no budgets"),
        (RiskParity(), {"linkage": "ward"}, ValueError, "goes with an optimizer's name"),
        (RiskParity, {}, TypeError, "an object such as"),
        ("risk_parity", {"budgets": [1, 2]}, TypeError, "by ticker"),
    ],
)
def test_mistaken_arguments_are_named(stocks, name, settings, error, words):
    with pytest.raises(error, match=words):
        mofin.optimize(stocks, name, **settings)


def test_an_own_function_gets_annual_inputs_that_it_may_change(stocks):
    returns = stocks.close.pct_change().iloc[1:]

    def inverse_variance(inputs):
        np.testing.assert_allclose(inputs.mean, returns.mean() * 252)
        np.testing.assert_allclose(inputs.covariance, returns.cov() * 252)
        weights = 1 / inputs.returns.var()
        inputs.max_weight[:] = 0
        return (weights / weights.sum()).sort_values()

    weights = mofin.optimize(stocks, inverse_variance)
    np.testing.assert_allclose(weights, 1 / returns.var() / (1 / returns.var()).sum())


def test_a_solvers_rounding_is_cleared(stocks):
    weights = mofin.optimize(stocks, lambda _: {"KO": 0.5, "PEP": 0.5 + 1e-7, "AMD": -1e-8})
    assert weights.min() == 0
    assert weights.sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(
    ("answer", "settings", "words"),
    [
        ({"KO": 0.5}, {}, r"sum to 0\.5"),
        ({"KO": 1.5, "PEP": -0.5}, {}, r"KO a weight of 1\.5"),
        ({"KO": np.nan}, {}, "no finite weight to KO"),
        ({"COKE": 1}, {}, "COKE"),
        (None, {}, "must return weights"),
        ([1, 0], {}, "20 numbers"),
        ({"KO": 1}, {"groups": {"KO": "x"}, "group_limits": {"x": (0, 0.5)}}, "x a weight of 1"),
        ({"KO": 1}, {"min_assets": 2}, "number or least size"),
        ({"AMD": 1}, {"limits": {"volatility": 0.2}}, "broke the limit volatility"),
    ],
)
def test_an_own_functions_answer_is_checked(stocks, answer, settings, words):
    with pytest.raises((ValueError, TypeError), match=words):
        mofin.optimize(stocks, lambda _: answer, constraints=Constraints(**settings))
