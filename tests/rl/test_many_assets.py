"""What the default agents learn on many assets, where the truth is planted or the market real."""

import numpy as np
import pytest

import mofin
from mofin.market.synthetic import autoregressive
from mofin.rl import Outcome
from tests.rl import many_assets as planted

METHODS = ["direct", "ppo"]


def test_the_one_true_signal_is_found_among_eight():
    market = planted.one_signal_of_eight(10, seed=0, bars=2500).market
    agent = mofin.rl.train(market, method="direct", short=True, costs=mofin.Costs.none())
    strongest = agent.inputs.iloc[0]
    assert strongest["input"].startswith("signal s5")
    assert strongest["direction"] == "with"
    assert strongest["share"] > 0.6


def test_a_signal_that_turns_on_the_validation_bars_is_not_trusted():
    market = planted.one_signal_of_eight(10, seed=0, bars=2500).market
    signal = market.signals["s5"].copy()
    signal.iloc[1500:] *= -1
    turned = mofin.load(market.close, signals={"value": signal})
    agent = mofin.rl.train(turned, method="direct", short=True, costs=mofin.Costs.none())
    assert agent.outcome is Outcome.PLAIN
    assert not agent.inputs["input"].str.contains("signal").any()


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "make",
    [
        lambda: planted.reversal(50, seed=0),
        lambda: planted.one_signal_of_eight(50, seed=0),
        lambda: planted.lead_lag(10, seed=0),
        lambda: planted.own_autocorrelation(seed=1),
    ],
    ids=["reversal", "signal", "lead and lag", "autocorrelation"],
)
def test_most_of_the_best_sharpe_ratio_is_reached(make, method):
    assert planted.share_of_best(make(), method, seed=0) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_volatility_is_timed_and_noise_is_not_traded(method):
    assert planted.share_of_timing(1, method, seed=0) > 0.8
    assert planted.turnover_on_noise(method, seed=0) < 2.5  # equal weight's own is about 1.6


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_an_invested_agent_for_variance_matches_least_variance(method):
    market = mofin.load("sample:stocks", start="2005")
    agent = mofin.rl.train(market, ["variance"], method=method, constraints=mofin.Constraints())
    result = agent.test(market)
    exact = mofin.backtest(
        market, mofin.portfolio.Rebalance(choose="volatility"), start=result.equity.index[0]
    )
    assert result.summary()["volatility"] < 1.05 * exact.summary()["volatility"]


@pytest.mark.slow
def test_a_front_of_stocks_runs_from_cash_to_fully_invested():
    market = mofin.load("sample:stocks", start="2010")
    front = mofin.rl.frontier(market, ["return", "cvar"], points=7)
    exposures = front.details["test gross_exposure"].to_numpy()
    assert len(front) >= 6
    assert exposures[0] == 0
    assert exposures[-1] > 0.9
    assert (np.diff(front.holdout["cvar"]) > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "short", "margin"),
    [("direct", False, 0.5), ("direct", True, 0.8), ("ppo", False, 0.4)],
)
def test_the_real_reversal_on_the_nyse_is_found(test_data, method, short, margin):
    market = mofin.load(test_data / "nyse_1962_1984.csv.gz")
    result = mofin.rl.train(market, method=method, short=short, test=0.4).test(market)
    equal_weight = result.baselines["equal weight"].pct_change().dropna()
    assert planted.sharpe_of(result.returns) > planted.sharpe_of(equal_weight) + margin


def test_a_fund_of_bills_does_not_crowd_out_a_signal():
    prices = autoregressive(600, (0.8, -0.8)).close
    bills = 100 * np.cumprod(1.0001 + 1e-4 * np.random.default_rng(0).standard_normal(len(prices)))
    without, beside = (
        mofin.rl.train(market, method="direct").test(market).summary()["cagr"]
        for market in (prices, prices.assign(BILLS=bills))
    )
    assert beside > without / 2 > 0.1
