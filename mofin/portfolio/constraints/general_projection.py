"""Euclidean projection onto a convex set of weights whose rows may overlap.

With multipliers y on the rows A, a on leverage and b on trading, the projection of a point p
separates by asset:

    w_i = clip(argmin_v ½(v − (p − Aᵀy)_i)² + a·|v| + b·|v − holdings_i|, lower_i, upper_i)

The dual is concave and piecewise quadratic in the multipliers, and its gradient is each limit's
excess. Newton's method climbs it, on the limits that bind or are broken.
"""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, compiled, compiled_part
from mofin.portfolio.constraints.linear_program import LinearRows

_ON_THE_LIMIT = 1e-12
_MAX_NEWTON_STEPS = 300
_MAX_LINE_STEPS = 60
_FLAT_ENOUGH = 0.1  # a slope along the line, as a share of the first
_SLIGHT_OVERSHOOT = 1e-3
_STEP_GROWTH = 4.0
_HOPELESS_MULTIPLIER = 1e6
# Rows may depend on each other, and few assets may be free, so Newton's system needs a ridge.
_LEAST_RIDGE = 1e-10
_RIDGE_PER_EXCESS = 0.1

# Leverage and trading come after the rows, as two more limits.
_LEVERAGE = -2
_TRADING = -1


class SparseLimits(NamedTuple):
    """The rows by asset, without their zeros, and the range of every limit.

    Attributes:
        starts: Where each asset's entries begin, and where the last one's end. (assets + 1,)
        rows: The row of each entry. (entries,)
        values: Its coefficient. (entries,)
        low: The least value of each row, of leverage and of trading. (rows + 2,)
        high: The greatest. (rows + 2,)
        holdings: The current weights. (assets,)
    """

    starts: Indices
    rows: Indices
    values: Floats
    low: Floats
    high: Floats
    holdings: Floats


def sparse_limits(
    rows: LinearRows, max_leverage: float, max_traded: float, holdings: Floats
) -> SparseLimits:
    """Return limits as `project` takes them, with each row's largest coefficient made 1.

    Args:
        rows: The budget and every other row.
        max_leverage: The most Σ|w|.
        max_traded: The most Σ|w − holdings|.
        holdings: The current weights. (assets,)
    """
    scales = np.abs(rows.matrix).max(axis=1)
    scales[scales == 0] = 1
    assets, row_of_entry = rows.matrix.T.nonzero()
    return SparseLimits(
        starts=np.searchsorted(assets, np.arange(len(holdings) + 1)),
        rows=np.ascontiguousarray(row_of_entry),
        values=rows.matrix[row_of_entry, assets] / scales[row_of_entry],
        low=np.append(rows.low / scales, [-np.inf, -np.inf]),
        high=np.append(rows.high / scales, [max_leverage, max_traded]),
        holdings=np.array(holdings, dtype=float),
    )


def project(points: Floats, lower: Floats, upper: Floats, limits: SparseLimits) -> Floats:
    """Return the allowed weights nearest to each point: (portfolios, assets).

    Where the bounds leave nothing allowed, the result breaks some limit.

    Args:
        points: (portfolios, assets)
        lower: The least weights, for each point or for all. (portfolios or 1, assets)
        upper: The greatest weights, in the same shape.
        limits: The limits on their sums.
    """
    projected = np.empty(points.shape)
    _project_each(points.copy(), lower, upper, limits, projected)
    return projected


@compiled()
def _project_each(
    points: Floats, lower: Floats, upper: Floats, limits: SparseLimits, out: Floats
) -> None:
    for row in range(len(points)):
        own = row if len(lower) > 1 else 0
        _climb_dual(points[row], lower[own], upper[own], limits, out[row])


@compiled(inline="always")
def _climb_dual(
    shifted: Floats, lower: Floats, upper: Floats, limits: SparseLimits, out: Floats
) -> None:
    """Write the weights at the multipliers that maximise the dual.

    `shifted` starts as the point, and is kept as the point less Aᵀy.
    """
    count = len(limits.low)
    multipliers = np.zeros(count)
    excess = np.empty(count)
    sides = np.empty(count)
    for _ in range(_MAX_NEWTON_STEPS):
        for i in range(len(shifted)):
            weight = _soft_threshold(
                shifted[i], limits.holdings[i], multipliers[_LEVERAGE], multipliers[_TRADING]
            )
            out[i] = min(max(weight, lower[i]), upper[i])
        worst = _measure_excess(out, multipliers, limits, excess, sides)
        if worst <= _ON_THE_LIMIT:
            return
        curvature = _curvature(out, lower, upper, multipliers, sides, limits)
        ridge = _LEAST_RIDGE + _RIDGE_PER_EXCESS * min(worst, 1.0)
        direction = _newton_direction(curvature, ridge, excess, multipliers, sides, limits)
        pull = _pull_on_assets(direction, limits)

        # No multiplier of an inequality may pass through zero.
        longest = np.inf
        blocking = -1
        first_slope = 0.0
        for limit in range(count):
            first_slope += direction[limit] * excess[limit]
            if _turns_back(limit, direction, sides, limits):
                to_zero = -multipliers[limit] / direction[limit]
                if to_zero < longest:
                    longest = to_zero
                    blocking = limit
        if first_slope <= 0:
            return
        line = _Line(shifted, pull, multipliers, direction, out, first_slope)
        step = _step_length(line, longest, lower, upper, limits.holdings)

        for limit in range(count):
            multipliers[limit] += step * direction[limit]
            if abs(multipliers[limit]) > _HOPELESS_MULTIPLIER:
                return
        if step == longest:
            multipliers[blocking] = 0.0
        for i in range(len(shifted)):
            shifted[i] -= step * pull[i]


@compiled_part()
def _measure_excess(
    weights: Floats, multipliers: Floats, limits: SparseLimits, excess: Floats, sides: Floats
) -> float:
    """Write each limit's side (1 upper, −1 lower, 0 idle) and excess. Return the largest."""
    for limit in range(len(excess)):
        excess[limit] = 0.0
    leverage = 0.0
    traded = 0.0
    for i in range(len(weights)):
        leverage += abs(weights[i])
        traded += abs(weights[i] - limits.holdings[i])
        if weights[i]:
            for entry in range(limits.starts[i], limits.starts[i + 1]):
                excess[limits.rows[entry]] += limits.values[entry] * weights[i]
    excess[_LEVERAGE] = leverage
    excess[_TRADING] = traded

    worst = 0.0
    for limit in range(len(excess)):
        value = excess[limit]
        is_idle = multipliers[limit] == 0
        if multipliers[limit] > 0 or (is_idle and value > limits.high[limit]):
            sides[limit] = 1.0
            excess[limit] = value - limits.high[limit]
        elif multipliers[limit] < 0 or value <= limits.low[limit]:
            sides[limit] = -1.0
            excess[limit] = value - limits.low[limit]
        else:
            sides[limit] = 0.0
            excess[limit] = 0.0
        worst = max(worst, abs(excess[limit]))
    return worst


@compiled_part()
def _curvature(
    weights: Floats,
    lower: Floats,
    upper: Floats,
    multipliers: Floats,
    sides: Floats,
    limits: SparseLimits,
) -> Floats:
    """Return J·Jᵀ, for the slopes J of the limits in use along the weights that can move."""
    count = len(sides)
    curvature = np.zeros((count, count))
    used = np.empty(count, np.intp)
    slopes = np.empty(count)
    for i in range(len(weights)):
        weight = weights[i]
        stuck_at_zero = weight == 0 and multipliers[_LEVERAGE] > 0
        stuck_at_holding = weight == limits.holdings[i] and multipliers[_TRADING] > 0
        if weight <= lower[i] or weight >= upper[i] or stuck_at_zero or stuck_at_holding:
            continue
        found = 0
        for entry in range(limits.starts[i], limits.starts[i + 1]):
            if sides[limits.rows[entry]]:
                used[found] = limits.rows[entry]
                slopes[found] = limits.values[entry]
                found += 1
        for limit, kink in ((count + _LEVERAGE, 0.0), (count + _TRADING, limits.holdings[i])):
            if sides[limit]:
                used[found] = limit
                slopes[found] = 1.0 if weight > kink else -1.0
                found += 1
        for one in range(found):
            for other in range(one + 1):
                curvature[used[one], used[other]] += slopes[one] * slopes[other]
    return curvature  # only its lower triangle


@compiled(inline="always")
def _newton_direction(
    curvature: Floats,
    ridge: float,
    excess: Floats,
    multipliers: Floats,
    sides: Floats,
    limits: SparseLimits,
) -> Floats:
    """Return Newton's step. A multiplier that it would start on the wrong side stays at zero."""
    while True:
        direction = _solved(curvature, ridge, excess, sides)
        is_consistent = True
        for limit in range(len(sides)):
            if multipliers[limit] == 0 and _turns_back(limit, direction, sides, limits):
                sides[limit] = 0.0
                is_consistent = False
        if is_consistent:
            return direction


@compiled_part()
def _turns_back(limit: int, direction: Floats, sides: Floats, limits: SparseLimits) -> bool:
    is_inequality = limits.low[limit] < limits.high[limit]
    return bool(is_inequality and direction[limit] * sides[limit] < 0)


@compiled_part()
def _solved(curvature: Floats, ridge: float, excess: Floats, sides: Floats) -> Floats:
    """Solve (curvature + ridge·I)·x = excess among the limits in use, by Cholesky's method."""
    used = np.empty(len(sides), np.intp)
    size = 0
    for limit in range(len(sides)):
        if sides[limit]:
            used[size] = limit
            size += 1
    factor = np.empty((size, size))
    solution = np.empty(size)
    for row in range(size):
        for column in range(row + 1):
            rest = curvature[used[row], used[column]]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = rest / factor[column, column]
            else:
                factor[row, row] = np.sqrt(max(rest, 0.0) + ridge)
        rest = excess[used[row]]
        for column in range(row):
            rest -= factor[row, column] * solution[column]
        solution[row] = rest / factor[row, row]

    direction = np.zeros(len(sides))
    for row in range(size - 1, -1, -1):
        rest = solution[row]
        for below in range(row + 1, size):
            rest -= factor[below, row] * solution[below]
        solution[row] = rest / factor[row, row]
        direction[used[row]] = solution[row]
    return direction


@compiled_part()
def _pull_on_assets(direction: Floats, limits: SparseLimits) -> Floats:
    """Return Aᵀ·direction: (assets,)."""
    pull = np.empty(len(limits.holdings))
    for i in range(len(pull)):
        total = 0.0
        for entry in range(limits.starts[i], limits.starts[i + 1]):
            total += limits.values[entry] * direction[limits.rows[entry]]
        pull[i] = total
    return pull


class _Line(NamedTuple):
    """A ray of multipliers, with the point less Aᵀy, the weights and the slope at its start."""

    shifted: Floats
    pull: Floats
    multipliers: Floats
    direction: Floats
    weights: Floats
    first_slope: float


@compiled(inline="always")
def _step_length(
    line: _Line, longest: float, lower: Floats, upper: Floats, holdings: Floats
) -> float:
    """Return a step, up to the longest, at which the dual has all but stopped rising."""
    low = 0.0
    low_slope = line.first_slope
    high = np.inf
    high_slope = 0.0
    step = min(1.0, longest)
    for _ in range(_MAX_LINE_STEPS):
        slope = _slope_at(line, step, lower, upper, holdings)
        is_flat = -_SLIGHT_OVERSHOOT < slope / line.first_slope < _FLAT_ENOUGH
        if is_flat or (slope > 0 and step == longest):
            break
        # By the Illinois rule, the end that stays counts for half.
        if slope > 0:
            low = step
            low_slope = slope
            high_slope /= 2
        else:
            if high < np.inf:
                low_slope /= 2
            high = step
            high_slope = slope
        if high == np.inf:
            step = min(_STEP_GROWTH * step, longest)
        else:
            step = low + (high - low) * low_slope / (low_slope - high_slope)
    return step


@compiled_part(fastmath={"reassoc", "nsz"})
def _slope_at(line: _Line, step: float, lower: Floats, upper: Floats, holdings: Floats) -> float:
    """Return the dual's slope along a line, from the changes in weights to keep its digits."""
    on_leverage = line.direction[_LEVERAGE]
    on_trading = line.direction[_TRADING]
    leverage = line.multipliers[_LEVERAGE] + step * on_leverage
    trading = line.multipliers[_TRADING] + step * on_trading
    change = 0.0
    for i in range(len(lower)):
        before = line.weights[i]
        value = line.shifted[i] - step * line.pull[i]
        weight = _soft_threshold(value, holdings[i], leverage, trading)
        weight = min(max(weight, lower[i]), upper[i])
        change += line.pull[i] * (weight - before)
        change += on_leverage * (abs(weight) - abs(before))
        change += on_trading * (abs(weight - holdings[i]) - abs(before - holdings[i]))
    return line.first_slope + change


@compiled_part()
def _soft_threshold(value: float, holding: float, leverage: float, trading: float) -> float:
    """As in `projection`, which compiled code cannot call across files."""
    inner_pull = leverage - trading if holding > 0 else trading - leverage
    between_kinks = min(max(value - inner_pull, min(holding, 0.0)), max(holding, 0.0))
    return min(value + leverage + trading, max(value - leverage - trading, between_kinks))
