"""The methods that `method=` names. To add one, subclass `Method` and list it in `METHODS`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mofin import pareto
from mofin.core import Floats, MofinError, checks, limits, listing
from mofin.objectives import BaseObjective, Batch
from mofin.portfolio.multi_period.feasible_paths import FeasiblePaths
from mofin.portfolio.multi_period.scenarios import PathSample
from mofin.portfolio.optimizers import exact
from mofin.portfolio.optimizers.exact import Levels
from mofin.portfolio.optimizers.swaps import SwapSearch, suits_swaps
from mofin.portfolio.problem import Problem, Solution

# A search of paths starts from a front of the first period, of this size and effort.
_STEADY_PATH_POINTS = 40
_STEADY_PATH_EFFORT = 0.2


class NotExactError(MofinError, ValueError):
    """On this data a limit binds that no exact method can take."""


@dataclass(frozen=True)
class SolverSettings:
    """How much to solve for.

    Attributes:
        points: The most portfolios to return.
        effort: Scales the work of a search.
        seed: The same seed gives the same portfolios.
    """

    points: int
    effort: float
    seed: int

    @classmethod
    def checked(cls, points: int, effort: float, seed: int) -> "SolverSettings":
        """Return a user's settings, or raise an error that names the bad one.

        Args:
            points: At least 2.
            effort: Above zero.
            seed: A whole number from 0 up.
        """
        return cls(
            points=checks.whole_number("points", points, 2, limits.MAX_POINTS),
            effort=checks.positive("effort", effort, limits.MAX_EFFORT),
            seed=checks.whole_number("seed", seed, 0),
        )


class Method(ABC):
    """A way to find the portfolios along a frontier."""

    @abstractmethod
    def solve(self, problem: Problem, settings: SolverSettings) -> Solution:
        """Return allowed portfolios along the frontier.

        Args:
            problem: What to solve.
            settings: How much to solve for.
        """

    def shortcut(self, problem: Problem, objective: BaseObjective, levels: Levels) -> Floats | None:
        """Return a few portfolios that include one objective's best, or None if that needs `solve`.

        They are (portfolios, assets), and the caller checks that the problem allows them.

        Args:
            problem: What to solve.
            objective: The one of its objectives whose best is wanted.
            levels: Its objectives with scores at which the choice may have to stop.
        """
        return None


class Exact(Method):
    """Convex optimisation, or an error that says why it does not apply."""

    def solve(self, problem: Problem, settings: SolverSettings) -> Solution:
        convex = exact.convex_relaxation(problem)
        if convex is None:
            raise ValueError(_why_not_convex(problem))
        solution = exact.relaxed_front(problem, convex, settings.points)
        if problem.allows(solution.weights).all():
            return solution
        exact.check_each_limit(problem)
        front = Batch(problem.sample, solution.weights)
        obstacles = [str(limit) for limit in problem.limits if not limit.is_met(front).all()]
        if problem.feasible_set.cardinality is not None:
            obstacles.append("limits on the number or least size of positions")
        raise NotExactError(
            f'There is no exact method with {listing(obstacles)}; method="auto" searches.'
        )

    def shortcut(self, problem: Problem, objective: BaseObjective, levels: Levels) -> Floats | None:
        convex = exact.convex_relaxation(problem)
        if convex is None:
            return None
        return exact.candidates_for_best(problem, convex, objective, levels)


class Auto(Method):
    """The first that applies of convex optimisation, a search of swaps and NSGA-II."""

    def solve(self, problem: Problem, settings: SolverSettings) -> Solution:
        convex = exact.convex_relaxation(problem)
        if convex is None:
            return Evolutionary().solve(problem, settings)
        solution = exact.relaxed_front(problem, convex, settings.points)
        if problem.allows(solution.weights).all():
            return solution
        weights = solution.weights
        if suits_swaps(convex, problem.feasible_set, weights):
            swaps = SwapSearch(convex, problem.feasible_set, settings.effort)
            weights = problem.feasible_set.clean(swaps.front(weights, settings.points))
            if problem.allows(weights).all():
                return Solution(weights, exact=False, method="a search of swaps between assets")
        return Evolutionary().solve_from(weights, problem, settings)

    def shortcut(self, problem: Problem, objective: BaseObjective, levels: Levels) -> Floats | None:
        weights = Exact().shortcut(problem, objective, levels)
        if weights is not None or levels or isinstance(problem.sample, PathSample):
            return weights
        # Among more objectives, the least of a convex risk is still one exact solve.
        return exact.least_risk(problem, objective)


class SearchedLimits(Auto):
    """As `Auto`, but a binding limit on another risk is met by search, as in format version 1."""

    def solve(self, problem: Problem, settings: SolverSettings) -> Solution:
        return super().solve(replace(problem, searches_risk_limits=True), settings)

    def shortcut(self, problem: Problem, objective: BaseObjective, levels: Levels) -> Floats | None:
        return super().shortcut(replace(problem, searches_risk_limits=True), objective, levels)


class Evolutionary(Method):
    """A search that takes any objectives and limits.

    Args:
        algorithm: A pymoo algorithm. Without one, it is NSGA-II with gradient steps.
    """

    def __init__(self, algorithm: Any = None) -> None:
        self._algorithm = algorithm

    def solve(self, problem: Problem, settings: SolverSettings) -> Solution:
        return self.solve_from(_steady_paths(problem, settings.seed), problem, settings)

    def solve_from(
        self, warm_starts: Floats | None, problem: Problem, settings: SolverSettings
    ) -> Solution:
        """Return what a search finds when it also starts from some good portfolios.

        Args:
            warm_starts: Those, which need not be allowed. (portfolios, assets)
            problem: What to solve.
            settings: How much to solve for.
        """
        # Imported here: pymoo and numba take longer to load than an exact frontier takes to solve.
        from mofin.portfolio.optimizers.nsga2 import search

        run = partial(
            search,
            points=settings.points,
            effort=settings.effort,
            seed=settings.seed,
            algorithm=self._algorithm,
        )
        weights = run(problem, warm_starts=warm_starts)
        if _has_losing_ratio(problem, weights):
            weights = run(problem.for_ranking(), warm_starts=warm_starts)
        if self._algorithm is None:
            name = "NSGA-II with gradient steps"
        else:
            name = f"pymoo's {type(self._algorithm).__name__}"
        return Solution(weights, exact=False, method=f"{name}, seed {settings.seed}")


METHODS: Mapping[str, Method] = {
    "auto": Auto(),
    "exact": Exact(),
    "nsga2": Evolutionary(),
    "search_limits": SearchedLimits(),
}


def get_method(method: Any) -> Method:
    """Return the method that a user asked for.

    Args:
        method: A name in `METHODS`, or a pymoo algorithm.
    """
    if isinstance(method, str):
        return METHODS[checks.one_of("method", method, METHODS)]
    if not pareto.is_algorithm(method):
        raise TypeError(f"method must be {listing(METHODS)} or a pymoo algorithm, not {method!r}.")
    return Evolutionary(method)


def _has_losing_ratio(problem: Problem, weights: Floats) -> bool:
    """Return whether a ratio is below zero, where the search has taken more risk for a merit."""
    is_ratio = [objective.for_ranking() is not objective for objective in problem.objectives]
    return any(is_ratio) and bool(len(weights) and (problem.scores(weights)[:, is_ratio] < 0).any())


def _steady_paths(problem: Problem, seed: int) -> Floats | None:
    """For a path of several periods, return paths that keep to the front of the first."""
    paths = problem.feasible_set
    if not isinstance(paths, FeasiblePaths):
        return None
    assert isinstance(problem.sample, PathSample)
    sample = replace(problem.sample, tickers=paths.tickers, periods=problem.sample.periods[:1])
    first_period = Problem(problem.objectives, sample, paths.periods[0], limits=[])
    settings = SolverSettings(_STEADY_PATH_POINTS, _STEADY_PATH_EFFORT, seed)
    return np.tile(Auto().solve(first_period, settings).weights, len(paths.periods))


def _why_not_convex(problem: Problem) -> str:
    if isinstance(problem.feasible_set, FeasiblePaths):
        return 'There is no exact method for a path of several periods; method="auto" searches.'
    names = listing(objective.name for objective in problem.objectives)
    return (
        f"There is no exact method for {names}. There is one for a linear objective, such as "
        'return, against a convex one, such as volatility or cvar; method="auto" searches for the '
        "rest."
    )
