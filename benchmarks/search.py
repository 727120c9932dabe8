"""Searched frontiers against stock pymoo NSGA-II, and against ten times our own effort."""

import math

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.optimize import minimize

import mofin
from benchmarks.exact import returns_of
from benchmarks.harness import duration, heading, ratio, row, timed, universes


def four_moments(x):
    mean = x.mean(axis=1)
    centred = x - mean[:, None]
    squares = centred * centred
    m2 = squares.mean(axis=1)
    m3, m4 = (np.vecdot(squares, other) / x.shape[1] for other in (centred, squares))
    volatility = np.sqrt(252 * m2 * x.shape[1] / (x.shape[1] - 1))
    return np.column_stack([-252 * mean, volatility, -m3 / m2**1.5, m4 / m2**2])


def return_and_var(x):
    rank = math.ceil(x.shape[1] / 20) - 1
    return np.column_stack([-252 * x.mean(axis=1), -np.partition(x, rank, axis=1)[:, rank]])


MIXES = {
    "return,volatility,skewness,kurtosis": four_moments,
    "return,value_at_risk": return_and_var,
}


class Normalise(Repair):
    def _do(self, problem, x, **kwargs):
        return x / x.sum(axis=1, keepdims=True)


def stock_nsga2(prices, losses, objectives):
    returns = returns_of(prices)

    class Portfolios(Problem):
        def _evaluate(self, x, out, *args, **kwargs):
            out["F"] = losses(x @ returns.T)

    problem = Portfolios(n_var=returns.shape[1], n_obj=objectives, xl=0.0, xu=1.0)
    return minimize(problem, NSGA2(pop_size=100, repair=Normalise()), ("n_gen", 1000), seed=0).X


def run(prices, sizes):
    columns = ("mofin", "pymoo", "speed-up", "hypervolume", "pymoo's", "share of 10x effort")
    heading("Searched frontiers", "objectives", "stocks", *columns)
    for names, losses in MIXES.items():
        for size, frame in universes(prices, sizes):
            row(names.replace(",", ", "), size, *compare(frame, names, losses))


def compare(prices, names, losses):
    harder = mofin.frontier(prices, names, effort=10)
    ours, front = timed(lambda: mofin.frontier(prices, names))
    theirs, weights = timed(lambda: stock_nsga2(prices, losses, len(front.objectives)))
    # All three are scored by this file's formulas, on one scale from 0 to 1.
    found = [front.solutions.to_numpy(), weights, harder.solutions.to_numpy()]
    scored = [losses(w @ returns_of(prices).T) for w in found]
    best = np.vstack(scored).min(axis=0)
    span = np.ptp(np.vstack(scored), axis=0)
    default, stock, tenfold = (moocore.hypervolume((f - best) / span, ref=1.1) for f in scored)
    times = duration(ours), duration(theirs), ratio(theirs, ours)
    return *times, f"{default:.3f}", f"{stock:.3f}", f"{default / tenfold:.1%}"
