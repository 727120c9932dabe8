import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import A2C, DQN

import mofin
from mofin import Costs
from mofin.rl import REWARDS, Reward, Scalarised, TradingEnv, TradingVectorEnv
from tests.helpers import prices_from, random_prices

FREE = {"costs": Costs.none(), "delay": 0}


@pytest.fixture(scope="module")
def market():
    prices = random_prices(bars=80, assets=3)
    prices.iloc[:20, 1] = prices.iloc[60:, 2] = prices.iloc[30:32, 0] = np.nan
    prices["S3"] = random_prices(5, bars=80, assets=1)["S0"]
    return mofin.Market(prices, volume=prices * 0 + 1e3, risk_free=0.03)


def play(env, actions):
    """Observations, rewards and infos of one episode."""
    observation, info = env.reset(seed=0)
    seen, rewards, infos = [observation], [], [info]
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        seen.append(observation), rewards.append(reward), infos.append(info)
        if terminated or truncated:
            break
    return np.array(seen), np.array(rewards, dtype=float), infos


def random_actions(seed=0, assets=4):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, (200, assets))


@pytest.mark.filterwarnings("ignore:.*reward returned by")
@pytest.mark.parametrize("options", [{}, {"short": True, "delay": 3, "episode_bars": 20}])
def test_gymnasiums_checker(market, options):
    env = gym.make("mofin/Trading-v0", market=market, objectives=list(REWARDS)[:10], **options)
    check_env(env.unwrapped)
    reward = play(env, random_actions()[:1])[1][0].astype(np.float32)
    assert env.unwrapped.reward_space.contains(reward)
    assert env.unwrapped.reward_dim == 10


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_log_returns_sum_to_the_backtests_wealth(market, delay):
    actions = random_actions() / 2
    _, rewards, infos = play(
        TradingEnv(market, ["log_return", "profit"], short=True, delay=delay), actions
    )
    targets = pd.DataFrame(actions[: len(rewards)], [x["date"] for x in infos[:-1]], market.tickers)
    wealth = mofin.backtest(market, targets, delay=delay, capital=1).equity.iloc[-1]
    assert infos[-1]["equity"] == pytest.approx(wealth, rel=1e-12)
    assert rewards.sum(axis=0) == pytest.approx([np.log(wealth), wealth - 1], abs=1e-7)


def test_single_and_batched_agree(market):
    options = {"objectives": list(REWARDS)[1:], "short": True, "delay": 2}
    actions = np.stack([random_actions(seed) for seed in range(3)], axis=1)
    batch = TradingVectorEnv(market, 3, **options)
    steps = [batch.step(row)[:2] for row in actions[:70]]
    for account in range(3):
        seen, rewards, _ = play(TradingEnv(market, **options), actions[:, account])
        np.testing.assert_array_equal([x[account] for x, _ in steps], seen[1:])
        np.testing.assert_array_equal([x[account] for _, x in steps], rewards)


def test_later_prices_change_no_earlier_observation(market):
    def episode(close):
        other = market.replace(close=close)
        env = TradingEnv(other, list(REWARDS)[:10], features=close[["S3"]].rolling(15).mean())
        return play(env, random_actions())

    later = np.where(
        np.arange(81)[:, None] > 50, np.random.default_rng(0).uniform(1, 2, (81, 4)), 1
    )
    (seen, rewards, _), (other, other_rewards, _) = (
        episode(market.close),
        episode(market.close * later),
    )
    np.testing.assert_array_equal(seen[:41], other[:41])
    np.testing.assert_array_equal(rewards[:40], other_rewards[:40])
    assert (seen[41] != other[41]).any()


def test_the_layout_of_an_observation():
    prices = prices_from([[0.01, -0.02]] * 5)
    env = TradingEnv(
        prices, ["max_drawdown"], window=2, delay=2, features=pd.Series(range(6), prices.index)
    )
    seen = play(env, [[0.25, 0.5]])[0][1]
    np.testing.assert_allclose(
        seen, [1, -1, 1, -1, 1.5 / np.std(range(4)), 0, 0, 0.25, 0.5, 0, 0], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("action", "short", "weights"),
    [
        ([0, 0], False, [0, 0]),
        ([0, 1], False, [0, 1]),
        ([1, 1], False, [0.5, 0.5]),
        ([-1, 0.3], False, [0, 0.3]),
        ([-1, 0], True, [-1, 0]),
        ([-3, 1], True, [-0.5, 0.5]),
    ],
)
def test_every_corner_is_reachable(action, short, weights):
    env = TradingEnv(prices_from(np.zeros((5, 2))), window=1, short=short)
    assert play(env, [action])[2][1]["weights"].tolist() == pytest.approx(weights)


def test_rewards_by_hand():
    prices = prices_from([0, 0.1, -0.2, 0.05, 0.1])
    names = "downside_risk,variance,max_drawdown,turnover,realised_profit,average_log_return"
    env = TradingEnv(prices, names, window=1, discrete=True, short=True, **FREE)
    found = dict(zip(names.split(","), play(env, [1, 1, 0, 2])[1].T, strict=True))
    expected = {
        "downside_risk": [0, -0.04, 0, -0.01],
        "variance": [-0.01, -(0.201**2), -(0.00101**2), -((0.1 - 0.00101 * 0.99) ** 2)],
        "max_drawdown": [0, -0.2, 0, -0.08],
        "turnover": [-1, 0, -1, -1],
        "realised_profit": [0, 0, np.log(0.88), 0],
        "average_log_return": pd.Series(np.log([1, 1.1, 0.8, 1, 0.9]))
        .ewm(alpha=0.01, adjust=False)
        .mean()[1:],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-7, err_msg=name)


def test_the_differential_sharpe_ratio_is_the_slope_of_a_running_one():
    prices = random_prices(assets=1)
    rewards = play(TradingEnv(prices, "sharpe", window=1, **FREE), np.ones((300, 1)))[1][:, 0]
    x = prices["S0"].pct_change().to_numpy()[2:]
    first, second = (
        pd.Series([start, *x**power]).ewm(alpha=0.01, adjust=False).mean()
        for start, power in ((0, 1), (0.04 / 252, 2))
    )
    running = first / np.sqrt(second - first**2)
    assert np.corrcoef(rewards, np.diff(running))[0, 1] > 0.999
    assert 0.01 * rewards.std() == pytest.approx(np.diff(running).std(), rel=0.05)


def test_beta_liquidity_and_a_users_reward():
    index = random_prices(assets=1)["S0"]
    prices = prices_from(2 * index.pct_change()[1:])
    market = mofin.Market(prices, volume=1e4 / prices, benchmark=index)
    own = Reward("size", lambda step: step.weights[:, 0])
    rewards = play(TradingEnv(market, ["beta_gap:0.2", "liquidity", own]), [[0.5]] * 9)[1]
    np.testing.assert_allclose(rewards[-1], [-0.8, 5000, 0.5], rtol=1e-5)


@pytest.mark.parametrize(("position", "ends"), [(-1, (True, False)), (1, (False, True))])
def test_ruin_terminates_and_the_end_truncates(position, ends):
    env = TradingEnv(prices_from([0, 0, 1.5]), window=1, short=True, **FREE)
    env.reset()
    assert env.step([position])[2:4] == (False, False)
    _, reward, *found, _ = env.step([position])
    assert tuple(found) == ends
    assert np.isfinite(reward).all()
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0])


def test_both_ways_of_starting_again():
    prices, actions = prices_from([0, 0.1, 0.1]), np.ones((2, 1))
    later, same = (
        TradingVectorEnv(prices, 2, window=1, autoreset_mode=x, **FREE)
        for x in ("NextStep", "SameStep")
    )
    first = later.reset()[0]
    (last, _, _, ended, _), (fresh, _, _, _, info) = (
        [env.step(actions) for _ in range(2)][1] for env in (later, same)
    )
    again, reward, *_ = later.step(actions)
    assert ended.all()
    assert not reward.any()
    np.testing.assert_array_equal([fresh, again, info["final_obs"]], [first, first, last])


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_intraday_accounts_can_be_flat_overnight(delay):
    prices = random_prices(bars=149, assets=1, freq="h").between_time("09:00", "15:00")
    infos = play(TradingEnv(prices, window=2, flat_at_close=True, delay=delay), np.ones((99, 1)))[2]
    held = pd.Series([x["weights"][0] for x in infos], [x["date"] for x in infos])[3:]
    # With no delay, the trade at a close is made in the step that leaves it.
    assert held[held == 0].index.hour.unique().tolist() == [9 if delay == 0 else 15]


@pytest.mark.parametrize(("algorithm", "discrete"), [(A2C, False), (DQN, True)])
def test_stock_algorithms_train_on_a_scalarised_reward(algorithm, discrete):
    env = Scalarised(
        TradingEnv(random_prices(assets=1), discrete=discrete),
        {"log_return": 3, "variance": 1},
        [1, 0.5],
    )
    env.reset()
    _, reward, _, _, info = env.step(1 if discrete else [1.0])
    assert reward == pytest.approx(info["vector_reward"] @ [0.75, 0.5])
    assert algorithm("MlpPolicy", env, seed=0).learn(300).num_timesteps >= 300


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"objectives": "log_retrun"}, ValueError, "Did you mean 'log_return'"),
        ({"discrete": True}, ValueError, "one asset"),
        ({"window": 500}, mofin.DataError, "needs 502 bars"),
        ({"flat_at_close": True}, mofin.DataError, "several bars a day"),
        ({"features": random_prices(bars=100)}, mofin.DataError, "features end on"),
    ],
)
def test_bad_settings(options, error, message):
    with pytest.raises(error, match=message):
        TradingEnv(random_prices(), **options)


def test_bad_actions():
    env = TradingEnv(random_prices(assets=2))
    with pytest.raises(ValueError, match="NaN"):
        env.step([np.nan, 0])
    with pytest.raises(ValueError, match="Expected 1 action"):
        env.step([0, 0, 0, 0])


def test_daily_features_on_hourly_bars_wait_for_the_days_end():
    prices = random_prices(bars=100, assets=1, freq="h")

    def seen(second_day):
        features = pd.Series([1, second_day, 2, 3, 4], pd.date_range("2020", periods=5))
        return play(TradingEnv(prices, window=1, features=features), np.zeros((99, 1)))[0]

    assert prices.index[1 + (seen(0) != seen(9)).any(axis=1).argmax()] == pd.Timestamp("2020-01-03")


def test_objectives_not_named_split_what_is_left():
    assert Scalarised(TradingEnv(random_prices()), {"variance": 0.8}).weights == pytest.approx(
        [0.2, 0.8]
    )
