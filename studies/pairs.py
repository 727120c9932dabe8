"""Trade the default book of baskets and classical pairs, at the same costs."""

import mofin
from mofin.pairs import Trader
from mofin.reporting import Table
from studies.harness import Setup, main, span

METHODS = {"baskets": "nsga2", "cointegrated pairs": "cointegration", "nearest pairs": "distance"}
QUICK = {"effort": 0.1, "trading": 252}
GATEV = {"count": 20, "formation": 252, "stop": None}
PERVERSE = ["min:spread_volatility", "min:zero_crossings", "max:adf_margin", "max:spread_magnitude"]


def strategies(quick: bool) -> dict[str, mofin.Strategy]:
    """The default traders."""
    return {name: Trader(method, **QUICK if quick else {}) for name, method in METHODS.items()}


def study(setup: Setup) -> list:
    """Do baskets beat classical pairs after costs?"""
    tried = strategies(setup.quick)
    rules = QUICK if setup.quick else {}
    tried["Gatev's pairs"] = Trader("distance", **GATEV | rules)
    tried["perverse objectives"] = Trader(objectives=PERVERSE, **rules)
    tried["principal components"] = Trader("factors", **rules)
    other_seeds = [Trader(seed=seed, **rules) for seed in setup.seeds[1:]]
    traded = setup.map(_traded, [(setup.market, x) for x in [*tried.values(), *other_seeds]])
    results = dict(zip(tried, traded, strict=False))
    comparison = mofin.compare(results, against="baskets")
    rows = []
    for name, result in results.items():
        summary = result.summary()
        sharpe = comparison.intervals.loc[(name, "sharpe"), :]
        is_baseline = name == comparison.against
        gap = "" if is_baseline else span(*comparison.less_baseline(name).loc["sharpe"])
        figures = f"{summary['cagr']:.2%}", f"{summary['max_drawdown']:.1%}", span(*sharpe)
        rows.append([name, *figures, gap, f"{result.break_even_bps:.1f}"])
    header = ["", "cagr", "max_drawdown", "sharpe", "less the baskets'", "break-even, bp"]
    by_seed = [f"{run.summary()['sharpe']:.2f}" for run in [traded[0], *traded[len(tried) :]]]
    return [
        Table("Walking forward", header, rows, "Out of sample and after costs; 95% intervals."),
        Table("By seed", ["", *map(str, setup.seeds)], [["sharpe", *by_seed]], "Of the baskets."),
        comparison.page(),
    ]


def _traded(market: mofin.Market, trader: Trader) -> mofin.Backtest:
    """A backtest without its baskets' records, which are large."""
    result = mofin.Backtest.like(mofin.backtest(market, trader))
    result.records = {}
    result.fills = result.fills[:0]
    return result


if __name__ == "__main__":
    main(study)
