"""Backpropagation through the ledger against PPO, for one agent and for a whole front."""

import numpy as np

import mofin
from benchmarks.harness import duration, heading, ratio, row, timed
from mofin.market.synthetic import autoregressive
from tests.rl import learning
from tests.rl.learning import FREE, agents_of, share_and_volatility, share_of_known_front, trained

SEEDS = range(3)
BUDGETS = [round(10_000 * 2 ** (x / 2)) for x in range(13)]


def time_to_learn(method, seed):
    """The time of the least budget of steps whose agent has 85% of the best Sharpe ratio."""
    for steps in BUDGETS:
        if share_and_volatility(trained(seed, method=method, steps=steps))[0] >= 0.85:
            return timed(lambda steps=steps: trained(seed, method=method, steps=steps), most=3)[0]
    return np.inf


def one_agent():
    methods = ("direct", "ppo")
    ours, theirs = (np.median([time_to_learn(x, seed) for seed in SEEDS]) for x in methods)
    row("Time to 85% of the best Sharpe ratio", *map(duration, (ours, theirs)), ratio(theirs, ours))
    runs = [[timed(lambda x=x, s=s: trained(s, method=x), most=1) for s in SEEDS] for x in methods]
    ours, theirs = (np.median([time for time, _ in x]) for x in runs)
    row("Default training", duration(ours), duration(theirs), ratio(theirs, ours))
    shares = [np.median([share_and_volatility(agent)[0] for _, agent in x]) for x in runs]
    row("Its share of the best Sharpe ratio", *(f"{x:.0%}" for x in shares), "")


def whole_front():
    def front(**options):
        return mofin.rl.frontier(autoregressive(), short=True, **FREE, **options)

    ours, once = timed(front, most=1)
    theirs, apart = timed(lambda: front(method="ppo", points=10), most=1)
    row("A front: one training, or ten", duration(ours), duration(theirs), ratio(theirs, ours))
    shares = [f"{share_of_known_front(agents_of(x)):.0%}" for x in (once, apart)]
    row("Its share of the known hypervolume", *shares, "")


def run(prices, sizes):
    heading("Direct against PPO", "measure", "direct", "PPO", "ratio")
    one_agent()
    whole_front()
    heading("A signal 15 bars back, with a window of 10", "network", "Sharpe ratio by seed")
    for network in ("mlp", "lstm", "autoencoder"):
        sharpes = [learning.sharpe_at_lag(network, seed) for seed in SEEDS]
        row(network, ", ".join("in cash" if np.isnan(x) else f"{x:.2f}" for x in sharpes))
