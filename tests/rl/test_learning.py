import numpy as np
import pytest

import mofin
from mofin.balancing import BALANCERS
from mofin.market.synthetic import autoregressive, trending
from mofin.rl import Reward, train
from tests.rl.learning import best_sharpe, share_and_volatility, trained


def test_the_known_best_is_near_its_closed_form():
    each = 0.25**2 / (1 - 0.25**2)
    proportional = 2 * each / np.sqrt(2 * each + 4 * each**2)  # for weights in proportion to means
    assert best_sharpe(True) == pytest.approx(np.sqrt(252) * proportional, rel=0.08)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(x, marks=pytest.mark.slow) for x in range(1, 5))]
)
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


def test_the_units_of_a_reward_do_not_matter():
    market = autoregressive(600, (0.8, -0.8))
    utilities = [
        train(
            market,
            ["log_return", Reward("risk", lambda step, unit=unit: -unit * step.returns**2)],
            steps=40_000,
        ).history["validation utility"]
        for unit in (1, 2.0**30)
    ]
    np.testing.assert_allclose(*utilities, rtol=1e-4)
