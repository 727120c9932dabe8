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
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE
from mofin.portfolio.optimizers.convex.problem import convex_problem
from mofin.portfolio.optimizers.descent import Annealed, Descent, StepSchedule
from mofin.portfolio.optimizers.reachability import reach_limits
from mofin.portfolio.problem import Problem

# The work at an effort of 1.
_MIN_MEMBERS = 100
_GENERATIONS = 8
_STEPS_A_GENERATION = 14
_GENERATIONS_WITHOUT_GRADIENTS = 200

# The first generation.
_ASSETS_A_BLOCK = 500  # single assets are scored in blocks, to bound the memory
_BEST_ASSETS_AN_OBJECTIVE = 5
_RANDOM_MIXES = 10
_MIX_CONCENTRATION = 5  # the sum of the Dirichlet's parameters: a mix is mostly a few assets
_EDGE_POINTS = 5
_MAX_ASSETS_FOR_SHORT_EDGES = 150  # with shorts every asset is held, and exact solves grow slow

# Breeding.
_STEP_LENGTH = Annealed(0.15, 0.02)
_ANCHOR_JITTER = Annealed(0.3, 0.03)
_EXPLORER_SHARE = 1.2  # times the part of the search that is left, and at most all
_EARLY_PROGRESS = 0.15
_IGNORED = 10  # an anchor this high means that the objective does not matter
_RAYS_EACH = 10

# A broken limit counts for at least the first of these, and an undefined one for the second.
_VIOLATION_RANGE = (1e-9, 1e3)


def search(
    problem: Problem,
    points: int,
    effort: float,
    seed: int,
    algorithm: Any = None,
    warm_starts: Floats | None = None,
) -> Floats:
    """Return portfolios of which none dominates another: (portfolios, assets).

    Args:
        problem: What to solve.
        points: The most portfolios to return.
        effort: Scales the work.
        seed: The same seed gives the same portfolios.
        algorithm: A pymoo algorithm to run in place of NSGA-II with gradient steps.
        warm_starts: Good portfolios to start from, which need not be allowed. (any, assets)

    Raises:
        InfeasibleError: If none is found within the limits.
    """
    members = max(_MIN_MEMBERS, points)
    steps = max(round(_STEPS_A_GENERATION * effort**0.5), 1)
    if algorithm is None:
        generations = _GENERATIONS * effort**0.5
        if problem.limits or problem.feasible_set.cardinality:
            generations *= 2
    else:
        generations = _GENERATIONS_WITHOUT_GRADIENTS * effort

    operators = PortfolioSearch(problem, members, steps, warm_starts)
    with np.errstate(all="ignore"):  # undefined scores are expected, and never survive
        if algorithm is not None and problem.limits:
            operators.seed(np.random.default_rng(seed))  # which checks that they can be reached
        archive = evolve(operators, members, max(round(generations), 1), seed, algorithm)
    if problem.limits and not len(archive.losses):
        raise InfeasibleError(
            f"The search found no portfolio with {' and '.join(map(str, problem.limits))}. Loosen "
            "a limit, or raise the effort."
        )
    kept = thin_front(archive.losses, points, np.random.default_rng(seed))
    return problem.feasible_set.clean(archive.solutions[kept])


class PortfolioSearch(Search):
    """Each child gets an anchor in objective space, and descends towards it from a parent.

    The first children are explorers, which cross their parent with one of NSGA-II's survivors.
    The rest refine the front.

    Args:
        problem: What to solve.
        members: The size of a generation.
        steps: The steps of descent that a child takes.
        warm_starts: Good portfolios for the first generation, allowed or not. (any, assets)
    """

    def __init__(
        self, problem: Problem, members: int, steps: int, warm_starts: Floats | None
    ) -> None:
        self.lower = problem.feasible_set.lower
        self.upper = problem.feasible_set.upper
        self.objective_count = len(problem.objectives)
        self._problem = problem
        self._feasible_set = problem.feasible_set
        self._signs = problem.signs
        self._members = members
        self._steps = steps
        self._warm_starts = warm_starts
        self._descent = Descent(
            problem.objectives, problem.sample, problem.feasible_set, problem.limits
        )

    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        batch = Batch(self._problem.sample, solutions)
        violation = np.zeros(len(solutions))
        for limit, span in zip(self._problem.limits, self._descent.limit_spans, strict=True):
            excess = np.clip(limit.excess(batch) / span, *_VIOLATION_RANGE)
            violation += np.where(limit.is_met(batch), 0, excess)
        # Only under these can a projection fail.
        if self._feasible_set.cardinality or self._feasible_set.has_l1_limits:
            violation += self._feasible_set.violation(solutions) > FEASIBILITY_TOLERANCE
        return score(self._problem.objectives, batch) * self._signs, violation

    def repair(self, solutions: Floats) -> Floats:
        if self._feasible_set.cardinality is None:
            return self._feasible_set.project(solutions)
        # This projection is not exact, and might move a row that is already allowed.
        repaired = np.array(solutions, dtype=float)
        outside = self._feasible_set.violation(repaired) > FEASIBILITY_TOLERANCE
        if outside.any():
            repaired[outside] = self._feasible_set.project(repaired[outside])
        return repaired

    def seed(self, rng: np.random.Generator) -> Floats:
        """Return the best single assets, since fronts end in them, and some promising mixes.

        Args:
            rng: Draws the random mixes.
        """
        feasible_set = self._feasible_set
        assets = feasible_set.dimension
        singles = self.repair(np.eye(assets))
        blocks = np.array_split(singles, 1 + assets // _ASSETS_A_BLOCK)
        losses = np.vstack([self._losses(block) for block in blocks])
        is_promising = non_dominated(losses)
        is_promising[np.argsort(losses, axis=0)[:_BEST_ASSETS_AN_OBJECTIVE]] = True
        best_singles = singles[is_promising]

        equal_weight = np.full(assets, 1 / assets)
        random_mixes = rng.dirichlet(np.full(assets, _MIX_CONCENTRATION / assets), _RANDOM_MIXES)
        # Under tight bounds the ends are corners: as much as allowed of each objective's best.
        corners = [
            feasible_set.greedy_maximum(-np.nan_to_num(loss, nan=np.inf)) for loss in losses.T
        ]
        mixes = [equal_weight, random_mixes, *corners, *self._exact_edges()]
        if not feasible_set.has_fixed_budget:
            # The front runs from cash to the most that may be borrowed.
            invested = np.vstack([*mixes, best_singles])
            mixes += [invested * size for size in (0, 0.5, feasible_set.budget_range)]
        for given in (self._warm_starts, self._problem.sample.holdings):
            if given is not None:
                mixes.append(given)

        seeds = np.vstack([best_singles, self.repair(np.vstack(mixes))])
        if self._problem.limits:
            seeds = reach_limits(self._problem, seeds, rng)
            self._descent.limit_spans = self._limit_spans(seeds)
        return seeds

    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        assets = self._feasible_set.dimension
        if not len(archive.losses):  # nothing meets the limits yet, so go on from the nearest
            archive = Archive(assets, self.objective_count)
            archive.add(population, self._losses(population))
        if not len(archive.losses):  # every score is undefined
            return self.repair(rng.dirichlet(np.ones(assets), self._members))

        scale = MinMaxScale.of(archive.losses)
        losses = scale(archive.losses)
        explorer_share = min(_EXPLORER_SHARE * (1 - progress), 1)
        explorers = int((self._members - self.objective_count) * explorer_share)
        anchors = self._anchors(losses, explorers, progress, rng)

        children = archive.solutions[_best_for_each(anchors, losses)]
        mates = population[rng.integers(len(population), size=explorers)]
        children[:explorers] += rng.random((explorers, 1)) * (mates - children[:explorers])
        if self._feasible_set.cardinality is not None:
            children = self.repair(children)

        # Few points are undominated on two objectives, so all those passed on the way can be kept.
        # That matters on a rough objective such as VaR, whose best points are stumbled upon.
        visited = Archive(assets, 2) if self.objective_count == 2 else None
        lengths = self._step_lengths(archive.solutions, explorers, progress)
        schedule = StepSchedule(self._steps, lengths, progress)
        children = self._descent.run(children, anchors, scale, schedule, rng, visited)
        if visited is None or not len(visited.losses):
            return children
        kept = thin_front(visited.losses, self._members, rng, rays_each=_RAYS_EACH)
        return np.vstack([children[: explorers // 2], visited.solutions[kept]])

    def _losses(self, weights: Floats) -> Floats:
        return np.asarray(self._problem.scores(weights) * self._signs)

    def _limit_spans(self, weights: Floats) -> Floats:
        """Return how far each limited objective varies over some portfolios, or else 1."""
        batch = Batch(self._problem.sample, weights)
        excesses = np.ma.masked_invalid([limit.excess(batch) for limit in self._problem.limits])
        spans = np.ma.ptp(excesses, axis=1).filled(0)
        return np.where(spans > 0, spans, 1)

    def _exact_edges(self) -> Iterator[Floats]:
        """Yield a few points of the frontier of each pair of objectives that has an exact one."""
        feasible_set = self._feasible_set
        if feasible_set.allows_shorts and feasible_set.dimension > _MAX_ASSETS_FOR_SHORT_EDGES:
            return
        objectives = self._problem.objectives
        sample = self._problem.sample
        limited = [limit.objective for limit in self._problem.limits]
        only_limited = [objective for objective in limited if objective not in objectives]
        linear_limits = self._problem.linear_limits()
        for pair in combinations([*objectives, *only_limited], 2):
            with suppress(InfeasibleError):  # which `reach_limits` will explain
                if edge := convex_problem(pair, sample, feasible_set, linear_limits):
                    yield edge.weights(edge.sweep(_EDGE_POINTS))
        # The best of a ratio, such as Sharpe's, lies on the frontier of its two parts.
        for objective in objectives:
            if edge := convex_problem(objective.as_ratio() or (), sample, feasible_set):
                peak = edge.peak(partial(objective.of, sample))
                yield edge.weights([*edge.sweep(_EDGE_POINTS), peak])

    def _anchors(
        self, losses: Floats, explorers: int, progress: float, rng: np.random.Generator
    ) -> Floats:
        """Return the scaled losses that each child aims for: (members, objectives).

        Most lie near the points that matter most now. Some explorers' lie anywhere, and the last
        few ask for the best of one objective each.
        """
        objectives = self.objective_count
        most_useful_first = thin_front(losses, self._members, rng, rays_each=_RAYS_EACH)
        # Reversed, so that explorers take the places of the points that matter least.
        anchors = losses[np.resize(most_useful_first, self._members)[::-1]]
        anchors += _ANCHOR_JITTER.at(progress) * rng.standard_normal(anchors.shape)
        anywhere = explorers if progress < _EARLY_PROGRESS else explorers // 2
        anchors[:anywhere] = rng.random((anywhere, objectives))
        anchors[-objectives:] = _IGNORED * (1 - np.eye(objectives))
        return anchors

    def _step_lengths(self, front: Floats, explorers: int, progress: float) -> Floats:
        """Return the length of each child's first step: (members,)."""
        lengths = np.full(self._members, _STEP_LENGTH.at(progress))
        lengths[:explorers] = _STEP_LENGTH.first
        # A front that huddles around a cash fund needs steps as small as itself.
        extent = min(float(np.linalg.norm(np.ptp(front, axis=0))), 1.0)
        lengths[explorers // 2 :] *= extent or 1.0
        return lengths


def _best_for_each(anchors: Floats, losses: Floats) -> np.ndarray:
    """Return, for each anchor, the row of `losses` whose worst miss of it is least."""
    misses = [loss - aim[:, None] for loss, aim in zip(losses.T, anchors.T, strict=True)]
    return np.asarray(np.maximum.reduce(misses).argmin(axis=1))
