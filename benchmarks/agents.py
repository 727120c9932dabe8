"""The environment against gym-anytrading, and BalancedPPO against Stable-Baselines3's PPO."""

import gym_anytrading  # noqa: F401
import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger

from benchmarks.harness import duration, heading, ratio, row, timed
from mofin.market.synthetic import autoregressive
from mofin.rl import BalancedPPO, Scalarised, TradingEnv, TradingVectorEnv
from tests.rl.learning import FREE, best_sharpe, fresh, share_and_volatility, trained

STEPS = 5000
ACCOUNTS = 256


def environments():
    market = autoregressive(STEPS + 20, (0.1,))
    rng = np.random.default_rng(0)
    frame = market.close.set_axis(["Close"], axis=1)
    peer = gym.make("stocks-v0", df=frame, window_size=10, frame_bound=(10, len(frame))).unwrapped
    batch = TradingVectorEnv(market, ACCOUNTS, window=10)

    def play(env, actions):
        env.reset()
        for action in actions:
            env.step(action)

    single = rng.integers(2, size=STEPS).tolist()
    many = rng.random((STEPS, ACCOUNTS, 1), np.float32)
    theirs = timed(lambda: play(peer, single))[0] / STEPS
    ours = timed(lambda: play(batch, many), budget=5)[0] / STEPS / ACCOUNTS
    row(
        "Steps a second, 256 accounts",
        f"{1 / ours:,.0f}",
        f"gym-anytrading: {1 / theirs:,.0f}",
        ratio(theirs, ours),
    )


def updates():
    market = autoregressive()
    names = ["log_return", "variance", "turnover"]
    options = {"n_steps": 512, "batch_size": 2048, "n_epochs": 4, "device": "cpu"}
    scalar = PPO(
        "MlpPolicy", make_vec_env(lambda: Scalarised(TradingEnv(market, names)), 16), **options
    )
    balanced = BalancedPPO("MlpPolicy", TradingVectorEnv(market, 16, names), **options)
    for model in (scalar, balanced):
        model.set_logger(Logger(None, []))
        model.learn(1)
    theirs, ours = (timed(model.train)[0] / 16 for model in (scalar, balanced))
    row(
        "One minibatch, three objectives",
        duration(ours),
        f"PPO, one: {duration(theirs)}",
        f"{ours / theirs:.2f} of its cost",
    )


def time_of_stock_ppo():
    """The seconds that 50,000 steps on one asset take with its defaults, and the model."""
    stock = PPO("MlpPolicy", Scalarised(TradingEnv(autoregressive(), short=True, **FREE)), seed=0)
    stock.set_logger(Logger(None, []))
    return timed(lambda: stock.learn(50_000))


def training():
    theirs, stock = time_of_stock_ppo()
    env = TradingEnv(fresh(), short=True, **FREE)
    observation, _ = env.reset()
    returns = []
    over = False
    while not over:
        observation, reward, _, over, _ = env.step(
            stock.predict(observation, deterministic=True)[0]
        )
        returns.append(np.expm1(reward[0]))
    their_share = np.sqrt(252) * np.mean(returns) / np.std(returns) / best_sharpe(True)
    runs = [timed(lambda seed=seed: trained(seed), most=1) for seed in range(5)]
    ours = max(seconds for seconds, _ in runs)
    shares = [share_and_volatility(agent)[0] for _, agent in runs]
    row(
        "Training, the slowest of five seeds",
        duration(ours),
        f"stock PPO, 50,000 steps: {duration(theirs)}",
        ratio(theirs, ours),
    )
    row(
        "Share of the best Sharpe ratio",
        f"{min(shares):.0%} to {max(shares):.0%}",
        f"stock PPO: {their_share:.0%}",
        "",
    )


def run(prices, sizes):
    torch.set_num_threads(1)
    heading("Agents", "measure", "mofin", "peer", "ratio")
    environments()
    updates()
    training()
