"""Train PPO under every balancer, and under a population's search for fixed weights."""

from itertools import product

import numpy as np

import mofin
from mofin.balancing import BALANCERS
from mofin.market.synthetic import trending
from mofin.reporting import Table
from studies.harness import Setup, drawn, main, mean_span

REWARDS = ["log_return", "variance", "turnover"]
SEARCH, LEARNERS = "population", 4


def scores(market: mofin.Market, balance: str, seed: int, steps: int, short: bool) -> np.ndarray:
    """One agent's Sharpe ratio, volatility and turnover on its test bars. Cash scores zero."""
    # The population's learners share the budget that a balancer has to itself.
    budget = {"steps": steps // LEARNERS, "population": LEARNERS}
    budget = budget if balance == SEARCH else {"steps": steps}
    agent = mofin.rl.train(market, REWARDS, balance=balance, short=short, seed=seed, **budget)
    return np.nan_to_num(agent.test(market).summary()[["sharpe", "volatility", "turnover"]])


def table(setup: Setup, title: str, markets: list[mofin.Market], short: bool) -> Table:
    """A row for each way of balancing. Each seed has a market, which all of them share."""
    names = [SEARCH, *(["fixed", "cagrad"] if setup.quick else BALANCERS)]
    steps = 8000 if setup.quick else 600_000
    cases = [(markets[seed], x, seed, steps, short) for x, seed in product(names, setup.seeds)]
    found = np.reshape(setup.map(scores, cases), (len(names), len(setup.seeds), -1))
    rows = [
        [
            name,
            mean_span(own[:, 0]),
            "" if name == SEARCH else mean_span(own[:, 0] - found[0, :, 0]),
            f"{own[:, 1].mean():.1%}",
            f"{own[:, 2].mean():.1f}",
            str((own[:, 1] == 0).sum()),
        ]
        for name, own in zip(names, found, strict=True)
    ]
    header = ["", "sharpe", "less the population's", "volatility", "turnover", "seeds in cash"]
    caption = (
        f"On test bars, after costs, with at most {steps:,} steps each. Intervals are 95%, over "
        f"{len(setup.seeds)} seeds."
    )
    return Table(title, header, rows, caption)


def study(setup: Setup) -> list:
    """Does gradient balancing beat well-searched fixed weights?"""
    simulated = [trending(1500 if setup.quick else 20_000, seed=seed) for seed in setup.seeds]
    real = [drawn(setup.market, 5)] * len(setup.seeds)
    return [
        table(setup, "A simulated slow signal, with shorts", simulated, short=True),
        table(setup, f"Real prices, long-only: {', '.join(real[0].tickers)}", real, short=False),
    ]


if __name__ == "__main__":
    main(study)
