"""Before a search: can each limit on an objective be met at all?"""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import Batch, Linear
from mofin.pareto import MinMaxScale
from mofin.portfolio.constraints.convexity import convex_form
from mofin.portfolio.constraints.limits import ObjectiveLimit, excesses_over, meets_all
from mofin.portfolio.optimizers.convex.problem import ConvexProblem
from mofin.portfolio.optimizers.descent import Descent, StepSchedule
from mofin.portfolio.problem import Problem

_STARTS = 12
_ROUNDS = 6
_STEPS_A_ROUND = 40
_FIRST_STEP_LENGTH = 0.3


def reach_limits(problem: Problem, known: Floats, rng: np.random.Generator) -> Floats:
    """Return some known portfolios, and after them one for each limit that none of them meets.

    If none meets all the limits at once, the nearest that can be found is added too.

    Args:
        problem: The problem whose limits are to be met.
        known: Portfolios in its feasible set, perhaps none. (portfolios, assets)
        rng: For objectives that have no gradient.

    Raises:
        InfeasibleError: If a limit is out of reach. The message gives the range that is not.
    """
    sample = problem.sample
    for limit in problem.limits:
        if len(known) and limit.is_met(Batch(sample, known)).any():
            continue
        best = furthest_inside(problem, limit, known, rng)
        if not limit.is_met(Batch(sample, best[None])).item():
            worst = furthest_inside(problem, limit.opposite(), known, rng)
            low, high = sorted(limit.objective.of(sample, weights) for weights in (best, worst))
            raise InfeasibleError(
                f"No portfolio was found with {limit}: within the other constraints it runs from "
                f"{low:.6g} to {high:.6g}."
            )
        known = np.vstack([known, best])
    if len(problem.limits) > 1 and not meets_all(problem.limits, Batch(sample, known)).any():
        known = np.vstack([known, _least_excess(problem, problem.limits, known, rng)])
    return known


def furthest_inside(
    problem: Problem, limit: ObjectiveLimit, known: Floats, rng: np.random.Generator
) -> Floats:
    """Return the weights that lie furthest inside a limit: exactly, if that is a convex problem.

    Args:
        problem: Gives the data and the feasible set. Its own limits are ignored.
        limit: The limit.
        known: Portfolios to start from, perhaps none. (portfolios, assets)
        rng: For objectives that have no gradient.
    """
    feasible_set = problem.feasible_set
    assets = feasible_set.dimension
    starts = [known, np.eye(assets), np.full(assets, feasible_set.budget / assets)]
    form = convex_form(limit.objective, problem.sample, feasible_set, limit.sign)
    if form is not None:
        convex = ConvexProblem(Linear(np.zeros(assets)), form, feasible_set)
        optimum = convex.weights([convex.min_risk])
        if feasible_set.cardinality is None:
            return np.asarray(optimum[0])
        starts.append(optimum)
    return _least_excess(problem, [limit], feasible_set.project(np.vstack(starts)), rng)


def _least_excess(
    problem: Problem, limits: Sequence[ObjectiveLimit], starts: Floats, rng: np.random.Generator
) -> Floats:
    """Return the weights whose worst excess over some limits is the least that descent finds."""
    sample = problem.sample
    descent = Descent([limit.objective for limit in limits], sample, problem.feasible_set)
    levels = np.array([limit.level * limit.objective.sign for limit in limits])
    # −1 where a limit asks for a worse score, since a negative span turns an objective round.
    signs = np.array([limit.sign * limit.objective.sign for limit in limits])
    first_excesses = np.ma.masked_invalid(excesses_over(limits, Batch(sample, starts)))
    spans = np.abs(first_excesses).max(axis=0).filled(1) + 1e-12

    def worst_excess(weights: Floats) -> Floats:
        return np.asarray((excesses_over(limits, Batch(sample, weights)) / spans).max(axis=1))

    pool = starts
    for halvings in range(_ROUNDS):
        pool = pool[np.argsort(worst_excess(pool))[:_STARTS]]
        scale = MinMaxScale(levels, signs * spans / 2**halvings)  # which sharpens the maximum
        lengths = np.full(len(pool), _FIRST_STEP_LENGTH / 2**halvings)
        schedule = StepSchedule(_STEPS_A_ROUND, lengths, progress=halvings / (_ROUNDS - 1))
        anchors = np.zeros((len(pool), len(limits)))
        with np.errstate(all="ignore"):
            moved = descent.run(pool, anchors, scale, schedule, rng)
        pool = np.vstack([pool, moved])
    return np.asarray(pool[worst_excess(pool).argmin()])
