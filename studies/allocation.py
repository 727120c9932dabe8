"""Split capital online among the other studies' strategies."""

from contextlib import suppress

import mofin
from mofin.bandits import METHODS, Allocator, market_of
from mofin.portfolio import EqualWeight
from mofin.reporting import Table
from studies import frontiers, pairs
from studies.harness import Setup, against_last, drawn, main


def study(setup: Setup) -> list:
    """Does Gini allocation over strategies beat an even split?"""
    market = setup.market
    arms = {n: (market, x) for n, x in frontiers.strategies(setup.quick).items() if "knee" in n}
    arms |= {name: (market, x) for name, x in pairs.strategies(setup.quick).items()}
    with suppress(ImportError):  # without the rl extra there is one arm fewer
        steps = 8000 if setup.quick else None
        arms["agent"] = drawn(market, 5), mofin.rl.Retrain(lookback=frontiers.FITTED, steps=steps)
    results = dict(zip(arms, setup.map(mofin.backtest, arms.values()), strict=True))
    funds, own_costs = market_of(results)
    # Every arm has a month of history by then, so the even split is over all of them.
    start = funds.close.dropna().index[21]
    splits = {x: Allocator(x, own_costs=own_costs) for x in METHODS} | {"even": EqualWeight()}
    splits = {name: mofin.backtest(funds, x, start=start) for name, x in splits.items()}
    comparison = mofin.compare(splits)
    measures = dict.fromkeys(("cagr", "volatility", "max_drawdown"), ".1%") | {"sharpe": ".2f"}
    shares = [[arm, *(f"{x.weights[arm].mean():.0%}" for x in splits.values())] for arm in arms]
    return [
        against_last(comparison, "Monthly, with full feedback", measures),
        Table("Where the capital went", ["", *splits], shares, "Each strategy's mean share."),
        comparison.page(),
    ]


if __name__ == "__main__":
    main(study)
