"""Walk forward on four kinds of frontier, and see which of their promises hold."""

import pandas as pd

import mofin
from mofin.portfolio import EqualWeight, Rebalance
from mofin.reporting import Table
from studies.harness import Setup, against_last, main

FRONTIERS = {
    "variance": ["return", "variance"],
    "CVaR": ["return", "cvar"],
    "VaR": ["return", "value_at_risk"],
    "four moments": ["return", "variance", "skewness", "kurtosis"],
}
FITTED = 756
JUDGED = 252


def strategies(quick: bool) -> dict[str, mofin.Strategy]:
    """Each frontier's least risky portfolio, and its knee."""
    rules = {"every": "year", "effort": 0.1, "points": 20} if quick else {"every": "quarter"}
    return {
        f"{name}, {label}": Rebalance(
            objectives, choose=rule, estimates="historical", lookback=FITTED, **rules
        )
        for name, objectives in FRONTIERS.items()
        for label, rule in (("least risk", objectives[1]), ("knee", "knee"))
    }


def persistence(market: mofin.Market, objectives: list[str], first: int, quick: bool):
    """For each objective, how alike a front's portfolios rank when fitted and a year later."""
    dates = market.dates[first : first + FITTED + JUDGED + 1]
    window = market.between(dates[0], dates[-1])
    front = mofin.frontier(
        window, objectives, holdout=dates[FITTED + 1], effort=0.1 if quick else 1
    )
    return front.scores.corrwith(front.holdout, method="spearman")


def study(setup: Setup) -> list:
    """Which frontiers survive out of sample?"""
    market = setup.market
    tried = strategies(setup.quick)
    results = setup.map(mofin.backtest, [(market, x) for x in tried.values()])
    plain = mofin.backtest(market, EqualWeight(), start=results[0].equity.index[0])
    comparison = mofin.compare(dict(zip(tried, results, strict=True)) | {"equal weight": plain})
    starts = range(0, len(market) - FITTED - JUDGED, JUDGED)
    rows = []
    for name, objectives in FRONTIERS.items():
        ranks = setup.map(persistence, [(market, objectives, x, setup.quick) for x in starts])
        rows += [
            [name, x, f"{years.mean():.2f}", f"{(years > 0).sum()} of {years.count()}"]
            for x, years in pd.DataFrame(ranks).items()
        ]
    measures = dict.fromkeys(("cagr", "volatility", "max_drawdown"), ".1%") | {"sharpe": ".2f"}
    header = ["frontier", "objective", "mean correlation", "years above zero"]
    caption = (
        f"Spearman's correlation between the scores of a front's portfolios on {FITTED} bars and "
        f"on the next {JUDGED}."
    )
    return [
        against_last(comparison, "Walking forward", measures),
        Table("Does the order hold", header, rows, caption, (0, 1)),
        comparison.page(),
    ]


if __name__ == "__main__":
    main(study)
