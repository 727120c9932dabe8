import numpy as np
import pytest

import mofin
from mofin.balancing import BALANCERS
from mofin.market.synthetic import autoregressive, trending
from mofin.rl import Reward, train
from tests.rl.learning import (
    FREE,
    NETWORKS,
    agents_of,
    best_sharpe,
    share_and_volatility,
    share_of_known_front,
    sharpe_at_lag,
    trained,
)


def test_the_known_best_is_near_its_closed_form():
    each = 0.25**2 / (1 - 0.25**2)
    proportional = 2 * each / np.sqrt(2 * each + 4 * each**2)  # for weights in proportion to means
    assert best_sharpe(True) == pytest.approx(np.sqrt(252) * proportional, rel=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_the_defaults_learn(seed):
    assert share_and_volatility(trained(seed))[0] >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("balance", BALANCERS)
def test_every_balancer_learns_and_follows_the_preference(balance):
    (even, _), (_, bold), (_, careful) = (
        share_and_volatility(trained(balance=balance, preference=[1 - x, x]))
        for x in (0.5, 0.2, 0.8)
    )
    assert even >= 0.85
    assert 0 < careful <= bold / 2


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ppo", "direct"])
def test_a_perceptron_learns(method):
    assert share_and_volatility(trained(method=method, network="mlp"))[0] >= 0.85


@pytest.mark.slow
def test_one_training_of_a_perceptron_spans_the_known_front():
    front = mofin.rl.frontier(autoregressive(), network="mlp", short=True, **FREE)
    assert 0.9 <= share_of_known_front(agents_of(front)) <= 1


@pytest.mark.slow
def test_long_only_learns():
    assert share_and_volatility(trained(short=False))[0] >= 0.8


@pytest.mark.slow
def test_with_costs_and_delay_a_slow_signal_beats_buy_and_hold():
    agent, fresh = train(trending(), short=True), trending(8000, seed=1)
    result = agent.test(fresh, in_sample=True)
    holding = mofin.backtest(fresh, mofin.portfolio.BuyAndHold()).summary()
    assert result.intervals().loc["sharpe", "low"] > max(holding["sharpe"], 0)


@pytest.mark.slow
@pytest.mark.parametrize("short", [False, True])
def test_on_noise_with_costs_it_does_not_churn(short):
    agent = train(autoregressive(5000, (0, 0, 0)), short=short)
    assert (
        agent.test(autoregressive(2000, (0, 0, 0), seed=1), in_sample=True).summary()["turnover"]
        < 2
    )


@pytest.mark.parametrize("network", NETWORKS)
def test_the_units_of_a_reward_do_not_matter(network):
    market = autoregressive(600, (0.8, -0.8))
    utilities = [
        train(
            market,
            ["log_return", Reward("risk", lambda step, unit=unit: -unit * step.returns**2)],
            network=network,
            steps=40_000,
        ).history["validation utility"]
        for unit in (1, 2.0**30)
    ]
    np.testing.assert_allclose(*utilities, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_direct_learns_and_one_training_spans_the_known_front(seed):
    assert share_and_volatility(trained(seed, method="direct"))[0] >= 0.85
    front = mofin.rl.frontier(autoregressive(seed=seed), short=True, seed=seed, **FREE)
    assert 0.9 <= share_of_known_front(agents_of(front)) <= 1


@pytest.mark.slow
def test_an_lstm_finds_a_signal_beyond_the_window():
    blind, *remembering = (sharpe_at_lag(network) for network in ("mlp", "lstm", "autoencoder"))
    assert not blind > 0.5
    assert min(remembering) > 2.5


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ppo", "direct", "dqn"])
@pytest.mark.parametrize("file", ["ohlcv/AAPL.csv", "btcusdt_1h.csv", "future_1min.csv.gz"])
def test_every_method_runs_on_real_bars(test_data, file, method, tmp_path):
    market = mofin.load(next(test_data.glob(f"{file}*")))
    agent = train(market, method=method, short=True, steps=60_000, costs=mofin.Costs.none())
    agent.save(tmp_path)
    market = market.between(
        None, market.dates[market.dates.get_loc(agent.periods["test"][0]) + 300]
    )
    weights = agent.test(market).weights
    assert np.isfinite(agent.history.filter(like="utility")).all(axis=None)
    assert mofin.rl.Agent.load(tmp_path).test(market).weights.equals(weights)
    assert mofin.check_lookahead(market, agent, cuts=1, start=agent.periods["test"][0])
