"""What pairs selection finds when the truth is known."""

from functools import partial

import numpy as np

from benchmarks.harness import heading, row
from mofin.pairs import select
from tests.pairs.markets import planted, planted_variously, recovery, sign_flipped, walks

SEEDS = range(2000, 2020)
NULL_SEEDS = range(2000, 2200)
PLANTINGS = {
    "positive mix, half-life 5": planted,
    "positive mix, half-life 20": partial(planted, persistence=0.5 ** (1 / 20)),
    "any mix, half-life 2 to 10": planted_variously,
    "any mix, half-life 20": partial(planted_variously, half_lives=(20, 20)),
    "any mix, loud fat-tailed noise": partial(planted_variously, noises=(0.01, 0.02), degrees=4),
    "any mix, noise in every leg": partial(planted_variously, shared=True),
}


def power(real):
    """`real` holds three years of at least 400 stocks."""
    backgrounds = {
        "30 stocks": lambda seed: real.sample(30, axis=1, random_state=seed),
        "150 stocks": lambda seed: real.sample(150, axis=1, random_state=seed),
        f"{real.shape[1]} stocks": lambda seed: real,
        "490 walks": lambda seed: walks(seed, assets=490),
    }
    heading(
        f"Planted baskets found (and significant), {len(SEEDS)} seeds", "planting", *backgrounds
    )
    for name, plant in PLANTINGS.items():
        row(name, *(recovered(plant, background) for background in backgrounds.values()))


def recovered(plant, background):
    shares = []
    for seed in SEEDS:
        prices = background(seed)
        market, truth = plant(prices, seed, count=min(8, prices.shape[1] // 6))
        shares.append(np.divide(recovery(select(market), truth), len(truth)))
    found, significant = np.mean(shares, axis=0)
    return f"{found:.0%} ({significant:.0%})"


def false_alarms(real):
    heading(
        f"{len(NULL_SEEDS)} null markets of each kind, 100 tickers",
        "kind",
        "with anything significant",
    )
    size = min(100, real.shape[1])
    kinds = {
        "independent walks": lambda seed: walks(seed, assets=100, factor=False),
        "one-factor walks": lambda seed: walks(seed, assets=100),
        "2019 to 2022, signs flipped": lambda seed: sign_flipped(
            real.sample(size, axis=1, random_state=seed), seed
        ),
    }
    for kind, null in kinds.items():
        alarms = sum(select(null(seed)).details["significant"].any() for seed in NULL_SEEDS)
        row(kind, f"{alarms} ({alarms / len(NULL_SEEDS):.1%})")


def run(prices, sizes):
    if prices.shape[1] >= 490:
        power(prices.loc["2014":"2016"].dropna(axis=1))
        false_alarms(prices.loc["2019":"2022"].dropna(axis=1))
