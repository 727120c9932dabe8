import numpy as np
import pytest

import mofin
from mofin.rl import Agent, TradingEnv, train
from mofin.rl.envs.accounts import Accounts
from tests.helpers import random_prices, with_volumes

COSTS = mofin.Costs(slippage_bps={"S0": 9}, short_fee={"S1": 0.1}, impact=1)


def test_an_environment_charges_a_larger_account_more():
    market = with_volumes(random_prices(0, 40, 2))

    def equity(costs, capital):
        env = TradingEnv(market, costs=costs, capital=capital)
        env.reset(seed=0)
        return env.step(np.array([0.5, 0.5]))[-1]["equity"]

    free = equity(mofin.Costs.none(), 1e6)
    small, large = (free - equity(mofin.Costs(0, 0, impact=1), size) for size in (1e4, 1e6))
    assert large / small == pytest.approx(10, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("network", ["mlp", "shared"])
@pytest.mark.parametrize("method", ["direct", "ppo"])
def test_an_agent_keeps_the_capital_that_it_learnt_with(tmp_path, method, network):
    market = with_volumes(random_prices(0, 700, 3))
    agent = train(
        market, method=method, network=network, costs=COSTS, capital=1e9, steps=3000, short=True
    )
    agent.save(tmp_path)
    result = Agent.load(tmp_path).test(market)
    assert (result.config.costs, result.config.capital) == (COSTS, 1e9)
    assert np.isfinite(result.equity).all()


@pytest.mark.parametrize("method", ["ppo", "dqn"])
def test_every_account_of_a_training_has_its_capital(monkeypatch, method):
    capitals = set()
    open_accounts = Accounts.__init__

    def recorded(self, *arguments, capital, **options):
        capitals.add(capital)
        open_accounts(self, *arguments, capital=capital, **options)

    monkeypatch.setattr(Accounts, "__init__", recorded)
    market = with_volumes(random_prices(0, 400, 1))
    train(market, method=method, network="mlp", costs=mofin.Costs(impact=1), capital=1e9, steps=1)
    assert capitals == {1e9}


def test_a_backtest_says_when_its_account_has_another_size_than_the_training():
    market = with_volumes(random_prices(0, 700, 3))
    agent = train(market, method="direct", costs=COSTS, capital=1e9, steps=500)

    def is_noted(capital):
        notes = mofin.backtest(market, agent, costs=COSTS, capital=capital).notes
        return any("an account of 1,000,000,000" in note for note in notes)

    assert is_noted(1e6)
    assert not is_noted(1e9)


def test_training_with_impact_needs_volumes():
    with pytest.raises(mofin.DataError, match="needs volumes"):
        train(random_prices(0, 700, 3), method="direct", costs=COSTS, steps=100)
