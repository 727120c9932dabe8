"""What agents learn where the best is known, and what they earn on real prices."""

import mofin
from benchmarks.harness import heading, row, universe
from mofin.balancing import BALANCERS
from mofin.core import parallel_map
from mofin.market.synthetic import autoregressive, trending
from tests.rl.learning import share_and_volatility, trained


def balancer_row(name):
    (even, _), (_, bold), (_, careful) = (
        share_and_volatility(trained(balance=name, preference=[1 - x, x])) for x in (0.5, 0.2, 0.8)
    )
    return name, f"{even:.0%}", f"{bold:.1%}", f"{careful:.1%}"


def market_row(name, market, short):
    result = mofin.rl.train(market, short=short).test(market)
    summary = result.summary()
    holding = result.returns_of(result.baselines["buy and hold"])
    sharpe = "in cash" if result.trades.empty else f"{summary['sharpe']:.2f}"
    row(
        name,
        sharpe,
        f"{252**0.5 * holding.mean() / holding.std():.2f}",
        f"{summary['turnover']:.1f}",
    )


def run(prices, sizes):
    heading(
        "Balancers", "balancer", "share of the best Sharpe ratio", "volatility at 0.2", "at 0.8"
    )
    names = [*BALANCERS, "population"]
    for cells in parallel_map(balancer_row, names, len(names), n_jobs=-1):
        row(*cells)
    row("cagrad, long-only", f"{share_and_volatility(trained(short=False))[0]:.0%}", "", "")
    heading(
        "With default costs and delay, on test bars",
        "market",
        "Sharpe ratio",
        "buy and hold's",
        "turnover a year",
    )
    market_row("A slow signal, with shorts", trending(), True)
    market_row("Pure noise, with shorts", autoregressive(coefficients=(0, 0, 0)), True)
    market_row("Pure noise, long-only", autoregressive(coefficients=(0, 0, 0)), False)
    market_row("Ten real stocks, long-only", universe(prices, 10, len(prices) - 1), False)
