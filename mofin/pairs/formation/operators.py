"""NSGA-II's operators for baskets. Importing this loads pymoo and numba."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, checks, limits
from mofin.objectives import BaseObjective, score
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation import regression
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.universe import Universe
from mofin.pareto import Archive, Search, evolve, has_all_scores, non_dominated, thin_front

_POPULATION = 100
_GENERATIONS = 12  # at an effort of 1
_CHILDREN = 1500
# Weights are fitted for spreads that keep these shares of themselves from bar to bar.
_PERSISTENCES = (0.0, 0.5, 0.9)

# The share of children that only have their weights nudged grows as the search goes on.
_NUDGED_AT_START = 0.15
_NUDGED_GROWTH = 0.3
_LOG10_NUDGE_RANGE = (-2.5, -1)

# The chances of each change to a child's legs.
_DROP_PROBABILITIES = (0.8, 0.3)  # a first leg, and a second
_CROSSOVER_PROBABILITY = 0.2
_GROW_PROBABILITY = 0.4
_GROW_ROUNDS = 2
_TAKE_BEST_PROBABILITY = 0.3  # or else a new leg is the next best, with the same chance

# Of each brood, pymoo sees this many non-dominated children, and this many of the most stationary.
_FRONT_SURVIVORS = 2 * _POPULATION
_STATIONARY_SURVIVORS = _POPULATION // 5
_RAYS_PER_SURVIVOR = 5


class _Evaluation(NamedTuple):
    losses: Floats  # (baskets, objectives), lower is better
    violation: Floats  # (baskets,)
    adf_margin: Floats  # (baskets,)


class BasketSearch(Search):
    """The search for baskets. A solution is a row of its legs' positions, and then their weights.

    Random legs almost never cointegrate, so legs are picked by regression.

    Args:
        objectives: What spreads are scored on.
        universe: The tickers to choose among.
        constraints: What makes a basket valid.
        explain_prices: Pick legs to explain prices as well as returns. That finds better scores in
            sample, mostly by chance.
    """

    def __init__(
        self,
        objectives: Sequence[BaseObjective],
        universe: Universe,
        constraints: BasketConstraints,
        explain_prices: bool,
    ) -> None:
        self._objectives = objectives
        self._signs = np.array([objective.sign for objective in objectives])
        self._universe = universe
        self._constraints = constraints
        self._slots = constraints.max_legs
        self._explain_prices = explain_prices
        self._valid_tried: list[Floats] = []
        self.objective_count = len(objectives)
        self.lower = np.full(2 * self._slots, -1.0)
        self.upper = np.repeat([len(universe.tickers) - 1.0, 1.0], self._slots)

    def run(self, effort: float, seed: int) -> Archive:
        """Return the non-dominated valid baskets that NSGA-II finds.

        Args:
            effort: Scales the number of generations.
            seed: The same seed gives the same baskets.
        """
        generations = round(_GENERATIONS * checks.positive("effort", effort, limits.MAX_EFFORT))
        regression.check_has_pairs(self._universe)
        with np.errstate(all="ignore"):  # undefined scores are expected, and never survive
            return evolve(self, _POPULATION, generations, checks.whole_number("seed", seed, 0))

    def decode(self, solutions: Floats) -> Baskets:
        """Return solutions as legs and weights.

        Args:
            solutions: (baskets, 2 * slots).
        """
        return Baskets(solutions[:, : self._slots].astype(np.intp), solutions[:, self._slots :])

    def refit_all_tried(self, persistence: float) -> Baskets:
        """Return every valid set of legs tried so far, with its largest regressed on the others.

        Args:
            persistence: The share of itself that a spread is taken to keep from bar to bar.
        """
        legs, weights = self.decode(np.vstack(self._valid_tried))
        largest_first = np.argsort(-np.abs(weights), axis=1, kind="stable")
        legs = np.take_along_axis(legs, largest_first, axis=1)
        # One order for the other legs, with unused slots last, so that repeats can be found.
        legs[:, 1:] = -np.sort(-legs[:, 1:])
        return self.decode(self._with_fitted_weights(np.unique(legs, axis=0), persistence))

    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        evaluation = self._evaluate(solutions)
        return evaluation.losses, evaluation.violation

    def repair(self, solutions: Floats) -> Floats:
        return np.hstack(self._constraints.repair(*self.decode(solutions)))

    def seed(self, rng: np.random.Generator) -> Floats:
        # The first generation comes from stepwise regression, and not from chance.
        universe = self._universe
        legs = regression.stepwise_selection(universe, universe.return_covariance, self._slots)
        fitted = [self._with_fitted_weights(legs, persistence) for persistence in _PERSISTENCES]
        return self._survivors(np.vstack(fitted), rng)

    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        # Some children keep their legs and have their weights nudged. The rest change legs.
        pool = np.vstack([population, archive.solutions])
        legs, weights = self.decode(pool[rng.integers(len(pool), size=_CHILDREN)])
        nudged_count = int(_CHILDREN * (_NUDGED_AT_START + _NUDGED_GROWTH * progress))
        nudged = np.hstack([legs[:nudged_count], _nudged(weights[:nudged_count], rng)])

        new_legs = _shuffled(legs[nudged_count:], rng)
        _drop_legs(new_legs, rng)
        self._inherit_legs(new_legs, self.decode(pool).legs, rng)
        self._grow_legs(new_legs, rng)
        refitted = self._with_fitted_weights(new_legs, rng.choice(_PERSISTENCES, len(new_legs)))
        return self._survivors(np.vstack([self.repair(nudged), refitted]), rng)

    def _inherit_legs(self, legs: Indices, mates: Indices, rng: np.random.Generator) -> None:
        """Crossover, in place: some baskets take a leg of another, where it fits."""
        count = len(legs)
        group = self._universe.group
        # Every basket has its first two legs.
        offered = mates[rng.integers(len(mates), size=count), rng.integers(2, size=count)]
        leg_counts = (legs != NO_LEG).sum(axis=1)
        in_same_group = group[offered] == group[legs[:, 0]]
        is_new = (legs != offered[:, None]).all(axis=1)
        has_room = leg_counts < self._slots
        is_drawn = rng.random(count) < _CROSSOVER_PROBABILITY
        (rows,) = (in_same_group & is_new & has_room & is_drawn).nonzero()
        legs[rows, leg_counts[rows]] = offered[rows]

    def _grow_legs(self, legs: Indices, rng: np.random.Generator) -> None:
        """Mutation, in place: some baskets gain legs that explain their first."""
        by_returns = self._universe.return_covariance
        second_guide = self._universe.price_covariance if self._explain_prices else by_returns
        for _ in range(_GROW_ROUNDS):
            for covariance in (by_returns, second_guide):
                (rows,) = (rng.random(len(legs)) < _GROW_PROBABILITY).nonzero()
                skips = rng.geometric(_TAKE_BEST_PROBABILITY, len(rows)) - 1
                legs[rows] = self._add_leg(covariance, legs[rows], skips)

    def _add_leg(self, covariance: Floats, legs: Indices, skips: Indices) -> Indices:
        universe = self._universe
        return regression.add_best_leg(covariance, universe.group, universe.family, legs, skips)

    def _with_fitted_weights(self, legs: Indices, persistence: Floats | float) -> Floats:
        """Return valid solutions for those of the baskets that have two legs or more."""
        weights = regression.regression_weights(
            self._universe, legs, persistence, self._constraints.is_dollar_neutral
        )
        has_second_leg = legs[:, 1] != NO_LEG
        return self.repair(np.hstack([legs, weights])[has_second_leg])

    def _evaluate(self, solutions: Floats) -> _Evaluation:
        spreads = self._universe.spreads(*self.decode(solutions))
        return _Evaluation(
            losses=score(self._objectives, spreads) * self._signs,
            violation=self._constraints.violation(self._universe, spreads),
            adf_margin=spreads.adf_margin(),
        )

    def _survivors(self, solutions: Floats, rng: np.random.Generator) -> Floats:
        """Return only the best children, as evaluating is far cheaper than pymoo's bookkeeping."""
        losses, violation, adf_margin = self._evaluate(solutions)
        (valid,) = ((violation <= 0) & has_all_scores(losses)).nonzero()
        self._valid_tried.append(solutions[valid])
        front = valid[non_dominated(losses[valid])]
        kept = thin_front(losses[front], _FRONT_SURVIVORS, rng, rays_each=_RAYS_PER_SURVIVOR)
        most_stationary = np.lexsort([adf_margin, violation])[:_STATIONARY_SURVIVORS]
        return solutions[np.union1d(front[kept], most_stationary)]


def _nudged(weights: Floats, rng: np.random.Generator) -> Floats:
    """Return the weights plus normal noise, whose scale is drawn for each basket."""
    noise = rng.standard_normal(weights.shape)
    scale = 10 ** rng.uniform(*_LOG10_NUDGE_RANGE, (len(weights), 1))
    return np.asarray(weights + noise * scale)


def _shuffled(legs: Indices, rng: np.random.Generator) -> Indices:
    """Return the legs in random order, so that any may be the one explained or the one dropped."""
    unused_last = np.argsort(rng.random(legs.shape) + (legs == NO_LEG), axis=1)
    return np.take_along_axis(legs, unused_last, axis=1)


def _drop_legs(legs: Indices, rng: np.random.Generator) -> None:
    """Mutation, in place: some baskets lose their last leg or two, but never their first."""
    for probability in _DROP_PROBABILITIES:
        leg_counts = (legs != NO_LEG).sum(axis=1)
        (rows,) = ((leg_counts > 1) & (rng.random(len(legs)) < probability)).nonzero()
        legs[rows, leg_counts[rows] - 1] = NO_LEG
