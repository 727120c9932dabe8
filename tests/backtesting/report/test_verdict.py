import numpy as np

import mofin
from mofin.backtesting import compare_with_baselines, verdict
from tests.helpers import prices_from


def verdict_of(returns, weights, **market):
    prices = mofin.load(prices_from(returns), **market)
    result = mofin.backtest(prices, mofin.portfolio.ConstantMix(weights, every=1))
    return verdict(result, compare_with_baselines(result)), result


def noise(means, deviation=0.01, bars=500):
    return np.random.default_rng(0).normal(means, deviation, (bars, len(means)))


def test_ruin_is_the_verdict_whatever_the_sharpe_ratio():
    returns = noise([0.004, -0.004], 0.004)
    returns[-5, 0] = -0.3
    text, result = verdict_of(returns, {"S0": 4})
    assert result.ruined
    assert text.startswith("The account was ruined on")
    assert "luck" not in text


def test_return_and_risk_are_stated_beside_equal_weights():
    text, result = verdict_of(noise([0.002, 0]), {"S0": 1})
    cagr, volatility, fall = result.summary()[["cagr", "volatility", "max_drawdown"]]
    assert f"{cagr:.1%} a year at {volatility:.1%} volatility, and fell {fall:.1%}" in text
    assert "Equal weight made" in text
    assert "above equal weight's" in text


def test_a_neutral_book_is_judged_against_cash():
    text, result = verdict_of(noise([0.004, 0.001]), {"S0": 0.5, "S1": -0.5}, risk_free=0.02)
    assert "against cash, at 2.0% a year" in text
    assert f"Sharpe ratio is {result.summary()['sharpe']:.2f}" in text
    assert "more than luck explains" in text
    assert "equal weight" not in text.lower()


def test_a_130_30_book_is_not_neutral():
    assert "equal weight's" in verdict_of(noise([0.002, 0.001]), {"S0": 1.3, "S1": -0.3})[0]


def test_losing_with_more_risk_is_no_merit():
    text, _ = verdict_of(noise([-0.003, -0.003], [0.03, 0.002]), {"S0": 1})
    assert "do not rank them" in text


def test_a_comparison_names_the_ruined():
    returns = noise([0.004, 0], 0.004)
    returns[-5, 0] = -0.3
    prices = prices_from(returns)
    levered = mofin.backtest(prices, mofin.portfolio.ConstantMix({"S0": 4}, every=1))
    comparison = mofin.compare({"levered": levered, "plain": mofin.backtest(prices, {"S1": 1})})
    assert "Ruined: levered, whatever the ratios say" in repr(comparison)
    assert "levered" in comparison.page().blocks[0].items["Ruined"]
