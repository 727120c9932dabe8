"""Halts, bankruptcies and shut exchanges, against what a holder's account would do."""

import numpy as np
import pandas as pd
import pytest
import torch

import mofin
from mofin.market.synthetic import autoregressive
from mofin.rl import Agent, TradingEnv, TradingVectorEnv, frontier, objectives_for, train
from mofin.rl.algorithms.direct.problem import DirectProblem
from mofin.rl.envs.accounts import Accounts
from mofin.rl.fronts.batch_backtest import batch_backtest
from mofin.rl.scoring import Scorer
from mofin.rl.training.data_split import DataSplit
from mofin.rl.training.evaluation import evaluate_policy
from tests.helpers import random_prices
from tests.rl.learning import FREE, NETWORKS

BRIEF = {"steps": 20_000, "short": True, "window": 3}


def halted_at(bars, start, stop, reopens=1.23):
    """A is 54.92, has no price from `start` to `stop`, and reopens. B never moves."""
    prices = pd.DataFrame({"A": 54.92, "B": 10.0}, pd.bdate_range("2020", periods=bars))
    prices.iloc[start:stop, 0] = np.nan
    prices.iloc[stop:, 0] = reopens
    return prices


def crashing(start, stop, bars=900, left=0.02):
    prices = autoregressive(bars, (0.8, -0.8)).close.copy()
    prices.iloc[start:stop, 0] = np.nan
    prices.iloc[stop:, 0] *= left
    if not left:
        prices.iloc[stop + 1 :, 0] = np.nan
    return prices


def play(env, action_at):
    observation, info = env.reset()
    observations, rewards, done = [observation], [], False
    while not done:
        observation, reward, terminated, truncated, info = env.step(action_at(len(rewards)))
        observations.append(observation)
        rewards.append(reward)
        done = terminated or truncated
    return np.array(observations), np.array(rewards, float), info["equity"]


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_an_episode_ends_as_a_holder_does(delay):
    env = TradingEnv(halted_at(70, 20, 50), "log_return,profit", 2, **FREE | {"delay": delay})
    _, rewards, equity = play(env, lambda _: [0.5, 0.5])
    holder = 0.5 + 0.5 * 1.23 / 54.92
    assert equity == pytest.approx(holder)
    assert rewards.sum(axis=0) == pytest.approx([np.log(holder), holder - 1], abs=1e-6)


def test_nothing_that_is_observed_or_paid_tells_whether_a_price_will_resume():
    def episode(reopens):
        env = TradingEnv(halted_at(70, 20, 50, reopens), "profit,max_drawdown,turnover", 2)
        return play(env, lambda _: [0.5, 0.5])

    (seen, paid, _), (gone, paid_if_gone, _) = episode(1.23), episode(np.nan)
    np.testing.assert_array_equal(seen[:48], gone[:48])
    np.testing.assert_array_equal(paid[:47], paid_if_gone[:47])
    assert (seen[48] != gone[48]).any()


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_overlapping_halts_match_backtests_of_the_data_so_far(delay):
    prices = random_prices(bars=110, assets=4)
    prices.iloc[15:45, 0] = prices.iloc[25:70, 1] = prices.iloc[30:, 2] = np.nan
    prices.iloc[60:90, 0] = np.nan
    prices.iloc[45:, 0] *= 0.3
    market = mofin.load(prices, risk_free=0.03)
    actions = np.random.default_rng(0).uniform(-0.1, 0.25, (109, 2, 4))
    env = TradingVectorEnv(market, 2, window=2, short=True, delay=delay)
    equity = np.array([env.step(action)[-1]["equity"] for action in actions[:108]])
    # With no delay, a backtest has already traded at the bar of a resumption.
    for bar in (40, 46, 71, 80, 91, 110, *((45, 70, 90) if delay else ())):
        table = pd.DataFrame(actions[: bar - 2, 1], market.dates[2:bar], market.tickers)
        result = mofin.backtest(market.bars(0, bar + 1), table, delay=delay, capital=1)
        assert equity[bar - 3, 1] == pytest.approx(result.equity.iloc[-1], rel=1e-10)


def test_an_evaluation_in_pieces_does_not_step_over_a_halt():
    market = mofin.load(halted_at(260, 115, 150))
    spec = TradingVectorEnv(market, 1, "log_return", 2).env_spec
    accounts = Accounts(market, spec, 2, mofin.Costs.none())
    means = evaluate_policy(accounts, lambda seen: np.tile([1.0, 0], (len(seen), 1)))
    assert means.rewards[0] * 257 == pytest.approx(np.log(1.23 / 54.92))


@pytest.mark.parametrize(("stop", "left"), [(130, 1.23), (100, 0), (130, 0)])
def test_the_twin_bears_a_halt_and_a_bankruptcy(stop, left):
    prices = halted_at(400, 100, stop, left)
    if not left:
        prices.iloc[stop + 1 :, 0] = np.nan
    market = mofin.load(prices)
    options = {"method": "direct", "network": "mlp", "steps": 1}
    agent = train(autoregressive(400, (0, 0)), "return,cvar", **options, **FREE)
    split = DataSplit.in_time_order(
        market, None, agent.env_spec, agent.config, validation=0.2, test=0.2
    )
    problem = DirectProblem(split, objectives_for("direct", "return,cvar"))
    rollout = problem.rollouts["training"]
    actions = torch.full((1, 2, len(rollout.bars)), 0.4, requires_grad=True)
    wealth = (1 + rollout.run(actions).tensors.returns).prod()
    wealth.backward()
    assert wealth.item() == pytest.approx(0.6 + 0.4 * left / 54.92, rel=1e-5)
    assert actions.grad.isfinite().all()
    assert problem.observations(rollout).isfinite().all()


@pytest.mark.slow
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("method", ["ppo", "direct"])
@pytest.mark.parametrize("left", [0.02, 0])
def test_a_front_agrees_with_its_agents_backtests(method, network, left):
    market = mofin.load(crashing(780, 810, left=left))
    options = {"method": method, "network": network}
    front = frontier(market, "log_return,variance", points=2, **options, **BRIEF)
    for row in front.scores.index:
        result = Agent.from_front(front, row).test(market)
        expected = result.summary()[front.holdout.columns]
        np.testing.assert_allclose(front.holdout.loc[row], expected, rtol=1e-6, atol=1e-12)
    agent = Agent.from_front(front, front.holdout["variance"].idxmax())
    assert agent.test(market).shares.iloc[:, 0].loc[market.dates[800]] != 0
    assert mofin.check_lookahead(market, agent)


def test_a_ruined_mix_is_scored_as_its_backtest_is():
    market = mofin.load(crashing(800, 800, left=0))
    agent = train(market, "return,volatility", method="direct", steps=1)
    objectives = objectives_for("direct", "return,volatility")
    result = batch_backtest(market, [agent], np.array([[1.0, 0]]), objectives, "test")
    mix = mofin.portfolio.ConstantMix({market.tickers[0]: 1}, every=1)
    expected = mofin.backtest(market, mix, start=agent.learnt_until).summary()
    np.testing.assert_allclose(result.scores[1], expected[["return", "volatility"]])


@pytest.mark.filterwarnings("error::mofin.DataWarning")
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("method", ["ppo", "direct"])
@pytest.mark.parametrize("bar", [300, 600])
def test_training_keeps_an_asset_that_goes_bankrupt(method, network, bar):
    market = mofin.load(crashing(bar, bar, left=0))
    agent = train(market, method=method, network=network, **BRIEF)
    assert agent.tickers == market.tickers
    scores = agent.history.filter(regex="training|validation")
    assert np.isfinite(scores).all(axis=None)
    assert not agent.test(market).shares.iloc[:, 0].any()
    assert np.isfinite(agent.scaler.std).all()


def test_liquidity_is_scored_after_a_bankruptcy():
    prices = halted_at(400, 100, 100, 0.0)
    prices.iloc[101:, 0] = np.nan
    market = mofin.Market(prices, volume=prices * 0 + 300)
    scorer = Scorer.for_bars(objectives_for("direct", "liquidity"), market, np.arange(300, 400))
    assert scorer.sample.traded_value.tolist() == [0, 3000]


def test_a_bankruptcy_ruins_an_account_that_holds_nothing_else():
    prices = halted_at(30, 20, 20, 0.0)[["A"]].iloc[:21]
    observations, rewards, equity = play(TradingEnv(prices, window=2), lambda _: [1])
    assert equity == pytest.approx(0, abs=1e-12)
    assert np.isfinite(observations).all()
    assert np.isfinite(rewards).all()


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("method", ["ppo", "direct"])
def test_an_agent_orders_a_silent_asset_for_as_long_as_the_run_keeps_it(market, method, network):
    agent = train(market, method=method, network=network, **BRIEF)
    prices = market.close.copy()
    prices.iloc[800:820, 0] = np.nan
    name = market.tickers[0]
    assert agent.test(prices).shares[name].loc[prices.index[820]] == 0
    assert agent.test(prices, delist_after=30).shares[name].loc[prices.index[820]] != 0


@pytest.mark.slow
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("method", ["ppo", "direct"])
def test_dates_on_which_its_exchange_is_shut_change_nothing(market, method, network):
    agent = train(market, method=method, network=network, **BRIEF | FREE | {"window": 60})
    later = market.close.iloc[730:]
    every_day = pd.date_range(later.index[0] - pd.Timedelta(days=2), later.index[-1])
    wide = later.reindex(every_day).assign(COIN=np.linspace(100, 200, len(every_day)))
    alone = mofin.backtest(later, agent, **FREE).equity
    # A perceptron waits for a window of its own bars. A shared policy can start before that.
    start = alone.index[0] if network == "shared" else None
    beside = mofin.backtest(wide, agent, start=start, **FREE).equity
    np.testing.assert_allclose(beside[alone.index], alone, rtol=1e-6)
    assert alone.iloc[-1] != alone.iloc[0]
    assert mofin.check_lookahead(wide, agent)


def test_training_starts_once_every_exchange_has_opened():
    days = pd.date_range("2022-01-01", periods=701)  # from a Saturday
    prices = random_prices(bars=700, assets=2).set_axis(days)
    prices.loc[days.day_of_week >= 5, "S0"] = np.nan
    assert train(prices, method="direct", steps=1).tickers == ["S0", "S1"]
    agent = train(prices, method="direct", network="mlp", steps=1)
    assert agent.tickers == ["S0", "S1"]
    assert agent.periods["training"][0] == pd.Timestamp("2022-01-03")


@pytest.mark.parametrize("network", ["shared", "mlp"])
@pytest.mark.parametrize("lack", ["members", "a moving price"])
def test_an_agent_trades_later_if_nothing_can_be_held_on_its_first_date(network, lack):
    prices = autoregressive(900, (0.8,)).close.copy()
    agent = train(prices, method="direct", network=network, **BRIEF)
    dates = prices.index
    if lack == "members":
        market = mofin.Market(prices, members=pd.DataFrame(1, dates[800:], prices.columns))
    else:
        prices.iloc[760:800] = prices.iloc[759, 0]
        market = mofin.Market(prices)
    early = agent.test(market, start=dates[795]).weights.loc[dates[805] :]
    late = agent.test(market, start=dates[804]).weights.loc[dates[805] :]
    assert late.abs().mean(axis=None) > 0.1
    pd.testing.assert_frame_equal(early, late)
