"""Exact 50-point frontiers against skfolio and cvxcla. Every side starts from prices."""

import numpy as np
import pandas as pd
from cvxcla import CLA
from skfolio import RiskMeasure
from skfolio.optimization import MeanRisk

import mofin
from benchmarks.harness import duration, heading, ratio, row, timed, universes

POINTS = 50
SHORTS = mofin.Constraints(min_weight=-0.05, max_weight=0.1)
BARS = (5_000, 50_000)
SIMULATED_ASSETS = 20


def returns_of(prices):
    levels = prices.to_numpy()
    return levels[1:] / levels[:-1] - 1


def cvxcla(prices):
    returns = returns_of(prices)
    size = prices.shape[1]
    corners = CLA(
        mean=returns.mean(axis=0),
        covariance=np.cov(returns.T),
        lower_bounds=np.zeros(size),
        upper_bounds=np.ones(size),
        a=np.ones((1, size)),
        b=np.ones(1),
    ).turning_points
    return corners[-1].weights


def skfolio(measure, solver):
    def least_risk(prices):
        model = MeanRisk(risk_measure=measure, solver=solver, efficient_frontier_size=POINTS)
        return model.fit(returns_of(prices)).weights_[0]

    return least_risk


# Semivariance has the same frontier as semideviation, and skfolio solves it sooner.
PEERS = [
    ("variance", "cvxcla", cvxcla),
    ("semideviation", "skfolio, Clarabel", skfolio(RiskMeasure.SEMI_VARIANCE, "CLARABEL")),
    ("cvar", "skfolio, HiGHS", skfolio(RiskMeasure.CVAR, "HIGHS")),
]


def run(prices, sizes):
    columns = ("risk", "stocks", "mofin", "peer", "its time", "speed-up", "least risk over peer's")
    heading("Exact frontiers", *columns)
    for risk, name, peer in PEERS:
        for size, frame in universes(prices, sizes):
            row(risk, size, *compare(frame, risk, name, peer))

    heading("Variance, on a Market that is already loaded", "stocks", "mofin", "cvxcla", "speed-up")
    for size, frame in universes(prices, sizes):
        row(size, *once_loaded(frame))

    columns = (*(f"{bars:,} bars" for bars in BARS), "ratio", "proven")
    heading(f"Ten times the bars, on {SIMULATED_ASSETS} simulated assets", "risk", *columns)
    for risk in ("cvar", "mad"):
        row(risk, *two_fronts(risk, *((simulated(bars), None) for bars in BARS)))

    heading("CVaR with shorts", "stocks", "long-only", "from -5% to 10% each", "ratio", "proven")
    for size, frame in universes(prices, sizes):
        if size * SHORTS.max_weight > 1:
            row(size, *two_fronts("cvar", (frame, None), (frame, SHORTS)))


def once_loaded(prices):
    """Without the checks of the prices, which `mofin.load` makes once and cvxcla never does."""
    market = mofin.load(prices)
    ours, _ = timed(lambda: mofin.frontier(market, ["return", "variance"], points=POINTS))
    theirs, _ = timed(lambda: cvxcla(prices))
    return duration(ours), duration(theirs), ratio(theirs, ours)


def simulated(bars):
    """Hourly prices with fat tails and three factors, since no daily history is so long."""
    rng = np.random.default_rng(1)
    size = SIMULATED_ASSETS
    common = rng.standard_t(4, (bars, 3)) @ rng.uniform(0, 1, (3, size))
    own = rng.standard_t(4, (bars, size)) * rng.uniform(1, 3, size)
    levels = np.exp(np.cumsum(0.001 * (common + own + rng.uniform(0, 0.1, size)), axis=0))
    dates = pd.date_range("2015", periods=bars, freq="h")
    return pd.DataFrame(100 * levels, dates).add_prefix("S")


def two_fronts(risk, *cases):
    """The times of two cases of prices and constraints, their ratio, and whether both are exact."""

    def timed_front(prices, limits):
        objectives = ["return", risk]
        return timed(lambda: mofin.frontier(prices, objectives, points=POINTS, constraints=limits))

    (first, one), (second, other) = (timed_front(*case) for case in cases)
    proven = "yes" if one.exact and other.exact else "no"
    return duration(first), duration(second), ratio(second, first), proven


def compare(prices, risk, name, peer):
    ours, _ = timed(lambda: mofin.frontier(prices, ["return", risk], points=POINTS))
    theirs, weights = timed(lambda: peer(prices))
    holdings = dict(zip(prices.columns, weights.tolist(), strict=True))
    front = mofin.frontier(prices, ["return", risk], points=2, holdings=holdings)
    quality = front.scores[risk].min() / front.baselines.loc["current holdings", risk]
    return duration(ours), name, duration(theirs), ratio(theirs, ours), f"{quality:.7f}"
