"""Euclidean projection onto a convex set of weights, for many portfolios at once.

The projection of a point p is the w with the least ½‖w − p‖². With multipliers a on leverage and
b on trading, and a shift s for the budget, it separates by asset:

    w_i = clip(argmin_v ½(v − (p_i − s))² + a·|v| + b·|v − holdings_i|, lower_i, upper_i)

So it is three nested searches in one variable: for b, within that for a, and within that for s.
"""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, compiled, compiled_part

_ON_THE_LIMIT = 1e-11
_FIRST_MULTIPLIER = 0.01
_MULTIPLIER_GROWTH = 6
_HOPELESS_MULTIPLIER = 1e5
_MAX_MULTIPLIER_STEPS = 80

_ON_THE_TOTAL = 1e-13
_MAX_SHIFT_STEPS = 200

# The rows of the scratch array. The first five hold one group's members.
_POINT = 0
_LOWER = 1
_UPPER = 2
_HOLDINGS = 3
_AT_GROUP_LIMIT = 4
_FLOOR = 5
_CEILING = 6
_SCRATCH_ROWS = 7


class GroupLimits(NamedTuple):
    """The limits on groups that do not overlap.

    Attributes:
        members: The assets, in order of their groups. (assets,)
        starts: Where each group begins among those, and where the last ends. (groups + 1,)
        lower: The least that each group may hold. (groups,)
        upper: The most that each group may hold. (groups,)
    """

    members: Indices
    starts: Indices
    lower: Floats
    upper: Floats


class SumLimits(NamedTuple):
    """The limits on sums of weights. One that is not there is infinite.

    Attributes:
        budget: The least Σw.
        budget_range: How far Σw may exceed the budget.
        groups: The limits on groups, if there are any.
        max_leverage: The most Σ|w|.
        max_traded: The most Σ|w − holdings|.
        holdings: The current weights. (assets,)
    """

    budget: float
    budget_range: float
    groups: GroupLimits | None
    max_leverage: float
    max_traded: float
    holdings: Floats


class _Multipliers(NamedTuple):
    leverage: float
    trading: float


class _Search(NamedTuple):
    """The multiplier to try next, and one too low and one too high with the excess at each."""

    trial: float
    low: float
    low_excess: float
    high: float
    high_excess: float
    low_moved_last: bool


_OPEN_SEARCH = _Search(0.0, 0.0, 0.0, np.inf, 0.0, True)


def project(points: Floats, lower: Floats, upper: Floats, limits: SumLimits) -> Floats:
    """Return the allowed weights nearest to each point: (portfolios, assets).

    Where the bounds leave nothing allowed, the result breaks some limit.

    Args:
        points: (portfolios, assets)
        lower: The least weights, for each point or for all. (portfolios or 1, assets)
        upper: The greatest weights, in the same shape.
        limits: The limits on their sums.
    """
    projected = np.empty(points.shape)
    totals = (limits.budget, limits.budget + limits.budget_range)
    norms = (limits.max_leverage, limits.max_traded)
    # Two kernels, so that a first run compiles no searches for limits that it does not have.
    if limits.groups is None and min(norms) == np.inf:
        _meet_budget(points, lower, upper, limits.holdings, totals, projected)
    else:
        scratch = np.empty((_SCRATCH_ROWS, points.shape[1]))
        _meet_all(
            points, lower, upper, limits.holdings, totals, norms, limits.groups, scratch, projected
        )
    return projected


@compiled()
def _meet_budget(
    points: Floats,
    lower: Floats,
    upper: Floats,
    holdings: Floats,
    totals: tuple[float, float],
    out: Floats,
) -> None:
    """Write the nearest weights whose sum is within `totals`."""
    for row in range(len(points)):
        own = row if len(lower) > 1 else 0
        none = _Multipliers(0.0, 0.0)
        _shift_to_total(points[row], lower[own], upper[own], holdings, none, totals, out[row])


@compiled()
def _meet_all(
    points: Floats,
    lower: Floats,
    upper: Floats,
    holdings: Floats,
    totals: tuple[float, float],
    norms: tuple[float, float],
    groups: GroupLimits | None,
    scratch: Floats,
    out: Floats,
) -> None:
    """Write the weights at the least multipliers that keep leverage and trading within `norms`."""
    max_leverage, max_traded = norms
    for row in range(len(points)):
        own = row if len(lower) > 1 else 0
        point = points[row]
        weights = out[row]
        trading = _OPEN_SEARCH
        for _ in range(_MAX_MULTIPLIER_STEPS):
            leverage = _OPEN_SEARCH
            for _ in range(_MAX_MULTIPLIER_STEPS):
                multipliers = _Multipliers(leverage.trial, trading.trial)
                least = lower[own]
                most = upper[own]
                if groups is not None:  # numba compiles this only where there are some
                    _bound_members(point, least, most, holdings, multipliers, groups, scratch)
                    least = scratch[_FLOOR]
                    most = scratch[_CEILING]
                _shift_to_total(point, least, most, holdings, multipliers, totals, weights)
                excess = -max_leverage
                if max_leverage < np.inf:
                    for asset in range(len(weights)):
                        excess += abs(weights[asset])
                if _is_settled(leverage.trial, excess):
                    break
                leverage = _narrowed(leverage, excess)
            excess = -max_traded
            if max_traded < np.inf:
                for asset in range(len(weights)):
                    excess += abs(weights[asset] - holdings[asset])
            if _is_settled(trading.trial, excess):
                break
            trading = _narrowed(trading, excess)


@compiled_part()
def _is_settled(multiplier: float, excess: float) -> bool:
    does_not_bind = multiplier == 0 and excess < 0
    return abs(excess) <= _ON_THE_LIMIT or does_not_bind or multiplier > _HOPELESS_MULTIPLIER


@compiled_part()
def _narrowed(search: _Search, excess: float) -> _Search:
    """Move one end to the trial. By the Illinois rule, an end that stays twice counts for half.

    Trials grow until one is too high. Then each is the root of the line between the two ends.
    """
    trial, low, low_excess, high, high_excess, low_moved_last = search
    if excess > 0:
        low, low_excess = trial, excess
        high_excess /= 2 if low_moved_last else 1
    else:
        high, high_excess = trial, excess
        low_excess /= 1 if low_moved_last else 2
    if high == np.inf:
        trial = max(_MULTIPLIER_GROWTH * low, _FIRST_MULTIPLIER)
    else:
        trial = low + (high - low) * low_excess / (low_excess - high_excess)
    return _Search(trial, low, low_excess, high, high_excess, excess > 0)


@compiled_part()
def _bound_members(
    point: Floats,
    lower: Floats,
    upper: Floats,
    holdings: Floats,
    multipliers: _Multipliers,
    groups: GroupLimits,
    scratch: Floats,
) -> None:
    """Write the scratch array's floor and ceiling.

    A group at a limit has a shift of its own, so its limits become bounds on its members.
    """
    for asset in range(len(point)):
        scratch[_FLOOR, asset] = lower[asset]
        scratch[_CEILING, asset] = upper[asset]
    for group in range(len(groups.lower)):
        start = groups.starts[group]
        size = groups.starts[group + 1] - start
        for place in range(size):
            asset = groups.members[start + place]
            scratch[_POINT, place] = point[asset]
            scratch[_LOWER, place] = lower[asset]
            scratch[_UPPER, place] = upper[asset]
            scratch[_HOLDINGS, place] = holdings[asset]
        for bound in range(_FLOOR, _CEILING + 1):
            total = groups.lower[group] if bound == _FLOOR else groups.upper[group]
            _shift_to_total(
                scratch[_POINT, :size],
                scratch[_LOWER],
                scratch[_UPPER],
                scratch[_HOLDINGS],
                multipliers,
                (total, total),
                scratch[_AT_GROUP_LIMIT],
            )
            for place in range(size):
                scratch[bound, groups.members[start + place]] = scratch[_AT_GROUP_LIMIT, place]


@compiled_part(fastmath={"reassoc", "nsz"})
def _shift_to_total(
    point: Floats,
    lower: Floats,
    upper: Floats,
    holdings: Floats,
    multipliers: _Multipliers,
    totals: tuple[float, float],
    out: Floats,
) -> None:
    """Write clip(soft_threshold(point − shift)), at the least shift that sums to within `totals`.

    Where no shift does, it is the one that comes nearest.
    """
    total = totals[0]
    if totals[1] > total:
        unshifted = 0.0
        for i in range(len(point)):
            weight = _soft_threshold(point[i], holdings[i], multipliers)
            unshifted += min(max(weight, lower[i]), upper[i])
        total = min(max(unshifted, total), totals[1])

    threshold = multipliers.leverage + multipliers.trading
    low_shift = np.inf
    high_shift = -np.inf
    least_sum = 0.0
    most_sum = 0.0
    for i in range(len(point)):
        low_shift = min(low_shift, point[i] - upper[i] - threshold)
        high_shift = max(high_shift, point[i] - lower[i] + threshold)
        least_sum += lower[i]
        most_sum += upper[i]

    if total <= least_sum:
        shift = np.inf
    elif total >= most_sum:
        shift = -np.inf
    else:
        shift = min(max(0.0, low_shift), high_shift)
        # The sum is piecewise linear in the shift: Newton's method, kept within a bracket.
        for _ in range(_MAX_SHIFT_STEPS):
            excess = -total
            free_assets = 0.0
            for i in range(len(point)):
                weight = point[i] - shift
                if threshold:
                    weight = _soft_threshold(weight, holdings[i], multipliers)
                excess += min(max(weight, lower[i]), upper[i])
                # & and | do not branch, so the loop is vectorised.
                stuck_at_zero = (weight == 0) & (multipliers.leverage > 0)
                stuck_at_holding = (weight == holdings[i]) & (multipliers.trading > 0)
                is_stuck = stuck_at_zero | stuck_at_holding
                free_assets += (weight > lower[i]) & (weight < upper[i]) & (not is_stuck)
            if abs(excess) < _ON_THE_TOTAL:
                break
            if excess > 0:
                low_shift = shift
            else:
                high_shift = shift
            newton = shift + excess / free_assets if free_assets else np.inf
            if newton == shift:
                break
            shift = newton if low_shift < newton < high_shift else (low_shift + high_shift) / 2

    for i in range(len(point)):
        weight = _soft_threshold(point[i] - shift, holdings[i], multipliers)
        out[i] = min(max(weight, lower[i]), upper[i])


@compiled_part()
def _soft_threshold(value: float, holding: float, multipliers: _Multipliers) -> float:
    """Return the w with the least ½(w − value)² + a·|w| + b·|w − holding|."""
    # Beyond both kinks the two multipliers pull the same way, and between them against each other.
    joint_pull = multipliers.leverage + multipliers.trading
    net_pull = multipliers.leverage - multipliers.trading
    pulled = value - (net_pull if holding > 0 else -net_pull)
    between_kinks = min(max(pulled, min(holding, 0.0)), max(holding, 0.0))
    return min(value + joint_pull, max(value - joint_pull, between_kinks))
