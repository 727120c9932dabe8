"""Train the default agents, and compare each with equal weight on the bars that it never saw."""

from itertools import product

import numpy as np

import mofin
from mofin.reporting import Table
from studies.harness import Setup, erasing_cost, main, span

TEST = 0.4


def judged(market: mofin.Market, method: str, short: bool, seed: int, quick: bool) -> tuple:
    """An agent's Sharpe ratio less equal weight's, and its row of the table."""
    steps = 8000 if quick else None
    agent = mofin.rl.train(market, method=method, short=short, seed=seed, test=TEST, steps=steps)
    result = agent.test(market)
    summary = result.summary()
    equal_weight = mofin.backtest(
        market, mofin.backtesting.EqualWeight(), start=result.equity.index[0]
    )
    comparison = mofin.compare({"agent": result, "equal weight": equal_weight})
    gap = comparison.less_baseline("agent").loc["sharpe"]
    cells = [
        f"{method}, {'with shorts' if short else 'long-only'}",
        f"{summary['sharpe']:.2f}",
        span(*gap),
        f"{summary['volatility']:.1%}",
        f"{summary['turnover']:.1f}",
        erasing_cost(result, equal_weight),
        f"{agent.network.trust[0]:.0%}",
    ]
    return gap.iloc[0], cells


def study(setup: Setup) -> list:
    """Do agents beat equal weight?"""
    seeds = setup.seeds[:3]
    rows = []
    for method, short in product(("direct", "ppo"), (False, True)):
        own_seeds = seeds[:1] if method == "direct" else seeds  # which draws nothing
        runs = setup.map(judged, [(setup.market, method, short, x, setup.quick) for x in own_seeds])
        _, cells = runs[np.argsort([gap for gap, _ in runs])[len(runs) // 2]]
        rows.append(cells)
    header = [
        "",
        "sharpe",
        "less equal weight's",
        "volatility",
        "turnover",
        "erased at, bp",
        "trust",
    ]
    caption = (
        f"On the last {TEST:.0%} of the bars, after costs; for PPO, the median of {len(seeds)} "
        "seeds. Intervals are 95%, from a paired block bootstrap."
    )
    return [Table("Default agents", header, rows, caption)]


if __name__ == "__main__":
    main(study)
