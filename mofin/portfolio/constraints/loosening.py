"""The nearest that a set of weights can come to its constraints, when some assets are not there.

Caps are never broken, and whatever they leave no room for stays in cash. So does the part of a
floor that no asset can fill: 40% that was meant for bonds does not go into stocks.
"""

import math
from dataclasses import replace

import numpy as np

from mofin.core import Floats
from mofin.portfolio.constraints.cardinality import Cardinality
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE, FeasibleSet
from mofin.portfolio.constraints.polytope import Polytope


def loosened(feasible_set: FeasibleSet, reserved: float, reserved_in_groups: Floats) -> FeasibleSet:
    """Return a set with its floors and its budget lowered to what its assets can fill.

    It may still be empty, if its limits conflict in other ways.

    Args:
        feasible_set: An empty set.
        reserved: The sum of the least weights of the assets that are not in it.
        reserved_in_groups: The part of that which lies in each limited group. (groups,)
    """
    asked = feasible_set.group_lower - reserved_in_groups
    group_lower = np.minimum(asked, feasible_set.membership @ feasible_set.upper)
    is_unfilled = group_lower < asked
    reserved += float((asked[is_unfilled] - group_lower[is_unfilled]).sum())
    looser = replace(feasible_set, group_lower=group_lower)
    if looser.has_fixed_budget and looser.budget > 0:
        looser = replace(looser, budget=_most_invested(looser, max(looser.budget - reserved, 0)))
    return replace(looser, cardinality=_fewer_required(looser))


def _most_invested(feasible_set: FeasibleSet, ceiling: float) -> float:
    """Return the greatest sum of weights, up to a ceiling, that the caps leave room for."""
    cardinality = feasible_set.cardinality
    any_sum = replace(
        feasible_set,
        budget=0.0,
        budget_range=ceiling,
        max_traded=np.inf,
        cardinality=cardinality and replace(cardinality, min_assets=0),
    )
    polytope = Polytope(any_sum)
    weights = polytope.best_weights(polytope.lift(np.ones(any_sum.dimension))) if ceiling else None
    if weights is None or weights.sum() > ceiling - FEASIBILITY_TOLERANCE:
        return ceiling
    return float(weights.sum())


def _fewer_required(feasible_set: FeasibleSet) -> Cardinality | None:
    """Return the cardinality, asking for no more positions than can be held and paid for."""
    cardinality = feasible_set.cardinality
    if cardinality is None or not cardinality.min_assets:
        return cardinality
    can_long, can_short = cardinality.possible_sides(feasible_set.lower, feasible_set.upper)
    most = int((can_long | can_short).sum())
    if not can_short.any():
        affordable = feasible_set.max_budget / cardinality.min_position
        most = min(most, math.floor(affordable + FEASIBILITY_TOLERANCE))
    return replace(cardinality, min_assets=min(cardinality.min_assets, most))
