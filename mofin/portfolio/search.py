"""Frontiers with no convex form: NSGA-II, with gradient descent as its mutation."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from mofin.core.arrays import Floats
from mofin.objectives import BaseObjective, Batch, Sample, score
from mofin.pareto.evolution import Archive, Search, evolve
from mofin.pareto.indicators import Scale, undominated
from mofin.pareto.thinning import thin
from mofin.portfolio.descent import Descent, Pace, shrunk
from mofin.portfolio.exact import convex_problem
from mofin.portfolio.region import Region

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
    objectives: Sequence[BaseObjective],
    sample: Sample,
    region: Region,
    *,
    points: int,
    effort: float,
    seed: int,
    algorithm: Any = None,
) -> Floats:
    """The weights of up to `points` portfolios, none of which dominates another."""
    members = max(_MEMBERS, points)
    steps = max(round(_STEPS * effort**0.5), 1)
    generations = (
        _GENERATIONS * effort**0.5 if algorithm is None else _GENERATIONS_WITHOUT_GRADIENTS * effort
    )
    problem = PortfolioSearch(objectives, sample, region, members, steps)
    with np.errstate(all="ignore"):  # undefined scores are expected, and never survive
        archive = evolve(problem, members, max(round(generations), 1), seed, algorithm)
    return archive.solutions[thin(archive.costs, points, np.random.default_rng(seed))]


class PortfolioSearch(Search):
    """Each child gets an anchor in objective space, and descends towards it from a parent."""

    def __init__(
        self,
        objectives: Sequence[BaseObjective],
        sample: Sample,
        region: Region,
        members: int,
        steps: int,
    ) -> None:
        self.lower, self.upper, self.objective_count = region.lower, region.upper, len(objectives)
        self._objectives, self._sample, self._region = objectives, sample, region
        self._members, self._steps = members, steps
        self._signs = np.array([objective.sign for objective in objectives])
        self._descent = Descent(objectives, sample, region)

    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        scores = score(self._objectives, Batch(self._sample, solutions))
        return scores * self._signs, np.zeros(len(solutions))

    def repair(self, solutions: Floats) -> Floats:
        return self._region.project(solutions)

    def seed(self, rng: np.random.Generator) -> Floats:
        """The best single assets, since fronts end in them; equal weight; and random mixes."""
        size = len(self.lower)
        singles = self.repair(np.eye(size))
        blocks = np.array_split(singles, 1 + size // _BLOCK)
        costs = np.vstack([self.evaluate(block)[0] for block in blocks])
        promising = undominated(costs)
        promising[np.argsort(costs, axis=0)[:5]] = True
        mixes = np.vstack([np.full(size, 1 / size), rng.dirichlet(np.full(size, 5 / size), 10)])
        # Under tight bounds the ends are corners: as much as allowed of each objective's best.
        corners = [self._region.best(-np.nan_to_num(cost, nan=np.inf)) for cost in costs.T]
        return np.vstack([singles[promising], self.repair(mixes), *corners, *self._exact_edges()])

    def _exact_edges(self) -> Iterator[Floats]:
        """Where two of the objectives have an exact frontier, a few of its points."""
        if self.lower.min() < 0 and len(self.lower) > _MOST_SHORTABLE:
            return
        for pair in combinations(self._objectives, 2):
            if problem := convex_problem(pair, self._sample, self._region):
                yield from (optimum.weights for optimum in problem.sweep(_EDGE_POINTS))
        for ratio in self._objectives:
            if problem := convex_problem(ratio.as_ratio() or (), self._sample, self._region):
                yield from (optimum.weights for optimum in problem.sweep(_EDGE_POINTS))
                yield problem.peak(partial(ratio.of, self._sample)).weights

    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        if not len(archive.costs):
            return self.repair(rng.dirichlet(np.ones(len(self.lower)), self._members))
        scale = Scale.of(archive.costs)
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
        found = trail.solutions[thin(trail.costs, self._members, rng, rays_each=10)]
        return np.vstack([children[: explorers // 2], found])

    def _anchors(
        self, costs: Floats, explorers: int, progress: float, rng: np.random.Generator
    ) -> Floats:
        """Near the points that matter most now, anywhere for half the explorers, and the ends."""
        count, objectives = self._members, self.objective_count
        # Reversed, so that explorers take the places of the points that matter least.
        anchors = costs[np.resize(thin(costs, count, rng, rays_each=10), count)[::-1]]
        anchors += shrunk(_JITTER, progress) * rng.standard_normal(anchors.shape)
        anywhere = explorers if progress < 0.15 else explorers // 2
        anchors[:anywhere] = rng.random((anywhere, objectives))
        anchors[-objectives:] = _FAR * (1 - np.eye(objectives))
        return anchors
