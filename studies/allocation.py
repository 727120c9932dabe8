"""Split capital online among the other studies' strategies."""

from contextlib import suppress

import mofin
from mofin.bandits import METHODS, Allocator, market_of
from mofin.portfolio import EqualWeight
from mofin.reporting import Table
from studies import frontiers, pairs
from studies.harness import Setup, against_last, drawn, main

BARS_IN_A_MONTH = 21


def study(setup: Setup) -> list:
    """Does Gini allocation over strategies beat an even split?"""
    market = setup.market
    portfolios = frontiers.strategies(setup.quick)
    strategies = {name: strategy for name, strategy in portfolios.items() if "knee" in name}
    strategies |= pairs.strategies(setup.quick)
    arms = {name: (market, strategy) for name, strategy in strategies.items()}
    with suppress(ImportError):  # without the rl extra there is one arm fewer
        steps = 8000 if setup.quick else None
        arms["agent"] = drawn(market, 5), mofin.rl.Retrain(lookback=frontiers.FITTED, steps=steps)
    results = dict(zip(arms, setup.map(mofin.backtest, arms.values()), strict=True))
    funds, own_costs = market_of(results)
    # Every arm has a month of history by then, so the even split is over all of them.
    start = funds.close.dropna().index[BARS_IN_A_MONTH]
    allocators = {method: Allocator(method, own_costs=own_costs) for method in METHODS}
    allocators["even"] = EqualWeight()
    splits = {name: mofin.backtest(funds, rule, start=start) for name, rule in allocators.items()}
    comparison = mofin.compare(splits)
    measures = dict.fromkeys(("cagr", "volatility", "max_drawdown"), ".1%") | {"sharpe": ".2f"}
    mean_weights = [
        [arm, *(f"{split.weights[arm].mean():.0%}" for split in splits.values())] for arm in arms
    ]
    return [
        against_last(comparison, "Monthly, with full feedback", measures),
        Table("Where the capital went", ["", *splits], mean_weights, "Each strategy's mean share."),
        comparison.page(),
    ]


if __name__ == "__main__":
    main(study)
