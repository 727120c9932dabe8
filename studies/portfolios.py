"""Walk the default portfolio forward, beside the well-known ones and equal weight."""

import mofin
from mofin.portfolio import OPTIMIZERS, EqualWeight, Rebalance
from mofin.reporting import Table
from studies.harness import Setup, against_last, erasing_cost, main


def study(setup: Setup) -> list:
    """Is the default portfolio worth holding?"""
    rules = {"every": "year"} if setup.quick else {}
    tried = {
        "default": Rebalance(**rules),
        "knee of history": Rebalance(choose="knee", estimates="historical", **rules),
        **{name: Rebalance(optimizer=name, **rules) for name in OPTIMIZERS},
    }
    results = setup.map(mofin.backtest, [(setup.market, x) for x in tried.values()])
    plain = mofin.backtest(setup.market, EqualWeight(), start=results[0].equity.index[0])
    backtests = dict(zip(tried, results, strict=True)) | {"equal weight": plain}
    comparison = mofin.compare(backtests)
    comparison.summary["turnover"] = [result.summary()["turnover"] for result in backtests.values()]
    measures = dict.fromkeys(("cagr", "volatility", "max_drawdown"), ".1%")
    measures |= {"turnover": ".0%", "sharpe": ".2f"}
    costs = [[name, erasing_cost(backtests[name], plain)] for name in tried]
    caption = "The cost of a trade at which the Sharpe ratio would fall to equal weight's."
    return [
        against_last(comparison, "Walking forward", measures),
        Table("What would erase it", ["", "bp"], costs, caption),
        comparison.page(),
    ]


if __name__ == "__main__":
    main(study)
