"""What the tests of agents share, and how near agents come to the known best on fresh bars."""

from functools import cache

import moocore
import numpy as np

import mofin
from mofin.market.synthetic import autoregressive, best_weights

FREE = {"costs": mofin.Costs.none(), "delay": 0}
QUICK = {"steps": 40_000, "short": True}
NETWORKS = ["shared", "mlp"]
DIRECT = QUICK | {"method": "direct"}


class UnequalCosts(mofin.Costs):
    """The first asset is free, and each of the others dearer than the last."""

    def rates(self, tickers):
        return np.linspace(0, self.rate, len(tickers))


class LosingStreak(mofin.rl.Reward):
    """A user's own reward with a state."""

    def __init__(self, name):
        self.name = name

    def start(self, scale):
        return [0.0]

    def step(self, step, state, scale):
        state[0] = (state[0] + 0.1) * (step.returns < 0)
        return -state[0]


@cache
def fresh():
    return autoregressive(10_000, seed=99)


@cache
def best_sharpe(short):
    returns = (best_weights(fresh(), short=short).shift() * fresh().returns).sum(axis=1)
    return np.sqrt(252) * returns.mean() / returns.std()


def trained(seed=0, short=True, **options):
    return mofin.rl.train(autoregressive(seed=seed), short=short, seed=seed, **FREE, **options)


def share_and_volatility(agent):
    """Its Sharpe ratio over the best possible, and its volatility."""
    summary = agent.test(fresh(), in_sample=True).summary()
    return summary["sharpe"] / best_sharpe(agent.config.short), summary["volatility"]


@cache
def known_front():
    """Return and variance on the fresh bars of the best policy for each of many aversions to risk.

    At each bar that maximises w·μ − λ·E[(w·r)²] within Σ|w| ≤ 1, found by projected gradient.
    """
    returns = fresh().returns.to_numpy()
    means, points = returns[:-1] * [0.25, -0.25, 0], []
    for aversion in np.geomspace(0.5, 3000, 80):
        weights = np.zeros_like(means)
        for _ in range(40):
            moment = 1e-4 * weights + means * np.vecdot(weights, means)[:, None]
            weights = _within_budget(weights + (means / (2 * aversion) - moment) / 2e-4)
        earned = np.vecdot(weights, returns[1:])
        points.append((252 * earned.mean(), 252 * earned.var()))
    return np.array(points)


def _within_budget(weights):
    sizes = -np.sort(-np.abs(weights))
    cut = ((sizes.cumsum(axis=1) - 1) / np.arange(1, 4)).max(axis=1, keepdims=True).clip(min=0)
    return np.sign(weights) * (np.abs(weights) - cut).clip(min=0)


def share_of_known_front(agents):
    """Hypervolume on the fresh bars, up to no return and the known front's greatest variance."""
    summaries = [agent.test(fresh(), in_sample=True).summary() for agent in agents]
    points = np.array([summary[["return", "variance"]] for summary in summaries])
    reference = [0, known_front()[:, 1].max()]
    found, best = (moocore.hypervolume(x * [-1, 1], ref=reference) for x in (points, known_front()))
    return found / best


def agents_of(front):
    return [mofin.rl.Agent.from_front(front, row) for row in front.solutions.index]


def sharpe_at_lag(network, seed=0):
    """With a signal 15 bars back, and a window of 10. It is NaN for an agent in cash."""
    market = autoregressive(seed=seed, lag=15)
    agent = mofin.rl.train(market, method="direct", network=network, short=True, seed=seed, **FREE)
    return agent.test(autoregressive(10_000, seed=99, lag=15), in_sample=True).summary()["sharpe"]
