"""What the conditioned DQN learns where the best is known, and whether other rewards help it."""

import numpy as np

import mofin
from benchmarks.harness import heading, row
from mofin.core import parallel_map
from mofin.market.synthetic import autoregressive
from mofin.rl.envs.accounts import Accounts
from mofin.rl.training.evaluation import evaluate_policy, evaluation_accounts
from tests.rl.learning import FREE
from tests.rl.treasure import best_utility, diver, mean_utility

DISCOUNTS = (0.99, 0.9, 0.81)
COMPANIONS = ("log_return", "average_log_return", "sharpe")
SEEDS = 6
STEPS = 200_000
FRESH_BARS = 10_000


def treasure_row(seed):
    model = diver(seed)
    return seed, *(f"{mean_utility(model, x) / best_utility(x):.1%}" for x in DISCOUNTS)


def profit_scores(seed):
    """Alone and then together: the reward itself, and a backtest, in which open losses count."""
    market = autoregressive(20_000, (0.25,), seed=seed)
    fresh = autoregressive(FRESH_BARS, (0.25,), seed=100 + seed)
    scores = []
    for companions in ((), COMPANIONS):
        agent = mofin.rl.train(
            market,
            ["realised_profit", *companions],
            method="dqn",
            preference={"realised_profit": 1},
            short=True,
            steps=STEPS,
            seed=seed,
            **FREE,
        )
        summary = agent.test(fresh, in_sample=True).summary()
        count = evaluation_accounts(FRESH_BARS)
        accounts = Accounts(fresh, agent.env_spec, count, FREE["costs"], scaler=agent.scaler)
        realised = fresh.periods_per_year * evaluate_policy(accounts, agent.network).rewards[0]
        scores.append([realised, summary["log_return"], np.nan_to_num(summary["sharpe"])])
    return scores


def run(prices, sizes):
    heading("Deep-sea treasure: share of the best", "seed", *(f"discount {x}" for x in DISCOUNTS))
    row("the best mean utility", *(f"{best_utility(x):.3f}" for x in DISCOUNTS))
    for cells in parallel_map(treasure_row, range(3), 3, n_jobs=-1):
        row(*cells)
    heading(
        f"For realised_profit, on fresh bars: mean ± standard error (range) of {SEEDS} seeds",
        "trained",
        "realised profit a year, in half-year episodes",
        "log return a year",
        "Sharpe ratio",
    )
    scores = np.array(parallel_map(profit_scores, range(SEEDS), SEEDS, n_jobs=-1))
    alone, together = scores.transpose(1, 2, 0)
    for name, table in (("alone", alone), ("together", together), ("gain", together - alone)):
        row(name, *map(with_spread, table))


def with_spread(values):
    error = values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():.2f} ± {error:.2f} ({values.min():.2f} to {values.max():.2f})"
