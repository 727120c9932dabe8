import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import NoteKind, kind_of
from mofin.market.synthetic import autoregressive
from mofin.rl import Agent, Retrain, Reward, frontier, train
from mofin.rl.fronts.batch_backtest import batch_backtest
from tests.rl.learning import DIRECT, NETWORKS, QUICK, UnequalCosts


@pytest.fixture(scope="module", params=NETWORKS)
def network(request):
    return request.param


@pytest.fixture(scope="module")
def front(market, network):
    return frontier(market, "return,cvar,turnover", network=network, points=8, seeds=2, **QUICK)


def assert_rows_are_their_agents_backtests(front, market):
    for row in front.scores.index[[0, len(front) // 2, -1]]:
        agent = Agent.from_front(front, row)
        assert agent.preference == pytest.approx(front.solutions.loc[row].tolist())
        # A shared policy is scored on all that it learnt from, after 20 bars of warm-up.
        start = market.dates[20] if agent.config.network.is_shared else agent.periods["training"][1]
        seen = market.between(None, agent.periods["validation"][1])
        chosen_on = agent.test(seen, start=start, in_sample=True)
        for scores, result in ((front.scores, chosen_on), (front.holdout, agent.test(market))):
            expected = result.summary()[scores.columns]
            np.testing.assert_allclose(scores.loc[row], expected, rtol=1e-6, atol=1e-12)


@pytest.mark.slow
def test_rows_are_their_agents_backtests_also_after_loading(front, market, network, tmp_path):
    front.save(tmp_path)
    loaded = mofin.Front.load(tmp_path)
    assert_rows_are_their_agents_backtests(loaded, market)
    assert "Seeds" in loaded.report(tmp_path / "page.html").read_text()
    # Exact gradients of a shared policy draw nothing at random, so its seeds tie.
    assert set(front.details["seed"]) == ({0} if network == "shared" else {0, 1})


@pytest.mark.slow
@pytest.mark.parametrize(("method", "network"), [("ppo", None), ("ppo", "mlp"), ("dqn", None)])
def test_every_method_makes_a_front(market, method, network):
    one = market.select(["S1"])
    front = frontier(one, "log_return,variance", method=method, network=network, points=3, **QUICK)
    assert len(front) > 1
    assert_rows_are_their_agents_backtests(front, one)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "delay", "end"), [("ppo", 0, 800), ("ppo", 1, 830), ("direct", 0, 830)]
)
def test_that_holds_with_no_delay_and_across_a_long_hole(market, network, method, delay, end):
    prices = market.close.copy()
    prices.iloc[800:end, 1] = np.nan
    options = {"method": method, "network": network, "delay": delay}
    front = frontier(prices, "log_return,turnover", points=2, **options, **QUICK)
    assert front.scores["turnover"].max() > 10
    assert_rows_are_their_agents_backtests(front, mofin.load(prices))


def test_a_conditioned_front_may_hold_what_fell_in_training_and_rose_in_validation():
    drift = np.where(np.arange(900) < 540, -0.002, 0.004).cumsum()
    prices = autoregressive(900, (0,)).close.mul(np.exp(drift), axis=0)
    assert frontier(prices, network="mlp", steps=40_000).details["test gross_exposure"].max() > 0.9
    boldest = train(prices, method="direct", conditioned=True, steps=40_000).with_preference([1, 0])
    assert boldest.test(prices).weights.mean().item() > 0.9


@pytest.mark.slow
def test_test_bars_and_workers_change_nothing_that_is_chosen(front, market, network):
    changed = market.close.copy()
    changed.iloc[720:] *= np.random.default_rng(0).uniform(1, 1.1, (180, 2))
    changed = market.replace(close=changed)
    options = {"network": network, "points": 8, "seeds": 2, "n_jobs": 2}
    again = frontier(changed, "return,cvar,turnover", **options, **QUICK)
    pd.testing.assert_frame_equal(again.scores, front.scores, check_exact=True)
    assert not again.holdout.equals(front.holdout)


def test_static_portfolios_see_the_training_bars_and_pay_the_same_costs(market):
    seen = []

    def portfolios(past):
        seen.append(past.dates[-1])
        return pd.DataFrame({"S2": [0.3], "S1": [0.7]})

    front = frontier(market, "return,volatility", points=2, portfolios=portfolios, **QUICK)
    periods = Agent.from_front(front, 0).periods
    mix = mofin.portfolio.ConstantMix({"S1": 0.7, "S2": 0.3}, every=1)
    expected = mofin.backtest(market, mix, start=periods["validation"][1]).summary()
    assert seen == [periods["training"][1]]
    np.testing.assert_allclose(
        front.holdout_others["static portfolios"].iloc[0], expected[["return", "volatility"]]
    )


@pytest.mark.parametrize("delay", [0, 1])
def test_mixes_pay_what_the_ledger_charges_for_each_asset(market, delay):
    rules = {"costs": UnequalCosts(50, 50), "delay": delay}
    agent = train(market, "return,turnover", method="direct", steps=1, **rules)
    objectives = mofin.rl.objectives_for("direct", "return,turnover")
    result = batch_backtest(market, [agent], np.array([[0.7, 0.3]]), objectives, "test")
    mix = mofin.portfolio.ConstantMix({"S1": 0.7, "S2": 0.3}, every=1)
    expected = mofin.backtest(market, mix, start=agent.periods["validation"][1], **rules)
    assert expected.paid["S1"].sum() == 0 < expected.paid["S2"].sum()
    np.testing.assert_allclose(result.returns[1], expected.returns, atol=1e-12)
    np.testing.assert_allclose(result.scores[1], expected.summary()[["return", "turnover"]])


def test_what_came_of_every_training_is_said_of_each_agent():
    falling = autoregressive(600, (0,)).close.mul(0.98 ** np.arange(600), axis=0)
    front = frontier(falling, conditioned=False, points=2, steps=1)
    assert front.notes[-1].startswith("Each agent has learnt to do nothing")
    assert Agent.from_front(front, 0).outcome is mofin.rl.Outcome.IDLE
    assert NoteKind.UNSPECIFIED not in map(kind_of, front.notes)


def test_a_reward_with_no_objective_is_scored_by_its_mean(market):
    small = Reward("small", lambda step: -np.abs(step.weights).sum(axis=1))
    front = frontier(market, ["log_return", small], method="ppo", points=2, **QUICK)
    np.testing.assert_allclose(front.holdout["small"], -front.details["test gross_exposure"], 1e-5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: train(m, network="lstm"), ValueError, 'needs method="direct"'),
        (lambda m: train(m, conditioned=True), ValueError, "all preferences"),
        (lambda m: train(m, method="dqn"), ValueError, "one asset"),
        (lambda m: train(m, method="direct", discrete=True), ValueError, "no gradient"),
        (lambda m: train(m, "return,half_life", method="direct"), ValueError, "half_life cannot"),
        (lambda m: train(m, "return_low", method="direct"), ValueError, "return_low cannot"),
        (lambda m: train(m, "trapezoid_risk", method="direct"), ValueError, "risk cannot"),
        (lambda m: train(m, **DIRECT).with_preference([1, 2]), ValueError, "conditioned=True"),
        (lambda m: frontier(m, "sharpe"), ValueError, "at least 2"),
        (lambda m: frontier(m, test=0), ValueError, "test must be above zero"),
        (lambda m: frontier(m, test=0.001), mofin.DataError, "1 dates to test on"),
        (lambda m: train(m, population=3), ValueError, "needs balance"),
        (lambda m: train(m, short="no"), TypeError, "True or False"),
        (lambda m: Retrain(windw=5), TypeError, "windw"),
        (lambda m: Agent.from_front(mofin.frontier(m), 0), mofin.DataError, "no agents"),
    ],
)
def test_bad_arguments(market, call, error, message):
    with pytest.raises(error, match=message):
        call(market)
