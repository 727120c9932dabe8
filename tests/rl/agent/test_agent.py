import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import mofin
from mofin import Costs, DataError
from mofin.market.synthetic import autoregressive
from mofin.rl import Agent, TradingEnv, train
from mofin.rl.training.early_stopping import EarlyStopping
from tests.rl.learning import NETWORKS, QUICK, LosingStreak

CHEAP = Costs(0.1, 0.1, 0.001, 0)


@pytest.fixture(scope="module")
def market():
    return autoregressive(600, (0.8, -0.8))


@pytest.fixture(scope="module", params=NETWORKS)
def agent(market, request):
    return train(market, network=request.param, **QUICK)


def test_the_bars_are_split_in_time_order(agent, market):
    assert agent.periods == {
        name: tuple(market.dates[[first, last]])
        for name, first, last in [
            ("training", 0, 359),
            ("validation", 360, 479),
            ("test", 480, 599),
        ]
    }
    np.testing.assert_allclose(
        agent.scaler.std, np.sqrt((np.log(market.close[:360]).diff() ** 2).mean())
    )


def test_test_bars_and_global_state_are_left_alone(agent, market, capsys):
    def states():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),  # noqa: NPY002
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
        )

    before, changed = states(), market.close.copy()
    changed.iloc[480:] *= np.random.default_rng(0).uniform(1, 2, (120, 2))
    again = train(changed, network=agent.config.network.name, **QUICK)
    pd.testing.assert_frame_equal(again.history, agent.history, check_exact=True)
    assert again.test(market).weights.equals(agent.test(market).weights)
    assert states() == before
    assert capsys.readouterr() == ("", "")


def test_a_backtest_refuses_bars_that_the_agent_learnt_from(agent, market):
    result = mofin.backtest(market, agent)
    assert result.returns.index[0] == agent.periods["test"][0]
    baselines = ["equal weight", "least variance", "volatility target", "buy and hold"]
    assert result.baselines.columns.tolist() == baselines
    for prices, start in [(market, "1950"), (market.bars(0, 300), None)]:
        with pytest.raises(DataError, match="in_sample=True"):
            mofin.backtest(prices, agent, start=start)
    assert "In sample" in " ".join(mofin.backtest(market, agent, in_sample=True).notes)
    with pytest.raises(DataError, match="S2, which the market lacks"):
        mofin.backtest(market.select(["S1"]), agent)


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_it_acts_in_a_backtest_as_in_the_environment(market, delay):
    prices = market.close.copy()
    if delay:  # with none, a backtest sees a waiting target filled just before it decides again
        prices.iloc[[500, 501, 540], 0] = np.nan
    names = "log_return,sharpe,variance,max_drawdown,realised_profit,profit,turnover"
    shared = {
        "costs": CHEAP,
        "delay": delay,
        "short": True,
        "features": prices[["S2"]].pct_change(3),
    }
    preference = {"log_return": 9, "variance": 1}
    agent = train(prices, names, network="mlp", preference=preference, steps=40_000, **shared)
    env = TradingEnv(prices, names, scaler=agent.scaler, **shared)
    observation, truncated = env.reset()[0], False
    while not truncated:
        observation, _, _, truncated, info = env.step(agent.network(observation[None])[0])
    result = agent.test(prices.iloc[:, ::-1], in_sample=True, capital=1)
    # The backtest also decides at the last bar, and with no delay pays for that trade.
    final = result.equity.iloc[-1] + (result.costs.iloc[-1, :2].sum() if delay == 0 else 0)
    assert final == pytest.approx(info["equity"], rel=1e-6)
    assert info["equity"] > 1.1


def test_the_test_bars_may_start_on_a_date(market):
    first = market.dates[500]
    assert (
        train(market, method="direct", steps=1, test=str(first.date())).periods["test"][0] == first
    )
    for year, message in (("1900", "0 dates to train on"), (2100, "0 dates to test on")):
        with pytest.raises(DataError, match=message):
            train(market, test=year)


def test_no_look_ahead(agent, market):
    assert mofin.check_lookahead(market, agent, cuts=1, start=agent.periods["test"][0])


def test_orders_are_its_next_decision(agent, market):
    result = mofin.backtest(market, agent)
    account = {"holdings": result.shares.iloc[-2], "cash": result.accounts["cash"].iloc[-2]}
    orders = mofin.orders(market.bars(0, -1), agent, **account)
    np.testing.assert_allclose(orders["weight"].sort_index(), result.weights.iloc[-1], atol=1e-3)


@pytest.mark.parametrize("network", NETWORKS)
def test_an_agent_comes_back_whole_without_pickle(market, network, tmp_path):
    features = market.close.pct_change(2)
    objectives = ["log_return", "turnover", LosingStreak("streak"), "variance"]
    options = {"network": network, "preference": [20, 1, 1, 1], "features": features}
    agent = train(market, objectives, **options, **QUICK)
    agent.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {"", ".csv", ".json", ".npz"}
    with pytest.raises(DataError, match="observes streak"):
        Agent.load(tmp_path)
    loaded = Agent.load(tmp_path, rewards=[LosingStreak("streak")]).with_features(
        features.iloc[:, ::-1]
    )
    pd.testing.assert_frame_equal(
        loaded.test(market).weights, agent.test(market).weights, check_exact=True
    )
    assert loaded.test(market).weights.abs().to_numpy().mean() > 0.01
    assert loaded.periods == agent.periods
    assert loaded.config == agent.config
    np.testing.assert_array_equal(loaded.calibration.ranges, agent.calibration.ranges)


def test_format_1_still_opens(market):
    agent = Agent.load(Path(__file__).parent / "format_1")
    assert agent.test(market).summary()["sharpe"] > 3


@pytest.mark.parametrize("network", NETWORKS)
def test_an_interrupted_run_leaves_its_best_agent(market, network, tmp_path, monkeypatch):
    update = EarlyStopping.update

    def interrupted(self, network, steps, statistics):
        if self.has_started and steps > 20_000:
            raise KeyboardInterrupt
        return update(self, network, steps, statistics)

    monkeypatch.setattr(EarlyStopping, "update", interrupted)
    agent = train(market, network=network, steps=100_000, checkpoint=tmp_path)
    assert "interrupted" in agent.notes[0]
    assert agent.interrupted
    assert Agent.load(tmp_path).interrupted
    pd.testing.assert_frame_equal(Agent.load(tmp_path).history, agent.history)


def test_on_noise_with_costs_it_does_nothing_and_says_so():
    noise = autoregressive(3000, (0, 0, 0))
    agent = train(noise, network="mlp", **QUICK)
    assert "learnt to do nothing" in agent.notes[0]
    assert mofin.backtest(noise, agent).trades.empty


def test_on_noise_the_default_holds_the_market_and_says_that_it_forecasts_nothing():
    noise = autoregressive(3000, (0, 0, 0))
    agent = train(noise, **QUICK)
    result = mofin.backtest(noise, agent)
    assert "forecasts no return" in agent.notes[0]
    assert result.weights.iloc[1:].min(axis=None) > 0
    assert result.summary()["turnover"] < 2


def hourly(correlations):
    days = pd.bdate_range("2020", periods=200)
    hours = [day + pd.Timedelta(hours=hour) for day in days for hour in range(9, 16)]
    return autoregressive(1400, correlations).close.set_axis(pd.DatetimeIndex(hours))


@pytest.mark.parametrize("method", ["ppo", "direct"])
def test_a_default_intraday_agent_is_flat_overnight(method):
    prices = hourly((0.8, -0.8))
    agent = train(prices, method=method, flat_at_close=True, **QUICK)
    result = mofin.backtest(prices, agent)
    assert not result.weights.at_time("15:00").any(axis=None)
    assert result.summary()["sharpe"] > 5
    assert mofin.check_lookahead(prices, agent, cuts=2)


def test_a_discrete_intraday_agent_is_flat_overnight():
    prices = hourly((0.9,))
    agent = train(prices, "log_return", discrete=True, flat_at_close=True, **QUICK)
    weights = mofin.backtest(prices, agent).weights["S1"]
    assert not weights.at_time("15:00").any()
    assert set(weights.round(6)) == {-1, 0, 1}
    last = mofin.orders(prices.iloc[:-1], agent, holdings={"S1": 10}, cash=1e5)
    assert last[["after", "reason"]].to_numpy().tolist() == [[0, "flat at close"]]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"balance": "cagard"}, ValueError, "cagrad"),
        ({"preference": [1]}, ValueError, "2 shares"),
        ({"preference": {"return": 1}}, ValueError, "Did you mean 'log_return'"),
        ({"method": "sac"}, ValueError, "Unknown method"),
        ({"validation": 0.01}, DataError, "6 to validate"),
    ],
)
def test_bad_arguments(market, options, error, message):
    with pytest.raises(error, match=message):
        train(market, **options)


def test_an_asset_that_ends_in_the_test_bars_is_trained_on_and_then_let_go(market):
    prices = market.close.copy()
    prices.iloc[520:, 0] = np.nan
    agent = train(mofin.load(prices, missing="drop"), **QUICK)
    assert agent.tickers == ["S1", "S2"]
    assert mofin.orders(prices, agent, cash=1e6).index.tolist() == ["S2"]


def test_a_discrete_agent_must_beat_simply_holding():
    rising = autoregressive(600, (0.0,)).close.mul(1.01 ** np.arange(600), axis=0)
    agent = train(rising, "log_return", discrete=True, steps=1)
    assert agent.test(rising).weights.iloc[1:].min().item() == pytest.approx(1)
