"""A walk-forward frontier of nine points, against one default backtest of the same objectives."""

import mofin
from benchmarks.harness import duration, heading, row, timed, universe

BARS = 2520  # three years to fit on, and seven to trade
POINTS = 9


def history(prices, size):
    """Ten years of that many stocks, or five if more of them have those."""
    return max(universe(prices, size, BARS), universe(prices, size), key=lambda each: each.shape[1])


def compare(prices, objectives):
    market = mofin.Market(prices)
    strategy = mofin.portfolio.Rebalance(objectives)
    one, _ = timed(lambda: mofin.backtest(market, strategy), budget=5)
    nine, _ = timed(lambda: mofin.portfolio.walk_forward(market, objectives, points=POINTS), 5)
    row(", ".join(objectives), prices.shape[1], duration(one), duration(nine), f"{nine / one:.2f}")


def run(prices, sizes):
    heading("A walk-forward frontier", "objectives", "stocks", "one backtest", "9 points", "ratio")
    frames = {frame.shape[1]: frame for frame in (history(prices, size) for size in sizes)}
    mofin.portfolio.walk_forward(universe(prices, 5, BARS), every="year")  # loads the ledger
    for risk in ("variance", "cvar"):
        for frame in frames.values():
            compare(frame, ["return", risk])
