"""Frontiers with no convex form: NSGA-II, with gradient descent as its mutation."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import Batch, score
from mofin.pareto import Archive, MinMaxScale, Search, evolve, non_dominated, thin_front
from mofin.portfolio.constraints.feasible_set import SLACK
from mofin.portfolio.mandate import Problem
from mofin.portfolio.optimizers.convex.problem import convex_problem
from mofin.portfolio.optimizers.descent import Descent, Pace, shrunk
from mofin.portfolio.optimizers.reachability import reach

_MEMBERS = 100
_GENERATIONS, _STEPS = 8, 14
_GENERATIONS_WITHOUT_GRADIENTS = 200
_STRIDE = (0.15, 0.02)
_JITTER = (0.3, 0.03)
_FAR = 10  # an anchor this high means that the objective does not matter
_BLOCK = 500
_EDGE_POINTS = 5
_MOST_SHORTABLE = 150  # with shorts every asset is held, and exact solves grow slow


def search(
    problem: Problem,
    points: int,
    effort: float,
    seed: int,
    algorithm: Any = None,
    hints: Floats | None = None,
) -> Floats:
    """The weights of up to `points` portfolios, none of which dominates another.

    `hints` are good weights that may not be allowed.
    """
    members = max(_MEMBERS, points)
    steps = max(round(_STEPS * effort**0.5), 1)
    generations = (
        _GENERATIONS * effort**0.5 if algorithm is None else _GENERATIONS_WITHOUT_GRADIENTS * effort
    )
    generations *= 2 if algorithm is None and (problem.limits or problem.region.sparsity) else 1
    operators = PortfolioSearch(problem, members, steps, hints)
    with np.errstate(all="ignore"):  # undefined scores are expected, and never survive
        if algorithm is not None and problem.limits:
            operators.seed(np.random.default_rng(seed))  # which checks that they can be reached
        archive = evolve(operators, members, max(round(generations), 1), seed, algorithm)
    if problem.limits and not len(archive.costs):
        raise InfeasibleError(
            f"The search found no portfolio with {' and '.join(map(str, problem.limits))}. Loosen "
            "a limit, or raise the effort."
        )
    kept = archive.solutions[thin_front(archive.costs, points, np.random.default_rng(seed))]
    return problem.region.tidy(kept)


class PortfolioSearch(Search):
    """Each child gets an anchor in objective space, and descends towards it from a parent."""

    def __init__(self, problem: Problem, members: int, steps: int, hints: Floats | None) -> None:
        objectives, sample, region, limits = self._problem = problem
        self.lower, self.upper, self.objective_count = region.lower, region.upper, len(objectives)
        self._objectives, self._sample, self._region = objectives, sample, region
        self._members, self._steps, self._hints = members, steps, hints
        self._signs = np.array([objective.sign for objective in objectives])
        self._descent = Descent(objectives, sample, region, limits)

    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        batch, broken = Batch(self._sample, solutions), np.zeros(len(solutions))
        for limit, span in zip(self._problem.limits, self._descent.limit_spans, strict=True):
            broken += ~limit.met(batch) * np.clip(limit.excess(batch) / span, 1e-9, 1e3)
        if self._region.sparsity or self._region.has_balls:
            broken += self._region.violation(solutions) > SLACK
        return score(self._objectives, batch) * self._signs, broken

    def repair(self, solutions: Floats) -> Floats:
        if self._region.sparsity is None:
            return self._region.project(solutions)
        repaired = np.array(solutions, dtype=float)
        if (astray := self._region.violation(repaired) > SLACK).any():
            repaired[astray] = self._region.project(repaired[astray])
        return repaired

    def seed(self, rng: np.random.Generator) -> Floats:
        """The best single assets, since fronts end in them; equal weight; and random mixes."""
        size, region = len(self.lower), self._region
        singles = self.repair(np.eye(size))
        blocks = np.array_split(singles, 1 + size // _BLOCK)
        costs = np.vstack([self.evaluate(block)[0] for block in blocks])
        promising = non_dominated(costs)
        promising[np.argsort(costs, axis=0)[:5]] = True
        mixes = np.vstack([np.full(size, 1 / size), rng.dirichlet(np.full(size, 5 / size), 10)])
        # Under tight bounds the ends are corners: as much as allowed of each objective's best.
        corners = [region.best(-np.nan_to_num(cost, nan=np.inf)) for cost in costs.T]
        others = [mixes, *corners, *self._exact_edges()]
        if region.spare:  # the front runs from cash to the most that may be borrowed
            others += [np.vstack([*others, singles[promising]]) * x for x in (0, 0.5, region.spare)]
        others += [x for x in (self._hints, self._sample.holdings) if x is not None]
        seeds = np.vstack([singles[promising], self.repair(np.vstack(others))])
        if limits := self._problem.limits:
            seeds = reach(self._problem, seeds, rng)
            excess = np.ma.masked_invalid([x.excess(Batch(self._sample, seeds)) for x in limits])
            spans = np.ma.ptp(excess, axis=1).filled(0)
            self._descent.limit_spans = np.where(spans > 0, spans, 1)
        return seeds

    def _exact_edges(self) -> Iterator[Floats]:
        """Where two of the objectives have an exact frontier, a few of its points."""
        if self.lower.min() < 0 and len(self.lower) > _MOST_SHORTABLE:
            return
        limited = [x.objective for x in self._problem.limits if x.objective not in self._objectives]
        for pair in combinations([*self._objectives, *limited], 2):
            with suppress(InfeasibleError):  # which `reach` will explain
                if problem := convex_problem(
                    pair, self._sample, self._region, self._problem.rows()
                ):
                    yield problem.weights(problem.sweep(_EDGE_POINTS))
        for ratio in self._objectives:
            if problem := convex_problem(ratio.as_ratio() or (), self._sample, self._region):
                peak = problem.peak(partial(ratio.of, self._sample))
                yield problem.weights([*problem.sweep(_EDGE_POINTS), peak])

    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        if not len(archive.costs):  # nothing meets the limits yet, so go on from the nearest
            archive = Archive(len(self.lower), self.objective_count)
            archive.add(population, self.evaluate(population)[0])
        if not len(archive.costs):
            return self.repair(rng.dirichlet(np.ones(len(self.lower)), self._members))
        scale = MinMaxScale.of(archive.costs)
        costs = scale(archive.costs)
        # Explorers cross their parent with one of NSGA-II's survivors. The rest refine the front.
        explorers = int((self._members - self.objective_count) * min(1.2 * (1 - progress), 1))
        anchors = self._anchors(costs, explorers, progress, rng)
        worst = np.maximum.reduce(
            [cost - aim[:, None] for cost, aim in zip(costs.T, anchors.T, strict=True)]
        )
        children = archive.solutions[worst.argmin(axis=1)]
        mates = population[rng.integers(len(population), size=explorers)]
        children[:explorers] += rng.random((explorers, 1)) * (mates - children[:explorers])
        if self._region.sparsity is not None:
            children = self.repair(children)
        strides = np.full(self._members, shrunk(_STRIDE, progress))
        strides[:explorers] = _STRIDE[0]
        # A front that huddles around a cash fund needs steps as small as itself.
        reach = min(float(np.linalg.norm(np.ptp(archive.solutions, axis=0))), 1.0)
        strides[explorers // 2 :] *= reach or 1.0
        # Few points are undominated on two objectives, so all those passed on the way can be kept.
        # That matters on a rough objective such as VaR, whose best points are stumbled upon.
        trail = Archive(len(self.lower), 2) if self.objective_count == 2 else None
        pace = Pace(self._steps, strides, progress)
        children = self._descent.run(children, anchors, scale, pace, rng, trail)
        if trail is None or not len(trail.costs):
            return children
        found = trail.solutions[thin_front(trail.costs, self._members, rng, rays_each=10)]
        return np.vstack([children[: explorers // 2], found])

    def _anchors(
        self, costs: Floats, explorers: int, progress: float, rng: np.random.Generator
    ) -> Floats:
        """Near the points that matter most now, anywhere for half the explorers, and the ends."""
        count, objectives = self._members, self.objective_count
        # Reversed, so that explorers take the places of the points that matter least.
        anchors = costs[np.resize(thin_front(costs, count, rng, rays_each=10), count)[::-1]]
        anchors += shrunk(_JITTER, progress) * rng.standard_normal(anchors.shape)
        anywhere = explorers if progress < 0.15 else explorers // 2
        anchors[:anywhere] = rng.random((anywhere, objectives))
        anchors[-objectives:] = _FAR * (1 - np.eye(objectives))
        return anchors
