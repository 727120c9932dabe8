"""A backtest shows a model what an episode of its environment shows it."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import mofin
from mofin.core import DataError
from mofin.rl import (
    BalancedPPO,
    ConditionedDQN,
    EnvPolicy,
    Reward,
    Scalarised,
    TradingEnv,
    TradingVectorEnv,
)
from mofin.rl.envs.features import Scaler
from tests.helpers import random_prices

PRICES = random_prices(bars=160, assets=3)
LEARNT = PRICES.iloc[:100]
STATEFUL = "log_return,sharpe,variance,max_drawdown,realised_profit,profit,average_log_return"
SMALL_PPO = {"n_steps": 32, "batch_size": 32, "n_epochs": 2, "learning_rate": 0.01, "seed": 0}


class Recorder:
    """A policy that depends on every value that it sees, and keeps them."""

    def __init__(self, assets=3):
        self.assets = assets
        self.seen = []

    def __call__(self, observation):
        self.seen.append(observation)
        mix = np.random.default_rng(0).normal(size=(self.assets, len(observation)))
        return np.tanh(0.1 * mix @ observation + 0.2)


def episode(env, act, idle_steps=0):
    """The equity after each step. It is in cash, and does not ask, for the first steps."""
    observation, _ = env.reset()
    for _ in range(idle_steps):
        observation, *_ = env.step(np.zeros(env.action_space.shape))
    equity = []
    truncated = False
    while not truncated:
        observation, _, _, truncated, info = env.step(act(observation))
        equity.append(info["equity"])
    return np.array(equity)


def assert_backtest_is(equity, prices, strategy, **options):
    result = mofin.backtest(prices, strategy, capital=1, **{"in_sample": True} | options)
    np.testing.assert_allclose(result.equity.iloc[1:], equity, rtol=1e-6)
    assert np.ptp(equity) > 0.005
    return result


def predicting(model, **options):
    return lambda observation: model.predict(observation, deterministic=True, **options)[0]


def momentum(market):
    return market.close.pct_change(30).add_suffix(" momentum")


@pytest.mark.parametrize(
    "options",
    [
        {"delay": 0},
        {"delay": 3, "short": True, "window": 4},
        {"features": PRICES.rolling(20).mean()},
        {"features": momentum, "costs": mofin.Costs(slippage_bps=30)},
        {"scaler": Scaler(np.zeros(3), np.array([0.01, 0.02, 0.03]))},
    ],
    ids=["at once", "late", "table", "function", "fixed scales"],
)
def test_it_sees_what_the_environment_would_have_shown(options):
    played, tested = Recorder(), Recorder()
    episode(TradingEnv(PRICES, STATEFUL, **options), played)
    strategy = TradingEnv(LEARNT, STATEFUL, **options).strategy(tested)
    rules = {name: options[name] for name in ("costs", "delay") if name in options}
    with_others = PRICES.iloc[:, ::-1].assign(OTHER=PRICES.iloc[:, 0] * 2)
    mofin.backtest(with_others, strategy, in_sample=True, **rules)
    np.testing.assert_allclose(tested.seen[:-1], played.seen, atol=1e-5)


def test_it_sees_holes_and_assets_that_have_left_as_the_environment_does():
    prices = PRICES.copy()
    prices.iloc[[40, 41, 120], 0] = np.nan
    prices.iloc[130:, 1] = np.nan
    played, tested = Recorder(), Recorder()
    equity = episode(TradingEnv(prices, STATEFUL, delay=2), played)
    strategy = TradingEnv(prices.iloc[:100], STATEFUL, delay=2).strategy(tested)
    assert_backtest_is(equity, prices, strategy, delay=2)
    np.testing.assert_allclose(tested.seen[:-1], played.seen, atol=1e-5)


@pytest.mark.parametrize("first_bar", [0, 20, 85])
def test_the_scales_go_on_from_the_environments_wherever_the_market_starts(first_bar):
    whole = TradingEnv(PRICES.iloc[20:], "log_return")
    equity = episode(whole, Recorder(), idle_steps=99 - 20 - 10)
    strategy = TradingEnv(LEARNT.iloc[20:], "log_return").strategy(Recorder())
    result = assert_backtest_is(equity, PRICES.iloc[first_bar:], strategy, in_sample=False)
    assert result.equity.index[0] == strategy.learnt_until == LEARNT.index[-1]


def test_it_is_flat_at_the_close_if_its_environment_was():
    days = pd.bdate_range("2020-01-06", periods=20).repeat(8)
    prices = PRICES.iloc[:160].set_axis(days + pd.to_timedelta(np.tile(range(9, 17), 20), "h"))
    env = TradingEnv(prices, flat_at_close=True)
    result = assert_backtest_is(episode(env, Recorder()), prices, env.strategy(Recorder()))
    assert not result.shares.at_time("16:00").to_numpy().any()


def test_ppo_from_a_batch_trades_as_in_an_episode():
    batch = Scalarised(TradingVectorEnv(LEARNT, 4, short=True, episode_bars=20))
    model = PPO("MlpPolicy", batch, **SMALL_PPO).learn(256)
    equity = episode(TradingEnv(PRICES, short=True), predicting(model))
    result = assert_backtest_is(equity, PRICES, batch.strategy(model))
    assert result.name == "Outside policy: PPO"
    assert any(note.startswith("In sample") for note in result.notes)


def test_dqn_trades_as_in_an_episode():
    options = {"discrete": True, "short": True}
    env = Scalarised(TradingEnv(LEARNT[["S0"]], **options))
    model = DQN("MlpPolicy", env, buffer_size=500, seed=0).learn(200)
    equity = episode(TradingEnv(PRICES[["S0"]], **options), predicting(model))
    result = assert_backtest_is(equity, PRICES, EnvPolicy(model, env))
    assert np.sign(result.shares["S0"]).nunique() > 1


def test_our_own_models_trade_too():
    batch = TradingVectorEnv(LEARNT, 4)
    model = BalancedPPO("MlpPolicy", batch, **SMALL_PPO).learn(128)
    assert_backtest_is(
        episode(TradingEnv(PRICES), predicting(model)), PRICES, batch.strategy(model)
    )

    env = TradingEnv(PRICES[["S0"]], discrete=True, short=True)
    model = ConditionedDQN("MlpPolicy", env, buffer_size=500, seed=0)
    torch.manual_seed(0)
    for parameter in model.q_net.parameters():
        torch.nn.init.normal_(parameter)
    equity = episode(env, predicting(model, preference=[0, 1]))
    assert (equity != episode(env, predicting(model))).any()
    assert_backtest_is(equity, PRICES, env.strategy(model, preference={"variance": 1}))


def test_vec_normalize_is_applied_frozen_and_never_forgotten(tmp_path):
    inner = TradingEnv(LEARNT, short=True)
    env = VecNormalize(DummyVecEnv([lambda: Scalarised(inner)]))
    model = PPO("MlpPolicy", env, **SMALL_PPO).learn(128)
    mean, variance = env.obs_rms.mean.copy(), env.obs_rms.var.copy()

    def act(observation):
        return predicting(model)(np.clip((observation - mean) / np.sqrt(variance + 1e-8), -10, 10))

    equity = episode(TradingEnv(PRICES, short=True), act)
    for given in (env, inner, TradingEnv(LEARNT, short=True)):
        assert_backtest_is(equity, PRICES, EnvPolicy(model, given))
    np.testing.assert_array_equal(env.obs_rms.mean, mean)

    model.save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model")
    with pytest.raises(ValueError, match="learnt under a VecNormalize"):
        EnvPolicy(loaded, inner)
    assert_backtest_is(equity, PRICES, EnvPolicy(loaded, env))
    with pytest.raises(AttributeError, match="EnvPolicy"):
        VecNormalize(Scalarised(TradingVectorEnv(LEARNT, 2))).strategy(loaded)


def test_gymnasiums_wrappers_are_applied_in_order():
    env = gym.make("mofin/Trading-v0", market=PRICES)
    env = normalised = gym.wrappers.NormalizeObservation(Scalarised(env))
    env = gym.wrappers.TransformObservation(env, lambda values: values[::-1] + 1, None)
    env = gym.wrappers.RescaleAction(env, np.float32(-1), np.float32(1))
    env = gym.wrappers.TransformAction(env, lambda action: np.float32(action**3), None)
    episode(env, Recorder())
    strategy = EnvPolicy(Recorder(), gym.wrappers.RecordEpisodeStatistics(env))
    normalised.update_running_mean = False
    equity = episode(env, Recorder())
    normalised.update_running_mean = True
    assert_backtest_is(equity, PRICES, strategy)


class Counting(gym.Wrapper):
    def step(self, action):
        return self.env.step(action)


class OwnEnv(TradingEnv):
    def step(self, action):
        return super().step(-action)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.wrappers.FrameStackObservation(TradingEnv(LEARNT), 2),
        lambda: gym.wrappers.DelayObservation(TradingEnv(LEARNT), 2),
        lambda: gym.wrappers.StickyAction(TradingEnv(LEARNT), 0.5),
        lambda: VecFrameStack(Scalarised(TradingVectorEnv(LEARNT, 2)), 2),
        lambda: Counting(TradingEnv(LEARNT)),
        lambda: OwnEnv(LEARNT),
    ],
)
def test_what_cannot_be_repeated_is_refused(make):
    env = make()
    with pytest.raises(TypeError, match=f"cannot repeat what {type(env).__name__} does"):
        EnvPolicy(Recorder(), env)


def test_a_harmless_wrapper_can_be_ignored():
    env = Counting(TradingEnv(PRICES))
    strategy = EnvPolicy(Recorder(), env, ignore=[Counting])
    assert_backtest_is(episode(env, Recorder()), PRICES, strategy)


def test_of_several_environments_the_last_bar_counts():
    parts = [PRICES.iloc[:50], PRICES.iloc[50:120], LEARNT]
    env = DummyVecEnv([lambda part=part: Scalarised(TradingEnv(part)) for part in parts])
    model = PPO("MlpPolicy", env, **SMALL_PPO)
    assert EnvPolicy(model, env.envs[0]).learnt_until == PRICES.index[119]


class Conditioned:
    """Called as morl-baselines' agents are. It draws its actions, as some of them do."""

    def __init__(self, noise=0.0):
        self.noise = noise

    def eval(self, obs, w):
        return w[0] * Recorder()(obs) + self.noise * torch.rand(3).numpy()


def test_an_agent_with_eval_gets_its_preference_and_the_same_draws():
    env = TradingEnv(PRICES)
    equity = episode(env, lambda observation: Conditioned().eval(observation, [0.8, 0.2]))
    strategy = env.strategy(Conditioned(), preference={"variance": 0.2})
    assert_backtest_is(equity, PRICES, strategy)
    assert "log return (80%)" in strategy.describe()

    before = torch.get_rng_state()
    assert mofin.check_lookahead(PRICES.iloc[:40], env.strategy(Conditioned(0.1)), cuts=1)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_recurrent_model_keeps_its_state_for_one_run():
    class Recurrent:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            steps = 0 if state is None else state
            return np.full(3, steps / 1000), steps + 1

    strategy = TradingEnv(LEARNT).strategy(Recurrent())
    for _ in range(2):
        weights = mofin.backtest(PRICES, strategy, costs=mofin.Costs(0, 0)).weights["S0"]
        np.testing.assert_allclose(weights.iloc[1:], np.arange(len(weights) - 1) / 1000, atol=1e-9)


def test_the_bars_that_it_learnt_on_are_in_sample():
    strategy = TradingEnv(LEARNT).strategy(Recorder())
    for prices, start in ((LEARNT, None), (PRICES, PRICES.index[50])):
        with pytest.raises(DataError, match="would be in sample"):
            mofin.backtest(prices, strategy, start=start)
    notes = mofin.backtest(PRICES, strategy, delay=2).notes
    assert any("another delay" in note for note in notes)


def test_the_look_ahead_check_passes_it_and_catches_a_leaked_feature():
    honest = TradingEnv(LEARNT, features=momentum).strategy(Recorder())
    assert mofin.check_lookahead(PRICES, honest, cuts=2)
    assert not honest.cautions()
    leaky = TradingEnv(LEARNT, features=lambda market: market.returns.shift(-1))
    leaky = leaky.strategy(Recorder())
    assert not mofin.check_lookahead(PRICES, leaky, cuts=2)
    assert "look ahead" in leaky.cautions()[0]


def test_orders_are_its_action_on_the_real_account():
    def toward_half(observation):
        held = observation[-3:]
        return (held + 0.2) / 2

    strategy = TradingEnv(LEARNT, "log_return").strategy(toward_half)
    last = PRICES.iloc[-1]
    holdings = {"S1": 600_000 / last["S1"]}
    table = mofin.orders(PRICES, strategy, holdings=holdings, cash=400_000)
    assert table["weight"].to_dict() == pytest.approx({"S0": 0.1, "S1": 0.4, "S2": 0.1}, abs=1e-3)


def test_features_can_be_continued():
    table = momentum(mofin.load(PRICES))
    equity = episode(TradingEnv(PRICES, features=table), Recorder())
    strategy = TradingEnv(LEARNT, features=table.iloc[:100]).strategy(Recorder())
    for later in (table.iloc[100:, ::-1], momentum):
        assert_backtest_is(equity, PRICES, strategy.with_features(later))
    with pytest.raises(DataError, match="with_features"):
        mofin.backtest(PRICES, strategy)
    with pytest.raises(DataError, match="S0 momentum is empty"):
        mofin.orders(PRICES.iloc[-20:], strategy.with_features(momentum), cash=1e6)
    with pytest.raises(DataError, match="features are: S0 momentum"):
        mofin.backtest(PRICES, strategy.with_features(lambda market: market.close))


def test_another_strategy_can_fit_it_or_ask_it():
    inner = TradingEnv(LEARNT).strategy(Recorder())

    class Fitting(mofin.Strategy):
        every = "never"

        def fit(self, past):
            return TradingEnv(past).strategy(Recorder())

    class Asking(mofin.Strategy):
        def __init__(self):
            self.inner = inner

        def decide(self, past, book):
            return self.inner.decide(past, book)

    expected = mofin.backtest(PRICES, inner).equity
    for outer in (Fitting(), Asking()):
        equity = mofin.backtest(PRICES, outer, start=inner.learnt_until).equity
        pd.testing.assert_series_equal(equity, expected)


class RunningTurnover(Reward):
    name = "running_turnover"

    def __init__(self):
        pass

    def start(self, scale):
        return [0.0]

    def step(self, step, state, scale):
        state[0] += step.turnover
        return -state[0]


class Accruing:
    def eval(self, obs, accrued_reward):
        return 0


def test_bad_input_is_named():
    env = TradingEnv(LEARNT)
    model = PPO("MlpPolicy", Scalarised(TradingEnv(LEARNT, short=True)), **SMALL_PPO)
    by_bar = Scaler(np.zeros((100, 3)), np.ones((100, 3)))
    stateful = TradingEnv(LEARNT, RunningTurnover())
    cases = {
        "This is a str": lambda: EnvPolicy("model.zip", env),
        "not the class PPO": lambda: EnvPolicy(PPO, env),
        "and not CartPoleEnv": lambda: EnvPolicy(Recorder(), gym.make("CartPole-v1")),
        "takes no preference": lambda: EnvPolicy(Recorder(), env, [1, 0]),
        "rewards so far": lambda: EnvPolicy(Accruing(), env),
        "did not learn on this": lambda: EnvPolicy(model, env),
        "a row for each": lambda: EnvPolicy(Recorder(), TradingEnv(LEARNT, scaler=by_bar)),
        "gave 6 number": lambda: mofin.backtest(PRICES, env.strategy(Recorder(6))),
        "trades S2, which": lambda: mofin.backtest(PRICES[["S0", "S1"]], env.strategy(Recorder())),
        "another length": lambda: mofin.backtest(PRICES.iloc[::5], env.strategy(Recorder())),
        "cannot read turnover": lambda: mofin.backtest(PRICES, stateful.strategy(Recorder())),
    }
    for message, call in cases.items():
        with pytest.raises((TypeError, ValueError, DataError), match=message):
            call()
