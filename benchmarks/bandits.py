"""Regret on Bernoulli arms, and the allocator beside equal weight on real prices."""

from functools import partial

import numpy as np

import mofin
from benchmarks.harness import duration, heading, row, timed, universe
from mofin.bandits import (
    METHODS,
    MOLP,
    MOOGDE,
    Allocator,
    ContextualGini,
    best_mixture,
    generalized_gini,
)

ARMS = 5
WEIGHTS = 0.5 ** np.arange(5)
ROUNDS = (250, 1_000, 5_000)


def regrets(kind, seed, rounds=ROUNDS):
    """G(μᾱ) − G(μα*) of the time-averaged mixture, on a random problem. None plays uniformly."""
    rng = np.random.default_rng([1, seed])
    means = rng.random((ARMS, len(WEIGHTS)))
    mixtures = np.full((max(rounds), ARMS), 1 / ARMS)
    if kind is not None:
        bandit = kind(ARMS, WEIGHTS, seed=seed)
        for turn, luck in enumerate(rng.random((max(rounds), len(WEIGHTS)))):
            mixtures[turn] = bandit.mixture
            arm = bandit.choose()
            bandit.update(arm, luck < means[arm])
    averages = np.array([mixtures[:count].mean(axis=0) for count in rounds])
    least = generalized_gini(best_mixture(means, WEIGHTS) @ means, WEIGHTS)
    return generalized_gini(averages @ means, WEIGHTS) - least


def regret_table():
    heading("Pseudo-regret: 5 arms, 5 Bernoulli losses", "method", "problems", *ROUNDS, "a round")
    for name, kind, problems in (
        ("uniform", None, 30),
        ("MO-OGDE", MOOGDE, 30),
        ("MO-OGDE", MOOGDE, 3),
        ("MO-LP", MOLP, 3),
        ("contextual, without features", ContextualGini, 3),
    ):
        runs = [timed(partial(regrets, kind, seed), most=1) for seed in range(problems)]
        seconds, found = (np.mean(part, axis=0) for part in zip(*runs, strict=True))
        pace = f"{seconds / max(ROUNDS) * 1e6:.0f} µs" if kind else ""
        row(name, problems, *(f"{regret:.3f}" for regret in found), pace)


def allocation_table(prices):
    title = f"Allocator: {prices.shape[1]} stocks, {len(prices):,} bars, monthly, default costs"
    columns = ("CAGR", "Sharpe", "max drawdown", "turnover", "Gini", "Sharpe less equal weight's")
    heading(title, "method", "feedback", *columns, "time")

    def figures(result):
        summary = result.summary()
        return (
            f"{summary['cagr']:.1%}",
            f"{summary['sharpe']:.2f}",
            f"{summary['max_drawdown']:.1%}",
            f"{summary['turnover']:.2f}",
        )

    start = prices.index[Allocator().min_history]
    equal = mofin.backtest(prices, mofin.backtesting.EqualWeight(), start=start)
    row("equal weight", "", *figures(equal), "0", "", "")
    for feedback in ("full", "bandit"):
        for method in METHODS:
            strategy = Allocator(method, feedback=feedback)
            seconds, result = timed(partial(mofin.backtest, prices, strategy), budget=0.5)
            both = mofin.compare({"mine": result, "equal weight": equal})
            gap = "{:+.2f} ({:+.2f} to {:+.2f})".format(*both.less_baseline("mine").loc["sharpe"])
            gini = f"{result.allocation.parts['gini']['strategy']:+.2%}"
            row(method, feedback, *figures(result), gini, gap, duration(seconds))


def run(prices, sizes):
    regret_table()
    allocation_table(universe(prices, min(sizes), bars=len(prices) - 1))
