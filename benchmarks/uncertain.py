"""The models of uncertain returns against stock pymoo NSGA-II, on 100 stocks.

pymoo gets mofin's own vectorised objectives, any forecasts for free, and a repair that scales.
"""

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.optimize import minimize

import mofin
from benchmarks.harness import duration, heading, ratio, row, timed, universe
from mofin.objectives import sample_of
from mofin.portfolio import Mandate, path_of

STOCKS = 100


def normalised(x):
    return x / x.sum(axis=1, keepdims=True)


def each_period(x):
    return np.hstack([normalised(part) for part in np.split(x, 3, axis=1)])


def ten_largest(x):
    return normalised(x * (x >= np.sort(x)[:, [-10]]))


def within_margin(x):
    x = np.where(x.sum(axis=1, keepdims=True) < 0, -x, x)
    return x * np.minimum(1, 3 / np.abs(x).sum(axis=1, keepdims=True))


MODELS = {
    "fuzzy": ({"objectives": "fuzzy"}, normalised),
    "fuzzy, ten stocks": (
        {"objectives": "fuzzy", "constraints": mofin.Constraints(max_assets=10)},
        ten_largest,
    ),
    "trapezoids": (
        {"objectives": "trapezoid_return,trapezoid_risk,trapezoid_liquidity"},
        normalised,
    ),
    "intervals on margin": (
        {
            "objectives": "intervals",
            "constraints": mofin.Constraints(min_weight=-1, margin=mofin.DebtMargin()),
        },
        within_margin,
    ),
    "a path of three periods": (
        {"objectives": "wealth,variance,skewness,kurtosis", "forecast": mofin.Forecast()},
        each_period,
    ),
}


def compare(market, options, repaired):
    mandate = Mandate(**options)
    posed = mandate.problem(sample_of(market, mandate.needs), None)
    allowed = posed.feasible_set

    def losses(weights):
        return posed.scores(weights) * posed.signs

    class Portfolios(Problem):
        def _evaluate(self, x, out, *args, **kwargs):
            out["F"] = losses(x)

    class Scaling(Repair):
        def _do(self, problem, x, **kwargs):
            return repaired(x)

    problem = Portfolios(
        n_var=allowed.dimension, n_obj=len(posed.objectives), xl=allowed.lower, xu=allowed.upper
    )
    mofin.frontier(market, effort=0.01, **options)  # compiled, as it is after any first use
    ours, front = timed(lambda: mofin.frontier(market, **options))
    theirs, found = timed(
        lambda: minimize(problem, NSGA2(100, repair=Scaling()), ("n_gen", 1000), seed=0)
    )
    weights = front.solutions.to_numpy()
    if "forecast" in options:
        weights = np.array([path_of(front, x).to_numpy().ravel() for x in front.solutions.index])
    both = [losses(weights), found.F]
    best = np.vstack(both).min(axis=0)
    span = np.ptp(np.vstack(both), axis=0)
    volumes = [f"{moocore.hypervolume((x - best) / span, ref=1.1):.3f}" for x in both]
    return duration(ours), duration(theirs), ratio(theirs, ours), *volumes


def run(prices, sizes):
    close = universe(prices, STOCKS)
    # A table of closes has no volumes, so these are made up.
    rng = np.random.default_rng(0)
    volume = rng.lognormal(rng.normal(17, 1, close.shape[1]), 0.4, close.shape) / close
    heading("Uncertain returns", "model", "mofin", "pymoo", "speed-up", "hypervolume", "pymoo's")
    for name, (options, repaired) in MODELS.items():
        row(name, *compare(mofin.Market(close, volume=volume), options, repaired))
