"""An equity mandate's frontiers: under a tracking limit, and on a factor model of 3,000 assets.

Times are CPU time on one thread. mofin starts from prices and finds all 50 points. skfolio is timed
on five evenly spread points of the same front, and its time is scaled up to 50, so that the suite
ends within three minutes. Where those five are quick, it is timed on the whole front instead.
cvxpy is handed the fitted factor model, and is timed on five points.
"""

import time
import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
from skfolio import RiskMeasure
from skfolio.optimization import MeanRisk
from threadpoolctl import threadpool_limits

import mofin
from benchmarks.harness import FIVE_YEARS, duration, heading, peak_megabytes, ratio, row, universes

POINTS = 50
YEAR = 252
TRACKING_ERROR = 0.03
PEER_POINTS = 5
QUICK = 0.5  # seconds
MEASURES = {"variance": RiskMeasure.VARIANCE, "cvar": RiskMeasure.CVAR}

ASSETS = 3000
FACTORS = 20
BOUNDS = {"min_weight": -0.01, "max_weight": 0.02}
LONG_SHORT = {"bounds only": BOUNDS, "130/30": {**BOUNDS, "max_leverage": 1.6}}


def cpu_timed(call, repeats=1):
    """The least CPU time of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    return min(times), result


def evenly_spread(front):
    """The middle point of each fifth of a front."""
    return ((np.arange(PEER_POINTS) + 0.5) * len(front) / PEER_POINTS).astype(int)


def quality(front, risk, their_risks):
    excess = front.scores[risk].to_numpy()[evenly_spread(front)] / their_risks
    return f"{excess.max():.6f}" + ("" if front.exact else ", not proven")


def under_a_tracking_limit(prices, risk):
    limit = mofin.Constraints(limits={"tracking_error": TRACKING_ERROR})
    ours, front = cpu_timed(
        lambda: mofin.frontier(prices, ["return", risk], points=POINTS, constraints=limit), 3
    )
    returns = prices.pct_change().iloc[1:].to_numpy()
    # skfolio's own max_tracking_error is about zero and not about the mean, and has a row for each
    # bar. This has one for each stock, which is quicker for it.
    root = np.linalg.cholesky(YEAR * np.cov(returns.T)).T
    model = MeanRisk(
        risk_measure=MEASURES[risk],
        min_return=front.scores["return"].to_numpy()[evenly_spread(front)] / YEAR,
        add_constraints=lambda weights: cp.norm(root @ (weights - 1 / len(root))) <= TRACKING_ERROR,
    )
    theirs, weights = cpu_timed(lambda: model.fit(returns).weights_)
    if theirs < QUICK:  # then setting up is much of its time, and must not be scaled
        model.set_params(min_return=front.scores["return"].to_numpy()[:-1] / YEAR)
        theirs, _ = cpu_timed(lambda: model.fit(returns), 3)
    else:
        theirs *= POINTS / PEER_POINTS
    series = weights @ returns.T
    if risk == "variance":
        their_risks = YEAR * series.var(axis=1, ddof=1)
    else:
        their_risks = -np.sort(series)[:, : len(returns) // 20].mean(axis=1)
    return duration(ours), duration(theirs), ratio(theirs, ours), quality(front, risk, their_risks)


def made_up_prices():
    """Five years of a market with a broad factor and weaker ones, since no real one is at hand."""
    rng = np.random.default_rng(1)
    loadings = rng.normal(0, 0.25, (FACTORS, ASSETS))
    loadings[0] += 1
    returns = rng.normal(0, 0.01, (FIVE_YEARS, FACTORS)) @ loadings
    returns += rng.normal(4e-4, rng.uniform(0.01, 0.025, ASSETS), (FIVE_YEARS, ASSETS))
    dates = pd.bdate_range("2015-01-01", periods=FIVE_YEARS)
    return pd.DataFrame(100 * np.cumprod(1 + returns, axis=0), dates).add_prefix("S")


def on_a_factor_model(prices, keywords):
    estimates = mofin.Estimates(covariance="factor", factors=FACTORS)
    limits = mofin.Constraints(**keywords)

    def solve():
        return mofin.frontier(
            prices, "return,variance", points=POINTS, constraints=limits, estimates=estimates
        )

    ours, front = cpu_timed(solve, 3)
    sample = estimates.apply(mofin.objectives.sample_of(mofin.load(prices)), None)
    model = sample.factor_model.scaled(YEAR)
    weights = cp.Variable(ASSETS)
    exposures = cp.Variable(FACTORS)
    target = cp.Parameter()
    within = [
        exposures == model.root().T @ weights,
        cp.sum(weights) == 1,
        weights >= keywords["min_weight"],
        weights <= keywords["max_weight"],
        YEAR * sample.mean @ weights >= target,
    ]
    if "max_leverage" in keywords:
        within.append(cp.norm1(weights) <= keywords["max_leverage"])
    specific = cp.multiply(np.sqrt(model.specific), weights)
    variance = cp.sum_squares(exposures) + cp.sum_squares(specific)

    def five_points():
        problem = cp.Problem(cp.Minimize(variance), within)
        risks = []
        for target.value in front.scores["return"].to_numpy()[evenly_spread(front)]:
            risks.append(problem.solve(solver="CLARABEL", max_threads=1))
        return np.array(risks)

    theirs, their_risks = cpu_timed(five_points, 3)
    memory = peak_megabytes(MEMORY.format(keywords=keywords))
    cells = duration(ours), duration(theirs), ratio(theirs, ours)
    return *cells, quality(front, "variance", their_risks), f"{memory:.0f} MB"


# The process also holds the peers, which this module imports.
MEMORY = """
import mofin
from benchmarks.equity import FACTORS, POINTS, made_up_prices
estimates = mofin.Estimates(covariance="factor", factors=FACTORS)
limits = mofin.Constraints(**{keywords})
mofin.frontier(made_up_prices(), points=POINTS, constraints=limits, estimates=estimates)
"""


def run(prices, sizes):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        columns = "stocks", "risk", "mofin", "skfolio", "speed-up", "risk over its"
        heading(f"{POINTS} points within 3% tracking error of equal weight", *columns)
        for size, chosen in universes(prices, [size for size in sizes if size >= 100]):
            for risk in MEASURES:
                row(size, risk, *under_a_tracking_limit(chosen, risk))

        columns = "mofin, 50 points", "cvxpy, 5 points", "ratio", "risk over its", "peak memory"
        heading(f"Long-short, {ASSETS:,} assets and {FACTORS} factors", "limits", *columns)
        prices = made_up_prices()
        for name, keywords in LONG_SHORT.items():
            row(name, *on_a_factor_model(prices, keywords))
