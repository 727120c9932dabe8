"""What the convex solvers can say of a whole problem, limits included."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import BaseObjective, Batch, Linear, Quadratic, Risk, get_objective
from mofin.portfolio.constraints.convexity import convex_form
from mofin.portfolio.constraints.limits import AT_MOST, ObjectiveLimit, meets_all
from mofin.portfolio.optimizers.conic.levels import risk_limits
from mofin.portfolio.optimizers.convex.problem import ConvexProblem, convex_problem
from mofin.portfolio.optimizers.convex.solver import Optimum
from mofin.portfolio.problem import Problem, Solution

# Objectives, each with a score at which a choice may have to stop. An infinite one is no limit.
Levels = Sequence[tuple[BaseObjective, float]]


def convex_relaxation(problem: Problem) -> ConvexProblem | None:
    """Return the problem less its cardinality and nonlinear limits, if that is convex.

    Args:
        problem: The whole problem.

    Raises:
        InfeasibleError: If no portfolio meets its linear limits.
    """
    try:
        return convex_problem(
            problem.objectives, problem.sample, problem.feasible_set, problem.linear_limits()
        )
    except InfeasibleError:
        raise _conflict_error(problem) from None


def check_each_limit(problem: Problem) -> None:
    """Raise an InfeasibleError if some limit is out of reach even alone.

    Args:
        problem: The whole problem.
    """
    # Imported here, since it loads pymoo.
    from mofin.portfolio.optimizers.reachability import reach_limits

    reach_limits(problem, np.empty((0, problem.feasible_set.dimension)), np.random.default_rng(0))


def exactly_furthest(problem: Problem, limit: ObjectiveLimit) -> Floats | None:
    """Return the portfolio furthest inside a limit, (1, assets), if that is convex.

    Args:
        problem: Its own limits are kept to, and its objectives are ignored.
        limit: Another limit.

    Raises:
        InfeasibleError: If no portfolio meets the problem's linear limits.
    """
    feasible_set = problem.feasible_set
    form = convex_form(limit.objective, problem.sample, feasible_set, limit.sign)
    if form is None:
        return None
    no_gain = Linear(np.zeros(feasible_set.dimension))
    linear_limits = problem.linear_limits()
    convex = ConvexProblem(no_gain, form, feasible_set, linear_limits)
    weights = convex.weights([convex.min_risk])
    if not problem.allows(weights).all() and (convex_limits := risk_limits(problem)):
        with suppress(InfeasibleError):
            convex = ConvexProblem(no_gain, form, feasible_set, linear_limits, convex_limits)
            weights = convex.weights([convex.min_risk])
    return weights if problem.allows(weights).all() else None


def _conflict_error(problem: Problem) -> InfeasibleError:
    check_each_limit(problem)
    if not problem.limits:
        return InfeasibleError("No portfolio meets the constraints together.")
    text = f"No portfolio has {' and '.join(map(str, problem.limits))} at once."
    *others, last = problem.limits
    with suppress(InfeasibleError):
        if (nearest := exactly_furthest(replace(problem, limits=others), last)) is not None:
            best = last.objective.of(problem.sample, nearest[0])
            text += f" Within the rest, {last.objective.name} can reach {best:.6g}."
    return InfeasibleError(text)


def relaxed_front(problem: Problem, convex: ConvexProblem, points: int) -> Solution:
    """Return the frontier within every convex limit.

    It may break the problem's other limits, and its cardinality.

    Args:
        problem: The whole problem.
        convex: Its relaxation.
        points: The most portfolios to return.

    Raises:
        InfeasibleError: If no portfolio meets the convex limits.
    """
    across = _limits_across_front(problem, convex)

    def meets_them(weights: Floats) -> bool:
        return bool(meets_all(across, Batch(problem.sample, weights)).all())

    # They are quicker left out, so they are taken in only if they bind. Most do so at an end.
    if not across or meets_them(convex.weights([convex.max_return])):
        solution = _swept(convex, points, _ends_within_limits(problem, convex))
        if not across or (solution.exact and meets_them(solution.weights)):
            return solution
    limited = within_risk_limits(problem, convex)
    # A limit that asks for more risk is not convex, but it can still cut the frontier short.
    return _swept(limited, points, _ends_within_limits(problem, limited))


def within_risk_limits(problem: Problem, convex: ConvexProblem) -> ConvexProblem:
    """Return a relaxation with the limits on risks put back.

    Args:
        problem: The whole problem.
        convex: Its relaxation.

    Raises:
        InfeasibleError: If no portfolio meets them.
    """
    limits = risk_limits(problem)
    if not limits:
        return convex
    try:
        return ConvexProblem(
            convex.gain, convex.risk, problem.feasible_set, problem.linear_limits(), limits
        )
    except InfeasibleError:
        raise _conflict_error(problem) from None


def _swept(
    convex: ConvexProblem, points: int, ends: tuple[Optimum, Optimum] | None = None
) -> Solution:
    optima = convex.sweep(points, ends)
    is_proven = all(optimum.proven for optimum in optima)
    return Solution(convex.weights(optima), is_proven, "convex optimisation")


def _limits_across_front(problem: Problem, convex: ConvexProblem) -> list[ObjectiveLimit]:
    """Return the convex limits that would move the frontier, and not just cut it short."""
    if problem.searches_risk_limits:
        return []
    return [
        limit
        for limit in problem.nonlinear_limits()
        if not _is_monotone_along_front(limit, problem, convex)
        and convex_form(limit.objective, problem.sample, problem.feasible_set, limit.sign)
    ]


def _ends_within_limits(problem: Problem, convex: ConvexProblem) -> tuple[Optimum, Optimum] | None:
    """Return where limits on its own objectives cut a frontier short, if there are any."""
    ends = None
    for limit in problem.nonlinear_limits():
        if _is_monotone_along_front(limit, problem, convex):
            if _is_beyond_the_best(limit, problem, convex):
                raise _conflict_error(problem)
            ends = _cut_at(limit, ends or (convex.min_risk, convex.max_return), problem, convex)
    return ends


def candidates_for_best(
    problem: Problem,
    convex: ConvexProblem,
    objective: BaseObjective,
    levels: Levels,
) -> Floats:
    """Return a few points of a convex frontier, among them its best in one objective.

    Args:
        problem: The whole problem.
        convex: Its relaxation.
        objective: The one of its two objectives whose best is wanted.
        levels: Scores of those objectives at which the choice may have to stop.
    """
    weights = _candidates(problem, convex, objective, levels)
    across = _limits_across_front(problem, convex)
    if across and not meets_all(across, Batch(problem.sample, weights)).all():
        return _candidates(problem, within_risk_limits(problem, convex), objective, levels)
    return weights


def _candidates(
    problem: Problem, convex: ConvexProblem, objective: BaseObjective, levels: Levels
) -> Floats:
    if not levels and isinstance(convex.risk, Risk):
        is_the_gain = isinstance(objective.form(problem.sample), Linear)
        return convex.weights([convex.max_return if is_the_gain else convex.min_risk])
    optima = [convex.min_risk, convex.max_return]
    for limited, level in levels:
        if np.isfinite(level):
            optima += convex.crossing(partial(limited.of, problem.sample), level) or ()
    return convex.weights(optima)


def least_risk(problem: Problem, objective: BaseObjective) -> Floats | None:
    """Return the portfolio with the least of one convex risk, (1, assets), or else None.

    Args:
        problem: Gives the data and the constraints. Its own objectives are ignored.
        objective: The risk. Among portfolios that tie for its least, the best return wins.
    """
    if not isinstance(objective.form(problem.sample), Risk):
        return None
    problem = replace(problem, objectives=[get_objective("return"), objective])
    convex = convex_relaxation(problem)
    return None if convex is None else candidates_for_best(problem, convex, objective, [])


def _is_monotone_along_front(
    limit: ObjectiveLimit, problem: Problem, convex: ConvexProblem
) -> bool:
    """Return whether a limit is on one of the front's objectives, or on the same quadratic risk."""
    if limit.objective in problem.objectives:
        return True
    form = limit.objective.form(problem.sample)
    if isinstance(form, Quadratic) and isinstance(convex.risk, Quadratic):
        return form.matrix is convex.risk.matrix and form.centre is convex.risk.centre
    return False


def _is_beyond_the_best(limit: ObjectiveLimit, problem: Problem, convex: ConvexProblem) -> bool:
    """Return whether a limit asks for a better score than either end of the front has."""
    ends = Batch(problem.sample, convex.weights([convex.min_risk, convex.max_return]))
    return limit.sign == limit.objective.sign and not limit.is_met(ends).any()


def _cut_at(
    limit: ObjectiveLimit, ends: tuple[Optimum, Optimum], problem: Problem, convex: ConvexProblem
) -> tuple[Optimum, Optimum]:
    """Return a front's ends, with one that breaks a limit moved to where the front crosses it."""
    crossing = convex.crossing(partial(limit.objective.of, problem.sample), limit.level)
    if crossing is None:
        return ends
    just_within = crossing.below if limit.sign == AT_MOST else crossing.above
    first, last = ends
    first_is_within, last_is_within = limit.is_met(Batch(problem.sample, convex.weights(ends)))
    return (first if first_is_within else just_within, last if last_is_within else just_within)
