"""The scan against statsmodels, and the basket search against stock NSGA-II over statsmodels."""

import tempfile
import time
import warnings
from itertools import combinations

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize
from pymoo.termination.max_time import TimeBasedTermination
from statsmodels.tsa.adfvalues import mackinnoncrit
from statsmodels.tsa.stattools import adfuller, coint

import mofin
from benchmarks.harness import duration, heading, peak_megabytes, ratio, row, timed, universe
from benchmarks.process import LARGE_MARKET

BARS = 504
LEGS = 4
PEER_PAIRS = 5000
PEER_TIME = 50  # pymoo gets this many times mofin's time
warnings.filterwarnings("ignore", "adfuller currently returns")


def losses_and_limits(levels, weights):
    """The default objectives to minimise, and the default constraints as values to keep below 0."""
    spread = levels @ weights
    spread -= spread.mean()
    critical = mackinnoncrit(len(weights), "c", len(spread) - 1)[1]
    margin = adfuller(spread, 1, "n", None)[0] - critical
    crossings = (np.diff(spread > 0) != 0).sum()
    losses = [-spread.std(ddof=1), -crossings, margin, np.abs(spread).max()]
    return losses, [margin, 0.05 - np.abs(weights).min(), abs(weights.sum()) - 0.5]


def stock_nsga2(levels, seconds):
    """Genes are four tickers, how many of them to use, and their weights."""

    class Baskets(ElementwiseProblem):
        def _evaluate(self, x, out, *args, **kwargs):
            legs, first = np.unique(x[: int(x[-1])].astype(int), return_index=True)
            weights = x[LEGS:-1][first]
            out["F"], out["G"] = losses_and_limits(levels[:, legs], weights / np.abs(weights).sum())

    lower = [0] * LEGS + [-1] * LEGS + [2]
    upper = [levels.shape[1] - 1e-9] * LEGS + [1] * LEGS + [LEGS + 1 - 1e-9]
    problem = Baskets(
        n_var=len(lower), n_obj=4, n_ieq_constr=3, xl=np.array(lower), xu=np.array(upper)
    )
    return minimize(problem, NSGA2(pop_size=100), TimeBasedTermination(seconds), seed=0).F


def scan_row(prices):
    levels = np.log(prices)
    ours, table = timed(lambda: mofin.pairs.scan(prices))
    alone, _ = timed(lambda: mofin.pairs.scan(prices, n_jobs=1))
    drawn = [
        (levels[a].to_numpy(), levels[b].to_numpy()) for a, b in table[["a", "b"]].to_numpy()[:100]
    ]
    theirs = timed(lambda: [coint(a, b) for a, b in drawn], budget=4)[0] / len(drawn)
    whole = theirs * len(table)
    row(
        prices.shape[1],
        f"{len(table):,}",
        duration(ours),
        duration(theirs),
        ratio(whole, ours),
        ratio(whole, alone),
    )


def search_row(prices):
    mofin.pairs.search(prices, effort=0.1)  # compiles it
    ours, front = timed(lambda: mofin.pairs.search(prices))
    levels = np.log(prices[front.solutions.columns]).to_numpy()
    found = np.array(
        [losses_and_limits(levels[:, w != 0], w[w != 0])[0] for w in front.solutions.to_numpy()]
    )
    theirs = stock_nsga2(levels, PEER_TIME * ours)
    both = np.vstack([found, theirs])
    volumes = (
        moocore.hypervolume((f - both.min(axis=0)) / np.ptp(both, axis=0), ref=1.1)
        for f in (found, theirs)
    )
    row(
        prices.shape[1],
        duration(ours),
        duration(PEER_TIME * ours),
        *(f"{volume:.3f}" for volume in volumes),
    )


def book_row(prices):
    """The default backtest of all the prices, against `coint` on one formation window."""
    levels = np.log(universe(prices, 100, BARS - 1)).to_numpy().T
    pairs = list(combinations(levels, 2))[:100]
    theirs = timed(lambda: [coint(a, b) for a, b in pairs], budget=4)[0] / len(pairs) * PEER_PAIRS
    mofin.backtest(universe(prices, 10), mofin.pairs.Trader())  # compiles it
    ours, result = timed(lambda: mofin.backtest(prices, mofin.pairs.Trader()))
    with tempfile.TemporaryDirectory() as folder:
        prices.to_parquet(path := f"{folder}/prices.parquet")
        peak = peak_megabytes(
            f"import mofin; mofin.backtest(mofin.load({path!r}), mofin.pairs.Trader())"
        )
    sizes = (prices.shape[1], f"{len(prices):,}", f"{len(result.baskets):,}")
    row(*sizes, duration(ours), duration(theirs), ratio(theirs, ours), f"{peak:,.0f} MB")


def run(prices, sizes):
    columns = ["stocks", "bars", "baskets", "mofin", "`coint`, 5,000 pairs", "ratio", "peak memory"]
    heading("The default book", *columns)
    book_row(prices)
    markets = {
        market.shape[1]: market
        for market in (universe(prices, min(size, 490), BARS - 1) for size in sizes)
    }
    heading(
        "Scan of 504 bars",
        "stocks",
        "pairs",
        "mofin",
        "`coint`, per pair",
        "speed-up",
        "on one thread",
    )
    for market in markets.values():
        scan_row(market)
    heading("Basket search of 504 bars", "stocks", "mofin", "pymoo", "hypervolume", "pymoo's")
    for market in markets.values():
        search_row(market)
    heading("3,000 simulated tickers by 504 bars", "call", "whole process", "peak memory")
    for call in ("scan", "search", "select"):
        start = time.perf_counter()
        peak = peak_megabytes(f"{LARGE_MARKET}mofin.pairs.{call}(prices[:{BARS}])")
        row(f"`{call}`", duration(time.perf_counter() - start), f"{peak:,.0f} MB")
