"""What pairs selection finds when the truth is known."""

import numpy as np

import mofin
from benchmarks.harness import heading, row, universe
from mofin.pairs import Trader, select
from tests.pairs.markets import planted, recovery, sign_flipped, walks

SEEDS = range(100, 125)
NULLS = 134


def power(prices):
    heading(
        "Eight planted baskets, 25 seeds",
        "half-life",
        "within a selected basket",
        "significant",
        "mean profit",
        "seeds with a profit",
    )
    for persistence in (0.87, 0.5 ** (1 / 20)):
        markets = [planted(prices, seed, persistence=persistence) for seed in SEEDS]
        found = np.mean([recovery(select(market), truth) for market, truth in markets], axis=0) / 8
        profits = np.array(
            [mofin.backtest(market, Trader()).summary()["profit"] for market, _ in markets]
        )
        half_life = f"{np.log(0.5) / np.log(persistence):.0f} bars"
        row(half_life, *(f"{x:.1%}" for x in (*found, profits.mean())), (profits > 0).sum())


def false_alarms(real):
    heading(f"{NULLS} null markets of each kind, 100 tickers", "kind", "with anything significant")
    size = min(100, real.shape[1])
    kinds = {
        "independent walks": lambda seed: walks(seed, assets=100, factor=False),
        "one-factor walks": lambda seed: walks(seed, assets=100),
        "2019 to 2022, signs flipped": lambda seed: sign_flipped(
            real.sample(size, axis=1, random_state=seed), seed
        ),
    }
    for kind, null in kinds.items():
        alarms = sum(select(null(seed)).details["significant"].any() for seed in range(NULLS))
        row(kind, f"{alarms} ({alarms / NULLS:.1%})")


def run(prices, sizes):
    if prices.shape[1] >= 490:
        power(universe(prices, 490, bars=755))
        false_alarms(prices.loc["2019":"2022"].dropna(axis=1))
