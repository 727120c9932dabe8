"""The nearest that a set of weights can come to its constraints, when some assets are not there.

Caps are never broken, and whatever they leave no room for stays in cash. So does the part of a
floor that no asset can fill: 40% that was meant for bonds does not go into stocks. Limits that
move with the benchmark or the factors come after those, and are widened as little as will do.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from mofin.portfolio.constraints.cardinality import Cardinality
from mofin.portfolio.constraints.feasibility import find_feasible_point
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE, FeasibleSet
from mofin.portfolio.constraints.general_rows import Row
from mofin.portfolio.constraints.linear_program import LinearRows, maximise
from mofin.portfolio.constraints.moving_limits import MovingLimits
from mofin.portfolio.constraints.polytope import Polytope

_ELBOW_ROOM = 1e-6  # beyond the least widening, which would leave solvers a single point
_WIDENINGS = (1e-6, 100.0)  # the least and the most that a search tries
_WIDENING_STEPS = 12


def loosened(
    stated: FeasibleSet,
    reserved: float,
    reserved_in_groups: Mapping[str, float],
    moving: MovingLimits | None,
) -> FeasibleSet:
    """Return a set with its floors and its budget lowered to what its assets can fill.

    It may still be empty, if its limits conflict in other ways.

    Args:
        stated: The limits that are the same on every date.
        reserved: The sum of the least weights of the assets that are not in it.
        reserved_in_groups: The part of that which lies in each limited group, by name.
        moving: The limits on active weights and on exposures, if there are any.
    """
    if moving is not None:
        stated = replace(stated, upper=moving.upper.clip(stated.lower, stated.upper))
    asked = [row._replace(low=row.low - reserved_in_groups[row.name]) for row in stated.named_rows]
    filled = [
        row._replace(low=min(row.low, float(row.coefficients @ stated.upper))) for row in asked
    ]
    reserved += _unfilled(asked, stated)
    looser = stated.with_rows(filled)

    capped = looser
    if moving is not None:
        groups = [row for row in moving.rows if row.is_group]
        absent = [row for row in groups if not row.coefficients.any()]
        reserved = max(reserved, _unfilled(absent, stated))
        capped = stated.with_rows([*filled, *(row._replace(low=-np.inf) for row in groups)])
    if looser.has_fixed_budget and looser.budget > 0:
        looser = replace(looser, budget=_most_invested(capped, max(looser.budget - reserved, 0)))
    looser = replace(looser, cardinality=_fewer_required(looser))
    if moving is None:
        return looser
    # A limit on turnover only slows the way to the nearest portfolio.
    nearest = _with_moving_limits(replace(looser, max_traded=np.inf), moving)
    return replace(nearest, max_traded=looser.max_traded)


def _unfilled(rows: Iterable[Row], feasible_set: FeasibleSet) -> float:
    """Return how much of some floors cannot be filled. Each grouping counts the same assets."""
    by_grouping: dict[str | None, float] = defaultdict(float)
    for row in rows:
        by_grouping[row.grouping] += max(row.low - float(row.coefficients @ feasible_set.upper), 0)
    return max(by_grouping.values(), default=0.0)


def _with_moving_limits(firm: FeasibleSet, moving: MovingLimits) -> FeasibleSet:
    """Add the floors on active weights, and then the rows, each widened only if it must be."""
    floored = _least_widened(
        lambda extra: replace(firm, lower=(moving.lower - extra).clip(firm.lower, firm.upper))
    )
    rows = _reachable(moving.rows, floored.relaxed)
    # Only a limit on the number or size of positions can call for more.
    return _least_widened(
        lambda extra: floored.with_rows(
            [*floored.named_rows, *(row.widened(extra, extra) for row in rows)]
        )
    )


def _least_widened(widened_by: Callable[[float], FeasibleSet]) -> FeasibleSet:
    """Return the set at about the least widening that allows a portfolio, if any does."""

    def allows_any(extra: float) -> bool:
        return find_feasible_point(widened_by(extra)) is not None

    too_little, enough = _WIDENINGS
    if allows_any(0.0) or not allows_any(enough):
        return widened_by(0.0)
    for _ in range(_WIDENING_STEPS):
        middle = math.sqrt(too_little * enough)
        if allows_any(middle):
            enough = middle
        else:
            too_little = middle
    return widened_by(enough)


def _reachable(rows: list[Row], feasible_set: FeasibleSet) -> list[Row]:
    """Return rows with their ranges widened, by the least in all, until a convex set meets them."""
    if not rows:
        return rows
    polytope = Polytope(feasible_set)
    # After z come each row's shortfall, and then its excess.
    slacks = 2 * len(rows)
    identity = np.eye(len(rows))
    lifted = polytope.lift(np.array([row.coefficients for row in rows]))
    padding = np.zeros((len(polytope.rows.matrix), slacks))
    vertex = maximise(
        np.append(np.zeros(len(polytope.lower)), -np.ones(slacks)),
        np.append(polytope.lower, np.zeros(slacks)),
        np.append(polytope.upper, np.full(slacks, np.inf)),
        LinearRows(
            np.block([[polytope.rows.matrix, padding], [lifted, identity, -identity]]),
            np.append(polytope.rows.low, [row.low for row in rows]),
            np.append(polytope.rows.high, [row.high for row in rows]),
        ),
    )
    if vertex is None:
        return rows
    misses = vertex.point[-slacks:]
    shortfalls, excesses = np.split(misses + _ELBOW_ROOM * (misses > 0), 2)
    return [
        row.widened(shortfall, excess)
        for row, shortfall, excess in zip(rows, shortfalls, excesses, strict=True)
    ]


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
