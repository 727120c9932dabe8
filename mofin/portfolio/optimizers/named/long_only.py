"""What risk parity and hierarchical risk parity share: both divide a budget among risky assets."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from mofin.core import Floats, Indices, Mask, Note, NoteKind, listing
from mofin.portfolio.constraints.feasibility import check_feasible
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE, FeasibleSet
from mofin.portfolio.constraints.linear_program import LinearRows, maximise
from mofin.portfolio.optimizers.named.base import NOT_CONVEX, ConstraintKind, Optimizer
from mofin.portfolio.optimizers.named.riskless import is_riskless, riskless_notes, without_riskless
from mofin.portfolio.problem import Problem

_SLIVER = 1e-6

LONG_ONLY_REFUSALS = {
    **NOT_CONVEX,
    ConstraintKind.CARDINALITY: "it holds some of every asset. Give it fewer, or set min_weight.",
    ConstraintKind.TURNOVER: (
        "its weights do not depend on what is held. Rebalance less often, or within a band."
    ),
    ConstraintKind.NO_NET_LONG: "it holds only long positions.",
}


class LongOnlyOptimizer(Optimizer):
    """An optimizer that buys some of every risky asset that it may."""

    refuses = LONG_ONLY_REFUSALS

    def weights(self, problem: Problem) -> Floats:
        feasible_set = self._long_part(without_riskless(problem))
        is_sized = _can_be_held(feasible_set) & ~is_riskless(problem.sample)
        weights = np.where(is_sized, 0.0, feasible_set.lower)
        if feasible_set.budget - weights.sum() > FEASIBILITY_TOLERANCE:
            problem = replace(problem, feasible_set=feasible_set)
            weights[is_sized] = self._divide(problem, is_sized, weights)
        return np.clip(weights, feasible_set.lower, feasible_set.upper)

    def notes(self, problem: Problem, weights: Floats) -> list[str]:
        notes = riskless_notes(problem.sample)
        if problem.feasible_set.allows_shorts:
            text = f"Shorts are allowed, but {self.describe()} takes none."
            notes.append(Note(text, NoteKind.METHOD))
        return notes

    @abstractmethod
    def _divide(self, problem: Problem, is_sized: Mask, others: Floats) -> Floats:
        """Return the weights of the sized assets, given the others' with zeros for these."""

    def _long_part(self, feasible_set: FeasibleSet) -> FeasibleSet:
        if not feasible_set.allows_shorts:
            return feasible_set
        shorts = [
            *feasible_set.tickers[feasible_set.upper < 0],
            *(row.name for row in feasible_set.named_rows if row.is_group and row.high < 0),
        ]
        if shorts:
            raise ValueError(
                f"{self.name} is long only, so it cannot be short of {listing(shorts)}."
            )
        return check_feasible(replace(feasible_set, lower=feasible_set.lower.clip(min=0)), 0.0)


def _can_be_held(feasible_set: FeasibleSet) -> Mask:
    """Return which assets have room: floors elsewhere may use up their group, or the budget."""
    if feasible_set.general_rows is not None:
        return _can_be_held_together(feasible_set)
    membership = feasible_set.membership
    floors = membership @ feasible_set.lower
    still_needed = (feasible_set.group_lower - floors).clip(min=0)
    unclaimed = feasible_set.budget - feasible_set.lower.sum() - still_needed.sum()
    is_full = feasible_set.group_upper - floors <= FEASIBILITY_TOLERANCE
    has_room = (feasible_set.upper > 0) & ~membership[is_full].any(axis=0)
    if unclaimed <= FEASIBILITY_TOLERANCE:
        has_room &= membership[still_needed > FEASIBILITY_TOLERANCE].any(axis=0)
    return np.asarray(has_room | (feasible_set.lower > 0))


def _can_be_held_together(feasible_set: FeasibleSet) -> Mask:
    """Each weight is a sliver and a rest, and a linear program fills as many slivers as it can."""
    assets = feasible_set.dimension
    slivers = np.minimum(feasible_set.upper - feasible_set.lower, _SLIVER)
    matrix, low, high = feasible_set.rows
    vertex = maximise(
        np.repeat([1.0, 0.0], assets),
        np.append(np.zeros(assets), feasible_set.lower),
        np.append(slivers, feasible_set.upper - slivers),
        LinearRows(np.hstack([matrix, matrix]), low, high),
    )
    assert vertex is not None  # the set is not empty
    return np.asarray((vertex.point[:assets] > FEASIBILITY_TOLERANCE) | (feasible_set.lower > 0))


def among(matrix: Floats, assets: Indices) -> Floats:
    """Return the rows and columns of some assets, which is the matrix itself if they are all of it.

    Args:
        matrix: (assets, assets)
        assets: Their positions, in the order wanted.
    """
    if np.array_equal(assets, np.arange(len(matrix))):
        return matrix
    return matrix.take(assets, axis=0).take(assets, axis=1)
