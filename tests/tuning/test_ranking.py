import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.tuning import tune

DATES = pd.bdate_range("2020", periods=120)


def holding(returns, ticker, weight=1.0):
    prices = 100 * (1 + pd.DataFrame(returns, DATES)).cumprod()
    weights = pd.DataFrame({ticker: weight}, DATES[:1])
    return mofin.backtest(prices, weights, costs=mofin.Costs(0, 0))


@pytest.mark.parametrize("ratio", ["sharpe", "sortino", "probabilistic_sharpe", "calmar"])
@pytest.mark.parametrize("gives_summary", [False, True])
def test_of_equal_losers_the_calm_one_wins(ratio, gives_summary, tmp_path):
    swings = np.tile(np.repeat([1, -1], 10), 6)
    log_returns = {"CALM": 0.002 * swings - 0.001, "WILD": 0.02 * swings - 0.001}
    returns = {ticker: np.expm1(logs) for ticker, logs in log_returns.items()}
    results = {ticker: holding(returns, ticker) for ticker in returns}
    assert results["CALM"].summary()["sharpe"] < results["WILD"].summary()["sharpe"] < 0

    def function(ticker):
        return results[ticker].summary() if gives_summary else results[ticker]

    for _ in range(2):  # the second reads them from the study
        space = {"ticker": ["WILD", "CALM"]}
        front = tune(function, space, [ratio, "volatility"], storage=tmp_path / "study.db")
        assert front.solutions["ticker"].tolist() == ["CALM"]
        assert front.scores.loc[0, ratio] == pytest.approx(results["CALM"].summary()[ratio])


@pytest.mark.parametrize("method", ["ehvi", "motpe"])
def test_the_search_does_not_chase_risk(method):
    def function(risk):
        return {"sharpe": -0.05 / risk, "volatility": risk, "cost": 1 + risk / 1000}

    aims = {"sharpe": "max", "cost": "min"}
    front = tune(function, {"risk": (0.1, 1.0)}, aims, trials=20, method=method)
    assert front.tables["trials"]["table"]["risk"][12:].median() < 0.35


@pytest.mark.parametrize("gives_summary", [False, True])
def test_a_ruined_trial_fails(gives_summary):
    returns = {"A": np.random.default_rng(0).normal(0, 0.01, 120), "B": np.full(120, -0.02)}
    returns["B"][100] = 20

    def function(ticker):
        result = holding(returns, ticker, 1.0 if ticker == "A" else -1.0)
        assert result.ruined == (ticker == "B")
        return result.summary() if gives_summary else result

    # The short's worst loss is one bar in a hundred, so its value at risk is a gain.
    front = tune(function, {"ticker": ["A", "B"]}, ["sharpe", "value_at_risk"])
    errors = front.tables["trials"]["table"].set_index("ticker")["error"]
    assert front.solutions["ticker"].tolist() == ["A"]
    assert errors.to_dict() == {"A": "", "B": "Its account was ruined."}
