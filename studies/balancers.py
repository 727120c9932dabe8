"""Train PPO under every balancer, and under a population's search for fixed weights."""

from itertools import product

import numpy as np

import mofin
from mofin.balancing import BALANCERS
from mofin.market.synthetic import trending
from mofin.reporting import Table
from studies.harness import Setup, drawn, main, mean_span

LEARNERS = 4
GENEROUS = f"population, {LEARNERS} times the steps"


def contenders(steps: int, quick: bool) -> dict[str, dict]:
    """The arguments of each way to train. All but the first have the same budget of steps."""
    search = {"balance": "population", "population": LEARNERS}
    balancers = ["fixed", "nash"] if quick else BALANCERS
    return {
        GENEROUS: search | {"steps": steps},
        "population": search | {"steps": steps // LEARNERS},
        **{name: {"balance": name, "steps": steps} for name in balancers},
    }


def scores(market: mofin.Market, arguments: dict) -> np.ndarray:
    """One agent's Sharpe ratio and volatility on its test bars. Cash scores zero."""
    agent = mofin.rl.train(market, ["log_return", "variance"], **arguments)
    return np.nan_to_num(agent.test(market).summary()[["sharpe", "volatility"]])


def table(setup: Setup, title: str, markets: list[mofin.Market], short: bool) -> Table:
    """A row for each way of balancing. Each seed has a market, which all of them share."""
    steps = 8000 if setup.quick else 500_000
    ways = contenders(steps, setup.quick)
    cases = [
        (markets[seed], way | {"seed": seed, "short": short})
        for way, seed in product(ways.values(), setup.seeds)
    ]
    runs = np.reshape(setup.map(scores, cases), (len(ways), len(setup.seeds), -1))
    sharpes = dict(zip(ways, runs[..., 0], strict=True))
    rows = []
    for (name, own), volatilities in zip(sharpes.items(), runs[..., 1], strict=True):
        gains = [
            "" if name == rival else mean_span(own - sharpes[rival])
            for rival in ("fixed", GENEROUS)
        ]
        rows.append([name, mean_span(own), *gains, f"{volatilities.mean():.1%}"])
    header = ["", "sharpe", "less fixed", "less the first row", "volatility"]
    caption = (
        f"On test bars, after costs, with at most {steps:,} steps. Intervals are 95%, over "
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
