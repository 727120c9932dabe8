"""Before a search: can each limit be met at all?"""

import numpy as np

from mofin.core import Floats
from mofin.objectives import Batch, Linear
from mofin.pareto import MinMaxScale
from mofin.portfolio.constraints.limits import Limit, meet
from mofin.portfolio.mandate import Problem
from mofin.portfolio.optimizers.convex.problem import ConvexProblem, cost_form
from mofin.portfolio.optimizers.descent import Descent, Pace

_STARTS, _ROUNDS, _STEPS = 12, 6, 40


def reach(problem: Problem, known: Floats, rng: np.random.Generator) -> Floats:
    """The known weights, with more that meet any limit which none of them does, or an error."""
    for limit in problem.limits:
        if len(known) and limit.met(Batch(problem.sample, known)).any():
            continue
        nearest = _furthest(problem, limit, known, rng)
        if not limit.met(Batch(problem.sample, nearest[None])).item():
            opposite = _furthest(problem, limit._replace(sign=-limit.sign), known, rng)
            ends = sorted(limit.objective.of(problem.sample, x) for x in (nearest, opposite))
            raise limit.unreachable(*ends)
        known = np.vstack([known, nearest])
    if len(problem.limits) > 1 and not meet(problem.limits, Batch(problem.sample, known)).any():
        known = np.vstack([known, _descended(problem, problem.limits, known, rng)])
    return known


def _furthest(problem: Problem, limit: Limit, known: Floats, rng: np.random.Generator) -> Floats:
    """The weights that lie furthest inside a limit: exactly if that is a convex problem."""
    _, sample, region, _ = problem
    size, objective = len(region.lower), limit.objective
    pool = [known, np.eye(size), np.full(size, region.budget / size)]
    if (form := cost_form(objective, sample, region, limit.sign)) is not None:
        convex = ConvexProblem(Linear(np.zeros(size)), form, region)
        pool.append(convex.weights([convex.safest]))
        if region.sparsity is None:
            return np.asarray(pool[-1][0])
    return _descended(problem, [limit], region.project(np.vstack(pool)), rng)


def _descended(
    problem: Problem, limits: list[Limit], weights: Floats, rng: np.random.Generator
) -> Floats:
    """The weights whose worst excess over these limits is the least that descent can find."""
    objectives, sample = [limit.objective for limit in limits], problem.sample
    descent = Descent(objectives, sample, problem.region)
    signs = np.array([limit.sign * limit.objective.sign for limit in limits])
    levels = np.array([limit.level * limit.objective.sign for limit in limits])

    def excesses(rows: Floats) -> Floats:
        return np.column_stack([limit.excess(Batch(sample, rows)) for limit in limits])

    spans = np.abs(np.ma.masked_invalid(excesses(weights))).max(axis=0).filled(1) + 1e-12
    for number in range(_ROUNDS):
        weights = weights[np.argsort((excesses(weights) / spans).max(axis=1))[:_STARTS]]
        # A negative span turns an objective round, and a shrinking one sharpens the maximum.
        scale = MinMaxScale(levels, signs * spans / 2**number)
        pace = Pace(_STEPS, np.full(len(weights), 0.3 / 2**number), number / (_ROUNDS - 1))
        with np.errstate(all="ignore"):
            moved = descent.run(weights, np.zeros((len(weights), len(limits))), scale, pace, rng)
        weights = np.vstack([weights, moved])
    return np.asarray(weights[(excesses(weights) / spans).max(axis=1).argmin()])
