"""Before a search: can each limit be met at all?"""

import numpy as np

from mofin.core.arrays import Floats
from mofin.objectives import Batch
from mofin.objectives.forms import Linear
from mofin.pareto.indicators import Scale
from mofin.portfolio.descent import Descent, Pace
from mofin.portfolio.exact import ConvexProblem
from mofin.portfolio.exact.sweep import cost_form
from mofin.portfolio.limits import Limit
from mofin.portfolio.mandate import Problem

_STARTS, _ROUNDS, _STEPS = 12, 4, 25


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
    weights = region.project(np.vstack(pool))
    descent = Descent([objective], sample, region)
    for number in range(_ROUNDS + 1):
        excess = limit.excess(Batch(sample, weights))
        weights = weights[np.argsort(excess)[:_STARTS]]
        if number < _ROUNDS:
            span = np.abs(excess[np.isfinite(excess)]).max(initial=1e-12)
            # A negative span turns the objective round.
            scale = Scale(np.zeros(1), np.array([span * limit.sign * objective.sign]))
            pace = Pace(_STEPS, np.full(len(weights), 0.3 / 3**number), number / (_ROUNDS - 1))
            with np.errstate(all="ignore"):
                moved = descent.run(weights, np.zeros((len(weights), 1)), scale, pace, rng)
            weights = np.vstack([weights, moved])
    return np.asarray(weights[0])
