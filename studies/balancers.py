"""Train agents on four objectives under several balancers, and compare their test hypervolumes."""

from itertools import product

import numpy as np

import mofin
from mofin.pareto.indicators import hypervolume
from mofin.reporting import Table
from studies.harness import Setup, main, mean_span

OBJECTIVES = ["log_return", "variance", "downside_risk", "turnover"]
SIGNS = np.array([-1, 1, 1, 1])
RETURN_SHARES = (0.25, 0.4, 0.55, 0.7, 0.85)  # the other objectives split the rest
BALANCERS = ("fixed", "pcgrad", "cagrad", "mgda", "nash", "famo")  # one of each family
LEARNERS = 4
STOCKS = 12
TEST = 0.4
WORST_TURNOVER = 100  # a year


def contenders(method: str, quick: bool) -> dict[str, dict]:
    """The arguments of each way to train. All have the same budget of steps."""
    steps = 8000 if quick else {"direct": 120_000, "ppo": 240_000}[method]
    ways = {name: {"balance": name, "steps": steps} for name in BALANCERS[: 2 if quick else None]}
    search = {"balance": "population", "population": LEARNERS, "steps": steps // LEARNERS}
    return ways | {"population": search}


def volume_on_test_bars(market: mofin.Market, arguments: dict, quick: bool) -> float:
    """The hypervolume of an agent for each preference, up to equal weight's risk and no return."""
    scores = []
    for share in RETURN_SHARES[-1:] if quick else RETURN_SHARES:
        preference = {"log_return": share}
        agent = mofin.rl.train(market, OBJECTIVES, preference=preference, test=TEST, **arguments)
        result = agent.test(market)
        scores.append(result.summary()[OBJECTIVES])
    plain = mofin.backtest(market, mofin.backtesting.EqualWeight(), start=result.equity.index[0])
    scales = plain.summary()[OBJECTIVES].abs()
    scales["turnover"] = WORST_TURNOVER
    losses = np.array(scores) / scales.to_numpy() * SIGNS
    return hypervolume(losses, np.array([0, 1, 1, 1]))


def table(setup: Setup, method: str) -> Table:
    """A row for each way of balancing. Each seed draws its own stocks, which all of them share."""
    tickers = setup.market.tickers
    ways = contenders(method, setup.quick)
    cases = []
    for way, seed in product(ways.values(), setup.seeds):
        drawn = np.random.default_rng(seed).permutation(tickers)[:STOCKS].tolist()
        arguments = way | {"method": method, "seed": seed}
        cases.append((setup.market.select(drawn), arguments, setup.quick))
    volumes = np.reshape(setup.map(volume_on_test_bars, cases), (len(ways), -1))
    fixed = volumes[0]
    rows = [
        [name, f"{own.mean():.3f}", "" if name == "fixed" else mean_span(own - fixed, "z.3f")]
        for name, own in zip(ways, volumes, strict=True)
    ]
    caption = (
        f"On test bars, after costs. Intervals are 95%, over {len(setup.seeds)} draws of "
        f"{min(STOCKS, len(tickers))} stocks."
    )
    return Table(method, ["", "hypervolume", "less fixed"], rows, caption)


def study(setup: Setup) -> list:
    """Does gradient balancing beat fixed weights?"""
    return [table(setup, method) for method in ("direct", "ppo")]


if __name__ == "__main__":
    main(study)
