import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.balancing import BALANCERS
from mofin.market.synthetic import autoregressive
from mofin.rl import Agent, train
from tests.rl.learning import DIRECT


@pytest.mark.slow
@pytest.mark.parametrize("network", ["shared", "mlp", "lstm", "autoencoder"])
def test_a_conditioned_agent_serves_any_preference_and_comes_back_whole(market, network, tmp_path):
    prices = market.close.copy()
    prices.iloc[[100, 600, 800, 801], 0] = np.nan
    agent = train(prices, "return,volatility", network=network, conditioned=True, **DIRECT)
    agent.save(tmp_path)
    results = [agent.with_preference({"return": x}).test(prices) for x in (0, 0.23, 0.61)]
    risks = [result.summary()["volatility"] for result in results]
    assert 0 == risks[0] < risks[1] < risks[2]
    assert results[2].summary()["sharpe"] > 3
    loaded = Agent.load(tmp_path).with_preference({"return": 0.61})
    pd.testing.assert_frame_equal(loaded.test(prices).weights, results[2].weights, check_exact=True)
    assert mofin.check_lookahead(prices, loaded, cuts=2, start=agent.periods["test"][0])
    account = {"holdings": results[2].shares.iloc[-2], "cash": results[2].accounts["cash"].iloc[-2]}
    orders = mofin.orders(prices.iloc[:-1], loaded, **account)["weight"].sort_index()
    np.testing.assert_allclose(orders, results[2].weights.iloc[-1], atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("balance", BALANCERS)
def test_direct_learns_under_every_balancer(market, balance):
    agent = train(
        market, "sharpe,downside_risk,skewness", preference=[8, 1, 1], balance=balance, **DIRECT
    )
    assert agent.test(market).summary()["sharpe"] > 5


def test_direct_takes_your_own_objective_if_it_has_a_gradient(market):
    def fourth(x):
        return (x**4).mean(axis=-1)

    own = mofin.Objective("return_fourth", fourth, "min", lambda x: 4 * x**3 / x.shape[-1])
    bold, careful = (
        fourth(
            train(market, ["return", own], preference=[1, x], **DIRECT)
            .test(market)
            .returns.to_numpy()
        )
        for x in (0, 5)
    )
    assert 0 < careful < bold / 2
    with pytest.raises(ValueError, match="needs the gradient of fourth"):
        train(market, ["return", mofin.Objective("fourth", fourth, "min")], **DIRECT)


def test_direct_does_not_churn_on_noise():
    noise = autoregressive(3000, (0, 0, 0))
    assert train(noise, method="direct", short=True).test(noise).summary()["turnover"] < 2
