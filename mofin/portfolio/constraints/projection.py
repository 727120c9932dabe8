"""Euclidean projection onto a convex set of weights, for many portfolios at once.

The projection of a point p is the w with the least ½‖w − p‖². With multipliers a on leverage and
b on trading, and a shift s for the budget, it separates by asset:

    w_i = clip(argmin_v ½(v − (p_i − s))² + a·|v| + b·|v − holdings_i|, lower_i, upper_i)

So it is three nested searches in one variable: for b, within that for a, and within that for s.
"""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, compiled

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


class SumLimits(NamedTuple):
    """The limits on sums of weights. One that is not there is infinite.

    Attributes:
        budget: The least Σw.
        budget_range: How far Σw may exceed the budget.
        group_members: The assets, in order of their groups. (assets,)
        group_starts: Where each group begins among those, and where the last ends. (groups + 1,)
        group_lower: The least that each group may hold. (groups,)
        group_upper: The most that each group may hold. (groups,)
        max_leverage: The most Σ|w|.
        max_traded: The most Σ|w − holdings|.
        holdings: The current weights. (assets,)
    """

    budget: float
    budget_range: float
    group_members: Indices
    group_starts: Indices
    group_lower: Floats
    group_upper: Floats
    max_leverage: float
    max_traded: float
    holdings: Floats


class _Multipliers(NamedTuple):
    leverage: float
    trading: float


class _Bracket(NamedTuple):
    """A multiplier that is too low and one that is too high, with the limit's excess at each."""

    low: float
    low_excess: float
    high: float
    high_excess: float
    low_moved_last: bool


@compiled()
def project(points: Floats, lower: Floats, upper: Floats, limits: SumLimits) -> Floats:
    """Return the allowed weights nearest to each point: (portfolios, assets).

    Where the bounds leave nothing allowed, the result breaks some limit.

    Args:
        points: (portfolios, assets)
        lower: The least weights, for each point or for all. (portfolios or 1, assets)
        upper: The greatest weights, in the same shape.
        limits: The limits on their sums.
    """
    portfolios, assets = points.shape
    projected = np.empty((portfolios, assets))
    scratch = np.empty((_SCRATCH_ROWS, assets))
    needs_multipliers = limits.max_leverage < np.inf or limits.max_traded < np.inf
    for row in range(portfolios):
        least = lower[row if len(lower) > 1 else 0]
        most = upper[row if len(upper) > 1 else 0]
        if needs_multipliers:
            _meet_trading(points[row], least, most, limits, scratch, projected[row])
        else:
            none = _Multipliers(0.0, 0.0)
            _meet_groups(points[row], least, most, limits, none, scratch, projected[row])
    return projected


@compiled()
def _meet_trading(
    point: Floats, lower: Floats, upper: Floats, limits: SumLimits, scratch: Floats, out: Floats
) -> None:
    """Write the weights at the least multiplier on trading that keeps it within its limit."""
    multiplier = 0.0
    bracket = _open_bracket()
    for _ in range(_MAX_MULTIPLIER_STEPS):
        _meet_leverage(point, lower, upper, limits, multiplier, scratch, out)
        traded = 0.0
        if limits.max_traded < np.inf:
            for asset in range(len(out)):
                traded += abs(out[asset] - limits.holdings[asset])
        excess = traded - limits.max_traded
        if _is_settled(multiplier, excess):
            break
        bracket = _narrowed(bracket, multiplier, excess)
        multiplier = _next_multiplier(bracket)


@compiled()
def _meet_leverage(
    point: Floats,
    lower: Floats,
    upper: Floats,
    limits: SumLimits,
    trading_multiplier: float,
    scratch: Floats,
    out: Floats,
) -> None:
    """Write the weights at the least multiplier on leverage that keeps it within its limit."""
    multiplier = 0.0
    bracket = _open_bracket()
    for _ in range(_MAX_MULTIPLIER_STEPS):
        multipliers = _Multipliers(multiplier, trading_multiplier)
        _meet_groups(point, lower, upper, limits, multipliers, scratch, out)
        leverage = 0.0
        if limits.max_leverage < np.inf:
            for asset in range(len(out)):
                leverage += abs(out[asset])
        excess = leverage - limits.max_leverage
        if _is_settled(multiplier, excess):
            break
        bracket = _narrowed(bracket, multiplier, excess)
        multiplier = _next_multiplier(bracket)


@compiled()
def _open_bracket() -> _Bracket:
    return _Bracket(0.0, 0.0, np.inf, 0.0, True)


@compiled()
def _is_settled(multiplier: float, excess: float) -> bool:
    does_not_bind = multiplier == 0 and excess < 0
    return abs(excess) <= _ON_THE_LIMIT or does_not_bind or multiplier > _HOPELESS_MULTIPLIER


@compiled()
def _narrowed(bracket: _Bracket, multiplier: float, excess: float) -> _Bracket:
    """Move one end to a trial. By the Illinois rule, an end that stays twice counts for half."""
    if excess > 0:
        high_excess = bracket.high_excess / 2 if bracket.low_moved_last else bracket.high_excess
        return _Bracket(multiplier, excess, bracket.high, high_excess, True)
    low_excess = bracket.low_excess if bracket.low_moved_last else bracket.low_excess / 2
    return _Bracket(bracket.low, low_excess, multiplier, excess, False)


@compiled()
def _next_multiplier(bracket: _Bracket) -> float:
    """Grow until one is too high. Then take the root of the line between the two ends."""
    if bracket.high == np.inf:
        return max(_MULTIPLIER_GROWTH * bracket.low, _FIRST_MULTIPLIER)
    width = bracket.high - bracket.low
    return bracket.low + width * bracket.low_excess / (bracket.low_excess - bracket.high_excess)


@compiled()
def _meet_groups(
    point: Floats,
    lower: Floats,
    upper: Floats,
    limits: SumLimits,
    multipliers: _Multipliers,
    scratch: Floats,
    out: Floats,
) -> None:
    """Write the weights at these multipliers.

    A group at a limit has a shift of its own, so its limits become bounds on its members.
    """
    if not len(limits.group_lower):
        _meet_budget(point, lower, upper, limits, multipliers, out)
        return
    floor = scratch[_FLOOR]
    ceiling = scratch[_CEILING]
    for asset in range(len(point)):
        floor[asset] = lower[asset]
        ceiling[asset] = upper[asset]
    for group in range(len(limits.group_lower)):
        members = limits.group_members[limits.group_starts[group] : limits.group_starts[group + 1]]
        size = len(members)
        for place, asset in enumerate(members):
            scratch[_POINT, place] = point[asset]
            scratch[_LOWER, place] = lower[asset]
            scratch[_UPPER, place] = upper[asset]
            scratch[_HOLDINGS, place] = limits.holdings[asset]
        for total, bound in (
            (limits.group_lower[group], floor),
            (limits.group_upper[group], ceiling),
        ):
            _shift_to_total(
                scratch[_POINT, :size],
                scratch[_LOWER, :size],
                scratch[_UPPER, :size],
                scratch[_HOLDINGS, :size],
                multipliers,
                total,
                scratch[_AT_GROUP_LIMIT],
            )
            for place, asset in enumerate(members):
                bound[asset] = scratch[_AT_GROUP_LIMIT, place]
    _meet_budget(point, floor, ceiling, limits, multipliers, out)


@compiled()
def _meet_budget(
    point: Floats,
    lower: Floats,
    upper: Floats,
    limits: SumLimits,
    multipliers: _Multipliers,
    out: Floats,
) -> None:
    """Write the weights at the least shift that brings their sum within the budget's range."""
    unshifted = 0.0
    if limits.budget_range:
        for i in range(len(point)):
            weight = _soft_threshold(point[i], limits.holdings[i], multipliers)
            unshifted += min(max(weight, lower[i]), upper[i])
    total = min(max(unshifted, limits.budget), limits.budget + limits.budget_range)
    _shift_to_total(point, lower, upper, limits.holdings, multipliers, total, out)


@compiled(fastmath={"reassoc", "nsz"})
def _shift_to_total(
    point: Floats,
    lower: Floats,
    upper: Floats,
    holdings: Floats,
    multipliers: _Multipliers,
    total: float,
    out: Floats,
) -> None:
    """Write clip(soft_threshold(point − shift)), at the shift whose sum is nearest to `total`."""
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


@compiled(inline="always")
def _soft_threshold(value: float, holding: float, multipliers: _Multipliers) -> float:
    """Return the w with the least ½(w − value)² + a·|w| + b·|w − holding|."""
    # Beyond both kinks the two multipliers pull the same way, and between them against each other.
    joint_pull = multipliers.leverage + multipliers.trading
    net_pull = multipliers.leverage - multipliers.trading
    pulled = value - (net_pull if holding > 0 else -net_pull)
    between_kinks = min(max(pulled, min(holding, 0.0)), max(holding, 0.0))
    return min(value + joint_pull, max(value - joint_pull, between_kinks))
