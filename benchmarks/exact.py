"""Exact 50-point frontiers against skfolio and cvxcla. Every side starts from prices."""

import numpy as np
from cvxcla import CLA
from skfolio import RiskMeasure
from skfolio.optimization import MeanRisk

import mofin
from benchmarks.harness import duration, heading, ratio, row, timed, universes

POINTS = 50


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


def compare(prices, risk, name, peer):
    ours, _ = timed(lambda: mofin.frontier(prices, ["return", risk], points=POINTS))
    theirs, weights = timed(lambda: peer(prices))
    holdings = dict(zip(prices.columns, weights.tolist(), strict=True))
    front = mofin.frontier(prices, ["return", risk], points=2, holdings=holdings)
    quality = front.scores[risk].min() / front.baselines.loc["current holdings", risk]
    return duration(ours), name, duration(theirs), ratio(theirs, ours), f"{quality:.7f}"
