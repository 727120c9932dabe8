"""Trade searched baskets and classical pairs under the same rules."""

import mofin
from mofin.pairs import Trader
from mofin.reporting import Table
from studies.harness import Setup, main, span

METHODS = {"baskets": "nsga2", "cointegrated pairs": "cointegration", "nearest pairs": "distance"}


def strategies(quick: bool) -> dict[str, mofin.Strategy]:
    """The default traders."""
    rules = {"effort": 0.1, "trading": 252} if quick else {}
    return {name: Trader(method, **rules) for name, method in METHODS.items()}


def study(setup: Setup) -> list:
    """Do baskets beat classical pairs after costs?"""
    tried = strategies(setup.quick)
    traded = setup.map(mofin.backtest, [(setup.market, trader) for trader in tried.values()])
    results = dict(zip(tried, traded, strict=True))
    comparison = mofin.compare(results, against="cointegrated pairs")
    rows = []
    tests = []
    for name, result in results.items():
        summary = result.summary()
        sharpe = comparison.intervals.loc[(name, "sharpe"), :]
        is_baseline = name == comparison.against
        gap = "" if is_baseline else span(*comparison.less_baseline(name).loc["sharpe"])
        deflated = comparison.summary.loc[name, "deflated_sharpe"]
        figures = f"{summary['cagr']:.2%}", f"{summary['max_drawdown']:.1%}", span(*sharpe)
        rows.append([name, *figures, gap, f"{deflated:.0%}"])
        for verdict, group in result.by_significance.iterrows():
            if group["baskets"]:
                counts = [f"{group['baskets']:.0f}", f"{group['round_trips']:.0f}"]
                tests.append([name, verdict, *counts, _mean_return(group)])
    header = ["", "cagr", "max_drawdown", "sharpe", "less cointegrated", "deflated_sharpe"]
    return [
        Table("Walking forward", header, rows, "Out of sample and after costs; 95% intervals."),
        Table(
            "Did the significant ones do better",
            ["", "test", "selected", "round trips", "mean return of a trip"],
            tests,
            "Each was tested on bars that its search never saw, under false discovery control.",
            (0, 1),
        ),
        comparison.page(),
    ]


def _mean_return(group) -> str:
    return f"{group['mean_return']:.2%}" if group["round_trips"] else ""


if __name__ == "__main__":
    main(study)
