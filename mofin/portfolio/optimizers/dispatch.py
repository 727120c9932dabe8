"""The weights along a frontier, by the best method that applies."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mofin.core import Floats, InfeasibleError, checks, listing
from mofin.objectives import Batch
from mofin.portfolio.constraints.feasible_set import SLACK
from mofin.portfolio.constraints.limits import meet
from mofin.portfolio.mandate import Problem
from mofin.portfolio.multi_period.objectives import PathRegion, PathSample
from mofin.portfolio.optimizers.convex.problem import ConvexProblem, convex_problem
from mofin.portfolio.optimizers.convex.solver import Optimum
from mofin.portfolio.optimizers.swaps import SwapSearch

METHODS = ("auto", "exact", "nsga2")


class Solved(NamedTuple):
    """Weights along a frontier, whether all are proven optimal, and how they were found."""

    weights: Floats
    exact: bool
    method: str


def solve(problem: Problem, method: Any, points: int, effort: float, seed: int) -> Solved:
    """`frontier` describes the arguments."""
    named, hints = isinstance(method, str), None
    if isinstance(problem.region, PathRegion) and method != "exact":
        hints = _steady_paths(problem, problem.region, seed)
    if named and checks.one_of("method", method, METHODS) != "nsga2":
        if convex := relaxed(problem):
            solved = _sweep(problem, convex, points)
            if allowed(problem, solved.weights).all():
                return solved
            hints = solved.weights
        if method == "exact":
            raise ValueError(_why_not_exact(problem, hints is not None))
        if (
            convex
            and problem.region.sparsity
            and SwapSearch.suits(convex, problem.region, solved.weights)
        ):
            hints = SwapSearch(convex, problem.region).front(solved.weights, points, effort)
            if allowed(problem, hints := problem.region.tidy(hints)).all():
                return Solved(hints, False, "a search of swaps between assets")
    # Imported here: pymoo and numba take longer to load than an exact frontier takes to solve.
    from mofin.pareto import is_algorithm
    from mofin.portfolio.optimizers.nsga2 import search

    if not named and not is_algorithm(method):
        raise TypeError(f"method must be {listing(METHODS)} or a pymoo algorithm, not {method!r}.")
    weights = search(problem, points, effort, seed, None if named else method, hints)
    name = "NSGA-II with gradient steps" if named else f"pymoo's {type(method).__name__}"
    return Solved(weights, False, f"{name}, seed {seed}")


def _steady_paths(problem: Problem, region: PathRegion, seed: int) -> Floats:
    """Paths that keep to the front of the first period."""
    sample = problem.sample
    assert isinstance(sample, PathSample)
    first = replace(sample, tickers=region.tickers, periods=sample.periods[:1])
    weights = solve(
        Problem(problem.objectives, first, region.periods[0], []), "auto", 40, 0.2, seed
    ).weights
    return np.tile(weights, len(region.periods))


def relaxed(problem: Problem) -> ConvexProblem | None:
    """The convex problem that is left without sparsity and the limits that are not linear."""
    objectives, sample, region, limits = problem
    try:
        return convex_problem(objectives, sample, region, problem.rows())
    except InfeasibleError:
        from mofin.portfolio.optimizers.reachability import reach

        reach(problem, np.empty((0, len(region.lower))), np.random.default_rng(0))
        raise InfeasibleError(
            f"No portfolio has {' and '.join(map(str, limits))} at once."
        ) from None


def allowed(problem: Problem, weights: Floats) -> np.ndarray:
    """Which rows meet everything."""
    within = problem.region.violation(weights) <= SLACK
    return np.asarray(within & meet(problem.limits, Batch(problem.sample, weights)))


def _sweep(problem: Problem, convex: ConvexProblem, points: int) -> Solved:
    """The front, cut short where it crosses a limit on one of its own objectives."""
    ends: list[Optimum] = []
    for limit in problem.limits:
        if limit.is_on(convex.risk, problem.objectives, problem.sample) and not limit.as_rows(
            *problem[1:3]
        ):
            ends = ends or [convex.safest, convex.boldest]
            if crossing := convex.where(partial(limit.objective.of, problem.sample), limit.level):
                broken = ~limit.met(Batch(problem.sample, convex.weights(ends)))
                ends = [
                    crossing[limit.sign > 0] if x else end
                    for end, x in zip(ends, broken, strict=True)
                ]
    optima = convex.sweep(points, ends)
    return Solved(convex.weights(optima), all(x.proven for x in optima), "convex optimisation")


def _why_not_exact(problem: Problem, is_convex: bool) -> str:
    if isinstance(problem.region, PathRegion):
        return 'There is no exact method for a path of several periods; method="auto" searches.'
    if is_convex:
        what = [str(x) for x in problem.limits if not x.as_rows(*problem[1:3])]
        what += ["limits on the number or least size of positions"] * bool(problem.region.sparsity)
        return f'There is no exact method with {listing(what)}; method="auto" searches.'
    return (
        f"There is no exact method for {listing(o.name for o in problem.objectives)}. There is one "
        "for a linear objective, such as return, against a convex one, such as volatility or cvar; "
        'method="auto" searches for the rest.'
    )
