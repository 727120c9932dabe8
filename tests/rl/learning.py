"""How near trained agents come to the known best, on fresh simulated bars."""

from functools import cache

import numpy as np

import mofin
from mofin.market.synthetic import autoregressive, best_weights

FREE = {"costs": mofin.Costs.none(), "delay": 0}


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
    return summary["sharpe"] / best_sharpe(agent.task.short), summary["volatility"]
