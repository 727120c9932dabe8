"""NSGA-II on many small problems at once, whose solutions are subsets of a few candidates.

pymoo runs one population at a time, and a book needs one for every ticker at every formation. Here
they all evolve in the same arrays. A subset is a whole number, with a bit for each candidate.
"""

from collections.abc import Callable

import numpy as np

from mofin.core import Floats, Indices, Mask

# From the problem and the subset of each solution, (solutions,) both, to its losses:
# (solutions, objectives). They are NaN for a solution that is not valid.
Evaluate = Callable[[Indices, Indices], Floats]

_POPULATION = 8
_CHILDREN = 24
_FLIPS_PER_CHILD = 2


class SubsetSearch:
    """One NSGA-II for each problem. No subset is evaluated twice.

    Args:
        problems: How many there are.
        candidates: How many each has to choose among: ten at most.
        largest: The most candidates in a subset.
        objectives: How many losses a subset has.
        evaluate: Gives them.

    Attributes:
        losses: Of every subset, and infinite if it is untried or not valid:
            (problems, subsets, objectives).
    """

    def __init__(
        self, problems: int, candidates: int, largest: int, objectives: int, evaluate: Evaluate
    ) -> None:
        self._bits = 1 << np.arange(candidates)
        self._largest = largest
        self._evaluate = evaluate
        self._rows = np.arange(problems)[:, None]
        self.losses = np.full((problems, 1 << candidates, objectives), np.inf)
        self._is_tried = np.zeros(self.losses.shape[:2], bool)
        self._is_tried[:, 0] = True  # the empty subset

    def run(self, first: Indices, generations: int, rng: np.random.Generator) -> Mask:
        """Return the subsets that no other tried one dominates: (problems, subsets).

        Args:
            first: The first generation, which every problem starts from: (subsets,).
            generations: How many are bred after it.
            rng: The search's random numbers.
        """
        population = self._survivors(np.tile(first, (len(self._rows), 1)))
        for _ in range(generations):
            children = self._children(population, rng)
            population = self._survivors(np.hstack([population, children]))

        is_valid = np.isfinite(self.losses[:, :, 0])
        tried = np.argsort(~is_valid, axis=1, kind="stable")[:, : is_valid.sum(axis=1).max()]
        is_dominated = np.zeros(is_valid.shape, bool)
        is_dominated[self._rows, tried] = _dominance(self.losses[self._rows, tried]).any(axis=1)
        return np.asarray(is_valid & ~is_dominated)

    def _survivors(self, subsets: Indices) -> Indices:
        """Return the best by rank of non-domination and then by crowding, best first."""
        is_new = np.zeros(self._is_tried.shape, bool)
        is_new[self._rows, subsets] = True
        problems, new = (is_new & ~self._is_tried).nonzero()
        if len(new):
            found = self._evaluate(problems, new)
            is_valid = np.isfinite(found).all(axis=1, keepdims=True)
            self.losses[problems, new] = np.where(is_valid, found, np.inf)
            self._is_tried[problems, new] = True

        subsets = np.sort(subsets, axis=1)
        losses = self.losses[self._rows, subsets]
        losses[np.diff(subsets, axis=1, prepend=-1) == 0] = np.inf  # repeats
        ranks = _ranks(losses)
        best_first = np.lexsort([-_crowding(losses, ranks), ranks])
        return subsets[self._rows, best_first[:, :_POPULATION]]

    def _children(self, population: Indices, rng: np.random.Generator) -> Indices:
        """Return children by binary tournament, uniform crossover and flipped bits."""
        shape = (len(population), _CHILDREN)
        # The population is in order, so the lower of two places wins.
        places = rng.integers(population.shape[1], size=(2, 2, *shape)).min(axis=0)
        mother, father = population[self._rows, places]
        from_mother = rng.integers(self.losses.shape[1], size=shape)
        crossed = (mother & from_mother) | (father & ~from_mother)

        is_in = (crossed[..., None] & self._bits) > 0
        is_in ^= rng.random(is_in.shape) < _FLIPS_PER_CHILD / len(self._bits)
        # One that is too large keeps a random choice of its members.
        draws = rng.random(is_in.shape) + ~is_in
        is_in &= draws <= np.sort(draws)[..., min(self._largest, len(self._bits)) - 1, None]
        return np.asarray(is_in @ self._bits)


def _dominance(losses: Floats) -> Mask:
    """Return whether each solution dominates each other: (problems, solutions, solutions)."""
    first, *others = np.moveaxis(losses, -1, 0)
    is_no_worse = first[:, :, None] <= first[:, None]
    for loss in others:
        is_no_worse &= loss[:, :, None] <= loss[:, None]
    return np.asarray(is_no_worse & ~is_no_worse.transpose(0, 2, 1))


def _ranks(losses: Floats) -> Indices:
    """Return each solution's front, from 0, as far as a population needs: (problems, solutions)."""
    dominates = _dominance(losses)
    ranks = np.zeros(losses.shape[:2], np.intp)
    is_left = np.ones(ranks.shape, bool)
    while ((~is_left).sum(axis=1) < min(_POPULATION, len(ranks.T))).any():
        is_left &= (dominates & is_left[:, :, None]).any(axis=1)
        ranks += is_left
    return ranks


def _crowding(losses: Floats, ranks: Indices) -> Floats:
    """Return the room around each solution on its own front: (problems, solutions)."""
    rows = np.arange(len(losses))[:, None]
    room = np.zeros(ranks.shape)
    for loss in np.moveaxis(np.where(np.isfinite(losses), losses, np.nan), -1, 0):
        order = np.lexsort([loss, ranks])
        ordered = loss[rows, order]
        fronts = ranks[rows, order]
        span = np.fmax.reduce(loss, axis=1) - np.fmin.reduce(loss, axis=1)
        gaps = np.full(ranks.shape, np.inf)  # which the ends of each front keep
        between = (ordered[:, 2:] - ordered[:, :-2]) / np.where(span > 0, span, 1)[:, None]
        gaps[:, 1:-1] = np.where(fronts[:, 2:] == fronts[:, :-2], between, np.inf)
        room[rows, order] += gaps
    return room
