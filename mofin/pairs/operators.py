"""NSGA-II's operators for baskets. A solution is its legs' positions, then their weights."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives import BaseObjective, score
from mofin.pairs import regression
from mofin.pairs.baskets import NO_LEG, BasketRules
from mofin.pairs.universe import Universe
from mofin.pareto import Archive, Search, has_all_scores, non_dominated, thin_front

POPULATION = 100
_CHILDREN = 1500
_SPARE_LEGS = 3
_PERSISTENCES = (0.0, 0.5, 0.9)


class BasketSearch(Search):
    """Random legs almost never cointegrate, so legs are picked by regression.

    They are picked to explain returns and, with `by_levels`, prices too. That finds better scores
    in sample, mostly by chance.

    """

    def __init__(
        self,
        objectives: Sequence[BaseObjective],
        universe: Universe,
        rules: BasketRules,
        by_levels: bool,
    ) -> None:
        self._objectives, self._universe, self._rules = objectives, universe, rules
        self._width, self._signs = rules.max_legs, np.array([o.sign for o in objectives])
        self._other_guide = universe.level_covariance if by_levels else universe.change_covariance
        self.objective_count = len(objectives)
        self.lower = np.full(2 * self._width, -1.0)
        self.upper = np.repeat([len(universe.tickers) - 1.0, 1.0], self._width)
        self._tried: list[Floats] = []

    def parts(self, solutions: Floats) -> tuple[Indices, Floats]:
        """Legs and weights."""
        return solutions[:, : self._width].astype(np.intp), solutions[:, self._width :]

    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        return self._measure(solutions)[:2]

    def repair(self, solutions: Floats) -> Floats:
        return np.hstack(self._rules.repair(*self.parts(solutions)))

    def seed(self, rng: np.random.Generator) -> Floats:
        """From each asset, forward selection on returns, and then backward from a few legs more."""
        size, covariance = len(self._universe.tickers), self._universe.change_covariance
        legs = np.full((size, self._width + _SPARE_LEGS), NO_LEG)
        legs[:, 0] = np.arange(size)
        stages = [self._grown(covariance, legs, np.full(size, skip)) for skip in (1, 2)]
        for _ in range(legs.shape[1] - 1):
            stages.append(legs := self._grown(covariance, legs, np.zeros(size, np.intp)))
        for _ in range(legs.shape[1] - 2):
            stages.append(legs := regression.without_weakest(covariance, legs))
        found = np.unique(np.vstack(stages), axis=0)
        found = found[found[:, self._width] == NO_LEG, : self._width]
        return self._best_of(np.vstack([self._fitted(found, x) for x in _PERSISTENCES]), rng)

    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        """Children with a leg swapped, added, dropped or taken from a mate, or new weights."""
        pool = np.vstack([population, archive.solutions])
        legs, weights = self.parts(pool[rng.integers(len(pool), size=_CHILDREN)])
        moved = slice(int(_CHILDREN * (0.15 + 0.3 * progress)))
        noise = rng.standard_normal(weights[moved].shape) * 10 ** rng.uniform(
            -2.5, -1, (moved.stop, 1)
        )
        nudged = np.hstack([legs[moved], weights[moved] + noise])
        swapped = self._swapped(legs[moved.stop :], self.parts(pool)[0], rng)
        refitted = self._fitted(swapped, rng.choice(_PERSISTENCES, len(swapped)))
        return self._best_of(np.vstack([self.repair(nudged), refitted]), rng)

    def refitted(self, persistence: float) -> tuple[Indices, Floats]:
        """Every valid set of legs tried so far, with its largest leg regressed on the others."""
        legs, weights = self.parts(np.vstack(self._tried))
        legs = np.take_along_axis(legs, np.argsort(-np.abs(weights), axis=1, kind="stable"), axis=1)
        legs[:, 1:] = -np.sort(-legs[:, 1:])
        return self.parts(self._fitted(np.unique(legs, axis=0), persistence))

    def _swapped(self, legs: Indices, mates: Indices, rng: np.random.Generator) -> Indices:
        count, universe = len(legs), self._universe
        # Shuffled, so that any leg may be the one explained and any the one dropped.
        order = np.argsort(rng.random(legs.shape) + (legs == NO_LEG), axis=1)
        legs = np.take_along_axis(legs, order, axis=1)
        for odds in (0.8, 0.3):
            sizes = (legs != NO_LEG).sum(axis=1)
            (rows,) = ((sizes > 1) & (rng.random(count) < odds)).nonzero()
            legs[rows, sizes[rows] - 1] = NO_LEG
        # Crossover: a leg of another basket, where there is room and it fits.
        gifts = mates[rng.integers(len(mates), size=count), rng.integers(2, size=count)]
        sizes = (legs != NO_LEG).sum(axis=1)
        fits = (universe.group[gifts] == universe.group[legs[:, 0]]) & (legs != gifts[:, None]).all(
            axis=1
        )
        (rows,) = (fits & (sizes < self._width) & (rng.random(count) < 0.2)).nonzero()
        legs[rows, sizes[rows]] = gifts[rows]
        for covariance in (universe.change_covariance, self._other_guide) * 2:
            (rows,) = (rng.random(count) < 0.4).nonzero()
            legs[rows] = self._grown(covariance, legs[rows], rng.geometric(0.3, len(rows)) - 1)
        return legs

    def _grown(self, covariance: Floats, legs: Indices, skips: Indices) -> Indices:
        universe = self._universe
        return regression.with_another(covariance, universe.group, universe.family, legs, skips)

    def _fitted(self, legs: Indices, persistence: Floats | float) -> Floats:
        neutral = self._rules.max_net == 0
        weights = regression.fitted_weights(self._universe, legs, persistence, neutral)
        return self.repair(np.hstack([legs, weights])[legs[:, 1] != NO_LEG])

    def _measure(self, solutions: Floats) -> tuple[Floats, Floats, Floats]:
        spreads = self._universe.spreads(*self.parts(solutions))
        costs = score(self._objectives, spreads) * self._signs
        return costs, self._rules.violation(self._universe, spreads), spreads.adf_margin()

    def _best_of(self, solutions: Floats, rng: np.random.Generator) -> Floats:
        """Evaluating is far cheaper than pymoo's bookkeeping, so it gets only the best children."""
        costs, violation, margins = self._measure(solutions)
        (valid,) = ((violation <= 0) & has_all_scores(costs)).nonzero()
        self._tried.append(solutions[valid])
        best = valid[non_dominated(costs[valid])]
        best = best[thin_front(costs[best], 2 * POPULATION, rng, rays_each=5)]
        return solutions[np.union1d(best, np.lexsort([margins, violation])[: POPULATION // 5])]
