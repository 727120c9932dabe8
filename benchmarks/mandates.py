"""Constrained frontiers on 100 stocks against skfolio. Every side starts from prices."""

import cvxpy as cp
import numpy as np
import pandas as pd
from skfolio import RiskMeasure
from skfolio.optimization import MeanRisk

import mofin
from benchmarks.exact import POINTS, returns_of
from benchmarks.harness import duration, heading, ratio, row, timed, universe

SECTORS = 10
SECTOR_LIMITS = (0.03, 0.2)
TURNOVER = 0.3
SOLVED_BY_SCIP = (0, 10, 20, 30, 40)
MEASURES = {
    "variance": (RiskMeasure.VARIANCE, "CLARABEL"),
    "cvar": (RiskMeasure.CVAR, "HIGHS"),
    "mad": (RiskMeasure.MEAN_ABSOLUTE_DEVIATION, "CLARABEL"),
    "cdar": (RiskMeasure.CDAR, "HIGHS"),
    "worst_loss": (RiskMeasure.WORST_REALIZATION, "HIGHS"),
}


def mandates(tickers):
    """By name: the risks to try, our constraints, and skfolio's keywords for the same."""
    sectors = [f"G{i % SECTORS}" for i in range(len(tickers))]
    low, high = SECTOR_LIMITS
    yield (
        "sector limits and turnover",
        ("variance", "cvar"),
        mofin.Constraints(
            groups=pd.Series(sectors, tickers),
            group_limits=dict.fromkeys(sectors, SECTOR_LIMITS),
            max_turnover=TURNOVER,
        ),
        {
            "groups": [sectors],
            "linear_constraints": [
                f"{x} {side}" for x in {*sectors} for side in (f">= {low}", f"<= {high}")
            ],
            # Its own max_turnover limits each asset, and not their sum.
            "add_constraints": lambda w: cp.norm1(w - 1 / len(tickers)) <= 2 * TURNOVER,
        },
    )
    yield (
        "long-short, 130/30",
        ("variance", "cvar"),
        mofin.Constraints(min_weight=-0.1, max_weight=0.2, max_leverage=1.6),
        {"min_weights": -0.1, "max_weights": 0.2, "max_long": 1.3},
    )
    yield (
        "long-short, bounds only",
        ("variance",),
        mofin.Constraints(min_weight=-0.1, max_weight=0.2),
        {"min_weights": -0.1, "max_weights": 0.2},
    )
    yield "long-only", ("mad", "cdar", "worst_loss"), None, {}


def compare(prices, risk, constraints, keywords):
    def front(holdings, points=POINTS, constraints=constraints):
        return mofin.frontier(
            prices, ["return", risk], points=points, constraints=constraints, holdings=holdings
        )

    measure, solver = MEASURES[risk]
    model = MeanRisk(
        risk_measure=measure, solver=solver, efficient_frontier_size=POINTS, **keywords
    )
    ours, found = timed(lambda: front(pd.Series(1 / prices.shape[1], prices.columns)))
    theirs, weights = timed(lambda: model.fit(returns_of(prices)).weights_[0])
    their_risk = front(pd.Series(weights, prices.columns), 2, None).baselines[risk].iloc[-1]
    quality = f"{found.scores[risk].min() / their_risk:.6f}"
    if not found.exact:
        quality += ", not proven"
    return duration(ours), duration(theirs), ratio(theirs, ours), quality


def ten_stocks(prices):
    returns = returns_of(prices)
    ten = mofin.Constraints(max_assets=10)
    mofin.frontier(prices, points=2, constraints=ten)  # compiled, as it is after any first use
    ours, front = timed(
        lambda: mofin.frontier(prices, "return,variance", points=POINTS, constraints=ten)
    )
    times = []
    excesses = []
    for level, variance in front.scores.to_numpy()[list(SOLVED_BY_SCIP)]:
        model = MeanRisk(cardinality=10, min_return=level / 252 - 1e-12, solver="SCIP")
        time, weights = timed(lambda model=model: model.fit(returns).weights_, most=1)
        times.append(time)
        excesses.append(variance / (252 * np.var(returns @ weights, ddof=1)))
    ours /= len(front)
    theirs = np.mean(times)
    cells = duration(ours), duration(theirs), ratio(theirs, ours), f"{max(excesses):.6f} at most"
    row("at most ten stocks, a point", "variance", *cells)


def run(prices, sizes):
    prices = universe(prices, 100)
    heading(
        "Constrained frontiers", "mandate", "risk", "mofin", "skfolio", "speed-up", "risk over its"
    )
    for name, risks, constraints, keywords in mandates(prices.columns):
        for risk in risks:
            row(name, risk, *compare(prices, risk, constraints, keywords))
    ten_stocks(prices)
