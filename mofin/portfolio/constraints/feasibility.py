"""Whether a set of constraints allows any portfolio, and if not, why."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mofin.core import Floats, InfeasibleError, counted, listing
from mofin.objectives import Linear
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE, NO_GROUP, FeasibleSet
from mofin.portfolio.constraints.polytope import Polytope

_ROUNDING = 1e-10
_ROWS_LISTED = 12
_NO_PORTFOLIO = "No portfolio meets the constraints"


class TurnoverTooLowError(InfeasibleError):
    """Allowed portfolios exist, but none is within the limit on turnover.

    Attributes:
        partial_step: The weights that go as far towards the nearest as the limit allows. (assets,)
    """

    partial_step: Floats


def check_feasible(feasible_set: FeasibleSet, held_elsewhere: float) -> FeasibleSet:
    """Return the set, with a `feasible_point` if a search will need one.

    Args:
        feasible_set: The set, which may be empty.
        held_elsewhere: The size of holdings in other assets, whose sale counts as turnover.

    Raises:
        InfeasibleError: If it is empty. The message names the limits that conflict.
    """
    if feasible_set.has_fixed_budget:
        for find_conflict in (_bounds_conflict, _groups_conflict, _cardinality_conflict):
            if conflict := find_conflict(feasible_set):
                raise InfeasibleError(f"{_NO_PORTFOLIO}: {conflict}.")
    if _has_only_rows(feasible_set) and feasible_set.general_rows is None:
        return feasible_set
    point = find_feasible_point(feasible_set)
    if point is None:
        raise _joint_conflict_error(feasible_set, held_elsewhere)
    return replace(feasible_set, feasible_point=point)


def _bounds_conflict(feasible_set: FeasibleSet) -> str | None:
    lower = feasible_set.lower
    upper = feasible_set.upper
    budget = feasible_set.budget
    floor_name, cap_name = feasible_set.bound_names
    crossed = lower > upper
    if crossed.any():
        return f"{floor_name} is above {cap_name} for {listing(feasible_set.tickers[crossed])}"
    assets = counted(len(lower), "asset")
    share = f"{budget:g}/{len(upper)}"
    is_stated = feasible_set.bound_names == FeasibleSet.bound_names
    if upper.sum() < budget - _ROUNDING:
        advice = f". Raise it to at least {share}, or add assets" if is_stated else ""
        return (
            f"{cap_name} lets {assets} hold only {upper.sum():g} in all, and weights must sum to "
            f"{budget:g}{advice}"
        )
    if lower.sum() > budget + _ROUNDING:
        advice = f". Lower it to at most {share}" if is_stated else ""
        return (
            f"{floor_name} makes {assets} hold {lower.sum():g} in all, and weights must sum to "
            f"{budget:g}{advice}"
        )
    return None


def _groups_conflict(feasible_set: FeasibleSet) -> str | None:
    if not feasible_set.group_names:
        return None
    floor_name, cap_name = feasible_set.bound_names
    for row in feasible_set.named_rows:
        if not row.is_group:
            continue
        name, members, low, high, _ = row
        floor = members @ feasible_set.lower
        cap = members @ feasible_set.upper
        if low > high:
            return f"{name} must hold at least {low:g} but at most {high:g}"
        if low > 0 and not members.any():
            return f"{name} must hold {low:g}, and none of its assets is in the data"
        if cap < low - _ROUNDING:
            return f"{name} must hold {low:g}, and {cap_name} lets its assets hold only {cap:g}"
        if floor > high + _ROUNDING:
            return f"{name} may hold {high:g}, and {floor_name} makes its assets hold {floor:g}"

    floors = feasible_set.membership @ feasible_set.lower
    caps = feasible_set.membership @ feasible_set.upper
    ungrouped = feasible_set.asset_groups == NO_GROUP
    most = np.minimum(caps, feasible_set.group_upper).sum() + feasible_set.upper[ungrouped].sum()
    least = np.maximum(floors, feasible_set.group_lower).sum() + feasible_set.lower[ungrouped].sum()
    budget = feasible_set.budget
    if most < budget - _ROUNDING or least > budget + _ROUNDING:
        total = f"at most {most:g}" if most < budget else f"at least {least:g}"
        return (
            f"with the group limits on {listing(feasible_set.group_names)} the weights sum to "
            f"{total}, and they must sum to {budget:g}"
        )
    return None


def _cardinality_conflict(feasible_set: FeasibleSet) -> str | None:
    cardinality = feasible_set.cardinality
    if cardinality is None:
        return None
    min_assets = cardinality.min_assets
    max_assets = cardinality.max_assets
    budget = feasible_set.budget
    floor_name, cap_name = feasible_set.bound_names
    can_long, can_short = cardinality.possible_sides(feasible_set.lower, feasible_set.upper)
    can_hold = can_long | can_short
    must_hold = (feasible_set.lower > 0) | (feasible_set.upper < 0)

    if (must_hold & ~can_hold).any() or not can_hold.any():
        return f"min_position is above {cap_name} for {listing(feasible_set.tickers[~can_hold])}"
    if min_assets > can_hold.sum():
        return f"min_assets is {min_assets}, and only {can_hold.sum()} can be held"
    if must_hold.sum() > max_assets:
        return (
            f"{floor_name} makes {must_hold.sum()} assets be held, and max_assets is "
            f"{max_assets}. For a least size of those held, use min_position"
        )
    most = np.sort(feasible_set.upper * can_long)[-max_assets:].sum()
    if most < budget - _ROUNDING:
        return (
            f"max_assets and {cap_name} let {counted(max_assets, 'asset')} hold only {most:g} in "
            f"all, and weights must sum to {budget:g}"
        )
    least = min_assets * cardinality.min_position
    if not can_short.any() and least > budget + _ROUNDING:
        return (
            f"min_assets and min_position make {min_assets} assets hold {least:g} in all, and "
            f"weights must sum to {budget:g}"
        )
    return None


def find_feasible_point(feasible_set: FeasibleSet) -> Floats | None:
    """Return some allowed weights, (assets,), or None if there are none.

    It tries the holdings and equal weights, and only then a linear or mixed-integer program.

    Args:
        feasible_set: The set, which may be empty.
    """
    assets = feasible_set.dimension
    guesses = np.array([feasible_set.holdings, np.full(assets, feasible_set.budget / assets)])
    if feasible_set.cardinality is not None:
        guesses = feasible_set.project(guesses)
    allowed = guesses[feasible_set.violation(guesses) <= FEASIBILITY_TOLERANCE / 10]
    if len(allowed):
        return np.asarray(allowed[0])
    polytope = Polytope(feasible_set)
    point = polytope.best_weights(np.zeros(len(polytope.lower)))
    # Under bounds and disjoint groups alone the assets are just filled in turn, even in vain.
    is_filled = feasible_set.greedy_is_exact and _has_only_rows(feasible_set)
    if point is not None and is_filled and feasible_set.violation(point[None]).item() > _ROUNDING:
        return None
    return point


def _has_only_rows(feasible_set: FeasibleSet) -> bool:
    return feasible_set.cardinality is None and not feasible_set.has_l1_limits


def _joint_conflict_error(feasible_set: FeasibleSet, held_elsewhere: float) -> InfeasibleError:
    if conflict := _rows_conflict(feasible_set):
        return InfeasibleError(f"{_NO_PORTFOLIO}: {conflict}.")
    blamed = _conflicting_limits(feasible_set)
    message = (
        f"{_NO_PORTFOLIO}: {listing(blamed) or 'the margin'} cannot be met with the budget and the "
        "bounds on weights."
    )
    if "max_turnover" in blamed:
        nearest = _nearest_to_holdings(feasible_set)
        if nearest is None:
            return InfeasibleError(message)
        trades = nearest - feasible_set.holdings
        traded = np.abs(trades).sum()
        turnover = (traded + held_elsewhere) / 2
        error = TurnoverTooLowError(f"{message} max_turnover must be at least {turnover:.6g}.")
        allowed_trades = trades * max(feasible_set.max_traded, 0) / (traded or 1)
        error.partial_step = feasible_set.holdings + allowed_trades
        return error
    if "max_leverage" in blamed:
        # The least leverage is the least that must be traded from cash.
        cash = np.zeros(feasible_set.dimension)
        nearest = _nearest_to_holdings(replace(feasible_set, holdings=cash, max_leverage=np.inf))
        if nearest is not None:
            message += f" max_leverage must be at least {np.abs(nearest).sum():.6g}."
    return InfeasibleError(message)


def _conflicting_limits(feasible_set: FeasibleSet) -> list[str]:
    """Drop each limit if the rest still allow nothing. Return the keywords of those that stay."""
    relaxations: dict[str, Callable[[FeasibleSet], FeasibleSet]] = {
        "group_limits": lambda kept: _without_rows(kept, of_groups=True),
        "exposure_limits": lambda kept: _without_rows(kept, of_groups=False),
        "min_assets": lambda kept: _with_cardinality(kept, min_assets=0),
        "max_assets": lambda kept: _with_cardinality(kept, max_assets=kept.dimension),
        "min_position": lambda kept: _with_cardinality(kept, min_position=0),
        "max_leverage": lambda kept: replace(kept, max_leverage=np.inf),
        "max_turnover": lambda kept: replace(kept, max_traded=np.inf),
    }
    blamed = []
    for keyword, relax in relaxations.items():
        relaxed = relax(feasible_set)
        if find_feasible_point(relaxed) is None:
            feasible_set = relaxed
        else:
            blamed.append(keyword)
    return blamed


def _without_rows(feasible_set: FeasibleSet, of_groups: bool) -> FeasibleSet:
    return feasible_set.with_rows(
        row for row in feasible_set.named_rows if row.is_group != of_groups
    )


def _rows_conflict(feasible_set: FeasibleSet) -> str | None:
    """Name the fewest groups and exposures that the budget and the bounds alone rule out."""
    plain = replace(feasible_set, cardinality=None, max_leverage=np.inf, max_traded=np.inf)
    if feasible_set.general_rows is None or find_feasible_point(plain) is not None:
        return None
    needed = list(feasible_set.named_rows)
    for row in feasible_set.named_rows:
        others = [other for other in needed if other is not row]
        if find_feasible_point(plain.with_rows(others)) is None:
            needed = others
    if not needed:
        return None
    *others, last = needed
    if last.low > last.high:
        return f"{last.subject} must be at least {last.low:g} but at most {last.high:g}"
    polytope = Polytope(plain.with_rows(others))
    ends = [polytope.best_weights(polytope.lift(sign * last.coefficients)) for sign in (-1, 1)]
    least, most = (float(last.coefficients @ end) for end in ends if end is not None)
    beside = listing([*(row.describe() for row in others), "the budget"], _ROWS_LISTED)
    reach = f"at most {most:.4g}" if most < last.low else f"at least {least:.4g}"
    wanted = f"at least {last.low:.4g}" if most < last.low else f"at most {last.high:.4g}"
    return (
        f"{last.subject} must be {wanted}, and with {beside} and the bounds on weights it is "
        f"{reach}"
    )


def _with_cardinality(feasible_set: FeasibleSet, **changes: int) -> FeasibleSet:
    if feasible_set.cardinality is None:
        return feasible_set
    return replace(feasible_set, cardinality=replace(feasible_set.cardinality, **changes))


def _nearest_to_holdings(feasible_set: FeasibleSet) -> Floats | None:
    """Return the weights that need the least trading, whatever the limit on turnover."""
    polytope = Polytope(replace(feasible_set, max_traded=np.inf), trades=True)
    traded = Linear(np.zeros(feasible_set.dimension), trading=1)
    return polytope.best_weights(-polytope.lift_form(traded))
